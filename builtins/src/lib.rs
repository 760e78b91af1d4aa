//! The builtin functions that Quake engines offer to QuakeC: thin adapters from a call's arguments
//! to [`qcvm_world::World`], and the pure functions of numbers and text.

mod arguments;
mod assertions;
mod console;
mod effects;
mod entities;
mod maths;
mod messages;
mod movement;
mod strings;
mod table;

pub use assertions::ASSERTIONS;
pub use table::QUAKESPASM;
