//! Follows a session through its commands, and judges the expectations that need a memory.

use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{Event, World};

use super::event_log::EventLog;
use super::findings;
use super::golden::TraceText;
use super::idle_lines::IdleLines;
use super::object_errors::ObjectErrors;
use super::transcript::Transcript;
use crate::debugger::{Reason, Session, Stop};
use crate::error::{Error, Result};
use crate::language::Motion;
use crate::language::ReplCommand;
use crate::language::command::Action;
use crate::language::expectation::{Claim, Expectation};
use crate::language::scope::{Scope, Variables};
use crate::run::{Audience, Setup};
use crate::symbols::Symbols;

/// Adds to a [`Session`] the commands that need to know what has happened: `expect` of events,
/// `expect always` and `save-test`.
#[derive(Clone, Debug, Default)]
pub struct Expectations {
    pub(super) event_log: EventLog,
    pub(super) trace: Option<TraceText>,
    pub(super) transcript: Option<Transcript>,
    standing: Vec<Claim>,
    /// How many of those, from the first, some tick has checked.
    checked: usize,
    pub(super) object_errors: ObjectErrors,
    pub(super) idle_lines: IdleLines,
    /// The entity that the last command failed over, if it did.
    pub(super) subject: Option<Entity>,
}

/// Stands between a session and its audience for one command.
struct Follower<'a> {
    expectations: &'a mut Expectations,
    audience: &'a mut dyn Audience,
    symbols: Arc<Symbols>,
    variables: Arc<Variables>,
    /// The first tick in which a standing claim failed, and how.
    broken: Option<(u64, Error)>,
}

impl Audience for Follower<'_> {
    fn say(&mut self, line: &str) {
        if self.broken.is_none() {
            self.audience.say(line);
        }
    }

    fn notify(&mut self, line: &str) {
        self.audience.notify(line);
    }

    fn events(&mut self, world: &World, events: &[Event]) {
        if self.broken.is_some() {
            return;
        }
        self.expectations
            .event_log
            .add(world.current_tick(), events);
        self.expectations
            .object_errors
            .hear(world.current_tick(), events);
        self.expectations.idle_lines.hear(events);
        if let Some(trace) = &mut self.expectations.trace {
            trace.hear(events);
        }
        self.audience.events(world, events);
    }

    fn tick_ended(&mut self, world: &World) {
        if self.broken.is_some() {
            return;
        }
        if let Some(trace) = &mut self.expectations.trace {
            trace.end_tick(world);
        }
        let scope = Scope {
            world,
            symbols: &self.symbols,
            variables: &self.variables,
            depth: None,
            subject: None,
        };
        let broken = self
            .expectations
            .standing
            .iter()
            .find_map(|claim| Some((claim.check(scope).err()?, claim.subject(scope))));
        self.expectations.checked = self.expectations.standing.len();
        if let Some((error, subject)) = broken {
            self.broken = Some((world.current_tick(), error));
            self.expectations.subject = subject;
        }
        self.audience.tick_ended(world);
    }

    fn wants_stop(&self) -> bool {
        self.broken.is_some() || self.audience.wants_stop()
    }
}

impl Expectations {
    /// One that keeps the commands for `save-test`, given a session that has had none, and the
    /// set-up that it was made from.
    pub fn with_transcript(session: &Session, setup: &Setup) -> Self {
        Self {
            transcript: Some(Transcript::new(session, setup)),
            ..Self::default()
        }
    }

    /// Like [`Self::with_transcript`], for a host that also changes the session by other means than
    /// commands. Its `save-test` always writes the history, and not what was typed.
    pub fn with_history(session: &Session) -> Self {
        let mut transcript = Transcript::new(session, session.setup());
        transcript.is_outdated = true;
        Self {
            transcript: Some(transcript),
            ..Self::default()
        }
    }

