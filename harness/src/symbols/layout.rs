//! Indexes of a program's tables, so that going through all of its functions takes linear time.

use std::collections::BTreeMap;
use std::ops::Range;

use qcvm_vm::{Body, Function, Operand, Program, Statement, Type, Vm};
use qcvm_world::text;

use crate::excerpt;
use crate::run::Spelled;

/// Of a string constant in a listing, since any number of statements can name the same long one.
const LONGEST_CONSTANT: usize = 4096;

#[derive(Debug)]
pub(crate) struct Layout {
    /// By function.
    statements: Vec<Range<usize>>,
    /// By statement, the first function that starts there.
    owners: BTreeMap<usize, Function>,
    /// By offset, the type that all definitions there agree on. Functions may share their locals.
    types: BTreeMap<u32, Option<Type>>,
    /// By offset, the place of the first field there.
    fields: BTreeMap<u32, usize>,
}

impl Layout {
    pub(crate) fn new(program: &Program) -> Self {
        let starts = program.functions().iter().map(|info| match info.body {
            Body::Statements(first) => Some(first as usize),
            Body::Builtin(_) => None,
        });
        let (mut owners, mut types, mut fields) =
            (BTreeMap::new(), BTreeMap::new(), BTreeMap::new());
        for (function, start) in (0..).map(Function).zip(starts.clone()).skip(1) {
            if let Some(start) = start {
                owners.entry(start).or_insert(function);
            }
        }
        for global in program
            .globals()
            .iter()
            .filter(|global| !global.name.ends_with("_x"))
        {
            let agreed = types.entry(global.offset).or_insert(Some(global.kind));
            agreed.take_if(|kind| *kind != global.kind || *kind == Type::Void);
        }
        for (index, field) in program.fields().iter().enumerate() {
            if field.kind != Type::Void {
                fields.entry(field.offset).or_insert(index);
            }
        }
        let extent = |start: usize| {
            let next = owners.range(start + 1..).next();
            start..next.map_or(program.statements().len(), |(&next, _)| next)
        };
        let statements = starts.map(|start| start.map_or(0..0, extent)).collect();
        Self {
            statements,
            owners,
            types,
            fields,
        }
    }

    /// A function's statements, which run up to the start of the next function.
    pub(crate) fn statements(&self, function: Function) -> Range<usize> {
        self.statements
            .get(function.index())
            .cloned()
            .unwrap_or_default()
    }

    /// The first function that has these same statements: in a compiler's output, this one.
    pub(crate) fn owner(&self, function: Function) -> Function {
        let statements = self.statements(function);
        let owner = self
            .owners
            .get(&statements.start)
            .filter(|_| !statements.is_empty());
        owner.copied().unwrap_or(function)
    }

    pub(crate) fn defined_type(&self, offset: u32) -> Option<Type> {
        *self.types.get(&offset)?
    }

    /// A constant, as traces spell it.
    pub(crate) fn spell(&self, vm: &Vm, kind: Type, words: &[u32]) -> String {
        let word = words.first().copied().unwrap_or(0);
        match kind {
            Type::Field => match self.fields.get(&word) {
                Some(&index) => format!(".{}", vm.program().fields()[index].name),
                None => format!("<field {}>", word as i32),
            },
            Type::String if let Some(tail) = vm.program().string_table().get(word as usize..) => {
                let start = &tail[..tail.len().min(LONGEST_CONSTANT + 1)];
                let bytes = start.split(|&byte| byte == 0).next().unwrap_or_default();
                text::quoted(&excerpt::start_of(bytes, LONGEST_CONSTANT))
            }
            _ => Spelled { vm, kind, words }.to_string(),
        }
    }
}

/// Each operand with its role.
pub(crate) fn operands(statement: &Statement) -> impl Iterator<Item = (Operand, u32)> {
    statement
        .opcode
        .operands()
        .into_iter()
        .zip(statement.operands)
}
