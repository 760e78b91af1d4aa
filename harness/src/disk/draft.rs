//! The temporary file that stands beside an output until that is whole.

use std::fs::{self, File};
use std::io;
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};

/// Every draft on disk, since a signal ends the process without running destructors.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it removes its file, unless that has been put in place.
#[derive(Debug)]
pub(super) struct Draft(PathBuf);

impl Draft {
    pub(super) fn create(folder: &Path) -> io::Result<(File, Self)> {
        let mut drafts = drafts();
        let (file, path) = tempfile::Builder::new()
            .prefix(".qcvm-")
            .disable_cleanup(true)
            .make_in(folder, |path| File::create_new(path))?
            .into_parts();
        drafts.push(path.to_path_buf());
        Ok((file, Self(path.to_path_buf())))
    }

    pub(super) fn rename(&self, path: &Path) -> io::Result<()> {
        let mut drafts = drafts();
        fs::rename(&self.0, path)?;
        drafts.retain(|draft| *draft != self.0);
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        for path in drafts().extract_if(.., |draft| *draft == self.0) {
            _ = fs::remove_file(path);
        }
    }
}

/// Removes every draft, and lets no other be made or renamed until `end` returns.
pub(super) fn discard_all(end: impl FnOnce()) {
    let mut drafts = drafts();
    for path in drafts.drain(..) {
        _ = fs::remove_file(path);
    }
    end();
}
