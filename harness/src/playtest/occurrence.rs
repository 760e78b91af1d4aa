//! The faults that one tick shows.

use qcvm_world::{World, text};

use crate::check::{Finding, Monitor, Rule};
use crate::run::Played;

/// A finding, as the search needs it.
#[derive(Clone, Debug)]
pub(super) struct Occurrence {
    pub(super) finding: Finding,
    /// The game cannot go on from it.
    pub(super) is_fatal: bool,
}

impl Occurrence {
    /// Those of a tick: what any attached [`Monitor`] saw, and then a failure of the game's own.
    pub(super) fn all_in(world: &mut World, played: Played<'_>) -> Vec<Self> {
        let findings = Monitor::findings_in(world, played.events, played.error);
        let has_failed = played.error.is_some_and(|error| error.is_game_failure());
        let fatal = findings.len().checked_sub(1).filter(|_| has_failed);
        let occurrence = |(index, finding)| Self {
            finding,
            is_fatal: Some(index) == fatal,
        };
        findings.into_iter().enumerate().map(occurrence).collect()
    }

    /// What all occurrences of one fault have in common.
    pub(super) fn key(&self) -> (Rule, String) {
        let (rule, identity) = self.finding.key();
        // One missing `return` after `remove` makes a fault of every line that follows it.
        let function = self
            .finding
            .function()
            .filter(|_| rule == Rule::UseAfterRemove);
        (rule, function.unwrap_or(identity).to_owned())
    }

    /// The line of a scenario that fails on it, and not on the level's other faults.
    pub(super) fn expectation(&self) -> String {
        let place = self
            .finding
            .function()
            .map(|name| format!(" in {}", text::quoted(name.as_bytes())));
        format!(
            "expect no findings {}{}",
            self.finding.rule,
            place.unwrap_or_default()
        )
    }
}
