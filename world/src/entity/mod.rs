//! Entities as the engine sees them: their fields, their slots, and searches among them.

mod access;
pub(crate) mod bindings;
pub(crate) mod bit_set;
pub(crate) mod fields;
mod keys;
pub(crate) mod kinds;
mod search;
pub(crate) mod sight;
mod slot_queue;
pub(crate) mod slots;
pub(crate) mod written;
