//! What a world keeps only to save time. All of it follows from the rest of the world.

use std::sync::Arc;

use glam::Vec3;
use qcvm_vm::Entity;

use super::assets::LoadedMap;
use crate::client::PitchCache;
use crate::collision::{Hulls, LastLine, Patches};
use crate::entity::bit_set::BitSet;
use crate::math::Trigonometry;
use crate::physics::{Riders, Schedule};
use crate::world::World;

#[derive(Clone, Debug)]
pub(crate) struct Caches {
    /// A copy of the map's, which saves a pointer load in each trace.
    pub(crate) hulls: Arc<Hulls>,
    pub(crate) patches: Patches,
    pub(crate) last_line: LastLine,
    pub(crate) schedule: Schedule,
    pub(crate) riders: Riders,
    /// The entities whose `effects` change at the end of the tick.
    pub(crate) flashing: BitSet,
    /// By entity: where its eyes last were, and in which leaf. Most monsters stand still.
    pub(crate) eye_leaves: Vec<Option<(Vec3, u32)>>,
    pub(crate) pitch_cache: PitchCache,
    pub(crate) trigonometry: Trigonometry,

    // Working space, kept so that a tick allocates nothing.
    pub(crate) pending_touches: Vec<(u64, Entity)>,
    pub(crate) pushed: Vec<(Entity, Vec3)>,
}

impl Caches {
    /// Caches for a level that has no entity slots yet.
    pub(crate) fn new(map: &LoadedMap) -> Self {
        Self {
            hulls: map.hulls.clone(),
            patches: Patches::default(),
            last_line: LastLine::default(),
            schedule: Schedule::default(),
            riders: Riders::default(),
            flashing: BitSet::default(),
            eye_leaves: Vec::new(),
            pitch_cache: PitchCache::default(),
            trigonometry: Trigonometry::default(),
            pending_touches: Vec::new(),
            pushed: Vec::new(),
        }
    }

    /// A copy with other patches.
    pub(crate) fn with_patches(&self, patches: Patches) -> Self {
        Self {
            hulls: self.hulls.clone(),
            patches,
            last_line: self.last_line.clone(),
            schedule: self.schedule.clone(),
            riders: self.riders.clone(),
            flashing: self.flashing.clone(),
            eye_leaves: self.eye_leaves.clone(),
            pitch_cache: self.pitch_cache.clone(),
            trigonometry: self.trigonometry.clone(),
            pending_touches: self.pending_touches.clone(),
            pushed: self.pushed.clone(),
        }
    }

    /// Makes room for the next entity slot.
    pub(crate) fn grow(&mut self) {
        self.patches.grow();
        self.schedule.grow();
    }
}

impl World {
    /// Drops the caches and makes them again from the rest of the world. Between ticks this changes
    /// no result, which is what tests call it to show.
    #[doc(hidden)]
    pub fn rebuild_caches(&mut self) {
        self.caches = Caches::new(&self.level.map);
        (0..self.level.vm.entities().count()).for_each(|_| self.caches.grow());
        for entity in (0..self.entity_count() as u32).map(Entity) {
            self.note_ground(entity);
            self.note_effects(entity);
        }
    }
}
