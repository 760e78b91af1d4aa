//! Benchmarks of the debugger, late in a long run.

mod support;

use criterion::{BatchSize, Criterion, criterion_group, criterion_main};
use qcvm_harness::{Motion, Session};

const TICKS: u64 = 100_000;

fn late_in_a_run(criterion: &mut Criterion) {
    let setup = support::chosen_game().load().unwrap();
    let mut session = Session::new(&setup).unwrap();
    session.start(setup.map()).unwrap();
    session.go(Motion::Ticks(TICKS), &mut ()).unwrap();
    println!(
        "history after {TICKS} ticks: {} MiB",
        session.history_bytes() >> 20
    );

    let mut measure = |name: &str, start: &Session, motion: Motion| {
        let go = |session: &mut Session| session.go(motion, &mut ()).unwrap();
        criterion.bench_function(name, |bencher| {
            bencher.iter_batched_ref(|| start.clone(), go, BatchSize::PerIteration);
        });
    };
    measure("play 1,000 ticks", &session, Motion::Ticks(1000));
    measure("reverse step into a tick", &session, Motion::ReverseStep);
    // The tick before a multiple of a large power of two is the furthest from any snapshot.
    session.go(Motion::Goto((1 << 16) - 1), &mut ()).unwrap();
    measure(
        "reverse step far from a snapshot",
        &session,
        Motion::ReverseStep,
    );
    session.go(Motion::ReverseStep, &mut ()).unwrap();
    measure("reverse step within a tick", &session, Motion::ReverseStep);
}

criterion_group!(benches, late_in_a_run);
criterion_main!(benches);
