//! `qcvm check`, end to end, on small games with planted faults.

mod engine_stops;
mod extended;
mod logic;
mod release;
mod reporting;
mod running;

use crate::support::{Sandbox, assert_in_order};
use qcvm_test_support::{assembler, map};
use serde_json::{Value, json};

const CLASSES: &str = "
    function info_player_start; call precache_model 'progs/player.mdl'
    function info_player_deathmatch
    function item; call setsize self -16,-16,0 16,16,32; call droptofloor
        IF result 3; call remove self
    function monster; set self .flags 32; set self .movetype 4; set self .solid 3
        call setsize self -16,-16,-24 16,16,32; call precache_sound 'misc/h2ohit1.wav'";

/// The level has a floor at height 0, and a wall from x = 512 to 544. `entities` start on line 3.
pub fn game(source: &str, entities: &[&str]) -> Sandbox {
    let mut program = assembler::Assembler::new(qcvm_test_support::GAME);
    program.crc = 5927;
    // Compilers start with a null field, which a save passes over.
    program.field_definitions.insert(0, [0, 0]);
    program.add(CLASSES);
    program.add(source);
    let mut text = String::new();
    for entity in ["worldspawn", "info_player_start|origin=0 -800 25"]
        .iter()
        .chain(entities)
    {
        let pairs = format!("classname={entity}").replace(['=', '|'], "\" \"");
        text += &format!("{{ \"{pairs}\" }}\n");
    }
    let sandbox = Sandbox::empty();
    sandbox.write("mod/progs.dat", program.bytes());
    sandbox.write("mod/maps/start.bsp", map::level(map::Format::Bsp29, &text));
    sandbox
}

/// An MDL model with one skin, and nothing but zeros in its parts.
fn mesh(vertices: usize, triangles: usize, frames: usize) -> Vec<u8> {
    let counts = [1, 1, 1, vertices, triangles, frames].map(|count| (count as u32).to_le_bytes());
    let parts = 12 + 5 + 12 * vertices + 16 * triangles + frames * (28 + 4 * vertices);
    [
        b"IDPO\x06\0\0\0",
        &[0; 40][..],
        counts.as_flattened(),
        &vec![0; parts],
    ]
    .concat()
}

/// Checks that the findings are these alone: a rule, a line of entity text, and part of a message.
#[track_caller]
fn finds(sandbox: &Sandbox, expected: &[(&str, Option<u32>, &str)]) -> Vec<Value> {
    let outcome = sandbox.qcvm("check mod --json");
    let report = outcome.json();
    let findings = report["findings"].as_array().unwrap();
    let has_error = findings
        .iter()
        .any(|finding| finding["severity"] == "error");
    assert_eq!(outcome.code, Some(has_error.into()), "{report:#}");
    assert_eq!(findings.len(), expected.len(), "{report:#}");
    for (finding, (rule, line, part)) in findings.iter().zip(expected) {
        assert_eq!(
            (&finding["rule"], &finding["entity_line"]),
            (&json!(rule), &json!(line)),
            "{report:#}"
        );
        assert_in_order(finding["message"].as_str().unwrap(), &[part]);
    }
    findings.clone()
}

#[test]
fn the_sample_game_is_sound() {
    let outcome = Sandbox::empty().qcvm("check").succeeds();
    assert_eq!(
        outcome.output,
        "Using the sample game.\nchecked 1 map: 0 errors, 0 warnings\n"
    );
}

#[test]
fn misplaced_things_are_found() {
    let entities = [
        "item|origin=0 0 8",
        "item|origin=520 0 8",
        "item|origin=0 -500 400",
        "monster|origin=-100 -500 40",
        "monster|origin=528 300 40",
        "info_player_deathmatch|origin=528 600 40",
    ];
    let expected = [
        ("fell-out-of-level", Some(4), "inside a wall"),
        ("fell-out-of-level", Some(5), "256 units"),
        ("stuck-in-solid", Some(7), "the monster"),
        ("stuck-in-solid", Some(8), "a player"),
    ];
    let findings = finds(&game("", &entities), &expected);
    assert_eq!(findings[0]["origin"], json!([520.0, 0.0, 8.0]));
    assert_eq!(findings[3]["modes"], json!(["deathmatch"]));
}

#[test]
fn a_box_that_touches_a_wall_and_stands_on_the_floor_is_in_its_place() {
    let source = "function barrel; call setsize self 0,0,0 32,32,64; call droptofloor";
    let entities = [
        "barrel|origin=482 0 2",
        "barrel|origin=482 100 30",
        "barrel|origin=512 200 2",
    ];
    let expected = [4, 5].map(|line| ("fell-out-of-level", Some(line), "inside a wall"));
    finds(&game(source, &entities), &expected);
}

