//! The builtin functions that Quake engines offer to QuakeC: thin adapters from a call's arguments
//! to [`qcvm_world::World`], and the pure functions of numbers and text.
//!
//! A [`Configuration`] chooses an [`Engine`]'s builtins and binds a program to them.

mod arguments;
mod assertions;
mod configuration;
mod extensions;
mod localisation;
mod profiles;
mod standard;

pub use assertions::ASSERTIONS;
pub use configuration::{Configuration, ConfigurationError, NO_OP};
pub use extensions::{EXTENSIONS, Extension, written_files};
pub use localisation::Localisation;
pub use profiles::{Engine, EngineRule, QUAKESPASM};
