//! Bulk text as a page holds it: gzip, then Base64, both of which browsers undo for themselves.

use std::io::Write;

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
        const DIGITS: &[u8] = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
        let mut text = String::new();
        for group in self.0.finish().unwrap_or_default().chunks(3) {
            let byte = |index: usize| group.get(index).copied().unwrap_or(0);
            let bits = u32::from_be_bytes([0, byte(0), byte(1), byte(2)]) as usize;
            text.extend((0..4).map(|place| match place <= group.len() {
                true => char::from(DIGITS[(bits >> (18 - 6 * place)) & 63]),
                false => '=',
            }));
        }
        text
    }
}
