//! Bulk text as a page holds it: gzip, then Base64, both of which browsers undo for themselves.

use std::io::Write;

use base64::prelude::{BASE64_STANDARD, Engine};
use flate2::Compression;
use flate2::write::GzEncoder;

/// Text that is compressed as it comes.
#[derive(Debug)]
pub(super) struct Packer(GzEncoder<Vec<u8>>);

impl Packer {
    pub(super) fn new() -> Self {
        // Higher levels take twice the time to save a tenth.
        Self(GzEncoder::new(Vec::new(), Compression::new(4)))
    }

    pub(super) fn append(&mut self, text: &str) {
        // Writing to memory cannot fail.
        _ = self.0.write_all(text.as_bytes());
    }

    pub(super) fn finish(self) -> String {
        BASE64_STANDARD.encode(self.0.finish().unwrap_or_default())
    }
}
