//! `qcvm run`

use std::fs;

use crate::support::{Sandbox, assert_in_order};
use qcvm_test_support::assembler::Assembler;

#[test]
fn a_bare_run_tells_the_samples_story() {
    let run = Sandbox::empty().qcvm("run").succeeds();
    let story = [
        "--- sample ---",
        "The button clicks.",
        "The gate slides open.",
        "takes the key",
        "finds a secret",
        "dives into the pool",
        "The lift reaches the top.",
        "steps through the teleporter",
        "The guard falls.",
        "reaches the exit",
        "game time",
        "entities",
        "kills",
        "secrets",
        "warnings",
        "speed",
    ];
    assert_in_order(&run.output, &story);
    assert!(
        run.errors.matches("no file for").count() <= 1,
        "{}",
        run.errors
    );
}

#[test]
fn json_is_alone_on_standard_output() {
    let summary = Sandbox::empty()
        .qcvm("run --json --ticks 1800")
        .succeeds()
        .json();
    assert_eq!(summary["map"], "sample");
    assert_eq!(summary["ticks"], 1800);
    assert!((summary["time"].as_f64().unwrap() - (1.2 + 1800.0 / 72.0)).abs() < 1e-9);
    for key in [
        "killed_monsters",
        "total_monsters",
        "found_secrets",
        "total_secrets",
    ] {
        assert_eq!(summary[key], 1, "{key}");
    }
    assert!(
        ["entities", "warnings", "rng"]
            .iter()
            .all(|key| summary[key].is_u64())
    );
    assert!(summary["error"].is_null());
}

#[test]
fn quiet_prints_nothing() {
    let run = Sandbox::empty().qcvm("run --quiet").succeeds();
    assert_eq!([run.output, run.errors], ["", ""]);
}

#[test]
fn a_trace_shows_the_input_and_repeats_exactly() {
    let sandbox = Sandbox::empty();
    sandbox.write("input", "# A comment.\n2 2 look 10 45\n3 1 god\n");
    let trace = |seed: u32| {
        sandbox
            .qcvm(&format!(
                "run --players 2 --rate 10 --ticks 30 --input input --trace trace --seed {seed}"
            ))
            .succeeds();
        sandbox.read("trace")
    };
    let first = trace(5);
    assert!(first.starts_with("tick 0\nlevel \"sample\"\n"));
    let lines = [
        "spawn 0\n",
        "2.netname \"player2\"\n",
        "\nrng ",
        "tick 2\n",
        "2.v_angle 10 45 0\n",
        "tick 3\n",
        "1.flags ",
        "tick 30\n",
    ];
    assert_in_order(&first, &lines);
    assert_eq!(first, trace(5));
    assert_ne!(first, trace(6));
}

#[test]
fn input_errors_name_their_line() {
    let sandbox = Sandbox::empty();
    for (line, problem) in [
        ("5 1 jmup 1", "did you mean `jump`"),
        ("5 1 move 1 2", "FORWARD SIDE UP"),
        ("5 1 look x 0", "not a number"),
        ("5 2 god", "no player 2"),
        ("1 1 god", "tick order"),
        ("god", "TICK PLAYER COMMAND"),
    ] {
        sandbox.write("moves", format!("2 1 god\n{line}\n"));
        sandbox
            .qcvm("run --input moves")
            .fails(2, &["moves:2:", problem]);
    }
}

#[test]
fn bad_usage_and_unusable_files_exit_with_2() {
    let sandbox = Sandbox::empty();
    sandbox.write("short.dat", "short");
    sandbox.write("tool.dat", Assembler::new("function main").bytes());
    for (arguments, problem) in [
        ("--ticks many", "--ticks"),
        ("--set skill", "CVAR=VALUE"),
        ("--players 17", "16 players"),
        ("--rate 0", "rate"),
        ("--basedir absent", "no such folder"),
        ("--input absent", "cannot read"),
        ("--trace absent/trace", "cannot write"),
        ("absent.dat", "cannot read"),
        ("short.dat", "5 bytes"),
        ("tool.dat", "not a Quake game"),
    ] {
        sandbox
            .qcvm(&format!("run {arguments}"))
            .fails(2, &[problem]);
    }
}

#[test]
fn a_missing_map_lists_the_places_and_near_matches() {
    let run = Sandbox::with_sample("mymod").qcvm("run mymod --map smaple");
    run.fails(
        2,
        &[
            "cannot find map `smaple`",
            "did you mean `sample`",
            "maps/smaple.bsp",
            "mymod",
        ],
    );
}

#[test]
fn a_game_is_found_however_it_is_named() {
    let sandbox = Sandbox::with_sample("quake/id1");
    fs::create_dir(sandbox.path("quake/mymod")).unwrap();
    fs::rename(
        sandbox.path("quake/id1/progs.dat"),
        sandbox.path("quake/mymod/progs.dat"),
    )
    .unwrap();
    fs::copy(
        sandbox.path("quake/id1/maps/sample.bsp"),
        sandbox.path("copy.bsp"),
    )
    .unwrap();
    for (arguments, map) in [
        ("quake/mymod --map sample", "sample"),
        ("quake/mymod/progs.dat --map sample", "sample"),
        ("--basedir quake --game mymod --map sample", "sample"),
        ("quake/mymod --map copy.bsp", "copy"),
    ] {
        let summary = sandbox
            .qcvm(&format!("run {arguments} --ticks 0 --json"))
            .succeeds()
            .json();
        assert_eq!(
            (&summary["map"], &summary["ticks"]),
            (&map.into(), &0.into())
        );
    }
}

#[test]
fn mode_options_choose_among_the_entities_of_an_entity_file() {
    let sandbox = Sandbox::empty();
    let start =
        |flags: u32| format!(r#"{{ "classname" "info_player_start" "spawnflags" "{flags}" }}"#);
    let things = [256, 1024, 1024, 2048, 2048, 2048].map(start).concat();
    sandbox.write(
        "things.ent",
        format!(r#"{{ "classname" "worldspawn" }} {things}"#),
    );
    for (options, absent) in [
        ("", 0),
        ("--skill 0", 1),
        ("--set skill=2", 2),
        ("--deathmatch", 3),
        ("--deathmatch --coop", 0),
    ] {
        let run = sandbox.qcvm(&format!(
            "run --ent things.ent --players 0 --ticks 0 --json {options}"
        ));
        // The world and one client slot come first.
        assert_eq!(
            run.succeeds().json()["entities"],
            2 + 6 - absent,
            "{options}"
        );
    }
}

#[test]
fn a_game_that_fails_exits_with_1_and_a_backtrace() {
    let run = Sandbox::empty().qcvm("run --max-statements 5 --json");
    let run = run.fails(
        1,
        &[
            "runaway",
            "in tick 0",
            "self is #0 (worldspawn)",
            "worldspawn at world.qc:",
        ],
    );
    assert!(run.json()["error"].as_str().unwrap().contains("runaway"));
}

#[test]
fn the_bots_recorded_input_plays_the_same_run() {
    let sandbox = Sandbox::empty();
    let run = "run --ticks 2000 --seed 5 --quiet";
    sandbox
        .qcvm(&format!("{run} --bot --record bot.input --trace bot.trace"))
        .succeeds();
    sandbox
        .qcvm(&format!("{run} --input bot.input --trace again.trace"))
        .succeeds();
    assert!(sandbox.read("bot.input").lines().count() > 20);
    assert!(sandbox.read("bot.trace") == sandbox.read("again.trace"));
}