#[test]
fn slips_in_the_text_come_with_their_likely_meaning() {
    let entities = [
        "monstre|odd=1",
        "thing|targetnmae=gate|_note=1|alpha=0.5|angles=-10 80",
        "thing|origin=1,2,3",
        "thing|target=gate",
        "thing|target=hard",
        "thing|targetname=hard|spawnflags=256",
        "func_group",
    ];
    let expected = [
        ("no-spawn-function", Some(3), "`monster`?"),
        ("unknown-key", Some(4), "`targetname`?"),
        ("bad-value", Some(5), "\"1 2 3\"?"),
        ("dangling-target", Some(6), "nothing has"),
        ("dangling-target", Some(7), "spawnflags"),
    ];
    assert_eq!(
        finds(&game("", &entities), &expected)[4]["modes"],
        json!(["skill 0"])
    );
}

#[test]
fn faults_in_running_code_are_found() {
    let source = format!(
        "float ratio; string kept
        function late; call remove self; set self .health 1
        function wild; DIV_F 0 0 ratio; set self .velocity 0,0,0
            STORE_F ratio argument1; STORE_ENT self argument0; CALL2 setorigin; call remove self
        function fresh; call ftos 1; STORE_S result kept; call dprint kept
        function stale; call ftos 1; STORE_S result kept; {} call dprint kept
        function loud; call sound self 0 'new.wav' 1 1
        function fussy; call objerror 'no good'; set self .health 1",
        "call ftos 2;".repeat(16)
    );
    let entities = ["late", "wild", "fresh", "stale", "loud", "fussy", "fussy"];
    let expected = [
        ("use-after-remove", Some(3), "`.health`"),
        ("nan", Some(4), "`.origin`"),
        ("stale-temp-string", Some(6), "`kept`"),
        ("not-precached", Some(7), "new.wav"),
        ("runtime-error", Some(8), "no good"),
        ("runtime-error", Some(9), "no good"),
    ];
    let findings = finds(&game(&source, &entities), &expected);
    assert_in_order(findings[0]["backtrace"][0].as_str().unwrap(), &["late"]);
}

#[test]
fn limits_and_fatal_errors_name_their_function() {
    let source = "float count more
        function busy; ADD_F count 1 count; LT count 40000 more; IF more -2
        function broken; call error 'the end'";
    let expected = [
        ("limit", None, "in busy"),
        ("runtime-error", Some(4), "the end"),
    ];
    finds(&game(source, &["busy", "broken"]), &expected);
}

#[test]
fn missing_files_are_findings_only_where_there_are_some() {
    let sandbox = game(
        "function noisy; call precache_sound 'there.wav'",
        &["noisy"],
    );
    sandbox
        .qcvm("check mod")
        .fails(0, &["no model or sound files"]);
    finds(&sandbox, &[]);
    sandbox.write("mod/sound/there.wav", "");
    finds(&sandbox, &[("missing-asset", None, "sound/ping.wav")]);
}

#[test]
fn rules_can_be_allowed_and_denied() {
    let sandbox = game("", &["thing|odd=1", "nothing"]);
    sandbox.qcvm("check mod").fails(1, &["1 error"]);
    sandbox
        .qcvm("check mod --allow no-spawn-function")
        .succeeds();
    sandbox
        .qcvm("check mod --deny unknown-key")
        .fails(1, &["2 errors"]);
    sandbox
        .qcvm("check mod --deny unknown-kye")
        .fails(2, &["`unknown-key`?"]);
    sandbox.write(
        "qcvm.toml",
        "map = 'start'\n[check]\nallow = ['no-spawn-function']",
    );
    sandbox.qcvm("check mod").succeeds();
    sandbox.qcvm("check mod --all-maps").succeeds();
}

#[test]
fn all_maps_passes_over_models_and_goes_on_after_damage() {
    let sandbox = game("", &[]);
    let model = map::level(map::Format::Bsp29, "{ \"classname\" \"worldspawn\" }");
    sandbox.write("mod/maps/crate.bsp", model);
    sandbox.write("mod/maps/bad.bsp", "no map");
    let outcome = sandbox.qcvm("check mod --all-maps").fails(2, &["bad.bsp"]);
    assert_in_order(&outcome.output, &["checked 1 map:"]);
    let outcome = sandbox
        .qcvm("check mod --map start crate --skill 2 --json")
        .fails(1, &["1 error"]);
    assert_eq!(outcome.json()["maps"][1]["modes"], json!(["skill 2"]));
}

#[test]
fn a_report_pins_the_findings() {
    let sandbox = game("", &["monster|origin=528 300 40"]);
    sandbox
        .qcvm("check mod --report found.html")
        .fails(1, &["1 error"]);
    assert_in_order(&sandbox.read("found.html"), &["error[stuck-in-solid]"]);
}
