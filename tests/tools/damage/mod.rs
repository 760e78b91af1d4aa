//! No input causes a panic, an abort or a hang.

mod mutation;
mod targets;
