//! `qcvm test` and `init`, and `qcvm.toml`, end to end on the sample game.

#[cfg(unix)]
mod compiling;
mod init;
mod project;
mod reports;
mod scenarios;
mod verbs;
mod verdicts;

use crate::support::{Sandbox, write_variant};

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
