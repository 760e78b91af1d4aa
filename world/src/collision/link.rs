//! Putting an entity in its place, and touching the triggers that are there.

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, Function};

use super::{Bounds, Class};
use crate::bindings::field::*;
use crate::bindings::global;
use crate::error::{Error, Result};
use crate::execute::Cause;
use crate::kinds::{Flags, Solid};
use crate::work::steps;
use crate::world::World;

/// Items are easier to pick up than their size says.
const ITEM_MARGIN: Vec3A = Vec3A::new(15.0, 15.0, 0.0);

impl World {
    /// Works out an entity's `absmin` and `absmax`, and makes traces see it there.
    #[doc(alias = "SV_LinkEdict")]
    pub fn link(&mut self, entity: Entity) {
        self.place(entity);
    }

    /// Links an entity, and returns its box if other things can meet it.
    #[inline(always)]
    fn place(&mut self, entity: Entity) -> Option<Bounds> {
        if entity == Entity::WORLD || !self.is_in_use(entity) {
            return None;
        }
        self.work.add(steps::LINK);
        let tight = self.own_box(entity).moved(self.get(entity, ORIGIN));
        let bounds = if self.get(entity, FLAGS).contains(Flags::ITEM) {
            // Adding nothing to the height would lose the sign of a zero.
            let wide = tight.widened(ITEM_MARGIN);
            Bounds {
                max: wide.max.with_z(tight.max.z),
                ..wide
            }
        } else {
            // Moves stop just short of what they hit, which must still count as touching.
            tight.widened(Vec3A::ONE)
        };
        self.set_unindexed(entity, ABSOLUTE_MIN, bounds.min.into());
        self.set_unindexed(entity, ABSOLUTE_MAX, bounds.max.into());
        if self.recorder.is_some() {
            self.note_link(entity, bounds);
        }
        self.area.link(entity, bounds).then_some(bounds)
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
        let Some(bounds) = self.place(entity) else {
            return Ok(());
        };
        // Touch functions move and remove things, so the list is made first. They also come back
        // here, so it goes on top of the lists of the touches under way.
        let first = self.pending_touches.len();
        let (area, pending) = (&self.area, &mut self.pending_touches);
        let searched = area.each_touching(Class::Trigger, &bounds, entity, |trigger| {
            pending.push((0, trigger))
        });
        self.spend(searched + (self.pending_touches.len() - first) * steps::CANDIDATE)?;
        if self.pending_touches.len() > first {
            self.touch_pending(entity, &bounds, first)?;
        }
        Ok(())
    }

    #[inline(never)]
    fn touch_pending(&mut self, entity: Entity, bounds: &Bounds, first: usize) -> Result {
        let mut end = first;
        for place in first..self.pending_touches.len() {
            let (_, trigger) = self.pending_touches[place];
            if self.get(trigger, TOUCH) != Function::NULL
                && let Some(rank) = self.area.rank(trigger, bounds)
            {
                self.pending_touches[end] = (rank, trigger);
                end += 1;
            }
        }
        self.pending_touches[first..end].sort_unstable();
        for place in first..end {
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

    /// Brings the engine up to date with the fields that it watches.
    pub(crate) fn reindex(&mut self, entity: Entity) {
        if entity.index() < self.entity_count() {
            let bounds = Bounds::new(
                self.get(entity, ABSOLUTE_MIN),
                self.get(entity, ABSOLUTE_MAX),
            );
            self.work.add(steps::LINK);
            self.area.update(entity, bounds, self.get(entity, SOLID));
            self.note_effects(entity);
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
        Bounds::new(self.get(entity, MINS), self.get(entity, MAXS))
    }
}
