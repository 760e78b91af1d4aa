//! Putting an entity in its place, and touching the triggers that are there.

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, Function};

use super::box_index::BoxMatches;
use super::{Bounds, Class};
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::{Flags, Solid};
use crate::error::{Error, Result};
use crate::event::Event;
use crate::execute::Cause;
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
        let mut own = self.fields_mut(entity);
        let tight = own.own_box().moved(own.get(ORIGIN));
        let bounds = if own.get(FLAGS).contains(Flags::ITEM) {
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
        own.set(ABSOLUTE_MIN, bounds.min.into());
        own.set(ABSOLUTE_MAX, bounds.max.into());
        let is_listed = self.level.area.link(entity, &bounds);
        self.work.add(steps::LINK);
        self.track_link(entity);
        is_listed.then_some(bounds)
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
    #[inline(never)]
    pub(crate) fn link_and_touch(&mut self, entity: Entity) -> Result {
        let Some(bounds) = self.place(entity) else {
            return Ok(());
        };
        let (found, steps) = self.level.area.find(Class::Trigger, &bounds, entity);
        self.spend_few(steps)?;
        match found.count() {
            0 => Ok(()),
            _ => self.touch_triggers(entity, &bounds, found),
        }
    }

    #[inline(never)]
    fn touch_triggers(&mut self, entity: Entity, bounds: &Bounds, found: BoxMatches) -> Result {
        // Touch functions move and remove things, so the list is made first. They also come back
        // here, so it goes on top of the lists of the touches under way.
        let (first, area, pending) = (
            self.caches.pending_touches.len(),
            &self.level.area,
            &mut self.caches.pending_touches,
        );
        let (entities, touch) = (self.level.vm.entities(), self.bindings.field(TOUCH));
        area.each_found(found, Class::Trigger, bounds, entity, |trigger| {
            if entities.get(trigger, touch) != Function::NULL
                && let Some(rank) = area.rank_among(trigger, bounds, found.count() == 1)
            {
                pending.push((rank, trigger));
            }
        });
        let end = pending.len();
        self.caches.pending_touches[first..end].sort_unstable();
        for place in first..end {
            let (_, trigger) = self.caches.pending_touches[place];
            let touch = self.get(trigger, TOUCH);
            if touch == Function::NULL
                || self.get(trigger, SOLID) != Solid::TRIGGER
                || !self
                    .absolute_box(entity)
                    .touches(&self.absolute_box(trigger))
            {
                continue;
            }
            let actors = self.actors();
            self.set_actors((trigger, entity));
            self.set_global(global::TIME, self.level.time as f32);
            self.emit_contact(|_| Event::Touch {
                entity: trigger,
                other: entity,
            });
            self.execute(
                touch,
                Cause::Touch {
                    trigger,
                    by: entity,
                },
            )?;
            self.set_actors(actors);
        }
        self.caches.pending_touches.truncate(first);
        Ok(())
    }

    /// Brings the engine up to date with the fields that it watches.
    pub(crate) fn reindex(&mut self, entity: Entity) {
        if entity.index() < self.entity_count() {
            self.work.add(steps::LINK);
            self.level
                .area
                .update(entity, &self.absolute_box(entity), self.get(entity, SOLID));
            self.note_ground(entity);
            self.note_effects(entity);
        }
    }

    /// Reindexes each entity in which the game has written a watched field.
    #[inline(always)]
    pub(crate) fn reindex_written(&mut self) {
        while let Some(entity) = self.level.vm.entities_mut().take_report() {
            self.reindex(entity);
        }
    }

    /// An entity's box, around its origin.
    #[inline(always)]
    pub(crate) fn own_box(&self, entity: Entity) -> Bounds {
        self.fields(entity).own_box()
    }

    /// Its box in the level, as it was last linked or as the game has written it.
    #[inline(always)]
    pub(crate) fn absolute_box(&self, entity: Entity) -> Bounds {
        Bounds::new(
            self.get(entity, ABSOLUTE_MIN),
            self.get(entity, ABSOLUTE_MAX),
        )
    }

    pub(crate) fn unlink(&mut self, entity: Entity) {
        self.level.area.unlink(entity, &self.absolute_box(entity));
    }
}
