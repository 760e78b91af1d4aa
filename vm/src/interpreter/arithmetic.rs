//! Arithmetic on values of any type, with C's rules for mixing them.

use glam::Vec3;

use crate::extension::Operator;
use crate::value::{Type, Value, truncate};

/// A value of up to three words.
pub(super) type Words = [u32; 3];

#[derive(Clone, Copy, Debug)]
pub(super) enum Number {
    /// Wide enough for every type of integer, signed or not. It wraps when it is stored.
    Whole(i128),
    Float(f32),
    Double(f64),
    Vector(Vec3),
}

impl Number {
    pub(super) fn from_words(kind: Type, words: Words) -> Self {
        let long = u64::from(words[0]) | u64::from(words[1]) << 32;
        match kind {
            Type::Float => Self::Float(f32::from_bits(words[0])),
            Type::Vector => Self::Vector(Vec3::from_words(&words)),
            Type::Double => Self::Double(f64::from_bits(long)),
            Type::Long => Self::Whole((long as i64).into()),
            Type::UnsignedLong => Self::Whole(long.into()),
            Type::Unsigned => Self::Whole(words[0].into()),
            _ => Self::Whole((words[0] as i32).into()),
        }
    }

    pub(super) fn to_words(self, kind: Type) -> Words {
        let split = |long: u64| [long as u32, (long >> 32) as u32, 0];
        match (kind, self) {
            (Type::Float, _) => [self.float().to_bits(), 0, 0],
            (Type::Vector, _) => self.vector().to_array().map(f32::to_bits),
            (Type::Double, _) => split(self.double().to_bits()),
            // Floats beyond 32 bits have a value in these types.
            (
                Type::Long | Type::UnsignedLong | Type::Unsigned,
                Self::Float(_) | Self::Double(_),
            ) => split(self.double() as i128 as u64),
            _ => split(self.whole() as u64),
        }
    }

    pub(super) fn truth(truth: bool) -> Self {
        Self::Whole(truth.into())
    }

    pub(super) fn is_true(self) -> bool {
        match self {
            Self::Vector(vector) => vector != Vec3::ZERO,
            _ => self.double() != 0.0,
        }
    }

    pub(super) fn whole(self) -> i128 {
        match self {
            Self::Whole(whole) => whole,
            _ => truncate(self.double()).into(),
        }
    }

    fn float(self) -> f32 {
        match self {
            Self::Whole(whole) => whole as f32,
            Self::Float(float) => float,
            _ => self.double() as f32,
        }
    }

    fn double(self) -> f64 {
        match self {
            Self::Whole(whole) => whole as f64,
            Self::Float(float) => float.into(),
            Self::Double(double) => double,
            Self::Vector(vector) => vector.x.into(),
        }
    }

    fn vector(self) -> Vec3 {
        match self {
            Self::Vector(vector) => vector,
            _ => Vec3::splat(self.float()),
        }
    }
}

/// `kind` is the type of the left operand, which bounds a shift and a quotient.
pub(super) fn apply(operator: Operator, left: Number, right: Number, kind: Type) -> Number {
    use Number::{Double, Float, Vector, Whole};
    use Operator::*;
    let shift = || right.whole() as u32 % (32 * kind.words() as u32);
    match (operator, left, right) {
        (And, ..) => Number::truth(left.is_true() && right.is_true()),
        (Or, ..) => Number::truth(left.is_true() || right.is_true()),
        (BitAnd, ..) => Whole(left.whole() & right.whole()),
        (BitOr, ..) => Whole(left.whole() | right.whole()),
        (BitXor, ..) => Whole(left.whole() ^ right.whole()),
        (BitClear, ..) => Whole(left.whole() & !right.whole()),
        (ShiftLeft, ..) => Whole(left.whole().wrapping_shl(shift())),
        (ShiftRight, ..) => Whole(left.whole() >> shift()),
        (Multiply, Vector(left), Vector(right)) => Float(left.dot(right)),
        (Equal, Vector(left), Vector(right)) => Number::truth(left == right),
        (Differ, Vector(left), Vector(right)) => Number::truth(left != right),
        (_, Vector(_), _) | (_, _, Vector(_)) => {
            let (left, right) = (left.vector(), right.vector());
            let axis =
                |axis: usize| apply(operator, Float(left[axis]), Float(right[axis]), kind).float();
            // A range of vectors holds those that are within it along every axis.
            match operator {
                Add | Subtract | Multiply | Divide => Vector(Vec3::from_array([0, 1, 2].map(axis))),
                _ => Number::truth((0..3).all(|index| axis(index) != 0.0)),
            }
        }
        // An address moves by a float's whole part.
        _ if kind == Type::Pointer => whole(operator, left.whole(), right.whole(), kind),
        (_, Whole(left), Whole(right)) => whole(operator, left, right, kind),
        (_, Double(_), _) | (_, _, Double(_)) => {
            real(operator, left.double(), right.double(), Double)
        }
        _ => real(operator, left.float(), right.float(), Float),
    }
}

fn whole(operator: Operator, left: i128, right: i128, kind: Type) -> Number {
    Number::Whole(match operator {
        Operator::Add => left + right,
        Operator::Subtract => left - right,
        Operator::Multiply => left.wrapping_mul(right),
        // FTE gives zero for a division by zero, and the largest integer for the one overflow.
        Operator::Divide if kind == Type::Integer => {
            left.checked_div(right).unwrap_or(0).min(i32::MAX.into())
        }
        Operator::Divide => left.checked_div(right).unwrap_or(0),
        _ => return compare(operator, left, right),
    })
}

fn real<T>(operator: Operator, left: T, right: T, wrap: fn(T) -> Number) -> Number
where
    T: PartialOrd
        + std::ops::Add<Output = T>
        + std::ops::Sub<Output = T>
        + std::ops::Mul<Output = T>
        + std::ops::Div<Output = T>,
{
    match operator {
        Operator::Add => wrap(left + right),
        Operator::Subtract => wrap(left - right),
        Operator::Multiply => wrap(left * right),
        Operator::Divide => wrap(left / right),
        _ => compare(operator, left, right),
    }
}

fn compare<T: PartialOrd>(operator: Operator, left: T, right: T) -> Number {
    Number::truth(match operator {
        Operator::Equal => left == right,
        Operator::Less => left < right,
        Operator::Greater => left > right,
        Operator::AtMost => left <= right,
        Operator::AtLeast => left >= right,
        _ => left != right,
    })
}
