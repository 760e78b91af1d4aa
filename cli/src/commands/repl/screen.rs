//! Shows the debugger's answers among the game's own text.

use std::io::{self, Write};

use clap::builder::styling::{AnsiColor, Style};
use qcvm_harness::testing::Expectations;
use qcvm_harness::world::{Event, World};
use qcvm_harness::{Audience, Error, ReplCommand, Session, Value};

use super::answers;
use crate::failure::complain;
use crate::render::above_prompt;
use crate::render::narrator::Narrator;
use crate::render::story::cut_short;

pub struct Screen {
    narrator: Narrator,
    coloured: bool,
    /// With `--json`, what the current command has shown.
    pending: Option<Vec<u8>>,
    /// The first failure to write, since an audience cannot report one.
    written: io::Result<()>,
}

impl Screen {
    pub fn new(coloured: bool) -> Self {
        Self {
            narrator: Narrator::default(),
            coloured,
            pending: None,
            written: Ok(()),
        }
    }

    /// One for a pipe, which answers in text or else in JSON.
    pub fn piped(as_json: bool) -> Self {
        Self {
            pending: as_json.then(Vec::new),
            ..Self::new(false)
        }
    }

    /// Ends the answer to a command, and says whether that succeeded.
    pub fn conclude(
        &mut self,
        session: &Session,
        outcome: qcvm_harness::Result<Option<Value>>,
        line: Option<usize>,
    ) -> qcvm_harness::Result<bool> {
        match (self.pending.as_mut().map(std::mem::take), &outcome) {
            (Some(output), _) => answers::write(session, &outcome, &output)?,
            (None, Err(error)) => self.complain(session, error, line)?,
            (None, Ok(_)) => {}
        }
        Ok(outcome.is_ok())
    }

    /// The inner result is the command's own, with any value that a JSON answer would have.
    pub fn execute(
        &mut self,
        session: &mut Session,
        expectations: &mut Expectations,
        command: &ReplCommand,
    ) -> qcvm_harness::Result<qcvm_harness::Result<Option<Value>>> {
        let outcome = expectations.execute(session, command, self);
        self.flush(session, outcome.is_err())?;
        let printed = command.printed().filter(|_| self.pending.is_some());
        Ok(outcome.and_then(|stop| match printed {
            Some(expression) => session.evaluate(expression).map(Some),
            None => Ok(stop.and_then(|stop| stop.returned)),
        }))
    }

    /// Shows what a command has left unfinished, and says whether all could be written.
    pub fn flush(&mut self, session: &Session, has_failed: bool) -> qcvm_harness::Result {
        // Stopped inside a function, the game may be half-way through printing a line.
        if session.world().vm().depth() == 0 || has_failed {
            self.narrator
                .finish(session.world(), &mut output(&mut self.pending))
                .map_err(cut_short)?;
        }
        std::mem::replace(&mut self.written, Ok(())).map_err(cut_short)
    }

    fn complain(
        &mut self,
        session: &Session,
        error: &Error,
        line: Option<usize>,
    ) -> qcvm_harness::Result {
        let place = line
            .map(|line| format!("line {line}: "))
            .unwrap_or_default();
        complain("error", place + &error.on_line(line.unwrap_or(1)));
        if matches!(error, Error::World(error) if session.failure() == Some(error)) {
            session
                .position(false)
                .iter()
                .for_each(|line| self.say(line));
        }
        std::mem::replace(&mut self.written, Ok(())).map_err(cut_short)
    }
}

fn output(pending: &mut Option<Vec<u8>>) -> Box<dyn Write + '_> {
    match pending {
        Some(bytes) => Box::new(bytes),
        None => above_prompt::or(io::stdout()),
    }
}

impl Audience for Screen {
    fn say(&mut self, line: &str) {
        let style = match self.coloured && line.starts_with("=>") {
            true => AnsiColor::Green.on_default().bold(),
            false => Style::new(),
        };
        if self.written.is_ok() {
            self.written = writeln!(output(&mut self.pending), "{style}{line}{style:#}");
        }
    }

    fn events(&mut self, world: &World, events: &[Event]) {
        for event in events {
            // Whoever calls a function of a bare program wants to see what it prints.
            let shown = match event {
                Event::DebugPrint(text) if !world.has_level() => &Event::Console(text.clone()),
                _ => event,
            };
            if self.written.is_ok() {
                self.written = self
                    .narrator
                    .tell(world, shown, &mut output(&mut self.pending));
            }
        }
    }
}
