//! The instruction set: each single statement, and the runs of statements that real games execute
//! most often, which are dispatched once instead of once each.

use super::Stop;
use super::control::{Flow, Handler, Registers, handler};

/// One statement of a fused instruction.
#[derive(Clone, Copy)]
pub(super) struct FusedPart {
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

/// The handler that runs these statements and goes on to whatever follows them.
macro_rules! chain {
    ($name:ident = $($part:ident $(($chained:ident))?),+) => {{
        handler! {
            #[allow(non_snake_case)]
            fn $name(registers) {
                // One check covers each statement's slot and that of the next instruction.
                if registers.rest.len() <= [$(Instruction::$part),+].len() {
                    return registers.pause();
                }
                let mut place = 0;
                $({
                    const NUMBER: u8 = Instruction::$part as u8;
                    let slot = &registers.rest[place];
                    match registers.perform::<NUMBER, { is_chained!($($chained)?) }>(slot) {
                        Ok(Flow::Onward) => place += 1,
                        Ok(flow) => return registers.follow(place, flow),
                        Err(stop) => {
                            registers.rest = &registers.rest[place..];
                            return registers.fail(stop);
                        }
                    }
                })+
                registers.store_truth(registers.result != 0);
                registers.follow(place - 1, Flow::Onward)
            }
        }
        $name
    }};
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
            pub(super) const SINGLE_COUNT: usize = [$(Self::$single),*].len();
            pub(super) const FUSED: &[Self] = &[$(Self::$fused),*];

            /// The statements that a fused instruction stands for.
            pub(super) fn parts(self) -> &'static [FusedPart] {
                match self {
                    $(Self::$fused => &[$(FusedPart {
                        instruction: Self::$part,
                        chained: is_chained!($($chained)?),
                    }),+],)*
                    _ => &[],
                }
            }

            pub(super) fn handler(self) -> Handler {
                match self {
                    $(Self::$single => chain!($single = $single),)*
                    $(Self::$fused => chain!($fused = $($part $(($chained))?),+),)*
                }
            }

