//! Looking for entities by name and by distance.

use glam::Vec3;
use qcvm_vm::{Entity, Field, StringId};

use crate::entity::bindings::field::*;
use crate::error::Result;
use crate::world::World;

impl World {
    /// The next entity in use whose field has this text.
    pub fn find(
        &self,
        after: Entity,
        field: Field<StringId>,
        text: StringId,
    ) -> Result<Option<Entity>> {
        let (entities, strings) = (self.level.vm.entities(), self.level.vm.strings());
        entities.check_field(field)?;
        let null_matches = strings.equal(StringId::NULL, text)?;
        let steps = 1 + self.text(text)?.len() / 16;
        for entity in self.entities_after(after) {
            self.spend(steps)?;
            let matches = match entities.get(entity, field) {
                StringId::NULL => null_matches,
                value => strings.equal(value, text)?,
            };
            if matches {
                return Ok(Some(entity));
            }
        }
        Ok(None)
    }

    /// Strings together, through `chain`, the entities that are not `SOLID_NOT` and have their
    /// middles within a radius. Returns the last of them, or the world.
    #[doc(alias = "findradius")]
    pub fn chain_within(&mut self, point: Vec3, radius: f32) -> Entity {
        self.work.add(4 * self.entity_count());
        let limit = radius * radius;
        let mut chain = Entity::WORLD;
        let (entities, bindings) = (self.level.vm.entities_mut(), &self.bindings);
        for entity in self.level.area.solid_entities().iter_from(1) {
            let [origin, mins, maxs] =
                [ORIGIN, MINS, MAXS].map(|key| entities.get(entity, bindings.field(key)));
            let mut squared = 0.0;
            // The engine gives up axis by axis, which matters only when a later one is NaN.
            let outside = (0..3).any(|axis| {
                let middle = f64::from(origin[axis]) + f64::from(mins[axis] + maxs[axis]) * 0.5;
                let gap = (f64::from(point[axis]) - middle) as f32;
                squared += gap * gap;
                squared > limit
            });
            if !outside && !self.level.slots.is_free(entity) {
                entities.set_unwatched(entity, bindings.field(CHAIN), chain);
                chain = entity;
            }
        }
        chain
    }
}