    /// Like [`Session::execute`]. If an `expect always` fails, the session is left in that tick.
    pub fn execute(
        &mut self,
        session: &mut Session,
        command: &ReplCommand,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        let (before, was_demonstrating) = (session.now(), session.is_demonstrating());
        let first_tick = session.tick();
        self.subject = None;
        let outcome = self.judge(session, command, audience);
        if let (None, Err(Error::Unmet(_))) = (self.subject, &outcome) {
            self.subject = match &command.0 {
                Action::Expect(Expectation::Now(claim)) => claim.subject(session.scope()),
                Action::WaitUntil(condition, _) => {
                    Claim::True(condition.clone()).subject(session.scope())
                }
                _ => None,
            };
        }
        let tick = session.world().current_tick();
        match (&command.0, &outcome) {
            (Action::Map(_) | Action::Load(_), Ok(_)) => self.event_log = EventLog::default(),
            (_, Err(Error::World(error))) if error.is_game_failure() => {
                self.event_log.add_failure(tick, error)
            }
            (Action::Reload, _) => {}
            _ if session.now() < before => self.event_log.forget_after(tick),
            _ => {}
        }
        // A command that failed is kept if it moved the game, or found a fault for the test to show.
        let has_moved = session.now() != before && (tick > 0 || session.failure().is_some());
        let is_kept = match (&outcome, &command.0) {
            (Ok(_), _) | (Err(Error::Unmet(_)), Action::Expect(_) | Action::WaitUntil(..)) => true,
            (Err(_), action) => has_moved && !matches!(action, Action::Expect(_)),
        };
        if let Some(transcript) = self.transcript.as_mut().filter(|_| is_kept) {
            let is_judged = match &outcome {
                Ok(stop) => stop
                    .as_ref()
                    .is_none_or(|stop| stop.reason == Reason::Arrived),
                Err(error) => matches!(error, Error::Unmet(_)),
            };
            if command.0.is_check() && is_judged {
                session.log(command, first_tick.or(session.tick().map(|_| 0)));
            }
            // A wait that is cut short fails a test, so what really happened is kept instead.
            let instead = match outcome
                .as_ref()
                .ok()
                .and_then(Option::as_ref)
                .map(|stop| stop.reason)
            {
                Some(Reason::Interrupted) => ReplCommand::parse(&format!("goto {tick}"))?,
                Some(Reason::Hit | Reason::Ended) if command.0.is_wait() => {
                    ReplCommand::parse("continue")?
                }
                _ => None,
            };
            transcript.add(
                instead.as_ref().unwrap_or(command),
                was_demonstrating.then_some(tick),
            );
        }
        outcome
    }

    fn judge(
        &mut self,
        session: &mut Session,
        command: &ReplCommand,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        if matches!(command.0, Action::Expect(_) | Action::Snapshot(_)) {
            self.spawn_level(session, audience)?;
        }
        match (&command.0, &self.transcript) {
            (Action::Expect(Expectation::Event { kind, text, times }), _) => {
                if let (0, Some(text)) =
                    (self.event_log.check(*kind, text.as_deref(), times)?, text)
                {
                    session.vocabulary().check_event(*kind, text)?;
                }
            }
            (Action::Expect(Expectation::NoFindings { rule, function }), _) => {
                findings::expect_none(session, *rule, function.as_deref(), &mut self.subject)?;
            }
            (Action::Expect(Expectation::Always(claim)), _) => {
                // It need hold only from the next tick, but a mistake in it is told at once.
                session.check_claim(claim)?;
                match claim.check(session.scope()) {
                    Ok(()) | Err(Error::Unmet(_)) => self.standing.push(claim.clone()),
                    Err(mistake) => return Err(mistake),
                }
            }
            (Action::Snapshot(_), _) => {
                audience.say("`qcvm test` compares snapshots; here they are only noted.")
            }
            (Action::SaveTest(path, length), Some(transcript)) => {
                let answer = transcript.save(session, path.as_ref(), *length)?;
                answer.iter().for_each(|line| audience.say(line));
            }
            (Action::Reload, _) => {
                let mut heard = EventLog::default();
                let answer = session.reload(&mut heard)?;
                self.event_log = heard;
                if let Some(transcript) = &mut self.transcript {
                    transcript.add(command, None);
                }
                let stop = session.tell_of_reload(&answer, audience)?;
                session
                    .position(false)
                    .iter()
                    .for_each(|line| audience.say(line));
                return Ok(Some(stop));
            }
            _ => {
                return self.follow(session, audience, |session, follower| {
                    session.execute(command, follower)
                });
            }
        }
        Ok(None)
    }

    /// Checks now each `expect always` that no tick has.
    pub(super) fn check_unreached(&mut self, session: &Session) -> Result {
        self.standing[self.checked..].iter().try_for_each(|claim| {
            claim.check(session.scope()).map_err(|error| {
                self.subject = claim.subject(session.scope());
                Error::Unmet(format!(
                    "no tick followed an `expect always`, and it does not hold at the end: {error}"
                ))
            })
        })
    }

    pub(super) fn spawn_level(
        &mut self,
        session: &mut Session,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.follow(session, audience, |session, follower| {
            session.spawn_level(follower)
        })
    }

    fn follow<T>(
        &mut self,
        session: &mut Session,
        audience: &mut dyn Audience,
        act: impl FnOnce(&mut Session, &mut dyn Audience) -> Result<T>,
    ) -> Result<T> {
        let mut follower = Follower {
            expectations: self,
            audience,
            symbols: session.symbols.clone(),
            variables: session.variables.clone(),
            broken: None,
        };
        let outcome = act(session, &mut follower);
        let Some((tick, error)) = follower.broken else {
            return outcome;
        };
        // They have served, and at a prompt would stop every later command too.
        (self.standing, self.checked) = (Vec::new(), 0);
        session.go(Motion::Goto(tick), &mut ())?;
        Err(Error::Unmet(format!(
            "`expect always` stopped holding in tick {tick}: {error}"
        )))
    }
}
