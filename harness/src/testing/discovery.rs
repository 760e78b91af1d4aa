//! Finding scenario files.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

use crate::disk::{check_named_file, has_extension, unreadable};
use crate::error::Result;

/// The folder of tests may be a link to a whole disk.
const MAX_ENTRIES: usize = 250_000;

/// These files, and every `.qct` file under these folders, each once and in name order.
pub(super) fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut found, mut seen, mut entries_left) = (Vec::new(), BTreeSet::new(), MAX_ENTRIES);
    for path in paths {
        match path.is_dir() {
            true => collect(path, &mut found, &mut entries_left)?,
            false => found.push(path.clone()),
        }
    }
    found.retain(|path| seen.insert(path.canonicalize().unwrap_or_else(|_| path.clone())));
    Ok(found)
}

fn collect(root: &Path, found: &mut Vec<PathBuf>, entries_left: &mut usize) -> Result {
    let is_shown = |entry: &DirEntry| {
        entry.depth() == 0 || !entry.file_name().as_encoded_bytes().starts_with(b".")
    };
    let entries = WalkDir::new(root).follow_links(true).sort_by_file_name();
    for entry in entries.into_iter().filter_entry(is_shown) {
        *entries_left = entries_left.checked_sub(1).ok_or_else(|| {
            let limit = format!("it passes the limit of {MAX_ENTRIES} files and folders");
            unreadable(root, limit)
        })?;
        match entry {
            Ok(entry) if !entry.file_type().is_dir() && has_extension(entry.path(), &["qct"]) => {
                check_named_file(entry.path(), root, &["qct"])?;
                found.push(entry.into_path());
            }
            // A link back to a folder above leads to nothing new.
            Err(cause) if cause.loop_ancestor().is_none() => return Err(unreadable(root, cause)),
            _ => {}
        }
    }
    Ok(())
}
