//! One finding for one cause, notes on what is left out, and baselines.

use qcvm_test_support::map;
use serde_json::json;

use super::{finds, game, mesh};

#[test]
fn a_target_that_cannot_spawn_is_one_finding() {
    let sandbox = game("", &["thing|target=lift", "hoist|targetname=lift"]);
    finds(&sandbox, &[("no-spawn-function", Some(4), "`hoist`")]);
}

#[test]
fn a_worldspawn_that_is_left_out_is_one_finding() {
    let sandbox = game("function user; call setmodel self 'absent.mdl'", &[]);
    let text = r#"{ "classname" "worldspawn" "spawnflags" "256" }
        { "classname" "info_player_start" "origin" "0 -800 25" } { "classname" "user" }"#;
    sandbox.write("mod/maps/start.ent", text);
    let findings = finds(&sandbox, &[("bad-value", Some(1), "`spawnflags`")]);
    assert_eq!(findings[0]["modes"], json!(["skill 0"]));
}

#[test]
fn a_light_compilers_keys_need_no_underscore() {
    let entities = [
        "light|deviance=4|dirt=1",
        "thing|minlight=8|phong=1",
        "thing|deviance=4",
    ];
    finds(
        &game("function light", &entities),
        &[("unknown-key", Some(5), "`deviance`")],
    );
}

#[test]
fn quakes_own_files_are_a_note_until_it_is_installed() {
    let sandbox = game(
        "function user; call precache_model 'progs/wand.mdl'",
        &["user"],
    );
    sandbox.write("mod/absent.mdl", mesh(1, 1, 1));
    let wand = ("missing-asset", None, "wand.mdl");
    finds(&sandbox, &[wand]);
    sandbox
        .qcvm("check mod")
        .fails(1, &["lacks 1 of Quake's own files (progs/player.mdl)"]);
    sandbox.write("mod/gfx/pop.lmp", "");
    finds(&sandbox, &[("missing-asset", None, "player.mdl"), wand]);
}

#[test]
fn a_file_that_the_engine_would_not_find_is_named() {
    let sandbox = game("", &[]);
    sandbox.write("mod/Absent.MDL", mesh(1, 1, 1));
    let findings = finds(&sandbox, &[("unreachable-file", None, "Absent.MDL")]);
    assert_eq!(findings[0]["severity"], "warning");

    let sandbox = game("", &[]);
    let text = "\u{feff}{ \"classname\" \"worldspawn\" } { \"classname\" \"info_player_start\" \"origin\" \"0 0 25\" }";
    sandbox.write(
        "mod/maps/start.ent",
        Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
    );
    let findings = finds(&sandbox, &[("unreachable-file", None, "UTF-16")]);
    assert_eq!(findings[0]["severity"], "error");
}

#[test]
fn whatever_is_left_out_has_a_note() {
    let sandbox = game("", &["nothing", "nobody"]);
    let model = map::level(map::Format::Bsp29, "{ \"classname\" \"worldspawn\" }");
    sandbox.write("mod/maps/parts/crate.bsp", model);
    let notes = [
        "no player start, 1 in all: parts/crate",
        "144 ticks",
        "given 143",
        "2 of no-spawn-function",
    ];
    sandbox
        .qcvm("check mod --all-maps --ticks 143 --allow no-spawn-function")
        .fails(0, &notes);
    let early = game(
        "function leave; call changelevel 'start'; function exit; set self .think leave; set self .nextthink 1.5",
        &["exit"],
    );
    early
        .qcvm("check mod")
        .fails(0, &["start ended before its last tick"]);
}

#[test]
fn a_baseline_fails_only_for_new_findings() {
    let late = "function late; call remove self; set self .health 1";
    let (first, second) = ("nothing|origin=1 2 3", "nothing|origin=4 5 6");
    let old = game(late, &[first, "late", "nobody"])
        .qcvm("check mod --json")
        .output;
    let check = |source: &str, entities: &[&str], options: &str| {
        let sandbox = game(source, entities);
        // As Windows PowerShell redirects it.
        let text = format!("\u{feff}{old}");
        sandbox.write(
            "old.json",
            Vec::from_iter(text.encode_utf16().flat_map(u16::to_le_bytes)),
        );
        sandbox.qcvm(&format!("check mod --baseline old.json {options}"))
    };
    let moved = format!("function added; call dprint 'a'; {late}");
    (check(&moved, &["thing", "late", first], "").shows(0, &["0 errors, 0 warnings"]))
        .fails(0, &["hides 2 of the findings, and has 1 more"]);
    check(late, &[second, first], "").shows(1, &["at 4 5 6", "1 error"]);
    check(late, &[first, first], "").shows(1, &["1 error"]);
    check(late, &["late"], "--deny use-after-remove").shows(1, &["1 error"]);

    let sandbox = game(late, &[second, first]);
    sandbox.write("new.json", check(late, &[second, first], "--json").output);
    sandbox.qcvm("check mod --baseline new.json").succeeds();
    sandbox.write("empty.json", "");
    sandbox
        .qcvm("check mod --baseline empty.json")
        .fails(2, &["not the output of"]);
}
