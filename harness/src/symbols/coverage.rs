//! Counting the statements and branches that run, and reporting them by source file.

use std::collections::BTreeMap;
use std::fmt::{self, Write};
use std::ops::Add;

use qcvm_vm::{Function, Global, Opcode, Program, Vm};
use qcvm_world::{Observer, World};
use serde::Serialize;

use crate::symbols::{Symbols, skips_its_line};

/// How often each statement of a program has run. [`World::attach`] it to count.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Coverage {
    runs: Vec<u64>,
    /// How often each conditional jump was taken.
    jumps: Vec<u64>,
}

/// How many of something ran.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Tally {
    /// Those that ran at least once.
    pub hit: usize,
    /// All of them.
    pub total: usize,
}

/// What ran of one function.
#[derive(Clone, Debug)]
pub struct FunctionCoverage {
    /// Its name.
    pub name: String,
    /// How often it was called.
    pub calls: u64,
    /// Its statements.
    pub statements: Tally,
    line: Option<u32>,
}

/// What ran of one source file.
#[derive(Clone, Debug, Default)]
pub struct FileCoverage {
    /// The program's name for it.
    pub name: String,
    /// In the program's order.
    pub functions: Vec<FunctionCoverage>,
    path: String,
    lines: BTreeMap<u32, u64>,
    /// A line, and how often its jump was not taken and was.
    branches: Vec<(u32, [u64; 2])>,
}

impl Tally {
    pub(crate) fn of(have_run: impl IntoIterator<Item = bool>) -> Self {
        let one = |has_run| Self {
            hit: usize::from(has_run),
            total: 1,
        };
        have_run
            .into_iter()
            .map(one)
            .fold(Self::default(), Add::add)
    }
}

impl Add for Tally {
    type Output = Self;

    fn add(self, other: Self) -> Self {
        Self {
            hit: self.hit + other.hit,
            total: self.total + other.total,
        }
    }
}

impl Observer for Coverage {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        self.count(world.vm());
        Ok(())
    }
}

impl Coverage {
    /// With nothing run yet.
    pub fn new(program: &Program) -> Self {
        let zeros = vec![0; program.statements().len()];
        Self {
            runs: zeros.clone(),
            jumps: zeros,
        }
    }

    /// Counts the statement that is about to run. This is for an observer that does more besides.
    #[inline]
    pub fn count(&mut self, vm: &Vm) {
        let index = vm.next_statement();
        let (Some(runs), Some(statement)) = (
            self.runs.get_mut(index),
            vm.program().statements().get(index),
        ) else {
            return;
        };
        *runs += 1;
        if matches!(statement.opcode, Opcode::If | Opcode::IfNot) {
            let is_set = vm.get::<u32>(Global::at(statement.operands[0])) != 0;
            self.jumps[index] += u64::from(is_set == (statement.opcode == Opcode::If));
        }
    }

    /// How often each statement has run, by its number.
    pub fn runs(&self) -> &[u64] {
        &self.runs
    }

    /// Adds the counts of another run of the same program.
    pub fn merge(&mut self, other: &Self) {
        for (ours, theirs) in [
            (&mut self.runs, &other.runs),
            (&mut self.jumps, &other.jumps),
        ] {
            ours.iter_mut()
                .zip(theirs)
                .for_each(|(ours, theirs)| *ours += theirs);
        }
    }

    /// By source file, in name order. Without a line table the files have only functions.
    pub fn files(&self, symbols: &Symbols) -> Vec<FileCoverage> {
        let mut files: BTreeMap<&str, FileCoverage> = BTreeMap::new();
        for (function, info) in symbols.distinct_functions() {
            let statements = symbols.statements(function);
            if statements.is_empty() || statements.end > self.runs.len() {
                continue;
            }
            let file = files.entry(&info.file).or_insert_with(|| {
                let name = if info.file.is_empty() {
                    "progs.dat"
                } else {
                    &info.file
                };
                FileCoverage {
                    name: name.to_owned(),
                    path: symbols.source.path_in_project(name),
                    ..FileCoverage::default()
                }
            });
            self.add_function(symbols, function, &info.name, file);
        }
        files.into_values().collect()
    }

