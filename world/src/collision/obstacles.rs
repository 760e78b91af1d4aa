//! The part of a trace that meets entities.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};
use smallvec::SmallVec;

use super::box_index::Group;
use super::clearance::Line;
use super::shape::clip_to_box;
use super::trace::Motion;
use super::{Bounds, Brush, Trace, lanes};
use crate::bindings::field::*;
use crate::error::{Error, Result};
use crate::fields::Fields;
use crate::kinds::{MoveType, Solid};
use crate::work::steps;
use crate::world::World;

/// What a trace has run into, each with room for its rank. A miss changes nothing whenever it
/// comes, so only these are put in the engine's order.
type Hits = SmallVec<[(u64, Trace); 64]>;

impl World {
    /// Shortens a trace that has been through the level.
    #[doc(alias = "SV_ClipToLinks")]
    #[inline(always)]
    pub(super) fn clip_to_entities(&self, motion: &Motion, nearest: &mut Trace) -> Result {
        let swept = motion.swept();
        let mut groups = self.area.near(motion.class(), &swept, motion.ignored);
        match groups.next() {
            Some(first) => self.clip_to_groups(motion, &{ swept }, first, &mut { groups }, nearest),
            None => Ok(()),
        }
    }

    #[inline(never)]
    fn clip_to_groups<'a>(
        &self,
        motion: &Motion,
        swept: &Bounds,
        first: Group<'a>,
        others: &mut impl Iterator<Item = Group<'a>>,
        nearest: &mut Trace,
    ) -> Result {
        let (mut hits, line) = (Hits::new(), Line::new(motion.start, motion.end));
        let mut next = Some(first);
        while let Some(group) = next {
            let mut steps = steps::GROUP;
            for entity in group.touching(swept) {
                steps += steps::CANDIDATE;
                if !self.is_clearly_missed(entity, motion, &line) {
                    self.clip_to_entity(entity, motion, &mut hits)?;
                }
            }
            self.spend_few(steps)?;
            next = others.next();
        }
        if !hits.is_empty() {
            self.take_hits(&mut hits, swept, nearest);
        }
        Ok(())
    }

    #[inline(always)]
    fn take_hits(&self, hits: &mut [(u64, Trace)], swept: &Bounds, nearest: &mut Trace) {
        const UNREACHED: u64 = u64::MAX;
        let is_alone = hits.len() == 1;
        for (rank, hit) in &mut *hits {
            let entity = hit.entity.unwrap_or_default();
            *rank = self
                .area
                .rank_among(entity, swept, is_alone)
                .unwrap_or(UNREACHED);
        }
        hits.sort_unstable_by_key(|&(rank, _)| rank);
        for (_, hit) in hits.iter().filter(|&&(rank, _)| rank != UNREACHED) {
            // Starting inside an entity wins even over a nearer hit.
            if !nearest.all_solid && (hit.start_solid || hit.fraction < nearest.fraction) {
                let was_start_solid = nearest.start_solid;
                *nearest = *hit;
                nearest.start_solid |= was_start_solid;
            }
        }
    }

    #[inline(always)]
    fn is_clearly_missed(&self, entity: Entity, motion: &Motion, line: &Line) -> bool {
        let obstacle = self.fields(entity);
        let (origin, mover) = (lanes(obstacle.get(ORIGIN)), motion.box_against(obstacle));
        let (bounds, offset) = match self.brush(obstacle) {
            Ok(Some(brush)) => brush.solid_bounds(origin, mover),
            Ok(None) => (grown_box(obstacle, mover), origin),
            Err(_) => return false,
        };
        line.misses(&bounds, offset) && self.settings.shortcuts
    }

    #[inline(never)]
    fn clip_to_entity(&self, entity: Entity, motion: &Motion, hits: &mut Hits) -> Result {
        let (ignored, obstacle) = (self.fields(motion.ignored), self.fields(entity));
        // Things with a size pass through things without one.
        let slips_through = ignored.get(SIZE).x != 0.0 && obstacle.get(SIZE).x == 0.0;
        if slips_through || ignored.get(OWNER) == entity || obstacle.get(OWNER) == motion.ignored {
            return Ok(());
        }
        let mut trace = Trace::towards(motion.end.into());
        self.clip(entity, motion, motion.box_against(obstacle), &mut trace)?;
        if trace.entity.is_some() {
            hits.push((0, trace));
        }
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
        let origin = lanes(obstacle.get(ORIGIN));
        match self
            .brush(obstacle)
            .map_err(|problem| self.misplaced(entity, problem))?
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
        trace.blame(entity);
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
        match self.precache.model(truncate(obstacle.get(MODEL_INDEX))) {
            Some(model) if model.brush.is_some() || model.missing => Ok(model.brush.as_ref()),
            _ => Err("is SOLID_BSP, but its model is not a brush model"),
        }
    }

    #[cold]
    pub(super) fn misplaced(&self, entity: Entity, problem: &str) -> Error {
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
