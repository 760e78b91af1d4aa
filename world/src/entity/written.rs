//! Finding the entities that have been written to since some part of the engine last looked.
//!
//! The machine sets a byte of flags on any write to an entity. Each reader owns one bit of it.

use std::ops::Range;

use qcvm_vm::Entity;

use crate::world::World;

#[derive(Clone, Copy)]
pub(crate) enum WriteFlag {
    /// It may have something to do in the next frame.
    Physics = 1,
    /// The world entity may no longer be as the engine made it.
    Level = 2,
    /// [`World::take_written`] has yet to name it.
    Host = 4,
}

impl World {
    /// Appends the slots that may have been written to since this was last called, in order. At
    /// first, and on each new level, that is all of them.
    pub fn take_written(&mut self, written: &mut Vec<Entity>) {
        let mut slots = 0..self.level.vm.entities().count();
        while let Some(entity) = self.next_written(WriteFlag::Host, slots.clone()) {
            self.forget_writes(WriteFlag::Host, entity);
            written.push(entity);
            slots.start = entity.index() + 1;
        }
    }

    /// The first of these slots that is flagged, found sixteen at a time.
    #[inline(always)]
    pub(crate) fn next_written(&mut self, flag: WriteFlag, slots: Range<usize>) -> Option<Entity> {
        let flagged =
            |chunk: &[u8; 16]| u128::from_le_bytes(*chunk) & u128::from_le_bytes([flag as u8; 16]);
        let first_of = |flagged: u128, at: usize| Entity(at as u32 + flagged.trailing_zeros() / 8);
        let (flags, mut at) = (
            self.level
                .vm
                .entities_mut()
                .write_flags()
                .get(..slots.end)?,
            slots.start,
        );
        while let Some(chunk) = flags.get(at..)?.first_chunk() {
            if flagged(chunk) != 0 {
                return Some(first_of(flagged(chunk), at));
            }
            at += 16;
        }
        match flags.last_chunk() {
            Some(last) if flagged(last) == 0 => None,
            _ => (at..flags.len())
                .find(|&slot| flags[slot] & flag as u8 != 0)
                .map(|slot| Entity(slot as u32)),
        }
    }

    #[inline(always)]
    pub(crate) fn forget_writes(&mut self, flag: WriteFlag, entity: Entity) {
        self.level.vm.entities_mut().write_flags()[entity.index()] &= !(flag as u8);
    }

    #[inline(always)]
    pub(crate) fn is_written(&self, flag: WriteFlag, entity: Entity) -> bool {
        self.level.vm.entities().write_flags_of(entity) & flag as u8 != 0
    }
}
