//! How two programs differ, by name, whatever the numbering of their statements and globals.
//!
//! ```
//! use qcvm_harness::Description;
//! use qcvm_harness::symbols::{CodeChanges, Symbols};
//!
//! let symbols = Symbols::new(&Description::default().load()?);
//! assert!(CodeChanges::between(&symbols, &symbols).is_empty());
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod declarations;
mod edits;
mod form;

use std::collections::BTreeMap;
use std::ops::Range;

use qcvm_vm::{Body, Function, FunctionInfo, Opcode};
use serde::Serialize;

use super::Symbols;
use form::{Forms, Texts};

/// What became of a function, a field or a global.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Status {
    /// Both programs have it.
    Changed,
    /// Only the new one has.
    New,
    /// Only the old one has.
    Removed,
}

/// All that differs between an old program and a new one.
#[derive(Clone, Debug, Default, Serialize)]
pub struct CodeChanges {
    /// How many functions are the same.
    pub same: usize,
    /// The others: changed, new and then removed ones, each in its program's order.
    pub functions: Vec<FunctionChange>,
    /// Fields, globals and constants.
    pub declarations: Vec<DeclarationChange>,
    /// What old maps and saved games may no longer find, a sentence each.
    pub breaks: Vec<String>,
}

/// A function that differs.
#[derive(Clone, Debug, Serialize)]
pub struct FunctionChange {
    /// How.
    pub status: Status,
    /// Its name.
    pub name: String,
    /// Its source file, which an optimising compiler leaves empty.
    pub file: String,
    /// Where. A new function is one edit, and a removed one has none.
    pub edits: Vec<Edit>,
    /// Its number in the new program, unless it was removed.
    #[serde(skip)]
    pub function: Option<Function>,
}

/// One stretch of a function that differs.
#[derive(Clone, Debug, Serialize)]
pub struct Edit {
    /// In the new program, if it has a line table.
    pub line: Option<u32>,
    /// Such as `-80 became -60`.
    pub text: String,
    /// The new program's. For a removal, this is the statement that follows it.
    #[serde(skip)]
    pub statements: Range<usize>,
}

/// A field, a global or a constant that differs.
#[derive(Clone, Debug, Serialize)]
pub struct DeclarationChange {
    /// How.
    pub status: Status,
    /// `field`, `global` or `constant`.
    pub kind: &'static str,
    /// Its name.
    pub name: String,
    /// Its type, or what its type or first value became.
    pub text: String,
}

/// A line of the new program that has changed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct ChangedLine {
    /// The function that it is in.
    pub function: String,
    /// That function's file.
    pub file: String,
    /// With no line table, each function counts as one line.
    pub line: Option<u32>,
    /// Whether any of its changed statements ran.
    pub has_run: bool,
}

impl Status {
    /// As listings have it.
    pub fn name(self) -> &'static str {
        match self {
            Self::Changed => "changed",
            Self::New => "new",
            Self::Removed => "removed",
        }
    }
}

/// An optimising compiler leaves a builtin only its number.
fn name_of(info: &FunctionInfo) -> String {
    match info.body {
        Body::Builtin(number) if info.name.is_empty() => format!("#{number}"),
        _ => info.name.clone(),
    }
}

/// Each function under its name, and under its place among those that share the name.
fn by_name(symbols: &Symbols) -> BTreeMap<(String, usize), Function> {
    let mut counts = BTreeMap::new();
    let keyed = symbols.functions().map(|(function, info)| {
        let count = counts.entry(name_of(info)).or_insert(0);
        *count += 1;
        ((name_of(info), *count), function)
    });
    keyed.collect()
}

impl CodeChanges {
    /// Compares two programs. It needs neither their sources nor their line tables.
    pub fn between(old: &Symbols, new: &Symbols) -> Self {
        let (mut changes, mut texts) = (Self::default(), Texts::default());
        let (mut old_functions, mut forms) = (by_name(old), [old, new].map(Forms::new));
        // Any number of functions may share their statements.
        let mut compared = BTreeMap::new();
        let mut found = Vec::new();
        for (key, function) in by_name(new) {
            let Some(earlier) = old_functions.remove(&key) else {
                let whole = edits::of_whole(new, function, String::new());
                found.push((Status::New, function, vec![whole]));
                continue;
            };
            let owners = [old.layout.owner(earlier), new.layout.owner(function)];
            let edits = compared.entry(owners.map(Function::index));
            match edits.or_insert_with(|| edits::between(&mut forms, owners, &mut texts)) {
                edits if edits.is_empty() => changes.same += 1,
                edits => {
                    let shared = if owners[1] == function {
                        edits.len()
                    } else {
                        1
                    };
                    found.push((Status::Changed, function, edits[..shared].to_vec()));
                }
            }
        }
        let removed = Vec::from_iter(old_functions.into_values());
        found.extend((removed.iter()).map(|&function| (Status::Removed, function, Vec::new())));
        found.sort_by_key(|(status, function, _)| (*status, function.index()));
        for (status, function, edits) in found {
            let home = if status == Status::Removed { old } else { new };
            changes
                .functions
                .extend(
                    home.program()
                        .function(function)
                        .map(|info| FunctionChange {
                            status,
                            name: name_of(info),
                            file: info.file.clone(),
                            edits,
                            function: (status != Status::Removed).then_some(function),
                        }),
                );
        }
        changes.declarations = declarations::between(old, new);
        changes.breaks = declarations::breaks(old, &removed, &changes.declarations);
        changes
    }

    /// Whether the code is the same.
    pub fn is_empty(&self) -> bool {
        self.functions.is_empty() && self.declarations.is_empty()
    }

    /// The changed lines of the new program, given which of its statements have run.
    pub fn lines(&self, new: &Symbols, has_run: &dyn Fn(usize) -> bool) -> Vec<ChangedLine> {
        let mut lines = Vec::new();
        for (function, change) in self.with_statements(new) {
            let mut by_line = BTreeMap::new();
            for edit in &change.edits {
                // The end of a function is never reached after a `return`.
                let counts = |&index: &usize| {
                    index == edit.statements.start
                        || new.program().statements()[index].opcode != Opcode::Done
                };
                for index in edit.statements.clone().filter(counts) {
                    *by_line.entry(new.line(function, index)).or_default() |= has_run(index);
                }
            }
            lines.extend(by_line.into_iter().map(|(line, has_run)| ChangedLine {
                function: change.name.clone(),
                file: change.file.clone(),
                line,
                has_run,
            }));
        }
        lines
    }

    /// The changed and new functions that are QuakeC and share their statements with no earlier one.
    pub(crate) fn with_statements<'a>(
        &'a self,
        new: &'a Symbols,
    ) -> impl Iterator<Item = (Function, &'a FunctionChange)> {
        let numbered =
            (self.functions.iter()).filter_map(|change| Some((change.function?, change)));
        numbered.filter(|&(function, _)| {
            new.layout.owner(function) == function && !new.statements(function).is_empty()
        })
    }
}
