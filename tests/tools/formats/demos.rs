use std::sync::LazyLock;

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qcvm_harness::Description;
use qcvm_world::{DemoReader, Protocol, Settings, World};
use serde_json::Value;

use crate::support::{Sandbox, assert_in_order};

fn walk(shortcuts: bool) -> Vec<u8> {
    let (setup, mut settings) = (Description::default().load().unwrap(), Settings::default());
    settings.shortcuts = shortcuts;
    let script = setup.script().clone();
    let mut world = World::new(setup.game().clone(), settings).unwrap();
    world.record_demo(Protocol::default()).unwrap();
    world.start(setup.map()).unwrap();
    qcvm_harness::Runner::new("", 400)
        .input(&mut script.input())
        .run(&mut world)
        .unwrap();
    world.finish_demo().unwrap()
}

static WALK: LazyLock<Vec<u8>> = LazyLock::new(|| walk(true));

#[test]
fn recording_changes_nothing_and_each_protocol_tells_the_same_story() {
    let sandbox = Sandbox::empty();
    let played = sandbox.qcvm("run --json --trace plain").succeeds().json();
    let monsters = format!("of {}", played["total_monsters"]);
    for protocol in ["15", "666", "999"] {
        let run = format!("run --trace recorded --demo a.dem --protocol {protocol}");
        assert!(!sandbox.qcvm(&run).succeeds().errors.contains("malformed"));
        assert!(sandbox.read("recorded") == sandbox.read("plain"));
        let summary = sandbox.qcvm("demo a.dem").succeeds().output;
        assert_in_order(
            &summary,
            &["maps/sample.bsp", protocol, "player", "kills", &monsters],
        );
        let lines = sandbox.qcvm("demo a.dem --json").succeeds().output;
        let messages = lines
            .lines()
            .map(|line| serde_json::from_str::<Value>(line).unwrap());
        let moves =
            messages.filter(|message| message["type"] == "update" && message["entity"] == 1);
        assert_eq!(played["ticks"], moves.count());
    }
}

#[test]
fn the_summary_counts_the_kills_and_secrets_that_the_client_is_told_of() {
    let sandbox = Sandbox::empty();
    let block = [&[3, 0, 0, 0][..], &[0; 12], &[27, 28, 27]].concat();
    sandbox.write("a.dem", [&WALK[..], &block].concat());
    let summary = sandbox.qcvm("demo a.dem").succeeds().output;
    assert_in_order(&summary, &["kills     2 of", "secrets   1 of"]);
}

#[test]
fn sleeping_entities_are_recorded_as_waking_ones_are() {
    assert!(*WALK == walk(false));
}

#[test]
fn a_cut_is_a_warning_and_damage_is_an_error() {
    let sandbox = Sandbox::empty();
    sandbox.write("cut.dem", &WALK[..WALK.len() - 20]);
    assert_in_order(
        &sandbox.qcvm("demo cut.dem").fails(0, &["cut off"]).output,
        &["sample.bsp"],
    );
    sandbox.write("bad.dem", [&WALK[..WALK.len() - 1], &[99]].concat());
    sandbox
        .qcvm("demo bad.dem")
        .fails(2, &["bad.dem", "block", "99"]);
    sandbox.write("text.dem", "hello\n");
    sandbox
        .qcvm("demo text.dem")
        .fails(2, &["not a Quake demo"]);
    sandbox
        .qcvm("run --players 0 --demo text.dem")
        .fails(2, &["needs a player"]);
    assert_eq!(sandbox.read("text.dem"), "hello\n");
}

/// How many blocks end within the demo. A block's 16-byte header starts with its length.
fn whole_blocks(demo: &[u8]) -> usize {
    let first = demo.iter().position(|&byte| byte == b'\n').unwrap() + 1;
    let end_of = |&start: &usize| {
        let length = u32::from_le_bytes(*demo[start..].first_chunk()?);
        Some(start + 16 + length as usize).filter(|&end| end <= demo.len())
    };
    std::iter::successors(end_of(&first), end_of).count()
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 64, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn a_cut_demo_gives_the_start_of_the_whole(length in 3..4000usize) {
        let read = |bytes| Vec::from_iter(DemoReader::new(bytes, "demo").unwrap().map(Result::unwrap));
        let (cut, whole) = (read(&WALK[..length]), read(&WALK));
        prop_assert!(whole.starts_with(&cut));
        // The first message that is missing is from the block that was cut.
        prop_assert_eq!(whole[cut.len()].block, whole_blocks(&WALK[..length]));
    }

    #[test]
    fn reading_ends_at_the_first_error(place in 3..4000usize, byte: u8) {
        let mut demo = WALK[..4000].to_vec();
        demo[place] = byte;
        let from_error = DemoReader::new(&demo, "demo").unwrap().skip_while(Result::is_ok);
        prop_assert!(from_error.count() <= 1);
    }
}
