//! Collision, physics, players and levels, on the map of `support::map::level`.

mod console;
mod events;
mod levels;
mod observers;
mod physics;
mod players;
mod pushers;
mod sharing;
mod streams;
mod traces;

use qcvm_vm::Program;
use qcvm_world::{Files, Game, Settings, World};

fn sample_files() -> Files {
    let mut files = Files::default();
    files.add_memory("the sample", qcvm_sample::FILES.iter().copied());
    files
}

fn sample_program() -> Program {
    Program::load(&sample_files().read("progs.dat").unwrap().unwrap().0).unwrap()
}

fn sample_world(settings: Settings) -> World {
    let game = Game::new(sample_program(), qcvm_builtins::QUAKESPASM, sample_files());
    World::new(game.into(), settings).unwrap()
}
