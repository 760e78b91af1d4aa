//! The page that `qcvm diff` writes: both runs, one over the other.

use qcvm_vm::Entity;

use super::{Pin, Recording, Report, Severity};
use crate::debugger::Session;
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::testing::{Comparison, Difference};

const MAX_PINS: usize = 20;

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
        let [first, second] = sessions;
        let recordings = [
            record(first, [start, ticks], differences)?,
            record(second, [start, ticks], &[])?,
        ];
        let mut report = Report::new(&title);
        let scene = format!("A: {}    B: {}", names[0], names[1]);
        report.add_pair(&scene, recordings, start);
        Ok(report)
    }
}

/// The differences are pinned at the first of the two stops.
fn record(
    mut session: Session,
    stops: [u64; 2],
    mut differences: &[Difference],
) -> Result<Recording> {
    let mut recording = Recording::of(session.world());
    for tick in stops {
        let moved = session.go(Motion::Goto(tick), &mut recording);
        let world = session.world();
        recording.catch_up(world);
        for difference in std::mem::take(&mut differences).iter().take(MAX_PINS) {
            let entity = difference.entity.map_or(Entity::WORLD, Entity);
            let text = describe(difference);
            recording.pin(Pin::on(world, entity, Severity::Warning, text));
        }
        match moved {
            Err(Error::World(error)) if error.is_game_failure() => {
                recording.fail(world, &error);
                break;
            }
            other => other?,
        };
    }
    Ok(recording)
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
