//! The files that one command writes, none of which may replace an input or another output.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::{self, File};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use qcvm_world::World;
use serde::Deserialize;

use super::output::{OutputFile, write_error};
use super::paths::{folder_of, has_extension, is_plain};
use crate::error::{Error, Result};

/// What the files that qcvm writes start with, or have near their start.
const SIGNATURES: [&str; 8] = [
    "tick 0\nlevel ",
    "#: qcvm input ",
    "<title>qcvm report</title>",
    "<testsuites name=\"qcvm\"",
    "TN:\nSF:",
    "\x02\nQCVM ",
    "  rankdir=LR;\n  node [shape=box];\n",
    "# In Quake's units",
];
const SIGNATURE_BYTES: u64 = 512;

/// Where to write. One that is deserialised comes from a `qcvm.toml`, which may be a stranger's: it
/// starts at the project's folder and stays there, follows no link, and replaces only qcvm's output.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct OutputPath {
    path: PathBuf,
    is_typed: bool,
}

/// A path that the user has typed.
impl From<OsString> for OutputPath {
    fn from(path: OsString) -> Self {
        Self {
            path: path.into(),
            is_typed: true,
        }
    }
}

impl TryFrom<String> for OutputPath {
    type Error = &'static str;

    fn try_from(text: String) -> std::result::Result<Self, Self::Error> {
        let path = PathBuf::from(text.replace('\\', "/"));
        let is_typed = false;
        (is_plain(&path).then_some(Self { path, is_typed }))
            .ok_or("it must stay inside this file's folder, and out of hidden ones")
    }
}

impl OutputPath {
    /// The path as it was given.
    pub fn as_given(&self) -> &Path {
        &self.path
    }
}

/// Opens a command's outputs. Do so before the work, so that a bad path wastes no time.
#[derive(Debug, Default)]
pub struct Outputs {
    /// Where the paths of `qcvm.toml` start.
    project: PathBuf,
    inputs: BTreeSet<PathBuf>,
    written: BTreeSet<PathBuf>,
}

/// The same for all paths to one file, even one that does not exist yet on a disk that ignores case.
fn identity(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| {
        let folder = folder_of(path).canonicalize().unwrap_or_default();
        folder.join(path.file_name().unwrap_or_default().to_ascii_lowercase())
    })
}

fn refusal(path: &Path, reason: &str) -> Error {
    write_error(path, io::Error::other(reason))
}

/// Whether there is nothing at this path to lose but what qcvm wrote.
fn is_replaceable(path: &Path) -> bool {
    let mut start = Vec::new();
    if !path.is_file() {
        return !path.exists();
    } else if (File::open(path).and_then(|file| file.take(SIGNATURE_BYTES).read_to_end(&mut start)))
        .is_err()
    {
        return false;
    }
    let start = String::from_utf8_lossy(&start);
    // A save starts with its version, and a profile with the level's first function. A point file
    // has only numbers.
    start.is_empty()
        || start.starts_with("5\n") && start.contains("kills:")
        || start.starts_with("worldspawn ")
        || has_extension(path, &["pts"]) && start.chars().all(|it| "0123456789-. \n".contains(it))
        || SIGNATURES.iter().any(|mark| start.contains(mark))
}

impl Outputs {
    /// For a command whose `qcvm.toml` is in this folder.
    pub fn new(project: &Path) -> Self {
        Self {
            project: project.to_owned(),
            ..Self::default()
        }
    }

    /// Notes files that the command reads.
    pub fn protect(&mut self, inputs: impl IntoIterator<Item = impl AsRef<Path>>) {
        let whole = |path: &Path| path.canonicalize().ok();
        (self.inputs).extend(inputs.into_iter().filter_map(|path| whole(path.as_ref())));
    }

    /// Whether no file has been started, not even a stream.
    pub fn is_empty(&self) -> bool {
        self.written.is_empty()
    }

    /// Starts a file, if one was asked for.
    pub fn file(&mut self, output: &Option<OutputPath>) -> Result<Option<OutputFile>> {
        output.as_ref().map(|it| self.create(it)).transpose()
    }

    /// Starts a file.
    pub fn create(&mut self, output: &OutputPath) -> Result<OutputFile> {
        let path = self.resolve(output)?;
        if !output.is_typed && !is_replaceable(&path) {
            let reason = "qcvm.toml names it, and it holds something that qcvm did not write; \
                          remove it, or name it on the command line";
            return Err(refusal(&path, reason));
        }
        self.open(&path)
    }

    /// Makes a folder if need be, and gives its path.
    pub fn folder(&self, output: &OutputPath) -> Result<PathBuf> {
        let path = self.resolve(output)?;
        fs::create_dir_all(&path).map_err(|cause| write_error(&path, cause))?;
        Ok(path)
    }

    /// Writes a file whose name the user did not choose, and gives its path.
    pub fn write_in(&mut self, folder: &Path, name: &str, contents: &[u8]) -> Result<PathBuf> {
        let path = path_without_links(folder, name.as_ref())?;
        if !is_replaceable(&path) {
            let reason = "it holds something that qcvm did not write; remove it first";
            return Err(refusal(&path, reason));
        }
        self.open(&path)?.finish_with(contents)?;
        Ok(path)
    }

    /// Writes into a folder the files that a game has written to memory.
    pub fn write_game_files(&mut self, world: &World, output: &OutputPath) -> Result {
        let folder = self.resolve(output)?;
        for (name, contents) in qcvm_builtins::written_files(world) {
            let path = path_without_links(&folder, name.as_ref())?;
            if path.is_file() && fs::read(&path).is_ok_and(|old| old == contents) {
                continue;
            } else if !output.is_typed && path.exists() {
                let reason = "the `write-dir` of qcvm.toml replaces no file; remove it, or pass \
                              --write-dir";
                return Err(refusal(&path, reason));
            }
            fs::create_dir_all(folder_of(&path)).map_err(|cause| write_error(&path, cause))?;
            self.open(&path)?.finish_with(contents)?;
        }
        Ok(())
    }

    fn resolve(&self, output: &OutputPath) -> Result<PathBuf> {
        match output.is_typed {
            true => Ok(output.path.clone()),
            false => path_without_links(&self.project, &output.path),
        }
    }

    fn open(&mut self, path: &Path) -> Result<OutputFile> {
        let (file, identity) = (OutputFile::create(path)?, identity(path));
        let is_new = self.written.insert(identity.clone());
        if file.is_stream() {
            Ok(file)
        } else if self.inputs.contains(&identity) {
            let reason = "this command also reads it; choose another name";
            Err(refusal(path, reason))
        } else if !is_new {
            let reason = "another output goes there too; give each its own name";
            Err(refusal(path, reason))
        } else {
            Ok(file)
        }
    }
}

/// Joins a folder and a name that someone else chose, unless the name could lead out of the folder.
fn path_without_links(folder: &Path, name: &Path) -> Result<PathBuf> {
    let path = folder.join(name);
    let mut parts = name.ancestors().filter(|part| part.file_name().is_some());
    if !is_plain(name) {
        Err(refusal(&path, "it is hidden, or outside its folder"))
    } else if parts.any(|part| folder.join(part).is_symlink()) {
        Err(refusal(
            &path,
            "it is behind a link, which could lead anywhere",
        ))
    } else {
        Ok(path)
    }
}
