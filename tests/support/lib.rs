//! Makers of programs and maps, and a client, so that tests and benchmarks need no compiler and no game.

pub mod assembler;
pub mod client;
pub mod map;
pub mod models;
pub mod players;
pub mod remote;
pub mod simulation;

/// The assembler source of the globals, fields and functions that every game must have.
pub const GAME: &str = include_str!("game.asm");
