//! `qcvm test`, `diff` and `init`, and `qcvm.toml`, end to end on the sample game.

#[cfg(unix)]
mod compiling;
mod diff;
mod project;
mod reports;
mod scenarios;
mod verbs;
mod verdicts;

use crate::support::Sandbox;

/// A mod's folder: the sample game, with one scenario on its map.
fn project(scenario: &str) -> Sandbox {
    let sandbox = Sandbox::with_sample(".");
    sandbox.write("tests/a.qct", format!("map sample\n{scenario}"));
    sandbox
}

/// What `--json` says of the failure of each of these tests.
fn failures_of<'a>(tests: impl Iterator<Item = &'a str>) -> Vec<serde_json::Value> {
    let test = |(index, lines)| format!("test {index}\n{lines}\n");
    let outcome = project(&tests.enumerate().map(test).collect::<String>()).qcvm("test --json");
    assert_ne!(outcome.code, Some(2), "{}", outcome.errors);
    let report = outcome.json();
    let tests = report["tests"].as_array().unwrap().iter();
    tests.map(|test| test["failure"].clone()).collect()
}

/// Checks that the lines of each test fail, with this in the message.
#[track_caller]
fn assert_each_fails(cases: &[(&str, &str)]) {
    let failures = failures_of(cases.iter().map(|(lines, _)| *lines));
    let wrong = cases.iter().zip(failures).filter(|((_, reason), failure)| {
        !failure["message"]
            .as_str()
            .is_some_and(|message| message.contains(reason))
    });
    assert_eq!(Vec::from_iter(wrong), []);
}

#[track_caller]
fn assert_each_passes(tests: &[&str]) {
    let mut failures = failures_of(tests.iter().copied());
    failures.retain(|failure| !failure.is_null());
    assert!(failures.is_empty(), "{failures:#?}");
}

/// Writes the sample game with another value for one of its constants.
fn write_variant(sandbox: &Sandbox, folder: &str, constant: &str, value: f32) {
    for (name, bytes) in qcvm_sample::FILES {
        let mut bytes = bytes.to_vec();
        if *name == "progs.dat" {
            const GLOBALS_LUMP: usize = 48;
            let program = qcvm_vm::Program::load(&bytes).unwrap();
            let start = u32::from_le_bytes(bytes[GLOBALS_LUMP..][..4].try_into().unwrap());
            let at = start + 4 * program.find_global(constant).unwrap().offset;
            bytes[at as usize..][..4].copy_from_slice(&value.to_le_bytes());
        }
        sandbox.write(&format!("{folder}/{name}"), bytes);
    }
}
