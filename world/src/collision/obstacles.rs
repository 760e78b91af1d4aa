//! The part of a trace that meets entities.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};
use smallvec::SmallVec;

use super::box_index::BoxMatches;
use super::clearance::Line;
use super::shape::clip_to_box;
use super::trace::Motion;
use super::{Bounds, Brush, Trace};
use crate::entity::bindings::field::*;
use crate::entity::fields::Fields;
use crate::entity::kinds::{MoveType, Solid};
use crate::error::{Error, Result};
use crate::work::steps;
use crate::world::World;

pub(super) const MISFILED_TRIGGER: &str = "became a trigger while linked as a solid (trigger in \
    clipping list); call setorigin or setsize after changing `solid`";

type Candidates = SmallVec<[Entity; 512]>;

impl World {
    /// Shortens a trace that has been through the level.
    #[doc(alias = "SV_ClipToLinks")]
    #[inline(always)]
    pub(super) fn clip_to_entities(&self, motion: &Motion, nearest: &mut Trace) -> Result {
        let swept = motion.swept();
        let (found, steps) = self.level.area.find(motion.class(), &swept, motion.ignored);
        self.spend_few(steps)?;
        match (found.count(), found.few().and_then(|mut few| few.next())) {
            (0, _) => Ok(()),
            (1, Some(entity)) if self.is_clearly_missed_alone(entity, motion) => Ok(()),
            (1, Some(entity)) => self.clip_to_only(entity, motion, &swept, nearest),
            _ => self.clip_to_several(found, motion, &swept, nearest),
        }
    }

    #[inline(never)]
    fn is_clearly_missed_alone(&self, entity: Entity, motion: &Motion) -> bool {
        self.is_clearly_missed(entity, motion, &Line::new(motion.start, motion.end))
    }

    #[inline(never)]
    fn clip_to_only(
        &self,
        entity: Entity,
        motion: &Motion,
        swept: &Bounds,
        nearest: &mut Trace,
    ) -> Result {
        let mut hit = Trace::towards(motion.end.into());
        self.clip_to_entity(entity, motion, &mut hit)?;
        if hit.entity.is_some() && self.level.area.rank_among(entity, swept, true).is_some() {
            nearest.merge(&hit);
        }
        Ok(())
    }

    #[inline(never)]
    fn clip_to_several(
        &self,
        found: BoxMatches,
        motion: &Motion,
        swept: &Bounds,
        nearest: &mut Trace,
    ) -> Result {
        let mut candidates = Candidates::new();
        self.level
            .area
            .each_found(found, motion.class(), swept, motion.ignored, |entity| {
                candidates.push(entity)
            });
        // All are filtered first, without a branch on the outcome, so that their fields are fetched
        // together.
        let (candidates, line, mut kept) =
            (&mut *candidates, Line::new(motion.start, motion.end), 0);
        for place in 0..candidates.len() {
            candidates[kept] = candidates[place];
            kept += usize::from(!self.is_clearly_missed(candidates[place], motion, &line));
        }
        match &candidates[..kept] {
            [] => Ok(()),
            &[entity] => self.clip_to_only(entity, motion, swept, nearest),
            several => self.clip_in_order(several, motion, swept, nearest),
        }
    }

    /// A miss changes nothing whenever it comes, so only the hits are put in the engine's order.
    #[inline(never)]
    fn clip_in_order(
        &self,
        candidates: &[Entity],
        motion: &Motion,
        swept: &Bounds,
        nearest: &mut Trace,
    ) -> Result {
        let mut hits = SmallVec::<[(u64, Trace); 64]>::new();
        for &entity in candidates {
            let mut hit = Trace::towards(motion.end.into());
            self.clip_to_entity(entity, motion, &mut hit)?;
            if hit.entity.is_some()
                && let Some(rank) = self.level.area.rank(entity, swept)
            {
                hits.push((rank, hit));
            }
        }
        hits.sort_unstable_by_key(|&(rank, _)| rank);
        hits.iter().for_each(|(_, hit)| nearest.merge(hit));
        Ok(())
    }

