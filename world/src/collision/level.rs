//! Whether the level's grids can stand in for the world entity.

use qcvm_vm::Entity;

use crate::entity::bindings::field::*;
use crate::entity::kinds::{MoveType, Solid};
use crate::entity::written::WriteFlag;
use crate::level::precache::LEVEL_MODEL;
use crate::world::World;

impl World {
    /// Saves the traces of a tick from looking at the world entity, unless it is written to.
    #[inline(always)]
    pub(crate) fn check_level(&mut self) {
        if self.is_written(WriteFlag::Level, Entity::WORLD) && self.has_usual_level_fields() {
            self.forget_writes(WriteFlag::Level, Entity::WORLD);
        }
    }

    /// Whether the world entity is still as the engine made it. A game can move or remove even that.
    #[inline(always)]
    pub(super) fn is_level_in_place(&self) -> bool {
        !self.is_written(WriteFlag::Level, Entity::WORLD) || self.has_usual_level_fields()
    }

    #[cold]
    fn has_usual_level_fields(&self) -> bool {
        let level = self.fields(Entity::WORLD);
        level.get(ORIGIN).to_array().map(f32::to_bits) == [0; 3]
            && level.get(SOLID) == Solid::BRUSH
            && level.get(MOVE_TYPE) == MoveType::PUSH
            && level.get(MODEL_INDEX) == LEVEL_MODEL as f32
    }

    /// Whether a trace that has no entity near it is a matter for the level's hulls alone.
    #[inline(always)]
    pub(crate) fn can_use_level_shortcuts(&self) -> bool {
        self.settings.shortcuts
            && self.is_level_in_place()
            && !self.level.area.has_misfiled_triggers()
    }
}
