//! Runs of QuakeC games, and the tools that are made of them.
//!
//! A [`Description`] says what a run is. Loading it gives a [`Setup`], and a [`Runner`] plays that
//! for any number of [`Audience`]s. This crate is all that a host needs:
//!
//! ```
//! use qcvm_harness::{Description, Runner, vm::Entity, world::field};
//!
//! // With `progs` and `map` set, this is any game. Without them it is the sample.
//! let setup = Description::default().load()?;
//! let mut world = setup.world();
//! let mut walk = setup.script().input();
//! Runner::new(setup.map(), 200).input(&mut walk).run(&mut world)?;
//! assert_eq!(world.current_tick(), 200);
//! assert_eq!(world.get(Entity(1), field::HEALTH), 100.0);
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

// Each of these folders uses only those before it.
pub mod disk;

pub mod run;

pub mod formats;

pub mod symbols;

pub mod check;

pub mod route;

mod language;

pub mod comparison;

mod debugger;

pub mod testing;

pub mod playtest;

pub mod report;

pub mod live;

mod error;
mod excerpt;
mod space;

pub use qcvm_builtins as builtins;
pub use qcvm_vm as vm;
pub use qcvm_world as world;

pub use debugger::{Hit, Moment, Reason, Session, Stop, Writer};
pub use error::{Error, Mistake, Result};
pub use language::{Expression, Location, Motion, ReplCommand, Value};
pub use run::{Audience, Description, Runner, Script, Setup};
