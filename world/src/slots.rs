//! Which entity slots are in use, and which one the next entity gets.

use glam::Vec3;
use qcvm_vm::{Entity, StringId, truncate};

use crate::bindings::field::*;
use crate::bit_set::{BitSet, members_from};
use crate::error::{Error, Result};
use crate::kinds::Solid;
use crate::world::World;

/// A slot rests this long, so that clients do not take a new entity for the old one moving.
const REST_SECONDS: f64 = 0.5;
/// No client has seen what is freed before this time, so its slot needs no rest.
const FIRST_SEEN: f32 = 2.0;

#[derive(Clone, Debug, Default)]
pub(crate) struct Slots {
    free: BitSet,
    /// By slot: when it was last freed.
    freed_at: Vec<f32>,
    /// The world's and the players' slots, which are never handed out.
    reserved: usize,
    limit: usize,
}

impl Slots {
    pub(crate) fn new(reserved: usize, limit: f32) -> Self {
        Self {
            reserved,
            limit: truncate(limit).clamp(256, 32_000) as usize,
            ..Self::default()
        }
    }

    #[inline(always)]
    pub(crate) fn is_free(&self, entity: Entity) -> bool {
        self.free.contains(entity)
    }
}

impl World {
    /// How many slots there are, in use or not.
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.slots.freed_at.len()
    }

    /// Whether a slot exists and is in use.
    #[inline(always)]
    pub fn is_in_use(&self, entity: Entity) -> bool {
        entity.index() < self.entity_count() && !self.slots.is_free(entity)
    }

    /// The entities in use, in slot order.
    pub fn entities(&self) -> impl Iterator<Item = Entity> {
        self.entities_from(0)
    }

    /// The entities in use that come after this one.
    #[inline]
    pub fn entities_after(&self, entity: Entity) -> impl Iterator<Item = Entity> {
        self.entities_from(entity.index().saturating_add(1))
    }

    #[inline(always)]
    fn entities_from(&self, first: usize) -> impl Iterator<Item = Entity> {
        let count = self.entity_count();
        members_from(first, count.div_ceil(64), move |word| {
            let existing = u64::MAX >> (64 - (count - word * 64).min(64));
            existing & !self.slots.free.word(word)
        })
    }

    /// Makes an entity with every field zero.
    #[doc(alias = "ED_Alloc")]
    pub fn spawn(&mut self) -> Result<Entity> {
        let rested = |entity: &Entity| {
            let freed_at = self.slots.freed_at[entity.index()];
            freed_at < FIRST_SEEN || self.time - f64::from(freed_at) > REST_SECONDS
        };
        let reusable = self.slots.free.iter_from(self.slots.reserved).find(rested);
        if let Some(entity) = reusable {
            self.slots.free.set(entity, false);
            self.clear_fields(entity);
            return Ok(entity);
        }
        if self.entity_count() >= self.slots.limit {
            return Err(Error::refused(format!(
                "no free entity slots: all {} are in use; the cvar max_edicts allows up to 32000",
                self.slots.limit
            )));
        }
        self.add_slot()
    }

    /// Frees an entity's slot. Most of its fields stay as they are, and games do read them.
    #[doc(alias = "ED_Free")]
    pub fn remove(&mut self, entity: Entity) {
        let Some(freed_at) = self.slots.freed_at.get_mut(entity.index()) else {
            return;
        };
        *freed_at = self.time as f32;
        self.slots.free.set(entity, true);
        self.area.unlink(entity);
        for key in [TAKE_DAMAGE, MODEL_INDEX, COLOR_MAP, SKIN, FRAME] {
            self.set_unindexed(entity, key, 0.0);
        }
        self.set(entity, MODEL, StringId::NULL);
        self.set(entity, ORIGIN, Vec3::ZERO);
        self.set(entity, ANGLES, Vec3::ZERO);
        self.set(entity, NEXT_THINK, -1.0);
        self.set(entity, SOLID, Solid::NOT);
    }

    pub(crate) fn clear_fields(&mut self, entity: Entity) {
        self.vm.entities_mut().clear(entity);
        self.reindex_written();
    }

    pub(crate) fn add_slot(&mut self) -> Result<Entity> {
        let entity = self.vm.entities_mut().push()?;
        self.adopt_new_slots();
        Ok(entity)
    }

    /// Gives each of the machine's slots its place in the engine's own tables.
    pub(crate) fn adopt_new_slots(&mut self) {
        while self.entity_count() < self.vm.entities().count() {
            self.slots.freed_at.push(0.0);
            self.area.grow();
            self.schedule.grow();
        }
    }
}
