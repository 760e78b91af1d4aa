//! Programs beyond id's format: versions 3 and 7, wide statements, and FTE's opcodes.

mod compiled;
mod formats;
mod opcodes;
mod writer;
