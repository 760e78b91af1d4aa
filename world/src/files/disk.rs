//! Finding and reading single files on disk, wherever they are.

use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};

use super::{Files, names};
use crate::error::{Error, Result};
use crate::text;

/// No game file comes near this, and it keeps a device or a huge file from filling memory.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 29;
pub(crate) const LFS_POINTER: &[u8] = b"version https://git-lfs";

impl Files {
    /// Follows a relative name with forward slashes from a folder, in any letter case.
    pub fn find_on_disk(folder: &Path, name: &str) -> Option<PathBuf> {
        name.split('/').try_fold(folder.to_owned(), |folder, part| {
            let exact = folder.join(part);
            if exact.exists() {
                return Some(exact);
            }
            let entries = fs::read_dir(folder).ok()?.flatten();
            // The least, so that the order of a directory listing cannot matter.
            let matches = entries.filter(|entry| names::of_entry(entry).eq_ignore_ascii_case(part));
            matches.map(|entry| entry.path()).min()
        })
    }

    /// Reads a whole file from disk, unless it is past the limit of 512 MiB or is a Git LFS pointer.
    pub fn read_from_disk(path: &Path) -> Result<Vec<u8>> {
        let read = || {
            let file = File::open(path)?;
            let stated = file.metadata()?.len();
            let mut bytes = Vec::new();
            if stated <= MAX_FILE_BYTES {
                bytes.reserve_exact(stated as usize + 1);
                file.take(MAX_FILE_BYTES + 1).read_to_end(&mut bytes)?;
            }
            if stated.max(bytes.len() as u64) > MAX_FILE_BYTES {
                return Err(std::io::Error::other(
                    "it is larger than the limit of 512 MiB",
                ));
            }
            Ok(bytes)
        };
        let bytes = read().map_err(|error| Error::unreadable(text::path(path), error))?;
        refuse_pointer(path, &bytes)?;
        Ok(bytes)
    }
}

/// Git leaves one in place of each large file when its LFS extension is not installed.
fn refuse_pointer(path: &Path, start: &[u8]) -> Result {
    match start.starts_with(LFS_POINTER) {
        true => Err(Error::damaged(
            text::path(path),
            "this is a Git LFS pointer, not the file itself; run `git lfs pull`",
        )),
        false => Ok(()),
    }
}

pub(super) fn open_archive(path: &Path) -> Result<File> {
    let mut start = Vec::new();
    let file = File::open(path).and_then(|file| {
        (&file)
            .take(LFS_POINTER.len() as u64)
            .read_to_end(&mut start)?;
        Ok(file)
    });
    refuse_pointer(path, &start)?;
    file.map_err(|error| Error::unreadable(text::path(path), error))
}
