//! Plays two builds side by side, and asks the debugger who wrote what they disagree on.

use qcvm_vm::Frame;
use qcvm_world::{Event, World, text};

use super::difference::{Comparer, Comparison, Difference, MOST_SHOWN, SLOT, Ticks};
use super::golden::Recording;
use crate::debugger::{Audience, Hit, Motion, Reason, Session, Writer};
use crate::error::{Error, Result};
use crate::language::Expression;
use crate::symbols::Symbols;

impl Audience for Recording {
    fn events(&mut self, _: &World, events: &[Event]) {
        self.hear(events);
    }

    fn tick_ended(&mut self, world: &World) {
        self.end_tick(world);
    }
}

/// Records the spawn or one more tick, and says why if there can be no other.
fn advance(session: &mut Session, recording: &mut Recording) -> Result<Option<String>> {
    recording.text.clear();
    let count = u64::from(!session.is_waiting_to_spawn());
    match session.go(Motion::Ticks(count), recording) {
        Ok(stop) => Ok((stop.reason == Reason::Ended).then(|| "the game ended".into())),
        Err(Error::World(error)) if error.is_game_failure() => {
            let problem = error.kind().to_string();
            recording.end_tick(session.world());
            recording.text += &format!("error {}\n", text::quoted(problem.as_bytes()));
            Ok(Some(problem))
        }
        Err(error) => Err(error),
    }
}

fn ticks_of(recordings: &[Recording; 2]) -> Result<[Ticks<'_>; 2]> {
    Ok([
        Ticks::new(&recordings[0].text, "A")?,
        Ticks::new(&recordings[1].text, "B")?,
    ])
}

/// Plays two sessions, whose levels are about to spawn, up to a tick or until they differ in
/// anything but the `ignored` fields. `progress` is told of each tick.
pub fn compare_builds(
    mut sessions: [Session; 2],
    ticks: u64,
    ignored: &[String],
    progress: &mut dyn FnMut(u64),
) -> Result<Comparison> {
    let mut recordings = sessions
        .each_ref()
        .map(|session| Recording::new(session.symbols().program()));
    let mut comparer = Comparer::new(&ticks_of(&recordings)?, ignored)?;
    for tick in 0..=ticks {
        let endings = [
            advance(&mut sessions[0], &mut recordings[0])?,
            advance(&mut sessions[1], &mut recordings[1])?,
        ];
        comparer.compare(ticks_of(&recordings)?)?;
        progress(tick);
        if let Some(divergence) = &mut comparer.comparison.divergence {
            for difference in divergence.differences.iter_mut().take(MOST_SHOWN) {
                difference.writers = sessions
                    .each_ref()
                    .map(|session| writer(session, difference));
            }
            break;
        } else if let [Some(ending), _] | [_, Some(ending)] = endings {
            comparer.comparison.ending = Some(ending);
            break;
        }
    }
    Ok(comparer.comparison)
}

fn place(symbols: &Symbols, frame: Frame) -> Option<String> {
    let info = symbols.program().function(frame.function)?;
    Some(match symbols.line(frame.function, frame.statement) {
        Some(line) => format!("{} at {}:{line}", info.name, info.file),
        None => format!("{} at statement {}", info.name, frame.statement),
    })
}

fn writer(session: &Session, difference: &Difference) -> Option<String> {
    let symbols = session.symbols();
    let watched = match (difference.entity, difference.field.as_str()) {
        (Some(slot), SLOT) => format!("#{slot}.classname"),
        (Some(slot), field) => format!("#{slot}.{field}"),
        (None, "event") => {
            let frame = session
                .failure()
                .and(session.world().vm().frames().next_back())?;
            return Some(format!("in {}", place(symbols, frame)?));
        }
        (None, name) => name.strip_prefix("global.")?.to_owned(),
    };
    let mut search = session.clone();
    search.add_watch(Expression::parse(&watched).ok()?).ok()?;
    let stop = search.go(Motion::ReverseContinue, &mut ()).ok()?;
    let Some(&Hit::Watch { writer, tick, .. }) = stop.hits.last() else {
        return Some("never set".into());
    };
    let who = match writer {
        Writer::Statement(frame) => place(symbols, frame)?,
        Writer::Builtin(builtin, frame) => format!(
            "{}() in {}",
            symbols.program().function(builtin)?.name,
            place(symbols, frame)?
        ),
        Writer::Engine | Writer::User if tick == 0 => "the map or the engine".into(),
        Writer::Engine | Writer::User => "the engine".into(),
    };
    Some(format!("set by {who}, in tick {tick}"))
}
