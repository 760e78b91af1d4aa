//! A function's statements in a form that no numbering changes.

use std::collections::{HashMap, HashSet};
use std::hash::{DefaultHasher, Hash, Hasher};

use qcvm_vm::{Function, Global, Opcode, Operand, Statement, Type};

use crate::symbols::layout::operands;
use crate::symbols::{RESERVED_WORDS, Symbols, is_named};

/// Numbers for texts, so that the statements of both programs compare as numbers.
#[derive(Default)]
pub(super) struct Texts {
    numbers: HashMap<(String, u64), u32>,
    texts: Vec<String>,
}

/// What a statement does, whichever of its function's own words it does it to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Shape {
    pub(super) opcode: Opcode,
    /// The number of each operand's text. Locals, temporaries and jumps have none.
    pub(super) operands: [Option<u32>; 3],
}

/// Where one word of a function's own comes from or goes, or where a jump does.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Flow {
    /// The word of this place in the result of a statement so far back, with no jump between.
    Result {
        back: usize,
        place: u32,
    },
    Parameter(u32),
    /// A word that carries a value past a jump, numbered by its first use.
    Local(usize),
    /// A word whose value, if it is used, is used before the next jump.
    Temporary,
    /// A jump's distance, or a number that stands for itself.
    Number(u32),
}

/// Makes the forms of one program's functions.
pub(super) struct Forms<'a> {
    pub(super) symbols: &'a Symbols,
    /// By offset, the type of a constant that is used as a function or a field somewhere.
    uses: HashMap<u32, Type>,
    known: HashMap<(u32, Type), u32>,
}

impl Texts {
    /// A long string is spelled only in part, so `rest` tells apart those that begin alike.
    fn number(&mut self, text: String, rest: u64) -> u32 {
        let entry = self.numbers.entry((text, rest));
        *entry.or_insert_with_key(|(text, _)| {
            self.texts.push(text.clone());
            self.texts.len() as u32 - 1
        })
    }

    pub(super) fn text(&self, number: Option<u32>) -> &str {
        number.map_or("a local value", |number| &self.texts[number as usize])
    }
}

impl<'a> Forms<'a> {
    pub(super) fn new(symbols: &'a Symbols) -> Self {
        let all = symbols.program().statements().iter().flat_map(operands);
        let uses = all.filter_map(|(role, offset)| match role {
            Operand::Read(kind @ (Type::Function | Type::Field)) => Some((offset, kind)),
            _ => None,
        });
        Self {
            symbols,
            uses: uses.collect(),
            known: HashMap::new(),
        }
    }

    fn is_own(&self, offset: u32) -> bool {
        let (word, definition) = (
            self.symbols.word(offset),
            self.symbols.definition_at(offset),
        );
        offset >= RESERVED_WORDS && word.written && !definition.is_some_and(is_named)
    }

    /// Compilers pass and return any value with the statements for floats and for vectors.
    fn true_kind(&self, statement: &Statement, offset: u32, kind: Type) -> Type {
        let is_passed = matches!(statement.opcode, Opcode::StoreFloat | Opcode::StoreVector)
            && statement.operands[1] < RESERVED_WORDS;
        if !is_passed && kind != Type::Void {
            return kind;
        }
        let initial = self
            .symbols
            .program()
            .initial_globals()
            .get(offset as usize);
        let is_no_float = !self.is_own(offset)
            && initial.is_some_and(|&word| f32::from_bits(word).is_subnormal());
        match self.symbols.layout.defined_type(offset) {
            Some(Type::Vector) if kind == Type::Float => kind,
            Some(defined) => defined,
            None if is_no_float => self.uses.get(&offset).copied().unwrap_or(Type::String),
            None => kind,
        }
    }

