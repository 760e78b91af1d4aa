//! The loader and the interpreter, with no world around them.

mod call_shortcuts;
mod calls;
mod entities;
mod faults;
mod fusion;
mod loading;
mod opcodes;
