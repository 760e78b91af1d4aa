//! A shortcut through the loop over entities: those with nothing to do are not visited.
//!
//! After its turn, an entity whose next turn would change nothing sleeps until its `nextthink`.
//! Any write to it wakes it early. Waking is always safe, since the entity then just takes its
//! ordinary turn.

use std::ops::Range;

use qcvm_vm::Entity;

use crate::entity::bindings::field::*;
use crate::entity::bindings::{STANDARD_FIELD_WORDS, global};
use crate::entity::kinds::{Flags, MoveType};
use crate::entity::written::WriteFlag;
use crate::world::World;

const WORDS_IN_A_LINE: usize = 16;
const NEVER: f32 = f32::INFINITY;
const AT_ONCE: f32 = f32::NEG_INFINITY;
/// Below this, even the shortest frame still adds to a pusher's clock in double precision.
const MAX_CLOCK: f32 = 1e9;

#[derive(Clone, Debug, Default)]
pub(crate) struct Schedule {
    /// By slot: the time by which it must be awake.
    alarms: Vec<f32>,
}

impl Schedule {
    pub(crate) fn grow(&mut self) {
        self.alarms.push(AT_ONCE);
    }
}

impl World {
    #[inline]
    pub(super) fn wake_due_entities(&mut self) {
        let horizon = ((self.level.time + self.run.frame_time) as f32).next_up();
        let wake = |flags: &mut u8, alarm: &f32| {
            *flags |= u8::from(*alarm <= horizon) * WriteFlag::Physics as u8
        };
        // A fixed number at a time is what the compiler can do in one go.
        let wake_chunk = |flags: &mut [u8; 16], alarms: &[f32; 16]| {
            let mut woken = *flags;
            woken
                .iter_mut()
                .zip(alarms)
                .for_each(|(flags, alarm)| wake(flags, alarm));
            *flags = woken;
        };
        let alarms = &self.caches.schedule.alarms;
        let flags = self.level.vm.entities_mut().write_flags();
        match (flags.last_chunk_mut(), alarms.last_chunk()) {
            (Some(flags), Some(alarms)) => wake_chunk(flags, alarms),
            _ => flags
                .iter_mut()
                .zip(alarms)
                .for_each(|(flags, alarm)| wake(flags, alarm)),
        }
        for (flags, alarms) in flags.as_chunks_mut().0.iter_mut().zip(alarms.as_chunks().0) {
            wake_chunk(flags, alarms);
        }
    }

    #[inline(always)]
    pub(super) fn next_to_run(&mut self, mut slots: Range<usize>) -> Option<Entity> {
        if self.global(global::FORCE_RETOUCH) != 0.0 || !self.settings.shortcuts {
            return slots.next().map(|slot| Entity(slot as u32));
        }
        self.next_written(WriteFlag::Physics, slots)
    }

    /// Reads a word from each line of the cache that an entity's standard fields are in. A turn
    /// needs most of them, and would otherwise wait for one after another.
    #[inline(always)]
    pub(super) fn prefetch_fields(&self, entity: Entity) {
        let row = self.level.vm.entities().row(entity);
        let lines = (0..STANDARD_FIELD_WORDS as usize).step_by(WORDS_IN_A_LINE);
        std::hint::black_box(lines.fold(0, |sum, word| sum | row[word]));
    }

    /// Decides when an entity that has had its turn needs another. `settled` says that checking it
    /// for water has just changed nothing, and so would not again.
    #[inline(always)]
    pub(super) fn set_alarm(&mut self, entity: Entity, settled: bool) {
        self.caches.schedule.alarms[entity.index()] = self.alarm(entity, settled);
        self.forget_writes(WriteFlag::Physics, entity);
    }

    #[inline(always)]
    fn alarm(&self, entity: Entity, settled: bool) -> f32 {
        if !self.is_in_use(entity) {
            return NEVER;
        }
        if self.client_index(entity).is_some() {
            return AT_ONCE;
        }
        let next_think = self.get(entity, NEXT_THINK);
        let only_thinks = match self.get(entity, MOVE_TYPE) {
            MoveType::STEP => settled && self.get(entity, FLAGS).intersects(Flags::SUPPORTED),
            MoveType::NONE => true,
            MoveType::PUSH => {
                // A pusher's own clock runs only while it has a think ahead of it.
                let clock = self.get(entity, LOCAL_TIME);
                return if next_think <= clock && clock.abs() < MAX_CLOCK {
                    NEVER
                } else {
                    AT_ONCE
                };
            }
            MoveType::TOSS
            | MoveType::GIB
            | MoveType::BOUNCE
            | MoveType::FLY
            | MoveType::MISSILE => self.get(entity, FLAGS).contains(Flags::ON_GROUND),
            _ => false,
        };
        match only_thinks {
            true if next_think > 0.0 => next_think,
            true if next_think <= 0.0 => NEVER,
            _ => AT_ONCE,
        }
    }
}
