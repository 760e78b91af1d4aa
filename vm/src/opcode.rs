//! The statements of a compiled program, and what each does with its three operands.

use std::ops::Index;

use crate::extension::{Action, Extension};
use crate::value::Type;

/// The role of one operand of a statement.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Operand {
    /// Ignored. Compilers leave anything there.
    Unused,
    /// A global that is read. [`Type::Void`] means that any type will do.
    Read(Type),
    /// A global that is written.
    Write(Type),
    /// A signed distance from this statement to another.
    Jump,
    /// A number that stands for itself.
    Immediate,
}

macro_rules! opcodes {
    ($($name:ident $mnemonic:literal $operands:expr,)*) => {
        /// What a statement does. id's own are in the order of their numbers in a file.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
        pub enum Opcode {
            $(#[doc = concat!("`", $mnemonic, "`")] $name,)*
            /// One that FTE added.
            Extended(Extension),
        }

        impl Opcode {
            /// The opcode with this number in a file.
            pub fn from_number(number: u32) -> Option<Self> {
                const ALL: &[Opcode] = &[$(Opcode::$name,)*];
                let extended = || Extension::from_number(number).map(Self::Extended);
                ALL.get(number as usize).copied().or_else(extended)
            }

            /// Its number, where all the extended ones have that of the first. With no arm that
            /// computes anything, the compiler reads the tag instead of jumping on it.
            #[inline]
            fn standard_number(self) -> usize {
                enum Numbered {
                    $($name,)*
                    Extended,
                }
                (match self {
                    $(Self::$name => Numbered::$name,)*
                    Self::Extended(_) => Numbered::Extended,
                }) as usize
            }

            /// The name that compilers and engines print.
            pub fn mnemonic(self) -> &'static str {
                match self {
                    $(Self::$name => $mnemonic,)*
                    Self::Extended(extension) => extension.mnemonic(),
                }
            }

            /// The roles of its operands.
            pub fn operands(self) -> [Operand; 3] {
                use Operand::*;
                use Type::*;
                match self {
                    $(Self::$name => $operands,)*
                    Self::Extended(extension) => extension.action().operands(),
                }
            }
        }
    };
}

