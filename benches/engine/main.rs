//! Benchmarks of the engine, on the sample game and on assembled programs.

mod commands;
mod interpreter;
#[path = "../support/mod.rs"]
mod support;
mod world;

use criterion::{criterion_group, criterion_main};

criterion_group!(
    benches,
    interpreter::kernels,
    commands::loading,
    commands::snapshots,
    commands::comparisons,
    world::traces,
    world::ticks
);
criterion_main!(benches);
