//! Tests that are written in QuakeC.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};
use std::path::Path;
use std::sync::Arc;

use qcvm_vm::{Function, FunctionInfo, Type};

use super::scenario::{Line, Origin, Scenario, Test};
use crate::error::Result;
use crate::language::ReplCommand;
use crate::language::reader::is_in_name;
use crate::symbols::Symbols;
use crate::symbols::signature::result_type;

impl Scenario {
    /// The tests written in QuakeC, by source file: functions with no parameters whose names start
    /// with `test_` or `Test_`, and which can fail.
    pub fn of_program(symbols: &Symbols) -> Result<Vec<Self>> {
        let mut scenarios: Vec<Self> = Vec::new();
        for (function, info, _) in candidates(symbols).filter(|&(.., can_fail)| can_fail) {
            let name = &info.name;
            let (Some(first), Some(command)) = (
                symbols.statements(function).next(),
                ReplCommand::parse(&format!("call {name}()"))?,
            ) else {
                continue;
            };
            let number = symbols.line(function, first).unwrap_or(0) as usize;
            let heading = Line { number, command };
            let test = Test {
                name: name.clone(),
                lines: vec![heading.clone()],
                heading,
            };
            let path = Path::new(if info.file.is_empty() {
                "progs.dat"
            } else {
                &info.file
            });
            match scenarios.last_mut() {
                Some(scenario) if scenario.path == path => {
                    Arc::make_mut(&mut scenario.tests).push(test)
                }
                _ => scenarios.push(Self {
                    path: path.to_owned(),
                    origin: Origin::Program,
                    set_up: Arc::default(),
                    tests: Arc::new(vec![test]),
                }),
            }
        }
        Ok(scenarios)
    }

    /// The functions that are named like tests, but return nothing and can reach no assertion or
    /// `error`. Many mods have spawn functions with such names.
    pub fn functions_that_cannot_fail(symbols: &Symbols) -> Vec<String> {
        let left_out = candidates(symbols).filter(|&(.., can_fail)| !can_fail);
        left_out.map(|(_, info, _)| info.name.clone()).collect()
    }
}

/// The functions that are named like tests, each with whether it can fail.
fn candidates(symbols: &Symbols) -> impl Iterator<Item = (Function, &FunctionInfo, bool)> {
    let failing = LazyCell::new(|| reaching_failure(symbols));
    let named = symbols.functions().filter(|(function, info)| {
        (info.name.starts_with("test_") || info.name.starts_with("Test_"))
            && info.name.chars().all(is_in_name)
            && info.parameters.is_empty()
            && !symbols.statements(*function).is_empty()
    });
    named.map(move |(function, info)| {
        let can_fail = failing.contains(&symbols.layout.owner(function))
            || result_type(&symbols.game, &symbols.layout, function) != Type::Void;
        (function, info, can_fail)
    })
}

/// The functions from which a chain of calls can lead to an assertion or to `error`.
fn reaching_failure(symbols: &Symbols) -> BTreeSet<Function> {
    let program = symbols.program();
    let mut callers = BTreeMap::<Function, Vec<Function>>::new();
    for (caller, _) in symbols.distinct_functions() {
        let statements = program.statements()[symbols.statements(caller)].iter();
        for call in statements.filter(|statement| statement.opcode.argument_count().is_some()) {
            let callee = program.initial_globals().get(call.operands[0] as usize);
            let callee = symbols.layout.owner(Function(callee.copied().unwrap_or(0)));
            callers.entry(callee).or_default().push(caller);
        }
    }
    let fails = |function: &Function| {
        let builtin = symbols.game.builtin(*function);
        builtin.is_some_and(|it| it.name == "error" || it.name.starts_with("qcvm_assert"))
    };
    // A call through a variable starts as a call of the null function, and could lead anywhere.
    let builtins = callers.keys().copied().filter(fails);
    let mut waiting: Vec<Function> = builtins.chain([Function::NULL]).collect();
    let mut found = BTreeSet::new();
    while let Some(function) = waiting.pop() {
        found.insert(function);
        waiting.extend(callers.remove(&function).unwrap_or_default());
    }
    found
}
