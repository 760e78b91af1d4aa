//! One module for each command, with its arguments and what it does.

pub mod call;
pub mod disasm;
pub mod repl;
pub mod run;
