//! A verifying loader and a fast interpreter for compiled QuakeC. It knows nothing of Quake.
//!
//! A [`Program`] is read and verified once, and never changes while it runs. A [`Vm`] holds
//! everything that does change, and is a plain value: a clone is a snapshot, and a
//! [`VmSnapshot`] is the form in which to keep many.
//!
//! The machine never calls its host. [`Vm::run`] returns when the program needs a builtin, and
//! the host, which then has the whole machine to itself, may call back into the program before
//! it carries on.
//!
//! ```
//! use std::sync::Arc;
//!
//! use qcvm_vm::{Exit, Global, Limits, Program, StringId, Vec3, Vm};
//!
//! let program = Arc::new(Program::load(include_bytes!("../examples/standalone/greeting.dat"))?);
//! let mut vm = Vm::new(program.clone(), Limits::default());
//! let mut printed = Vec::new();
//!
//! vm.enter(program.find_function("main").ok_or("no main")?)?;
//! while let Exit::Builtin(builtin) = vm.run()? {
//!     match program.functions()[builtin.index()].name.as_str() {
//!         "spawn" => {
//!             let entity = vm.entities_mut().push()?;
//!             vm.set(Global::RESULT, entity);
//!         }
//!         "vlen" => {
//!             let vector: Vec3 = vm.get(Global::argument(0));
//!             vm.set(Global::RESULT, vector.dot(vector).sqrt());
//!         }
//!         "ftos" => {
//!             let text = vm.get::<f32>(Global::argument(0)).to_string();
//!             let string = vm.strings_mut().add_temporary(text.as_bytes());
//!             vm.set(Global::RESULT, string);
//!         }
//!         _ => {
//!             for index in 0..vm.argument_count() {
//!                 let string: StringId = vm.get(Global::argument(index));
//!                 printed.extend_from_slice(vm.strings().get(string)?);
//!             }
//!         }
//!     }
//! }
//! assert_eq!(printed, b"Hello from 13 units away.\n");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod entities;
mod error;
mod extension;
mod extra_cost;
mod globals;
mod interpreter;
mod machine;
mod opcode;
mod program;
mod sparse;
mod stack;
mod store;
mod strings;
mod value;
mod watches;

pub use entities::Entities;
#[doc(hidden)]
pub use entities::Row;
pub use error::{Fault, LoadError};
pub use extension::Extension;
pub use glam::Vec3;
pub use interpreter::Pure;
pub use machine::{Exit, Limits, Vm, VmSnapshot};
pub use opcode::{Opcode, Operand};
pub use program::{Body, Definition, FunctionInfo, Program, Statement};
pub use stack::Frame;
pub use store::Store;
pub use strings::{Strings, Temporaries};
pub use value::{Entity, Field, FieldOffset, Function, Global, StringId, Type, Value, truncate};
