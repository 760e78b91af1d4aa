//! One place that holds files: a folder, an archive or memory.

use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::{Arc, OnceLock};

use super::Files;
use super::disk::{MAX_FILE_BYTES, open_archive};
use super::loose::Folder;
use super::names::Name;
use super::parts::{self, Wanted};
use crate::error::{Error, Result};
use crate::formats::{pak, pk3};
use crate::text;

#[derive(Debug)]
pub(super) enum Source {
    Folder(Folder),
    Packed {
        label: String,
        /// Of an archive, which is not opened until a file is wanted from it.
        path: PathBuf,
        directory: OnceLock<Result<Directory>>,
    },
}

/// In the order of the keys. Files with one key keep the order that they came in.
type Directory = Vec<(Name, Contents)>;

/// What is needed to read a file.
#[derive(Clone, Debug)]
pub(super) enum Contents {
    Loose(PathBuf),
    Pak(Arc<Path>, u64, usize),
    Pk3(Arc<pk3::Archive>, usize),
    Memory(Arc<[u8]>),
}

/// A file of a [`Source`].
pub(super) struct Located {
    pub(super) contents: Contents,
    /// Its name as the source spells it.
    pub(super) spelled: String,
    /// Whether an engine that compares names exactly would find it, on any system.
    pub(super) is_exact: bool,
}

fn index(files: impl IntoIterator<Item = (impl AsRef<[u8]>, Contents)>) -> Directory {
    let mut directory: Directory = (files.into_iter())
        .filter_map(|(name, contents)| Some((Name::new(name.as_ref())?, contents)))
        .collect();
    directory.sort_by(|a, b| a.0.key.cmp(&b.0.key));
    directory
}

fn read_directory(path: &Path) -> Result<Directory> {
    let (mut file, damaged) = (open_archive(path)?, |problem| {
        Error::damaged(text::path(path), problem)
    });
    if path
        .extension()
        .is_some_and(|it| it.eq_ignore_ascii_case("pak"))
    {
        let (entries, path) = (pak::directory(&mut file).map_err(damaged)?, Arc::from(path));
        return Ok(index(entries.into_iter().map(|entry| {
            let contents = Contents::Pak(Arc::clone(&path), entry.offset, entry.length);
            (entry.name, contents)
        })));
    }
    let (archive, names) = pk3::Archive::open(file).map_err(damaged)?;
    let archive = Arc::new(archive);
    let entry = |(name, number)| (name, Contents::Pk3(archive.clone(), number));
    Ok(index(names.into_iter().map(entry)))
}

impl Source {
    /// A folder, a PAK, or else a zip file.
    pub(super) fn at(path: &Path) -> Self {
        match path.is_dir() {
            true => Self::Folder(Folder::new(path)),
            false => Self::Packed {
                label: text::path(path),
                path: path.to_owned(),
                directory: OnceLock::new(),
            },
        }
    }

    pub(super) fn memory<'a>(
        label: &str,
        files: impl Iterator<Item = (&'a str, &'a [u8])>,
    ) -> Self {
        let mut files = Vec::from_iter(files.map(|(name, it)| (name, Contents::Memory(it.into()))));
        // Of two with one name, the later is the one that was meant.
        files.reverse();
        Self::Packed {
            label: text::name(label.as_bytes()),
            path: PathBuf::new(),
            directory: Ok(index(files)).into(),
        }
    }

    pub(super) fn label(&self) -> String {
        match self {
            Self::Folder(folder) => text::path(&folder.path),
            Self::Packed { label, .. } => label.clone(),
        }
    }

    /// What is packed in it, which for a folder is nothing.
    pub(super) fn directory(&self) -> Result<&[(Name, Contents)]> {
        match self {
            Self::Folder(_) => Ok(&[]),
            Self::Packed {
                path, directory, ..
            } => (directory.get_or_init(|| read_directory(path)).as_deref()).map_err(Error::clone),
        }
    }

    pub(super) fn find(&self, name: &Name) -> Result<Option<Located>> {
        if let Self::Folder(folder) = self {
            return Ok(folder.find(name).map(|(path, spelled)| Located {
                contents: Contents::Loose(path),
                is_exact: name.parts().eq(spelled.split('/')),
                spelled,
            }));
        }
        let directory = self.directory()?;
        let from = &directory[directory.partition_point(|(own, _)| own.key < name.key)..];
        let to = from.partition_point(|(own, _)| own.key == name.key);
        let best = (from[..to].iter()).min_by_key(|(own, _)| own.given != name.given);
        Ok(best.map(|(own, contents)| Located {
            contents: contents.clone(),
            spelled: own.given.clone(),
            is_exact: own.given == name.given,
        }))
    }

    /// The keys of the files in a folder, at any depth.
    pub(super) fn keys_in(&self, folder: &str) -> Vec<String> {
        if let Self::Folder(own) = self {
            return own.keys_in(folder);
        }
        let (prefix, directory) = (format!("{folder}/"), self.directory().unwrap_or_default());
        let keys = directory.iter().map(|(name, _)| &name.key);
        keys.filter(|key| key.starts_with(&prefix))
            .cloned()
            .collect()
    }

    /// Where one of its files is, for messages.
    pub(super) fn location(&self, file: &Located) -> String {
        match &file.contents {
            Contents::Loose(path) => text::path(path),
            _ => format!(
                "{} in {}",
                text::name(file.spelled.as_bytes()),
                self.label()
            ),
        }
    }

    /// What is not wanted may be zeros.
    pub(super) fn read_parts(&self, file: &Located, wanted: Wanted) -> Result<Vec<u8>> {
        let bytes = match &file.contents {
            Contents::Loose(path) => parts::read(path, None, wanted),
            Contents::Pak(path, at, length) => parts::read(path, Some((*at, *length)), wanted),
            Contents::Pk3(..) | Contents::Memory(_) => None,
        };
        bytes.map_or_else(|| self.read(file), Ok)
    }

    pub(super) fn read(&self, file: &Located) -> Result<Vec<u8>> {
        let bytes = match &file.contents {
            Contents::Loose(path) => return Files::read_from_disk(path),
            Contents::Pak(path, offset, length) => {
                File::open(path).and_then(|mut file| pak::read_at(&mut file, *offset, *length))
            }
            Contents::Pk3(archive, number) => archive.read(*number, MAX_FILE_BYTES),
            Contents::Memory(bytes) => Ok(bytes.to_vec()),
        };
        bytes.map_err(|error| Error::unreadable(self.location(file), error))
    }
}
