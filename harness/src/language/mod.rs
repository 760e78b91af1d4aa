//! What users type: commands, and the QuakeC expressions in them.
//!
//! Parsing needs no game, so a whole file can be checked before any of it runs.

pub(crate) mod command;
mod evaluate;
pub(crate) mod expectation;
pub(crate) mod expression;
pub(crate) mod manual;
mod motion;
mod names;
mod operators;
pub(crate) mod place;
pub(crate) mod reader;
pub(crate) mod scope;
mod search;
mod value;
pub(crate) mod vocabulary;

pub use command::ReplCommand;
pub use expression::Expression;
pub use motion::{Location, Motion};
pub use value::Value;
