//! The types that QuakeC values have, and typed addresses for them.
//!
//! Memory is untyped 32-bit words. An index read from it may be anything, so whatever takes one
//! checks it.

use std::fmt;
use std::marker::PhantomData;

use glam::Vec3;

/// The declared type of a global or a field.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Type {
    /// No value.
    Void,
    /// A [`StringId`].
    String,
    /// An `f32`.
    Float,
    /// A [`Vec3`].
    Vector,
    /// An [`Entity`].
    Entity,
    /// A [`FieldOffset`].
    Field,
    /// A [`Function`].
    Function,
    /// The address of a word.
    Pointer,
    /// An `i32`. Only extended programs have this and the next four.
    Integer,
    /// A `u32`.
    Unsigned,
    /// An `i64`.
    Long,
    /// A `u64`.
    UnsignedLong,
    /// An `f64`.
    Double,
    /// A type that only some compilers have, by its number.
    Other(u16),
}

impl Type {
    pub(crate) fn from_code(code: u16) -> Self {
        match code {
            0 => Self::Void,
            1 => Self::String,
            2 => Self::Float,
            3 => Self::Vector,
            4 => Self::Entity,
            5 => Self::Field,
            6 => Self::Function,
            7 => Self::Pointer,
            8 => Self::Integer,
            9 => Self::Unsigned,
            10 => Self::Long,
            11 => Self::UnsignedLong,
            12 => Self::Double,
            other => Self::Other(other),
        }
    }

    /// Whether it is one of the integers, or the double, that only extended programs have.
    pub fn is_extended_number(self) -> bool {
        matches!(
            self,
            Self::Integer | Self::Unsigned | Self::Long | Self::UnsignedLong | Self::Double
        )
    }

    /// How many words a value of this type takes.
    pub fn words(self) -> usize {
        match self {
            Self::Vector => 3,
            Self::Long | Self::UnsignedLong | Self::Double => 2,
            _ => 1,
        }
    }
}

impl fmt::Display for Type {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.pad(match self {
            Self::Void => "void",
            Self::String => "string",
            Self::Float => "float",
            Self::Vector => "vector",
            Self::Entity => "entity",
            Self::Field => "field",
            Self::Function => "function",
            Self::Pointer => "pointer",
            Self::Integer => "int",
            Self::Unsigned => "unsigned int",
            Self::Long => "int64",
            Self::UnsignedLong => "unsigned int64",
            Self::Double => "double",
            Self::Other(code) => return write!(formatter, "type {code}"),
        })
    }
}

/// A Rust type that stands for a QuakeC type. `u32` stands for one word of any type.
pub trait Value: Copy + Default {
    /// How many words it takes.
    const WORDS: usize;

    /// Reads a value from exactly [`Self::WORDS`] words.
    #[doc(hidden)]
    fn from_words(words: &[u32]) -> Self;

    /// Writes the value to exactly [`Self::WORDS`] words.
    #[doc(hidden)]
    fn to_words(self, words: &mut [u32]);
}

/// What memory that does not exist reads as.
#[inline(always)]
pub(crate) fn absent<T: Value>() -> T {
    std::hint::cold_path();
    T::default()
}

macro_rules! one_word {
    ($type:ty, $from:expr, $to:expr) => {
        impl Value for $type {
            const WORDS: usize = 1;

            #[inline(always)]
            fn from_words(words: &[u32]) -> Self {
                $from(words[0])
            }

            #[inline(always)]
            fn to_words(self, words: &mut [u32]) {
                words[0] = $to(self);
            }
        }
    };
}

macro_rules! index_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        pub struct $name(pub u32);

        impl $name {
            /// The number, for indexing.
            #[inline(always)]
            pub fn index(self) -> usize {
                self.0 as usize
            }
        }

        one_word!($name, $name, |value: $name| value.0);
    };
}

index_type! {
    /// An entity, by its slot.
    Entity
}
index_type! {
    /// A function, by its place in the program's table.
    Function
}
index_type! {
    /// A string, in the program or among those made while it runs.
    StringId
}
index_type! {
    /// A field as a QuakeC value: where it lies in an entity, in words.
    FieldOffset
}
one_word!(f32, f32::from_bits, f32::to_bits);
one_word!(u32, std::convert::identity, std::convert::identity);

impl Entity {
    /// Slot 0, which is also QuakeC's "no entity".
    pub const WORLD: Self = Self(0);
}

impl fmt::Display for Entity {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "#{}", self.0)
    }
}

impl Function {
    /// No function.
    pub const NULL: Self = Self(0);
}

impl StringId {
    /// No string. It reads as empty, but unlike other empty strings it is false to `if`.
    pub const NULL: Self = Self(0);
}

impl Value for Vec3 {
    const WORDS: usize = 3;

    #[inline(always)]
    fn from_words(words: &[u32]) -> Self {
        Self::from_array([words[0], words[1], words[2]].map(f32::from_bits))
    }

    #[inline(always)]
    fn to_words(self, words: &mut [u32]) {
        words.copy_from_slice(&self.to_array().map(f32::to_bits));
    }
}

macro_rules! address_type {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub struct $name<T>(u32, PhantomData<T>);

        impl<T: Value> $name<T> {
            /// The one that starts at this word.
            #[inline(always)]
            pub const fn at(offset: u32) -> Self {
                Self(offset, PhantomData)
            }

            /// The word that it starts at.
            #[inline(always)]
            pub const fn offset(self) -> u32 {
                self.0
            }
        }
    };
}

address_type! {
    /// Where a value of type `T` lies in every entity.
    Field
}
address_type! {
    /// Where a value of type `T` lies among the globals.
    Global
}

impl<T: Value> Global<T> {
    /// Where a function leaves its result.
    pub const RESULT: Self = Self::at(1);

    /// Where a caller leaves an argument, counting from 0. There are eight such places.
    #[inline(always)]
    pub const fn argument(index: usize) -> Self {
        Self::at(4 + 3 * index as u32)
    }
}

/// Converts as C's `(int)` does on x86: towards zero, and `i32::MIN` for NaN and overflow, where
/// Rust's `as` would saturate.
#[inline(always)]
pub fn truncate(value: impl Into<f64>) -> i32 {
    let value = value.into();
    #[cfg(all(target_arch = "x86_64", target_feature = "sse2"))]
    // SAFETY: these need only SSE2, which this build has, and are defined for every value. Each
    // test of a flag comes through here: `docs/performance.md` has the gain.
    #[allow(unsafe_code)]
    unsafe {
        std::arch::x86_64::_mm_cvttsd_si32(std::arch::x86_64::_mm_set_sd(value))
    }
    #[cfg(not(all(target_arch = "x86_64", target_feature = "sse2")))]
    if value.abs() < 2_147_483_648.0 {
        value as i32
    } else {
        i32::MIN
    }
}
