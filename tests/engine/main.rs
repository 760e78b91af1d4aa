//! Tests of the libraries through their public APIs, on programs and maps made on the spot.
//!
//! Expected values follow from the rules of QuakeSpasm's server, not from qcvm's own output.

mod builtins;
mod bytecode;
mod extensions;
mod files;
mod limits;
mod profiles;
mod support;
mod vm;
mod world;
