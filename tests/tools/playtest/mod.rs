//! `qcvm playtest`, its bot and `expect no findings`, on the sample game with bugs planted in it.

use crate::support::{Sandbox, assert_in_order};
use qcvm_harness::playtest::{Bot, Playtest, PlaytestOptions};
use qcvm_harness::{Description, Script};
use qcvm_world::{Settings, World};

const SHORT: &str = "--runs 24 --ticks 600";

/// The sample game in `fixed`, and in `buggy` with `planted/bugs.patch` applied.
fn games() -> Sandbox {
    let sandbox = Sandbox::with_sample("fixed");
    for (name, bytes) in qcvm_sample::FILES {
        sandbox.write(&format!("buggy/{name}"), bytes);
    }
    sandbox.write("buggy/progs.dat", include_bytes!("planted/progs.dat"));
    sandbox.write("buggy/progs.lno", include_bytes!("planted/progs.lno"));
    sandbox
}

#[test]
fn planted_bugs_become_short_scenarios_that_fail_until_they_are_fixed() {
    let sandbox = games();
    let found = sandbox.qcvm(&format!(
        "playtest buggy --map sample {SHORT} --out found --json"
    ));
    let report = found
        .fails(1, &["found 2 failures", "qcvm test found"])
        .json();
    let expected = [
        (
            "found/sample-runtime-error-teleporter_touch.qct",
            "the pad is cracked",
        ),
        (
            "found/sample-use-after-remove-secret_touch.qct",
            "after the entity was removed",
        ),
    ];
    for (index, (file, message)) in expected.into_iter().enumerate() {
        let failure = &report["failures"][index];
        assert_eq!(
            failure["scenario"].as_str().unwrap().replace('\\', "/"),
            file
        );
        let scenario = sandbox.read(file);
        let inputs = scenario.matches("    player ").count();
        // One to fetch the key and one to reach the trigger, at the least.
        assert!((2..20).contains(&inputs), "{scenario}");
        assert_eq!(failure["input_lines"], inputs);
        let before = sandbox
            .qcvm(&format!("test {file} --progs buggy --json"))
            .fails(1, &[])
            .json();
        let before = &before["tests"][0]["failure"];
        assert_in_order(before["message"].as_str().unwrap(), &[message]);
        assert_eq!(before["tick"], failure["tick"]);
        sandbox
            .qcvm(&format!("test {file} --progs fixed"))
            .succeeds();
    }
}

#[test]
fn the_threads_change_nothing_and_the_seed_does() {
    let sandbox = games();
    let play = |threads, seed| {
        let description = Description {
            progs: Some(sandbox.path("buggy")),
            all_maps: true,
            seed: Some(seed),
            ticks: Some(500),
            ..Description::default()
        };
        let options = PlaytestOptions {
            runs: Some(16),
            ..PlaytestOptions::default()
        };
        let playtest = Playtest::new(&description.load().unwrap(), options).unwrap();
        let pool = rayon::ThreadPoolBuilder::new()
            .num_threads(threads)
            .build()
            .unwrap();
        pool.install(|| playtest.run(&mut |_| ()).unwrap())
    };
    let alone = play(1, 5);
    assert!(!alone.failures.is_empty());
    assert_eq!(alone, play(5, 5));
    assert_ne!(alone, play(1, 6));
}

#[test]
fn a_sound_game_is_mostly_covered_and_has_no_failures() {
    let sandbox = Sandbox::empty();
    let report = sandbox
        .qcvm(&format!("playtest {SHORT} --out found --json"))
        .succeeds()
        .json();
    let count = |key: &str| report["statements"][key].as_f64().unwrap();
    assert!(count("hit") / count("total") > 0.75, "{report:#}");
    // The engine could call it, though the bot never leaves.
    assert!(
        report["functions_never_run"]
            .as_array()
            .unwrap()
            .contains(&"ClientDisconnect".into())
    );
    assert_eq!(sandbox.path("found").read_dir().unwrap().count(), 0);
}

#[test]
fn the_summary_names_what_was_never_triggered() {
    let sandbox = Sandbox::empty();
    let summary = sandbox
        .qcvm("playtest --runs 1 --ticks 1 --out found")
        .succeeds()
        .output;
    let parts = [
        "Never triggered:",
        "func_door",
        "named exit_door",
        "game hours, in 1 run on 1 map",
        "failures    0",
    ];
    assert_in_order(&summary, &parts);
}

