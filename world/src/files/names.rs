//! The names that games give to files, none of which may lead out of the search path.
//!
//! Windows' rules apply on every system, so that a game plays the same everywhere.

use std::fs::DirEntry;

use crate::text;

/// A name that is being looked for.
#[derive(Debug)]
pub(super) struct Name {
    /// As it was given, which is what an engine compares.
    pub(super) given: String,
    /// In lower case, with single forward slashes.
    pub(super) key: String,
}

impl Name {
    /// There is none for a name that could lead out of a folder.
    pub(super) fn new(name: &[u8]) -> Option<Self> {
        let given = text::decode(name);
        let parts: Vec<&str> = (given.split(['/', '\\']))
            .filter(|part| is_step(part))
            .collect();
        // Windows drops trailing dots and spaces, and a colon brings a drive or a hidden stream.
        let escapes = |part: &&str| part.trim_matches(['.', ' ']).is_empty() || part.contains(':');
        let key = (!parts.is_empty() && !parts.iter().any(escapes))
            .then(|| parts.join("/").to_ascii_lowercase())?;
        Some(Self { given, key })
    }

    /// The folders and the file that it names on a system where only `/` parts them.
    pub(super) fn parts(&self) -> impl Iterator<Item = &str> {
        self.given.split('/').filter(|part| is_step(part))
    }
}

fn is_step(part: &str) -> bool {
    !matches!(part, "" | ".")
}

pub(super) fn of_entry(entry: &DirEntry) -> String {
    text::decode(entry.file_name().as_encoded_bytes())
}

/// The likes of `.git` and `.env` hold secrets, and no game has such names.
pub(super) fn is_hidden(part: &str) -> bool {
    part.starts_with('.')
}

/// On Windows these are devices in every folder, whatever extension follows.
pub(super) fn is_device(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    matches!(stem, "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|number| matches!(number.parse(), Ok('0'..='9' | '¹' | '²' | '³')))
}
