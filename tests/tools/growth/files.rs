//! Files that are too large, endless, or not files at all.

use std::fs::File;

use super::{failure_of, numbered};
use crate::support::{Sandbox, assert_in_order};

#[test]
fn each_kind_of_file_has_its_limit() {
    for (name, mebibytes, command) in [
        ("a.input", 256u64, "run --input a.input"),
        ("a.qct", 16, "test a.qct"),
        ("table", 1, "run --replace table"),
        ("a.cfg", 16, "run --exec a.cfg"),
        ("qcvm.toml", 1, "run"),
        ("progs.src", 16, "run progs.src"),
        ("a.dem", 512, "demo a.dem"),
    ] {
        let sandbox = Sandbox::empty();
        File::create(sandbox.path(name))
            .unwrap()
            .set_len((mebibytes << 20) + 1)
            .unwrap();
        sandbox
            .qcvm(command)
            .fails(2, &[name, &format!("limit of {mebibytes} MiB")]);
    }
    let sandbox = Sandbox::empty();
    sandbox.write("table", "#".repeat(1 << 20));
    sandbox.qcvm("run --ticks 0 --replace table").succeeds();
}

#[cfg(unix)]
#[test]
fn devices_and_pipes_cannot_keep_a_command_waiting() {
    let sandbox = Sandbox::with_sample(".");
    sandbox
        .qcvm("run --input /dev/zero")
        .fails(2, &["limit of 256 MiB"]);
    sandbox.qcvm("run --input /dev/null --ticks 1").succeeds();
    let made = std::process::Command::new("mkfifo")
        .arg(sandbox.path("pipe.qct"))
        .status();
    assert!(made.unwrap().success());
    sandbox
        .qcvm("run --input pipe.qct")
        .fails(2, &["nothing opened it for writing within 3s"]);
    sandbox
        .qcvm("test .")
        .fails(2, &["pipe.qct", "a pipe or a device"]);
    for line in ["input pipe.qct", "load pipe.qct"] {
        assert_in_order(&failure_of(&sandbox, line), &["a pipe or a device"]);
    }
    sandbox.write("qcvm.toml", "input = 'pipe.qct'");
    sandbox.qcvm("run").fails(2, &["it is a pipe or a device"]);
}

#[test]
fn scenarios_share_their_limits() {
    let sandbox = Sandbox::empty();
    for name in ["tests/a.qct", "tests/b.qct"] {
        sandbox.write(name, format!("test a\n{}", "t\n".repeat(249_999)));
    }
    sandbox.qcvm("test --list").succeeds();
    sandbox.write("tests/c.qct", "\ntest a\n");
    sandbox
        .qcvm("test --list")
        .fails(2, &["c.qct:2", "limit of 500000 commands"]);
}

#[test]
fn seeds_and_rates_cannot_multiply_tests_without_end() {
    let sandbox = Sandbox::empty();
    sandbox.write("tests/a.qct", format!("test {}", "a".repeat(4000)));
    sandbox
        .qcvm("test --seeds 100000")
        .fails(2, &["names of the tests", "128 MiB"]);
    sandbox
        .qcvm(&format!("test --rates 1{}", ",1".repeat(256)))
        .fails(2, &["limit of 256 rates"]);
    sandbox.write("qcvm.toml", format!("game = [{}]", "'.',".repeat(257)));
    sandbox
        .qcvm("test")
        .fails(2, &["`game` passes the limit of 256 values"]);
}

#[test]
fn no_file_can_ask_for_an_endless_run() {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("a.input", "10000001 1 god");
    for command in ["run", "check", "diff . . --map sample"] {
        sandbox
            .qcvm(&format!("{command} --input a.input"))
            .fails(2, &["limit of 10000000", "--ticks"]);
    }
    sandbox.qcvm("run --input a.input --ticks 5").succeeds();
    for line in ["tick 10000000", "goto 10000001", "wait 999999999s"] {
        let message = failure_of(&sandbox, &format!("map sample\ntick\n{line}"));
        assert_in_order(&message, &["limit of 10000000 ticks"]);
    }
    sandbox.write(
        "a.qct",
        "test a\nmap sample\nwait until tick == 3 within 999999999s",
    );
    sandbox.qcvm("test a.qct").succeeds();
}

#[test]
fn a_session_holds_only_so_many_names_and_breakpoints() {
    let sandbox = Sandbox::with_sample(".");
    let names = numbered(4096, "let a@ = 1") + "let a0 = 2\nexpect a0 == 2\nlet b = 1";
    assert_in_order(&failure_of(&sandbox, &names), &["limit of 4096 names"]);
    assert_in_order(
        &failure_of(&sandbox, &"break hurt\n".repeat(1001)),
        &["limit of 1000 breakpoints"],
    );
}

#[test]
fn traces_are_compared_in_bounded_memory() {
    for (lines, limit) in [
        ("x\n".repeat(2_000_001), "limit of 2000000 lines"),
        (numbered(400_000, "spawn @"), "limit of 256 MiB"),
    ] {
        let sandbox = Sandbox::empty();
        sandbox.write("a", format!("tick 0\n{lines}"));
        sandbox.qcvm("diff a a").fails(2, &[limit]);
    }
    let sandbox = Sandbox::empty();
    let names = numbered(262_145, "f@").replace('\n', " ");
    sandbox.write("a", format!("qcvm golden 2\nfields {names}"));
    sandbox
        .qcvm("diff a a")
        .fails(2, &["limit of 262144 names"]);
    sandbox.write("a", format!("tick 0\n{}", numbered(70_000, "@.frame 1")));
    sandbox.write("b", "tick 0\n");
    assert_in_order(
        &sandbox.qcvm("diff a b").fails(1, &[]).output,
        &["#0 frame", "and at least 65531 more"],
    );
}

#[test]
fn a_golden_trace_cannot_be_a_bomb() {
    let sandbox = Sandbox::with_sample(".");
    let prints = format!("call bprint(\"{}\")\n", "a".repeat(1000)).repeat(1100);
    sandbox.write("a.qct", format!("test a\nmap sample\n{prints}snapshot s"));
    sandbox.qcvm("test a.qct --bless").succeeds();
    let name = "snapshots/a/s.trace.gz";
    sandbox.write(name, std::fs::read(sandbox.path(name)).unwrap().repeat(256));
    assert_in_order(
        &failure_of(&sandbox, "map sample\nsnapshot s"),
        &["unpacks to more than 256 MiB"],
    );
}

#[test]
fn only_the_first_unknown_replacements_are_named() {
    let sandbox = Sandbox::empty();
    sandbox.write("table", numbered(100, "old@ new@"));
    let errors = sandbox
        .qcvm("run --ticks 0 --replace table")
        .fails(0, &["`new19`", "only the first 20"])
        .errors;
    assert_eq!(errors.matches("spawn function for").count(), 20);
}
