//! The search path: game folders, their archives, and which copy of a file wins.
//!
//! Names come from games and maps, so none may lead out of the search path. They match without
//! regard to letter case or slash direction, since most mods were made on Windows.

mod names;

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use crate::error::{Error, Result};
use crate::formats::{pak, pk3};
use crate::text;
use names::{key, loose_file};

/// No game file comes near this, and it keeps a device or a huge file from filling memory.
pub(crate) const MAX_FILE_BYTES: u64 = 1 << 29;
pub(crate) const LFS_POINTER: &[u8] = b"version https://git-lfs";

/// By [`key`]: the name as it is spelled, and what is needed to read the file.
type Entries<T> = BTreeMap<String, (String, T)>;

/// Of two files with one name, the later is kept.
fn index<T>(files: impl Iterator<Item = (impl AsRef<[u8]>, T)>) -> Entries<T> {
    let named = files.filter_map(|(name, file)| Some((names::normalised(name.as_ref())?, file)));
    named
        .map(|entry| (entry.0.to_ascii_lowercase(), entry))
        .collect()
}

#[derive(Clone, Debug)]
enum Source {
    Folder(PathBuf),
    Pak {
        path: PathBuf,
        /// Offset and length, by name.
        entries: Entries<(u64, usize)>,
    },
    Pk3 {
        path: PathBuf,
        archive: Arc<pk3::Archive>,
        /// Numbers in the archive, by name.
        entries: Entries<usize>,
    },
    Memory {
        label: String,
        entries: Entries<Arc<[u8]>>,
    },
}

#[derive(Clone, Debug)]
struct Layer {
    source: Source,
    /// The same for a folder and its archives, and higher for folders added later.
    rank: usize,
}

/// A file's contents, and where they came from.
pub(crate) struct FoundFile {
    pub(crate) bytes: Vec<u8>,
    /// For messages.
    pub(crate) location: String,
    pub(crate) rank: usize,
}

/// Where a game's files are looked for. What is added later hides what was added before.
#[derive(Clone, Debug, Default)]
pub struct Files {
    layers: Vec<Layer>,
}

impl Files {
    /// Adds a game folder and its `pak0.pak`, `pak1.pak` and so on. As in the engine, an archive
    /// hides the loose files beside it, and the first missing number ends the series. Its `.pk3`
    /// files come on top, in alphabetical order.
    #[doc(alias = "COM_AddGameDirectory")]
    pub fn add_folder(&mut self, folder: &Path) -> Result {
        let rank = self.next_rank();
        let mut sources = vec![Source::Folder(folder.to_owned())];
        for path in
            (0..).map_while(|number| Self::find_on_disk(folder, &format!("pak{number}.pak")))
        {
            let directory = pak::directory(&mut open_archive(&path)?)
                .map_err(|problem| Error::damaged(shown(&path), problem))?;
            // Reversed, so that the first of two entries with one name wins.
            let entries = directory.into_iter().rev();
            sources.push(Source::Pak {
                entries: index(entries.map(|entry| (entry.name, (entry.offset, entry.length)))),
                path,
            });
        }
        for path in pk3_files(folder) {
            let (archive, names) = pk3::Archive::open(open_archive(&path)?)
                .map_err(|problem| Error::damaged(shown(&path), problem))?;
            sources.push(Source::Pk3 {
                archive: Arc::new(archive),
                entries: index(names.into_iter().rev()),
                path,
            });
        }
        self.layers
            .extend(sources.into_iter().map(|source| Layer { source, rank }));
        Ok(())
    }

    /// Adds files that are already in memory. `label` says in messages where they came from.
    pub fn add_memory<'a>(
        &mut self,
        label: &str,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) {
        let source = Source::Memory {
            label: text::name(label.as_bytes()),
            entries: index(files.into_iter().map(|(name, bytes)| (name, bytes.into()))),
        };
        let rank = self.next_rank();
        self.layers.push(Layer { source, rank });
    }

    /// The contents of the copy that wins, with its location for messages.
    pub fn read(&self, name: &str) -> Result<Option<(Vec<u8>, String)>> {
        Ok(self
            .find(name.as_bytes())?
            .map(|found| (found.bytes, found.location)))
    }

    /// Whether there is a file of this name.
    pub fn contains(&self, name: &[u8]) -> bool {
        key(name).is_some_and(|key| self.layers.iter().any(|layer| layer.source.contains(&key)))
    }

    /// Where each copy of a file is: first the one that wins, then those that it hides.
    pub fn copies(&self, name: &str) -> Vec<String> {
        let Some(key) = key(name.as_bytes()) else {
            return Vec::new();
        };
        let locate = |layer: &Layer| match &layer.source {
            Source::Folder(folder) => loose_file(folder, &key).map(|path| shown(&path)),
            packed => packed.contains(&key).then(|| packed.location(&key)),
        };
        self.layers.iter().rev().filter_map(locate).collect()
    }

    /// The places that are searched, in the order in which they are.
    pub fn places(&self) -> Vec<String> {
        self.layers
            .iter()
            .rev()
            .map(|layer| layer.source.label())
            .collect()
    }

    /// The names, in lower case and in order, of the files in `maps` that end in `.bsp`.
    pub fn map_names(&self) -> Vec<String> {
        let mut names: Vec<String> = (self.layers.iter())
            .flat_map(|layer| layer.source.names_in("maps"))
            .filter_map(|name| Some(text::name(name.strip_suffix(".bsp")?.as_bytes())))
            .collect();
        names.sort_unstable();
        names.dedup();
        names
    }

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
        let bytes = read().map_err(|error| Error::unreadable(shown(path), error))?;
        refuse_pointer(path, &bytes)?;
        Ok(bytes)
    }

    pub(crate) fn find(&self, name: &[u8]) -> Result<Option<FoundFile>> {
        let Some(key) = key(name) else {
            return Ok(None);
        };
        for layer in self.layers.iter().rev() {
            if let Some((bytes, location)) = layer.source.read(&key)? {
                let rank = layer.rank;
                return Ok(Some(FoundFile {
                    bytes,
                    location,
                    rank,
                }));
            }
        }
        Ok(None)
    }

    /// The name of the copy that wins, in the letter case that the copy has.
    pub(crate) fn spelling(&self, name: &str) -> Option<String> {
        let key = key(name.as_bytes())?;
        self.layers
            .iter()
            .rev()
            .find_map(|layer| match &layer.source {
                Source::Folder(folder) => names::spelling_on_disk(folder, &key),
                Source::Pak { entries, .. } => Some(entries.get(&key)?.0.clone()),
                Source::Pk3 { entries, .. } => Some(entries.get(&key)?.0.clone()),
                Source::Memory { entries, .. } => Some(entries.get(&key)?.0.clone()),
            })
    }

    /// Whether a game folder has this name.
    pub(crate) fn has_folder(&self, name: &str) -> bool {
        self.layers.iter().any(|layer| match &layer.source {
            Source::Folder(path) => path
                .file_name()
                .is_some_and(|own| own.eq_ignore_ascii_case(name)),
            _ => false,
        })
    }

    fn next_rank(&self) -> usize {
        self.layers.last().map_or(0, |layer| layer.rank + 1)
    }
}

