//! Hovers, watch expressions and the debug console, which also takes the REPL's commands.

use qcvm_harness::{Expression, ReplCommand};
use serde_json::json;

use super::Debuggee;
use super::client::Client;
use super::request::{Answer, Fields};

impl Debuggee {
    pub fn evaluate(&mut self, arguments: Fields<'_>, client: &mut Client) -> Answer {
        let line = arguments.text("expression")?;
        self.select(self.frame_in(arguments)?)?;
        let expression = Expression::parse(line);
        if arguments.optional_text("context")? == Some("repl") {
            match ReplCommand::parse(line) {
                Ok(Some(command)) => return self.command(&command, client),
                Ok(None) => return Ok(json!({"result": "", "variablesReference": 0})),
                Err(error) if expression.is_err() => return Err(error.into()),
                Err(_) => {}
            }
        }
        let value = self.session.evaluate(&expression?)?;
        Ok(self.present("result", &value, None))
    }

    fn command(&mut self, command: &ReplCommand, client: &mut Client) -> Answer {
        let before = (self.session.now(), client.sees_running);
        client.said.clear();
        let outcome = self.session.execute(command, client);
        let result = std::mem::take(&mut client.said).join("\n");
        let stop = outcome.as_ref().ok().cloned().flatten();
        if command.is_quit() {
            self.task = None;
            client.after_response("terminated", json!({}));
        } else if stop.is_some() || before != (self.session.now(), client.sees_running) {
            self.announce(stop, "step", client);
        } else if outcome.is_ok() && result.is_empty() {
            // A command with no answer has changed something.
            client.invalidate();
        }
        outcome?;
        Ok(json!({"result": result, "variablesReference": 0}))
    }

    pub fn completions(&mut self, arguments: Fields<'_>, client: &Client) -> Answer {
        self.select(self.frame_in(arguments)?)?;
        // The protocol counts columns in UTF-16.
        let column = (arguments.number::<usize>("column")?).saturating_sub(client.first_column());
        let units: Vec<u16> = arguments
            .text("text")?
            .encode_utf16()
            .take(column)
            .collect();
        let line = String::from_utf16_lossy(&units);
        let (start, mut words) = self.session.complete(&line);
        if start == 0 {
            // Unlike the REPL, the console takes a bare expression.
            words.extend(self.session.complete(&format!("print {line}")).1);
            words.sort_unstable();
            words.dedup();
        }
        let length = line[start..].encode_utf16().count();
        let targets = (words.iter()).map(|word| json!({"label": word, "length": length}));
        Ok(json!({"targets": targets.collect::<Vec<_>>()}))
    }
}
