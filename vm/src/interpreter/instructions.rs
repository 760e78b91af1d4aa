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

            /// The single instruction with this number. Only an integer can be a const parameter.
            pub(super) const fn single(number: u8) -> Self {
                [$(Self::$single),*][number as usize]
            }
        }

        /// The loop. Its jumps are spelled out, since the compiler does not find them by itself
        /// if each instruction returns a value to be told apart again.
        #[inline(always)]
        pub(super) fn dispatch<const STEPPING: bool>(slots: &[Slot], registers: &mut Registers<'_>) -> Stop {
            let mut stepped = false;
            'dispatch: loop {
                if STEPPING && std::mem::replace(&mut stepped, true) {
                    return Stop::Paused;
                }
                let at = registers.next as usize;
                let Some(window) = slots.get(at..at + LONGEST_FUSION) else {
                    return Stop::PastEnd;
                };
                let (function, argument_count) = 'call: {
                    let result = 'leave: {
                        match if STEPPING { window[0].single } else { window[0].fused } {
                            $(Instruction::$single => {
                                const NUMBER: u8 = Instruction::$single as u8;
                                let flow = registers.perform::<NUMBER, false>(&window[0]);
                                if let Err(stop) = registers.finish(flow) {
                                    return stop;
                                }
                            })*
                            $(Instruction::$fused => {
                                let mut _place = 0;
                                $({
                                    const NUMBER: u8 = Instruction::$part as u8;
                                    const CHAINED: bool = is_chained!($($chained)?);
                                    match registers.perform::<NUMBER, CHAINED>(&window[_place]) {
                                        Ok(Flow::Onward) => {}
                                        Ok(Flow::Jumped) => continue 'dispatch,
                                        Ok(Flow::Call { function, argument_count }) => {
                                            break 'call (function, argument_count);
                                        }
                                        Ok(Flow::Return { result }) => break 'leave result,
                                        Err(stop) => {
                                            std::hint::cold_path();
                                            return stop;
                                        }
                                    }
                                    _place += 1;
                                })+
                            })*
                        }
                        continue 'dispatch;
                    };
                    match registers.leave(result.into()) {
                        Ok(()) => continue 'dispatch,
                        Err(stop) => return stop,
                    }
                };
                if let Err(stop) = registers.call(function, argument_count) {
                    return stop;
                }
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
        If, IfNot, Goto, IfBack, IfNotBack, GotoBack, Call, Return, State, PastEnd,
    }
    // Each test with its branch, each sum with its assignment, and then the runs that saved the
    // most dispatches in fights under id1, the re-release, Copper and Arcane Dimensions.
    fusions {
        AddAddressIntoStore = [Add, Address, Store(chained)],
        AddIntoCopy = [Add, Copy(chained)],
        AddIntoMultiplyAdd = [Add, Multiply(chained), Add],
        AddReturn = [Add, Return],
        AddressAddStore = [Address, Add, Store],
        AddressIntoStore = [Address, Store(chained)],
        AddressIntoStoreGoto = [Address, Store(chained), Goto],
        AddressIntoStoreLoadIntoIfNot = [Address, Store(chained), Load, IfNot(chained)],
        AddressIntoStoreVector = [Address, StoreVector(chained)],
        AndIntoIfNot = [And, IfNot(chained)],
        AtLeastIntoIfNot = [AtLeast, IfNot(chained)],
        AtMostIntoIfNot = [AtMost, IfNot(chained)],
        BitAndIntoCopy = [BitAnd, Copy(chained)],
        BitAndIntoIfNot = [BitAnd, IfNot(chained)],
        CopyCall = [Copy, Call],
        CopyCopy = [Copy, Copy],
        CopyCopyCall = [Copy, Copy, Call],
        CopyCopyCopyCall = [Copy, Copy, Copy, Call],
        CopyCopyCopyReturn = [Copy, Copy, Copy, Return],
        CopyIf = [Copy, If],
        CopyIntoIf = [Copy, If(chained)],
        CopyIntoIfReturn = [Copy, If(chained), Return],
        CopyIntoIfNot = [Copy, IfNot(chained)],
        CopyIntoLessGreater = [Copy, Less(chained), Greater],
        CopyIntoLessIntoIfNot = [Copy, Less(chained), IfNot(chained)],
        CopyLoad = [Copy, Load],
        CopyLoadCall = [Copy, Load, Call],
        CopyLoadIntoEqualIntoIfNot = [Copy, Load, Equal(chained), IfNot(chained)],
        CopyVectorCall = [CopyVector, Call],
        CopyVectorCopyVector = [CopyVector, CopyVector],
        CopyVectorDotIntoGreaterIntoIfNot = [CopyVector, Dot, Greater(chained), IfNot(chained)],
        DifferIntoIf = [Differ, If(chained)],
        DifferIntoIfNot = [Differ, IfNot(chained)],
        DifferStringIntoIfNot = [DifferString, IfNot(chained)],
        DifferWordIntoIfNot = [DifferWord, IfNot(chained)],
        EqualAndLoadIntoDiffer = [Equal, And, Load, Differ(chained)],
        EqualEqualWordOr = [Equal, EqualWord, Or],
        EqualIntoIfNot = [Equal, IfNot(chained)],
        EqualIntoIfNotReturn = [Equal, IfNot(chained), Return],
        EqualStringIntoIfNot = [EqualString, IfNot(chained)],
        EqualWordIntoIfNot = [EqualWord, IfNot(chained)],
        GreaterIntoIfNot = [Greater, IfNot(chained)],
        IfReturn = [If, Return],
        LessIntoIfNot = [Less, IfNot(chained)],
        LessIntoIfNotReturn = [Less, IfNot(chained), Return],
        LoadAddLessIntoIfNot = [Load, Add, Less, IfNot(chained)],
        LoadIntoAtLeast = [Load, AtLeast(chained)],
        LoadIntoAtLeastIntoIfNot = [Load, AtLeast(chained), IfNot(chained)],
        LoadIntoAtMostIntoIfNot = [Load, AtMost(chained), IfNot(chained)],
        LoadIntoBitAnd = [Load, BitAnd(chained)],
        LoadIntoBitAndAnd = [Load, BitAnd(chained), And],
        LoadIntoBitAndIntoIf = [Load, BitAnd(chained), If(chained)],
        LoadIntoBitAndIntoIfNot = [Load, BitAnd(chained), IfNot(chained)],
        LoadIntoBitOr = [Load, BitOr(chained)],
        LoadCall = [Load, Call],
        LoadIntoCopy = [Load, Copy(chained)],
        LoadIntoDifferIntoIfNot = [Load, Differ(chained), IfNot(chained)],
        LoadIntoDifferStringIntoIfNot = [Load, DifferString(chained), IfNot(chained)],
        LoadIntoEqual = [Load, Equal(chained)],
        LoadIntoEqualIntoIfNot = [Load, Equal(chained), IfNot(chained)],
        LoadIntoEqualString = [Load, EqualString(chained)],
        LoadGreaterIntoIfNot = [Load, Greater, IfNot(chained)],
        LoadGreaterLoad = [Load, Greater, Load],
        LoadIntoGreater = [Load, Greater(chained)],
        LoadIntoGreaterAndIntoIfNot = [Load, Greater(chained), And, IfNot(chained)],
        LoadIntoGreaterIntoIfNot = [Load, Greater(chained), IfNot(chained)],
        LoadIntoIf = [Load, If(chained)],
        LoadIntoIfNot = [Load, IfNot(chained)],
        LoadLessIntoIfNot = [Load, Less, IfNot(chained)],
        LoadIntoLess = [Load, Less(chained)],
        LoadIntoLessAndIntoIfNot = [Load, Less(chained), And, IfNot(chained)],
        LoadIntoLessIntoIfNot = [Load, Less(chained), IfNot(chained)],
        LoadLoad = [Load, Load],
        LoadVectorCall = [LoadVector, Call],
        LoadVectorEqualVectorIntoIfNot = [LoadVector, EqualVector, IfNot(chained)],
        LoadVectorLoadVectorAddVector = [LoadVector, LoadVector, AddVector],
        LoadVectorLoadVectorAddVectorCall = [LoadVector, LoadVector, AddVector, Call],
        LoadVectorLoadVectorSubtractVectorCall = [LoadVector, LoadVector, SubtractVector, Call],
        MultiplyIntoCopy = [Multiply, Copy(chained)],
        NotAndIntoIfNot = [Not, And, IfNot(chained)],
        NotIntoIfNot = [Not, IfNot(chained)],
        NotStringIntoIfNot = [NotString, IfNot(chained)],
        NotWordIntoIfNot = [NotWord, IfNot(chained)],
        OrIntoIfNot = [Or, IfNot(chained)],
        StateCall = [State, Call],
        StateCopyCall = [State, Copy, Call],
        StateReturn = [State, Return],
        SubtractAtLeastLoadIntoBitAnd = [Subtract, AtLeast, Load, BitAnd(chained)],
        SubtractIntoCopy = [Subtract, Copy(chained)],
        SubtractVectorCall = [SubtractVector, Call],
    }
}
