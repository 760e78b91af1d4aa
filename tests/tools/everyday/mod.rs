//! qcvm as people meet it: untidy files, strangers' names, closed pipes and a first install.

mod endings;
mod entity_text;
mod first_use;
mod hostile_text;
mod maps;
mod names;
mod text_files;

use crate::support::sample_file;

/// The bytes with every `old` swapped for a `new` of the same length, so that no offset moves.
fn patched(bytes: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let mut copy = bytes.to_vec();
    for start in (0..bytes.len()).filter(|&start| bytes[start..].starts_with(old)) {
        copy[start..][..old.len()].copy_from_slice(new);
    }
    assert!(copy != bytes, "nothing was patched");
    copy
}