opcodes! {
    Done "DONE" [Read(Void), Unused, Unused],
    MultiplyFloat "MUL_F" [Read(Float), Read(Float), Write(Float)],
    MultiplyVector "MUL_V" [Read(Vector), Read(Vector), Write(Float)],
    MultiplyFloatVector "MUL_FV" [Read(Float), Read(Vector), Write(Vector)],
    MultiplyVectorFloat "MUL_VF" [Read(Vector), Read(Float), Write(Vector)],
    DivideFloat "DIV_F" [Read(Float), Read(Float), Write(Float)],
    AddFloat "ADD_F" [Read(Float), Read(Float), Write(Float)],
    AddVector "ADD_V" [Read(Vector), Read(Vector), Write(Vector)],
    SubtractFloat "SUB_F" [Read(Float), Read(Float), Write(Float)],
    SubtractVector "SUB_V" [Read(Vector), Read(Vector), Write(Vector)],
    EqualFloat "EQ_F" [Read(Float), Read(Float), Write(Float)],
    EqualVector "EQ_V" [Read(Vector), Read(Vector), Write(Float)],
    EqualString "EQ_S" [Read(String), Read(String), Write(Float)],
    EqualEntity "EQ_E" [Read(Entity), Read(Entity), Write(Float)],
    EqualFunction "EQ_FNC" [Read(Function), Read(Function), Write(Float)],
    NotEqualFloat "NE_F" [Read(Float), Read(Float), Write(Float)],
    NotEqualVector "NE_V" [Read(Vector), Read(Vector), Write(Float)],
    NotEqualString "NE_S" [Read(String), Read(String), Write(Float)],
    NotEqualEntity "NE_E" [Read(Entity), Read(Entity), Write(Float)],
    NotEqualFunction "NE_FNC" [Read(Function), Read(Function), Write(Float)],
    LessOrEqual "LE" [Read(Float), Read(Float), Write(Float)],
    GreaterOrEqual "GE" [Read(Float), Read(Float), Write(Float)],
    Less "LT" [Read(Float), Read(Float), Write(Float)],
    Greater "GT" [Read(Float), Read(Float), Write(Float)],
    LoadFloat "LOAD_F" [Read(Entity), Read(Field), Write(Float)],
    LoadVector "LOAD_V" [Read(Entity), Read(Field), Write(Vector)],
    LoadString "LOAD_S" [Read(Entity), Read(Field), Write(String)],
    LoadEntity "LOAD_ENT" [Read(Entity), Read(Field), Write(Entity)],
    LoadField "LOAD_FLD" [Read(Entity), Read(Field), Write(Field)],
    LoadFunction "LOAD_FNC" [Read(Entity), Read(Field), Write(Function)],
    Address "ADDRESS" [Read(Entity), Read(Field), Write(Pointer)],
    StoreFloat "STORE_F" [Read(Float), Write(Float), Unused],
    StoreVector "STORE_V" [Read(Vector), Write(Vector), Unused],
    StoreString "STORE_S" [Read(String), Write(String), Unused],
    StoreEntity "STORE_ENT" [Read(Entity), Write(Entity), Unused],
    StoreField "STORE_FLD" [Read(Field), Write(Field), Unused],
    StoreFunction "STORE_FNC" [Read(Function), Write(Function), Unused],
    StorePointerFloat "STOREP_F" [Read(Float), Read(Pointer), Unused],
    StorePointerVector "STOREP_V" [Read(Vector), Read(Pointer), Unused],
    StorePointerString "STOREP_S" [Read(String), Read(Pointer), Unused],
    StorePointerEntity "STOREP_ENT" [Read(Entity), Read(Pointer), Unused],
    StorePointerField "STOREP_FLD" [Read(Field), Read(Pointer), Unused],
    StorePointerFunction "STOREP_FNC" [Read(Function), Read(Pointer), Unused],
    Return "RETURN" [Read(Void), Unused, Unused],
    NotFloat "NOT_F" [Read(Float), Unused, Write(Float)],
    NotVector "NOT_V" [Read(Vector), Unused, Write(Float)],
    NotString "NOT_S" [Read(String), Unused, Write(Float)],
    NotEntity "NOT_ENT" [Read(Entity), Unused, Write(Float)],
    NotFunction "NOT_FNC" [Read(Function), Unused, Write(Float)],
    If "IF" [Read(Void), Jump, Unused],
    IfNot "IFNOT" [Read(Void), Jump, Unused],
    Call0 "CALL0" [Read(Function), Unused, Unused],
    Call1 "CALL1" [Read(Function), Unused, Unused],
    Call2 "CALL2" [Read(Function), Unused, Unused],
    Call3 "CALL3" [Read(Function), Unused, Unused],
    Call4 "CALL4" [Read(Function), Unused, Unused],
    Call5 "CALL5" [Read(Function), Unused, Unused],
    Call6 "CALL6" [Read(Function), Unused, Unused],
    Call7 "CALL7" [Read(Function), Unused, Unused],
    Call8 "CALL8" [Read(Function), Unused, Unused],
    State "STATE" [Read(Float), Read(Function), Unused],
    Goto "GOTO" [Jump, Unused, Unused],
    And "AND" [Read(Float), Read(Float), Write(Float)],
    Or "OR" [Read(Float), Read(Float), Write(Float)],
    BitAnd "BITAND" [Read(Float), Read(Float), Write(Float)],
    BitOr "BITOR" [Read(Float), Read(Float), Write(Float)],
}

impl Opcode {
    /// How many arguments a call passes, or `None` if this is no call.
    pub fn argument_count(self) -> Option<usize> {
        use Opcode::*;
        match self {
            Extended(extension) => match extension.action() {
                Action::Call(count, _) => Some(count.into()),
                _ => None,
            },
            _ => [
                Call0, Call1, Call2, Call3, Call4, Call5, Call6, Call7, Call8,
            ]
            .iter()
            .position(|&call| call == self),
        }
    }
}

/// Something worked out once for each opcode. Statements come in no order that a processor can
/// guess, so a pass over them is quicker with a table than with tests.
pub(crate) struct ByOpcode<T>(Vec<T>);

impl<T> ByOpcode<T> {
    pub(crate) fn new(describe: impl Fn(Opcode) -> T) -> Self {
        Self((0..).map_while(Opcode::from_number).map(describe).collect())
    }

    #[inline]
    pub(crate) fn numbered(&self, number: u32) -> Option<&T> {
        self.0.get(number as usize)
    }
}

impl<T> Index<Opcode> for ByOpcode<T> {
    type Output = T;

    #[inline]
    fn index(&self, opcode: Opcode) -> &T {
        let place = match opcode {
            Opcode::Extended(extension) => extension.index(),
            _ => 0,
        };
        &self.0[opcode.standard_number() + place]
    }
}
