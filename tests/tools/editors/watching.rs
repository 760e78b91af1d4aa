//! `--watch`

use std::fs;
use std::time::Duration;

use crate::support::{PATIENCE, Running, Sandbox, assert_in_order, write_variant};

/// Longer than the watcher waits for saves to stop.
const TIME_FOR_A_FALSE_START: Duration = Duration::from_millis(600);

struct Watching(Running);

impl Watching {
    fn start(sandbox: &Sandbox, arguments: &str) -> Self {
        Self(sandbox.start(&format!("{arguments} --watch")))
    }

    /// Checks what the next run says.
    #[track_caller]
    fn runs(&self, parts: &[&str]) {
        let lines = std::iter::repeat_with(|| self.0.lines.recv_timeout(PATIENCE).unwrap());
        let run = lines.take_while(|line| !line.starts_with("note: waiting"));
        assert_in_order(&Vec::from_iter(run).join("\n"), parts);
    }

    #[track_caller]
    fn rests(&self) {
        assert_eq!(self.0.lines.recv_timeout(TIME_FOR_A_FALSE_START).ok(), None);
    }
}

#[test]
fn tests_run_again_after_each_save_by_renaming_and_after_a_mistake() {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("tests/a.qct", "test a\nexpct\n");
    let watching = Watching::start(&sandbox, "test --junit out.xml");
    watching.runs(&["a.qct:2"]);
    for (tick, result) in [(0, "result: ok"), (1, "result: FAILED")] {
        sandbox.write("tests/.draft", format!("test a\nexpect tick == {tick}\n"));
        fs::rename(sandbox.path("tests/.draft"), sandbox.path("tests/a.qct")).unwrap();
        watching.runs(&["since tests/a.qct has changed", result]);
    }
    sandbox.write("notes.txt", "");
    watching.rests();
}

#[test]
fn a_check_follows_a_file_that_it_names_and_tells_of_a_stale_program() {
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write("table.txt", "");
    let watching = Watching::start(&sandbox, "check mod --replace table.txt");
    watching.runs(&["0 errors"]);
    sandbox.write("table.txt", "item_health unknown\n");
    watching.runs(&["table.txt", "no-spawn-function"]);
    sandbox.write("mod/world.qc", "");
    watching.runs(&["warning: a source is newer than "]);
    sandbox.write("mod/defs.h", "");
    watching.runs(&["since mod/defs.h has changed"]);
}

#[test]
fn the_scenarios_that_a_comparison_writes_do_not_start_another() {
    let sandbox = Sandbox::with_sample("old");
    write_variant(&sandbox, ".", "JUMP_SPEED", 100.0);
    let watching = Watching::start(&sandbox, "diff old --bot --runs 8 --ticks 400 --out found");
    watching.runs(&["found 1 difference"]);
    watching.rests();
    sandbox.write(
        "progs.dat",
        fs::read(sandbox.path("old/progs.dat")).unwrap(),
    );
    watching.runs(&["since progs.dat has changed", "equal"]);
}
