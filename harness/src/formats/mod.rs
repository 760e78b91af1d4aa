//! Quake's files as data for other tools.

mod demo;
mod export;
mod graph;
mod overview;
pub(crate) mod replacements;

pub use demo::{DemoLevel, DemoSummary, message_json};
pub use export::{entity_json, entity_text, wavefront};
pub use graph::trigger_graph;
pub use overview::{Overview, SkillCounts};

/// Each byte as the character with the same code, so that JSON loses nothing of a game's text.
pub fn byte_for_byte(text: &[u8]) -> String {
    text.iter().copied().map(char::from).collect()
}
