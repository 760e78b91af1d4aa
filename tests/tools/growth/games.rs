//! Games and maps that make far more text than they hold.

use qcvm_harness::{Description, run::Tracer};

use super::{failure_of, game, numbered};
use crate::support::{Sandbox, assert_in_order};

/// Each `hoard` has a string of 500,000 bytes in 16 fields.
fn hoarder(entities: usize) -> Sandbox {
    let source = format!(
        "{}string long='{}'\nfunction hoard\n{}",
        numbered(16, ".string text@"),
        "a".repeat(500_000),
        numbered(16, "set self .text@ long")
    );
    game(&source, &r#"{ "classname" "hoard" }"#.repeat(entities))
}

#[test]
fn a_tick_whose_trace_is_too_long_is_refused_wherever_it_is_traced() {
    const LIMIT: &str = "the trace of tick 0 passes the limit of 128 MiB";
    let sandbox = hoarder(2000);
    sandbox.write("a.trace", "old");
    sandbox.qcvm("run . --trace a.trace").fails(2, &[LIMIT]);
    assert_eq!(sandbox.read("a.trace"), "old");
    // Builds are compared in memory, so equal ones need no trace.
    sandbox.qcvm("diff . .").succeeds();
    assert_in_order(&failure_of(&sandbox, "map start\nsnapshot s"), &[LIMIT]);
    sandbox.qcvm("run . --report a.html").succeeds();
    assert_in_order(&sandbox.read("a.html"), &["the page stops here", LIMIT]);

    let description = Description {
        progs: Some(sandbox.path("")),
        ..Description::default()
    };
    let setup = description.load().unwrap();
    let mut world = qcvm_world::World::new(setup.game().clone(), Default::default()).unwrap();
    world.start("start").unwrap();
    let (mut tracer, mut text) = (Tracer::new(setup.game().program()), String::new());
    for _ in 0..2 {
        let error = tracer.record(&world, &[], &mut text).unwrap_err();
        assert_eq!(
            (error.to_string(), text.as_str()),
            (format!("{LIMIT} for one tick"), "")
        );
    }
}

#[test]
fn a_test_that_has_forgotten_events_does_not_deny_them() {
    let source = format!(
        "string line='{}'\nfunction shout\n{}",
        "a".repeat(1000),
        "call bprint line\n".repeat(500)
    );
    let shouts = "call shout()\ntick\n".repeat(140);
    let message = failure_of(
        &game(&source, ""),
        &format!("map start\n{shouts}expect print \"aaa\"\nexpect no level"),
    );
    assert_in_order(&message, &["limit of 64 MiB"]);
}

#[test]
fn long_strings_are_cut_in_failures_and_listings() {
    let sandbox = hoarder(1);
    let message = failure_of(&sandbox, "map start\nexpect long == \"\"");
    assert!(message.len() == (32 << 10) + 3 && message.ends_with("a..."));
    assert_in_order(
        &failure_of(&sandbox, "let copy = long"),
        &["limit of 32768 bytes"],
    );
    let listing = sandbox.qcvm_with(&[
        "repl",
        ".",
        "--map",
        "start",
        "-e",
        "entity find(classname, \"hoard\")",
    ]);
    assert_in_order(
        &listing.output,
        &[&format!("text15 = \"{}...\"\n", "a".repeat(1024))],
    );
    let constant = format!("\"{}...\"", "a".repeat(4096));
    assert_in_order(
        &sandbox.qcvm("inspect . --globals").succeeds().output,
        &[&constant],
    );
}

#[test]
fn a_map_of_faults_gives_the_first_of_each_kind() {
    let keys = numbered(10_001, r#""key@" "1""#);
    let sandbox = game(
        "",
        &format!(r#"{{ "classname" "thing" {keys} "health" "much" }}"#),
    );
    let survey = sandbox
        .qcvm("check . --skill 1 --json --allow missing-asset")
        .json();
    assert_eq!(survey["warnings"], 10_001);
    let findings = survey["findings"].as_array().unwrap();
    assert!(findings.iter().any(|it| it["rule"] == "bad-value"));
    assert_in_order(
        survey["notes"][0].as_str().unwrap(),
        &["limit of 10000 findings of unknown-key"],
    );
}

#[test]
fn a_check_has_only_so_many_maps() {
    Sandbox::empty()
        .qcvm(&format!("check --map {}", "sample ".repeat(2001)))
        .fails(2, &["limit of 2000"]);
}

#[test]
fn a_check_tries_no_more_modes_after_a_tick_has_run_away() {
    let text = "a".repeat(60_000);
    let source = format!("function hungry; call localcmd '{text}'; GOTO -2");
    let sandbox = super::game(&source, r#"{ "classname" "hungry" }"#);
    let survey = sandbox.qcvm("check . --json").fails(1, &[]).json();
    assert_eq!(survey["maps"][0]["modes"].as_array().map(Vec::len), Some(1));
    assert!(
        survey["findings"].to_string().contains("runaway work"),
        "{survey}"
    );
}
