//! `qcvm serve`. Tests wait for what should happen, and never for a time.

mod engines;
mod hostile;
mod playing;
