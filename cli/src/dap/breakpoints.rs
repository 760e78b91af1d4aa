//! The editor's breakpoints. Each request replaces a whole group of them.

use std::collections::BTreeMap;

use qcvm_harness::{Expression, Location};
use serde_json::{Value, json};

use super::Debuggee;
use super::client::Client;
use super::frames::Document;
use super::request::{Answer, Fields};

/// The session's numbers for them, which are their ids too.
#[derive(Default)]
pub struct Breakpoints {
    by_file: BTreeMap<String, Vec<usize>>,
    functions: Vec<usize>,
    /// By data id: an expression, after `DEPTH:` if it is to be found in that frame.
    watches: BTreeMap<String, usize>,
}

impl Breakpoints {
    pub fn kind_of(&self, number: usize) -> &'static str {
        match self.functions.contains(&number) {
            true => "function breakpoint",
            false => "breakpoint",
        }
    }
}

fn described(outcome: Answer<(usize, Option<u32>)>) -> Value {
    match outcome {
        Ok((id, Some(line))) => json!({"verified": true, "id": id, "line": line}),
        Ok((id, None)) => json!({"verified": true, "id": id}),
        Err(refusal) => json!({"verified": false, "message": refusal.0}),
    }
}

fn condition(wanted: Fields<'_>) -> Answer<Option<Expression>> {
    let text = wanted.optional_text("condition")?;
    let text = text.filter(|text| !text.trim().is_empty());
    Ok(text.map(Expression::parse).transpose()?)
}

impl Debuggee {
    pub fn set_line_breakpoints(&mut self, arguments: Fields<'_>, client: &Client) -> Answer {
        let (source, wanted) = (arguments.part("source"), arguments.list("breakpoints")?);
        let reference = source.optional_number("sourceReference")?.unwrap_or(0);
        let file = match Document::from_reference(reference) {
            None => Some(source.text("path")?.to_owned()),
            Some(Document::File(function)) => Some(self.function_info(function)?.file.clone()),
            Some(Document::Disassembly(_)) => None,
        };
        let old = (file.as_ref()).and_then(|file| self.breakpoints.by_file.remove(file));
        let locate = |wanted: Fields<'_>| {
            let advice = "disassembly takes no breakpoints; add a function breakpoint instead";
            let line = client.our_line(wanted.number("line")?);
            Ok(Location::Line(file.clone().ok_or(advice)?, line))
        };
        let (numbers, body) = self.replace(old.unwrap_or_default(), wanted, locate, client);
        if let Some(file) = file.filter(|_| !numbers.is_empty()) {
            self.breakpoints.by_file.insert(file, numbers);
        }
        Ok(body)
    }

    pub fn set_function_breakpoints(&mut self, arguments: Fields<'_>, client: &Client) -> Answer {
        let wanted = arguments.list("breakpoints")?;
        let old = std::mem::take(&mut self.breakpoints.functions);
        let locate = |wanted: Fields<'_>| {
            let name = wanted.text("name")?.trim().trim_end_matches("()");
            Ok(Location::Function(name.to_owned()))
        };
        let (numbers, body) = self.replace(old, wanted, locate, client);
        self.breakpoints.functions = numbers;
        Ok(body)
    }

    fn replace(
        &mut self,
        old: Vec<usize>,
        wanted: &[Value],
        locate: impl Fn(Fields<'_>) -> Answer<Location>,
        client: &Client,
    ) -> (Vec<usize>, Value) {
        self.forget(old);
        let mut numbers = Vec::new();
        let mut add = |wanted: Fields<'_>| {
            if self.only_runs {
                return Err("the game is running without debugging".into());
            }
            let (number, line) =
                (self.session).add_breakpoint(&locate(wanted)?, condition(wanted)?)?;
            numbers.push(number);
            Ok((number, line.map(|line| client.line(line))))
        };
        let answers = wanted.iter().map(|wanted| described(add(Fields(wanted))));
        let body = json!({"breakpoints": answers.collect::<Vec<_>>()});
        (numbers, body)
    }

    fn forget(&mut self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers {
            // `delete` in the console may have removed it already.
            _ = self.session.delete(number);
        }
    }

    pub fn data_breakpoint_info(&mut self, arguments: Fields<'_>) -> Answer {
        let name = arguments.text("name")?;
        let target = match arguments.optional_number("variablesReference")? {
            Some(reference @ 1..) => self.target_in(reference, name),
            _ => Ok((self.frame_in(arguments)?, name.to_owned())),
        };
        let (frame, expression) = match target {
            Ok(target) => target,
            Err(refusal) => return Ok(json!({"dataId": null, "description": refusal.0})),
        };
        let frames = self.session.world().vm().depth();
        let depth = frame.and_then(|frame| frames.checked_sub(frame + 1));
        let id = depth.map_or(expression.clone(), |depth| format!("{depth}:{expression}"));
        Ok(json!({"dataId": id, "description": expression, "accessTypes": ["write"]}))
    }

    pub fn set_data_breakpoints(&mut self, arguments: Fields<'_>) -> Answer {
        let wanted = arguments.list("breakpoints")?;
        let mut old = std::mem::take(&mut self.breakpoints.watches);
        let answers = (wanted.iter())
            .map(|wanted| described(self.watch(Fields(wanted), &mut old).map(|id| (id, None))));
        let body = json!({"breakpoints": answers.collect::<Vec<_>>()});
        self.forget(old.into_values());
        Ok(body)
    }

    /// A watch that is wanted again is kept, since its expression may mean another place by now.
    fn watch(&mut self, wanted: Fields<'_>, old: &mut BTreeMap<String, usize>) -> Answer<usize> {
        let id = wanted.text("dataId")?;
        if wanted.optional_text("accessType")?.unwrap_or("write") != "write" {
            return Err("only a change of a value can stop the game, and not a read".into());
        } else if condition(wanted)?.is_some() {
            return Err(
                "a data breakpoint takes no condition; `watch` the condition itself in the console"
                    .into(),
            );
        }
        let kept = self.breakpoints.watches.get(id).copied();
        let number = match kept.or_else(|| old.remove(id)) {
            Some(number) => number,
            None => {
                let local = (id.split_once(':'))
                    .and_then(|(depth, rest)| Some((depth.parse::<usize>().ok()?, rest)));
                let frames = self.session.world().vm().depth();
                let frame = local.map(|(depth, _)| {
                    (frames.checked_sub(depth.saturating_add(1))).ok_or("its function has returned")
                });
                self.select(frame.transpose()?)?;
                let expression = Expression::parse(local.map_or(id, |(_, rest)| rest))?;
                self.session.add_watch(expression)?
            }
        };
        self.breakpoints.watches.insert(id.to_owned(), number);
        Ok(number)
    }
}
