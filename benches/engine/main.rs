//! Benchmarks of the engine, on the sample game.

use criterion::{Criterion, criterion_group, criterion_main};
use qcvm_harness::Sources;

fn loading(criterion: &mut Criterion) {
    criterion.bench_function("load the sample's program", |bencher| {
        bencher.iter(|| Sources::default().load());
    });
}

criterion_group!(benches, loading);
criterion_main!(benches);