    fn number(&mut self, offset: u32, kind: Type, texts: &mut Texts) -> u32 {
        let symbols = self.symbols;
        *self.known.entry((offset, kind)).or_insert_with(|| {
            let (mut text, mut rest) = (symbols.shared_operand(offset, kind), DefaultHasher::new());
            let vm = symbols.constants();
            if text.is_empty() {
                let function = symbols.program().function(vm.get(Global::at(offset)));
                text.extend(function.map(super::name_of));
            } else if text.starts_with('"') {
                let string = vm.strings().get(vm.get(Global::at(offset)));
                string.ok().hash(&mut rest);
            }
            texts.number(text, rest.finish())
        })
    }

    /// Each operand that names globals: its place, whether it is written, its type and its offset.
    fn globals_of(&self, statement: &Statement) -> Vec<(usize, bool, Type, u32)> {
        let typed = operands(statement).enumerate();
        let typed = typed.filter_map(|(place, (role, offset))| match role {
            Operand::Read(kind) => Some((
                place,
                false,
                self.true_kind(statement, offset, kind),
                offset,
            )),
            Operand::Write(kind) => Some((place, true, kind, offset)),
            _ => None,
        });
        typed.collect()
    }

    /// Two functions do the same if both of these lists are equal.
    pub(super) fn of(
        &mut self,
        function: Function,
        texts: &mut Texts,
    ) -> (Vec<Shape>, Vec<Vec<Flow>>) {
        let symbols = self.symbols;
        let statements = &symbols.program().statements()[symbols.statements(function)];
        let parameters = symbols.program().function(function).map_or(0..0, |info| {
            let words: u32 = info.parameters.iter().copied().map(u32::from).sum();
            info.locals.start..info.locals.start + words
        });
        let targets = statements.iter().enumerate();
        let targets: HashSet<usize> = targets
            .filter_map(|(index, statement)| statement.jump_target(index))
            .collect();
        let (mut shapes, mut flows) = (Vec::new(), vec![Vec::new(); statements.len()]);
        // By word, the statement and the place that wrote it since the last jump.
        let mut fresh: HashMap<u32, (usize, u32)> = HashMap::new();
        // Each use that a result does not explain, and each write that lasts up to a jump.
        let (mut carried, mut uses) = (HashSet::new(), Vec::new());
        let mut lasting = HashSet::new();
        for (index, statement) in statements.iter().enumerate() {
            let mut shape = Shape {
                opcode: statement.opcode,
                operands: [None; 3],
            };
            for (place, is_written, kind, offset) in self.globals_of(statement) {
                let words = offset..offset.saturating_add(kind.words().max(1) as u32);
                if !words.clone().any(|word| self.is_own(word)) || offset < RESERVED_WORDS {
                    shape.operands[place] = Some(self.number(offset, kind, texts));
                    continue;
                }
                for word in words {
                    let (flow, place) = (&mut flows[index], word - offset);
                    if let Some(&(writer, place)) = fresh.get(&word).filter(|_| !is_written) {
                        let back = index - writer;
                        flow.push(Flow::Result { back, place });
                        continue;
                    } else if is_written {
                        fresh.insert(word, (index, place));
                    } else {
                        carried.insert(word);
                    }
                    uses.push((index, flow.len(), word, is_written));
                    flow.push(Flow::Temporary);
                }
            }
            let numbers = operands(statement)
                .filter(|(role, _)| matches!(role, Operand::Jump | Operand::Immediate));
            flows[index].extend(numbers.map(|(_, number)| Flow::Number(number)));
            if operands(statement).any(|(role, _)| role == Operand::Jump)
                || targets.contains(&(index + 1))
            {
                let written = std::mem::take(&mut fresh).into_iter();
                lasting.extend(written.map(|(word, (writer, _))| (writer, word)));
            }
            shapes.push(shape);
        }
        let mut locals = HashMap::new();
        for (index, place, word, is_written) in uses {
            if carried.contains(&word) && (!is_written || lasting.contains(&(index, word))) {
                let next = locals.len();
                flows[index][place] = match parameters.contains(&word) {
                    true => Flow::Parameter(word - parameters.start),
                    false => Flow::Local(*locals.entry(word).or_insert(next)),
                };
            }
        }
        (shapes, flows)
    }
}
