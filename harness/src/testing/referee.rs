//! Follows a session through its commands, and judges the expectations that need a memory.

use std::path::Path;
use std::sync::Arc;

use qcvm_world::{Event, World};

use super::findings;
use super::golden::Recording;
use super::journal::Journal;
use super::transcript::Transcript;
use crate::debugger::{Audience, Motion, Session, Stop};
use crate::error::{Error, Result};
use crate::language::Command;
use crate::language::command::Order;
use crate::language::evaluate::{Scope, Variables};
use crate::language::expectation::{Claim, Expectation};
use crate::symbols::Symbols;

/// Adds to a [`Session`] the commands that need to know what has happened: `expect` of events,
/// `expect always` and `save-test`.
#[derive(Clone, Debug, Default)]
pub struct Referee {
    pub(super) journal: Journal,
    pub(super) recording: Option<Recording>,
    pub(super) transcript: Option<Transcript>,
    standing: Vec<Claim>,
}

/// Stands between a session and its audience for one command.
struct Follower<'a> {
    referee: &'a mut Referee,
    audience: &'a mut dyn Audience,
    symbols: Arc<Symbols>,
    variables: Arc<Variables>,
    /// The first tick in which a standing claim failed, and how.
    breach: Option<(u64, Error)>,
}

impl Audience for Follower<'_> {
    fn say(&mut self, line: &str) {
        if self.breach.is_none() {
            self.audience.say(line);
        }
    }

    fn events(&mut self, world: &World, events: &[Event]) {
        if self.breach.is_some() {
            return;
        }
        self.referee.journal.add(world.current_tick(), events);
        if let Some(recording) = &mut self.referee.recording {
            recording.hear(events);
        }
        self.audience.events(world, events);
    }

    fn tick_ended(&mut self, world: &World) {
        if self.breach.is_some() {
            return;
        }
        if let Some(recording) = &mut self.referee.recording {
            recording.end_tick(world);
        }
        let scope = Scope {
            world,
            symbols: &self.symbols,
            variables: &self.variables,
            depth: None,
            subject: None,
        };
        let breach = self
            .referee
            .standing
            .iter()
            .find_map(|claim| claim.check(scope).err());
        self.breach = breach.map(|error| (world.current_tick(), error));
        self.audience.tick_ended(world);
    }
}

impl Referee {
    /// One that keeps the commands for `save-test`, given a session that has had none, and the
    /// cvars and input file that it was made with.
    pub fn recording(
        session: &Session,
        cvars: impl IntoIterator<Item = (String, String)>,
        input: Option<&Path>,
    ) -> Self {
        Self {
            transcript: Some(Transcript::new(session, cvars, input)),
            ..Self::default()
        }
    }

    /// Like [`Session::execute`]. If an `expect always` fails, the session is left in that tick.
    pub fn execute(
        &mut self,
        session: &mut Session,
        command: &Command,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        let (before, was_demonstrating) = (session.now(), session.is_demonstrating());
        let outcome = self.judge(session, command, audience);
        let tick = session.world().current_tick();
        match (&command.0, &outcome) {
            (Order::Map(_) | Order::Load(_), Ok(_)) => self.journal = Journal::default(),
            (_, Err(Error::World(error))) if error.is_game_failure() => {
                self.journal.add_failure(tick, error)
            }
            _ if session.now() < before => self.journal.forget_after(tick),
            _ => {}
        }
        // A command that failed is part of the story only if the game moved on.
        let has_moved = session.now() != before && (tick > 0 || session.failure().is_some());
        if let Some(transcript) = &mut self.transcript
            && (outcome.is_ok() || has_moved && !matches!(command.0, Order::Expect(_)))
        {
            transcript.add(command, was_demonstrating.then_some(tick));
        }
        outcome
    }

    fn judge(
        &mut self,
        session: &mut Session,
        command: &Command,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        if matches!(command.0, Order::Expect(_) | Order::Snapshot(_)) {
            self.spawn_level(session, audience)?;
        }
        match (&command.0, &self.transcript) {
            (Order::Expect(Expectation::Event { kind, text, wanted }), _) => {
                self.journal.check(*kind, text.as_deref(), *wanted)?;
            }
            (Order::Expect(Expectation::NoFindings { rule, function }), _) => {
                findings::expect_none(session, *rule, function.as_deref())?;
            }
            (Order::Expect(Expectation::Always(claim)), _) => {
                // It need hold only from the next tick, but a mistake in it is told at once.
                match claim.check(session.scope()) {
                    Ok(()) | Err(Error::Unmet(_)) => self.standing.push(claim.clone()),
                    Err(mistake) => return Err(mistake),
                }
            }
            (Order::Snapshot(_), _) => {
                audience.say("`qcvm test` compares snapshots; here they are only noted.")
            }
            (Order::SaveTest(path), Some(transcript)) => {
                audience.say(&transcript.save(path.as_ref())?)
            }
            _ => {
                return self.follow(session, audience, |session, follower| {
                    session.execute(command, follower)
                });
            }
        }
        Ok(None)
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
            referee: self,
            audience,
            symbols: session.symbols.clone(),
            variables: session.variables.clone(),
            breach: None,
        };
        let outcome = act(session, &mut follower);
        let Some((tick, error)) = follower.breach else {
            return outcome;
        };
        // They have served, and at a prompt would stop every later command too.
        self.standing.clear();
        session.go(Motion::Goto(tick), &mut ())?;
        Err(Error::Unmet(format!(
            "`expect always` stopped holding in tick {tick}: {error}"
        )))
    }
}
