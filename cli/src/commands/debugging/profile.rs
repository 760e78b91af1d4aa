//! What `qcvm run` does to profile a game.

use clap::Args;
use qcvm_world::World;

use crate::failure::Outcome;

#[derive(Args)]
pub struct ProfileOptions {}

impl ProfileOptions {
    /// Called before the level spawns.
    pub fn begin(&self, _world: &mut World) -> Outcome {
        Ok(())
    }

    /// Called after the last tick. `show` says whether standard output is free for a table.
    pub fn finish(&self, _world: &mut World, _show: bool) -> Outcome {
        Ok(())
    }
}
