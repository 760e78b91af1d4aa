//! Playing one tick under the run-time rules.

use qcvm_world::{ErrorKind, Observer, Result, World, text};

use crate::check::{Finding, Monitor, Rule};
use crate::testing::blamed_function;

/// A finding, as the search needs it.
#[derive(Clone, Debug)]
pub(super) struct Sighting {
    pub(super) finding: Finding,
    /// The game cannot go on from it.
    pub(super) is_fatal: bool,
}

impl Sighting {
    /// The failure that ended a tick, if it was the game's own.
    pub(super) fn of_outcome(world: &World, played: &Result) -> Option<Self> {
        let mut monitor = Monitor::default();
        monitor.fail(world, played.as_ref().err()?);
        let finding = monitor.take_findings().pop()?;
        Some(Self {
            finding,
            is_fatal: true,
        })
    }

    /// The same for every sighting of one fault.
    pub(super) fn key(&self) -> (Rule, String) {
        let (rule, identity) = self.finding.key();
        // One missing `return` after `remove` makes a fault of every line that follows it.
        let function = blamed_function(&self.finding).filter(|_| rule == Rule::UseAfterRemove);
        (rule, function.unwrap_or(identity).to_owned())
    }

    /// The line of a scenario that fails on it, and not on the level's other faults.
    pub(super) fn expectation(&self) -> String {
        let place = blamed_function(&self.finding)
            .map(|name| format!(" in {}", text::quoted(name.as_bytes())));
        format!(
            "expect no findings {}{}",
            self.finding.rule,
            place.unwrap_or_default()
        )
    }
}

/// Plays a tick, or spawns the map if there is no level yet. Gives the observer back, with what its
/// monitor found and how the tick ended.
pub(super) fn step<T: Observer>(
    world: &mut World,
    observer: T,
    monitor_of: fn(&mut T) -> &mut Monitor,
    map: &str,
) -> Result<(T, Vec<Sighting>, Result)> {
    world.attach(observer);
    let played = if world.has_level() {
        world.tick()
    } else {
        world.start(map)
    };
    let mut observer: T = world.detach().ok_or(ErrorKind::Halted)?;
    let (monitor, events) = (monitor_of(&mut observer), world.take_events());
    monitor.hear(world, &events);
    let findings = monitor.take_findings().into_iter();
    let sightings = findings.map(|finding| Sighting {
        finding,
        is_fatal: false,
    });
    let sightings = sightings
        .chain(Sighting::of_outcome(world, &played))
        .collect();
    Ok((observer, sightings, played))
}
