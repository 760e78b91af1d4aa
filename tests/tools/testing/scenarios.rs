//! What scenarios can say, and how they fail.

use super::{Sandbox, assert_each_fails, project, write_variant};
use qcvm_test_support::assembler::Assembler;

#[test]
fn the_sample_passes_its_own_from_any_folder() {
    let sandbox = Sandbox::empty();
    sandbox.write("qcvm.toml", "progs = \"missing\"");
    sandbox
        .qcvm("test --sample")
        .shows(0, &["movers.qct", "19 passed; 0 failed"]);
    sandbox
        .qcvm("test --sample --seeds 2 --rates 10,250")
        .shows(0, &["[seed 1, rate 250]", "74 passed"]);
}

#[test]
fn each_expectation_can_fail_and_says_why() {
    let cases = [
        ("expect player.health == 99", "left: 100\n  right: 99"),
        (
            "expect tick == 0 && player == world",
            "`player == world` is false\n   left: #1 (player)",
        ),
        ("expect !player.health", "player.health is 100"),
        ("expect player.health ~= 100.5 within 0.4", "not within 0.4"),
        ("expect player.view_ofs ~= '0 0 22.01'", "left: '0 0 22'"),
        ("expect player ~= 1", "two floats or two vectors"),
        (
            "call hurt(player, 1)\nexpect sound \"sample/pain.wv\"",
            "did you mean `sample/pain.wav`",
        ),
        (
            "call hurt(player, 1)\nexpect no sound",
            "had the sound \"sample/pain.wav\"",
        ),
        ("expect print \"leaves\"", "no print \"leaves\""),
        ("expect no print \"enters\"", "tick 0 had the print"),
        ("expect level \"e1m1\"", "no level \"e1m1\""),
        ("expect error \"oops\"", "no error \"oops\""),
        (
            "call precache_sound(\"oops\")",
            "`oops` is precached too late",
        ),
        (
            "call precache_sound(\"oops\")\nexpect error \"other\"",
            "no error \"other\"",
        ),
        (
            "expect always tick < 9\nwait 1s",
            "stopped holding in tick 9",
        ),
        ("expect always helth", "did you mean `health`"),
        ("tick\nseed 1", "already spawned"),
        ("spawn item_helth", "did you mean `item_health`"),
        ("spawn item_health orign '0 0 0'", "did you mean `origin`"),
        ("snapshot absent", "--bless writes it"),
    ];
    assert_each_fails(&cases);
}

