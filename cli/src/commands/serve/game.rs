//! A served game that plays on, and carries out the user's commands between its ticks.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Duration;

use qcvm_harness::live::Server;
use qcvm_harness::run::TraceFile;
use qcvm_harness::testing::Expectations;
use qcvm_harness::world::{Event, World};
use qcvm_harness::{Audience, Error, Motion, Reason, ReplCommand, Session, Setup};

use super::files::GameFiles;
use super::keyboard::Keyboard;
use crate::commands::repl::screen::Screen;
use crate::commands::repl::terminal::{LastStep, Typed};
use crate::failure::Outcome;
use crate::interrupt;
use crate::render::{counted, is_coloured};

/// How often a stopped game looks for a line, a signal or a client.
const POLL_INTERVAL: Duration = Duration::from_millis(20);

pub struct Game {
    session: Session,
    expectations: Expectations,
    server: Server,
    screen: Screen,
    files: GameFiles,
    last_tick: Option<u64>,
    /// Whether ticks go on while the user types.
    is_playing: bool,
    interrupt: Arc<AtomicBool>,
}

/// Shows the game, and traces it.
struct Watchers<'a>(&'a mut Screen, Option<&'a mut TraceFile>);

impl Audience for Watchers<'_> {
    fn say(&mut self, line: &str) {
        self.0.say(line);
    }

    fn events(&mut self, world: &World, events: &[Event]) {
        self.0.events(world, events);
        self.1.iter_mut().for_each(|it| it.events(world, events));
    }

    fn tick_ended(&mut self, world: &World) {
        self.1.iter_mut().for_each(|it| it.tick_ended(world));
    }
}

impl Game {
    pub fn new(
        setup: &Setup,
        mut session: Session,
        server: Server,
        files: GameFiles,
        last_tick: Option<u64>,
    ) -> Self {
        let interrupt = interrupt::divert();
        session.set_interrupt(interrupt.clone());
        Self {
            expectations: Expectations::with_transcript(&session, setup),
            screen: Screen::new(is_coloured()),
            is_playing: true,
            session,
            server,
            files,
            last_tick,
            interrupt,
        }
    }

    /// Plays until the user leaves, and writes the files however that comes about.
    pub fn play(mut self) -> Outcome {
        let followed = self.follow_keyboard();
        drop(self.server);
        let written = self.files.finish(&self.session)?;
        followed?;
        let tick = self.session.world().current_tick();
        self.screen
            .say(&format!("Played {}.", counted(tick as usize, "tick")));
        written.iter().for_each(|line| self.screen.say(line));
        match self.session.failure() {
            Some(_) => Err(Error::Unmet(format!("the game failed in tick {tick}")).into()),
            None => Ok(self.screen.flush(&self.session, false)?),
        }
    }

    fn follow_keyboard(&mut self) -> Outcome {
        let ending = interrupt::defer_ending();
        let mut keyboard = Keyboard::new(self.server.give_way_flag(), self.interrupt.clone())?;
        // The level is there before the first command, even one that is piped.
        let mut reason = self.execute_line("tick 0")?;
        (self.server.directions().iter()).for_each(|line| self.screen.say(line));
        if keyboard.is_terminal {
            self.screen.say("Type `help` for the commands, which work while the game plays. Ctrl-C pauses, and Ctrl-D leaves.");
        }
        let (mut last_step, mut has_input, mut was_interrupted) =
            (LastStep::default(), true, false);
        loop {
            // With no prompt, Ctrl-C is how one leaves.
            let is_interrupted =
                reason == Some(Reason::Interrupted) || self.interrupt.load(Relaxed);
            let is_over = reason == Some(Reason::Ended)
                && (self.last_tick).is_some_and(|last| self.session.world().current_tick() >= last);
            if ending.load(Relaxed) || is_over || is_interrupted && !keyboard.is_terminal {
                return Ok(());
            } else if has_input {
                keyboard.listen(&self.session);
            } else if !self.is_playing {
                return Ok(());
            }
            let wait = if self.is_playing {
                Duration::ZERO
            } else {
                POLL_INTERVAL
            };
            reason = None;
            match keyboard.take(wait)? {
                None if self.is_playing => reason = self.execute_line("continue")?,
                None => (self.server.take_notices().iter()).for_each(|it| self.screen.say(it)),
                Some(Typed::End) if !keyboard.is_terminal => has_input = false,
                Some(Typed::End) => return Ok(()),
                Some(Typed::Interrupt) if was_interrupted => return Ok(()),
                Some(Typed::Interrupt) => {
                    was_interrupted = true;
                    self.pause();
                    self.screen.say("Ctrl-C again leaves.");
                }
                Some(Typed::Line(line)) => {
                    was_interrupted = false;
                    if !keyboard.is_terminal {
                        last_step = LastStep::default();
                    }
                    match last_step.command_for(&line) {
                        Ok(Some(command)) if command.is_quit() => return Ok(()),
                        Ok(Some(command)) => {
                            reason = self.carry_out(&command, keyboard.is_terminal)?
                        }
                        other => {
                            _ = self
                                .screen
                                .conclude(&self.session, other.map(|_| None), None)?
                        }
                    }
                }
            }
        }
    }

    /// A step or a jump leaves the game paused. Other commands leave it as it was.
    fn carry_out(&mut self, command: &ReplCommand, is_at_prompt: bool) -> Outcome<Option<Reason>> {
        if is_at_prompt {
            self.interrupt.store(false, Relaxed);
        }
        if command.motion() == Some(Motion::Continue) {
            self.is_playing = true;
            return Ok(None);
        }
        self.files.abandon_live_trace();
        let reason = self.execute(command)?;
        self.server.show(&self.session)?;
        if command.motion().is_some() {
            self.pause();
        } else if is_at_prompt && !self.is_playing && reason.is_some() {
            self.screen.say("The game is paused; `continue` plays on.");
        }
        Ok(reason)
    }

    fn execute_line(&mut self, line: &str) -> Outcome<Option<Reason>> {
        ReplCommand::parse(line)?.map_or(Ok(None), |command| self.execute(&command))
    }

    /// Pauses if anything stopped the command short, and gives the reason unless it failed.
    fn execute(&mut self, command: &ReplCommand) -> Outcome<Option<Reason>> {
        let mut watchers = Watchers(&mut self.screen, self.files.live_trace());
        let outcome = (self.expectations).execute(&mut self.session, command, &mut watchers);
        let reason = outcome
            .as_ref()
            .ok()
            .and_then(|it| Some(it.as_ref()?.reason));
        let is_stopped = match reason {
            Some(reason) => !matches!(reason, Reason::Arrived | Reason::GaveWay),
            None => {
                outcome.is_err() && command.motion().is_some() || self.session.failure().is_some()
            }
        };
        if let (Some(error), Some(trace)) = (self.session.failure(), self.files.live_trace()) {
            trace.tick_failed(self.session.world(), error);
        } else if !self.session.is_between_ticks() {
            self.files.abandon_live_trace();
        }
        self.screen.flush(&self.session, outcome.is_err())?;
        self.screen
            .conclude(&self.session, outcome.map(|_| None), None)?;
        if is_stopped || !self.session.is_between_ticks() {
            self.pause();
        }
        Ok(reason)
    }

    fn pause(&mut self) {
        if std::mem::replace(&mut self.is_playing, false) {
            self.files.keep_recording(&self.session);
        }
    }
}
