//! Moving a box through the level and everything solid in it. Nothing here runs QuakeC.

use glam::{Vec3, Vec3A};
use qcvm_vm::Entity;

use super::obstacles::MISFILED_TRIGGER;
use super::{Bounds, Class, Trace, lanes};
use crate::entity::bindings::field::*;
use crate::entity::fields::Fields;
use crate::entity::kinds::{Contents, Flags};
use crate::error::Result;
use crate::world::World;

const MISSILE_BOX: Bounds = Bounds::cube(15.0);

/// What a trace can hit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Clipping {
    /// Everything solid.
    Everything,
    /// Only the level and brush models.
    Brushes,
    /// Everything solid, and monsters from further away.
    Missile,
}

pub(super) struct Motion {
    pub(super) start: Vec3A,
    pub(super) end: Vec3A,
    mover: Bounds,
    clipping: Clipping,
    pub(super) ignored: Entity,
}

/// What a sweep tries a motion against.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Parts {
    Level,
    /// The trace has been through the level already.
    Entities,
    Both,
}

impl Motion {
    #[inline(always)]
    pub(super) fn new(
        start: Vec3,
        mover: Bounds,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Self {
        Self {
            start: lanes(start),
            end: lanes(end),
            mover,
            clipping,
            ignored,
        }
    }

    #[inline(always)]
    pub(super) fn box_against(&self, obstacle: Fields<'_>) -> &Bounds {
        if self.clipping == Clipping::Missile && obstacle.get(FLAGS).contains(Flags::MONSTER) {
            &MISSILE_BOX
        } else {
            &self.mover
        }
    }

    /// Of the entities that the mover may meet.
    #[inline(always)]
    pub(super) fn class(&self) -> Class {
        match self.clipping {
            Clipping::Brushes => Class::Brush,
            _ => Class::Solid,
        }
    }

    /// Around everywhere that the mover passes.
    #[inline(always)]
    pub(super) fn swept(&self) -> Bounds {
        let mut mover = &self.mover;
        if self.clipping == Clipping::Missile {
            std::hint::cold_path();
            mover = &MISSILE_BOX;
        }
        let bounds = Bounds {
            min: Vec3A::select(self.start.cmplt(self.end), self.start, self.end) + mover.min,
            max: Vec3A::select(self.end.cmpgt(self.start), self.end, self.start) + mover.max,
        };
        bounds.widened(Vec3A::ONE)
    }
}

impl World {
    /// What a point of the level is in. Brush entities do not count.
    #[doc(alias = "SV_PointContents")]
    #[inline]
    pub fn contents(&self, point: Vec3) -> Contents {
        self.work.add(self.caches.hulls.steps);
        self.caches.hulls.contents(lanes(point)).without_current()
    }

    /// Moves a box from `start` to `end`. It passes through `ignored`, through that entity's owner,
    /// and through what that entity owns.
    #[doc(alias = "SV_Move")]
    #[inline(always)]
    pub fn trace(
        &self,
        start: Vec3,
        mins: Vec3,
        maxs: Vec3,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Result<Trace> {
        self.trace_box(start, Bounds::new(mins, maxs), end, clipping, ignored)
    }

    #[inline(always)]
    fn trace_box(
        &self,
        start: Vec3,
        mover: Bounds,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Result<Trace> {
        let motion = Motion::new(start, mover, end, clipping, ignored);
        let mut nearest = Trace::towards(end);
        self.sweep(&motion, &mut nearest, Parts::Both)?;
        Ok(nearest)
    }

    /// Moves a point from `start` to `end`.
    #[inline(always)]
    pub fn trace_line(
        &self,
        start: Vec3,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Result<Trace> {
        self.trace(start, Vec3::ZERO, Vec3::ZERO, end, clipping, ignored)
    }

    /// Moves an entity's own box from `start` to `end`, without moving the entity.
    #[inline(always)]
    pub(crate) fn trace_entity(
        &self,
        entity: Entity,
        start: Vec3,
        end: Vec3,
        clipping: Clipping,
    ) -> Result<Trace> {
        self.trace_box(start, self.own_box(entity), end, clipping, entity)
    }

    /// Whether an entity is inside something solid.
    #[doc(alias = "SV_TestEntityPosition")]
    pub(crate) fn is_stuck(&self, entity: Entity) -> Result<bool> {
        let origin = self.get(entity, ORIGIN);
        Ok(self
            .trace_entity(entity, origin, origin, Clipping::Everything)?
            .start_solid)
    }

    /// Moves a point where [the level's shortcuts apply](Self::can_use_level_shortcuts) and no
    /// brush entity is near.
    #[inline(always)]
    pub(crate) fn trace_level(&self, start: Vec3, end: Vec3) -> Result<Trace> {
        let motion = Motion::new(start, Bounds::POINT, end, Clipping::Brushes, Entity::WORLD);
        let mut nearest = Trace::towards(end);
        self.sweep(&motion, &mut nearest, Parts::Level)?;
        Ok(nearest)
    }

    #[inline(never)]
    pub(super) fn sweep(&self, motion: &Motion, nearest: &mut Trace, parts: Parts) -> Result {
        if parts != Parts::Entities {
            let quick = match self.is_level_in_place() {
                true => self
                    .caches
                    .hulls
                    .clip(motion.start, &motion.mover, motion.end, nearest),
                false => None,
            };
            match quick {
                Some(steps) => self.spend_few(steps)?,
                None => self.clip_to_level(motion, nearest)?,
            }
        }
        if nearest.all_solid || parts == Parts::Level {
            return Ok(());
        }
        self.clip_to_entities(motion, nearest)?;
        if self.level.area.has_misfiled_triggers() && !nearest.all_solid {
            return self.refuse_misfiled_trigger(motion);
        }
        Ok(())
    }

    /// Takes the level for the entity that it is.
    #[cold]
    #[inline(never)]
    fn clip_to_level(&self, motion: &Motion, nearest: &mut Trace) -> Result {
        self.clip(Entity::WORLD, motion, &motion.mover, nearest)?;
        self.spend_few(0)
    }

    #[cold]
    fn refuse_misfiled_trigger(&self, motion: &Motion) -> Result {
        match self
            .level
            .area
            .misfiled_trigger(&motion.swept(), motion.ignored, &self.work)
        {
            Some(trigger) => Err(self.solidity_error(trigger, MISFILED_TRIGGER)),
            None => Ok(()),
        }
    }
}
