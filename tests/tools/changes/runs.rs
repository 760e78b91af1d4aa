//! Telling builds and traces apart.

use super::{reworked, write_changed};
use crate::support::{Sandbox, write_variant};

/// The constants of the reworked game, each with what it changes while `temp1` is set.
pub const SIGNALS: [(&str, &str); 8] = [
    ("SCORE_STEP", "global.score"),
    ("MESSAGE_BYTE", "message write all"),
    ("SAVED_NUMBER", "cvar.saved1"),
    ("AMBIENT_HEIGHT", "message ambient \"sample/chime.wav\""),
    ("STATIC_HEIGHT", "message static \"progs/player.mdl\""),
    ("DRAWS", "rng"),
    ("MANA", "mana"),
    ("NAME_NUMBER", "noise3"),
];

fn builds(constant: &str, value: f32) -> Sandbox {
    let sandbox = Sandbox::with_sample("old");
    write_variant(&sandbox, "new", constant, value);
    sandbox.write("walk.input", qcvm_sample::WALK);
    sandbox.write("qcvm.toml", "map = 'sample'\ninput = 'walk.input'");
    sandbox
}

#[test]
fn the_first_difference_has_its_entity_and_its_writers() {
    let sandbox = builds("JUMP_SPEED", 271.0);
    sandbox
        .qcvm("diff old old")
        .shows(0, &["equal up to tick 1914"]);
    sandbox.qcvm("diff old new").shows(
        1,
        &[
            "tick 215",
            "#1 (player) origin",
            "set by the engine, after",
            "player.qc:",
        ],
    );
    let sandbox = builds("GUARD_HEALTH", 59.0);
    let parts = [
        "tick 0",
        "(monster_guard) health",
        "A: 60",
        "monster_guard at monster.qc:",
        "B: 59",
    ];
    sandbox.qcvm("diff old new").shows(1, &parts);
    sandbox
        .qcvm("diff old new --ignore health --ticks 100")
        .succeeds();
    assert_eq!(
        sandbox.qcvm("diff old new --ignore health --json").json()["differences"][0]["field"],
        "event"
    );
    sandbox
        .qcvm("diff old new --ignore helth")
        .fails(2, &["did you mean `health`"]);
}

#[test]
fn trace_files_give_the_same_answer() {
    let sandbox = builds("JUMP_SPEED", 271.0);
    sandbox.qcvm("run old --trace a").succeeds();
    sandbox.qcvm("run new --trace b").succeeds();
    sandbox.qcvm("run old --trace short --ticks 9").succeeds();
    sandbox.qcvm("diff a a").succeeds();
    sandbox
        .qcvm("diff a b")
        .shows(1, &["tick 215", "#1 (player) origin"]);
    sandbox
        .qcvm("diff a short")
        .shows(1, &["tick 10", "the run is over"]);
    sandbox.qcvm("diff a old").fails(2, &["only one"]);
    sandbox
        .qcvm("diff a missing")
        .fails(2, &["cannot read missing"]);
}

#[test]
fn fields_are_matched_by_name() {
    let sandbox = Sandbox::empty();
    sandbox.write(
        "a",
        "tick 0\nspawn 1\n1.frame 1\n1.skin 2\n1.own 5\ntick 1\n",
    );
    sandbox.write(
        "b",
        "tick 0\r\nspawn 1\r\n1.skin 2\r\n1.frame 1\r\ntick 1\r\n",
    );
    sandbox.qcvm("diff a b").shows(1, &["own", "A: 5", "B: 0"]);
    sandbox.qcvm("diff a b --ignore own").succeeds();
    sandbox.write("a", sandbox.read("a").replace("1.own 5\n", ""));
    sandbox.write(
        "b",
        "tick 0\nspawn 1\n1.skin 2\n1.frame 1\ntick 1\n1.frame 3\n1.target \"t\"\n",
    );
    sandbox
        .qcvm("diff a b")
        .shows(1, &["tick 1", "frame", "A: 1", "B: 3", "target", "A: \"\""]);
    sandbox.write(
        "b",
        "tick 0\nspawn 1\n1.skin 2\n1.frame 1\ntick 1\nfree 1\n",
    );
    sandbox
        .qcvm("diff a b")
        .shows(1, &["(slot)", "A: in use", "B: free"]);
}

#[test]
fn all_that_a_player_or_a_later_tick_could_notice_differs_and_names_its_statement() {
    let sandbox = reworked();
    for (constant, what) in SIGNALS {
        write_changed(&sandbox, constant, 999.0);
        sandbox
            .qcvm("diff old new --set temp1=1")
            .shows(1, &[what, " at world.qc:"]);
        let never_ran = ["equal up to tick", "never ran: signal_everything"];
        sandbox.qcvm("diff old new").shows(0, &never_ran);
    }
    write_changed(&sandbox, "DRAWS", 999.0);
    let draw = "draw 1000 of this tick is by random() in scatter";
    sandbox.qcvm("diff old new --set temp1=1").shows(1, &[draw]);
    for (constant, name) in [
        ("SCORE_STEP", "score"),
        ("MESSAGE_BYTE", "message"),
        ("SAVED_NUMBER", "saved1"),
    ] {
        write_changed(&sandbox, constant, 999.0);
        sandbox
            .qcvm(&format!("diff old new --set temp1=1 --ignore {name}"))
            .succeeds();
    }
}

#[test]
fn builds_that_both_fail_are_not_equal() {
    let failing = reworked().qcvm("diff --map sample old old --max-statements 5 --json");
    assert_eq!(
        failing.fails(1, &["both stopped in tick 0"]).json()["equal"],
        false
    );
    reworked()
        .qcvm("diff old old --bot --runs 2 --max-statements 5")
        .fails(1, &["both builds fail"]);
}
