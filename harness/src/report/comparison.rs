//! The page that `qcvm diff` writes: both runs, one over the other.

use qcvm_vm::Entity;

use super::{Pin, Recording, Report, Severity};
use crate::comparison::{Comparison, Difference};
use crate::debugger::Session;
use crate::error::{Error, Result};
use crate::language::Motion;

/// A field that differs in every monster of a large level still fits.
const MAX_PINS: usize = 1000;

impl Report {
    /// Plays both from the start, and on past their divergence to show what comes of it.
    pub fn of_comparison(
        names: [String; 2],
        sessions: [Session; 2],
        ticks: u64,
        comparison: &Comparison,
    ) -> Result<Self> {
        let (title, start, differences) = match &comparison.divergence {
            Some(found) => (
                format!("First difference in tick {}", found.tick),
                found.tick,
                found.differences.as_slice(),
            ),
            None => (format!("Equal up to tick {}", comparison.ticks), 0, &[][..]),
        };
        let mut builds = sessions.map(Build::new);
        builds
            .iter_mut()
            .try_for_each(|build| build.play_to(start))?;
        let pinned = differences.iter().take(MAX_PINS);
        let mut pins = Vec::from_iter(pinned.map(|difference| pin(&builds, difference)));
        if let Some(more @ 1..) = differences.len().checked_sub(MAX_PINS) {
            let text = format!("and {more} more differences in this tick, which are not listed");
            pins.push(Pin {
                tick: start,
                is_shared: true,
                ..Pin::new(None, Severity::Warning, text)
            });
        }
        builds
            .iter_mut()
            .try_for_each(|build| build.play_to(ticks))?;
        let mut report = Report::new(&title);
        let scene = format!("A: {}    B: {}", names[0], names[1]);
        report.add_pair(&scene, builds.map(|build| build.recording), start, pins);
        Ok(report)
    }
}

struct Build {
    session: Session,
    recording: Recording,
}

impl Build {
    fn new(session: Session) -> Self {
        let recording = Recording::of(session.world());
        Self { session, recording }
    }

    fn play_to(&mut self, tick: u64) -> Result {
        if self.session.failure().is_some() {
            return Ok(());
        }
        match self.session.go(Motion::Goto(tick), &mut self.recording) {
            Ok(_) => self.recording.catch_up(self.session.world()),
            Err(Error::World(error)) if error.is_game_failure() => {
                self.recording.fail(self.session.world(), &error);
            }
            Err(error) => return Err(error),
        }
        Ok(())
    }
}

/// A pin in A, or in B if only that has the entity.
fn pin(builds: &[Build; 2], difference: &Difference) -> Pin {
    let (entity, text) = (difference.entity.map(Entity), describe(difference));
    let is_missing = |entity| !builds[0].session.world().is_in_use(entity);
    let run = usize::from(entity.is_some_and(is_missing));
    let pin = match entity {
        Some(entity) => Pin::on(builds[run].session.world(), entity, Severity::Warning, text),
        None => Pin::new(None, Severity::Warning, text),
    };
    Pin {
        run,
        is_shared: true,
        ..builds[run].recording.dated(pin)
    }
}

fn describe(difference: &Difference) -> String {
    let slot = difference.entity.map(|slot| format!("#{slot} "));
    let class = (difference.classname.as_ref()).map(|name| format!("({name}) "));
    let mut text: String = slot.into_iter().chain(class).collect();
    text += &difference.field;
    for (index, side) in ["A", "B"].into_iter().enumerate() {
        text += &format!("\n{side}: {}", difference.values[index]);
        text.extend(
            difference.writers[index]
                .iter()
                .map(|who| format!(", {who}")),
        );
    }
    text
}
