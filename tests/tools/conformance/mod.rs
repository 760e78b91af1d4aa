//! qcvm gives the bits that QuakeSpasm 0.97's server gave, in every tick.
//!
//! Each row of `cases.tsv` is a run of that server, under the rules of a run in `docs/running.md`.
//! The games, `probe` and `edges`, exercise the engine and leave what it answered in entity fields.
//! The traces are compared here, since `qcvm diff` is itself under test.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::support::Sandbox;

fn folder() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/tools/conformance")
}

/// The name, the game and the arguments of each case.
fn cases() -> impl Iterator<Item = [&'static str; 3]> {
    let rows = include_str!("cases.tsv").lines().skip(1);
    rows.map(|row| Vec::from_iter(row.split('\t')).try_into().unwrap())
}

/// The line with one spelling for each `f32`. Quoted text and the random state stay as they are.
fn respelled(line: &str) -> String {
    if line.contains('"') || line.starts_with("rng ") {
        return line.to_owned();
    }
    let respell = |word: &str| match word.parse::<f32>() {
        Ok(number) => format!("{number:?}"),
        Err(_) => word.to_owned(),
    };
    Vec::from_iter(line.split(' ').map(respell)).join(" ")
}

/// A tick's events in their order, and its changes of state, whose order means nothing.
fn events_and_state(tick: &str) -> (Vec<String>, BTreeSet<String>) {
    let is_state = |line: &String| {
        let key = line.split(' ').next().unwrap();
        key.contains('.') || ["spawn", "free", "rng"].contains(&key)
    };
    let (state, events): (Vec<_>, Vec<_>) = tick.lines().skip(1).map(respelled).partition(is_state);
    (events, state.into_iter().collect())
}

fn first_difference(recorded: &str, traced: &str) -> Option<String> {
    let [recorded, traced] = [recorded, traced].map(|text| Vec::from_iter(text.split("\ntick ")));
    for (tick, (recorded, traced)) in recorded.iter().zip(&traced).enumerate() {
        if recorded == traced {
            continue;
        }
        if recorded.lines().next() != traced.lines().next() {
            return Some(format!("tick {tick} has another number"));
        }
        let (recorded_events, recorded_state) = events_and_state(recorded);
        let (events, state) = events_and_state(traced);
        if events != recorded_events {
            return Some(format!(
                "tick {tick} has the events {events:#?}, not {recorded_events:#?}"
            ));
        }
        if state != recorded_state {
            let extra = Vec::from_iter(state.difference(&recorded_state).take(16));
            let missing = Vec::from_iter(recorded_state.difference(&state).take(16));
            return Some(format!("tick {tick} has {extra:#?}, not {missing:#?}"));
        }
    }
    (recorded.len() != traced.len())
        .then(|| format!("{} ticks, not {}", traced.len(), recorded.len()))
}

fn replay([name, game, arguments]: [&str; 3]) -> Option<String> {
    let path = |name: &str| folder().join(name).to_str().unwrap().to_owned();
    let (progs, base) = (path(&format!("{game}/progs.dat")), path("."));
    let input = path(&format!("inputs/{name}.input"));
    let mut words = vec![
        "run",
        &progs,
        "--basedir",
        &base,
        "--trace",
        "a.trace",
        "-q",
    ];
    words.extend(arguments.split(' '));
    if Path::new(&input).exists() {
        words.extend(["--input", &input]);
    }
    let sandbox = Sandbox::empty();
    sandbox.qcvm_with(&words).succeeds();

    let packed = fs::read(path(&format!("traces/{name}.trace.xz"))).unwrap();
    let mut recorded = Vec::new();
    lzma_rs::xz_decompress(&mut &packed[..], &mut recorded).unwrap();
    let recorded = String::from_utf8(recorded).unwrap();
    let difference = first_difference(&recorded, &sandbox.read("a.trace"))?;
    Some(format!("{name}: {difference}\n  qcvm {}", words.join(" ")))
}

#[test]
fn every_recorded_run_is_played_bit_for_bit() {
    let failures = Vec::from_iter(cases().filter_map(replay));
    assert!(failures.is_empty(), "{}", failures.join("\n"));
    let recordings = fs::read_dir(folder().join("traces")).unwrap();
    assert_eq!(cases().count(), recordings.count(), "a trace has no case");
}

#[test]
fn the_comparison_overlooks_only_spelling_and_the_order_of_state() {
    let trace = "tick 0\nrng 4000000001\ntick 1\nbprint \"1\"\nbprint \"b\"\n1.frame 0\n2.speed 0.1\ntick 2\n";
    let differs =
        |old: &str, new: &str| first_difference(trace, &trace.replace(old, new)).is_some();
    assert!(!differs(
        "1.frame 0\n2.speed 0.1",
        "2.speed 0.100000001\n1.frame 0.0"
    ));
    for (old, new) in [
        ("0.1", "0.10000001"),
        ("frame 0", "frame -0"),
        ("4000000001", "4000000002"),
        ("\"1\"", "\"1.0\""),
        ("\"1\"\nbprint \"b\"", "\"b\"\nbprint \"1\""),
        ("1.frame 0\n", ""),
        ("tick 1", "tick 3"),
        ("\ntick 2\n", ""),
    ] {
        assert!(differs(old, new), "{old} and {new}");
    }
}
