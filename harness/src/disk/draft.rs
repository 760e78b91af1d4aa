//! The temporary file that stands beside an output until that is whole, and scratch folders.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::{Mutex, MutexGuard, PoisonError};
use std::time::SystemTime;

/// Every draft on disk, since a signal ends the process without running destructors.
static DRAFTS: Mutex<Vec<PathBuf>> = Mutex::new(Vec::new());

/// Each file that a draft has become, with its time of change just afterwards.
static WRITTEN: Mutex<BTreeMap<PathBuf, SystemTime>> = Mutex::new(BTreeMap::new());

fn whole_path_and_time(path: &Path) -> Option<(PathBuf, SystemTime)> {
    let time = path.metadata().ok()?.modified().ok()?;
    Some((path.canonicalize().ok()?, time))
}

/// Whether this process wrote a file, and nothing has changed it since.
pub fn is_own_output(path: &Path) -> bool {
    let written = WRITTEN.lock().unwrap_or_else(PoisonError::into_inner);
    whole_path_and_time(path).is_some_and(|(path, time)| written.get(&path) == Some(&time))
}

fn drafts() -> MutexGuard<'static, Vec<PathBuf>> {
    DRAFTS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Dropping it removes its file, unless that has been put in place.
#[derive(Debug)]
pub(crate) struct Draft(PathBuf);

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

    /// An empty folder that only this user can enter.
    pub(crate) fn folder(within: &Path) -> io::Result<Self> {
        let (mut drafts, mut builder) = (drafts(), tempfile::Builder::new());
        #[cfg(unix)]
        builder.permissions(std::os::unix::fs::PermissionsExt::from_mode(0o700));
        let path = builder.prefix("qcvm-").tempdir_in(within)?.keep();
        drafts.push(path.clone());
        Ok(Self(path))
    }

    /// Gives a file new contents, all at once.
    pub(crate) fn replace(path: &Path, contents: &[u8]) -> io::Result<()> {
        let (mut file, draft) = Self::create(&super::folder_of(path))?;
        file.write_all(contents)?;
        drop(file);
        draft.rename(path)
    }

    pub(crate) fn path(&self) -> &Path {
        &self.0
    }

    pub(super) fn rename(&self, path: &Path) -> io::Result<()> {
        let mut drafts = drafts();
        fs::rename(&self.0, path)?;
        drafts.retain(|draft| *draft != self.0);
        (WRITTEN.lock().unwrap_or_else(PoisonError::into_inner)).extend(whole_path_and_time(path));
        Ok(())
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        for path in drafts().extract_if(.., |draft| *draft == self.0) {
            remove(&path);
        }
    }
}

/// Removes every draft, and lets no other be made or renamed until `end` returns.
pub(super) fn discard_all(end: impl FnOnce()) {
    let mut drafts = drafts();
    for path in drafts.drain(..) {
        remove(&path);
    }
    end();
}

fn remove(path: &Path) {
    _ = fs::remove_file(path).or_else(|_| fs::remove_dir_all(path));
}
