//! The editor's breakpoints. Each request replaces a whole group of them.

use std::collections::BTreeMap;

use qcvm_harness::{Expression, Location};

use super::Debuggee;
use super::client::Client;
use super::frames::Document;
use super::request::{
    BreakpointsArguments, DataBreakpoint, DataBreakpointInfoArguments, FunctionBreakpoint,
    SourceBreakpoint, WantedBreakpoint,
};
use super::response::{Answer, Body, Breakpoint};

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

fn described(outcome: Answer<(usize, Option<u32>)>) -> Breakpoint {
    match outcome {
        Ok((id, line)) => Breakpoint {
            verified: true,
            id: Some(id),
            line,
            message: None,
        },
        Err(refusal) => Breakpoint {
            message: Some(refusal.0),
            ..Breakpoint::default()
        },
    }
}

fn condition(text: Option<&str>) -> Answer<Option<Expression>> {
    let text = text.filter(|text| !text.trim().is_empty());
    Ok(text.map(Expression::parse).transpose()?)
}

impl Debuggee {
    pub fn set_line_breakpoints(
        &mut self,
        arguments: BreakpointsArguments<SourceBreakpoint>,
        client: &Client,
    ) -> Answer {
        let source = arguments.source.unwrap_or_default();
        let file = match Document::from_reference(source.source_reference.unwrap_or(0)) {
            None => Some(source.path.ok_or("the source has no `path`")?),
            Some(Document::File(function)) => Some(self.function_info(function)?.file.clone()),
            Some(Document::Disassembly(_)) => None,
        };
        let old = (file.as_ref()).and_then(|file| self.breakpoints.by_file.remove(file));
        let locate = |SourceBreakpoint { line }| {
            let advice = "disassembly takes no breakpoints; add a function breakpoint instead";
            Ok(Location::Line(
                file.clone().ok_or(advice)?,
                client.our_line(line),
            ))
        };
        let (numbers, body) = self.replace(
            old.unwrap_or_default(),
            arguments.breakpoints,
            locate,
            client,
        );
        if let Some(file) = file.filter(|_| !numbers.is_empty()) {
            self.breakpoints.by_file.insert(file, numbers);
        }
        Ok(body)
    }

    pub fn set_function_breakpoints(
        &mut self,
        arguments: BreakpointsArguments<FunctionBreakpoint>,
        client: &Client,
    ) -> Answer {
        let old = std::mem::take(&mut self.breakpoints.functions);
        let locate = |FunctionBreakpoint { name }| {
            Ok(Location::Function(
                name.trim().trim_end_matches("()").into(),
            ))
        };
        let (numbers, body) = self.replace(old, arguments.breakpoints, locate, client);
        self.breakpoints.functions = numbers;
        Ok(body)
    }

    fn replace<Place>(
        &mut self,
        old: Vec<usize>,
        wanted: Option<Vec<WantedBreakpoint<Place>>>,
        locate: impl Fn(Place) -> Answer<Location>,
        client: &Client,
    ) -> (Vec<usize>, Body) {
        self.forget(old);
        let mut numbers = Vec::new();
        let add = |wanted: WantedBreakpoint<Place>| {
            if self.only_runs {
                return Err("the game is running without debugging".into());
            }
            let condition = condition(wanted.condition.as_deref())?;
            let (number, line) =
                (self.session).add_breakpoint(&locate(wanted.place)?, condition)?;
            numbers.push(number);
            Ok((number, line.map(|line| client.line(line))))
        };
        let breakpoints = wanted
            .into_iter()
            .flatten()
            .map(add)
            .map(described)
            .collect();
        (numbers, Body::Breakpoints { breakpoints })
    }

    fn forget(&mut self, numbers: impl IntoIterator<Item = usize>) {
        for number in numbers {
            // `delete` in the console may have removed it already.
            _ = self.session.delete(number);
        }
    }

    pub fn data_breakpoint_info(&mut self, arguments: DataBreakpointInfoArguments) -> Answer {
        let target = match arguments.variables_reference {
            Some(reference @ 1..) => self.target_in(reference, &arguments.name),
            _ => Ok((self.frame_with_id(arguments.frame_id)?, arguments.name)),
        };
        let (data_id, description) = match target {
            Ok((frame, expression)) => {
                let frames = self.session.world().vm().depth();
                let depth = frame.and_then(|frame| frames.checked_sub(frame + 1));
                let id = depth.map_or(expression.clone(), |depth| format!("{depth}:{expression}"));
                (Some(id), expression)
            }
            Err(refusal) => (None, refusal.0),
        };
        Ok(Body::DataBreakpointInfo {
            data_id,
            description,
            access_types: ["write"],
        })
    }

    pub fn set_data_breakpoints(
        &mut self,
        arguments: BreakpointsArguments<DataBreakpoint>,
    ) -> Answer {
        let mut old = std::mem::take(&mut self.breakpoints.watches);
        let breakpoints = (arguments.breakpoints.iter().flatten())
            .map(|wanted| described(self.watch(wanted, &mut old).map(|id| (id, None))))
            .collect();
        self.forget(old.into_values());
        Ok(Body::Breakpoints { breakpoints })
    }

    /// A watch that is wanted again is kept, since its expression may mean another place by now.
    fn watch(
        &mut self,
        wanted: &WantedBreakpoint<DataBreakpoint>,
        old: &mut BTreeMap<String, usize>,
    ) -> Answer<usize> {
        let id = wanted.place.data_id.as_str();
        if wanted.place.access_type.as_deref().unwrap_or("write") != "write" {
            return Err("only a change of a value can stop the game, and not a read".into());
        } else if condition(wanted.condition.as_deref())?.is_some() {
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
