//! The instruction set: each single statement, and the runs of statements that real games execute
//! most often, which are dispatched once instead of once each.

use super::Stop;
use super::lower::Slot;
use super::operations::{Flow, Registers};

pub(super) const LONGEST_FUSION: usize = 4;

/// One statement of a fused instruction.
#[derive(Clone, Copy)]
pub(super) struct Part {
    pub(super) instruction: Instruction,
    /// Its main operand is the result of the part before, and is taken from a register.
    pub(super) chained: bool,
}

macro_rules! is_chained {
    () => {
        false
    };
    (chained) => {
        true
    };
}

macro_rules! instruction_set {
    (
        singles { $($single:ident),* $(,)? }
        fusions { $($fused:ident = [$($part:ident $(($chained:ident))?),+],)* }
    ) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        #[repr(u8)]
        pub(super) enum Instruction {
            $($single,)*
            $($fused,)*
        }

        impl Instruction {
            const SINGLE_COUNT: usize = [$(Self::$single),*].len();
            const FUSED: &[Self] = &[$(Self::$fused),*];

            /// The statements that a fused instruction stands for.
            pub(super) fn parts(self) -> &'static [Part] {
                match self {
                    $(Self::$fused => &[$(Part {
                        instruction: Self::$part,
                        chained: is_chained!($($chained)?),
                    }),+],)*
                    _ => &[],
                }
            }

            #[inline(always)]
            pub(super) fn execute(
                self,
                registers: &mut Registers<'_>,
                window: &[Slot; LONGEST_FUSION],
            ) -> Result<(), Stop> {
                match self {
                    $(Self::$single => {
                        registers.perform::<{ Self::$single as u8 }, false>(&window[0])?;
                    })*
                    $(Self::$fused => {
                        let mut _place = 0;
                        $(
                            let slot = &window[_place];
                            let flow = registers
                                .perform::<{ Self::$part as u8 }, { is_chained!($($chained)?) }>(slot)?;
                            if flow == Flow::Jumped {
                                return Ok(());
                            }
                            _place += 1;
                        )+
                    })*
                }
                Ok(())
            }

            /// The single instruction with this number. Only an integer can be a const parameter.
            pub(super) const fn single(number: u8) -> Self {
                [$(Self::$single),*][number as usize]
            }
        }
    };
}

impl Instruction {
    /// For each single instruction, the fused ones that start with it, best first.
    pub(super) fn fusions_by_first() -> Vec<Vec<Self>> {
        let mut table = vec![Vec::new(); Self::SINGLE_COUNT];
        for &fused in Self::FUSED {
            table[fused.parts()[0].instruction as usize].push(fused);
        }
        for candidates in &mut table {
            candidates.sort_by_key(|fused: &Self| {
                let chained = fused.parts().iter().filter(|part| part.chained).count();
                std::cmp::Reverse((fused.parts().len(), chained))
            });
        }
        table
    }
}

instruction_set! {
    singles {
        Add, Subtract, Multiply, Divide, BitAnd, BitOr, And, Or,
        AddVector, SubtractVector, Dot, ScaleFirst, ScaleSecond,
        Equal, Differ, Less, Greater, AtMost, AtLeast, Not,
        EqualWord, DifferWord, NotWord,
        EqualVector, DifferVector, NotVector,
        EqualString, DifferString, NotString,
        Copy, CopyVector, Load, LoadVector, Address, Store, StoreVector,
        If, IfNot, Goto, Call, Return, State, PastEnd,
    }
    fusions {
        EqualIfNot = [Equal, IfNot(chained)],
        AddressStore = [Address, Store(chained)],
    }
}
