//! The whole world as a library, with a builtin of the host's own that keeps state.
//!
//! `cargo run --example own_builtin` plays the sample game with `random` replaced by a version that
//! counts its calls, and shows that the count is part of a snapshot.

use std::error::Error;
use std::sync::Arc;

use qcvm_vm::Program;
use qcvm_world::{Builtin, Command, Files, Game, Settings, World, field};

#[derive(Clone, Default)]
struct Draws(u32);

fn counted_random(world: &mut World) -> qcvm_world::Result {
    world.store_mut().get_mut::<Draws>().0 += 1;
    let draw = world.random();
    world.set_result(draw as f32 / 32767.0);
    Ok(())
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut files = Files::default();
    files.add_memory("the sample game", qcvm_sample::FILES.iter().copied());
    let (bytes, _) = files.read("progs.dat")?.ok_or("no progs.dat")?;
    let mut builtins = qcvm_builtins::QUAKESPASM.to_vec();
    builtins.push(Builtin::new(7, "random", "float()", counted_random));
    let game = Game::new(Program::load(&bytes)?, &builtins, files);

    let mut world = World::new(Arc::new(game), Settings::default())?;
    world.start(qcvm_sample::MAP)?;
    let snapshot = world.clone();

    let guard = world
        .entities()
        .find(|&entity| world.classname(entity) == b"monster_guard")
        .ok_or("no guard")?;
    let beside_guard = world.get(guard, field::ORIGIN) + qcvm_vm::Vec3::X * 64.0;
    world.command(1, Command::Teleport(beside_guard))?;
    for _ in 0..500 {
        world.tick()?;
    }
    for (name, world) in [("the snapshot", &snapshot), ("the fight", &world)] {
        let draws = world.store().get::<Draws>().map_or(0, |draws| draws.0);
        println!(
            "{name}: {draws} calls of random() by tick {}",
            world.current_tick()
        );
    }
    Ok(())
}
