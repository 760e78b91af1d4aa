//! Which entity slots are in use, and which one the next entity gets.

use glam::Vec3;
use qcvm_vm::{Entity, StringId, truncate};

use crate::entity::bindings::field::*;
use crate::entity::bit_set::{BitSet, members_from};
use crate::entity::kinds::Solid;
use crate::entity::slot_queue::SlotQueue;
use crate::error::{Error, Result};
use crate::math::round;
use crate::profile::{EngineProfile, Rules};
use crate::world::World;

/// A slot rests this long, so that clients do not take a new entity for the old one moving.
const REST_SECONDS: f64 = 0.5;
/// No client has seen what is freed before this time, so its slot needs no rest.
const FIRST_SEEN: f32 = 2.0;

/// How opaque an entity is, as it is sent. The engine keeps this even if the game has no field.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Alpha(pub(crate) u8);

impl Alpha {
    pub(crate) const DEFAULT: Self = Self(0);
    pub(crate) const INVISIBLE: Self = Self(1);

    #[doc(alias = "ENTALPHA_ENCODE")]
    pub(crate) fn new(opacity: f32) -> Self {
        if opacity == 0.0 {
            return Self::DEFAULT;
        }
        Self(round((opacity * 254.0 + 1.0).clamp(1.0, 255.0)) as u8)
    }

