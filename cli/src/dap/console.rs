//! Hovers, watch expressions and the debug console, which also takes the REPL's commands.

use qcvm_harness::{Expression, ReplCommand};

use super::Debuggee;
use super::client::Client;
use super::request::{CompletionsArguments, EvaluateArguments};
use super::response::{Answer, Body, CompletionItem, Event};

fn said(result: String) -> Body {
    let shape = Default::default();
    Body::Evaluate { result, shape }
}

impl Debuggee {
    pub fn evaluate(&mut self, arguments: EvaluateArguments, client: &mut Client) -> Answer {
        let line = &arguments.expression;
        self.select(self.frame_with_id(arguments.frame_id)?)?;
        let expression = Expression::parse(line);
        if arguments.context.as_deref() == Some("repl") {
            match ReplCommand::parse(line) {
                Ok(Some(command)) => return self.command(&command, client),
                Ok(None) => return Ok(said(String::new())),
                Err(error) if expression.is_err() => return Err(error.into()),
                Err(_) => {}
            }
        }
        let value = self.session.evaluate(&expression?)?;
        let (result, shape) = self.present(&value, None);
        Ok(Body::Evaluate { result, shape })
    }

    fn command(&mut self, command: &ReplCommand, client: &mut Client) -> Answer {
        let before = (self.session.now(), client.sees_running);
        client.said.clear();
        let outcome = self
            .expectations
            .execute(&mut self.session, command, client);
        let result = std::mem::take(&mut client.said).join("\n");
        let stop = outcome.as_ref().ok().cloned().flatten();
        if command.is_quit() {
            self.task = None;
            client.after_response(Event::Terminated);
        } else if stop.is_some() || before != (self.session.now(), client.sees_running) {
            self.announce(stop, "step", client);
        } else if outcome.is_ok() && result.is_empty() {
            // A command with no answer has changed something.
            client.invalidate();
        }
        outcome?;
        Ok(said(result))
    }

    pub fn completions(&mut self, arguments: CompletionsArguments, client: &Client) -> Answer {
        self.select(self.frame_with_id(arguments.frame_id)?)?;
        // The protocol counts columns in UTF-16.
        let column = arguments.column.saturating_sub(client.first_column());
        let number = arguments.line.map_or(1, |line| client.our_line(line));
        let text = arguments
            .text
            .lines()
            .nth(number.saturating_sub(1) as usize);
        let units = Vec::from_iter(text.unwrap_or_default().encode_utf16().take(column));
        let line = String::from_utf16_lossy(&units);
        let (start, mut words) = self.session.complete(&line);
        if start == 0 {
            // Unlike the REPL, the console takes a bare expression.
            words.extend(self.session.complete(&format!("print {line}")).1);
            words.sort_unstable();
            words.dedup();
        }
        let length = line[start..].encode_utf16().count();
        let start = client.first_column() + units.len() - length;
        let item = |label| CompletionItem {
            label,
            start,
            length,
        };
        let targets = words.into_iter().map(item).collect();
        Ok(Body::Completions { targets })
    }
}
