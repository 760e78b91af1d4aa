//! Damaged maps are named, and no damage to a map or a program causes a panic or a hang.

use std::cell::Cell;
use std::sync::Arc;

use proptest::collection::vec;
use proptest::prelude::*;
use qcvm_vm::Program;
use qcvm_world::{Command, Files, Game, Settings, World};

use crate::support::stage::{WORLDSPAWN, game_program};
use crate::support::{assert_fails, check_property};
use qcvm_test_support::map::{Format, level};

/// Starts the map, and has the player run for a few ticks.
fn play(program: &[u8], map: &[u8]) -> Result<(), Box<dyn std::error::Error>> {
    let mut files = Files::default();
    files.add_memory("memory", [("maps/first.bsp", map)]);
    let game = Game::new(Program::load(program)?, qcvm_builtins::QUAKESPASM, files);
    let mut settings = Settings::default();
    (settings.rate, settings.max_statements) = (4.0, Some(10_000));
    let mut world = World::new(Arc::new(game), settings)?;
    world.keep_events(qcvm_world::EventKinds::STORY);
    world.start("first")?;
    world.command(
        1,
        Command::Move {
            forward: 400.0,
            side: -100.0,
            up: 0.0,
        },
    )?;
    Ok((0..8).try_for_each(|_| world.tick())?)
}

#[test]
fn damaged_maps_are_named() {
    let (program, sound) = (game_program("").bytes(), level(Format::Bsp2, WORLDSPAWN));
    let header = |lump: usize| 4 + 8 * lump;
    let start =
        |lump: usize| u32::from_le_bytes(sound[header(lump)..][..4].try_into().unwrap()) as usize;
    for (offset, value, words) in [
        (0, 30, "Half-Life"),
        (0, 7, "unknown kind"),
        (header(1), -1, "negative"),
        (header(1), i32::MAX, "planes lump runs past the end"),
        (header(1) + 4, 21, "no multiple of 20"),
        (header(5) + 4, 0, "no nodes"),
        (header(14) + 4, 0, "no models"),
        (start(5), 9999, "plane 9999"),
        (start(5) + 4, 0, "cycle"),
        (start(9) + 4, 9999, "node 9999"),
        (start(10), 5, "contents"),
        (start(14) + 36, 9999, "node 9999"),
    ] {
        let mut map = sound.clone();
        map[offset..][..4].copy_from_slice(&value.to_le_bytes());
        assert_fails(play(&program, &map), words);
    }
}

#[test]
fn damaged_entity_text_is_named_with_its_line() {
    for (text, words) in [
        ("", "no entities"),
        ("\nrubbish", "line 2: expected `{`"),
        ("{ \"a\" \"b\"", "no closing"),
        ("{\n\n\"a\" }", "line 3: the key \"a\" has no value"),
        ("{ \"think\" \"absent\" }", "no such function"),
    ] {
        assert_fails(
            play(&game_program("").bytes(), &level(Format::Bsp29, text)),
            words,
        );
    }
}

/// Overwrites a few bytes in many ways. Some must be refused, and some must play.
fn survives_mutation(cases: u32, sound: &[u8], accepts: impl Fn(&[u8]) -> bool) {
    assert!(accepts(sound));
    let accepted = Cell::new(0);
    let byte = prop_oneof![any::<u8>(), Just(0), Just(0x7f), Just(0xff)];
    let place = prop_oneof![1 => 0..124_usize, 9 => 0..sound.len()];
    check_property(cases, vec((place, byte), 1..6), |changes| {
        let mut bytes = sound.to_vec();
        for (place, byte) in changes {
            bytes[place] = byte;
        }
        accepted.set(accepted.get() + u32::from(accepts(&bytes)));
    });
    assert!(
        (1..cases).contains(&accepted.get()),
        "{accepted:?} of {cases} played"
    );
}

#[test]
fn mutated_programs_never_panic() {
    let file = |name: &str| {
        qcvm_sample::FILES
            .iter()
            .find(|(known, _)| *known == name)
            .unwrap()
            .1
    };
    let map = file("maps/sample.bsp");
    survives_mutation(400, file("progs.dat"), |program| play(program, map).is_ok());
}

#[test]
fn mutated_maps_never_panic() {
    let program = game_program("").bytes();
    for format in [Format::Bsp29, Format::Bsp2] {
        survives_mutation(250, &level(format, WORLDSPAWN), |map| {
            play(&program, map).is_ok()
        });
    }
}
