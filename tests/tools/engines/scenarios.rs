//! `qcvm test --engines`, the line `engine NAME`, and each engine's golden traces.

use serde_json::{Value, json};

use super::ONTO_THE_LIFT;
use crate::support::Sandbox;

const BOTH: &str = "test --engines quakespasm,ironwail";

fn project(tests: &str) -> Sandbox {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("tests/a.qct", format!("map sample\n{tests}"));
    sandbox
}

fn ride() -> String {
    format!("player {ONTO_THE_LIFT}\nwait 3s\nexpect print \"reaches the top\"\n")
}

fn results(report: &Value) -> Value {
    let tests = report["tests"].as_array().unwrap().iter();
    tests
        .map(|it| json!([it["engine"], it["passed"]]))
        .collect()
}

#[test]
fn a_failure_names_its_engine_and_a_command_that_repeats_it() {
    let sandbox = project(&format!("test ride\n{}", ride()));
    let summary = "ride [quakespasm], though it passes in ironwail";
    sandbox
        .qcvm(BOTH)
        .shows(1, &["--engine quakespasm", summary]);
    let report = sandbox.qcvm(&format!("{BOTH} --json")).json();
    let expected = json!([["quakespasm", false], ["ironwail", true]]);
    assert_eq!(results(&report), expected);

    let listed = sandbox.qcvm(&format!("{BOTH} --rates 10,20 --seeds 2 --list"));
    let listed = listed.shows(0, &["ride [seed 1, rate 20, ironwail]"]);
    assert_eq!(listed.output.lines().count(), 8);
}

#[test]
fn a_test_that_pins_its_engine_runs_once_and_there() {
    let sandbox = project(&format!("test ride\nengine ironwail\n{}", ride()));
    for command in ["test", "test --engine id", "test --engines id,extended"] {
        let report = sandbox.qcvm(&format!("{command} --json")).succeeds().json();
        assert_eq!(results(&report), json!([["ironwail", true]]), "{command}");
    }
    let late = project("test late\ntick\nengine ironwail\nexpect tick == 1");
    late.qcvm("test").shows(1, &["already spawned"]);
}

#[test]
fn a_pinned_engine_keeps_the_cvars_that_were_set() {
    let lines = "set sv_gameplayfix_elevators 0\ntest ride\nengine ironwail\n";
    let failed = project(&format!("{lines}{}", ride())).qcvm("test");
    failed.shows(1, &["expect print \"reaches the top\""]);
}

#[test]
fn the_project_can_name_engines_and_one_on_the_command_line_wins() {
    let sandbox = project("test a\ntick\nexpect tick == 1");
    sandbox.write("qcvm.toml", "[test]\nengines = [\"id\", \"ironwail\"]");
    let run = |command| results(&sandbox.qcvm(command).succeeds().json());
    assert_eq!(
        run("test --json"),
        json!([["id", true], ["ironwail", true]])
    );
    assert_eq!(
        run("test --json --engine extended"),
        json!([["extended", true]])
    );
}

#[test]
fn a_golden_belongs_to_its_engine() {
    let sandbox = project(&format!(
        "test ride\nplayer {ONTO_THE_LIFT}\nwait 2s\nsnapshot up"
    ));
    let [usual, own] = ["", ".ironwail"].map(|it| format!("tests/snapshots/a/up{it}.trace.gz"));
    sandbox.qcvm("test --bless").succeeds();
    let before = std::fs::read(sandbox.path(&usual)).unwrap();
    sandbox
        .qcvm(BOTH)
        .fails(0, &["passed over 1 snapshot", &own]);
    let alone = sandbox.qcvm("test --engine ironwail");
    alone.shows(1, &["there is no golden trace", &own]);

    sandbox.qcvm(&format!("{BOTH} --bless")).succeeds();
    assert_eq!(std::fs::read(sandbox.path(&usual)).unwrap(), before);
    assert!(!sandbox.qcvm(BOTH).succeeds().errors.contains("passed over"));
    let changed = sandbox.qcvm(&format!("{BOTH} --set sv_gameplayfix_elevators=0"));
    changed.shows(1, &["ride [ironwail]", "this run leaves", &own]);
}

#[test]
fn a_recording_keeps_its_engine_unless_another_is_asked_for() {
    let sandbox = project("test ride\ninput ride.input\nwait 3s\nexpect print \"reaches the top\"");
    sandbox.write("lift.input", format!("1 1 {ONTO_THE_LIFT}"));
    let record = "run --map sample --input lift.input --record tests/ride.input --engine ironwail";
    sandbox.qcvm(record).succeeds();
    let run = |command: &str| results(&sandbox.qcvm(&format!("{command} --json")).json());
    assert_eq!(run("test"), json!([["ironwail", true]]));
    assert_eq!(
        run(BOTH),
        json!([["quakespasm", false], ["ironwail", true]])
    );
}
