//! The goals of a route, as advice for a search that is to find a shorter one.
//!
//! A step is essential if it set off something that a later step relied on. The search heads for
//! the next essential goal, and takes the others only where it cannot get there directly.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};

use super::archive::Step;
use super::level::Goal;
use super::player::Act;
use super::space::length;
use crate::check::logic::Logic;

/// A player who is this near to where they have been has gone in a loop. Height counts for more.
const SAME_PLACE: f32 = 160.0;
const SHAPE_OF_A_PLACE: Vec3 = Vec3::new(1.0, 1.0, 4.0);

/// Goals, best first, each with how many of the guide's it would make done.
pub(super) type Advice = Vec<(Goal, usize)>;

#[derive(Debug, Default)]
pub(super) struct Guide {
    /// Each with whether it is essential.
    goals: Vec<(Goal, bool)>,
}

/// Something that the player of a route touched or shot.
struct Switch {
    first_step: usize,
    consequences: BTreeSet<Entity>,
    /// Whether a later step relies on it, with no use of it in between.
    is_needed: bool,
}

impl Guide {
    /// The steps come last first. A cautious guide keeps all that sets anything off, since a level
    /// can need more than open doors.
    pub(super) fn new<'a>(
        steps: impl Iterator<Item = &'a Step>,
        logic: &Logic,
        is_cautious: bool,
    ) -> Self {
        let mut steps = Vec::from_iter(steps);
        steps.reverse();
        let mut firsts = BTreeMap::new();
        for (index, step) in steps.iter().enumerate() {
            for deed in &step.deeds {
                firsts.entry(deed.entity).or_insert_with(|| Switch {
                    first_step: index,
                    consequences: logic.consequences(deed.entity),
                    is_needed: logic.key_given_by(deed.entity).is_some(),
                });
            }
        }
        let mut goals = Vec::new();
        while let Some(&latest) = steps.last() {
            // A loop is left out if nothing that is needed was done in it for the first time.
            let needed = firsts
                .values()
                .filter(|it| it.is_needed && it.first_step < steps.len());
            let earliest = needed.map(|it| it.first_step).max().unwrap_or_default();
            let is_back =
                |step: &&Step| length((step.end - latest.end) * SHAPE_OF_A_PLACE) < SAME_PLACE;
            let closing = steps[earliest..].iter().position(is_back);
            if let Some(index) = closing.filter(|_| !goals.is_empty() && !is_cautious) {
                steps.truncate(earliest + index + 1);
            }
            let Some(step) = steps.pop() else { break };
            for switch in firsts.values_mut() {
                switch.is_needed |= step
                    .relied_on
                    .iter()
                    .any(|it| switch.consequences.contains(it));
            }
            goals.push((step.goal, goals.is_empty()));
            for deed in step.deeds.iter().rev() {
                let is_needed = firsts
                    .get_mut(&deed.entity)
                    .is_some_and(|it| std::mem::take(&mut it.is_needed));
                let goal = match deed.act {
                    Act::Shot => Goal::Shoot(deed.entity),
                    Act::Touched | Act::CarriedTo(_) => Goal::Touch(deed.entity),
                };
                let is_essential =
                    is_needed || is_cautious && goal == step.goal && logic.fires_any(deed.entity);
                match goals.last_mut() {
                    Some(last) if last.0 == goal => last.1 |= is_essential,
                    _ => goals.extend(is_essential.then_some((goal, true))),
                }
            }
        }
        goals.reverse();
        Self { goals }
    }

    /// The goals to try once so many are done: the next essential one, those on the way to it,
    /// those after it, and those that were skipped.
    pub(super) fn advice(
        &self,
        done: usize,
        is_open: impl Fn(Goal) -> bool,
        is_done: impl Fn(Goal) -> bool,
    ) -> Advice {
        let numbered = (self.goals.iter().zip(1..)).filter(|((goal, _), _)| is_open(*goal));
        let (earlier, later): (Vec<_>, Vec<_>) = numbered.partition(|&(_, count)| count <= done);
        let essential = later
            .iter()
            .position(|((_, is_essential), _)| *is_essential);
        let (next, after) = later.split_at(essential.map_or(0, |index| index + 1));
        let after = after.iter().filter(|((goal, _), _)| *goal != Goal::Wait);
        let skipped = earlier
            .iter()
            .rev()
            .filter(|((goal, _), _)| !is_done(*goal));
        let ranked = next.iter().rev().chain(after).chain(skipped);
        ranked
            .map(|&(&(goal, _), count)| (goal, count.max(done)))
            .collect()
    }
}