#[test]
fn tests_share_a_set_up_but_not_their_changes() {
    let sandbox = project(
        "set deathmatch 2\nplayer god
        test one
            call hurt(find(classname, \"monster_guard\"), 1)
            player.health = 5
            call precache_sound(\"meant\")
            EXPECT Error \"meant\"
        test two
            set deathmatch 3
            seed 9
            rate 10
            players 2
            wait 1s
            expect tick == 10 && deathmatch == 3 && player2.health == 100
            expect player.flags & FLAG_GOD_MODE
        test three
            expect player.health == 100 && deathmatch == 2
            expect no sound
            spawn monster_guard origin \"0 0 25\" angle 90
            expect total_monsters == 2 && spawned.angles_y == 90
            tick 5
            goto 1
            expect total_monsters == 2
        test four
            tick 10
            input moves/jump.input
            wait until player.button2
            expect tick == 13 && (player.flags & FLAG_GOD_MODE)",
    );
    sandbox.write("tests/moves/jump.input", "3 1 jump 1");
    sandbox.qcvm("test").shows(0, &["4 passed"]);
}

#[test]
fn a_bad_file_stops_everything_before_it_runs() {
    for (text, problem) in [
        (
            "test a\nexpct 1",
            "a.qct:3: this is not a command; did you mean `expect`",
        ),
        ("test a\nexpect tick = 1", "expected `==`"),
        ("test a\ntest a", "an earlier test"),
        ("test a\nsnapshot ../up", "letters, digits"),
        ("test a\nsnapshot x\nsnapshot X", "an earlier snapshot"),
        ("test a\nsave-test b.qct", "only for the REPL"),
        ("tick", "no test follows"),
    ] {
        project(text).qcvm("test").fails(2, &[problem]);
    }
    Sandbox::with_sample(".")
        .qcvm("test")
        .fails(2, &["found no tests"]);
    project("test a")
        .qcvm("test --filter zzz")
        .fails(2, &["matches none"]);
}

#[test]
fn files_from_windows_editors_are_read() {
    let (sandbox, text) = (
        project(""),
        "\u{feff}MAP sample\r\nTest a\r\n\texpect tick == 0",
    );
    sandbox.write("tests/a.qct", text);
    sandbox.write(
        "tests/B.QCT",
        text.encode_utf16()
            .flat_map(u16::to_le_bytes)
            .collect::<Vec<_>>(),
    );
    sandbox.qcvm("test").shows(0, &["2 passed"]);
}

#[test]
fn golden_traces_are_written_only_when_asked_and_catch_changes() {
    let sandbox = project("test a\ntick 5\ncall shoot()\nplayer.frags = TONIC_HEALTH\nsnapshot s");
    let golden = sandbox.path("tests/snapshots/a/s.trace.gz");
    sandbox.write(
        "tests/a.qct",
        sandbox.read("tests/a.qct").replace("call shoot()\n", ""),
    );
    sandbox.write("tests/snapshots/a/unused.trace.gz", "kept");
    sandbox.qcvm("test").shows(1, &["no golden trace"]);
    assert!(!golden.exists());
    sandbox
        .qcvm("test --bless")
        .shows(0, &["wrote", "s.trace.gz"]);
    assert!(
        !sandbox
            .qcvm("test --bless --seeds 3")
            .succeeds()
            .output
            .contains("wrote")
    );
    assert_eq!(sandbox.read("tests/snapshots/a/unused.trace.gz"), "kept");

    write_variant(&sandbox, ".", "TONIC_HEALTH", 26.0);
    sandbox
        .qcvm("test")
        .shows(1, &["tick 5", "#1 (player) frags", "golden: 25", "now: 26"]);
    sandbox.write("tests/snapshots/a/s.trace.gz", "qcvm golden 3\n");
    sandbox.qcvm("test").shows(1, &["version 3"]);
}

#[test]
fn quakec_tests_fail_on_a_result_or_an_assertion() {
    let sandbox = Sandbox::empty();
    let program = Assembler::new(
        "builtin qcvm_assert=0 qcvm_assert_equal=0 qcvm_assert_near=0 qcvm_assert_vector=0 qcvm_assert_string=0 qcvm_assert_entity=0
        function test_passes; call qcvm_assert 1; call qcvm_assert_equal 2 2; call qcvm_assert_near 1 1.5 0.5
        call qcvm_assert_vector 1,2,3 1,2,4 1; call qcvm_assert_string 'a' 'a'; call qcvm_assert_entity #0 #0; RETURN 0
        function Test_result; RETURN 3
        function test_truth; call qcvm_assert 0 'note'; RETURN 0
        function test_equal; call qcvm_assert_equal 1 2; RETURN 0
        function test_near; call qcvm_assert_near 1 3 1; RETURN 0
        function test_vector; call qcvm_assert_vector 1,2,3 1,2,5 1; RETURN 0
        function test_string; call qcvm_assert_string 'a' 'b'; RETURN 0
        function testify; RETURN 1",
    );
    sandbox.write("progs.dat", program.bytes());
    let parts = [
        "returned 3",
        "failed: note",
        "right: 2",
        "right: 3",
        "right: '1 2 5'",
        "right: \"b\"",
        "1 passed; 6 failed",
    ];
    sandbox.qcvm("test").shows(1, &parts);
    sandbox
        .qcvm("test --coverage c.info --filter passes")
        .shows(
            0,
            &[
                "function",
                "test_passes",
                "100.0%",
                "testify",
                "0.0%",
                "no .lno",
            ],
        );
}

#[test]
fn the_command_in_a_failure_opens_the_repl_at_that_moment() {
    let sandbox = project("test a\ntick 99\ntest b\nexpect always time < 2\nwait 5s\ntick");
    let report = sandbox.qcvm("test --json --rates 10 --deathmatch 3").json();
    let failure = &report["tests"][1]["failure"];
    let mut words: Vec<&str> = failure["repl"]
        .as_str()
        .unwrap()
        .split(' ')
        .skip(1)
        .collect();
    words.extend(["-e", "print tick * 1000 + deathmatch"]);
    let expected = format!("{}003\n", failure["tick"]);
    sandbox
        .qcvm_with(&words)
        .shows(0, &[&expected])
        .fails(0, &["stopped holding"]);
}

#[test]
fn a_saved_session_passes_and_overwrites_nothing() {
    let sandbox = Sandbox::empty();
    let typed = [
        "tick 30",
        "expect tik == 1",
        "call hurt(player, 7)",
        "expect player.health == 93",
        "save-test hurt",
    ];
    let mut words = vec!["repl", "--skill", "2", "--seed", "4"];
    words.extend(typed.iter().flat_map(|line| ["-e", line]));
    sandbox.qcvm_with(&words).shows(1, &["Wrote hurt.qct"]);
    crate::support::assert_in_order(
        &sandbox.read("hurt.qct"),
        &["seed 4", "set skill", "test hurt", "tick 30\n    call"],
    );
    sandbox.qcvm("test hurt.qct").shows(0, &["1 passed"]);
    sandbox.qcvm_with(&words).fails(1, &["already exists"]);
}

#[test]
fn a_saved_session_keeps_what_the_samples_walk_did() {
    use qcvm_harness::{Description, ReplCommand, Session, testing::Expectations};
    let (sandbox, setup) = (Sandbox::empty(), Description::default().load().unwrap());
    let mut session = Session::demonstrating(&setup).unwrap();
    let mut expectations = Expectations::with_transcript(&session, &setup);
    let save = format!("save-test {:?}", sandbox.path("walk.qct"));
    for line in [
        "tick 120",
        "expect print \"clicks\"",
        "player move 0 0 0",
        "tick 200",
        "expect no sound \"sample/jump.wav\"",
        &save,
    ] {
        let command = ReplCommand::parse(line).unwrap().unwrap();
        expectations
            .execute(&mut session, &command, &mut ())
            .unwrap();
    }
    sandbox.qcvm("test walk.qct").shows(0, &["1 passed"]);
}

#[test]
fn a_saved_session_goes_on_from_the_same_saved_game() {
    let sandbox = Sandbox::empty();
    sandbox.qcvm("run --ticks 500 --save a.sav").succeeds();
    let repl = [
        "repl",
        "--load",
        "a.sav",
        "-e",
        "expect player.health == 125",
        "-e",
        "save-test b",
    ];
    sandbox.qcvm_with(&repl).shows(0, &["Wrote b.qct"]);
    assert!(sandbox.read("b.qct").starts_with("load \"a.sav\"\n"));
    sandbox.qcvm("test b.qct").shows(0, &["1 passed"]);
}

#[test]
fn a_sound_that_no_player_hears_does_not_pass_for_one() {
    let playing = |name: &str| {
        project(&format!(
            "test a\ncall sound(player, 1, \"{name}\", 1, 1)\nexpect sound \"{name}\""
        ))
    };
    playing("sample/chime.wav").qcvm("test").succeeds();
    playing("new.wav")
        .qcvm("test")
        .shows(1, &["no player heard it", "precache_sound"]);
}
