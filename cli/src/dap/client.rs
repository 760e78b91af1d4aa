//! The editor: how it counts, and everything that is sent to it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use qcvm_harness::Audience;
use qcvm_harness::world::{Event as GameEvent, World};

use super::THREAD;
use super::request::{InitializeArguments, Request};
use super::response::{Answer, Body, Content, Event, Outgoing};
use crate::render::narrator::Narrator;

/// A broken game can give a new warning on every tick.
const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub struct Client {
    sent: u64,
    /// The first failure to write, since an audience cannot report one.
    failure: Option<io::Error>,
    held_events: Vec<Event>,
    editor: InitializeArguments,
    narrator: Narrator,
    warned: BTreeSet<String>,
    /// The answer of the command that is being carried out.
    pub said: Vec<String>,
    /// Whether the editor shows the game as running.
    pub sees_running: bool,
}

impl Client {
    pub fn initialize(&mut self, editor: InitializeArguments) -> Answer<()> {
        if editor.path_format.as_deref() == Some("uri") {
            return Err("qcvm names files by path, not by URI".into());
        }
        self.editor = editor;
        Ok(())
    }

    /// The editor's number for a line.
    pub fn line(&self, ours: u32) -> u32 {
        ours.saturating_sub((self.editor.lines_start_at1 == Some(false)).into())
    }

    pub fn our_line(&self, theirs: u32) -> u32 {
        theirs.saturating_add(1 - self.line(1))
    }

    pub fn first_column(&self) -> usize {
        self.editor.columns_start_at1.unwrap_or(true).into()
    }

    pub fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn send(&mut self, content: Content<'_>) {
        self.sent += 1;
        let write = |seq| {
            let text = serde_json::to_string(&Outgoing { seq, content })?;
            let mut output = io::stdout().lock();
            write!(output, "Content-Length: {}\r\n\r\n{text}", text.len())?;
            output.flush()
        };
        if let Err(error) = write(self.sent) {
            self.failure.get_or_insert(error);
        }
    }

    pub fn respond(&mut self, request: &Request, answer: Answer) {
        self.send(Content::Response {
            request_seq: request.seq,
            command: &request.command,
            success: answer.is_ok(),
            message: answer.as_ref().err().map(|refusal| refusal.0.clone()),
            body: answer.unwrap_or(Body::Empty {}),
        });
        self.release_events();
    }

    pub fn event(&mut self, event: Event) {
        self.send(Content::Event(event));
    }

    /// Holds an event back, since an editor expects a response before its consequences.
    pub fn after_response(&mut self, event: Event) {
        self.held_events.push(event);
    }

    pub fn release_events(&mut self) {
        for event in std::mem::take(&mut self.held_events) {
            self.event(event);
        }
    }

    /// Has the editor read its variables again, since one value can be in sight many times.
    pub fn invalidate(&mut self) {
        if self.editor.supports_invalidated_event == Some(true) {
            self.after_response(Event::Invalidated {
                areas: ["variables"],
            });
        }
    }

    pub fn output(&mut self, category: &'static str, lines: &str) {
        if !lines.is_empty() {
            let output = format!("{}\n", lines.trim_end());
            self.event(Event::Output { category, output });
        }
    }

    /// Shows any line that the game has left unfinished.
    pub fn finish_lines(&mut self, world: &World) {
        let mut text = Vec::new();
        _ = self.narrator.finish(world, &mut text);
        self.output("stdout", &String::from_utf8_lossy(&text));
    }
}

impl Audience for Client {
    fn say(&mut self, line: &str) {
        self.said.push(line.to_owned());
    }

    fn notify(&mut self, line: &str) {
        self.output("console", line);
    }

    fn events(&mut self, world: &World, events: &[GameEvent]) {
        for event in events {
            let mut text = Vec::new();
            match event {
                GameEvent::Warning(warning) => {
                    let warning = format!("warning: {warning}");
                    if self.warned.len() < MAX_WARNINGS && self.warned.insert(warning.clone()) {
                        self.output("stderr", &warning);
                    }
                }
                // Whoever debugs is a developer, whatever the cvar says.
                GameEvent::DebugPrint(piece) => {
                    _ = (self.narrator).tell(world, &GameEvent::Console(piece.clone()), &mut text);
                }
                _ => _ = self.narrator.tell(world, event, &mut text),
            }
            self.output("stdout", &String::from_utf8_lossy(&text));
        }
    }

    /// A console command may run for long, and an editor offers to pause only a running game.
    fn tick_ended(&mut self, _world: &World) {
        if !std::mem::replace(&mut self.sees_running, true) {
            self.event(Event::Continued { thread_id: THREAD });
        }
    }
}
