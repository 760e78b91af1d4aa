//! Quake's files as data for other tools.

mod demo;
mod export;
mod graph;
mod overview;
mod points;

use qcvm_vm::Vec3;
use qcvm_world::number::read_float;

pub use demo::{DemoLevel, DemoSummary, message_json};
pub use export::{entity_json, entity_text, wavefront};
pub use graph::trigger_graph;
pub use overview::{Overview, SkillCounts};
pub use points::point_file;

/// Each byte as the character with the same code, so that JSON loses nothing of a game's text.
pub fn byte_for_byte(text: &[u8]) -> String {
    text.iter().copied().map(char::from).collect()
}

/// A vector of entity text, as the engine reads it.
pub(crate) fn read_vector(value: &[u8]) -> Vec3 {
    let mut parts = value.split(|&byte| byte == b' ');
    Vec3::from_array([(); 3].map(|()| parts.next().map_or(0.0, read_float)))
}
