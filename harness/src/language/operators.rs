//! QuakeC's binary operators.

use qcvm_vm::truncate;

use super::value::Value;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Operator {
    And,
    Or,
    Equal,
    NotEqual,
    LessOrEqual,
    GreaterOrEqual,
    Less,
    Greater,
    Add,
    Subtract,
    Multiply,
    Divide,
    BitAnd,
    BitOr,
}

/// `!` takes in comparisons, so `!a & b` is `!(a & b)`.
pub(super) const COMPARISON: u8 = 2;
pub(super) const TIGHTEST: u8 = 5;

/// Each with how tightly it binds, which is QuakeC's order and not C's: `&` and `|` go with `*`,
/// and `&&` with `||`. A symbol comes before any that it starts with.
pub(super) const OPERATORS: [(&str, Operator, u8); 14] = [
    ("&&", Operator::And, 1),
    ("||", Operator::Or, 1),
    ("==", Operator::Equal, COMPARISON),
    ("!=", Operator::NotEqual, COMPARISON),
    ("<=", Operator::LessOrEqual, COMPARISON),
    (">=", Operator::GreaterOrEqual, COMPARISON),
    ("<", Operator::Less, COMPARISON),
    (">", Operator::Greater, COMPARISON),
    ("+", Operator::Add, 3),
    ("-", Operator::Subtract, 3),
    ("*", Operator::Multiply, 4),
    ("/", Operator::Divide, 4),
    ("&", Operator::BitAnd, 4),
    ("|", Operator::BitOr, 4),
];

impl Operator {
    pub(super) fn compares(self) -> bool {
        (OPERATORS.iter()).any(|&(_, known, tightness)| known == self && tightness == COMPARISON)
    }

    /// `None` if it does not take values of these types. `&&` and `||` take conditions.
    pub(super) fn apply(self, left: &Value, right: &Value) -> Option<Value> {
        use Value::{Float, Vector};
        let truth = |holds: bool| Float(holds.into());
        Some(match (self, left, right) {
            (Self::Equal, ..) if left.kind() == right.kind() => truth(left == right),
            (Self::NotEqual, ..) if left.kind() == right.kind() => truth(left != right),
            (Self::LessOrEqual, Float(left), Float(right)) => truth(left <= right),
            (Self::GreaterOrEqual, Float(left), Float(right)) => truth(left >= right),
            (Self::Less, Float(left), Float(right)) => truth(left < right),
            (Self::Greater, Float(left), Float(right)) => truth(left > right),
            (Self::Add, Float(left), Float(right)) => Float(left + right),
            (Self::Add, Vector(left), Vector(right)) => Vector(left + right),
            (Self::Subtract, Float(left), Float(right)) => Float(left - right),
            (Self::Subtract, Vector(left), Vector(right)) => Vector(left - right),
            (Self::Multiply, Float(left), Float(right)) => Float(left * right),
            (Self::Multiply, Vector(left), Vector(right)) => Float(left.dot(*right)),
            (Self::Multiply, Float(scale), Vector(vector))
            | (Self::Multiply, Vector(vector), Float(scale)) => Vector(vector * scale),
            (Self::Divide, Float(left), Float(right)) => Float(left / right),
            // There is no such statement, so compilers multiply.
            (Self::Divide, Vector(left), Float(right)) => Vector(left * (1.0 / right)),
            (Self::BitAnd, &Float(left), &Float(right)) => {
                Float((truncate(left) & truncate(right)) as f32)
            }
            (Self::BitOr, &Float(left), &Float(right)) => {
                Float((truncate(left) | truncate(right)) as f32)
            }
            _ => return None,
        })
    }
}
