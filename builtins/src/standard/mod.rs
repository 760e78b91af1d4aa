//! The builtins of id's engine, as QuakeSpasm has them.

pub(crate) mod bearing;
pub(crate) mod console;
pub(crate) mod effects;
pub(crate) mod entities;
pub(crate) mod maths;
pub(crate) mod messages;
pub(crate) mod movement;
pub(crate) mod strings;
