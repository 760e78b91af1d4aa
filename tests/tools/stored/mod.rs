//! What a release wrote or read opens whole today.
//!
//! `0.1.0/` is a mod's folder from that release, with a copy of its sample game. That release's
//! binary wrote the goldens, traces, saves, demos, `bot.input` and the `from-*.qct` scenarios, and
//! gave every value that is expected here. Never change these files: add a folder for a new format.

use std::collections::BTreeSet;
use std::fs;
use std::path::Path;

use serde_json::{Value, json};

use crate::support::{Sandbox, assert_in_order};

const RUN: &str = "run . --no-config --map sample --quiet";

fn stored_mod() -> Sandbox {
    let stored = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/stored/0.1.0");
    let sandbox = Sandbox::empty();
    for entry in walkdir::WalkDir::new(&stored) {
        let path = entry.unwrap().into_path();
        if path.is_file() {
            let name = path.strip_prefix(&stored).unwrap().to_str().unwrap();
            sandbox.write(name, fs::read(&path).unwrap());
        }
    }
    sandbox
}

/// Checks these keys alone, since an object may gain others.
#[track_caller]
fn assert_has_values(object: &Value, expected: Value) {
    for (key, value) in expected.as_object().unwrap() {
        assert_eq!(&object[key], value, "`{key}` of {object}");
    }
}

#[test]
fn scenarios_pass_under_their_project_file() {
    let results = stored_mod().qcvm("test --json").succeeds().json();
    let tests = results["tests"].as_array().unwrap();
    let names = tests.iter().map(|test| test["name"].as_str().unwrap());
    let names = BTreeSet::from_iter(names.map(|name| name.split(" [").next().unwrap()));
    assert_eq!(names.len(), 9, "{names:#?}");
    assert_eq!(results["passed"], tests.len());
    let is_unpinned = |test: &&Value| test["file"].as_str().unwrap().ends_with("project.qct");
    let seeds = tests.iter().filter(is_unpinned).map(|test| &test["seed"]);
    assert_eq!(Vec::from_iter(seeds), [0, 1]);
}

#[test]
fn goldens_are_read_to_their_last_tick_and_still_catch_a_change() {
    let sandbox = stored_mod();
    for (name, ticks) in [("gate", 215), ("two", 10)] {
        let golden = format!("scenarios/snapshots/verbs/{name}.trace.gz");
        let compared = sandbox.qcvm(&format!("diff {golden} {golden} --no-config"));
        assert_in_order(
            &compared.succeeds().output,
            &[&format!("equal up to tick {ticks}\n")],
        );
    }
    let changed = "player.armorvalue = 5\nsnapshot gate";
    let scenario = sandbox.read("scenarios/verbs.qct");
    sandbox.write(
        "scenarios/verbs.qct",
        scenario.replace("snapshot gate", changed),
    );
    let failed = sandbox.qcvm("test --filter button").fails(1, &[]);
    assert_in_order(&failed.output, &["tick 215", "armorvalue"]);
}

#[test]
fn the_project_file_sets_up_a_run() {
    let sandbox = stored_mod();
    let summary = sandbox.qcvm("run --json --trace a.trace").succeeds().json();
    assert_has_values(&summary, json!({"map": "sample", "ticks": 30}));
    // One tick of falling, at a gravity of 400 and 20 ticks a second.
    assert_in_order(&sandbox.read("a.trace"), &["1.velocity 0 0 -20\n"]);
}

#[test]
fn inputs_play_the_runs_of_their_traces() {
    let sandbox = stored_mod();
    for (name, options, ticks) in [
        ("commands", "--players 2 --rate 20", 20),
        ("bot", "--seed 5 --rate 10 --ticks 300", 300),
    ] {
        let run = format!("{RUN} --input inputs/{name}.input {options} --trace new.trace");
        sandbox.qcvm(&run).succeeds();
        let compared = sandbox.qcvm(&format!("diff traces/{name}.trace new.trace --no-config"));
        assert_in_order(
            &compared.succeeds().output,
            &[&format!("equal up to tick {ticks}\n")],
        );
    }
    let hurt_more = sandbox
        .read("new.trace")
        .replace("\n1.health 7\n", "\n1.health 6\n");
    sandbox.write("new.trace", hurt_more);
    let compared = sandbox.qcvm("diff traces/bot.trace new.trace --no-config");
    assert_in_order(
        &compared.fails(1, &[]).output,
        &["tick 300", "health", "7", "6"],
    );

    let walk = sandbox.qcvm(&format!("{RUN} --input inputs/walk.input --json"));
    assert_has_values(
        &walk.succeeds().json(),
        json!({"ticks": 1914, "killed_monsters": 1, "found_secrets": 1, "rng": 2_202_588_003_u32}),
    );
}

#[test]
fn a_save_loses_no_line_when_it_is_loaded_and_saved_again() {
    let sandbox = stored_mod();
    let run = format!("{RUN} --load saves/walk.sav --ticks 0 --save new.sav --json");
    assert_has_values(
        &sandbox.qcvm(&run).succeeds().json(),
        json!({"entities": 11, "killed_monsters": 1, "found_secrets": 1}),
    );
    // Loading links every entity, which gives bounds to those that had none.
    let stored = sandbox.read("saves/walk.sav");
    assert_in_order(&sandbox.read("new.sav"), &Vec::from_iter(stored.lines()));
}

#[test]
fn demos_give_every_message_in_each_protocol() {
    let sandbox = stored_mod();
    for (protocol, last_place) in [
        (15, json!({"x": -323.5, "y": 841.875, "yaw": 33.75})),
        (666, json!({"x": -323.5, "y": 841.875, "yaw": 33.75})),
        (999, json!({"x": -323.5, "y": 841.8125, "z": 24.0625})),
    ] {
        let listed = sandbox
            .qcvm(&format!("demo demos/bot-{protocol}.dem --json"))
            .succeeds();
        let parse = |line| serde_json::from_str::<Value>(line).unwrap();
        let messages = Vec::from_iter(listed.output.lines().map(parse));
        let of_type = |name: &'static str| {
            messages
                .iter()
                .filter(move |message| message["type"] == name)
        };
        assert_eq!(messages.len(), 2193);
        let levels = of_type("serverinfo").map(|level| &level["protocol"]);
        assert_eq!(Vec::from_iter(levels), [protocol; 5]);
        let moves = Vec::from_iter(of_type("update").filter(|update| update["entity"] == 1));
        assert_eq!(moves.len(), 300);
        assert_has_values(moves[299], last_place);
        assert_eq!(
            messages[2191]["text"],
            "player is hit and has 7 health left.\n"
        );
    }
}
