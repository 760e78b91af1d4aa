//! The opcodes that fteqcc emits for FTE and QuakeSpasm-Spiked, described as data.
//!
//! There are over two hundred, but they are a few actions on many types. Each is a row here, and
//! `interpreter/general` carries out the actions.

mod table;

use crate::opcode::{Opcode, Operand};
use crate::value::Type;

pub(crate) const FIRST_NUMBER: u32 = 66;

/// One of the opcodes beyond id's 66.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Extension(u8);

/// What is done with two values.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    Add,
    Subtract,
    Multiply,
    Divide,
    BitAnd,
    BitOr,
    BitXor,
    BitClear,
    ShiftLeft,
    ShiftRight,
    Equal,
    Differ,
    Less,
    Greater,
    AtMost,
    AtLeast,
    And,
    Or,
}

/// How much of memory a narrow load or store takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Narrow {
    Byte,
    SignedByte,
    Short,
    SignedShort,
}

/// What a statement does with its operands `a`, `b` and `c`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Action {
    /// `c = a OPERATOR b`, with the types of the three.
    Binary(Operator, Type, Type, Type),
    /// `c = !a`
    Not(Type, Type),
    /// `c = a`
    Convert(Type, Type),
    /// `b = a`
    Assign(Type, Type),
    /// `b = b OPERATOR a`
    Update(Operator, Type, Type),
    /// `c = *b = *b OPERATOR a`. The operators on bits leave `c` alone.
    UpdatePointee(Operator, Type, Type),
    /// `c = a.b`
    LoadField(Type),
    /// `a.b = c`
    StoreField(Type),
    /// `c = &a.b`
    FieldAddress,
    /// `c = &a + b` words
    GlobalAddress,
    /// `c = a + b` words
    AdvancePointer,
    /// `c = a[b]`, counting in words.
    LoadPointee(Type),
    /// `c = *a`
    ConvertPointee(Type, Type),
    /// `b[c] = a`, counting in words.
    StorePointee(Type, Type),
    /// `c = a[b]`, where `b` and `c` have this type.
    LoadNarrow(Narrow, Type),
    /// `b[c] = a`, where `a` has this type.
    StoreNarrow(Narrow, Type),
    /// `c = (&a)[b]`, counting in words.
    LoadElement(Type),
    /// `c = (&a)[b]`, counting in elements by a float. The word before `a` is the last index.
    FetchElement(Type),
    /// `c = globals[a]`
    LoadGlobal(Type),
    /// `globals[b] = a`
    StoreGlobal(Type),
    /// Fails unless `c <= a < b`, where `b` and `c` are the numbers themselves.
    CheckBounds,
    /// `c` points to `a` new words, which last until the function returns.
    Push,
    /// Jumps by `b` if `a` is as true as this.
    Branch(bool, Type),
    /// Jumps by `a`.
    Goto,
    /// Takes `a` as the subject of the cases, and jumps by `b` to them.
    Switch(Type),
    /// Jumps by `b` if the subject is `a`.
    Case,
    /// Jumps by `c` if the subject is from `a` to `b`.
    CaseRange,
    /// Calls `a` with this many arguments, of which up to this many are in `b` and `c`.
    Call(u8, u8),
    /// Returns `a`.
    Return,
    /// Sets the frame to `a` and the next think to `b`.
    Frame,
    /// `c` is random, from zero or `a` to one, `a` or `b`, by how many operands are given.
    Random(Type, u8),
    /// `c` is the bits of `a` that `b` describes.
    ExtractBits(Type),
    /// Puts `a` in the bits of `c` that `b` describes.
    InsertBits,
    /// Hexen II's, or one that no engine runs.
    Unsupported,
}

impl Extension {
    pub(crate) fn from_number(number: u32) -> Option<Self> {
        let index = number
            .checked_sub(FIRST_NUMBER)
            .filter(|&index| (index as usize) < table::ROWS.len())?;
        Some(Self(index as u8))
    }

    /// Its place among them.
    #[inline]
    pub(crate) fn index(self) -> usize {
        self.0.into()
    }

    pub(crate) fn mnemonic(self) -> &'static str {
        table::ROWS[usize::from(self.0)].0
    }

    pub(crate) fn action(self) -> Action {
        table::ROWS[usize::from(self.0)].1
    }
}

