//! From a name that a game gives to a file, which is never one outside the search path.
//!
//! Windows' rules apply on every system, so that a game plays the same everywhere.

use std::fs::DirEntry;
use std::path::{Path, PathBuf};

use super::Files;
use crate::text;

/// People link maps, models and programs in from elsewhere. A link out to anything else could let a
/// stranger's game read a private file, and other programs use `.cfg` and `.dat` too.
const LINKABLE_ENDINGS: [&str; 7] = [".bsp", ".ent", ".lno", ".mdl", ".spr", ".wav", "progs.dat"];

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
    if key
        .split('/')
        .any(|part| is_device(part) || is_hidden(part))
    {
        return None;
    }
    let path = Files::find_on_disk(folder, key).filter(|path| path.is_file())?;
    let depth = key.split('/').count();
    if !path.ancestors().take(depth).any(Path::is_symlink) {
        return Some(path);
    }
    let target = path.canonicalize().ok()?;
    let name = target.file_name()?.to_string_lossy().to_ascii_lowercase();
    let is_linkable = LINKABLE_ENDINGS.iter().any(|end| name.ends_with(end));
    let within = target.strip_prefix(folder.canonicalize().ok()?);
    let is_within =
        within.is_ok_and(|rest| !rest.iter().any(|part| is_hidden(&part.to_string_lossy())));
    (is_linkable || is_within).then_some(path)
}

/// The likes of `.git` and `.env` hold secrets, and no game has such names.
fn is_hidden(part: &str) -> bool {
    part.starts_with('.')
}

/// On Windows these are devices in every folder, whatever extension follows.
fn is_device(part: &str) -> bool {
    let stem = part.split('.').next().unwrap_or_default().trim_end();
    let port = stem.strip_prefix("com").or(stem.strip_prefix("lpt"));
    matches!(stem, "con" | "prn" | "aux" | "nul" | "conin$" | "conout$")
        || port.is_some_and(|number| matches!(number.parse(), Ok('0'..='9' | '¹' | '²' | '³')))
}
