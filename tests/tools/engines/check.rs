//! `qcvm check --engines`, and its line for a readme.

use qcvm_test_support::map::{Format, level};
use serde_json::json;

use super::{game, with_prop};
use crate::support::Sandbox;

const ALL: &str = "check mod --engines quakespasm,ironwail,id,extended";

#[track_caller]
fn readme_line(sandbox: &Sandbox, options: &str, code: i32) -> String {
    let output = sandbox
        .qcvm(&format!("{ALL} {options}"))
        .fails(code, &[])
        .output;
    output.lines().last().unwrap().to_owned()
}

#[test]
fn a_fault_is_told_once_with_the_engines_that_it_belongs_to() {
    let entities = r#"{ "classname" "prop" } { "classname" "nothing" }"#;
    let sandbox = game(
        "function prop; set self .think prop; set self .nextthink 2; call precache_sound 'a.wav'",
        entities,
    );
    let report = sandbox.qcvm(&format!("{ALL} --json")).fails(1, &[]).json();
    let findings = report["findings"].as_array().unwrap().iter();
    assert_eq!(
        Vec::from_iter(findings.map(|it| json!([it["rule"], it["engines"]]))),
        [
            json!(["no-spawn-function", []]),
            json!(["not-precached", ["quakespasm", "ironwail", "id"]])
        ]
    );
    assert_eq!(
        report["engines"][3],
        json!({"engine": "extended", "obstacle": null})
    );
    assert_eq!(
        report["readme"],
        "Runs in the extended engine. Does not run in QuakeSpasm, Ironwail or id's engine: on \
         start, `a.wav` is precached too late: only spawn functions can precache."
    );
}

#[test]
fn the_last_line_says_where_the_game_runs_and_why_not_elsewhere() {
    assert_eq!(
        readme_line(&game("", ""), "", 0),
        "Runs in QuakeSpasm, Ironwail, id's engine and the extended engine."
    );
    let sandbox = game("", "");
    let entities =
        r#"{ "classname" "worldspawn" } { "classname" "info_player_start" "origin" "0 0 25" }"#;
    sandbox.write("mod/maps/vast.bsp", level(Format::Bsp2, entities));
    assert_eq!(
        readme_line(&sandbox, "--all-maps", 1),
        "Runs in QuakeSpasm, Ironwail and the extended engine. Does not run in id's engine: on \
         vast, `maps/vast.bsp` is BSP2."
    );
    let alone = sandbox.qcvm("check mod --map vast --engine id");
    assert!(
        !alone
            .shows(1, &["error[bad-file] vast"])
            .output
            .contains("Runs in")
    );
}

#[test]
fn a_baseline_does_not_make_a_game_run() {
    let sandbox = with_prop("builtin sqrt=62; function prop; call sqrt 4");
    sandbox.write("known.json", sandbox.qcvm(&format!("{ALL} --json")).output);
    let line = readme_line(&sandbox, "--baseline known.json", 0);
    let start = "Runs in Ironwail and the extended engine. Does not run in QuakeSpasm: on start,";
    assert!(
        line.starts_with(start) && line.ends_with("id's engine does not implement it."),
        "{line}"
    );
}

#[test]
fn a_program_that_an_engine_cannot_load_is_a_reason() {
    let sandbox = game("", "");
    let mut program = qcvm_test_support::assembler::Assembler::new(qcvm_test_support::GAME);
    program.add("function info_player_start; call precache_model 'progs/player.mdl'");
    program.crc = 5927;
    program.globals.resize(40_000, 0);
    sandbox.write("mod/progs.dat", program.bytes());
    let end = "id's engine: the program has 40000 words of globals where the limit is 32768.";
    assert!(readme_line(&sandbox, "", 1).ends_with(end));
    let refused = sandbox.qcvm("run mod --engine id");
    refused.fails(2, &["or use --engine quakespasm"]);
}
