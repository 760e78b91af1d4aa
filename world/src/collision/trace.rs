//! Moving a box through the level and everything solid in it. Nothing here runs QuakeC.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};
use smallvec::SmallVec;

use super::shape::clip_to_box;
use super::{Bounds, Class, Trace};
use crate::bindings::field::*;
use crate::error::{Error, Result};
use crate::kinds::{Contents, Flags, MoveType, Solid};
use crate::world::World;

const MISSILE_RADIUS: f32 = 15.0;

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

struct Motion {
    start: Vec3,
    end: Vec3,
    mover: Bounds,
    against_monsters: Bounds,
    /// Around everywhere that the mover passes.
    swept: Bounds,
    ignored: Entity,
}

impl World {
    /// What a point of the level is in. Brush entities do not count.
    #[doc(alias = "SV_PointContents")]
    #[inline]
    pub fn contents(&self, point: Vec3) -> Contents {
        self.level.hulls.contents(point).without_current()
    }

    /// Moves a box from `start` to `end`. It passes through `ignored`, through that entity's owner,
    /// and through what that entity owns.
    #[doc(alias = "SV_Move")]
    pub fn trace(
        &self,
        start: Vec3,
        mins: Vec3,
        maxs: Vec3,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Result<Trace> {
        let mover = Bounds {
            min: mins,
            max: maxs,
        };
        let mut nearest = self.clip(Entity::WORLD, start, &mover, end)?;
        if nearest.all_solid {
            return Ok(nearest);
        }
        let against_monsters = match clipping {
            Clipping::Missile => Bounds::around(Vec3::ZERO, MISSILE_RADIUS),
            _ => mover,
        };
        let rising = end.cmpgt(start);
        let swept = Bounds {
            min: Vec3::select(rising, start, end) + against_monsters.min - 1.0,
            max: Vec3::select(rising, end, start) + against_monsters.max + 1.0,
        };
        let class = if clipping == Clipping::Brushes {
            Class::Brush
        } else {
            Class::Solid
        };
        let mut candidates = SmallVec::<[Entity; 512]>::new();
        self.area
            .each_touching(class, &swept, ignored, |entity| candidates.push(entity));
        if !candidates.is_empty() {
            let motion = Motion {
                start,
                end,
                mover,
                against_monsters,
                swept,
                ignored,
            };
            self.clip_to_candidates(&motion, &candidates, &mut nearest)?;
        }
        match self.area.misfiled_trigger(&swept, ignored) {
            Some(trigger) if !nearest.all_solid => Err(self.misplaced(
                trigger,
                "became a trigger while linked as a solid (trigger in clipping list); call \
                 setorigin or setsize after changing `solid`",
            )),
            _ => Ok(nearest),
        }
    }

    /// Moves a point from `start` to `end`.
    #[inline]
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
    #[inline]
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

    /// A miss changes nothing whenever it comes, so only the hits are put in the engine's order.
    #[doc(alias = "SV_ClipToLinks")]
    #[inline(never)]
    fn clip_to_candidates(
        &self,
        motion: &Motion,
        candidates: &[Entity],
        nearest: &mut Trace,
    ) -> Result {
        let ignored = motion.ignored;
        let (has_size, owner) = (self.get(ignored, SIZE).x != 0.0, self.get(ignored, OWNER));
        let mut hits = SmallVec::<[(u64, Trace); 64]>::new();
        for &entity in candidates {
            // Things with a size pass through things without one.
            if has_size && self.get(entity, SIZE).x == 0.0
                || entity == owner
                || self.get(entity, OWNER) == ignored
            {
                continue;
            }
            let monster = self.get(entity, FLAGS).contains(Flags::MONSTER);
            let mover = if monster {
                &motion.against_monsters
            } else {
                &motion.mover
            };
            let trace = self.clip(entity, motion.start, mover, motion.end)?;
            if trace.entity.is_some() {
                hits.extend(
                    self.area
                        .rank(entity, &motion.swept)
                        .map(|rank| (rank, trace)),
                );
            }
        }
        hits.sort_unstable_by_key(|&(rank, _)| rank);
        for (_, hit) in &hits {
            // Starting inside an entity wins even over a nearer hit.
            if !nearest.all_solid && (hit.start_solid || hit.fraction < nearest.fraction) {
                let start_solid = hit.start_solid || nearest.start_solid;
                *nearest = Trace {
                    start_solid,
                    ..*hit
                };
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn clip(&self, entity: Entity, start: Vec3, mover: &Bounds, end: Vec3) -> Result<Trace> {
        let origin = self.get(entity, ORIGIN);
        let mut trace = match self.brush(entity)? {
            Some(brush) => brush.clip(origin, start, mover, end),
            None => clip_to_box(&self.own_box(entity), origin, start, mover, end),
        };
        if trace.fraction < 1.0 || trace.start_solid {
            trace.entity = Some(entity);
        }
        Ok(trace)
    }

    /// The brush model that an entity collides as, or `None` if it collides as a box.
    #[inline(always)]
    fn brush(&self, entity: Entity) -> Result<Option<&super::Brush>> {
        if self.get(entity, SOLID) != Solid::BRUSH {
            return Ok(None);
        }
        if self.get(entity, MOVE_TYPE) != MoveType::PUSH {
            return Err(self.misplaced(entity, "is SOLID_BSP without MOVETYPE_PUSH"));
        }
        match self.precache.model(truncate(self.get(entity, MODEL_INDEX))) {
            Some(model) if model.brush.is_some() || model.missing => Ok(model.brush.as_ref()),
            _ => Err(self.misplaced(entity, "is SOLID_BSP, but its model is not a brush model")),
        }
    }

    #[cold]
    fn misplaced(&self, entity: Entity, problem: &str) -> Error {
        let Vec3 { x, y, z } = self.get(entity, ORIGIN);
        Error::refused(format!(
            "{} at '{x} {y} {z}' {problem}",
            self.describe(entity)
        ))
    }
}
