//! Playing a scenario's lines, each of which must do all that it says.

use qcvm_world::text;

use super::event_log::EventLog;
use super::expectations::Expectations;
use super::object_errors::{ObjectErrors, expected_by};
use super::scenario::{Line, Origin, Scenario, Test};
use crate::debugger::{Reason, Session};
use crate::error::{Error, Result};
use crate::language::command::{Action, Duration, Snapshot};
use crate::language::{Motion, ReplCommand};
use crate::run::{MAX_INPUT_MEBIBYTES, MAX_TICKS, MODE_CVARS};

/// Deals with a `snapshot` line.
pub(super) type Snapshots<'a> = &'a mut dyn FnMut(&Snapshot, &Session, &Expectations) -> Result;

/// Any failure comes with the line to blame.
type Played = std::result::Result<(), (Box<Line>, Error)>;

impl Scenario {
    /// Plays the set-up, and the test that has this line up to and including it, or until a line
    /// fails. Snapshots are not compared.
    pub fn replay(
        &self,
        last: usize,
        session: &mut Session,
        expectations: &mut Expectations,
    ) -> Result {
        let mut played = self.play_set_up(last, session, expectations);
        if let Some(test) = self.tests.iter().rfind(|test| test.heading.number <= last) {
            let no_snapshots: Snapshots<'_> = &mut |_, _, _| Ok(());
            played = played
                .and_then(|()| self.play(Some(test), last, session, expectations, no_snapshots));
        }
        expectations.object_errors = ObjectErrors::default();
        played.map_err(|(_, error)| error)?;
        expectations.spawn_level(session, &mut ()).map(drop)
    }

    /// Plays as far as this line.
    pub(super) fn play_set_up(
        &self,
        last: usize,
        session: &mut Session,
        expectations: &mut Expectations,
    ) -> Played {
        self.play(None, last, session, expectations, &mut |_, _, _| Ok(()))?;
        if self
            .tests
            .first()
            .is_some_and(|test| test.heading.number <= last)
        {
            expectations.event_log = EventLog::default();
            expectations.idle_lines.begin_test();
        }
        Ok(())
    }

    /// Plays a whole test, after the set-up, and then judges what had to wait for its end.
    pub(super) fn play_test(
        &self,
        test: &Test,
        session: &mut Session,
        expectations: &mut Expectations,
        snapshots: Snapshots<'_>,
    ) -> Played {
        self.play(Some(test), usize::MAX, session, expectations, snapshots)?;
        let at_end = |error| {
            (
                test.lines.last().unwrap_or(&test.heading).clone().into(),
                error,
            )
        };
        expectations.spawn_level(session, &mut ()).map_err(at_end)?;
        expectations.check_unreached(session).map_err(at_end)?;
        expectations.idle_lines.take().map_or(Ok(()), Err)?;
        // A test that chooses a level or a mode shows at least that it loads.
        let loads = |line: &Line| {
            matches!(
                line.command.0,
                Action::Map(_) | Action::Load(_) | Action::Set(..) | Action::Configure(_)
            )
        };
        let can_fail = |line: &Line| line.command.0.is_check() || line.command.0.runs_game();
        let only_loads =
            !test.lines.is_empty() && test.lines.iter().all(loads) && session.world().has_level();
        let lines = if test.lines.iter().all(loads) {
            &self.set_up[..]
        } else {
            &[]
        };
        if only_loads || test.lines.iter().chain(lines).any(can_fail) {
            return Ok(());
        }
        let problem = "this test checks nothing and runs nothing; add `expect`, or `wait` to show \
                       that the game does not fail";
        Err((test.heading.clone().into(), Error::Usage(problem.into())))
    }

