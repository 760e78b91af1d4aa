//! How promising each goal is, from what came of it before.
//!
//! A price is in units of distance, and is added to the length of the path to the goal.

use std::collections::BTreeSet;

use hashbrown::HashMap;

use super::attempt::Taken;
use super::level::{Change, Goal};
use super::travel::Outcome;

pub(super) const REPEAT_PRICE: u32 = 2000;
const FAILURE_PRICE: u32 = 500;
const REGRET_PRICE: u32 = 2500;
/// A mover that the player has failed to stand on so often is no lift.
const FAILURES_TO_RIDE: u32 = 2;

/// What a goal seems to be worth before it is tried, with its price.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Promise {
    Wanted = 0,
    Likely = 600,
    Unlikely = 3600,
}

/// What has been learned of a goal, in any stage.
#[derive(Debug, Default)]
struct Experience {
    yields: BTreeSet<Change>,
    has_responded: bool,
    /// How many changes bore on it when it was last reached.
    reached_with: Option<usize>,
    /// Since it was last reached.
    failures: u32,
    /// How many of the stages that it led to were given up.
    regrets: u32,
}

#[derive(Debug, Default)]
pub(super) struct Prices {
    known: HashMap<Goal, Experience>,
}

fn bearing_on(goal: Goal, changes: &BTreeSet<Change>) -> usize {
    changes.iter().filter(|it| it.bears_on(goal)).count()
}

impl Prices {
    /// Whether a goal has never done anything, and none of these changes could alter that.
    pub(super) fn is_idle(&self, goal: Goal, changes: &BTreeSet<Change>) -> bool {
        let known = self.known.get(&goal).filter(|it| !it.has_responded);
        let reached_with = known.and_then(|known| known.reached_with);
        reached_with.is_some_and(|count| count >= bearing_on(goal, changes))
    }

    /// Whether a goal has been reached, and has nothing to add to these changes.
    pub(super) fn is_repeat(&self, goal: Goal, changes: &BTreeSet<Change>) -> bool {
        (self.known.get(&goal))
            .is_some_and(|it| it.reached_with.is_some() && it.yields.is_subset(changes))
    }

    pub(super) fn failures(&self, goal: Goal) -> u32 {
        self.known.get(&goal).map_or(0, |known| known.failures)
    }

    pub(super) fn price(&self, goal: Goal, promise: Promise, changes: &BTreeSet<Change>) -> u32 {
        let unknown = Experience::default();
        let known = self.known.get(&goal).unwrap_or(&unknown);
        let promise = if known.has_responded {
            promise.min(Promise::Likely)
        } else {
            promise
        };
        promise as u32
            + u32::from(self.is_repeat(goal, changes)) * REPEAT_PRICE
            + known.failures.min(8) * FAILURE_PRICE
            + known.regrets.min(4) * REGRET_PRICE
    }

    /// `changes` are those of the stage that the step was taken in, and the step has only the new ones.
    pub(super) fn learn(&mut self, goal: Goal, taken: &Taken, changes: &BTreeSet<Change>) {
        if goal.entity().is_none() {
            return;
        }
        let (known, is_reached) = (
            self.known.entry(goal).or_default(),
            taken.outcome == Some(Outcome::Reached),
        );
        known.failures = if is_reached { 0 } else { known.failures + 1 };
        known.has_responded |= taken.has_response;
        if is_reached || known.failures >= FAILURES_TO_RIDE && matches!(goal, Goal::Ride(_)) {
            known.reached_with = Some(bearing_on(goal, changes));
        }
        if is_reached && !taken.changes.is_empty() {
            known.yields.clone_from(&taken.changes);
        }
    }

    pub(super) fn regret(&mut self, goal: Goal) {
        self.known.entry(goal).or_default().regrets += 1;
    }
}
