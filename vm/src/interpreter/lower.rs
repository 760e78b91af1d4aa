//! Turns verified statements into the form that the interpreter runs.
//!
//! Each statement keeps its index and its own slot. A fused instruction stands in the slot of its
//! first statement and reads its other operands from the slots that follow, so a jump into the
//! middle of one just runs what is left, and no index ever needs translating.

use std::num::NonZeroU16;

use super::SPAN;
use super::calls::{self, Pure};
use super::control::Handler;
use super::instructions::Instruction;
use crate::extension::Action;
use crate::globals::{ADDRESSABLE_WORDS, Window};
use crate::opcode::{Opcode, Operand};
use crate::program::{Body, FunctionInfo, Program, Statement};
use crate::stack::{self, BLOCKS, Locals};
use crate::value::{Entity, Field, Function, Global, Type};
use crate::watches::FieldSet;

#[derive(Clone, Copy, Debug)]
pub(super) struct Slot {
    /// The longest instruction that starts here.
    pub(super) fused: Handler,
    /// This statement alone.
    pub(super) single: Instruction,
    pub(super) a: u16,
    pub(super) b: u16,
    pub(super) c: u16,
}

/// What a call needs to know of a function.
#[derive(Clone, Copy, Debug, Default)]
#[repr(align(32))]
pub(crate) struct Callee {
    pub(crate) function: Function,
    /// Zero for a builtin.
    pub(crate) first_statement: u32,
    pub(crate) locals: Locals,
    /// Which of [`BLOCKS`] its locals fit, if its parameters are among them and all are near.
    pub(crate) block: Option<u8>,
    /// A bit for each global in which the caller leaves a word of the parameters.
    pub(crate) argument_words: u32,
    /// What the first two locals are copied from, if the parameters are no more than those. One
    /// that is no parameter is copied from itself, which costs less than a loop.
    pub(crate) few_arguments: Option<[u16; 2]>,
    /// Its place in [`Code::pure`], counting from 1.
    pub(super) pure: Option<NonZeroU16>,
}

/// What `STATE` reads and writes.
#[derive(Clone, Copy, Debug)]
pub(crate) struct FrameFields {
    pub(crate) own: Global<Entity>,
    pub(super) time: Global<f32>,
    /// `nextthink`, `frame` and `think`.
    pub(super) fields: FieldSet<3>,
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Code {
    pub(super) slots: Vec<Slot>,
    /// From function 1 on, so that one range check also refuses the null function.
    callees: Vec<Callee>,
    pub(super) pure: Vec<Pure>,
    pub(crate) frame_fields: Option<FrameFields>,
    /// By statement, if any of them has no instruction of its own.
    pub(super) general: Vec<(Action, [u32; 3])>,
    pub(super) global_count: usize,
    /// The calls before which running pauses, in order.
    marked_calls: Vec<u32>,
}

impl Code {
    pub(crate) fn lower(program: &Program) -> Self {
        let (statements, extended) = (program.statements(), program.is_extended());
        let mut slots: Vec<Slot> = statements
            .iter()
            .map(|statement| slot(statement, extended))
            .collect();
        let has_general = slots.iter().any(|slot| slot.single == Instruction::General);
        let past_end = Slot {
            fused: Instruction::PastEnd.handler(),
            single: Instruction::PastEnd,
            a: 0,
            b: 0,
            c: 0,
        };
        slots.extend([past_end; SPAN]);
        let fusions = Instruction::fusions_by_first();
        for index in 0..statements.len() {
            let fits = |fused: &&Instruction| {
                fused.parts().iter().zip(index..).all(|(part, at)| {
                    slots[at].single == part.instruction
                        && (!part.chained || follows_on(&statements[at - 1], &statements[at]))
                })
            };
            if let Some(&fused) = fusions[slots[index].single as usize].iter().find(fits) {
                slots[index].fused = fused.handler();
            }
        }
        let functions = (0..).map(Function).zip(program.functions());
        let callees: Vec<_> = functions.skip(1).map(Callee::new).collect();
        calls::specialise(&mut slots, &callees, program.initial_globals());
        Self {
            slots,
            callees,
            pure: Vec::new(),
            marked_calls: Vec::new(),
            frame_fields: FrameFields::bind(program),
            general: (statements.iter().filter(|_| has_general))
                .map(|statement| general(statement, extended))
                .collect(),
            global_count: program.initial_globals().len(),
        }
    }

