//! Carrying out commands.

use std::ffi::OsString;
use std::path::Path;
use std::sync::Arc;

use qcvm_world::{World, text};

use super::session::Session;
use super::stop::{Reason, Stop};
use super::timeline::Change;
use crate::disk::{OutputFile, command_line, read_within, shown};
use crate::error::{Error, Result};
use crate::language::command::{Action, Duration, Setting, View};
use crate::language::expectation::{Claim, Expectation};
use crate::language::scope::Variable;
use crate::language::{Expression, Motion, ReplCommand, Value, manual};
use crate::run::{Audience, MAX_INPUT_MEBIBYTES};

/// Together these bound what `let` can hold.
const MAX_NAMES: usize = 4096;
const LONGEST_NAMED_TEXT: usize = 32 << 10;

impl Action {
    /// Motions spawn the level on their way, and the rest can come before it.
    pub(crate) fn needs_level(&self) -> bool {
        match self {
            Self::Look(View::List(Some(_)) | View::Disassembly(Some(_))) => false,
            Self::Look(_) | Self::Let(..) | Self::Assign(..) | Self::Watch(_) => true,
            Self::Call(_) | Self::Use(_) | Self::WaitUntil(..) | Self::PlayerAt(..) => true,
            Self::Quickload | Self::Walk(..) => true,
            Self::Spawn(..) | Self::Expect(_) | Self::Snapshot(_) | Self::Save(_) => true,
            _ => false,
        }
    }

    /// Whether it only judges the game.
    pub(crate) fn is_check(&self) -> bool {
        matches!(
            self,
            Self::Expect(_) | Self::WaitUntil(..) | Self::Snapshot(_)
        )
    }

    /// Whether it asks for a stretch of time to be played.
    pub(crate) fn is_wait(&self) -> bool {
        matches!(
            self,
            Self::Wait(_)
                | Self::WaitUntil(..)
                | Self::Walk(..)
                | Self::Go(Motion::Ticks(_) | Motion::Goto(_))
        )
    }

    /// Those that it evaluates once, to change the game or to name a value.
    fn operands(&self) -> Vec<&Expression> {
        match self {
            Self::Let(_, value) | Self::Use(value) | Self::PlayerAt(.., value) => vec![value],
            Self::Walk(target, _) => vec![target],
            Self::Assign(target, source) => vec![target, source],
            Self::Call(invocation) => [&invocation.call]
                .into_iter()
                .chain(&invocation.own)
                .collect(),
            _ => Vec::new(),
        }
    }
}

impl Session {
    /// Carries out a command, and gives the audience its answer. A command that moves the game
    /// also says how it stopped.
    pub fn execute(
        &mut self,
        command: &ReplCommand,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        if command.0.needs_level() && self.is_waiting_to_spawn() {
            let stop = self.spawn_level(audience)?;
            if stop.reason != Reason::Arrived {
                self.report(&stop, false)
                    .iter()
                    .for_each(|line| audience.say(line));
                if matches!(command.0, Action::WaitUntil(..)) {
                    return Ok(Some(stop));
                }
            }
        }
        (command.0.operands().into_iter()).try_for_each(|it| self.check_expression(it))?;
        let mut answer = Vec::new();
        let stop = self.carry_out(&command.0, &mut answer, audience)?;
        // Calls and assignments, which an editor also makes, are logged where they are made.
        if matches!(
            command.0,
            Action::Set(..)
                | Action::Player(..)
                | Action::PlayerAt(..)
                | Action::Spawn(..)
                | Action::Quickload
                | Action::Let(..)
        ) {
            self.log(command, self.tick());
        }
        if let Some(stop) = &stop {
            let by_statement = matches!(
                command.0,
                Action::Go(
                    Motion::StepStatement
                        | Motion::NextStatement
                        | Motion::ReverseStatement
                        | Motion::ReverseNextStatement
                )
            );
            answer.extend(self.report(stop, by_statement));
        }
        answer.iter().for_each(|line| audience.say(line));
        Ok(stop)
    }

