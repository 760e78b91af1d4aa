//! The fuzzer's targets, on seeded damage to sound files.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;

use super::targets::TARGETS;

const CASES: usize = 150;

#[derive(Clone, Debug)]
enum Damage {
    Byte(u8),
    /// An aligned word, as counts and offsets are.
    Word(u32),
    Insertion(&'static str),
    Removal(usize),
    Truncation,
}

fn damage() -> impl Strategy<Value = Damage> {
    let words = [0, 1, u32::MAX, 1 << 31, (1 << 31) - 1, 0x7fc0_0000, 0xffff];
    let texts = [
        "\"",
        "{",
        "}",
        "(",
        "\n",
        "\0",
        "-",
        "1e39",
        "99999999999999999999",
        "\x1b[2J",
        "é",
    ];
    prop_oneof![
        4 => any::<u8>().prop_map(Damage::Byte),
        3 => proptest::sample::select(words.to_vec()).prop_map(Damage::Word),
        2 => proptest::sample::select(texts.to_vec()).prop_map(Damage::Insertion),
        1 => (1..9_usize).prop_map(Damage::Removal),
        1 => Just(Damage::Truncation),
    ]
}

fn apply(damage: &Damage, place: Index, bytes: &mut Vec<u8>) {
    let place = place.index(bytes.len() + 1);
    match *damage {
        Damage::Byte(byte) => bytes
            .iter_mut()
            .skip(place)
            .take(1)
            .for_each(|old| *old = byte),
        Damage::Word(word) => (bytes[place & !3..].iter_mut().zip(word.to_le_bytes()))
            .for_each(|(old, new)| *old = new),
        Damage::Insertion(text) => drop(bytes.splice(place..place, text.bytes())),
        Damage::Removal(length) => drop(bytes.drain(place..bytes.len().min(place + length))),
        Damage::Truncation => bytes.truncate(place),
    }
}

#[test]
fn every_reader_takes_its_sound_files() {
    for target in TARGETS {
        for (number, seed) in (target.seeds)().iter().enumerate() {
            assert_eq!(
                target.try_on(seed),
                Ok(()),
                "{}, seed {number}",
                target.name
            );
        }
    }
}

#[test]
fn every_reader_survives_damage() {
    let inputs = (any::<Index>(), vec((damage(), any::<Index>()), 1..4));
    for target in TARGETS {
        let (seeds, mut runner) = ((target.seeds)(), TestRunner::deterministic());
        let mut refused = 0;
        for _ in 0..CASES {
            let (seed, changes) = inputs.new_tree(&mut runner).unwrap().current();
            let mut bytes = seed.get(&seeds).clone();
            for (damage, place) in &changes {
                apply(damage, *place, &mut bytes);
            }
            refused += usize::from(target.try_on(&bytes).is_err());
        }
        // Otherwise the damage would be reaching only one side of the checks.
        assert!(
            (1..CASES).contains(&refused),
            "{} refused {refused} of {CASES}",
            target.name
        );
    }
}
