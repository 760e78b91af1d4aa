//! Moving a box through the level and everything solid in it. Nothing here runs QuakeC.

use glam::{Vec3, Vec3A};
use qcvm_vm::{Entity, truncate};
use smallvec::SmallVec;

use super::shape::clip_to_box;
use super::{Bounds, Brush, Class, Trace, clearance, lanes};
use crate::bindings::field::*;
use crate::error::{Error, Result};
use crate::kinds::{Contents, Flags, MoveType, Solid};

use crate::precache::LEVEL_MODEL;
use crate::work::steps;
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

struct Motion {
    start: Vec3A,
    end: Vec3A,
    mover: Bounds,
    clipping: Clipping,
    ignored: Entity,
}

impl Motion {
    #[inline(always)]
    fn box_against_monsters(&self) -> &Bounds {
        if self.clipping == Clipping::Missile {
            &MISSILE_BOX
        } else {
            &self.mover
        }
    }

    /// Around everywhere that the mover passes.
    #[inline(always)]
    fn swept(&self) -> Bounds {
        let (rising, mover) = (self.end.cmpgt(self.start), self.box_against_monsters());
        let bounds = Bounds {
            min: Vec3A::select(rising, self.start, self.end) + mover.min,
            max: Vec3A::select(rising, self.end, self.start) + mover.max,
        };
        bounds.widened(Vec3A::ONE)
    }
}

impl World {
    /// What a point of the level is in. Brush entities do not count.
    #[doc(alias = "SV_PointContents")]
    #[inline]
    pub fn contents(&self, point: Vec3) -> Contents {
        self.work.add(self.level.hulls.steps);
        self.level.hulls.contents(lanes(point)).without_current()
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
        // Both searches come before the descent, so that the processor waits for them together.
        let vicinity = self
            .level
            .hulls
            .vicinity(motion.start, &motion.mover, motion.end);
        let swept = motion.swept();
        let class = if motion.clipping == Clipping::Brushes {
            Class::Brush
        } else {
            Class::Solid
        };
        let mut candidates = SmallVec::<[Entity; 512]>::new();
        let searched = self
            .area
            .each_touching(class, &swept, motion.ignored, |entity| {
                candidates.push(entity)
            });
        self.spend(searched + candidates.len() * steps::CANDIDATE)?;

        if self.is_level_in_place()
            && vicinity.is_some_and(|near| near.clip(motion.start, motion.end, nearest, &self.work))
        {
            nearest.entity =
                (nearest.fraction < 1.0 || nearest.start_solid).then_some(Entity::WORLD);
        } else {
            self.clip(Entity::WORLD, motion, &motion.mover, nearest)?;
        }
        if nearest.all_solid {
            return Ok(());
        }
        if !candidates.is_empty() {
            self.clip_to_entities(motion, &mut candidates, &swept, nearest)?;
        }
        match self
            .area
            .misfiled_trigger(&swept, motion.ignored, &self.work)
        {
            Some(trigger) if !nearest.all_solid => Err(self.misplaced(
                trigger,
                "became a trigger while linked as a solid (trigger in clipping list); call \
                 setorigin or setsize after changing `solid`",
            )),
            _ => Ok(()),
        }
    }

    /// Whether the world entity is still as the engine made it. A game can move or remove even that.
    #[inline(always)]
    fn is_level_in_place(&self) -> bool {
        let world = Entity::WORLD;
        let Vec3 { x, y, z } = self.get(world, ORIGIN);
        let found = [
            x,
            y,
            z,
            self.get(world, SOLID).0,
            self.get(world, MOVE_TYPE).0,
            self.get(world, MODEL_INDEX),
        ];
        let usual = [
            0.0,
            0.0,
            0.0,
            Solid::BRUSH.0,
            MoveType::PUSH.0,
            LEVEL_MODEL as f32,
        ];
        found
            .into_iter()
            .zip(usual)
            .all(|(found, usual)| found.to_bits() == usual.to_bits())
    }

    /// A miss changes nothing whenever it comes, so only the hits are put in the engine's order.
    #[doc(alias = "SV_ClipToLinks")]
    #[inline(never)]
    fn clip_to_entities(
        &self,
        motion: &Motion,
        candidates: &mut [Entity],
        swept: &Bounds,
        nearest: &mut Trace,
    ) -> Result {
        // All are sifted first, without branches, so that their fields are fetched together.
        let mut kept = 0;
        for place in 0..candidates.len() {
            candidates[kept] = candidates[place];
            kept += usize::from(!self.is_clearly_missed(candidates[place], motion));
        }
        let mut hits = SmallVec::<[(u64, Trace); 64]>::new();
        for &entity in &candidates[..kept] {
            let mut trace = Trace::towards(motion.end.into());
            self.spend(steps::CANDIDATE)?;
            self.clip_to_entity(entity, motion, &mut trace)?;
            if trace.entity.is_some()
                && let Some(rank) = self.area.rank(entity, swept)
            {
                hits.push((rank, trace));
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
    fn box_against<'a>(&self, entity: Entity, motion: &'a Motion) -> &'a Bounds {
        let fattened = motion.clipping == Clipping::Missile
            && self.get(entity, FLAGS).contains(Flags::MONSTER);
        if fattened {
            &MISSILE_BOX
        } else {
            &motion.mover
        }
    }

    #[inline(always)]
    fn is_clearly_missed(&self, entity: Entity, motion: &Motion) -> bool {
        let origin = lanes(self.get(entity, ORIGIN));
        let bounds = self.grown_box(entity, self.box_against(entity, motion));
        self.settings.shortcuts
            & (self.get(entity, SOLID) != Solid::BRUSH)
            & clearance::misses(&bounds, motion.start - origin, motion.end - origin)
    }

    #[inline(always)]
    fn clip_to_entity(&self, entity: Entity, motion: &Motion, trace: &mut Trace) -> Result {
        let ignored = motion.ignored;
        // Things with a size pass through things without one.
        let slips_through = self.get(ignored, SIZE).x != 0.0 && self.get(entity, SIZE).x == 0.0;
        if slips_through || self.get(ignored, OWNER) == entity || self.get(entity, OWNER) == ignored
        {
            return Ok(());
        }
        self.clip(entity, motion, self.box_against(entity, motion), trace)
    }

    /// An entity's box, grown so that the mover can be taken for a point.
    #[inline(always)]
    fn grown_box(&self, entity: Entity, mover: &Bounds) -> Bounds {
        let own = self.own_box(entity);
        Bounds {
            min: own.min - mover.max,
            max: own.max - mover.min,
        }
    }

    #[inline(never)]
    fn clip(&self, entity: Entity, motion: &Motion, mover: &Bounds, trace: &mut Trace) -> Result {
        let origin = lanes(self.get(entity, ORIGIN));
        match self.brush(entity)? {
            Some(brush) => brush.clip(origin, motion.start, mover, motion.end, trace, &self.work),
            None => clip_to_box(
                &self.grown_box(entity, mover),
                origin,
                motion.start,
                motion.end,
                trace,
            ),
        }
        if trace.fraction < 1.0 || trace.start_solid {
            trace.entity = Some(entity);
        }
        Ok(())
    }

    /// The brush model that an entity collides as, or `None` if it collides as a box.
    #[inline(always)]
    fn brush(&self, entity: Entity) -> Result<Option<&Brush>> {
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