    #[doc(alias = "ENTALPHA_TOSAVE")]
    pub(crate) fn to_float(self) -> f32 {
        match self {
            Self::DEFAULT => 0.0,
            Self::INVISIBLE => -1.0,
            Self(level) => (f32::from(level) - 1.0) / 254.0,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Slots {
    /// By slot. `free` says the opposite, in the form that is quick to search.
    in_use: Vec<bool>,
    free: BitSet,
    /// The free slots again, if the engine takes them in turn.
    queue: Option<SlotQueue>,
    /// By slot: when it was last freed.
    freed_at: Vec<f32>,
    /// The world's and the players' slots, which are never handed out.
    reserved: usize,
    limit: usize,
    /// By slot, as far as any has been set.
    alphas: Vec<Alpha>,
    /// Slots that the machine has beyond the last, because a save had fewer than its level.
    spare: usize,
    /// By slot, as far as any has been handed out: see [`World::serial_number`].
    pub(crate) serial_numbers: Vec<u32>,
}

impl Slots {
    pub(crate) fn new(reserved: usize, wanted: f32, rules: &Rules) -> Self {
        Self {
            reserved,
            queue: rules.queues_free_slots.then(SlotQueue::default),
            limit: (truncate(wanted).max(256) as usize).min(rules.max_entities),
            ..Self::default()
        }
    }

    #[inline(always)]
    pub(crate) fn is_free(&self, entity: Entity) -> bool {
        self.free.contains(entity)
    }

    #[inline]
    pub(crate) fn count(&self) -> usize {
        self.freed_at.len()
    }

    fn push(&mut self) {
        self.freed_at.push(0.0);
        self.in_use.push(true);
    }

    fn set_in_use(&mut self, entity: Entity, in_use: bool) {
        self.in_use[entity.index()] = in_use;
        self.free.set(entity, !in_use);
        if self.queue.is_some() {
            self.requeue(entity, in_use);
        }
    }

    /// Freeing a slot that is free already sends it to the back.
    #[doc(alias = "ED_AddToFreeList")]
    #[cold]
    fn requeue(&mut self, entity: Entity, in_use: bool) {
        if let Some(queue) = self
            .queue
            .as_mut()
            .filter(|_| entity.index() >= self.reserved)
        {
            queue.remove(entity);
            if !in_use {
                queue.push_back(entity);
            }
        }
    }

    pub(crate) fn alpha(&self, entity: Entity) -> Alpha {
        self.alphas.get(entity.index()).copied().unwrap_or_default()
    }

    pub(crate) fn set_alpha(&mut self, entity: Entity, alpha: Alpha) {
        if alpha != self.alpha(entity) && entity.index() < self.freed_at.len() {
            let length = self.alphas.len().max(self.freed_at.len());
            self.alphas.resize(length, Alpha::DEFAULT);
            self.alphas[entity.index()] = alpha;
        }
    }
}

impl World {
    /// How many slots there are, in use or not.
    #[inline]
    pub fn entity_count(&self) -> usize {
        self.level.slots.count()
    }

    /// Whether a slot exists and is in use.
    #[inline(always)]
    pub fn is_in_use(&self, entity: Entity) -> bool {
        self.level.slots.in_use.get(entity.index()) == Some(&true)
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
            existing & !self.level.slots.free.word(word)
        })
    }

    /// Makes an entity with every field zero.
    #[doc(alias = "ED_Alloc")]
    pub fn spawn(&mut self) -> Result<Entity> {
        let rested = |entity: &Entity| {
            self.work.add(1);
            let freed_at = self.level.slots.freed_at[entity.index()];
            freed_at < FIRST_SEEN || self.level.time - f64::from(freed_at) > REST_SECONDS
        };
        let slots = &self.level.slots;
        let reusable = match &slots.queue {
            Some(queue) => queue.front().filter(rested),
            None => slots.free.iter_from(slots.reserved).find(rested),
        };
        self.work
            .add(self.entity_count() / 64 + self.game.program.entity_words() / 2);
        let entity = match reusable {
            Some(entity) => {
                self.level.slots.set_in_use(entity, true);
                self.clear_fields(entity);
                entity
            }
            None => self.add_slot()?,
        };
        self.run.entities_made = self.run.entities_made.wrapping_add(1);
        let numbers = &mut self.level.slots.serial_numbers;
        numbers.resize(numbers.len().max(entity.index() + 1), 0);
        numbers[entity.index()] = self.run.entities_made;
        Ok(entity)
    }

    /// Tells the entity that is in a slot, or was last, from every other that the run puts there,
    /// on any level. It is 0 for the world and the players, whose slots are theirs for good.
    pub fn serial_number(&self, entity: Entity) -> u32 {
        let number = self.level.slots.serial_numbers.get(entity.index());
        number.copied().unwrap_or(0)
    }

    /// Frees an entity's slot. Most of its fields stay as they are, and games do read them.
    #[doc(alias = "ED_Free")]
    pub fn remove(&mut self, entity: Entity) {
        let Some(freed_at) = self.level.slots.freed_at.get_mut(entity.index()) else {
            return;
        };
        *freed_at = self.level.time as f32;
        self.level.slots.set_in_use(entity, false);
        self.level.slots.set_alpha(entity, Alpha::DEFAULT);
        self.unlink(entity);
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
        self.level.vm.entities_mut().clear(entity);
        self.reindex_written();
    }

    /// Empties a slot, and leaves it in use or free with no rest.
    pub(crate) fn reset_slot(&mut self, entity: Entity, in_use: bool) {
        self.unlink(entity);
        self.level.slots.set_in_use(entity, in_use);
        self.clear_fields(entity);
    }

    /// Adds or drops slots at the end. Dropping is more than freeing: an entity in a slot that is
    /// added during a frame waits for the next one.
    pub(crate) fn set_slot_count(&mut self, count: usize) -> Result {
        while self.entity_count() < count {
            self.add_slot()?;
        }
        while self.entity_count() > count {
            let last = Entity(self.entity_count() as u32 - 1);
            self.remove(last);
            self.reset_slot(last, true);
            self.level.slots.freed_at.pop();
            self.level.slots.in_use.pop();
            self.level.slots.spare += 1;
        }
        Ok(())
    }

    pub(crate) fn add_slot(&mut self) -> Result<Entity> {
        if self.entity_count() >= self.level.slots.limit {
            return Err(self.lack_of_slots());
        }
        if self.level.slots.spare > 0 {
            let entity = Entity(self.entity_count() as u32);
            self.level.slots.spare -= 1;
            self.level.slots.push();
            self.clear_fields(entity);
            return Ok(entity);
        }
        let entity = self.level.vm.entities_mut().push()?;
        self.adopt_new_slots();
        Ok(entity)
    }

    #[cold]
    fn lack_of_slots(&self) -> Error {
        let (limit, most) = (self.level.slots.limit, self.profile.rules.max_entities);
        let has_more = |other: &EngineProfile| other.usual_entities() > limit;
        Error::refused(format!(
            "no free entity slots: all {limit} are in use; the cvar max_edicts allows up to {most} in this engine"
        ))
        .with_advice(self.game.engine_advice(has_more, "starts with more"))
    }

    /// Gives each of the machine's slots its place in the engine's own tables.
    pub(crate) fn adopt_new_slots(&mut self) {
        while self.entity_count() + self.level.slots.spare < self.level.vm.entities().count() {
            self.level.slots.push();
            self.level.area.grow();
            self.caches.grow();
        }
    }
}
