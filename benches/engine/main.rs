//! Benchmarks of the engine, on the sample game and on assembled programs.

mod interpreter;
mod world;

use criterion::{criterion_group, criterion_main};

criterion_group!(
    benches,
    interpreter::kernels,
    world::loading,
    world::traces,
    world::ticks
);
criterion_main!(benches);