impl Action {
    /// What any opcode does. id's own need this only where their operands do not fit 16 bits.
    pub(crate) fn of(opcode: Opcode) -> Self {
        use Opcode::*;
        let [a, b, c] = opcode.operands().map(|role| match role {
            Operand::Read(kind) | Operand::Write(kind) => kind,
            _ => Type::Void,
        });
        let binary = |operator| Self::Binary(operator, a, b, c);
        match opcode {
            Extended(extension) => extension.action(),
            Done | Return => Self::Return,
            MultiplyFloat | MultiplyVector | MultiplyFloatVector | MultiplyVectorFloat => {
                binary(Operator::Multiply)
            }
            DivideFloat => binary(Operator::Divide),
            AddFloat | AddVector => binary(Operator::Add),
            SubtractFloat | SubtractVector => binary(Operator::Subtract),
            EqualFloat | EqualVector | EqualString | EqualEntity | EqualFunction => {
                binary(Operator::Equal)
            }
            NotEqualFloat | NotEqualVector | NotEqualString | NotEqualEntity | NotEqualFunction => {
                binary(Operator::Differ)
            }
            LessOrEqual => binary(Operator::AtMost),
            GreaterOrEqual => binary(Operator::AtLeast),
            Less => binary(Operator::Less),
            Greater => binary(Operator::Greater),
            And => binary(Operator::And),
            Or => binary(Operator::Or),
            BitAnd => binary(Operator::BitAnd),
            BitOr => binary(Operator::BitOr),
            LoadFloat | LoadVector | LoadString | LoadEntity | LoadField | LoadFunction => {
                Self::LoadField(c)
            }
            Address => Self::FieldAddress,
            StoreFloat | StoreVector | StoreString | StoreEntity | StoreField | StoreFunction => {
                Self::Assign(a, b)
            }
            StorePointerFloat | StorePointerVector | StorePointerString | StorePointerEntity
            | StorePointerField | StorePointerFunction => Self::StorePointee(a, a),
            NotFloat | NotVector | NotString | NotEntity | NotFunction => Self::Not(a, c),
            If | IfNot => Self::Branch(opcode == If, Type::Integer),
            Call0 | Call1 | Call2 | Call3 | Call4 | Call5 | Call6 | Call7 | Call8 => {
                Self::Call(opcode.argument_count().unwrap_or(0) as u8, 0)
            }
            State => Self::Frame,
            Goto => Self::Goto,
        }
    }

    pub(crate) fn operands(self) -> [Operand; 3] {
        use Operand::{Immediate, Jump, Read, Unused, Write};
        use Type::{Entity, Field, Float, Function, Integer, Pointer, Void};
        let given = |count: u8, place: u8, kind| if count > place { Read(kind) } else { Unused };
        match self {
            Self::Binary(_, a, b, c) => [Read(a), Read(b), Write(c)],
            Self::Not(a, c) | Self::Convert(a, c) => [Read(a), Unused, Write(c)],
            Self::Assign(a, b) | Self::Update(_, a, b) => [Read(a), Write(b), Unused],
            Self::UpdatePointee(Operator::BitOr | Operator::BitClear, a, _) => {
                [Read(a), Read(Pointer), Unused]
            }
            Self::UpdatePointee(_, a, c) => [Read(a), Read(Pointer), Write(c)],
            Self::LoadField(kind) => [Read(Entity), Read(Field), Write(kind)],
            Self::StoreField(kind) => [Read(Entity), Read(Field), Read(kind)],
            Self::FieldAddress => [Read(Entity), Read(Field), Write(Pointer)],
            Self::GlobalAddress => [Read(Void), Read(Integer), Write(Pointer)],
            Self::AdvancePointer => [Read(Pointer), Read(Integer), Write(Pointer)],
            Self::LoadPointee(kind) => [Read(Pointer), Read(Integer), Write(kind)],
            Self::ConvertPointee(_, c) => [Read(Pointer), Unused, Write(c)],
            Self::StorePointee(a, _) | Self::StoreNarrow(_, a) => {
                [Read(a), Read(Pointer), Read(Integer)]
            }
            Self::LoadNarrow(_, kind) => [Read(Pointer), Read(kind), Write(kind)],
            Self::LoadElement(kind) => [Read(kind), Read(Integer), Write(kind)],
            Self::FetchElement(kind) => [Read(kind), Read(Float), Write(kind)],
            Self::LoadGlobal(kind) => [Read(Integer), Unused, Write(kind)],
            Self::StoreGlobal(kind) => [Read(kind), Read(Integer), Unused],
            Self::CheckBounds => [Read(Integer), Immediate, Immediate],
            Self::Push => [Read(Integer), Unused, Write(Pointer)],
            Self::Branch(_, kind) | Self::Switch(kind) => [Read(kind), Jump, Unused],
            Self::Goto => [Jump, Unused, Unused],
            Self::Case => [Read(Void), Jump, Unused],
            Self::CaseRange => [Read(Void), Read(Void), Jump],
            Self::Call(_, inline) => [
                Read(Function),
                given(inline, 0, Void),
                given(inline, 1, Void),
            ],
            Self::Return => [Read(Void), Unused, Unused],
            Self::Frame => [Read(Float), Read(Function), Unused],
            Self::Random(kind, count) => {
                [given(count, 0, kind), given(count, 1, kind), Write(kind)]
            }
            Self::ExtractBits(kind) => [Read(kind), Read(Integer), Write(kind)],
            Self::InsertBits => [Read(Integer), Read(Integer), Write(Integer)],
            Self::Unsupported => [Unused; 3],
        }
    }
}