            /// The single instruction with this number. Only an integer can be a const parameter.
            pub(super) const fn single(number: u8) -> Self {
                [$(Self::$single),*][number as usize]
            }
        }
    };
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
        IfFloat, IfNotFloat, StoreField, StoreFieldVector, General,
    }
    // Each test with its branch, each sum with its assignment or the next sum, and then the runs
    // that saved the most dispatches in fights under id1, the re-release, Copper and Arcane
    // Dimensions.
    fusions {
        AddAddressIntoStore = [Add, Address, Store(chained)],
        AddGotoBack = [Add, GotoBack],
        AddIntoAdd = [Add, Add(chained)],
        AddIntoBitAnd = [Add, BitAnd(chained)],
        AddIntoCopy = [Add, Copy(chained)],
        AddIntoMultiplyAdd = [Add, Multiply(chained), Add],
        AddVectorCopyVector = [AddVector, CopyVector],
        AddressAddStore = [Address, Add, Store],
        AddressIntoStore = [Address, Store(chained)],
        AddressIntoStoreGoto = [Address, Store(chained), Goto],
        AddressIntoStoreLoadIntoIfNot = [Address, Store(chained), Load, IfNot(chained)],
        AddressIntoStoreVector = [Address, StoreVector(chained)],
        AndIntoIfNot = [And, IfNot(chained)],
        AtLeastIntoIfNot = [AtLeast, IfNot(chained)],
        AtMostIntoIfNot = [AtMost, IfNot(chained)],
        BitAndIntoAdd = [BitAnd, Add(chained)],
        BitAndIntoCopy = [BitAnd, Copy(chained)],
        BitAndIntoIfNot = [BitAnd, IfNot(chained)],
        BitOrAddressIntoStore = [BitOr, Address, Store(chained)],
        CopyCopy = [Copy, Copy],
        CopyCopyCopy = [Copy, Copy, Copy],
        CopyGoto = [Copy, Goto],
        CopyIf = [Copy, If],
        CopyIntoIf = [Copy, If(chained)],
        CopyIntoIfNot = [Copy, IfNot(chained)],
        CopyIntoLessGreater = [Copy, Less(chained), Greater],
        CopyIntoLessIntoIfNot = [Copy, Less(chained), IfNot(chained)],
        CopyLoad = [Copy, Load],
        CopyLoadIntoEqualIntoIfNot = [Copy, Load, Equal(chained), IfNot(chained)],
        CopyVectorCopyVector = [CopyVector, CopyVector],
        CopyVectorDotIntoGreaterIntoIfNot = [CopyVector, Dot, Greater(chained), IfNot(chained)],
        DifferIntoIf = [Differ, If(chained)],
        DifferIntoIfNot = [Differ, IfNot(chained)],
        DifferStringIntoIfNot = [DifferString, IfNot(chained)],
        DifferWordIntoIfNot = [DifferWord, IfNot(chained)],
        DotIntoLessIntoIfNot = [Dot, Less(chained), IfNot(chained)],
        EqualAndLoadIntoDiffer = [Equal, And, Load, Differ(chained)],
        EqualEqualWordOr = [Equal, EqualWord, Or],
        EqualIntoIfNot = [Equal, IfNot(chained)],
        EqualStringIntoIfNot = [EqualString, IfNot(chained)],
        EqualWordIntoIfNot = [EqualWord, IfNot(chained)],
        GreaterIntoIfNot = [Greater, IfNot(chained)],
        LessIntoIfNot = [Less, IfNot(chained)],
        LoadAddLessIntoIfNot = [Load, Add, Less, IfNot(chained)],
        LoadGreaterIntoIfNot = [Load, Greater, IfNot(chained)],
        LoadGreaterLoad = [Load, Greater, Load],
        LoadIntoAdd = [Load, Add(chained)],
        LoadIntoAtLeast = [Load, AtLeast(chained)],
        LoadIntoAtLeastIntoIfNot = [Load, AtLeast(chained), IfNot(chained)],
        LoadIntoAtMostIntoIfNot = [Load, AtMost(chained), IfNot(chained)],
        LoadIntoBitAnd = [Load, BitAnd(chained)],
        LoadIntoBitAndAnd = [Load, BitAnd(chained), And],
        LoadIntoBitAndIntoIf = [Load, BitAnd(chained), If(chained)],
        LoadIntoBitAndIntoIfNot = [Load, BitAnd(chained), IfNot(chained)],
        LoadIntoBitOr = [Load, BitOr(chained)],
        LoadIntoCopy = [Load, Copy(chained)],
        LoadIntoCopyGotoBack = [Load, Copy(chained), GotoBack],
        LoadIntoDifferIntoIfNot = [Load, Differ(chained), IfNot(chained)],
        LoadIntoDifferStringIntoIfNot = [Load, DifferString(chained), IfNot(chained)],
        LoadIntoEqual = [Load, Equal(chained)],
        LoadIntoEqualIntoIfNot = [Load, Equal(chained), IfNot(chained)],
        LoadIntoEqualString = [Load, EqualString(chained)],
        LoadIntoEqualStringIntoIfNot = [Load, EqualString(chained), IfNot(chained)],
        LoadIntoGreater = [Load, Greater(chained)],
        LoadIntoGreaterAndIntoIfNot = [Load, Greater(chained), And, IfNot(chained)],
        LoadIntoGreaterIntoIfNot = [Load, Greater(chained), IfNot(chained)],
        LoadIntoIf = [Load, If(chained)],
        LoadIntoIfNot = [Load, IfNot(chained)],
        LoadIntoLess = [Load, Less(chained)],
        LoadIntoLessAndIntoIfNot = [Load, Less(chained), And, IfNot(chained)],
        LoadIntoLessIntoIfNot = [Load, Less(chained), IfNot(chained)],
        LoadIntoLoad = [Load, Load(chained)],
        LoadIntoSubtract = [Load, Subtract(chained)],
        LoadLessIntoIfNot = [Load, Less, IfNot(chained)],
        LoadLoad = [Load, Load],
        LoadVectorEqualVectorIntoIfNot = [LoadVector, EqualVector, IfNot(chained)],
        LoadVectorLoadVectorAddVector = [LoadVector, LoadVector, AddVector],
        LoadVectorLoadVectorSubtractVector = [LoadVector, LoadVector, SubtractVector],
        LoadVectorSubtractVector = [LoadVector, SubtractVector],
        MultiplyIntoAdd = [Multiply, Add(chained)],
        MultiplyIntoAddIntoBitAnd = [Multiply, Add(chained), BitAnd(chained)],
        MultiplyIntoCopy = [Multiply, Copy(chained)],
        NotAndIntoIfNot = [Not, And, IfNot(chained)],
        NotIntoIfNot = [Not, IfNot(chained)],
        NotStringIntoIfNot = [NotString, IfNot(chained)],
        NotWordIntoIfNot = [NotWord, IfNot(chained)],
        OrIntoIfNot = [Or, IfNot(chained)],
        ScaleFirstAddVector = [ScaleFirst, AddVector],
        StateCopy = [State, Copy],
        SubtractAddressIntoStore = [Subtract, Address, Store(chained)],
        SubtractAtLeastLoadIntoBitAnd = [Subtract, AtLeast, Load, BitAnd(chained)],
        SubtractIntoCopy = [Subtract, Copy(chained)],
        SubtractVectorCopyVector = [SubtractVector, CopyVector],
    }
}
