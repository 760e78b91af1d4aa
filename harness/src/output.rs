//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use qcvm_world::World;
use tempfile::TempPath;

use crate::error::{Error, Result, shown};

/// A file being written. It takes the place of any old one only on [`Self::finish`], so a failure
/// leaves the old one as it was.
#[derive(Debug)]
pub struct OutputFile {
    writer: BufWriter<File>,
    /// `None` for a device or a pipe, which is written to directly.
    draft: Option<TempPath>,
    path: PathBuf,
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
        self.writer
            .write_all(bytes)
            .map_err(|cause| write_error(&self.path, cause))
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result {
        let Self {
            writer,
            draft,
            path,
        } = self;
        let finish = || {
            drop(
                writer
                    .into_inner()
                    .map_err(io::IntoInnerError::into_error)?,
            );
            draft.map_or(Ok(()), |draft| {
                draft.persist(&path).map_err(|error| error.error)
            })
        };
        finish().map_err(|cause| write_error(&path, cause))
    }

    fn open(path: &Path) -> io::Result<Self> {
        let existing = fs::metadata(path).ok();
        if existing
            .as_ref()
            .is_some_and(|metadata| !metadata.is_file())
        {
            let writer = BufWriter::new(File::options().append(true).open(path)?);
            return Ok(Self {
                writer,
                draft: None,
                path: path.to_owned(),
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
        let draft = tempfile::Builder::new()
            .prefix(".qcvm-")
            .make_in(folder, |path| File::create_new(path))?;
        let (file, draft) = draft.into_parts();
        if let Some(metadata) = existing {
            file.set_permissions(metadata.permissions())?;
        }
        Ok(Self {
            writer: BufWriter::with_capacity(1 << 16, file),
            draft: Some(draft),
            path,
        })
    }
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
