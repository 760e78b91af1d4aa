//! Turns verified statements into the form that the interpreter runs.
//!
//! Each statement keeps its index and its own slot. A fused instruction stands in the slot of its
//! first statement and reads its other operands from the slots that follow, so a jump into the
//! middle of one just runs what is left, and no index ever needs translating.

use std::num::NonZeroU16;

use super::SPAN;
use super::calls::{self, Pure};
use super::control::Handler;
use super::fusion::{Fusions, MAX_PARTS, Part};
use super::instructions::Instruction;
use crate::extension::Action;
use crate::globals::{ADDRESSABLE_WORDS, Window};
use crate::opcode::{ByOpcode, Opcode, Operand};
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
        let global_count = program.initial_globals().len();
        let functions = (0..).map(Function).zip(program.functions());
        let callees: Vec<_> = functions.skip(1).map(Callee::new).collect();
        let (slots, has_general) = slots(program, &callees);
        Self {
            slots,
            callees,
            pure: Vec::new(),
            marked_calls: Vec::new(),
            frame_fields: FrameFields::bind(program),
            general: match has_general {
                true => statements.iter().map(|it| general(it, extended)).collect(),
                false => Vec::new(),
            },
            global_count,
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

/// Only in an extended program does a store through a pointer have an index.
fn general(statement: &Statement, extended: bool) -> (Action, [u32; 3]) {
    match (Action::of(statement.opcode), statement.operands) {
        (action @ Action::StorePointee(..), [a, b, _]) if !extended => (action, [a, b, 0]),
        described => described,
    }
}

/// Goes backwards, so that what follows each statement is known when its instruction is chosen.
/// Also says whether any has no instruction of its own.
fn slots(program: &Program, callees: &[Callee]) -> (Vec<Slot>, bool) {
    let (statements, globals) = (program.statements(), program.initial_globals());
    let forms = ByOpcode::new(|opcode| Form::new(opcode, program.is_extended()));
    let (fusions, may_be_far) = (Fusions::new(), is_far(globals.len() as u32));
    let mut entries: Vec<_> = callees.iter().filter(|it| !it.is_builtin()).collect();
    entries.sort_by_key(|callee| callee.first_statement);
    let past_end = Slot {
        fused: Instruction::PastEnd.handler(),
        single: Instruction::PastEnd,
        a: 0,
        b: 0,
        c: 0,
    };
    let mut slots = vec![past_end; statements.len() + SPAN];
    let mut run = [Part::new(Instruction::PastEnd, false); MAX_PARTS];
    let (mut next_single, mut next_operand, mut has_general) = (Instruction::PastEnd, 0, false);
    for (index, (slot, statement)) in slots.iter_mut().zip(statements).enumerate().rev() {
        let (form, operands) = (&forms[statement.opcode], &statement.operands);
        [slot.a, slot.b, slot.c] = operands.map(|operand| operand as u16);
        slot.single = form.single;
        let special = match form.kind {
            _ if may_be_far && has_far_operand(statement) => {
                slot.single = Instruction::General;
                None
            }
            Kind::Plain => None,
            Kind::Jump(place) => {
                set_jump(slot, operands[place as usize] as i32);
                None
            }
            Kind::Call(count) => calls::lower_call(slot, count, callees, globals),
            Kind::Return => {
                while (entries.pop_if(|it| it.first_statement as usize > index)).is_some() {}
                calls::lower_return(slot, entries.last().copied())
            }
        };
        has_general |= slot.single == Instruction::General;
        let follows_on = form.has_result & (operands[form.result as usize] == next_operand);
        let (own, next) = (
            Part::new(slot.single, false),
            Part::new(next_single, follows_on),
        );
        run = [own, next, run[1], run[2]];
        slot.fused = special.unwrap_or_else(|| fusions.best(&run));
        (next_single, next_operand) = (slot.single, operands[form.main_operand as usize]);
    }
    (slots, has_general)
}

/// One of a statement's operands.
#[derive(Clone, Copy)]
enum Place {
    A,
    B,
    C,
}

#[derive(Clone, Copy)]
enum Kind {
    Plain,
    Jump(Place),
    /// With this many arguments.
    Call(u8),
    Return,
}

/// How the statements of one opcode are lowered.
struct Form {
    single: Instruction,
    kind: Kind,
    /// The operand that a fused instruction can take from the statement before.
    main_operand: Place,
    /// Whether it writes one word, and where.
    has_result: bool,
    result: Place,
}

impl Form {
    fn new(opcode: Opcode, extended: bool) -> Self {
        let single = match instruction(opcode) {
            // An extended program's pointers lead to more than entities.
            Instruction::Store | Instruction::StoreVector if extended => Instruction::General,
            single => single,
        };
        let roles = opcode.operands();
        let find = |wanted: fn(Operand) -> bool| {
            let mut places = [Place::A, Place::B, Place::C].into_iter();
            places.find(|&place| wanted(roles[place as usize]))
        };
        let result = find(|role| matches!(role, Operand::Write(kind) if kind != Type::Vector));
        Self {
            single,
            kind: match single {
                Instruction::Call => Kind::Call(opcode.argument_count().unwrap_or(0) as u8),
                Instruction::Return => Kind::Return,
                _ => find(|role| role == Operand::Jump).map_or(Kind::Plain, Kind::Jump),
            },
            main_operand: match roles[1] {
                Operand::Read(Type::Pointer) => Place::B,
                _ => Place::A,
            },
            has_result: result.is_some(),
            result: result.unwrap_or(Place::C),
        }
    }
}

/// A slot counts a jump from the statement after it, and its instruction says which way.
#[inline]
fn set_jump(slot: &mut Slot, distance: i32) {
    let skipped = i64::from(distance) - 1;
    slot.c = skipped.unsigned_abs() as u16;
    slot.single = match slot.single {
        _ if skipped.unsigned_abs() > u16::MAX.into() => Instruction::General,
        forwards if skipped >= 0 => forwards,
        Instruction::If => Instruction::IfBack,
        Instruction::IfNot => Instruction::IfNotBack,
        Instruction::Goto => Instruction::GotoBack,
        _ => Instruction::General,
    };
}

/// An instruction may count along a vector in 16 bits.
fn is_far(global: u32) -> bool {
    global as usize + 2 >= ADDRESSABLE_WORDS
}

#[inline(never)]
fn has_far_operand(statement: &Statement) -> bool {
    let mut operands = (statement.opcode.operands().into_iter()).zip(statement.operands);
    operands.any(|(role, at)| matches!(role, Operand::Read(_) | Operand::Write(_)) && is_far(at))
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
