//! Where a run has got to, in a few numbers.

use qcvm_world::{World, global};
use serde::Serialize;

/// The state of a run in brief. The counts are those of the current level.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Summary {
    /// The current level.
    pub map: String,
    /// Ticks played in the whole run.
    pub ticks: u64,
    /// The level's clock, in seconds.
    pub time: f64,
    /// Slots in use, the world's among them.
    pub entities: usize,
    /// The game's `killed_monsters`.
    pub killed_monsters: i64,
    /// The game's `total_monsters`.
    pub total_monsters: i64,
    /// The game's `found_secrets`.
    pub found_secrets: i64,
    /// The game's `total_secrets`.
    pub total_secrets: i64,
    /// Warnings in the whole run.
    pub warnings: u64,
    /// The state of the random number generator.
    #[serde(rename = "rng")]
    pub random_state: u32,
}

impl Summary {
    /// Sums up a world as it is now.
    pub fn of(world: &World) -> Self {
        Self {
            map: world.map_name().to_owned(),
            ticks: world.current_tick(),
            time: world.time(),
            entities: world.entities().count(),
            killed_monsters: world.global(global::KILLED_MONSTERS) as i64,
            total_monsters: world.global(global::TOTAL_MONSTERS) as i64,
            found_secrets: world.global(global::FOUND_SECRETS) as i64,
            total_secrets: world.global(global::TOTAL_SECRETS) as i64,
            warnings: world.warning_count(),
            random_state: world.random_state(),
        }
    }
}
