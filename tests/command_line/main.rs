//! End-to-end tests of the `qcvm` binary: one module for each command.

#[path = "../engine/support/assembler.rs"]
mod assembler;
mod call;
mod engines;
mod released;
mod run;
mod support;
