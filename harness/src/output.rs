//! Files that are written whole or not at all.

mod draft;

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use qcvm_world::World;

use crate::error::{Error, Result, shown};
use draft::Draft;

/// A file being written. It takes the place of any old one only on [`Self::finish`], so a failure
/// leaves the old one as it was.
#[derive(Debug)]
pub struct OutputFile {
    writer: BufWriter<File>,
    /// `None` for a device or a pipe, which is written to directly.
    draft: Option<Draft>,
    path: PathBuf,
    /// Why a part is missing, after which the file can never be whole.
    failure: Option<io::ErrorKind>,
}

impl OutputFile {
    /// Starts a file, failing at once if its folder cannot be written to.
    pub fn create(path: &Path) -> Result<Self> {
        Self::open(path).map_err(|cause| write_error(path, cause))
    }

    /// Writes a whole file.
    pub fn write_whole(path: &Path, contents: &[u8]) -> Result {
        let mut file = Self::create(path)?;
        file.append(contents)?;
        file.finish()
    }

    /// Adds to the file.
    pub fn append(&mut self, bytes: &[u8]) -> Result {
        self.writer.write_all(bytes).map_err(|cause| {
            self.failure = Some(cause.kind());
            write_error(&self.path, cause)
        })
    }

    /// Puts the file in its place, unless any part of it could not be written.
    pub fn finish(self) -> Result {
        let Self {
            writer,
            draft,
            path,
            failure,
        } = self;
        let finish = || {
            if let Some(kind) = failure {
                return Err(kind.into());
            }
            let file = writer
                .into_inner()
                .map_err(io::IntoInnerError::into_error)?;
            let Some(draft) = draft else { return Ok(()) };
            // Network disks may only now say that they are full. It is worth the wait when there
            // is an old file to lose.
            if path.exists() {
                file.sync_data().or_else(|cause| match cause.kind() {
                    io::ErrorKind::Unsupported | io::ErrorKind::InvalidInput => Ok(()),
                    _ => Err(cause),
                })?;
            }
            drop(file);
            draft.rename(&path)
        };
        finish().map_err(|cause| write_error(&path, cause))
    }

    /// Removes what has been written of every unfinished file, and calls `end`, which is to end the
    /// process. It is for the thread that handles Ctrl-C; other threads' files wait meanwhile.
    pub fn discard_all(end: impl FnOnce()) {
        draft::discard_all(end);
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if is_windows_device(path)
            || (existing.as_ref()).is_some_and(|metadata| !metadata.is_file())
        {
            let writer = BufWriter::new(File::options().append(true).open(path)?);
            return Ok(Self {
                writer,
                draft: None,
                path: path.to_owned(),
                failure: None,
            });
        }
        // Through a link, it is the file that is replaced and not the link.
        let path = if path.is_symlink() {
            fs::canonicalize(path)?
        } else {
            path.to_owned()
        };
        let folder = path
            .parent()
            .filter(|folder| !folder.as_os_str().is_empty())
            .unwrap_or(Path::new("."));
        if !folder.is_dir() {
            return Err(io::Error::other("its folder does not exist"));
        }
        let (file, draft) = Draft::create(folder)?;
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self {
            writer: BufWriter::with_capacity(1 << 16, file),
            draft: Some(draft),
            path,
            failure: None,
        })
    }
}

/// Whether this is the likes of `NUL`, which has no metadata to tell it by.
pub(crate) fn is_windows_device(path: &Path) -> bool {
    let is_device = |whole: PathBuf| whole.as_os_str().as_encoded_bytes().starts_with(br"\\.\");
    cfg!(windows) && std::path::absolute(path).is_ok_and(is_device)
}

/// Writes into a folder the files that a game has written to memory. No link in the folder is
/// followed, so none can lead a game's name out of it.
pub fn write_game_files(world: &World, folder: &Path) -> Result {
    for (name, contents) in qcvm_builtins::written_files(world) {
        let mut path = folder.to_owned();
        for part in name.split('/') {
            fs::create_dir_all(&path).map_err(|cause| write_error(&path, cause))?;
            path.push(part);
            if path.is_symlink() {
                return Err(write_error(
                    &path,
                    io::Error::other("it is a link, which could lead out of the folder"),
                ));
            }
        }
        OutputFile::write_whole(&path, contents)?;
    }
    Ok(())
}

fn write_error(path: &Path, cause: io::Error) -> Error {
    Error::Write {
        file: shown(path),
        cause,
    }
}
