//! A verifying loader and a fast interpreter for compiled QuakeC. It knows nothing of Quake.
//!
//! A [`Program`] is read and verified once, and never changes while it runs. A [`Vm`] holds
//! everything that does change, and is a plain value: a clone is a snapshot.
//!
//! The machine never calls its host. [`Vm::run`] returns when the program needs a builtin, and
//! the host, which then has the whole machine to itself, may call back into the program before
//! it carries on.

mod entities;
mod error;
mod globals;
mod interpreter;
mod machine;
mod opcode;
mod program;
mod stack;
mod store;
mod strings;
mod value;

pub use entities::Entities;
pub use error::{Fault, LoadError};
pub use glam::Vec3;
pub use interpreter::Pure;
pub use machine::{Exit, Limits, Vm};
pub use opcode::{Opcode, Operand};
pub use program::{Body, Definition, FunctionInfo, Program, Statement};
pub use stack::Frame;
pub use store::Store;
pub use strings::{Strings, Temporaries};
pub use value::{Entity, Field, FieldOffset, Function, Global, StringId, Type, Value, truncate};
