//! What commands spend their time on besides ticks: loading, snapshots and comparing builds.

use std::hint::black_box;

use criterion::{BatchSize, Criterion};
use qcvm_harness::comparison::compare_builds;
use qcvm_harness::{Runner, Setup};
use qcvm_vm::Program;
use qcvm_world::World;

use crate::support::chosen_game;

const TICKS: u64 = 1000;

fn load() -> Setup {
    chosen_game().load().unwrap()
}

fn play(setup: &Setup, ticks: u64) -> World {
    let mut world = setup.world();
    Runner::new(setup.map(), ticks)
        .input(&mut setup.script().input())
        .run(&mut world)
        .unwrap();
    world
}

pub fn loading(criterion: &mut Criterion) {
    let setup = load();
    let (bytes, _) = setup.game().files().read("progs.dat").unwrap().unwrap();
    let mut group = criterion.benchmark_group("load");
    group.bench_function("program", |bencher| {
        bencher.iter(|| Program::load(black_box(&bytes)).unwrap())
    });
    // A game keeps the maps that it has read, so each round needs a new one.
    group.bench_function("map and spawn", |bencher| {
        bencher.iter_batched_ref(load, |setup| play(setup, 0), BatchSize::PerIteration);
    });
    group.bench_function("spawn", |bencher| bencher.iter(|| play(&setup, 0)));
    group.bench_function("all, and 1,000 ticks", |bencher| {
        bencher.iter(|| play(&load(), TICKS))
    });
    group.finish();
}

pub fn snapshots(criterion: &mut Criterion) {
    let mut world = play(&load(), TICKS);
    let snapshot = world.snapshot();
    println!("a snapshot takes {} KB", snapshot.bytes() / 1000);
    let mut group = criterion.benchmark_group("snapshot");
    group.bench_function("take", |bencher| bencher.iter(|| world.snapshot()));
    group.bench_function("restore", |bencher| {
        bencher.iter(|| world.restore_from(&snapshot))
    });
    group.bench_function("clone a world", |bencher| bencher.iter(|| world.clone()));
    group.bench_function("20 ticks", |bencher| {
        bencher.iter(|| (0..20).for_each(|_| world.tick().unwrap()))
    });
    group.finish();
}

pub fn comparisons(criterion: &mut Criterion) {
    let setup = load();
    let script = setup.given_script();
    let mut group = criterion.benchmark_group("diff");
    group.bench_function("one run", |bencher| {
        bencher.iter(|| {
            let mut input = script.input();
            Runner::new(setup.map(), TICKS)
                .input(&mut input)
                .run(&mut setup.world())
                .unwrap();
        })
    });
    group.bench_function("equal builds", |bencher| {
        bencher.iter(|| {
            let comparison = compare_builds([&setup; 2], TICKS, &[], &mut |_| ()).unwrap();
            assert!(comparison.is_equal());
        })
    });
    group.finish();
}
