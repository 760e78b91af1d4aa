//! The names and types of each function's parameters and locals.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::OnceLock;

use qcvm_vm::{Definition, Function, FunctionInfo, Operand, Program, Type};

use super::{Symbols, Word, is_named};
use crate::symbols::layout::operands;
use crate::symbols::signature::parameter_types;

#[derive(Clone, Debug)]
pub(crate) struct Local {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) kind: Type,
}

#[derive(Debug)]
pub(super) struct LocalNames {
    /// By offset, the place of the first named definition of a word that is some function's local.
    named: BTreeMap<u32, usize>,
    /// The words that several functions have as locals.
    shared: BTreeSet<u32>,
    /// Whether the compiler kept the names of locals.
    are_kept: bool,
    /// By function.
    found: Vec<OnceLock<Vec<Local>>>,
}

impl LocalNames {
    pub(super) fn new(program: &Program, words: &[Word]) -> Self {
        let is_local = |offset: usize| words.get(offset).is_some_and(|word| word.owners > 0);
        let (mut named, mut are_kept) = (BTreeMap::new(), false);
        for (index, global) in program
            .globals()
            .iter()
            .enumerate()
            .filter(|(_, global)| is_named(global))
        {
            let start = global.offset as usize;
            are_kept |= (start..start + global.kind.words()).any(is_local);
            if is_local(start) {
                named.entry(global.offset).or_insert(index);
            }
        }
        let shared = (0..).zip(words).filter(|(_, word)| word.owners > 1);
        Self {
            named,
            shared: shared.map(|(offset, _)| offset).collect(),
            are_kept,
            found: vec![OnceLock::new(); program.functions().len()],
        }
    }

    fn are_shared(&self, info: &FunctionInfo) -> bool {
        !info.locals.is_empty() && self.shared.range(info.locals.clone()).next().is_some()
    }
}

impl Symbols {
    /// The parameters, then the other locals, by offset.
    pub(crate) fn locals(&self, function: Function) -> &[Local] {
        match (
            self.local_names.found.get(function.index()),
            self.program().function(function),
        ) {
            (Some(cell), Some(info)) => cell.get_or_init(|| self.find_locals(function, info)),
            _ => &[],
        }
    }

    /// By offset.
    fn local_definitions(
        &self,
        function: Function,
        info: &FunctionInfo,
    ) -> BTreeMap<u32, &Definition> {
        let (program, globals) = (self.program(), self.program().globals());
        if !self.local_names.are_shared(info) {
            let within = self.local_names.named.range(info.locals.start..);
            let within = within.take_while(|(offset, _)| info.locals.contains(offset));
            return within
                .map(|(&offset, &index)| (offset, &globals[index]))
                .collect();
        }
        // Among shared locals, a function's own are those between its definition and the next function's.
        let is_function = |global: &Definition| {
            global.kind == Type::Function && self.word(global.offset).owners == 0
        };
        let own = program
            .find_global(&info.name)
            .filter(|own| is_function(own) && program.find_function(&info.name) == Some(function));
        let later = own
            .and_then(|own| globals.element_offset(own))
            .map_or(&[][..], |index| &globals[index + 1..]);
        let (mut definitions, mut reached) = (BTreeMap::new(), info.locals.start);
        for local in later {
            if !(reached..info.locals.end).contains(&local.offset) || is_function(local) {
                break;
            }
            reached = local.offset;
            if is_named(local) && self.word(local.offset).owners > 0 {
                definitions.entry(local.offset).or_insert(local);
            }
        }
        definitions
    }

    fn find_locals(&self, function: Function, info: &FunctionInfo) -> Vec<Local> {
        let statements = &self.program().statements()[self.statements(function)];
        if statements.is_empty() {
            return Vec::new();
        }
        let definitions = self.local_definitions(function, info);
        let mut written = BTreeMap::new();
        // Where names were kept, a word that has none is only a half-finished result.
        if definitions.is_empty()
            && (!self.local_names.are_kept || self.local_names.are_shared(info))
        {
            for statement in statements {
                for (role, offset) in operands(statement) {
                    if let Operand::Write(kind) = role {
                        written.entry(offset).or_insert(kind);
                    }
                }
            }
        }
        let parameters = parameter_types(&self.game, &self.layout, function);
        let (mut locals, mut offset) = (Vec::new(), info.locals.start);
        while offset < info.locals.end {
            let (name, kind) = match (
                definitions.get(&offset),
                parameters.get(locals.len()),
                written.get(&offset),
            ) {
                (Some(local), ..) => (local.name.clone(), local.kind),
                (None, Some(kind), _) => {
                    (format!("arg{}", locals.len()), kind.unwrap_or(Type::Float))
                }
                (None, None, Some(&kind)) => (format!("local{}", offset - info.locals.start), kind),
                (None, None, None) => {
                    let named = definitions.range(offset..).next().map(|(&next, _)| next);
                    let unnamed = written.range(offset..).next().map(|(&next, _)| next);
                    offset = named.or(unnamed).unwrap_or(info.locals.end);
                    continue;
                }
            };
            locals.push(Local { name, offset, kind });
            offset += kind.words().max(1) as u32;
        }
        locals
    }
}
