//! Putting an entity in its place, and touching the triggers that are there.

use glam::Vec3;
use qcvm_vm::{Entity, Function};

use super::{Bounds, Class};
use crate::bindings::field::*;
use crate::bindings::global;
use crate::error::{Error, Result};
use crate::execute::Cause;
use crate::kinds::{Flags, Solid};
use crate::world::World;

/// Items are easier to pick up than their size says.
const ITEM_MARGIN: f32 = 15.0;

impl World {
    /// Works out an entity's `absmin` and `absmax`, and makes traces see it there.
    #[doc(alias = "SV_LinkEdict")]
    pub fn link(&mut self, entity: Entity) {
        if entity == Entity::WORLD || !self.is_in_use(entity) {
            return;
        }
        let Bounds { mut min, mut max } = self.own_box(entity).moved(self.get(entity, ORIGIN));
        if self.get(entity, FLAGS).contains(Flags::ITEM) {
            (min.x, min.y) = (min.x - ITEM_MARGIN, min.y - ITEM_MARGIN);
            (max.x, max.y) = (max.x + ITEM_MARGIN, max.y + ITEM_MARGIN);
        } else {
            // Moves stop just short of what they hit, which must still count as touching.
            (min, max) = (min - 1.0, max + 1.0);
        }
        self.set_unindexed(entity, ABSOLUTE_MIN, min);
        self.set_unindexed(entity, ABSOLUTE_MAX, max);
        self.area.link(entity, Bounds { min, max });
    }

    /// Sets an entity's box, and links it.
    #[doc(alias = "SetMinMaxSize")]
    pub fn set_size(&mut self, entity: Entity, mins: Vec3, maxs: Vec3) -> Result {
        if mins.cmpgt(maxs).any() {
            return Err(Error::refused(format!(
                "backwards mins/maxs: {entity} cannot have a box from {mins} to {maxs}"
            )));
        }
        self.set(entity, MINS, mins);
        self.set(entity, MAXS, maxs);
        self.set(entity, SIZE, maxs - mins);
        self.link(entity);
        Ok(())
    }

    /// Links an entity, and runs the touch function of each trigger that it is then in.
    #[doc(alias = "SV_TouchLinks")]
    pub(crate) fn link_and_touch(&mut self, entity: Entity) -> Result {
        self.link(entity);
        if entity == Entity::WORLD
            || !self.is_in_use(entity)
            || self.get(entity, SOLID) == Solid::NOT
        {
            return Ok(());
        }
        // Touch functions move and remove things, so the list is made first. They also come back
        // here, so it goes on top of the lists of the touches under way.
        let first = self.pending_touches.len();
        let (area, bounds) = (&self.area, *self.area.bounds(entity));
        let (entities, touch) = (self.vm.entities(), self.bindings.field(TOUCH));
        area.each_touching(Class::Trigger, &bounds, entity, |trigger| {
            if entities.get(trigger, touch) != Function::NULL {
                self.pending_touches
                    .extend(area.rank(trigger, &bounds).map(|rank| (rank, trigger)));
            }
        });
        if self.pending_touches.len() > first {
            self.touch_pending(entity, first)?;
        }
        Ok(())
    }

    fn touch_pending(&mut self, entity: Entity, first: usize) -> Result {
        self.pending_touches[first..].sort_unstable();
        for place in first..self.pending_touches.len() {
            let (_, trigger) = self.pending_touches[place];
            let touch = self.get(trigger, TOUCH);
            if touch == Function::NULL
                || self.get(trigger, SOLID) != Solid::TRIGGER
                || !self.area.bounds(entity).touches(self.area.bounds(trigger))
            {
                continue;
            }
            let actors = self.actors();
            self.set_actors((trigger, entity));
            self.set_global(global::TIME, self.time as f32);
            self.execute(
                touch,
                Cause::Touch {
                    trigger,
                    by: entity,
                },
            )?;
            self.set_actors(actors);
        }
        self.pending_touches.truncate(first);
        Ok(())
    }

    /// Brings the area up to date with the fields of which it keeps copies.
    pub(crate) fn reindex(&mut self, entity: Entity) {
        if entity.index() < self.entity_count() {
            let bounds = Bounds {
                min: self.get(entity, ABSOLUTE_MIN),
                max: self.get(entity, ABSOLUTE_MAX),
            };
            self.area.update(entity, bounds, self.get(entity, SOLID));
        }
    }

    /// Does so for each entity in which the game has written one of them.
    #[inline(always)]
    pub(crate) fn reindex_written(&mut self) {
        while let Some(entity) = self.vm.entities_mut().take_report() {
            self.reindex(entity);
        }
    }

    /// An entity's box, around its origin.
    #[inline(always)]
    pub(crate) fn own_box(&self, entity: Entity) -> Bounds {
        Bounds {
            min: self.get(entity, MINS),
            max: self.get(entity, MAXS),
        }
    }
}