    #[inline(always)]
    pub(crate) fn callee(&self, function: Function) -> Option<&Callee> {
        self.callees.get(function.index().wrapping_sub(1))
    }

    /// Does what a function would if its first statement returns, and says whether it does.
    #[inline(always)]
    pub(crate) fn return_at_once(&self, callee: &Callee, globals: &mut Window) -> bool {
        let first = self.slots.get(callee.first_statement as usize);
        let only =
            first.filter(|slot| slot.single == Instruction::Return && callee.block == Some(0));
        only.map(|slot| calls::copy_result(globals, slot)).is_some()
    }

    /// No fused instruction contains a call, so every chain reaches a call through its own slot.
    pub(crate) fn mark_calls(&mut self, statements: Vec<u32>) {
        for &statement in &statements {
            self.slots[statement as usize].fused = calls::marked_call;
        }
        self.marked_calls.extend(statements);
        self.marked_calls.sort_unstable();
    }

    pub(crate) fn is_marked_call(&self, statement: u32) -> bool {
        self.marked_calls.binary_search(&statement).is_ok()
    }

    pub(crate) fn bind_pure(&mut self, function: Function, pure: Pure) {
        if let Some(callee) = self.callees.get_mut(function.index().wrapping_sub(1))
            && let Ok(place) = (self.pure.len() + 1).try_into()
        {
            callee.pure = NonZeroU16::new(place);
            self.pure.push(pure);
        }
    }
}

impl Callee {
    fn new((function, info): (Function, &FunctionInfo)) -> Self {
        let Body::Statements(first_statement) = info.body else {
            return Self::default();
        };
        let words = |(index, size): (usize, &u8)| {
            ((1 << size) - 1) << Global::<u32>::argument(index).offset()
        };
        let argument_words: u32 = info.parameters.iter().enumerate().map(words).sum();
        let locals = Locals::new(&info.locals);
        let is_ordinary = argument_words.count_ones() as usize <= info.locals.len()
            && (info.locals.end as usize) < ADDRESSABLE_WORDS;
        let block = BLOCKS
            .into_iter()
            .find(|&block| is_ordinary && locals.fit(block));
        let mut sources = stack::argument_words(argument_words).map(|word| word as u16);
        let own = |place: u16| (info.locals.start as u16).wrapping_add(place);
        let first_two = [0, 1].map(|place| sources.next().unwrap_or(own(place)));
        Self {
            few_arguments: sources.next().is_none().then_some(first_two),
            function,
            first_statement,
            locals,
            block: block.map(|block| block as u8),
            argument_words,
            pure: None,
        }
    }

