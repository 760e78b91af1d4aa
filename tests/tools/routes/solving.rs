use serde_json::json;

use super::{edited, without};
use crate::support::{Outcome, Sandbox};

#[test]
fn the_sample_is_finished_and_its_route_replays_into_the_next_level() {
    let sandbox = Sandbox::with_sample("mod");
    let told = [
        "sample: finished in 0:",
        "in god mode, and leads to sample",
        "touches the func_button at 0 248 48",
        "takes the silver key",
        "goes through the trigger_teleport",
        "leaves by the trigger_changelevel",
        "qcvm run --input routes/sample.input",
    ];
    (sandbox.qcvm("solve mod --skill 2 --seed 7 --out routes --demo")).shows(0, &told);

    let run = sandbox
        .qcvm("run mod --input routes/sample.input")
        .succeeds();
    assert_eq!(
        run.output.matches("--- sample ---").count(),
        2,
        "{}",
        run.output
    );
    let demo = sandbox.qcvm("demo routes/sample.dem --json").succeeds();
    assert_eq!(demo.output.matches("\"serverinfo\"").count(), 2);
    assert!(sandbox.read("routes/sample.pts").starts_with("0 -128 2"));

    let input = sandbox.read("routes/sample.input");
    let lines = input.lines().filter(|line| !line.starts_with('#'));
    let commands = Vec::from_iter(lines.map(|line| line.split(' ').nth(2).unwrap()));
    assert_eq!(commands[0], "god");
    let controls = ["look", "move", "jump", "attack", "impulse"];
    assert!(
        commands[1..]
            .iter()
            .all(|command| controls.contains(command))
    );

    // Its own files may be written again.
    sandbox.qcvm("solve mod --out routes --demo").succeeds();
}

#[test]
fn every_seed_and_rate_has_a_route() {
    let sandbox = Sandbox::with_sample("mod");
    for (seed, rate) in [(1, 72), (2, 20), (3, 250)] {
        let answer = sandbox.qcvm(&format!("solve mod --seed {seed} --rate {rate} --json"));
        assert_eq!(
            answer.json()[0]["end"],
            json!({"kind": "next_level", "map": "sample"})
        );
    }
}

#[test]
fn the_number_of_threads_changes_nothing() {
    // With no button, the budget is enough for a second attempt, and ends inside it.
    let sandbox = without("func_button");
    for arguments in ["", "--ent edited.ent --budget 170000"] {
        let [one, three] = ["1", "3"].map(|threads| {
            let mut command =
                sandbox.command(&format!("solve mod --json --report r.html {arguments}"));
            let outcome = Outcome::of(command.env("RAYON_NUM_THREADS", threads));
            (outcome.output, sandbox.read("r.html"))
        });
        assert!(
            one == three && one.0.contains("searched"),
            "{}\n{}",
            one.0,
            three.0
        );
    }
}

#[test]
fn a_door_that_nothing_opens_is_named_and_no_route_is_written() {
    let sandbox = without("func_button");
    let outcome =
        sandbox.qcvm("solve mod --ent edited.ent --budget 20000 --out routes --report r.html");
    let told = [
        "sample: route not found in 20000 ticks",
        "never reached:\n    the trigger_changelevel at -608 800 64\n    the item_key",
        "likely obstacle: the func_door at 320 0 64: it waits for \"gate\", which ",
    ];
    let outcome = outcome.shows(1, &told);
    assert!(!outcome.output.contains("which the func_door"));
    assert!(!sandbox.path("routes/sample.input").exists());
    assert!(sandbox.read("routes/sample.pts").ends_with("320 0 64\n"));
    let page = sandbox.read("r.html");
    assert!(page.contains("likely obstacle: the func_door") && page.contains("\"covered\":[["));
}

#[test]
fn a_level_with_no_exit_has_no_route() {
    let outcome = without("trigger_changelevel").qcvm("solve mod --ent edited.ent --budget 20000");
    outcome.shows(
        1,
        &[
            "not found",
            "likely obstacle: no entity was seen to end the level",
        ],
    );
}

#[test]
fn an_exit_to_a_missing_map_is_not_a_pass() {
    let sandbox = edited(|block| block.replace("\"map\" \"sample\"", "\"map\" \"nowhere\""));
    let outcome = sandbox.qcvm("solve mod --ent edited.ent");
    outcome.shows(1, &["the exit is reached in", "but then", "nowhere"]);
}

#[test]
fn a_player_who_is_held_still_has_finished_only_if_there_is_a_finale() {
    let source = "
        function hold; set other .movetype 0; set self .solid 0
        function close; CALL0 hold; call WriteByte 2 31
        function place; set self .solid 1; call setsize self -8,-8,0 8,8,8
        function trap; call place; set self .touch hold
        function ending; call place; set self .touch close";
    for (class, code, told) in [("ending", 0, "with a finale"), ("trap", 1, "not found")] {
        let sandbox = crate::check::game(source, &[&format!("{class}|origin=0 -600 10")]);
        (sandbox.qcvm("solve mod --budget 5000")).shows(code, &[told]);
    }
}

#[test]
fn secrets_and_monsters_are_listed_as_reached_or_not() {
    let counts = |sandbox: Sandbox| {
        let outcome = sandbox.qcvm("solve mod --ent edited.ent --secrets --budget 30000 --json");
        let answer = &outcome.json()[0];
        ["secrets", "monsters"].map(|kind| {
            ["reached", "unreached"].map(|list| answer[kind][list].as_array().unwrap().len())
        })
    };
    assert_eq!(counts(edited(str::to_owned)), [[1, 0], [1, 0]]);
    assert_eq!(counts(without("func_button")), [[0, 1], [0, 1]]);
}

#[test]
fn shards_share_the_maps_and_a_file_of_the_users_is_not_replaced() {
    let sandbox = Sandbox::with_sample("mod");
    sandbox.write(
        "mod/maps/twin.bsp",
        crate::support::sample_file("maps/sample.bsp"),
    );
    let answers = sandbox
        .qcvm("solve mod --all-maps --shard 2/2 --json")
        .json();
    assert_eq!(
        (&answers[0]["map"], &answers[1]),
        (&json!("twin"), &json!(null))
    );

    sandbox.write("routes/twin.input", "1 1 jump 1\n");
    let outcome = sandbox.qcvm("solve mod --map twin --out routes");
    outcome.fails(2, &["twin.input", "qcvm did not write"]);
    sandbox
        .qcvm("solve mod --map twin --demo")
        .fails(2, &["--out"]);
    sandbox
        .qcvm("solve mod --map twin --players 0")
        .fails(2, &["needs a player"]);
}
