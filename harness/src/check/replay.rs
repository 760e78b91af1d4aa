//! What it takes to play a checked level again, and to find a finding's entity in it.

use qcvm_vm::Entity;
use qcvm_world::World;

use super::inspector::Inspector;
use super::survey::CheckPlan;
use crate::run::{Mode, Runner};

impl CheckPlan {
    /// A world that is ready to spawn a map in a mode, given as a finding names it.
    pub(crate) fn world_in(&self, map: &str, mode: &str) -> World {
        let mut world = self.setup.world();
        if !self.setup.description().fixes_mode()
            && let Ok(map) = self.setup.game().map(map)
            && let Some(mode) = (Mode::offered_by(&map).iter()).find(|it| it.to_string() == mode)
        {
            mode.apply(&mut world);
        }
        world
    }
}

/// Spawns a map as far as it can be, and gives the line of the entity text that made each entity.
pub(crate) fn spawn_noting_lines(map: &str, world: &mut World) -> Vec<(Entity, u32)> {
    world.attach(Inspector::default());
    _ = Runner::new(map, 0).run(world);
    let blocks = world
        .detach::<Inspector>()
        .unwrap_or_default()
        .monitor
        .blocks;
    let line = |index: usize| Some(world.map()?.entities().get(index)?.line as u32);
    (blocks.into_iter())
        .filter_map(|(entity, index)| Some((entity, line(index)?)))
        .collect()
}