#[test]
fn only_maps_with_a_start_are_played_and_only_their_classes_count() {
    let sandbox = Sandbox::with_sample("game");
    let bsp = std::fs::read(sandbox.path("game/maps/sample.bsp")).unwrap();
    let world = "{\"classname\" \"worldspawn\"}\n";
    let start = "{\"classname\" \"info_player_start\" \"origin\" \"0 -128 25\"}";
    for (name, entities) in [
        ("b_box", world.to_owned()),
        ("bare", format!("{world}{start}")),
    ] {
        sandbox.write(&format!("game/maps/{name}.bsp"), &bsp);
        sandbox.write(&format!("game/maps/{name}.ent"), entities);
    }
    let play = |maps: &str| {
        let command = format!("playtest game {maps} --runs 2 --ticks 10 --out found --json");
        sandbox.qcvm(&command).succeeds().json()
    };
    let (all, bare) = (play("--all-maps"), play("--map bare"));
    assert_eq!(all["maps"], serde_json::json!(["bare", "sample"]));
    assert_eq!(play("--map bare sample"), all);
    assert!(bare["functions"]["total"].as_u64() < all["functions"]["total"].as_u64());
    sandbox
        .qcvm("playtest game --map bare smaple --out found")
        .fails(2, &["cannot find map `smaple`"]);
}

#[test]
fn a_file_in_the_way_is_left_alone() {
    let sandbox = games();
    let name = "found/sample-runtime-error-teleporter_touch";
    sandbox.write(&format!("{name}.qct"), "mine");
    for _ in 0..2 {
        sandbox
            .qcvm(&format!("playtest buggy --map sample {SHORT} --out found"))
            .fails(1, &[]);
    }
    assert_eq!(sandbox.read(&format!("{name}.qct")), "mine");
    assert!(sandbox.path(&format!("{name}-2.qct")).exists());
    assert_eq!(sandbox.path("found").read_dir().unwrap().count(), 3);
    sandbox
        .qcvm(&format!("playtest --out {name}.qct"))
        .fails(2, &["cannot write"]);
}

#[test]
fn expecting_no_findings_can_name_a_rule_and_a_function() {
    let sandbox = games();
    let steps = "map sample\ntest secret\nplayer.items = ITEM_KEY\nexpect no findings\nplayer teleport 960 -280 90\ntick 3";
    for (which, code, said) in [
        ("", 1, "use-after-remove"),
        ("use-after-remove", 1, "secret_touch"),
        ("in secret_touch", 1, "tick 1 had a finding"),
        ("nan", 0, ""),
        ("use-after-remove in key_touch", 0, ""),
        ("in secret_tuch", 1, "secret_touch"),
        ("use-after-remov", 2, "no such rule"),
    ] {
        sandbox.write("a.qct", format!("{steps}\nexpect no findings {which}"));
        let outcome = sandbox.qcvm("test a.qct --progs buggy").fails(code, &[]);
        assert_in_order(&(outcome.output + &outcome.errors), &[said]);
    }
}

#[test]
fn what_the_bot_did_plays_back_from_its_lines() {
    let setup = Description::default().load().unwrap();
    let settings = Settings {
        players: 2,
        ..Settings::default()
    };
    let mut live = World::new(setup.game().clone(), settings).unwrap();
    live.start(setup.map()).unwrap();
    let (mut replay, mut bot, mut lines) = (live.clone(), Bot::new(3), String::new());
    for tick in 1..=10_000 {
        for (player, command) in bot.commands(&live) {
            live.command(*player, command.clone()).unwrap();
            lines += &Script::line(tick, *player, command);
        }
        live.tick().unwrap();
    }
    for word in [
        "2 look", "move", "attack 1", "jump 1", "impulse", "teleport",
    ] {
        assert!(lines.contains(word), "the bot never said {word}");
    }
    let script = Script::parse(lines.as_bytes(), "lines", 2).unwrap();
    qcvm_harness::Runner::new("", 10_000)
        .input(&mut script.input())
        .run(&mut replay)
        .unwrap();
    for entity in live.entities() {
        assert_eq!(
            live.vm().entities().words(entity),
            replay.vm().entities().words(entity)
        );
    }
}

#[test]
fn an_allowed_rule_finds_nothing() {
    let command = format!("playtest buggy --map sample {SHORT} --out found --json");
    let ran = games().qcvm(&format!("{command} --allow use-after-remove"));
    let report = ran.fails(1, &["found 1 failure;"]).json();
    assert_eq!(report["failures"][0]["rule"], "runtime-error");
}
