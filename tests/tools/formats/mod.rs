//! Saves, maps as data, archives, configs and demos, mostly through the binary.

mod demos;
mod maps;
mod mistakes;
mod packing;
mod saves;

use qcvm_harness::Description;
use qcvm_world::{Settings, World};

/// The sample game, with no level yet.
fn sample_world() -> World {
    World::new(
        Description::default().load().unwrap().game().clone(),
        Settings::default(),
    )
    .unwrap()
}
