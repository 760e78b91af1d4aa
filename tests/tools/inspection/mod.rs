//! `qcvm inspect` and `qcvm run --profile`.

use std::sync::Arc;

use crate::support::{Sandbox, assert_in_order};
use qcvm_harness::symbols::CallProfile;
use qcvm_test_support::assembler::Assembler;
use qcvm_vm::Program;
use qcvm_world::{Files, Game, Settings, World};
use serde_json::json;

#[test]
fn builtins_are_told_apart_by_use_and_by_whether_they_are_known() {
    let source = "float speed=1.5; func later; .vector place
        builtin length=12 strange=999 idle=998 random=7
        function main; call length 1,2,3; call length 1,2,3; call strange; STORE_FNC random later
        call later 'red\x1b[31m'";
    let bytes = Assembler::new(source).bytes();
    let sandbox = Sandbox::empty();
    sandbox.write("progs.dat", &bytes);
    let all = "inspect progs.dat --functions --globals --fields --strings --builtins";
    let report = sandbox.qcvm(&format!("{all} --json")).succeeds().json();
    let uses: Vec<_> = (report["builtins"].as_array().unwrap().iter())
        .map(|row| json!([row["name"], row["calls"], row["references"], row["runs"]]))
        .collect();
    let expected = json!([
        ["length", 2, 0, "vlen"],
        ["strange", 1, 0, null],
        ["idle", 0, 0, null],
        ["random", 0, 1, "random"]
    ]);
    assert_eq!(json!(uses), expected);
    assert_eq!(
        report["unknown_called_builtins"],
        json!([{"number": 999, "name": "strange"}])
    );
    assert_eq!(report["counts"]["entity_words"], 3);
    assert_eq!(report["file_bytes"], bytes.len());

    let text = sandbox.qcvm(all).succeeds().output;
    let parts = [
        "1: strange #999",
        "functions:",
        "main",
        "speed",
        "1.5",
        "fields:",
        "vector  place",
        "\"red\\x1b[31m\"",
        "builtins:",
    ];
    assert_in_order(&text, &parts);
}

#[test]
fn the_file_crc_is_of_every_byte() {
    let sandbox = Sandbox::with_sample("game");
    let report = sandbox.qcvm("inspect game --json").succeeds().json();
    assert_eq!([&report["version"], &report["header_crc"]], [6, 5927]);
    // This kind of CRC is zero for any data that ends in its own.
    let mut bytes = std::fs::read(sandbox.path("game/progs.dat")).unwrap();
    let crc = report["file_crc"].as_u64().unwrap() as u16;
    assert_ne!(crc, 0);
    bytes.extend(crc.to_be_bytes());
    sandbox.write("longer.dat", &bytes);
    assert_eq!(
        sandbox.qcvm("inspect longer.dat --json").json()["file_crc"],
        0
    );
    sandbox.write("cut.dat", &bytes[..100]);
    sandbox
        .qcvm("inspect cut.dat")
        .fails(2, &["cut.dat", "damaged"]);
}

#[test]
fn recursion_counts_once_and_a_failure_keeps_its_counts() {
    let source = "float left=3; builtin strange=999
        function down; SUB_F left 1 left; IFNOT left 2; CALL0 down
        function main; CALL0 down; CALL0 strange";
    let program = Program::load(&Assembler::new(source).bytes()).unwrap();
    let main = program.find_function("main").unwrap();
    let game = Arc::new(Game::new(program, &[], Files::default()));
    let mut world = World::new(game.clone(), Settings::default()).unwrap();
    world.attach(CallProfile::new(game.program()));
    world.call(main).unwrap_err();
    let profile: CallProfile = world.detach().unwrap();
    let costs: Vec<_> = (profile.functions().iter())
        .map(|cost| (cost.calls, cost.own, cost.inclusive))
        .collect();
    assert_eq!(costs, [(3, 11, 11), (1, 2, 13)]);
    let stacks = [
        "main 2",
        "main;down 4",
        "main;down;down 4",
        "main;down;down;down 3",
    ];
    assert_eq!(profile.folded_stacks().collect::<Vec<_>>(), stacks);
}

#[test]
fn a_profiled_run_is_the_same_run_and_its_stacks_add_up() {
    let sandbox = Sandbox::empty();
    sandbox.qcvm("run --trace plain").succeeds();
    let output = sandbox
        .qcvm("run --trace observed --profile stacks")
        .succeeds()
        .output;
    assert_eq!(sandbox.read("plain"), sandbox.read("observed"));
    let stacks = sandbox.read("stacks");
    let count = |line: &str| line.split_once(' ').unwrap().1.parse::<u64>().unwrap();
    let total = format!("\n{} statements", stacks.lines().map(count).sum::<u64>());
    assert_in_order(
        &output,
        &[&total, "own", "inclusive", "PlayerPreThink", "more;"],
    );
    assert!(stacks.contains(";shoot;hurt;play_sound "), "{stacks}");
    sandbox.qcvm("run --json --profile again").succeeds().json();
    assert_eq!(sandbox.read("again"), stacks);
    let refused = sandbox
        .qcvm("run --profile absent/stacks")
        .fails(2, &["cannot write"]);
    assert_eq!(refused.output, "");
}

#[test]
fn each_engine_lists_its_own_builtins() {
    let sandbox = Sandbox::empty();
    let row = |engine: &str, name: &str| {
        let listing = sandbox.qcvm(&format!("builtins {engine}")).succeeds();
        let mut rows = (listing.output.lines()).map(|row| Vec::from_iter(row.split_whitespace()));
        rows.find(|row| row[1] == name).map(|row| row.join(" "))
    };
    assert_eq!(row("", "vlen").unwrap(), "12 vlen - float(vector v)");
    assert_eq!(row("--engine id", "sqrt"), None);
    assert_eq!(
        row("--engine extended", "sqrt").unwrap(),
        "62 sqrt DP_QC_SINCOSSQRTPOW float(float f)"
    );
    assert!(row("", "qcvm_assert").unwrap().starts_with("- "));
}
