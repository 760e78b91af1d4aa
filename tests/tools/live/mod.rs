//! `qcvm serve`. Tests wait for what should happen, and never for a time.

mod hostile;
mod playing;
