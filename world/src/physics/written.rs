//! Finding the entities that have been written to since some part of the engine last looked.
//!
//! The machine sets a byte of flags on any write to an entity. Each purpose owns one bit of it.

use std::ops::Range;

use qcvm_vm::Entity;

use crate::world::World;

#[derive(Clone, Copy)]
pub(super) enum Purpose {
    /// It may have something to do in the next frame.
    Physics = 1,

    /// It may have got on or off a lift.
    Riding = 2,
}

impl World {
    /// The first of these slots that is flagged, found sixteen at a time.
    #[inline(always)]
    pub(super) fn next_written(&mut self, purpose: Purpose, slots: Range<usize>) -> Option<Entity> {
        let mask = u128::from_le_bytes([purpose as u8; 16]);
        let mut at = slots.start;
        let mut rest = self.vm.entities_mut().write_flags().get(slots)?;
        while let Some((chunk, later)) = rest.split_first_chunk() {
            let flagged = u128::from_le_bytes(*chunk) & mask;
            if flagged != 0 {
                return Some(Entity(at as u32 + flagged.trailing_zeros() / 8));
            }
            (at, rest) = (at + 16, later);
        }
        let place = rest.iter().position(|flags| flags & purpose as u8 != 0)?;
        Some(Entity((at + place) as u32))
    }

    #[inline(always)]
    pub(super) fn forget_writes(&mut self, purpose: Purpose, entity: Entity) {
        self.vm.entities_mut().write_flags()[entity.index()] &= !(purpose as u8);
    }

    /// Visits each flagged entity, in use or not, and clears its flag.
    #[inline(always)]
    pub(super) fn each_written(
        &mut self,
        purpose: Purpose,
        mut visit: impl FnMut(&mut Self, Entity),
    ) {
        let (mut first, end) = (0, self.entity_count());
        while let Some(entity) = self.next_written(purpose, first..end) {
            visit(self, entity);
            self.forget_writes(purpose, entity);
            first = entity.index() + 1;
        }
    }
}
