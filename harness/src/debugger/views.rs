//! The answers to commands, as lines of plain text.

use qcvm_vm::{Entity, Frame, Function};
use qcvm_world::{Step, field};

use super::motion::nothing_is_running;
use super::session::Session;
use super::stop::{Hit, Reason, Stop, Writer};
use super::stop_points::Site;
use crate::error::{Error, Result};
use crate::excerpt;
use crate::language::command::View;
use crate::language::place::Home;
use crate::language::scope::Scope;
use crate::language::{Expression, Location, Value};

/// How many lines or statements `list` shows on each side.
const CONTEXT: u32 = 5;

impl Session {
    pub(super) fn look(&mut self, view: &View) -> Result<Vec<String>> {
        Ok(match view {
            View::Print(expression) => vec![self.evaluate(expression)?.spelled(&self.world)],
            View::Locals => {
                self.frame().ok_or_else(nothing_is_running)?;
                self.table(self.locals(), "This function has no locals.")
            }
            View::Globals => self.table(those_set(self.globals()), "Every global is zero."),
            View::Backtrace => self.backtrace(),
            View::Frame(number) => {
                self.select_frame(number.unwrap_or(self.selected))?;
                self.position(false)
            }
            View::List(Some(location)) => self.list_at(location)?,
            View::List(None) => {
                let frame = self.frame().ok_or_else(nothing_is_running)?;
                self.list(frame.function, frame.statement)
            }
            View::Disassembly(name) => {
                let function = match name {
                    Some(name) => self.symbols.function(name)?,
                    None => self.frame().ok_or_else(nothing_is_running)?.function,
                };
                self.symbols
                    .disassemble_at(function, self.frame().map(|frame| frame.statement))
            }
            View::Entity(expression) => {
                let entity = self.scope().entity(expression)?;
                let state = if self.world.is_in_use(entity) {
                    ""
                } else {
                    ", which is free"
                };
                let mut lines = vec![format!("{}{state}", self.world.describe(entity))];
                lines.extend(self.table(those_set(self.fields(entity)), "Every field is zero."));
                lines
            }
            View::Entities(condition) => self.entities(condition.as_ref())?,
        })
    }

    fn frame(&self) -> Option<Frame> {
        self.world.vm().frames().nth(self.selected_depth()?)
    }

    fn name_of(&self, function: Function) -> &str {
        self.symbols
            .program()
            .function(function)
            .map_or("", |info| &info.name)
    }

    fn file_of(&self, function: Function) -> &str {
        self.symbols
            .program()
            .function(function)
            .map_or("", |info| &info.file)
    }

    /// As traces spell it, and an entity with its classname.
    fn described(&self, value: &Value) -> String {
        match value {
            Value::Entity(entity) if *entity != Entity::WORLD => {
                excerpt::name(self.world.describe(*entity).as_bytes())
            }
            _ => value.spelled(&self.world),
        }
    }

    fn table(&self, rows: Vec<(String, Value)>, otherwise: &str) -> Vec<String> {
        let row = |(name, value): &(String, Value)| format!("  {name} = {}", self.described(value));
        or_say(rows.iter().map(row).collect(), otherwise)
    }

    fn backtrace(&self) -> Vec<String> {
        let innermost = self.world.vm().depth().saturating_sub(1);
        let row = |step: Step| match step {
            Step::Function {
                function,
                statement,
                depth,
                ..
            } => {
                let arrow = if self.selected_depth() == Some(depth) {
                    "=>"
                } else {
                    ""
                };
                format!(
                    "{arrow:2}{:3}  {}",
                    innermost - depth,
                    self.symbols.place_of(function, statement)
                )
            }
            _ => format!("       {step}"),
        };
        or_say(
            self.world.backtrace().into_iter().map(row).collect(),
            "No function is running.",
        )
    }