    fn add_function(
        &self,
        symbols: &Symbols,
        function: Function,
        name: &str,
        file: &mut FileCoverage,
    ) {
        let (program, range) = (symbols.program(), symbols.statements(function));
        let (first, statements) = (range.start, program.statements());
        // What the compiler adds by itself is no fault of the tests: it often cannot be reached.
        let is_written = |&index: &usize| match statements[index].opcode {
            _ if index == first => true,
            Opcode::Done => false,
            Opcode::Goto => {
                !skips_its_line(program, index) && statements[index - 1].opcode != Opcode::Return
            }
            _ => true,
        };
        // A loop can start at the first statement, and coming round to it is not a call.
        let loops = range
            .clone()
            .filter(|&index| statements[index].jump_target(index) == Some(first));
        let repeats = loops.map(|index| match statements[index].opcode {
            Opcode::Goto => self.runs[index],
            _ => self.jumps[index],
        });
        let last_line = symbols
            .source_lines(&file.name)
            .map_or(u32::MAX, |lines| lines.len() as u32);
        let line_of = |index| Some(symbols.line(function, index)?.min(last_line).max(1));
        file.functions.push(FunctionCoverage {
            name: name.to_owned(),
            calls: self.runs[first].saturating_sub(repeats.sum()),
            statements: Tally::of(
                range
                    .clone()
                    .filter(is_written)
                    .map(|index| self.runs[index] > 0),
            ),
            line: line_of(first),
        });
        for index in range.filter(is_written) {
            let Some(line) = line_of(index) else { continue };
            let (runs, jumps) = (self.runs[index], self.jumps[index]);
            let count = file.lines.entry(line).or_default();
            *count = runs.max(*count);
            if matches!(statements[index].opcode, Opcode::If | Opcode::IfNot) {
                file.branches.push((line, [runs - jumps, jumps]));
            }
        }
    }
}

impl FileCoverage {
    /// The lines that have statements.
    pub fn lines(&self) -> Tally {
        Tally::of(self.lines.values().map(|&runs| runs > 0))
    }

    /// Two for each condition.
    pub fn branches(&self) -> Tally {
        Tally::of(
            self.branches
                .iter()
                .flat_map(|(_, ways)| ways.map(|runs| runs > 0)),
        )
    }

    /// The functions.
    pub fn calls(&self) -> Tally {
        Tally::of(self.functions.iter().map(|function| function.calls > 0))
    }

    /// Its record in an lcov file.
    pub fn lcov(&self) -> String {
        let mut record = String::new();
        // Writing to a string cannot fail.
        _ = self.write_lcov(&mut record);
        record
    }

    fn write_lcov(&self, record: &mut String) -> fmt::Result {
        let totals = |record: &mut String, kind: &str, tally: Tally| {
            writeln!(record, "{kind}F:{}\n{kind}H:{}", tally.total, tally.hit)
        };
        writeln!(record, "TN:\nSF:{}", self.path)?;
        for function in &self.functions {
            writeln!(
                record,
                "FN:{},{}",
                function.line.unwrap_or(0),
                function.name
            )?;
        }
        for function in &self.functions {
            writeln!(record, "FNDA:{},{}", function.calls, function.name)?;
        }
        totals(record, "FN", self.calls())?;
        let mut blocks: BTreeMap<u32, usize> = BTreeMap::new();
        for &(line, ways) in &self.branches {
            let block = blocks.entry(line).or_default();
            for (way, count) in ways.into_iter().enumerate() {
                let count = if ways == [0, 0] {
                    "-".into()
                } else {
                    count.to_string()
                };
                writeln!(record, "BRDA:{line},{block},{way},{count}")?;
            }
            *block += 1;
        }
        totals(record, "BR", self.branches())?;
        for (line, count) in &self.lines {
            writeln!(record, "DA:{line},{count}")?;
        }
        totals(record, "L", self.lines())?;
        writeln!(record, "end_of_record")
    }
}
