//! What holds of whole runs of the sample game: the shortcuts change nothing, and a tick allocates
//! nothing.

use std::sync::Arc;

use fastrand::Rng;
use qcvm_vm::{Entity, Field, Program, Vec3};
use qcvm_world::{
    Clipping, Command, EventKinds, Files, Flags, Game, MoveType, Settings, Solid, World, field,
    global,
};

fn sample_game() -> Arc<Game> {
    let mut files = Files::default();
    files.add_memory("the sample", qcvm_sample::FILES.iter().copied());
    let (bytes, _) = files.read("progs.dat").unwrap().unwrap();
    Arc::new(Game::new(
        Program::load(&bytes).unwrap(),
        qcvm_builtins::QUAKESPASM,
        files,
    ))
}

fn started(game: &Arc<Game>, shortcuts: bool) -> World {
    let mut settings = Settings::default();
    (settings.shortcuts, settings.players) = (shortcuts, 2);
    let mut world = World::new(game.clone(), settings).unwrap();
    world.start(qcvm_sample::MAP).unwrap();
    world
}

fn scatter(random: &mut Rng, reach: f32) -> Vec3 {
    Vec3::from_array([(); 3].map(|()| (random.f32() * 2.0 - 1.0) * reach))
}

/// Does something that a player or a game might, mostly to fields and without linking.
fn meddle(world: &mut World, random: &mut Rng) {
    let [entity, landmark] = [(); 2].map(|()| Entity(random.u32(1..world.entity_count() as u32)));
    let place =
        (world.get(landmark, field::ABSOLUTE_MIN) + world.get(landmark, field::ABSOLUTE_MAX)) * 0.5;
    let place = place + scatter(random, 40.0) + Vec3::Z * 40.0;
    let (player, soon) = (random.usize(1..=2), world.time() as f32 + random.f32());
    let is_loose = entity.0 > 2 && world.get(entity, field::SOLID) != Solid::BRUSH;
    let kinds = [
        MoveType::NONE,
        MoveType::STEP,
        MoveType::TOSS,
        MoveType::BOUNCE,
        MoveType::MISSILE,
        MoveType::NOCLIP,
    ];
    let kind = kinds[random.usize(..kinds.len())];
    match random.u8(..60) {
        0 => world.command(player, Command::Teleport(place)).unwrap(),
        1 => world
            .command(
                player,
                Command::Look {
                    pitch: 0.0,
                    yaw: random.f32() * 360.0,
                    roll: 0.0,
                },
            )
            .unwrap(),
        2 => world
            .command(
                player,
                Command::Move {
                    forward: random.f32().round() * 300.0,
                    side: 0.0,
                    up: 0.0,
                },
            )
            .unwrap(),
        3 => world
            .command(player, Command::Attack(random.bool()))
            .unwrap(),
        4 | 5 => {
            let thing = world.spawn().unwrap();
            world.set(thing, field::ORIGIN, place);
            world.set(thing, field::MOVE_TYPE, kind);
            world.set(
                thing,
                field::SOLID,
                [Solid::NOT, Solid::BOX][random.usize(..2)],
            );
            world
                .set_size(thing, Vec3::splat(-8.0), Vec3::splat(8.0))
                .unwrap();
        }
        6 if is_loose => world.set(entity, field::ORIGIN, place),
        7 if is_loose => world.set(entity, field::MOVE_TYPE, kind),
        8 if is_loose => world.set(entity, field::VELOCITY, scatter(random, 300.0)),
        9 => world.set(
            entity,
            field::FLAGS,
            world.get(entity, field::FLAGS) ^ Flags::ON_GROUND,
        ),
        10 => world.set(entity, field::GROUND_ENTITY, landmark),
        11 => world.set(entity, field::WATER_TYPE, -3.0),
        12 => world.set(entity, field::EFFECTS, 2.5),
        13 if world.get(entity, field::THINK).0 != 0 => world.set(entity, field::NEXT_THINK, soon),
        14 if world.classname(entity).is_empty() && is_loose => world.remove(entity),
        15 if random.u8(..10) == 0 => world.set_global(global::FORCE_RETOUCH, 2.0),
        16 => world.edit(|vm| {
            let offset = vm.program().find_field("absmax").unwrap().offset;
            vm.entities_mut().set(entity, Field::at(offset), place);
        }),
        17 if is_loose || entity.0 <= 2 => {
            let nothing = world.vm().program().find_function("main").unwrap();
            world.set(entity, field::TOUCH, nothing);
        }
        18 => world.edit(|vm| {
            let offset = vm.program().find_field("groundentity").unwrap().offset;
            vm.entities_mut().set(entity, Field::at(offset), landmark);
        }),
        19 if random.bool() => {
            let height = [0.0, 0.0, 0.0, 2.0][random.usize(..4)];
            world.set(Entity::WORLD, field::ORIGIN, Vec3::Z * height);
        }
        _ => {}
    }
}

