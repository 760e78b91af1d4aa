//! `qcvm diff --bot`, and `qcvm playtest --keep`.

use super::{reworked, write_changed};
use crate::support::Outcome;

const SHORT: &str = "--runs 12 --ticks 500";

#[test]
fn a_harmless_change_is_equal_and_says_what_ran() {
    let told = [
        "equal in",
        "changed lines ran",
        "ran",
        "lose_health",
        "never ran",
        "signal_everything",
    ];
    reworked()
        .qcvm(&format!("diff sample old --bot {SHORT}"))
        .shows(0, &told);
}

#[test]
fn a_difference_becomes_a_sentence_and_a_test_that_tells_the_builds_apart() {
    let sandbox = reworked();
    for (constant, flags, sentence, line) in [
        (
            "TONIC_HEALTH",
            "",
            "after a player teleports",
            "expect #1.health == 125",
        ),
        (
            "SCORE_STEP",
            "--set temp1=1",
            "score is 999 where it was 1001; set by signal_everything at world.qc:",
            "expect score == 1001",
        ),
        (
            "MESSAGE_BYTE",
            "--set temp1=1",
            "from WriteByte() in signal_everything",
            "snapshot old",
        ),
    ] {
        write_changed(&sandbox, constant, 999.0);
        let search = sandbox.qcvm(&format!(
            "diff old new --bot {SHORT} --out {constant} --json {flags}"
        ));
        let found = &search.fails(1, &["found 1 difference"]).json()["found"][0];
        let scenario = sandbox.read(found["scenario"].as_str().unwrap());
        assert!(
            found["sentence"].as_str().unwrap().contains(sentence),
            "{found}"
        );
        assert!(
            scenario.contains(line) && found["input_lines"].as_u64() < Some(4),
            "{scenario}"
        );
        sandbox
            .qcvm(&format!("test {constant} --progs old"))
            .succeeds();
        sandbox
            .qcvm(&format!("test {constant} --progs new"))
            .shows(1, &["1 failed"]);
    }
}

#[test]
fn the_threads_change_nothing_and_shards_part_the_maps() {
    let sandbox = reworked();
    write_changed(&sandbox, "SHOT_DAMAGE", 21.0);
    let [alone, together] = ["1", "5"].map(|threads| {
        let mut command = sandbox.command(&format!("diff old new --bot {SHORT} --json"));
        Outcome::of(command.env("RAYON_NUM_THREADS", threads))
            .fails(1, &[])
            .output
    });
    assert_eq!(alone, together);
    for folder in ["old", "new"] {
        let map = std::fs::read(sandbox.path("old/maps/sample.bsp")).unwrap();
        sandbox.write(&format!("{folder}/maps/twin.bsp"), map);
    }
    for command in [
        "diff old old --bot --runs 2",
        "playtest old --out found --runs 2",
    ] {
        let maps = |shard: &str| {
            let line = format!("{command} --ticks 9 --json --shard {shard} --map sample twin");
            sandbox.qcvm(&line).succeeds().json()["maps"].to_string()
        };
        assert_eq!(
            ["1/2", "2/2", "3/3"].map(maps),
            [r#"["sample"]"#, r#"["twin"]"#, "[]"]
        );
    }
    for (shard, count) in [("2/2", "checked 1 map"), ("3/3", "checked 0 maps")] {
        let line = format!("check old --shard {shard} --map sample twin");
        sandbox.qcvm(&line).shows(0, &[count]);
    }
}

#[test]
fn kept_scenarios_run_what_the_search_ran_and_catch_a_change() {
    let sandbox = reworked();
    let report = sandbox
        .qcvm(&format!("playtest old {SHORT} --keep kept --json"))
        .succeeds()
        .json();
    assert!(
        (1..12).contains(&report["kept"].as_array().unwrap().len()),
        "{report}"
    );
    sandbox
        .qcvm("test kept --progs old --coverage out.lcov")
        .succeeds();
    let lcov = sandbox.read("out.lcov");
    let called = lcov
        .lines()
        .filter(|line| line.starts_with("FNDA:") && !line.starts_with("FNDA:0,"));
    assert_eq!(
        Some(called.count() as u64),
        report["functions"]["hit"].as_u64()
    );
    write_changed(&sandbox, "TONIC_HEALTH", 26.0);
    sandbox
        .qcvm("test kept --progs new")
        .shows(1, &["this run leaves"]);
}

#[test]
fn a_written_scenario_expects_the_errors_that_the_old_build_has_too() {
    let sandbox = reworked();
    let entities = sandbox
        .qcvm("map old/maps/sample.bsp --entities")
        .succeeds()
        .output;
    let broken = entities.replace("\"targetname\"", "\"netname\"");
    sandbox.write("old/maps/sample.ent", broken);
    sandbox
        .qcvm("playtest old --runs 24 --ticks 900 --allow runtime-error --keep kept")
        .succeeds();
    let files = std::fs::read_dir(sandbox.path("kept")).unwrap();
    let texts = files.filter_map(|file| std::fs::read_to_string(file.unwrap().path()).ok());
    assert!(String::from_iter(texts).contains("expect error \"This teleporter leads nowhere"));
    sandbox.qcvm("test kept --progs old").succeeds();
}
