//! The moments that a search can go back to, as a tree of inputs.

use std::collections::{BTreeSet, VecDeque};

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Snapshot, World};

use super::level::Goal;
use super::player::{Deed, Record};
use crate::error::Result;
use crate::run::{Runner, Script};

/// The number of a moment in an [`Archive`].
pub(super) type MomentNumber = usize;

/// One goal of a route.
#[derive(Debug)]
pub(super) struct Step {
    pub(super) goal: Goal,
    /// Where the player then was.
    pub(super) end: Vec3,
    pub(super) deeds: Vec<Deed>,
    /// The movers that the player stood on, or went where they had been.
    pub(super) relied_on: Vec<Entity>,
}

/// A play from the first moment of a search to a later one.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    pub(super) script: Script,
    /// The tick that it ends with.
    pub(super) ticks: u64,
    pub(super) deeds: Vec<Deed>,
    pub(super) relied_on: BTreeSet<Entity>,
}

#[derive(Debug)]
struct Moment {
    /// The moment before, and what was done since.
    source: Option<(MomentNumber, Step)>,
    script: Script,
    tick: u64,
    snapshot: Option<Snapshot>,
}

impl Moment {
    fn new(source: Option<(MomentNumber, Step)>, record: &Record, world: &World) -> Self {
        let lines = record.lines.clone();
        Self {
            source,
            script: Script { lines },
            tick: world.current_tick(),
            snapshot: None,
        }
    }
}

/// A moment whose snapshot has been dropped is played again from an earlier one. So the memory that
/// an archive is allowed changes only its speed.
#[derive(Debug)]
pub(super) struct Archive {
    moments: Vec<Moment>,
    /// The moments that have snapshots, but for the first, with the oldest snapshot first.
    kept: VecDeque<MomentNumber>,
    max_bytes: usize,
}

impl Archive {
    pub(super) const FIRST: MomentNumber = 0;

    /// `opening` is what brought the world to its first moment.
    pub(super) fn new(world: &World, opening: &Record, max_bytes: usize) -> Self {
        let first = Moment {
            snapshot: Some(world.snapshot()),
            ..Moment::new(None, opening, world)
        };
        Self {
            moments: vec![first],
            kept: VecDeque::new(),
            max_bytes,
        }
    }

    pub(super) fn add(
        &mut self,
        source: (MomentNumber, Step),
        record: &Record,
        world: &World,
    ) -> MomentNumber {
        self.moments.push(Moment::new(Some(source), record, world));
        self.keep(self.moments.len() - 1, world);
        self.moments.len() - 1
    }

    /// Forgets a moment and all that were added after it.
    pub(super) fn truncate(&mut self, first: MomentNumber) {
        self.moments.truncate(first);
        self.kept.retain(|&number| number < first);
    }

    fn keep(&mut self, number: MomentNumber, world: &World) {
        let snapshot = world.snapshot();
        while self.kept.len() * snapshot.bytes() > self.max_bytes
            && let Some(oldest) = self.kept.pop_front()
        {
            self.moments[oldest].snapshot = None;
        }
        self.moments[number].snapshot = Some(snapshot);
        self.kept.push_back(number);
    }

    /// A moment and all those before it, latest first.
    fn ancestry(&self, last: MomentNumber) -> impl Iterator<Item = MomentNumber> {
        std::iter::successors(Some(last), |&number| {
            Some(self.moments[number].source.as_ref()?.0)
        })
    }

    pub(super) fn restore(&mut self, number: MomentNumber, world: &mut World) -> Result {
        let mut unplayed = Vec::new();
        for earlier in self.ancestry(number) {
            if let Some(snapshot) = &self.moments[earlier].snapshot {
                world.restore_from(snapshot);
                break;
            }
            unplayed.push(&self.moments[earlier]);
        }
        for moment in unplayed.iter().rev() {
            let mut input = moment.script.input();
            Runner::new("", moment.tick).input(&mut input).run(world)?;
        }
        if !unplayed.is_empty() {
            self.keep(number, world);
        }
        Ok(())
    }

    pub(super) fn tick(&self, number: MomentNumber) -> u64 {
        self.moments[number].tick
    }

    /// The steps that lead to a moment, last first.
    pub(super) fn steps_to(&self, last: MomentNumber) -> impl Iterator<Item = &Step> {
        (self.ancestry(last)).filter_map(|it| Some(&self.moments[it].source.as_ref()?.1))
    }

    pub(super) fn trail_to(&self, last: MomentNumber) -> Trail {
        let mut trail = Trail::default();
        for number in Vec::from_iter(self.ancestry(last)).into_iter().rev() {
            let moment = &self.moments[number];
            trail.script.lines.extend_from_slice(&moment.script.lines);
            if let Some((_, step)) = &moment.source {
                trail.deeds.extend(&step.deeds);
                trail.relied_on.extend(&step.relied_on);
            }
            trail.ticks = moment.tick;
        }
        trail
    }
}