    fn carry_out(
        &mut self,
        order: &Action,
        answer: &mut Vec<String>,
        audience: &mut dyn Audience,
    ) -> Result<Option<Stop>> {
        match order {
            Action::Go(motion) => return self.go(*motion, audience).map(Some),
            Action::Wait(duration) => {
                let ticks = duration.ticks(self.world.settings().rate);
                return self.go(Motion::Ticks(ticks), audience).map(Some);
            }
            Action::WaitUntil(condition, limit) => {
                return self.wait_until(condition, *limit, audience).map(Some);
            }
            Action::Walk(target, limit) => return self.walk_to(target, *limit, audience).map(Some),
            Action::Call(invocation) => return self.invoke(invocation, audience).map(Some),
            Action::Use(entity) => return self.fire(entity, audience).map(Some),
            Action::Map(map) => {
                self.start(map)?;
                self.note_choice("map");
            }
            Action::Quickload => {
                self.change_between_ticks(Change::Quickload, World::quickload, audience)?
            }
            Action::Save(path) => answer.push(self.write_save(path.as_ref())?),
            Action::Load(path) => {
                self.start_from_save(path.as_ref())?;
                self.note_choice("map");
            }
            Action::Set(name, value) => {
                let (cvars, name) = (self.world.cvars(), &self.cvar_name(name));
                if cvars.value(name.as_bytes()).is_none() {
                    let suggestion = text::suggestion(name, cvars.names());
                    answer.push(format!(
                        "The server has no cvar `{name}`, so only the game can read it{suggestion}"
                    ));
                }
                self.change(Change::Cvar(name.clone(), value.clone()), audience)?;
                self.note_choice(name);
                self.give_texts([&Value::String(value.clone())]);
            }
            Action::Player(player, command) => {
                self.command_player(*player, command.clone(), audience)?
            }
            Action::PlayerAt(player, command, point) => {
                self.command_player(*player, command(self.point(point)?), audience)?
            }
            Action::Rewind(duration) => {
                self.rewind(duration.ticks(self.world.settings().rate))?;
                return Ok(Some(Stop::default()));
            }
            Action::Reload => {
                let answer = self.reload(&mut ())?;
                return self.tell_of_reload(&answer, audience).map(Some);
            }
            Action::SaveInput(path) => {
                let file = self.setup.outputs().create(&OsString::from(path).into())?;
                *answer = self.write_input(file)?;
                let name = shown(path.as_ref());
                let replay = command_line(&["run", "--input", &name]);
                answer.insert(0, format!("Wrote {name}; replay it with `{replay}`."));
            }
            Action::Break(location, condition) => {
                let (number, _) = self.add_breakpoint(location, condition.clone())?;
                answer.push(self.describe_stop_point(number));
            }
            Action::Watch(expression) => {
                let number = self.add_watch(expression.clone())?;
                answer.push(self.describe_stop_point(number));
            }
            Action::Breakpoints => *answer = self.list_stop_points(),
            Action::Delete(Some(number)) => self.delete(*number)?,
            Action::Delete(None) => self.stop_points = Arc::default(),
            Action::Let(name, expression) => self.name_value(name, expression)?,
            Action::Assign(target, source) => _ = self.assign(target, source)?,
            Action::Configure(setting) => {
                self.configure(*setting)?;
                self.note_choice(match setting {
                    Setting::Seed(_) => "seed",
                    Setting::Rate(_) => "rate",
                    Setting::Players(_) => "players",
                    Setting::Slots(_) => "slots",
                    Setting::Engine(_) => "engine",
                });
            }
            Action::Spawn(classname, keys) => {
                let entity = self.place(classname, keys, audience)?;
                answer.push(self.world.describe(entity));
            }
            Action::Input(path) => {
                let path = Path::new(path);
                self.play_recording(&read_within(path, MAX_INPUT_MEBIBYTES)?, path)?
            }
            Action::Expect(Expectation::Now(claim)) => {
                self.check_claim(claim)?;
                claim.check(self.scope())?
            }
            Action::Expect(_) | Action::Snapshot(_) | Action::SaveTest(..) | Action::Test(_) => {
                return Err(Error::Usage(
                    "this command belongs in a scenario file, for `qcvm test`".into(),
                ));
            }
            Action::Look(view) => *answer = self.look(view)?,
            Action::Help(topic) => *answer = manual::help(*topic),
            Action::Quit => {}
        }
        Ok(None)
    }

