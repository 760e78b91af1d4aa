//! What a search keeps of where it has been.

use std::collections::BTreeSet;

use hashbrown::{HashMap, HashSet};

use super::archive::MomentNumber;
use super::level::{Change, Goal};
use super::space::Cell;

/// A stage, a cell and an arrangement of the movers, at the first moment that had them.
#[derive(Clone, Copy, Debug)]
pub(super) struct State {
    pub(super) moment: MomentNumber,
    pub(super) arrangement: u64,
    /// How often random play has gone on from it.
    pub(super) picks: u32,
    pub(super) has_waited: bool,
    /// How much of the guide is done.
    pub(super) progress: usize,
}

/// A set of lasting changes, and the states that have just those.
#[derive(Debug, Default)]
pub(super) struct Stage {
    pub(super) changes: BTreeSet<Change>,
    /// The stage that it first came from, and by which goal.
    pub(super) source: Option<(usize, Goal)>,
    pub(super) states: Vec<State>,
    /// The cell, arrangement and progress of each state.
    pub(super) keys: HashSet<(Cell, u64, usize)>,
    /// The places in `states` of those from which a goal may be left, with the latest last.
    pub(super) open: Vec<usize>,
    /// For each goal and progress, the arrangement at each try that worked, or else `None`.
    pub(super) tries: HashMap<(Goal, usize), Vec<Option<u64>>>,
    pub(super) waits: u32,
    pub(super) visits: HashMap<Cell, u32>,
    pub(super) random_ticks: u64,
    /// How many times the search has given up on it.
    pub(super) stalls: u64,
}