impl Source {
    fn label(&self) -> String {
        match self {
            Self::Folder(path) | Self::Pak { path, .. } | Self::Pk3 { path, .. } => shown(path),
            Self::Memory { label, .. } => label.clone(),
        }
    }

    fn location(&self, key: &str) -> String {
        format!("{} in {}", text::name(key.as_bytes()), self.label())
    }

    fn contains(&self, key: &str) -> bool {
        match self {
            Self::Folder(folder) => loose_file(folder, key).is_some(),
            Self::Pak { entries, .. } => entries.contains_key(key),
            Self::Pk3 { entries, .. } => entries.contains_key(key),
            Self::Memory { entries, .. } => entries.contains_key(key),
        }
    }

    fn read(&self, key: &str) -> Result<Option<(Vec<u8>, String)>> {
        let location = || self.location(key);
        match self {
            Self::Folder(folder) => loose_file(folder, key)
                .map(|path| Ok((Files::read_from_disk(&path)?, shown(&path))))
                .transpose(),
            Self::Pak { path, entries } => (entries.get(key))
                .map(|&(_, (offset, length))| {
                    let bytes = File::open(path)
                        .and_then(|mut file| pak::read_at(&mut file, offset, length));
                    Ok((
                        bytes.map_err(|error| Error::unreadable(location(), error))?,
                        location(),
                    ))
                })
                .transpose(),
            Self::Pk3 {
                archive, entries, ..
            } => (entries.get(key))
                .map(|&(_, number)| match archive.read(number, MAX_FILE_BYTES) {
                    Ok(bytes) => Ok((bytes, location())),
                    Err(error) => Err(Error::unreadable(location(), error)),
                })
                .transpose(),
            Self::Memory { entries, .. } => Ok(entries
                .get(key)
                .map(|(_, bytes)| (bytes.to_vec(), location()))),
        }
    }

    fn names_in(&self, folder: &str) -> Vec<String> {
        let inside = |key: &String| Some(key.strip_prefix(folder)?.strip_prefix('/')?.to_owned());
        match self {
            Self::Folder(root) => {
                let listing =
                    Files::find_on_disk(root, folder).and_then(|path| fs::read_dir(path).ok());
                let entries = listing.into_iter().flatten().flatten();
                entries
                    .map(|entry| names::of_entry(&entry).to_ascii_lowercase())
                    .collect()
            }
            Self::Pak { entries, .. } => entries.keys().filter_map(inside).collect(),
            Self::Pk3 { entries, .. } => entries.keys().filter_map(inside).collect(),
            Self::Memory { entries, .. } => entries.keys().filter_map(inside).collect(),
        }
    }
}

fn pk3_files(folder: &Path) -> Vec<PathBuf> {
    let is_pk3 = |path: &PathBuf| {
        // macOS leaves `._NAME.pk3` beside an archive, which is not one.
        let name = path.file_name().unwrap_or_default().to_ascii_lowercase();
        let name = name.as_encoded_bytes();
        name.ends_with(b".pk3") && !name.starts_with(b".") && path.is_file()
    };
    let entries = fs::read_dir(folder).into_iter().flatten().flatten();
    let mut paths: Vec<PathBuf> = entries.map(|entry| entry.path()).filter(is_pk3).collect();
    paths.sort_by_cached_key(|path| (path.as_os_str().to_ascii_lowercase(), path.clone()));
    paths
}

/// Git leaves one in place of each large file when its LFS extension is not installed.
fn refuse_pointer(path: &Path, start: &[u8]) -> Result {
    match start.starts_with(LFS_POINTER) {
        true => Err(Error::damaged(
            shown(path),
            "this is a Git LFS pointer, not the file itself; run `git lfs pull`",
        )),
        false => Ok(()),
    }
}

fn open_archive(path: &Path) -> Result<File> {
    let mut start = Vec::new();
    let file = File::open(path).and_then(|file| {
        (&file)
            .take(LFS_POINTER.len() as u64)
            .read_to_end(&mut start)?;
        Ok(file)
    });
    refuse_pointer(path, &start)?;
    file.map_err(|error| Error::unreadable(shown(path), error))
}

fn shown(path: &Path) -> String {
    text::name(path.to_string_lossy().as_bytes())
}