    /// Plays a test's lines, or the set-up's, and stops at the first that fails.
    fn play(
        &self,
        test: Option<&Test>,
        last: usize,
        session: &mut Session,
        expectations: &mut Expectations,
        snapshots: Snapshots<'_>,
    ) -> Played {
        let lines = test.map_or(&*self.set_up, |test| &test.lines);
        let allowed = ObjectErrors::allowed_by(lines);
        for (index, line) in lines
            .iter()
            .take_while(|line| line.number <= last)
            .enumerate()
        {
            let blame = |error| (line.clone().into(), error);
            // A set-up can wait for a level's own faults to pass.
            let is_judged = test.is_some() || !line.command.0.is_wait();
            expectations.object_errors.expected = allowed.clone().filter(|_| is_judged);
            expectations.idle_lines.note(line, session).map_err(blame)?;
            let tick = session.world().current_tick();
            let outcome = self.carry_out(&line.command, session, expectations, snapshots);
            if session.world().current_tick() > tick {
                expectations.idle_lines.tick_played();
            }
            if let Some((entity, error)) = expectations.object_errors.take_unexpected() {
                expectations.subject = Some(entity);
                return Err(blame(error));
            }
            let expects_error = lines.get(index + 1).and_then(expected_by).is_some();
            match outcome {
                Err(Error::World(error)) if expects_error && error.is_game_failure() => {}
                outcome => outcome.map_err(blame)?,
            }
        }
        Ok(())
    }

    fn carry_out(
        &self,
        command: &ReplCommand,
        session: &mut Session,
        expectations: &mut Expectations,
        snapshots: Snapshots<'_>,
    ) -> Result {
        let mut command = command.clone();
        match &mut command.0 {
            Action::Input(name) => {
                let path = self.beside(name.replace('\\', "/"));
                session.play_recording(&self.read_file(&path, MAX_INPUT_MEBIBYTES)?, &path)?;
                if let Some(transcript) = &mut expectations.transcript {
                    transcript.add_input(path);
                }
                return Ok(());
            }
            Action::Load(name) => {
                let path = self.beside(name.replace('\\', "/"));
                self.check_file(&path, &["sav"])?;
                *name = path.to_string_lossy().into();
            }
            Action::Set(name, value) => check_setting(&session.cvar_name(name), value, session)?,
            action => keep_finite(action, session)?,
        }
        let stop = expectations
            .execute(session, &command, &mut ())?
            .unwrap_or_default();
        let problem = match (&command.0, stop.reason, stop.returned) {
            (Action::Snapshot(line), ..) => return snapshots(line, session, expectations),
            (.., Some(result)) if self.origin == Origin::Program && result.is_true() => {
                let result = result.spelled(session.world());
                format!("the test returned {result}, and only 0 passes")
            }
            (_, Reason::GaveUp, _) => "nothing stopped the game in an hour of its time".into(),
            (action, Reason::Ended, _) if action.is_wait() => {
                "the game ended before this had played its time; `continue` plays to the end".into()
            }
            (action, Reason::Hit, _) if action.is_wait() => {
                "a breakpoint or a watch cut this short; `delete` it, or play to it with `continue`"
                    .into()
            }
            _ => return Ok(()),
        };
        Err(Error::Unmet(problem))
    }
}

fn check_setting(name: &str, value: &[u8], session: &Session) -> Result {
    let is_number = MODE_CVARS.contains(&name)
        || name.starts_with("sv_") && session.world().cvars().text(name.as_bytes()).is_some();
    if is_number && value.first().is_some_and(u8::is_ascii_alphabetic) {
        return Err(Error::Usage(format!(
            "`{name}` is a number, and the engine would read {} as 0",
            text::quoted(value)
        )));
    }
    session.vocabulary().check_cvar(name)
}

/// Refuses a command that would play past the limit. One that may stop sooner is only cut short.
fn keep_finite(order: &mut Action, session: &Session) -> Result {
    let (now, rate) = (
        session.world().current_tick(),
        session.world().settings().rate,
    );
    let left = MAX_TICKS.saturating_sub(now);
    let ticks = match order {
        Action::Go(Motion::Ticks(ticks)) => *ticks,
        Action::Go(Motion::Goto(tick)) => tick.saturating_sub(now),
        Action::Wait(duration) => duration.ticks(rate),
        Action::WaitUntil(_, limit) => {
            *limit = Duration::Ticks(limit.ticks(rate).min(left));
            0
        }
        _ => 0,
    };
    match ticks > left {
        true => Err(Error::Usage(format!(
            "this would pass the limit of {MAX_TICKS} ticks in a test"
        ))),
        false => Ok(()),
    }
}
