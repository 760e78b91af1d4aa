//! Where paths lead, and which of them a file that may be a stranger's can name.

use std::path::{self, Component, Path, PathBuf};

use qcvm_world::text;
use walkdir::DirEntry;

use super::reading::{refuse_stream, unreadable};
use crate::error::Result;

/// The extensions of the files that a compiler reads.
pub const SOURCE_EXTENSIONS: [&str; 6] = ["qc", "qh", "hc", "h", "inc", "src"];

/// A path for a message.
pub fn shown(path: &Path) -> String {
    text::path(dunce::simplified(path))
}

/// The folder that holds a path, even one such as `progs.dat` or `..`.
pub fn folder_of(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.file_name().is_some()) {
        Some(parent) if parent.as_os_str().is_empty() => ".".into(),
        Some(parent) => parent.to_owned(),
        None => path.join(".."),
    }
}

/// Whether a path has one of these extensions, in any letter case.
pub fn has_extension(path: &Path, extensions: &[&str]) -> bool {
    let own = path.extension().unwrap_or_default();
    (extensions.iter()).any(|known| own.eq_ignore_ascii_case(known))
}

/// Whether a path is that of a `progs.src`, under any stem.
pub fn is_source_list(path: &Path) -> bool {
    has_extension(path, &["src"])
}

/// Whether a walk has come to something like `.git`. The folder that it starts at may have any name.
pub(crate) fn is_hidden(entry: &DirEntry) -> bool {
    entry.depth() > 0 && entry.file_name().as_encoded_bytes().starts_with(b".")
}

/// Whether a relative path only goes down, and into nothing hidden such as `.git`.
pub(super) fn is_plain(path: &Path) -> bool {
    path.components().all(|part| match part {
        Component::Normal(name) => !name.as_encoded_bytes().starts_with(b"."),
        _ => part == Component::CurDir,
    })
}

/// Whether a path exists, and with its links followed is in a folder and in nothing hidden there.
pub fn is_inside(path: &Path, folder: &Path) -> bool {
    let whole = path.canonicalize().ok().zip(folder.canonicalize().ok());
    whole.is_some_and(|(path, folder)| path.strip_prefix(folder).is_ok_and(is_plain))
}

/// Checks a path that a file has named, where the user has not. Messages quote the files that they
/// are about, so it must lead into `folder`, or else to a file with one of these extensions.
pub(crate) fn check_named_file(path: &Path, folder: &Path, extensions: &[&str]) -> Result {
    refuse_stream(path)?;
    let is_of_its_kind = |target: PathBuf| has_extension(&target, extensions);
    // A file that does not exist gets its message from whoever opens it.
    if is_inside(path, folder) || path.canonicalize().ok().is_none_or(is_of_its_kind) {
        return Ok(());
    }
    let rename = (extensions.first()).map(|kind| format!(", or end its name with .{kind}"));
    let problem = format!(
        "a file names it, and it is hidden or outside {}; move it in{}",
        shown(folder),
        rename.unwrap_or_default()
    );
    Err(unreadable(path, problem))
}

/// The way from a folder to a file, with forward slashes so that it works everywhere.
pub fn path_from(folder: &Path, file: &Path) -> String {
    let whole = |path: &Path| {
        let whole = dunce::canonicalize(path).or_else(|_| path::absolute(path));
        whole.unwrap_or_default()
    };
    let way = pathdiff::diff_paths(whole(file), whole(folder)).unwrap_or_else(|| whole(file));
    way.to_string_lossy().replace(path::MAIN_SEPARATOR, "/")
}
