//! The bugs in QuakeC that modders report.

use serde_json::json;

use super::{finds, game};

/// The keeper's pet is removed at 1.4 s, a crate gets its slot at 2.2 s, and then `strike` runs.
fn keeper(strike: &str) -> crate::support::Sandbox {
    let source = format!(
        ".entity pet; entity made held victim
        function fade; call remove self
        function hurt victim 1 1; set victim .health 0
        function strike; {strike}
        function build; call spawn; STORE_ENT result made; set made .classname 'crate'
            set self .think strike; set self .nextthink 2.4
        function keeper; call spawn; STORE_ENT result made; ADDRESS self .pet result; STOREP_ENT made result
            set made .think fade; set made .nextthink 1.4; set self .think build; set self .nextthink 2.2"
    );
    game(&source, &["keeper"])
}

#[test]
fn a_reference_is_followed_to_the_next_entity_in_its_slot() {
    let load = "LOAD_ENT self .pet held";
    for (misuse, part) in [
        (
            "set held .health 0; set held .frags 0",
            "`.health` is written through `.pet`",
        ),
        ("call remove held", "remove() is called through `.pet`"),
        ("call hurt held", "a crate has its slot"),
    ] {
        finds(
            &keeper(&format!("{load}; {misuse}")),
            &[("use-after-remove", None, part)],
        );
    }
    let renewed = "ADDRESS self .pet result; STOREP_ENT made result";
    finds(
        &keeper(&format!("{load}; {renewed}; {load}; set held .health 0")),
        &[],
    );
    finds(
        &keeper(&format!("{load}; STORE_ENT made held; set held .health 0")),
        &[],
    );
}

#[test]
fn one_missing_return_is_one_finding() {
    let source = "function late; call remove self; set self .health 1; set self .frags 1
        function later; call remove self; set self .skin 1";
    let expected = [
        ("use-after-remove", Some(3), "`.health`"),
        ("use-after-remove", Some(4), "`.skin`"),
    ];
    finds(&game(source, &["late", "later"]), &expected);
}

#[test]
fn a_nan_is_found_where_something_depends_on_it() {
    let source = ".float charge; float ratio loaded
        function spoil; DIV_F 0 0 ratio
        function fly; call spoil; set self .nextthink ratio; set self .velocity 0,0,0; set self .health time
        function dart; set self .think fly; set self .nextthink 1.5
        function kept; call spoil; set self .charge ratio; LOAD_F self .charge loaded; EQ_F loaded loaded result
        function compared; call spoil; set self .charge ratio; LOAD_F self .charge loaded; LT loaded 1 result
        function sick; call spoil; set self .health ratio
        function patient; DIV_F 1 0 ratio; set self .nextthink ratio";
    let expected = [
        ("nan", Some(4), "`.charge`"),
        ("nan", Some(5), "`.health`"),
        ("nan", Some(7), "`.nextthink`"),
    ];
    let findings = finds(
        &game(source, &["kept", "compared", "sick", "patient", "dart"]),
        &expected,
    );
    assert_eq!(
        [&findings[0]["severity"], &findings[2]["severity"]],
        ["warning", "error"]
    );
}

#[test]
fn a_print_needs_a_player() {
    let source = "function greet; call nextent world; call centerprint result 'hello'
        function plaque; call centerprint self 'hello'";
    let sandbox = game(source, &["greet", "plaque"]);
    finds(&sandbox, &[("not-a-player", Some(4), "a plaque")]);
    sandbox.write("a.qct", "map start\ntest quiet\nexpect no findings\n");
    sandbox
        .qcvm("test a.qct --progs mod")
        .shows(1, &["not-a-player"]);
}

#[test]
fn a_key_needs_a_text_once_the_game_has_a_table() {
    let source = "function crier; call bprint '$known' '$printed'; call bprint '$shut'";
    let entities = [
        "thing|message=$known",
        "thing|message=$shut",
        "thing|message=$shut",
        "thing|message=$5 each",
        "crier",
    ];
    let sandbox = game(source, &entities);
    sandbox
        .qcvm("check mod")
        .shows(0, &["0 warnings"])
        .fails(0, &["untranslated passes over"]);
    sandbox.write("mod/localization/loc_english.txt", "known = \"Known\"");
    finds(
        &sandbox,
        &[
            ("untranslated", Some(4), "`$shut`"),
            ("untranslated", Some(7), "`$printed`"),
        ],
    );
}

#[test]
fn state_that_a_save_loses_is_found() {
    let source =
        ".float ammo_2; .string wad; function hoard; set self .ammo_2 5; set self .wad 'a\\b'";
    finds(
        &game(source, &["hoard"]),
        &[("lost-in-save", None, "ammo_2")],
    );
}

#[test]
fn an_old_save_needs_its_functions() {
    let build = |name: &str| {
        game(
            &format!("function {name}; function gate; set self .use {name}"),
            &["gate"],
        )
    };
    let (old, new) = (build("gate_use"), build("gate_open"));
    old.qcvm("run mod --ticks 5 --save a.sav").succeeds();
    old.qcvm("check mod --load a.sav").succeeds();
    new.write("a.sav", old.read("a.sav"));
    let report = new
        .qcvm("check mod --load a.sav --json")
        .shows(1, &["gate_use"])
        .json();
    assert_eq!(
        (&report["errors"], &report["findings"][0]["rule"]),
        (&json!(1), &json!("old-save"))
    );
}
