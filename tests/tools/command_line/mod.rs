//! End-to-end tests of the `qcvm` binary: one module for each command.

mod call;
mod engines;
mod layers;
mod outputs;
mod run;
mod strangers;
