//! Moving the game, and telling the editor why it stopped.

use qcvm_harness::{Error, Hit, Reason, ReplCommand, Stop};

use super::client::Client;
use super::request::StepArguments;
use super::response::{Answer, Body, Event, ExceptionDetails};
use super::{Debuggee, THREAD};

#[derive(Clone, Copy, PartialEq)]
pub enum Task {
    /// It gives way to any request and then goes on, so breakpoints can change while it runs.
    Continue,
    /// To the first statement of the game.
    Enter,
    /// This command of the debugger's.
    Step(&'static str),
    Pause,
}

impl Debuggee {
    pub fn begin(&mut self) -> Body {
        self.task = self.task.or(self.first_task.take());
        Body::Empty {}
    }

    pub fn pause(&mut self) -> Body {
        self.task = self.task.and(Some(Task::Pause));
        Body::Empty {}
    }

    /// Takes any request to move. The game moves after the response.
    pub fn resume(&mut self, request: &str, arguments: StepArguments) -> Answer {
        let by_statement = arguments.granularity.as_deref() == Some("instruction");
        self.task = Some(match request {
            "continue" => Task::Continue,
            "next" if by_statement => Task::Step("nexti"),
            "next" => Task::Step("next"),
            "stepIn" if by_statement => Task::Step("stepi"),
            "stepIn" => Task::Step("step"),
            "stepOut" => Task::Step("finish"),
            "stepBack" if by_statement => Task::Step("reverse-nexti"),
            "stepBack" => Task::Step("reverse-next"),
            "reverseContinue" => Task::Step("reverse-continue"),
            _ => return Err(format!("qcvm does not support the request `{request}`").into()),
        });
        Ok(Body::Continue {
            all_threads_continued: true,
        })
    }

    /// Carries out the task, until it is done or a request needs an answer.
    pub fn work(&mut self, client: &mut Client) {
        let Some(task) = self.task.take() else { return };
        client.sees_running = true;
        self.handles.clear();
        // An editor steps the innermost frame, whichever it shows.
        _ = self.session.select_frame(0);
        match task {
            Task::Continue => self.run_on(client),
            Task::Pause => self.announce(None, "pause", client),
            Task::Enter => {
                let outcome = self.execute_line("step", client);
                self.conclude(outcome, "entry", client);
            }
            Task::Step(command) => {
                let outcome = self.execute_line(command, client);
                self.conclude(outcome, "step", client);
            }
        }
        client.release_events();
    }

    fn run_on(&mut self, client: &mut Client) {
        let world = self.session.world();
        let (had_ended, had_failed) = (world.has_ended(), self.session.failure().is_some());
        // A tick that has begun is one of those still to end.
        let played = (world.current_tick()).checked_sub((world.vm().depth() > 0).into());
        let command = match self.last_tick {
            Some(last) if !world.has_level() => format!("tick {last}"),
            Some(last) if played.is_none() => format!("tick {}", last.saturating_add(1)),
            Some(last) if played < Some(last) => format!("tick {}", last - played.unwrap_or(0)),
            _ => "continue".into(),
        };
        self.inbox.yield_to_all();
        let outcome = self.execute_line(&command, client);
        match &outcome {
            Ok(stop) if stop.reason == Reason::Interrupted => self.task = Some(Task::Continue),
            // The first stop at an end leaves the chance to go back. Going on from there leaves.
            Ok(stop) if self.only_runs || had_ended && stop.reason == Reason::Ended => {
                self.exit(0, client);
            }
            Err(Error::Usage(_)) if had_failed => self.exit(1, client),
            Err(error) if self.only_runs => {
                client.output("stderr", &format!("error: {error}"));
                self.exit(if error.is_game_failure() { 1 } else { 2 }, client);
            }
            _ => self.conclude(outcome, "pause", client),
        }
    }

    /// Commands are used rather than motions, since their answers say who wrote a watched value.
    fn execute_line(&mut self, line: &str, client: &mut Client) -> qcvm_harness::Result<Stop> {
        client.said.clear();
        let Some(command) = ReplCommand::parse(line)? else {
            return Ok(Stop::default());
        };
        let stop = (self.expectations).execute(&mut self.session, &command, client)?;
        // The editor shows the position itself.
        let position = self.session.position(line.ends_with('i'));
        if client.said.ends_with(&position) {
            client.said.truncate(client.said.len() - position.len());
        }
        Ok(stop.unwrap_or_default())
    }

    fn conclude(
        &mut self,
        outcome: qcvm_harness::Result<Stop>,
        reason: &'static str,
        client: &mut Client,
    ) {
        let said = std::mem::take(&mut client.said).join("\n");
        match &outcome {
            Ok(_) => client.output("console", &said),
            Err(error) => client.output("stderr", &format!("error: {error}")),
        }
        self.announce(outcome.ok(), reason, client);
    }

    /// Announces how a motion ended. `reason` is for one that did just what was asked.
    pub fn announce(&mut self, stop: Option<Stop>, reason: &'static str, client: &mut Client) {
        let stop = stop.unwrap_or_default();
        let (mut reason, mut numbers) = (reason, Vec::new());
        for hit in &stop.hits {
            let (kind, number) = match hit {
                Hit::Watch { number, .. } => ("data breakpoint", *number),
                Hit::Breakpoint { number, .. } => (self.breakpoints.kind_of(*number), *number),
            };
            reason = kind;
            numbers.push(number);
        }
        let failure = self.session.failure();
        let reason = match (failure, stop.reason) {
            (Some(_), _) => "exception",
            (_, Reason::Interrupted) => "pause",
            (_, Reason::Beginning) => "entry",
            _ => reason,
        };
        // Stopped inside a function, the game may be half-way through printing a line.
        if self.session.world().vm().depth() == 0 || failure.is_some() {
            client.finish_lines(self.session.world());
        }
        self.handles.clear();
        (self.task, client.sees_running) = (None, false);
        client.after_response(Event::Stopped {
            reason,
            thread_id: THREAD,
            all_threads_stopped: true,
            hit_breakpoint_ids: numbers,
            text: failure.map(|error| error.problem()),
        });
    }

    fn exit(&self, exit_code: u8, client: &mut Client) {
        client.finish_lines(self.session.world());
        client.event(Event::Exited { exit_code });
        client.event(Event::Terminated);
    }

    pub fn exception_info(&self) -> Answer {
        let error = self.session.failure().ok_or("the game has not failed")?;
        Ok(Body::ExceptionInfo {
            exception_id: "QuakeC error",
            description: error.problem(),
            break_mode: "always",
            details: ExceptionDetails {
                stack_trace: error.to_string(),
            },
        })
    }
}
