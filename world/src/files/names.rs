//! From a name that a game gives to a file, which is never one outside the search path.
//!
//! Windows' rules apply on every system, so that a game plays the same everywhere.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::Files;
use crate::text;

/// People link maps, models and configs in from elsewhere. A link out to anything else could only
/// let a stranger's game read a private file.
const LINKABLE_EXTENSIONS: [&str; 9] =
    ["bsp", "cfg", "dat", "ent", "lno", "mdl", "rc", "spr", "wav"];

/// The form in which names are compared, or `None` for one that could lead out of a folder.
pub(super) fn key(name: &[u8]) -> Option<String> {
    Some(normalised(name)?.to_ascii_lowercase())
}

/// A name's [`key`], but in its own letter case.
pub(super) fn normalised(name: &[u8]) -> Option<String> {
    let name = text::decode(name);
    let parts: Vec<&str> = name
        .split(['/', '\\'])
        .filter(|part| !matches!(*part, "" | "."))
        .collect();
    // Windows drops trailing dots and spaces, and a colon brings a drive or a hidden stream.
    let escapes = |part: &&str| part.trim_matches(['.', ' ']).is_empty() || part.contains(':');
    (!parts.is_empty() && !parts.iter().any(escapes)).then(|| parts.join("/"))
}

pub(super) fn of_entry(entry: &DirEntry) -> String {
    text::decode(entry.file_name().as_encoded_bytes())
}

/// The name of a loose file in the letter case that it has on disk. A file system that ignores
/// case opens any spelling, so the folders are listed.
pub(super) fn spelling_on_disk(folder: &Path, key: &str) -> Option<String> {
    let path = loose_file(folder, key)?;
    let spell = |path: &Path| {
        let opened = text::decode(path.file_name()?.as_encoded_bytes());
        let listed = std::fs::read_dir(path.parent()?)
            .ok()?
            .flatten()
            .map(|entry| of_entry(&entry));
        listed
            .filter(|name| name.eq_ignore_ascii_case(&opened))
            .max_by_key(|name| *name == opened)
    };
    let mut parts: Vec<_> = path
        .ancestors()
        .take(key.split('/').count())
        .map(spell)
        .collect::<Option<_>>()?;
    parts.reverse();
    Some(parts.join("/"))
}

pub(super) fn loose_file(folder: &Path, key: &str) -> Option<PathBuf> {
    if key.split('/').any(is_device) {
        return None;
    }
    let path = Files::find_on_disk(folder, key).filter(|path| path.is_file())?;
    let depth = key.split('/').count();
    if !path.ancestors().take(depth).any(Path::is_symlink) {
        return Some(path);
    }
    let target = path.canonicalize().ok()?;
    let extension = target.extension().unwrap_or_default();
    let is_linkable =
        (LINKABLE_EXTENSIONS.iter()).any(|known| extension.eq_ignore_ascii_case(known));
    (is_linkable || target.starts_with(folder.canonicalize().ok()?)).then_some(path)
}

/// On Windows these are devices in every folder, whatever extension follows.
fn is_device(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    matches!(stem, "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|number| matches!(number.parse(), Ok('0'..='9' | '¹' | '²' | '³')))
}
