//! Carrying out commands.

use std::path::Path;
use std::sync::Arc;

use qcvm_world::text;

use super::session::Session;
use super::stop::{Reason, Stop};
use super::timeline::Change;
use crate::disk::OutputFile;
use crate::disk::shown;
use crate::error::{Error, Result};
use crate::language::command::{Action, Duration, View};
use crate::language::expectation::Expectation;
use crate::language::{Expression, Motion, ReplCommand, Value, manual};
use crate::run::Audience;
use crate::run::Script;
use crate::run::read_save;

/// Together these bound what `let` can hold.
const MAX_NAMES: usize = 4096;
const LONGEST_NAMED_TEXT: usize = 32 << 10;

impl Action {
    /// Motions spawn the level on their way, and the rest can come before it.
    pub(crate) fn needs_level(&self) -> bool {
        match self {
            Self::Look(View::List(Some(_)) | View::Disassembly(Some(_))) => false,
            Self::Look(_) | Self::Let(..) | Self::Assign(..) | Self::Watch(_) => true,
            Self::Call(_) | Self::StepInto(_) | Self::WaitUntil(..) => true,
            Self::Spawn(_) | Self::Expect(_) | Self::Snapshot(_) | Self::Save(_) => true,
            _ => false,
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
        let mut answer = Vec::new();
        let stop = self.carry_out(&command.0, &mut answer, audience)?;
        if let Some(stop) = &stop {
            let by_statement = matches!(
                command.0,
                Action::Go(Motion::StepStatement | Motion::ReverseStatement)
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
            Action::Call(call) => return self.call(call, false, audience).map(Some),
            Action::StepInto(call) => return self.call(call, true, audience).map(Some),
            Action::Map(map) => self.start(map)?,
            Action::Save(path) => answer.push(self.write_save(path.as_ref())?),
            Action::Load(path) => self.start_from_save(read_save(path.as_ref())?)?,
            Action::Set(name, value) => {
                let (cvars, lower) = (self.world.cvars(), name.to_ascii_lowercase());
                let mut spellings = [name, &lower].into_iter();
                let known = spellings.find(|name| cvars.value(name.as_bytes()).is_some());
                let name = known.unwrap_or(name);
                if cvars.value(name.as_bytes()).is_none() {
                    let suggestion = text::suggestion(name, cvars.names());
                    answer.push(format!(
                        "The server has no cvar `{name}`, so only the game can read it{suggestion}"
                    ));
                }
                self.change(Change::Cvar(name.clone(), value.clone()), audience)?;
            }
            Action::Player(player, command) => {
                self.change(Change::Player(*player, *command), audience)?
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
            Action::Configure(setting) => self.configure(*setting)?,
            Action::Spawn(placement) => {
                let entity = self.place(placement, audience)?;
                answer.push(self.world.describe(entity));
            }
            Action::Input(path) => {
                self.play_input(Script::read(path.as_ref(), self.world.settings().players)?)?
            }
            Action::Expect(Expectation::Now(claim)) => claim.check(self.scope())?,
            Action::Expect(_) | Action::Snapshot(_) | Action::SaveTest(_) | Action::Test(_) => {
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

    fn name_value(&mut self, name: &str, expression: &Expression) -> Result {
        let value = self.evaluate(expression)?;
        if matches!(&value, Value::String(text) if text.len() > LONGEST_NAMED_TEXT) {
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
        let mut waited = 0;
        while !self.evaluate(condition)?.is_true() {
            if waited == ticks {
                let tick = self.world.current_tick();
                return Err(Error::Unmet(format!(
                    "`{condition}` is still false after {ticks} ticks, in tick {tick}"
                )));
            }
            let stop = self.go(Motion::Ticks(1), audience)?;
            match stop.reason {
                Reason::Arrived => waited += 1,
                Reason::Ended => {
                    return Err(Error::Unmet(format!(
                        "the game ended while `{condition}` was false"
                    )));
                }
                _ => return Ok(stop),
            }
        }
        Ok(Stop::default())
    }
}
