//! Breakpoints and watches.

use std::collections::BTreeMap;

use qcvm_vm::{Body, Function};

use crate::error::{Error, Result};
use crate::language::place::Place;
use crate::language::scope::Scope;
use crate::language::{Expression, Location, Value};
use crate::symbols::Symbols;

#[derive(Clone, Debug)]
pub(super) enum Site {
    /// The first statement, unless a loop leads back there, of each function with some name.
    /// Several files can each have a `static` function with the same one.
    Entry(Vec<(Function, usize)>),
    /// The first statement of a line, in each function that is on it.
    Line(Vec<(Function, usize)>),
    /// Any statement that calls it.
    Builtin(Function),
}

#[derive(Clone, Debug)]
pub(super) struct Breakpoint {
    pub(super) location: Location,
    pub(super) site: Site,
    pub(super) condition: Option<Expression>,
}

#[derive(Clone, Debug)]
pub(super) struct Watch {
    pub(super) expression: Expression,
    /// Fixed when the watch is set, so that `self.health` stays with one entity.
    pub(super) place: Option<Place>,
}

/// By their numbers, which they share.
#[derive(Clone, Debug, Default)]
pub(super) struct StopPoints {
    pub(super) breakpoints: BTreeMap<usize, Breakpoint>,
    pub(super) watches: BTreeMap<usize, Watch>,
}

impl StopPoints {
    pub(super) fn is_empty(&self) -> bool {
        self.breakpoints.is_empty() && self.watches.is_empty()
    }
}

impl Watch {
    /// `None` while it has no value, as for a local of a function that is not running.
    pub(super) fn read(&self, scope: Scope<'_>) -> Option<Value> {
        match self.place {
            Some(place) => place.exists(scope.world).then(|| place.read(scope.world)),
            None => Scope {
                depth: None,
                ..scope
            }
            .evaluate(&self.expression)
            .ok(),
        }
    }
}

impl Site {
    pub(super) fn find(symbols: &Symbols, location: &Location) -> Result<Self> {
        match location {
            Location::Line(file, line) => Self::on_line(symbols, symbols.file(file)?, *line),
            Location::Function(name) => {
                let function = symbols.function(name)?;
                let namesakes = symbols.functions().filter(|(_, info)| info.name == *name);
                let entries = namesakes.filter_map(|(function, info)| match info.body {
                    Body::Statements(first) => Some((function, first as usize)),
                    _ => None,
                });
                Ok(match Vec::from_iter(entries) {
                    entries if entries.is_empty() => Self::Builtin(function),
                    entries => Self::Entry(entries),
                })
            }
        }
    }

    fn on_line(symbols: &Symbols, file: &str, wanted: u32) -> Result<Self> {
        let functions = symbols
            .distinct_functions()
            .filter(|(_, info)| info.file == file);
        let statements = functions.flat_map(|(function, _)| {
            (symbols.statements(function)).filter_map(move |statement| {
                Some((symbols.line(function, statement)?, function, statement))
            })
        });
        let mut statements: Vec<_> = statements.collect();
        let lines = || statements.iter().map(|&(line, ..)| line);
        let Some(found) = lines().filter(|&line| line >= wanted).min() else {
            return Err(Error::Usage(match lines().max() {
                Some(last) => format!("{file} has no statements after line {last}"),
                None => format!(
                    "no lines of {file} are known: it has no statements, or the compiler's .lno file \
                     is not beside the program. Name a function instead"
                ),
            }));
        };
        statements.retain(|&(line, ..)| line == found);
        statements.dedup_by_key(|&mut (_, function, _)| function);
        let places = statements
            .into_iter()
            .map(|(_, function, statement)| (function, statement));
        Ok(Self::Line(places.collect()))
    }

    /// The function that it is in or calls, and its statement there.
    pub(super) fn first(&self) -> (Function, Option<usize>) {
        match self {
            Self::Entry(places) | Self::Line(places) => (places.first())
                .map_or((Function::NULL, None), |&(function, statement)| {
                    (function, Some(statement))
                }),
            Self::Builtin(function) => (*function, None),
        }
    }
}
