//! Moving a box through the level and everything solid in it. Nothing here runs QuakeC.

use glam::{Vec3, Vec3A};
use qcvm_vm::Entity;

use super::{Bounds, Class, Trace, lanes};
use crate::bindings::field::*;
use crate::error::Result;
use crate::fields::Fields;
use crate::kinds::{Contents, Flags, MoveType, Solid};
use crate::precache::LEVEL_MODEL;
use crate::world::World;
use crate::written::Purpose;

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

impl Motion {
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
        self.work.add(self.hulls.steps);
        self.hulls.contents(lanes(point)).without_current()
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
        let motion = Motion {
            start: lanes(start),
            end: lanes(end),
            mover: Bounds::new(mins, maxs),
            clipping,
            ignored,
        };
        let mut nearest = Trace::towards(end);
        self.sweep(&motion, &mut nearest)?;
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
        self.trace(
            start,
            self.get(entity, MINS),
            self.get(entity, MAXS),
            end,
            clipping,
            entity,
        )
    }

    /// Whether an entity is inside something solid.
    #[doc(alias = "SV_TestEntityPosition")]
    pub fn is_stuck(&self, entity: Entity) -> Result<bool> {
        let origin = self.get(entity, ORIGIN);
        Ok(self
            .trace_entity(entity, origin, origin, Clipping::Everything)?
            .start_solid)
    }

    #[inline(never)]
    fn sweep(&self, motion: &Motion, nearest: &mut Trace) -> Result {
        let quick = match self.is_level_in_place() {
            true => self
                .hulls
                .clip(motion.start, &motion.mover, motion.end, nearest),
            false => None,
        };
        match quick {
            Some(steps) => self.spend_few(steps + self.area.search_steps())?,
            None => self.clip_to_level(motion, nearest)?,
        }
        if nearest.all_solid {
            return Ok(());
        }
        self.clip_to_entities(motion, nearest)?;
        if self.area.has_misfiled_triggers() && !nearest.all_solid {
            return self.refuse_misfiled_trigger(motion);
        }
        Ok(())
    }

    /// Starts a trace afresh, with the level's whole tree.
    #[inline(never)]
    fn clip_to_level(&self, motion: &Motion, nearest: &mut Trace) -> Result {
        *nearest = Trace::towards(motion.end.into());
        self.clip(Entity::WORLD, motion, &motion.mover, nearest)?;
        self.spend_few(self.area.search_steps())
    }

    #[cold]
    fn refuse_misfiled_trigger(&self, motion: &Motion) -> Result {
        match self
            .area
            .misfiled_trigger(&motion.swept(), motion.ignored, &self.work)
        {
            Some(trigger) => Err(self.misplaced(
                trigger,
                "became a trigger while linked as a solid (trigger in clipping list); call \
                 setorigin or setsize after changing `solid`",
            )),
            None => Ok(()),
        }
    }

    /// Saves the traces of a tick from looking at the world entity, unless it is written to.
    #[inline(always)]
    pub(crate) fn check_level(&mut self) {
        if self.is_written(Purpose::Level, Entity::WORLD) && self.has_usual_level_fields() {
            self.forget_writes(Purpose::Level, Entity::WORLD);
        }
    }

    /// Whether the world entity is still as the engine made it. A game can move or remove even that.
    #[inline(always)]
    fn is_level_in_place(&self) -> bool {
        !self.is_written(Purpose::Level, Entity::WORLD) || self.has_usual_level_fields()
    }

    #[cold]
    fn has_usual_level_fields(&self) -> bool {
        let level = self.fields(Entity::WORLD);
        level.get(ORIGIN).to_array().map(f32::to_bits) == [0; 3]
            && level.get(SOLID) == Solid::BRUSH
            && level.get(MOVE_TYPE) == MoveType::PUSH
            && level.get(MODEL_INDEX) == LEVEL_MODEL as f32
    }
}