    #[inline(always)]
    fn is_clearly_missed(&self, entity: Entity, motion: &Motion, line: &Line) -> bool {
        let obstacle = self.fields(entity);
        let (origin, mover) = (obstacle.settled(ORIGIN), motion.box_against(obstacle));
        let (bounds, offset) = match self.brush(obstacle) {
            Ok(Some(brush)) => brush.solid_bounds(origin, mover),
            Ok(None) => (grown_box(obstacle, mover), origin),
            Err(_) => return false,
        };
        line.misses(&bounds, offset) & self.settings.shortcuts
    }

    #[inline(never)]
    fn clip_to_entity(&self, entity: Entity, motion: &Motion, trace: &mut Trace) -> Result {
        let (ignored, obstacle) = (self.fields(motion.ignored), self.fields(entity));
        // Things with a size pass through things without one.
        let slips_through = ignored.get(SIZE).x != 0.0 && obstacle.get(SIZE).x == 0.0;
        if slips_through || ignored.get(OWNER) == entity || obstacle.get(OWNER) == motion.ignored {
            return Ok(());
        }
        self.clip(entity, motion, motion.box_against(obstacle), trace)?;
        self.spend_few(steps::CANDIDATE)
    }

    #[inline(always)]
    pub(super) fn clip(
        &self,
        entity: Entity,
        motion: &Motion,
        mover: &Bounds,
        trace: &mut Trace,
    ) -> Result {
        let obstacle = self.fields(entity);
        let origin = obstacle.settled(ORIGIN);
        match self
            .brush(obstacle)
            .map_err(|problem| self.solidity_error(entity, problem))?
        {
            Some(brush) => brush.clip(origin, motion.start, mover, motion.end, trace, &self.work),
            None => clip_to_box(
                &grown_box(obstacle, mover),
                origin,
                motion.start,
                motion.end,
                trace,
            ),
        }
        trace.set_entity_if_hit(entity);
        Ok(())
    }

    /// The brush model that an entity collides as, or `None` if it collides as a box.
    #[inline(always)]
    fn brush(&self, obstacle: Fields<'_>) -> std::result::Result<Option<&Brush>, &'static str> {
        if obstacle.get(SOLID) != Solid::BRUSH {
            return Ok(None);
        }
        if obstacle.get(MOVE_TYPE) != MoveType::PUSH {
            return Err("is SOLID_BSP without MOVETYPE_PUSH");
        }
        match self
            .level
            .precache
            .model(truncate(obstacle.get(MODEL_INDEX)))
        {
            Some(model) if model.brush.is_some() || model.is_missing_brush => {
                Ok(model.brush.as_ref())
            }
            _ => Err("is SOLID_BSP, but its model is not a brush model"),
        }
    }

    /// The error that a trace would give if it came near this entity.
    pub fn solidity_fault(&self, entity: Entity) -> Option<Error> {
        let problem = match self.level.area.is_misfiled(entity) {
            true => MISFILED_TRIGGER,
            false if self.level.area.is_linked_as_brush(entity) => {
                self.brush(self.fields(entity)).err()?
            }
            false => return None,
        };
        Some(self.solidity_error(entity, problem))
    }

    #[cold]
    pub(super) fn solidity_error(&self, entity: Entity, problem: &str) -> Error {
        let Vec3 { x, y, z } = self.get(entity, ORIGIN);
        Error::refused(format!(
            "{} at '{x} {y} {z}' {problem}",
            self.describe(entity)
        ))
    }
}

/// An entity's box, grown so that the mover can be taken for a point.
#[inline(always)]
fn grown_box(obstacle: Fields<'_>, mover: &Bounds) -> Bounds {
    let own = obstacle.own_box();
    Bounds {
        min: own.min - mover.max,
        max: own.max - mover.min,
    }
}
