//! What users type: commands, and the QuakeC expressions in them.
//!
//! Parsing needs no game, so a whole file can be checked before any of it runs.

pub(crate) mod command;
pub(crate) mod evaluate;
pub(crate) mod expectation;
pub(crate) mod expression;
pub(crate) mod manual;
mod mistake;
mod operators;
pub(crate) mod reader;
mod value;

pub use command::Command;
pub use expression::Expression;
pub use mistake::Mistake;
pub use value::Value;
