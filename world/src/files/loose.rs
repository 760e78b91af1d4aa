//! The loose files of a folder.
//!
//! Names are looked up in listings, since a file system that ignores letter case opens any
//! spelling. Each folder is listed once, and only when a name leads into it.

use std::fs;
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex, PoisonError};

use hashbrown::HashMap;

use super::names::{self, Name, is_device, is_hidden};

/// People link maps, models and programs in from elsewhere. A link out to anything else could let a
/// stranger's game read a private file, and other programs use `.cfg` and `.dat` too.
const LINKABLE_ENDINGS: [&str; 7] = [".bsp", ".ent", ".lno", ".mdl", ".spr", ".wav", "progs.dat"];

/// Links can give one folder any number of names.
const MAX_KEPT_ENTRIES: usize = 1 << 18;
/// No engine opens a name that has more folders in it.
const MAX_DEPTH: usize = 32;

#[derive(Debug)]
pub(super) struct Entry {
    /// In lower case.
    pub(super) key: String,
    name: String,
    pub(super) path: PathBuf,
    /// False for a link to one.
    is_folder: bool,
}

#[derive(Debug, Default)]
struct Listings {
    by_folder: HashMap<PathBuf, Arc<[Entry]>>,
    entries: usize,
}

#[derive(Debug)]
pub(super) struct Folder {
    pub(super) path: PathBuf,
    listings: Mutex<Listings>,
}

impl Folder {
    pub(super) fn new(path: &Path) -> Self {
        Self {
            path: path.to_owned(),
            listings: Mutex::default(),
        }
    }

    /// What is in one of its folders, in the order of the keys, and without what is hidden.
    pub(super) fn list(&self, folder: &Path) -> Arc<[Entry]> {
        let mut listings = self.listings.lock().unwrap_or_else(PoisonError::into_inner);
        if let Some(listing) = listings.by_folder.get(folder) {
            return listing.clone();
        }
        let mut entries: Vec<Entry> = (fs::read_dir(folder).into_iter().flatten().flatten())
            .map(|entry| {
                let name = names::of_entry(&entry);
                Entry {
                    key: name.to_ascii_lowercase(),
                    name,
                    path: entry.path(),
                    is_folder: entry.file_type().is_ok_and(|kind| kind.is_dir()),
                }
            })
            .filter(|entry| !is_hidden(&entry.key) && !is_device(&entry.key))
            .collect();
        entries.sort_unstable_by(|a, b| (&a.key, &a.name).cmp(&(&b.key, &b.name)));
        if listings.entries > MAX_KEPT_ENTRIES {
            *listings = Listings::default();
        }
        listings.entries += entries.len() + 1;
        let kept = listings.by_folder.entry(folder.to_owned());
        kept.or_insert(entries.into()).clone()
    }

    /// A file's path and its name as the disk spells it. The exact spelling is preferred.
    pub(super) fn find(&self, name: &Name) -> Option<(PathBuf, String)> {
        let given = name.parts().flat_map(|part| part.split('\\'));
        let given = given.filter(|part| !matches!(*part, "" | "."));
        let parts: Vec<_> = name.key.split('/').zip(given).collect();
        (parts.len() <= MAX_DEPTH).then_some(())?;
        let (path, spelled) = self.follow(&self.path, &parts, &mut (MAX_DEPTH * 2))?;
        self.may_open(&path, parts.len()).then_some((path, spelled))
    }

    /// Two folders may differ only in case, so each is tried, up to a number of tries in all.
    fn follow(
        &self,
        folder: &Path,
        parts: &[(&str, &str)],
        tries: &mut usize,
    ) -> Option<(PathBuf, String)> {
        let (&(key, given), rest) = parts.split_first()?;
        *tries = tries.checked_sub(1)?;
        let listing = self.list(folder);
        let from = &listing[listing.partition_point(|entry| entry.key.as_str() < key)..];
        let mut entries: Vec<_> = from.iter().take_while(|entry| entry.key == key).collect();
        entries.sort_by_key(|entry| entry.name != given);
        entries.into_iter().find_map(|entry| match rest {
            [] => (entry.path.is_file()).then(|| (entry.path.clone(), entry.name.clone())),
            _ => (self.follow(&entry.path, rest, tries))
                .map(|(path, spelled)| (path, format!("{}/{spelled}", entry.name))),
        })
    }

    fn may_open(&self, path: &Path, depth: usize) -> bool {
        if !path.ancestors().take(depth).any(Path::is_symlink) {
            return true;
        }
        let (Ok(target), Ok(folder)) = (path.canonicalize(), self.path.canonicalize()) else {
            return false;
        };
        let name = target.file_name().unwrap_or_default().to_ascii_lowercase();
        (LINKABLE_ENDINGS.iter()).any(|end| name.as_encoded_bytes().ends_with(end.as_bytes()))
            || (target.strip_prefix(folder))
                .is_ok_and(|rest| !rest.iter().any(|part| is_hidden(&part.to_string_lossy())))
    }

    /// The keys of all that is in one of its own folders, at any depth. A link to a folder is not
    /// followed below that, since it could lead to the whole disk.
    pub(super) fn keys_in(&self, folder: &str) -> Vec<String> {
        let top = self.list(&self.path);
        let top = top.iter().filter(|entry| entry.key == folder);
        let mut pending: Vec<_> = top.map(|top| (top.path.clone(), top.key.clone())).collect();
        let mut keys = Vec::new();
        while let Some((path, prefix)) = pending.pop() {
            for entry in self.list(&path).iter() {
                let key = format!("{prefix}/{}", entry.key);
                match entry.is_folder {
                    true => pending.push((entry.path.clone(), key)),
                    false => keys.push(key),
                }
            }
        }
        keys
    }
}
