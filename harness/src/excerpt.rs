//! Game text cut to a length, wherever one string could be kept or shown many times over.

use qcvm_world::{Event, text};

/// Far more than any classname, key or file name has.
const LONGEST_NAME: usize = 256;
const ELLIPSIS: &str = "...";

/// Cuts a text to about this many bytes, and marks the cut.
pub(crate) fn shortened(mut text: String, most: usize) -> String {
    if text.len() > most {
        text = [&text[..text.floor_char_boundary(most)], ELLIPSIS].concat();
    }
    text
}

/// Cuts a game's own bytes to this many, and marks the cut.
pub(crate) fn start_of(bytes: &[u8], most: usize) -> Vec<u8> {
    match bytes.len() > most {
        true => [&bytes[..most], ELLIPSIS.as_bytes()].concat(),
        false => bytes.to_vec(),
    }
}

/// A name that is safe and short enough for a message.
pub(crate) fn name(bytes: &[u8]) -> String {
    text::name(&start_of(bytes, LONGEST_NAME))
}

/// Roughly the memory that keeping an event takes.
pub(crate) fn weight(event: &Event) -> usize {
    size_of::<Event>() + event.text_bytes()
}
