//! `qcvm serve`. Tests wait for what should happen, and never for a time.

mod command_line;
mod engines;
mod hostile;
pub mod playing;