    /// Ends the command `reload`, which fails if the last tick has.
    pub(crate) fn tell_of_reload(
        &self,
        answer: &[String],
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        answer.iter().for_each(|line| audience.say(line));
        if let Some(failure) = &self.failure {
            return Err(failure.clone().into());
        }
        Ok(Stop::default())
    }

    /// The cvar that a `set` means: as it was typed, unless only its lower case exists.
    pub(crate) fn cvar_name(&self, typed: &str) -> String {
        let spellings = [typed.to_owned(), typed.to_ascii_lowercase()];
        let exists = |name: &String| self.world.cvars().value(name.as_bytes()).is_some();
        (spellings.into_iter().find(exists)).unwrap_or_else(|| typed.to_owned())
    }

    /// Fails if a claim names what the game does not have, or could not be false.
    pub(crate) fn check_claim(&self, claim: &Claim) -> Result {
        (claim.expressions().iter()).try_for_each(|it| self.check_expression(it))?;
        match claim {
            Claim::True(condition) => self.scope().check_can_fail(condition),
            Claim::Near(..) => Ok(()),
        }
    }

    fn name_value(&mut self, name: &str, expression: &Expression) -> Result {
        let value = self.scope().variable(expression)?;
        if matches!(&value, Variable::Value(Value::String(text)) if text.len() > LONGEST_NAMED_TEXT)
        {
            return Err(Error::Usage(format!(
                "this text passes the limit of {LONGEST_NAMED_TEXT} bytes for `let`"
            )));
        } else if self.variables.len() >= MAX_NAMES && !self.variables.contains_key(name) {
            return Err(Error::Usage(format!(
                "that passes the limit of {MAX_NAMES} names; use one again"
            )));
        }
        Arc::make_mut(&mut self.variables).insert(name.to_owned(), value);
        Ok(())
    }

    fn write_save(&self, path: &Path) -> Result<String> {
        if !self.now.is_at_rest() {
            return Err(Error::Usage(
                "a saved game cannot hold running QuakeC; finish this tick with `tick` first"
                    .into(),
            ));
        }
        OutputFile::write_whole(path, &self.world.save()?)?;
        Ok(format!("Saved {}", shown(path)))
    }

    fn wait_until(
        &mut self,
        condition: &Expression,
        limit: Duration,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        let ticks = limit.ticks(self.world.settings().rate);
        self.scope().check_names(condition, &[])?;
        self.scope().check_can_fail(condition)?;
        let mut waited = 0;
        let outcome = loop {
            let claim = || Claim::True(condition.clone()).check(self.scope());
            // A `find` that matches nothing yet may match later.
            match self.scope().holds(condition) {
                Ok(true) => break Ok(Stop::default()),
                Ok(false) | Err(Error::Unmet(_)) if waited < ticks => waited += 1,
                Ok(false) | Err(Error::Unmet(_)) => {
                    let (tick, reason) = (self.world.current_tick(), claim().err());
                    let reason = reason.map(|it| it.to_string()).unwrap_or_default();
                    let reason = match reason.strip_prefix(&format!("`{condition}` is false")) {
                        Some(values) => values.to_owned(),
                        None => format!("\n{reason}"),
                    };
                    break Err(Error::Unmet(format!(
                        "`{condition}` is still false after {ticks} ticks, in tick {tick}{reason}"
                    )));
                }
                Err(mistake) => return Err(mistake),
            }
            let stop = self.go(Motion::Ticks(1), audience)?;
            match stop.reason {
                Reason::Arrived => {}
                Reason::Ended => {
                    break Err(Error::Unmet(format!(
                        "the game ended while `{condition}` was false"
                    )));
                }
                _ => return Ok(stop),
            }
        };
        // This comes last, since what is waited for may be on a later level.
        self.vocabulary().check(condition).and(outcome)
    }
}
