//! The loader and the interpreter, with no world around them.

mod calls;
mod faults;
mod fusion;
mod loading;
mod opcodes;