    #[inline(always)]
    pub(crate) fn is_builtin(&self) -> bool {
        self.first_statement == 0
    }
}

impl FrameFields {
    fn bind(program: &Program) -> Option<Self> {
        // One that is declared void may stand past the last word.
        let within = |&offset: &u32| (offset as usize) < program.entity_words();
        let field = |name| {
            Some(program.find_field(name)?.offset)
                .filter(within)
                .map(Field::at)
        };
        Some(Self {
            own: Global::at(program.find_global("self")?.offset),
            time: Global::at(program.find_global("time")?.offset),
            fields: FieldSet::new([field("nextthink")?, field("frame")?, field("think")?]),
        })
    }
}

/// Whether a statement's main operand is the word that the one before it has just written.
fn follows_on(earlier: &Statement, later: &Statement) -> bool {
    let through_pointer = later.opcode.operands()[1] == Operand::Read(Type::Pointer);
    let operand = later.operands[usize::from(through_pointer)];
    let mut results = earlier.opcode.operands().into_iter().zip(earlier.operands);
    results.any(|(role, offset)| {
        matches!(role, Operand::Write(kind) if kind != Type::Vector) && offset == operand
    })
}

/// Only in an extended program does a store through a pointer have an index.
fn general(statement: &Statement, extended: bool) -> (Action, [u32; 3]) {
    match (Action::of(statement.opcode), statement.operands) {
        (action @ Action::StorePointee(..), [a, b, _]) if !extended => (action, [a, b, 0]),
        described => described,
    }
}

fn slot(statement: &Statement, extended: bool) -> Slot {
    let [a, mut b, mut c] = statement.operands.map(|operand| operand as u16);
    let mut single = instruction(statement.opcode);
    if let Some(count) = statement.opcode.argument_count() {
        b = count as u16;
    }
    if single == Instruction::Return {
        // Copied word by word, global 0 fills all three. Reading it thrice saves waiting for each.
        [b, c] = [1, 2].map(|word| if a == 0 { 0 } else { a.wrapping_add(word) });
    }
    if let Some(distance) = statement.jump_target(0) {
        // Counted from the statement after the jump.
        let skipped = (distance as isize) - 1;
        c = skipped.unsigned_abs() as u16;
        single = match single {
            _ if skipped.unsigned_abs() > u16::MAX.into() => Instruction::General,
            forwards if skipped >= 0 => forwards,
            Instruction::If => Instruction::IfBack,
            Instruction::IfNot => Instruction::IfNotBack,
            Instruction::Goto => Instruction::GotoBack,
            _ => Instruction::General,
        };
    }
    // An instruction may count along a vector in 16 bits.
    let is_far = |(role, offset): (Operand, u32)| {
        matches!(role, Operand::Read(_) | Operand::Write(_))
            && offset as usize + 2 >= ADDRESSABLE_WORDS
    };
    // An extended program's pointers lead to more than entities.
    let stores_anywhere =
        extended && matches!(single, Instruction::Store | Instruction::StoreVector);
    if stores_anywhere
        || statement
            .opcode
            .operands()
            .into_iter()
            .zip(statement.operands)
            .any(is_far)
    {
        single = Instruction::General;
    }
    Slot {
        fused: single.handler(),
        single,
        a,
        b,
        c,
    }
}

/// Opcodes that differ only in the type of the word that they move share an instruction.
fn instruction(opcode: Opcode) -> Instruction {
    use Instruction as To;
    use Opcode::*;
    match opcode {
        Done | Return => To::Return,
        MultiplyFloat => To::Multiply,
        MultiplyVector => To::Dot,
        MultiplyFloatVector => To::ScaleSecond,
        MultiplyVectorFloat => To::ScaleFirst,
        DivideFloat => To::Divide,
        AddFloat => To::Add,
        AddVector => To::AddVector,
        SubtractFloat => To::Subtract,
        SubtractVector => To::SubtractVector,
        EqualFloat => To::Equal,
        EqualVector => To::EqualVector,
        EqualString => To::EqualString,
        EqualEntity | EqualFunction => To::EqualWord,
        NotEqualFloat => To::Differ,
        NotEqualVector => To::DifferVector,
        NotEqualString => To::DifferString,
        NotEqualEntity | NotEqualFunction => To::DifferWord,
        LessOrEqual => To::AtMost,
        GreaterOrEqual => To::AtLeast,
        Less => To::Less,
        Greater => To::Greater,
        LoadFloat | LoadString | LoadEntity | LoadField | LoadFunction => To::Load,
        LoadVector => To::LoadVector,
        Address => To::Address,
        StoreFloat | StoreString | StoreEntity | StoreField | StoreFunction => To::Copy,
        StoreVector => To::CopyVector,
        StorePointerFloat | StorePointerString | StorePointerEntity | StorePointerField
        | StorePointerFunction => To::Store,
        StorePointerVector => To::StoreVector,
        NotFloat => To::Not,
        NotVector => To::NotVector,
        NotString => To::NotString,
        NotEntity | NotFunction => To::NotWord,
        If => To::If,
        IfNot => To::IfNot,
        Call0 | Call1 | Call2 | Call3 | Call4 | Call5 | Call6 | Call7 | Call8 => To::Call,
        State => To::State,
        Goto => To::Goto,
        And => To::And,
        Or => To::Or,
        BitAnd => To::BitAnd,
        BitOr => To::BitOr,
        Extended(extension) => match extension.action() {
            Action::Assign(from, to) if from == to && to.words() == 1 => To::Copy,
            Action::LoadField(kind) if kind.words() == 1 => To::Load,
            Action::StoreField(kind) if kind.words() == 1 => To::StoreField,
            Action::StoreField(Type::Vector) => To::StoreFieldVector,
            Action::Branch(true, Type::Float) => To::IfFloat,
            Action::Branch(false, Type::Float) => To::IfNotFloat,
            Action::Branch(true, _) => To::If,
            Action::Branch(false, _) => To::IfNot,
            _ => To::General,
        },
    }
}