#[test]
fn shortcuts_change_nothing_however_a_game_is_meddled_with() {
    let (game, mut ticks) = (sample_game(), 0);
    for seed in 0..12 {
        let mut runs =
            [true, false].map(|shortcuts| (started(&game, shortcuts), Rng::with_seed(seed)));
        for (world, _) in &mut runs {
            world.keep_events(EventKinds::all());
        }
        for tick in 0..1500 {
            let outcomes = runs.each_mut().map(|(world, random)| {
                meddle(world, random);
                if world.settings().shortcuts && tick % 50 == 0 {
                    world.rebuild_caches();
                }
                // A snapshot comes back whole in the memory of a world that has gone further.
                if world.settings().shortcuts && tick % 70 == 0 {
                    let snapshot = world.snapshot();
                    for _ in 0..10 {
                        _ = world.tick();
                        _ = world.spawn();
                        meddle(world, &mut Rng::with_seed(tick));
                    }
                    world.restore_from(&snapshot);
                }
                world.tick()
            });
            assert_eq!(outcomes[0], outcomes[1]);
            assert_eq!(runs[0].0.take_events(), runs[1].0.take_events());
            let [quick, plain] = runs.each_ref().map(|(world, _)| world);
            let totals = |world: &World| {
                let vm = world.vm();
                (
                    world.random_state(),
                    world.entity_count(),
                    vm.statements_run(),
                )
            };
            assert_eq!(totals(quick), totals(plain));
            for entity in (0..plain.entity_count() as u32).map(Entity) {
                let words = [quick, plain].map(|world| world.vm().entities().words(entity));
                assert_eq!(
                    words[0],
                    words[1],
                    "seed {seed}, tick {tick}, {}",
                    plain.describe(entity)
                );
            }
            if outcomes[0].is_err() {
                break;
            }
            ticks += 1;
        }
    }
    assert!(ticks > 12_000, "the games failed after only {ticks} ticks");
}

#[test]
fn a_snapshot_is_small_and_replaces_any_world() {
    let mut world = started(&sample_game(), true);
    (0..100).for_each(|_| world.tick().unwrap());
    let mut kept = None;
    let allocated = allocation_counter::measure(|| kept = Some(Box::new(world.snapshot())));
    let (snapshot, bytes) = (kept.unwrap(), allocated.bytes_current as usize);
    assert!(bytes < 40 << 10, "it takes {bytes} bytes");
    let stated = snapshot.bytes();
    assert!(stated.abs_diff(bytes) < bytes / 4, "{stated} for {bytes}");

    let mut other = World::new(sample_game(), Settings::default()).unwrap();
    other.restore_from(&snapshot.clone());
    for _ in 0..500 {
        assert_eq!(other.tick(), world.tick());
    }
    let state = |world: &World| format!("{:?}", world.vm().snapshot());
    assert!(state(&other) == state(&world));
}

#[test]
fn a_remembered_line_is_traced_as_a_new_one() {
    let (mut world, random) = (started(&sample_game(), true), &mut Rng::with_seed(1));
    let (mut line, mut met_on_repeat) = ([Vec3::ZERO; 2], 0);
    for _ in 0..20_000 {
        let anyone = |random: &mut Rng| Entity(random.u32(1..world.entity_count() as u32));
        let is_repeat = random.bool();
        if !is_repeat {
            line =
                [(); 2].map(|()| world.get(anyone(random), field::ORIGIN) + scatter(random, 40.0));
        }
        let clipping =
            [Clipping::Everything, Clipping::Brushes, Clipping::Missile][random.usize(..3)];
        let ([start, end], ignored) = (line, anyone(random));
        let plain = world.trace_line(start, end, clipping, ignored);
        assert_eq!(
            world.trace_and_remember_line(start, end, clipping, ignored),
            plain
        );
        let met = plain.is_ok_and(|trace| trace.entity > Some(Entity::WORLD));
        met_on_repeat += usize::from(is_repeat && met);
        meddle(&mut world, random);
    }
    assert!(met_on_repeat > 300, "only {met_on_repeat} met an entity");
}

#[test]
fn a_steady_tick_allocates_nothing() {
    let mut world = started(&sample_game(), true);
    let guard = world
        .entities()
        .find(|&entity| world.classname(entity) == b"monster_guard")
        .unwrap();
    let beside_guard = world.get(guard, field::ORIGIN) + Vec3::new(200.0, 0.0, 8.0);
    for command in [
        Command::God,
        Command::Teleport(beside_guard),
        Command::Jump(true),
    ] {
        world.command(1, command).unwrap();
    }
    world
        .command(
            2,
            Command::Move {
                forward: 320.0,
                side: 100.0,
                up: 0.0,
            },
        )
        .unwrap();
    let mut play = |ticks| (0..ticks).for_each(|_| world.tick().unwrap());
    play(1000);
    assert_eq!(allocation_counter::measure(|| play(2000)).count_total, 0);
}
