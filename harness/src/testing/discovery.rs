//! Finding scenario files.

use std::collections::BTreeSet;
use std::fs;
use std::path::{Path, PathBuf};

use crate::error::Result;
use crate::reading::{refuse_stream, unreadable};

/// The folder of tests may be a link to a whole disk.
const MOST_ENTRIES: usize = 250_000;

/// These files, and every `.qct` file under these folders, each once and in name order.
pub(super) fn scenario_files(paths: &[PathBuf]) -> Result<Vec<PathBuf>> {
    let (mut found, mut seen, mut entries_left) = (Vec::new(), BTreeSet::new(), MOST_ENTRIES);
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
    // Each with whether it is a folder, and the next one last.
    let mut pending = vec![(root.to_owned(), true)];
    while let Some((path, is_folder)) = pending.pop() {
        if is_folder {
            let first = pending.len();
            for entry in fs::read_dir(&path).map_err(|cause| unreadable(&path, cause))? {
                let entry = entry.map_err(|cause| unreadable(&path, cause))?;
                *entries_left = entries_left.checked_sub(1).ok_or_else(|| {
                    unreadable(
                        root,
                        format!("it passes the limit of {MOST_ENTRIES} files and folders"),
                    )
                })?;
                if !entry.file_name().as_encoded_bytes().starts_with(b".") {
                    // A link is not a folder here, so there are no cycles.
                    let kind = entry
                        .file_type()
                        .map_err(|cause| unreadable(&path, cause))?;
                    pending.push((entry.path(), kind.is_dir()));
                }
            }
            pending[first..].sort_by(|first, second| second.cmp(first));
        } else if path
            .extension()
            .is_some_and(|extension| extension.eq_ignore_ascii_case("qct"))
        {
            refuse_stream(&path)?;
            found.push(path);
        }
    }
    Ok(())
}
