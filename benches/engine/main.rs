//! Benchmarks of the engine, on the sample game and on assembled programs.

#[expect(dead_code, reason = "the benchmarks need no line tables")]
#[path = "../../tests/engine/support/assembler.rs"]
mod assembler;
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
