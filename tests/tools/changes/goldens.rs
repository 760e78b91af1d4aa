//! Golden traces: what they cover, when they are written, and where a failure leads.

use std::io::Read;

use qcvm_harness::Description;
use qcvm_harness::comparison::compare_builds;
use qcvm_harness::testing::{Scenario, Suite, SuiteOptions};

use super::runs::SIGNALS;
use super::{mutants, reworked, write_changed, write_reworked};
use crate::support::Sandbox;

fn golden(sandbox: &Sandbox, name: &str) -> String {
    let file = std::fs::File::open(sandbox.path(&format!("snapshots/a/{name}.trace.gz"))).unwrap();
    let mut text = String::new();
    flate2::read::GzDecoder::new(file)
        .read_to_string(&mut text)
        .unwrap();
    text
}

#[test]
fn a_golden_has_all_that_diff_compares_and_leads_to_the_tick() {
    let sandbox = reworked();
    sandbox.write(
        "a.qct",
        "set temp1 1\ntest a\ntick 80\nsnapshot whole\ntest b\ntick 80\nsnapshot short brief",
    );
    sandbox.qcvm("test a.qct --progs old --bless").succeeds();
    assert!(golden(&sandbox, "short").len() < golden(&sandbox, "whole").len());
    for (constant, what) in SIGNALS {
        write_changed(&sandbox, constant, 999.0);
        let json = sandbox
            .qcvm("test a.qct --progs new --json")
            .fails(1, &[])
            .json();
        let (failure, brief) = (&json["tests"][0]["failure"], &json["tests"][1]["failure"]);
        let message = failure["message"].as_str().unwrap();
        assert!(
            message.contains(what) && message.contains("world.qc:"),
            "{message}"
        );
        assert!(brief["message"].as_str().unwrap().contains(what), "{brief}");
        let (tick, repl) = (
            failure["tick"].as_u64().unwrap(),
            failure["repl"].as_str().unwrap(),
        );
        assert!(
            tick < 80 && repl.contains(&format!("goto {tick}")),
            "{failure}"
        );
    }
    let lost = ["mana", "golden: 1007", "now: 0"];
    sandbox.write("a.qct", "test a\nplayer.mana = 1007\nsnapshot whole");
    sandbox.qcvm("test a.qct --progs old --bless").succeeds();
    sandbox.write("a.qct", "test a\nsnapshot whole");
    sandbox.qcvm("test a.qct --progs sample").shows(1, &lost);
}

#[test]
fn blessing_spares_a_failed_test_and_a_newer_format() {
    let sandbox = reworked();
    sandbox.write(
        "a.qct",
        "test a\ntick 2\nsnapshot s\nexpect player.health == 100",
    );
    sandbox.qcvm("test a.qct --progs old --bless").succeeds();
    let kept = golden(&sandbox, "s");
    write_changed(&sandbox, "PLAYER_HEALTH", 1.0);
    sandbox
        .qcvm("test a.qct --progs new --bless")
        .shows(1, &["player.health"]);
    assert_eq!(golden(&sandbox, "s"), kept);
    sandbox.write("snapshots/a/s.trace.gz", "qcvm golden 3\n");
    sandbox
        .qcvm("test a.qct --progs old --bless")
        .shows(1, &["version 3"]);
    assert_eq!(sandbox.read("snapshots/a/s.trace.gz"), "qcvm golden 3\n");
}

#[test]
fn each_snapshot_holds_its_own_stretch_and_no_stretch_goes_unchecked() {
    let sandbox = reworked();
    let scenario = |middle: &str| {
        format!(
            "set temp1 1\ntest a\ntick 5\nsnapshot one\ntick 5\n{middle}\ntick 70\nsnapshot two"
        )
    };
    sandbox.write("a.qct", scenario(""));
    sandbox.qcvm("test a.qct --progs old --bless").succeeds();
    let second = golden(&sandbox, "two");
    assert!(
        second.contains("\ntick 6\n") && !second.contains("\ntick 5\n"),
        "{second}"
    );
    write_changed(&sandbox, "SCORE_STEP", 0.0);
    sandbox
        .qcvm("test a.qct --progs new")
        .shows(1, &["global.score", "golden: 1001", "now: as before"]);
    sandbox.write("a.qct", scenario("snapshot between"));
    let output = sandbox
        .qcvm("test a.qct --progs old --bless")
        .succeeds()
        .output;
    assert!(
        output.contains("between.trace") && !output.contains("two.trace"),
        "{output}"
    );
    sandbox.write("a.qct", scenario("").replace("snapshot one", ""));
    sandbox
        .qcvm("test a.qct --progs old")
        .shows(1, &["made for other `snapshot` lines"]);
}

/// A golden trace is text and looks at everything, and `diff` looks in memory at what was written.
#[test]
fn builds_part_in_the_tick_in_which_their_complete_traces_do() {
    const TICKS: u64 = 600;
    let sandbox = reworked();
    sandbox.write("walk.input", qcvm_sample::WALK);
    sandbox.write("a.qct", format!("test a\ntick {TICKS}\nsnapshot s"));
    let load = |folder: &str| {
        let description = Description {
            progs: Some(sandbox.path(folder)),
            map: vec!["sample".into()],
            input: Some(sandbox.path("walk.input")),
            ..Description::default()
        };
        description.load().unwrap()
    };
    let failing_tick = |folder: &str, bless: bool| {
        let (scenarios, options) = (
            Scenario::find(&[sandbox.path("a.qct")]).unwrap(),
            SuiteOptions {
                bless,
                ..SuiteOptions::default()
            },
        );
        let result = Suite::new(&load(folder), scenarios, options)
            .unwrap()
            .run(&|| ());
        result.failures().next().map(|(_, failure)| failure.tick)
    };
    assert_eq!(failing_tick("old", true), None);
    let (mut mutants, mut random, mut parted) = (mutants(), fastrand::Rng::with_seed(1), 0);
    random.shuffle(&mut mutants);
    for mutant in &mutants[..16] {
        write_reworked(&sandbox, "new", mutant);
        let expected = failing_tick("new", false);
        // One has the mutant's numbering, and the other has not.
        for old in ["old", "sample"] {
            let comparison = compare_builds([&load(old), &load("new")], TICKS, &[], &mut |_| ());
            let tick = comparison.unwrap().divergence.map(|it| it.tick);
            assert_eq!(tick, expected, "against {old}");
        }
        parted += usize::from(expected.is_some());
    }
    assert!((4..16).contains(&parted), "{parted}");
}
