//! The goals of a route, as advice for a search that is to find a shorter one.
//!
//! A step is essential if it set off something that a later step relied on. The search heads for
//! the next essential goal, and takes the others only where it cannot get there directly.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};

use super::archive::Step;
use super::level::{Change, Goal};
use super::space::length;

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

impl Guide {
    /// The steps come last first. An effect that comes late is put down to the wrong step, so a
    /// cautious guide takes every step that used something to be essential.
    pub(super) fn new<'a>(
        steps: impl Iterator<Item = &'a Step>,
        keys: &[Entity],
        is_cautious: bool,
    ) -> Self {
        let mut steps = Vec::from_iter(steps);
        steps.reverse();
        let mut first_causes = BTreeMap::new();
        for (index, step) in steps.iter().enumerate().rev() {
            first_causes.extend(step.caused.iter().map(|&change| (change, index)));
        }
        let lasting = first_causes.keys().copied().filter(|change| match change {
            Change::Spent(it) => keys.contains(it),
            change => matches!(change, Change::Health(..)),
        });
        let (mut goals, mut needed) = (Vec::new(), BTreeSet::from_iter(lasting));
        while let Some(&latest) = steps.last() {
            // A loop is left out if nothing that is needed happened in it for the first time.
            let causes = needed.iter().filter_map(|change| first_causes.get(change));
            let earliest = causes
                .filter(|&&it| it < steps.len())
                .max()
                .copied()
                .unwrap_or_default();
            let is_back =
                |step: &&Step| length((step.end - latest.end) * SHAPE_OF_A_PLACE) < SAME_PLACE;
            let closing = steps[earliest..]
                .iter()
                .position(is_back)
                .filter(|_| !goals.is_empty());
            steps.truncate(closing.map_or(usize::MAX, |index| earliest + index + 1));
            let Some(step) = steps.pop() else { break };
            needed.extend(
                step.relied_on
                    .iter()
                    .flat_map(|&it| [Change::Moved(it), Change::Spent(it)]),
            );
            let is_needed = |change: &Change| {
                needed.contains(change) || is_cautious && matches!(change, Change::Used(_))
            };
            let is_essential = goals.is_empty() || step.caused.iter().any(is_needed);
            if is_essential {
                // A counter that this step used may have needed the earlier uses too.
                for &change in &step.caused {
                    match change {
                        Change::Used(it) if !step.caused.contains(&Change::Moved(it)) => {
                            needed.insert(change)
                        }
                        _ => needed.remove(&change),
                    };
                }
            }
            goals.push((step.goal, is_essential && step.goal != Goal::Wait));
            let taken = keys
                .iter()
                .filter(|&&key| step.caused.contains(&Change::Spent(key)));
            goals.extend(taken.map(|&key| (Goal::Touch(key), true)));
        }
        goals.reverse();
        Self { goals }
    }

    /// The goals to try once so many are done: the next essential one, those on the way to it,
    /// those after it, and those that were skipped.
    pub(super) fn advice(&self, done: usize, is_open: impl Fn(Goal) -> bool) -> Advice {
        let numbered = (self.goals.iter().zip(1..)).filter(|((goal, _), _)| is_open(*goal));
        let (earlier, later): (Vec<_>, Vec<_>) = numbered.partition(|&(_, count)| count <= done);
        let essential = later
            .iter()
            .position(|((_, is_essential), _)| *is_essential);
        let (next, after) = later.split_at(essential.map_or(0, |index| index + 1));
        let after = after.iter().filter(|((goal, _), _)| *goal != Goal::Wait);
        let ranked = next.iter().rev().chain(after).chain(earlier.iter().rev());
        ranked
            .map(|&(&(goal, _), count)| (goal, count.max(done)))
            .collect()
    }
}
