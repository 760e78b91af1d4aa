//! Files that are written whole or not at all.

use std::fs::{self, File};
use std::io::{self, BufWriter, Write};
use std::path::{Path, PathBuf};

use same_file::Handle;

use super::draft::{self, Draft};
use super::paths::{folder_of, has_extension, shown};
use crate::error::{Error, Result};

/// Programs, sources, maps and the like, which no output is, so that a slip cannot cost one.
const PROTECTED_EXTENSIONS: [&str; 16] = [
    "bsp", "dat", "lit", "lno", "map", "mdl", "pak", "pk3", "qc", "qct", "qh", "spr", "src",
    "toml", "wad", "wav",
];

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
        Self::create(path)?.finish_with(contents)
    }

    /// Adds the last of the file, and puts it in its place.
    pub fn finish_with(mut self, contents: &[u8]) -> Result {
        self.append(contents)?;
        self.finish()
    }

    /// Where it goes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Whether it is a device or a pipe, so that it replaces nothing.
    pub fn is_stream(&self) -> bool {
        self.draft.is_none()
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
        if let Some(stream) = open_stream(path)? {
            let writer = BufWriter::new(stream);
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
        if existing.is_some() && has_extension(&path, &PROTECTED_EXTENSIONS) {
            return Err(io::Error::other(
                "that would replace a program, a source, a scenario or a game's file; choose another name",
            ));
        }
        let folder = folder_of(&path);
        if !folder.is_dir() {
            return Err(io::Error::other("its folder does not exist"));
        }
        let (file, draft) = Draft::create(&folder)?;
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

/// Opens a device or a pipe. A file that standard output or error goes to is written through that
/// stream, so that it keeps what it has and both arrive in order.
fn open_stream(path: &Path) -> io::Result<Option<File>> {
    if is_windows_device(path) || path.exists() && !path.is_file() || path.starts_with("/dev/fd") {
        return File::options().append(true).open(path).map(Some);
    }
    let own = Handle::from_path(path).ok();
    let mut streams = [Handle::stdout(), Handle::stderr()].into_iter().flatten();
    let stream = streams.find(|stream| own.as_ref() == Some(stream));
    stream
        .map(|stream| stream.as_file().try_clone())
        .transpose()
}

pub(super) fn write_error(path: &Path, cause: io::Error) -> Error {
    Error::Write {
        file: shown(path),
        cause,
    }
}
