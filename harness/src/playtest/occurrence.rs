//! What a search looks for, and what one tick shows of it.

use std::sync::Arc;

use qcvm_world::{Snapshot, World, text};

use super::aim::Aim;
use super::opening::Opening;
use crate::check::{Finding, Monitor, Rule};
use crate::comparison::{BuildPair, Lockstep};
use crate::error::Result;
use crate::run::Played;

/// A game with no level yet, and what to look for in it.
#[derive(Debug)]
pub(super) struct Subject {
    pub(super) base: World,
    /// With this, differences from an old build are looked for, and otherwise faults.
    pub(super) old: Option<OldBuild>,
}

#[derive(Debug)]
pub(super) struct OldBuild {
    pub(super) base: World,
    pub(super) pair: BuildPair,
    pub(super) aim: Arc<Aim>,
}

/// What follows one game from its start, to tell the occurrences.
#[derive(Clone)]
pub(super) enum Judge<Old = World> {
    /// While the game is played, the monitor is attached to it.
    Rules(Box<Monitor>),
    Builds(Box<Lockstep<Old>>),
}

/// A game between two ticks, with its judge, kept for later.
#[derive(Clone)]
pub(super) struct StoredGame(Snapshot, Judge<Snapshot>);

#[derive(Clone, Debug)]
pub(super) enum Occurrence {
    Fault {
        finding: Box<Finding>,
        /// The game cannot go on from it.
        is_fatal: bool,
    },
    /// The name of something that the builds disagree on.
    Difference(String),
}

/// What all occurrences of one thing have in common.
pub(super) type Key = (Option<Rule>, String);

impl Subject {
    pub(super) fn aim(&self) -> Option<&Arc<Aim>> {
        self.old.as_ref().map(|old| &old.aim)
    }

    /// A new game that has yet to spawn.
    pub(super) fn open(&self, opening: Opening) -> Result<(World, Judge)> {
        let mut world = opening.world(&self.base)?;
        let judge = match &self.old {
            Some(old) => Judge::Builds(
                old.pair
                    .lockstep(opening.world(&old.base)?, &mut world)
                    .into(),
            ),
            None => Judge::Rules(Box::default()),
        };
        Ok((world, judge))
    }
}

impl StoredGame {
    pub(super) fn new(world: &World, judge: &Judge) -> Self {
        let judge = match judge {
            Judge::Rules(first) => {
                Judge::Rules(Box::new(world.observer().unwrap_or(&**first).clone()))
            }
            Judge::Builds(lockstep) => {
                Judge::Builds(lockstep.with_old(lockstep.old.snapshot()).into())
            }
        };
        Self(world.snapshot(), judge)
    }

    pub(super) fn restore(&self, base: &World) -> (World, Judge) {
        let restored = |snapshot| {
            let mut world = base.clone();
            world.restore_from(snapshot);
            world
        };
        let judge = match &self.1 {
            Judge::Rules(monitor) => Judge::Rules(monitor.clone()),
            Judge::Builds(lockstep) => {
                Judge::Builds(lockstep.with_old(restored(&lockstep.old)).into())
            }
        };
        (restored(&self.0), judge)
    }

    pub(super) fn bytes(&self) -> usize {
        match &self.1 {
            Judge::Rules(_) => self.0.bytes(),
            Judge::Builds(lockstep) => self.0.bytes() + lockstep.old.bytes(),
        }
    }
}

impl Judge {
    pub(super) fn attach(&self, world: &mut World) {
        if let Self::Rules(monitor) = self {
            world.attach(Monitor::clone(monitor));
        }
    }

    /// Those of the tick that has just been played. A failure of the game's own comes last.
    pub(super) fn occurrences(
        &mut self,
        map: &str,
        world: &mut World,
        played: Played<'_>,
    ) -> Vec<Occurrence> {
        if let Self::Builds(lockstep) = self {
            return Vec::from_iter(
                lockstep
                    .follow(map, world, played)
                    .map(Occurrence::Difference),
            );
        }
        let findings = Monitor::findings_in(world, played.events, played.error);
        let has_failed = played.error.is_some_and(|error| error.is_game_failure());
        let fatal = findings.len().checked_sub(1).filter(|_| has_failed);
        let occurrence = |(index, finding)| Occurrence::Fault {
            finding: Box::new(finding),
            is_fatal: Some(index) == fatal,
        };
        findings.into_iter().enumerate().map(occurrence).collect()
    }
}

impl Occurrence {
    pub(super) fn key(&self) -> Key {
        let finding = match self {
            Self::Fault { finding, .. } => finding,
            Self::Difference(name) => return (None, name.clone()),
        };
        let (rule, identity) = finding.key();
        // One missing `return` after `remove` makes a fault of every line that follows it.
        let function = finding.function().filter(|_| rule == Rule::UseAfterRemove);
        (Some(rule), function.unwrap_or(identity).to_owned())
    }
}

/// The line of a scenario that fails on a finding, and not on the level's other faults.
pub(super) fn expectation(finding: &Finding) -> String {
    let place = (finding.function()).map(|name| format!(" in {}", text::quoted(name.as_bytes())));
    format!(
        "expect no findings {}{}",
        finding.rule,
        place.unwrap_or_default()
    )
}
