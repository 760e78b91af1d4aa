//! Makers of programs and maps, so that tests and benchmarks need no compiler and no game.

pub mod assembler;
pub mod map;

/// The assembler source of the globals, fields and functions that every game must have.
pub const GAME: &str = include_str!("game.asm");
