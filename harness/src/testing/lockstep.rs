//! Plays two builds side by side, and asks the debugger who wrote what they disagree on.

use qcvm_vm::Frame;
use qcvm_world::{Event, World, text};

use super::difference::{Comparer, Comparison, Difference, MAX_SHOWN};
use super::golden::TraceText;
use super::ticks::{SLOT, Ticks};
use crate::debugger::{Hit, Reason, Session, Writer};
use crate::error::{Error, Result};
use crate::language::{Expression, Motion};
use crate::run::Audience;

impl Audience for TraceText {
    fn events(&mut self, _: &World, events: &[Event]) {
        self.hear(events);
    }

    fn tick_ended(&mut self, world: &World) {
        self.end_tick(world);
    }
}

/// The trace of the spawn or of one more tick, and why there can be no other, if that is so.
fn advance(session: &mut Session, trace: &mut TraceText) -> Result<(String, Option<String>)> {
    let count = u64::from(!session.is_waiting_to_spawn());
    match session.go(Motion::Ticks(count), trace) {
        Ok(stop) => Ok((
            trace.take_text()?,
            (stop.reason == Reason::Ended).then(|| "the game ended".into()),
        )),
        Err(Error::World(error)) if error.is_game_failure() => {
            let problem = error.kind().to_string();
            trace.end_tick(session.world());
            let line = format!("error {}\n", text::quoted(problem.as_bytes()));
            Ok((trace.take_text()? + &line, Some(problem)))
        }
        Err(error) => Err(error),
    }
}

fn ticks_of(texts: &[String; 2]) -> Result<[Ticks<'_>; 2]> {
    Ok([Ticks::new(&texts[0], "A")?, Ticks::new(&texts[1], "B")?])
}

/// Plays two sessions, whose levels are about to spawn, up to a tick or until they differ in
/// anything but the `ignored` fields. `progress` is told of each tick.
pub fn compare_builds(
    mut sessions: [Session; 2],
    ticks: u64,
    ignored: &[String],
    progress: &mut dyn FnMut(u64),
) -> Result<Comparison> {
    let mut traces = sessions
        .each_ref()
        .map(|session| TraceText::new(session.symbols().program()));
    let headers = [traces[0].take_text()?, traces[1].take_text()?];
    let mut comparer = Comparer::new(&ticks_of(&headers)?, ignored)?;
    for tick in 0..=ticks {
        let (first, first_ending) = advance(&mut sessions[0], &mut traces[0])?;
        let (second, second_ending) = advance(&mut sessions[1], &mut traces[1])?;
        comparer.compare(ticks_of(&[first, second])?)?;
        progress(tick);
        if let Some(divergence) = &mut comparer.comparison.divergence {
            for difference in divergence.differences.iter_mut().take(MAX_SHOWN) {
                difference.writers = sessions
                    .each_ref()
                    .map(|session| writer(session, difference));
            }
            break;
        } else if let Some(ending) = first_ending.or(second_ending) {
            comparer.comparison.ending = Some(ending);
            break;
        }
    }
    Ok(comparer.comparison)
}

fn writer(session: &Session, difference: &Difference) -> Option<String> {
    let symbols = session.symbols();
    let place = |frame: Frame| symbols.place_of(frame.function, frame.statement);
    let watched = match (difference.entity, difference.field.as_str()) {
        (Some(slot), SLOT) => format!("#{slot}.classname"),
        (Some(slot), field) => format!("#{slot}.{field}"),
        (None, "event") => {
            let frame = session
                .failure()
                .and(session.world().vm().frames().next_back())?;
            return Some(format!("in {}", place(frame)));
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
        Writer::Statement(frame) => place(frame),
        Writer::Builtin(builtin, frame) => format!(
            "{}() in {}",
            symbols.program().function(builtin)?.name,
            place(frame)
        ),
        Writer::Engine | Writer::User if tick == 0 => "the map or the engine".into(),
        Writer::Engine | Writer::User => "the engine".into(),
    };
    Some(format!("set by {who}, in tick {tick}"))
}
