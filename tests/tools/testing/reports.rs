//! Choosing tests, and the files that a run leaves.

use super::project;
use crate::support::assert_in_order;

#[test]
fn shards_part_the_tests_between_them() {
    let sandbox = project("test a\ntest b\ntest c\ntest Door\ntest e");
    let list = |options: &str| {
        sandbox
            .qcvm(&format!("test --list {options}"))
            .succeeds()
            .output
            .replace("tests/a.qct: ", "")
    };
    assert_eq!(list("--shard 1/2"), "a\nc\ne\n");
    assert_eq!(list("--shard 2/2"), "b\nDoor\n");
    assert_eq!(list("--filter door"), "Door\n");
    sandbox.qcvm("test --shard 9/9").shows(0, &["0 passed"]);
    sandbox
        .qcvm("test --shard 0/2")
        .fails(2, &["no shard 0 of 2"]);
}

#[test]
fn seeds_and_rates_expose_luck_unless_a_test_pins_them() {
    let sandbox = project(
        "test luck\nexpect random() < 0.0012\ntest pinned\nseed 0\nexpect random() < 0.0012",
    );
    sandbox.qcvm("test --seeds 2").shows(
        1,
        &["luck [seed 1] ... FAILED", "--seed 1", "2 passed; 1 failed"],
    );
    let sandbox = project("test pace\nwait 1s\nexpect tick == 72");
    sandbox
        .qcvm("test --rates 10,72")
        .shows(1, &["[rate 10] ... FAILED", "[rate 72] ... ok"]);
    sandbox
        .qcvm("test --rates 0")
        .fails(2, &["the rate must be"]);
}

#[test]
fn junit_escapes_what_it_quotes() {
    let sandbox = project("test a <b> & c\nexpect 2 < 1\ntest fine\ntick");
    sandbox.qcvm("test --junit out.xml").fails(1, &[]);
    assert_in_order(
        &sandbox.read("out.xml"),
        &[
            "tests=\"2\"",
            "failures=\"1\"",
            "a &lt;b&gt; &amp; c",
            "<failure",
            "a.qct:3",
            "fine",
        ],
    );
}

/// The attributes are among those that `junit-10.xsd` of Jenkins' xUnit plug-in allows.
#[test]
fn junit_has_the_attributes_of_the_schema() {
    let sandbox = project("test one\nwait 1s\nexpect time < 1");
    sandbox.qcvm("test --junit out.xml").fails(1, &[]);
    let xml = sandbox.read("out.xml");
    for (tag, expected) in [
        ("<testsuites ", "name tests failures errors time"),
        ("<testsuite ", "name tests skipped errors failures time"),
        ("<testcase ", "name classname time"),
    ] {
        let attributes = xml.split_once(tag).unwrap().1.split_once('>').unwrap().0;
        let names = attributes.split('"').step_by(2);
        assert_eq!(names.collect::<String>().replace('=', ""), expected);
    }
}

#[test]
fn coverage_counts_calls_lines_and_branches_once() {
    // The breakpoint has the debugger's own observer do the counting, and going back replays.
    for extra in ["", "break main\n"] {
        let sandbox = project(&format!(
            "test a\n{extra}call hurt(player, 1)\ncall hurt(player, 1)\ntick 2\ngoto 1\nspawn item_key"
        ));
        sandbox
            .qcvm("test --coverage c.info")
            .shows(0, &["combat.qc", "1/2  50.0%", "total"]);
        let parts = [
            "SF:combat.qc",
            "FNDA:2,hurt",
            "FNDA:0,shoot",
            "BRDA:13,0,0,2",
            "BRDA:13,0,1,0",
            "DA:12,2",
            "DA:20,0",
            "FNDA:2,item_key",
        ];
        assert_in_order(&sandbox.read("c.info"), &parts);
    }
}
