//! The editor: how it counts, and everything that is sent to it.

use std::collections::BTreeSet;
use std::io::{self, Write};

use qcvm_harness::Audience;
use qcvm_harness::world::{Event, World};
use serde_json::{Value, json};

use super::THREAD;
use super::request::{Answer, Fields, Request};
use crate::render::narrator::Narrator;

/// A broken game can give a new warning on every tick.
const MAX_WARNINGS: usize = 100;

#[derive(Default)]
pub struct Client {
    sent: u64,
    /// The first failure to write, since an audience cannot report one.
    failure: Option<io::Error>,
    held_events: Vec<(&'static str, Value)>,
    lines_start_at_zero: bool,
    columns_start_at_zero: bool,
    takes_invalidation: bool,
    narrator: Narrator,
    warned: BTreeSet<String>,
    /// The answer of the command that is being carried out.
    pub said: Vec<String>,
    /// Whether the editor shows the game as running.
    pub sees_running: bool,
}

impl Client {
    pub fn initialize(&mut self, arguments: Fields<'_>) -> Answer<()> {
        if arguments.optional_text("pathFormat")? == Some("uri") {
            return Err("qcvm names files by path, not by URI".into());
        }
        self.lines_start_at_zero = arguments.flag("linesStartAt1")? == Some(false);
        self.columns_start_at_zero = arguments.flag("columnsStartAt1")? == Some(false);
        self.takes_invalidation = arguments.flag("supportsInvalidatedEvent")? == Some(true);
        Ok(())
    }

    /// The editor's number for a line.
    pub fn line(&self, ours: u32) -> u32 {
        ours.saturating_sub(self.lines_start_at_zero.into())
    }

    pub fn our_line(&self, theirs: u32) -> u32 {
        theirs.saturating_add(self.lines_start_at_zero.into())
    }

    pub fn first_column(&self) -> usize {
        usize::from(!self.columns_start_at_zero)
    }

    pub fn check(&mut self) -> io::Result<()> {
        self.failure.take().map_or(Ok(()), Err)
    }

    fn send(&mut self, mut message: Value) {
        self.sent += 1;
        message["seq"] = self.sent.into();
        let (text, mut output) = (message.to_string(), io::stdout().lock());
        let written = write!(output, "Content-Length: {}\r\n\r\n{text}", text.len());
        if let Err(error) = written.and_then(|()| output.flush()) {
            self.failure.get_or_insert(error);
        }
    }

    pub fn respond(&mut self, request: &Request, answer: Answer) {
        let mut response = json!({
            "type": "response",
            "request_seq": request.number,
            "command": request.command,
            "success": answer.is_ok(),
        });
        match answer {
            Ok(Value::Null) => {}
            Ok(body) => response["body"] = body,
            Err(refusal) => {
                response["message"] = refusal.0.into();
                response["body"] = json!({});
            }
        }
        self.send(response);
        self.release_events();
    }

    pub fn event(&mut self, name: &str, body: Value) {
        self.send(json!({"type": "event", "event": name, "body": body}));
    }

    /// Holds an event back, since an editor expects a response before its consequences.
    pub fn after_response(&mut self, name: &'static str, body: Value) {
        self.held_events.push((name, body));
    }

    pub fn release_events(&mut self) {
        for (name, body) in std::mem::take(&mut self.held_events) {
            self.event(name, body);
        }
    }

    /// Has the editor read its variables again, since one value can be in sight many times.
    pub fn invalidate(&mut self) {
        if self.takes_invalidation {
            self.after_response("invalidated", json!({"areas": ["variables"]}));
        }
    }

    pub fn output(&mut self, category: &str, lines: &str) {
        if !lines.is_empty() {
            let output = format!("{}\n", lines.trim_end());
            self.event("output", json!({"category": category, "output": output}));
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

    fn events(&mut self, world: &World, events: &[Event]) {
        for event in events {
            let mut text = Vec::new();
            match event {
                Event::Warning(warning) => {
                    let warning = format!("warning: {warning}");
                    if self.warned.len() < MAX_WARNINGS && self.warned.insert(warning.clone()) {
                        self.output("stderr", &warning);
                    }
                }
                // Whoever debugs is a developer, whatever the cvar says.
                Event::DebugPrint(piece) => {
                    _ = (self.narrator).tell(world, &Event::Console(piece.clone()), &mut text);
                }
                _ => _ = self.narrator.tell(world, event, &mut text),
            }
            self.output("stdout", &String::from_utf8_lossy(&text));
        }
    }

    /// A console command may run for long, and an editor offers to pause only a running game.
    fn tick_ended(&mut self, _world: &World) {
        if !std::mem::replace(&mut self.sees_running, true) {
            self.event("continued", json!({"threadId": THREAD}));
        }
    }
}
