//! A budget for what the engine does in one tick, as the machine has one for statements.
//!
//! One statement can make the engine search every entity or read a file, and physics in a crowd
//! takes time with no statements at all. Such work is counted in steps, each worth at most a few
//! nanoseconds. What would fill memory is counted by the byte, so that is bounded too.

use std::sync::atomic::AtomicI64;
use std::sync::atomic::Ordering::Relaxed;

use crate::error::{Error, ErrorKind, Result};
use crate::world::World;

const STEPS_FOR_EACH_STATEMENT: u64 = 4;
const UNMETERED: i64 = i64::MAX;

/// The steps that some kinds of work count for.
pub(crate) mod steps {
    /// Into QuakeC, or out of it to a builtin.
    pub(crate) const CALL: usize = 32;
    /// Taking a string, besides a step for each of its bytes.
    pub(crate) const TEXT: usize = 24;
    /// Moving a box in the index, as far as it can go.
    pub(crate) const LINK: usize = 96;
    /// Trying an entity that a search has found, and putting it in order.
    pub(crate) const CANDIDATE: usize = 12;
    /// Looking for a file on the search path.
    pub(crate) const FILE: usize = 1 << 15;
    /// Loading a level, besides a step for each byte of its files.
    pub(crate) const LEVEL: usize = 1 << 24;
}

#[derive(Debug)]
pub(crate) struct Work {
    /// It is atomic only so that traces, which take `&self`, can count: it matters only in a tick,
    /// and in one the world is not shared. It is boxed so that the compiler knows that nothing else
    /// in a `&World` changes.
    left: Box<AtomicI64>,
    is_metered: bool,
}

impl Default for Work {
    fn default() -> Self {
        Self {
            left: Box::new(UNMETERED.into()),
            is_metered: false,
        }
    }
}

/// A snapshot goes on from the start of a tick.
impl Clone for Work {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl Work {
    #[inline(always)]
    pub(crate) fn add(&self, steps: usize) {
        self.left_after(steps);
    }

    #[inline(always)]
    fn left_after(&self, steps: usize) -> i64 {
        let left = self.left.load(Relaxed).wrapping_sub(steps as i64);
        self.left.store(left, Relaxed);
        left
    }

    #[inline(always)]
    fn restart(&mut self, steps: i64, is_metered: bool) {
        (*self.left.get_mut(), self.is_metered) = (steps, is_metered);
    }

    #[inline(always)]
    pub(crate) fn is_spent(&self) -> bool {
        self.left.load(Relaxed) < 0
    }
}

impl World {
    /// Counts work against the tick's budget, and fails once that is spent. A builtin whose time
    /// grows with anything but the length of its texts should spend a step for each item that it
    /// looks at. Between ticks, work is free.
    #[inline(always)]
    pub fn spend(&self, steps: usize) -> Result {
        // No count can then wrap round.
        self.spend_few(steps.min(i32::MAX as usize))
    }

    /// Like [`Self::spend`], for a count that is known to be small.
    #[inline(always)]
    pub(crate) fn spend_few(&self, steps: usize) -> Result {
        if self.work.left_after(steps) < 0 {
            return Err(self.overwork_error());
        }
        Ok(())
    }

    /// Runs a tick or the like with a new budget, unless it is part of one that is under way.
    #[inline(always)]
    pub(crate) fn metered<T>(&mut self, run: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let is_outermost = !self.work.is_metered;
        if is_outermost {
            self.work.restart(self.max_steps(), true);
        }
        let outcome = run(self);
        if is_outermost {
            self.work.restart(UNMETERED, false);
        }
        outcome
    }

    fn max_steps(&self) -> i64 {
        let steps = |budget: u64| i64::try_from(budget.checked_mul(STEPS_FOR_EACH_STATEMENT)?).ok();
        self.statement_budget().and_then(steps).unwrap_or(UNMETERED)
    }

    #[cold]
    fn overwork_error(&self) -> Error {
        ErrorKind::Overwork(self.max_steps() as u64).into()
    }
}
