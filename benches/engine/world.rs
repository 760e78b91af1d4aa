//! Tracing through and playing the sample game.

use std::hint::black_box;

use criterion::{BatchSize, Criterion, Throughput};
use qcvm_harness::{Description, Setup};
use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Clipping, Settings, World};

/// Up to just before the exit, so that no level is loaded on the way.
const WALK_TICKS: u64 = 1900;

fn sample() -> Setup {
    Description::default().load().unwrap()
}

fn start(setup: &Setup) -> World {
    let mut world = World::new(setup.game().clone(), Settings::default()).unwrap();
    world.start(setup.map()).unwrap();
    world
}

pub fn traces(criterion: &mut Criterion) {
    let mut world = start(&sample());
    // All start in the open air of the hall, and the long ones mostly end on its walls.
    let mut offset = || Vec3::from_array([(); 3].map(|()| world.random() as f32 / 16384.0 - 1.0));
    let moves: Vec<_> = (0..256)
        .map(|_| {
            (
                offset() * Vec3::new(200.0, 200.0, 50.0) + Vec3::Z * 90.0,
                offset(),
            )
        })
        .collect();
    let body = (Vec3::new(-16.0, -16.0, -24.0), Vec3::new(16.0, 16.0, 32.0));
    let mut group = criterion.benchmark_group("trace");
    group.throughput(Throughput::Elements(moves.len() as u64));
    for (name, (mins, maxs), reach) in [
        ("long line", (Vec3::ZERO, Vec3::ZERO), 1024.0),
        ("long box", body, 1024.0),
        ("short box", body, 8.0),
    ] {
        group.bench_function(name, |bencher| {
            bencher.iter(|| {
                for &(from, direction) in &moves {
                    let to = from + direction * reach;
                    black_box(
                        world
                            .trace(from, mins, maxs, to, Clipping::Everything, Entity(1))
                            .unwrap(),
                    );
                }
            });
        });
    }
    group.finish();
}

pub fn ticks(criterion: &mut Criterion) {
    let setup = sample();
    let (world, script) = (start(&setup), setup.script().clone());
    let walk = |world: &mut World| {
        qcvm_harness::Runner::new("", WALK_TICKS)
            .input(&mut script.input())
            .run(world)
            .unwrap();
    };
    let mut group = criterion.benchmark_group("tick");
    group.throughput(Throughput::Elements(WALK_TICKS));
    group.bench_function("the sample's walk", |bencher| {
        bencher.iter_batched_ref(|| world.clone(), walk, BatchSize::LargeInput);
    });
    group.finish();
}