    fn entities(&self, condition: Option<&Expression>) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        for entity in self.world.entities() {
            let scope = Scope {
                subject: Some(entity),
                ..self.scope()
            };
            if condition
                .map(|condition| scope.evaluate(condition))
                .transpose()?
                .is_none_or(|value| value.is_true())
            {
                let origin = Value::Vector(self.world.get(entity, field::ORIGIN));
                lines.push(format!(
                    "{} at {}",
                    excerpt::name(self.world.describe(entity).as_bytes()),
                    origin.spelled(&self.world)
                ));
            }
        }
        Ok(or_say(lines, "No entity matches."))
    }

    fn list_at(&self, location: &Location) -> Result<Vec<String>> {
        if let Location::Line(file, line) = location
            && let file = self.symbols.file(file)?
            && let Some(lines) = self.symbols.source_lines(file)
        {
            let past_end = || Error::Usage(format!("{file} has only {} lines", lines.len()));
            return self
                .source_around(file, (*line).max(1), CONTEXT)
                .ok_or_else(past_end);
        }
        Ok(match Site::find(&self.symbols, location)?.first() {
            (function, Some(statement)) => self.list(function, statement),
            (builtin, None) => self.symbols.disassemble(builtin),
        })
    }

    fn list(&self, function: Function, statement: usize) -> Vec<String> {
        self.source_at(function, statement, CONTEXT)
            .unwrap_or_else(|| self.statements_around(function, statement, CONTEXT as usize))
    }

    fn source_at(&self, function: Function, statement: usize, context: u32) -> Option<Vec<String>> {
        self.source_around(
            self.file_of(function),
            self.symbols.line(function, statement)?,
            context,
        )
    }

    fn source_around(&self, file: &str, middle: u32, context: u32) -> Option<Vec<String>> {
        self.symbols.source_line(file, middle)?;
        let frame = self
            .frame()
            .filter(|frame| self.file_of(frame.function) == file);
        let current = frame.and_then(|frame| self.symbols.line(frame.function, frame.statement));
        let row = |line: u32| {
            let arrow = if current == Some(line) { "=>" } else { "" };
            let row = format!(
                "{arrow:2}{line:5}  {}",
                self.symbols.source_line(file, line)?
            );
            Some(row.trim_end().to_owned())
        };
        Some(
            (middle.saturating_sub(context)..=middle + context)
                .filter_map(row)
                .collect(),
        )
    }

    fn statements_around(&self, function: Function, middle: usize, context: usize) -> Vec<String> {
        let wanted = middle.saturating_sub(context)..middle + context + 1;
        self.symbols
            .listing(function, wanted, self.frame().map(|frame| frame.statement))
    }

    /// Where the game is, and the line or the statement that the selected frame is at.
    pub fn position(&self, by_statement: bool) -> Vec<String> {
        let tick = self.tick();
        let Some(Frame {
            function,
            statement,
            ..
        }) = self.frame()
        else {
            return Vec::from_iter(match tick {
                Some(tick) if self.now.is_at_rest() => Some(format!("At the end of tick {tick}.")),
                None if self.is_waiting_to_spawn() => Some("Before the level spawns.".into()),
                _ => None,
            });
        };
        let when = tick.map_or("In".into(), |tick| format!("In tick {tick},"));
        let mut lines = vec![format!(
            "{when} {}",
            self.symbols.place_of(function, statement)
        )];
        let source = self
            .source_at(function, statement, 0)
            .filter(|_| !by_statement);
        lines.extend(source.unwrap_or_else(|| self.statements_around(function, statement, 0)));
        lines
    }

    pub(super) fn report(&self, stop: &Stop, by_statement: bool) -> Vec<String> {
        let mut lines: Vec<String> = stop
            .hits
            .iter()
            .flat_map(|hit| self.describe_hit(hit))
            .collect();
        let remark = match stop.reason {
            Reason::Arrived | Reason::Hit => None,
            Reason::GaveWay => return lines,
            Reason::Interrupted => Some("Interrupted."),
            Reason::Beginning => Some("This is the beginning of history."),
            Reason::Ended => Some("The game has ended."),
            Reason::GaveUp => Some("Nothing stopped the game in an hour of its time."),
        };
        lines.extend(remark.map(str::to_owned));
        let at_rest = self.now.is_at_rest();
        if let Some(value) = stop
            .returned
            .as_ref()
            .filter(|value| **value != Value::Void)
        {
            let value = value.spelled(&self.world);
            lines.push(if at_rest {
                value
            } else {
                format!("Returned {value}")
            });
        }
        // A call between ticks has gone nowhere.
        if !(at_rest && stop.returned.is_some() && self.timeline.history.is_call(self.now.turn - 1))
        {
            lines.extend(self.position(by_statement));
        }
        lines
    }

    fn describe_hit(&self, hit: &Hit) -> Vec<String> {
        match hit {
            Hit::Breakpoint { number, problem } => {
                let mut lines = vec![self.describe_stop_point(*number)];
                if self
                    .stop_points
                    .breakpoints
                    .get(number)
                    .is_some_and(|known| matches!(known.site, Site::Builtin(_)))
                {
                    let arguments = self.scope().arguments();
                    let rows =
                        arguments.map(|(name, place)| (name.to_owned(), place.read(&self.world)));
                    lines.extend(self.table(rows.collect(), "  (no arguments)"));
                }
                if let Some(problem) = problem {
                    lines.extend(
                        format!("Its condition failed: {problem}")
                            .lines()
                            .map(str::to_owned),
                    );
                }
                lines
            }
            Hit::Watch {
                number,
                old,
                new,
                writer,
                tick,
            } => {
                let place = |frame: &Frame| self.symbols.place_of(frame.function, frame.statement);
                let writer = match writer {
                    Writer::Statement(frame) => place(frame),
                    Writer::Builtin(builtin, frame) => {
                        format!(
                            "the engine's builtin {}, called from {}",
                            self.name_of(*builtin),
                            place(frame)
                        )
                    }
                    Writer::Engine => "the engine, between calls of QuakeC".into(),
                    Writer::User => "a command of yours".into(),
                };
                vec![
                    self.describe_stop_point(*number),
                    format!("  old: {}", self.described(old)),
                    format!("  new: {}", self.described(new)),
                    format!("  written in tick {tick} by {writer}"),
                ]
            }
        }
    }

    pub(super) fn describe_stop_point(&self, number: usize) -> String {
        if let Some(breakpoint) = self.stop_points.breakpoints.get(&number) {
            let site = match breakpoint.site.first() {
                (function, Some(statement)) => self.symbols.place_of(function, statement),
                (builtin, None) => format!("builtin {}", self.name_of(builtin)),
            };
            let condition = breakpoint
                .condition
                .as_ref()
                .map(|condition| format!(" if {condition}"));
            return format!(
                "Breakpoint {number}: {site}{}",
                condition.unwrap_or_default()
            );
        }
        self.stop_points
            .watches
            .get(&number)
            .map_or_else(String::new, |watch| {
                let owner = match watch.place.map(|place| place.home) {
                    Some(Home::Entity(entity)) => format!(", of {}", self.world.describe(entity)),
                    _ => String::new(),
                };
                format!("Watch {number}: {}{owner}", watch.expression)
            })
    }

    pub(super) fn list_stop_points(&self) -> Vec<String> {
        let mut numbers: Vec<_> = self
            .stop_points
            .breakpoints
            .keys()
            .chain(self.stop_points.watches.keys())
            .collect();
        numbers.sort_unstable();
        let lines = numbers
            .into_iter()
            .map(|&number| self.describe_stop_point(number));
        or_say(lines.collect(), "No breakpoint or watch is set.")
    }
}

fn those_set(mut rows: Vec<(String, Value)>) -> Vec<(String, Value)> {
    rows.retain(|(_, value)| value.is_true());
    rows
}

fn or_say(lines: Vec<String>, otherwise: &str) -> Vec<String> {
    if lines.is_empty() {
        vec![otherwise.to_owned()]
    } else {
        lines
    }
}
