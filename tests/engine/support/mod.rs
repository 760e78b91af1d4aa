//! Makers of running machines and games, and assertions that many tests share.

pub mod machine;
pub mod stage;

use std::fmt::Display;

use proptest::prelude::*;
use proptest::test_runner::{Config, RngAlgorithm, TestRng, TestRunner};
use qcvm_vm::Vec3;

/// How far short of a surface a move stops.
pub const GAP: f32 = 1.0 / 32.0;

pub fn vector(x: impl Into<f64>, y: impl Into<f64>, z: impl Into<f64>) -> Vec3 {
    Vec3::new(x.into() as f32, y.into() as f32, z.into() as f32)
}

/// For values that were worked out on paper, without the engine's rounding.
#[track_caller]
pub fn assert_near(actual: Vec3, expected: Vec3) {
    assert!(
        actual.abs_diff_eq(expected, 0.002),
        "{actual} is not {expected}"
    );
}

#[track_caller]
pub fn assert_fails<T>(result: Result<T, impl Display>, words: &str) {
    let Err(error) = result else {
        panic!("expected an error with `{words}`")
    };
    assert!(
        error.to_string().contains(words),
        "expected `{words}` in: {error}"
    );
}

/// Checks a property on the same inputs every time, and writes no files.
#[track_caller]
pub fn check_property<S: Strategy>(cases: u32, inputs: S, property: impl Fn(S::Value)) {
    let config = Config {
        cases,
        failure_persistence: None,
        ..Config::default()
    };
    let random = TestRng::deterministic_rng(RngAlgorithm::ChaCha);
    let verdict = TestRunner::new_with_rng(config, random).run(&inputs, |input| {
        property(input);
        Ok(())
    });
    if let Err(failure) = verdict {
        panic!("{failure}");
    }
}
