//! The search path: game folders, their archives, and which copy of a file wins.
//!
//! The copy that the engine would find wins. Failing that, so does one in a PK3, in another letter
//! case or in UTF-16, so that a game can be played and then told of it. Names come from games and
//! maps, so none may lead out of the search path.

mod disk;
mod loose;
mod names;
mod order;
mod parts;
mod source;
mod unfindable;

use std::cmp::Reverse;
use std::collections::BTreeSet;
use std::path::Path;
use std::sync::Arc;

use encoding_rs::{Encoding, UTF_8};

use crate::error::Result;
use crate::text;
pub(crate) use disk::{LFS_POINTER, MAX_FILE_BYTES};
use loose::Folder;
use names::Name;
pub use order::SearchRules;
use order::{Layer, Reach, TEXTS_FOLDER, base_directory};
use source::{Located, Source};
pub use unfindable::{Obstacle, Unfindable};

const BASE_GAME: &str = "id1";
const TEXT_ENDINGS: [&str; 4] = [".ent", ".cfg", ".rc", ".txt"];
/// The highest folder that has these supplies them, even where the engine would not find them.
/// Otherwise a test of a mod could pass on id's program.
const PROGRAM_FILES: [&str; 2] = ["progs.dat", "progs.lno"];

/// A file's contents, and where they came from.
pub(crate) struct FoundFile {
    pub(crate) bytes: Vec<u8>,
    /// For messages.
    pub(crate) location: String,
    /// Its name in its own letter case.
    pub(crate) spelled: String,
    pub(crate) rank: usize,
}

/// One copy of a file.
struct FileCopy<'a> {
    layer: &'a Layer,
    file: Located,
    obstacle: Option<Obstacle>,
}

impl FileCopy<'_> {
    fn location(&self) -> String {
        self.layer.source.location(&self.file)
    }
}

/// Where a game's files are looked for. What is added later hides what was added before.
#[derive(Clone, Debug, Default)]
pub struct Files {
    rules: SearchRules,
    /// Lowest first, and without the archives in folders.
    added: Vec<Layer>,
    /// Lowest first.
    layers: Vec<Layer>,
}

impl Files {
    /// How a message ends when something is missing for want of `id1`.
    pub const BASE_ADVICE: &str = "--basedir names the folder that holds id1";

    /// Searches as another engine does. A [`crate::Game`] has its files follow its own profile.
    pub fn follow(&mut self, rules: SearchRules) {
        (self.rules, self.layers) = (rules, Vec::new());
        for layer in std::mem::take(&mut self.added) {
            self.add_layer(layer);
        }
    }

    /// Adds a game folder and its archives. If the first is `id1`, it brings what the engine reads
    /// in the folder above.
    pub fn add_folder(&mut self, folder: &Path) -> Result {
        self.add(Source::Folder(Folder::new(folder)), Reach::Whole);
        self.check_archives()
    }

    /// Adds one PAK or PK3, whatever its name.
    pub fn add_archive(&mut self, archive: &Path) -> Result {
        self.add(Source::at(archive), Reach::Given);
        self.check_archives()
    }

    /// Adds files that are already in memory. `label` says in messages where they came from.
    pub fn add_memory<'a>(
        &mut self,
        label: &str,
        files: impl IntoIterator<Item = (&'a str, &'a [u8])>,
    ) {
        self.add(Source::memory(label, files.into_iter()), Reach::Given);
    }

    /// The contents of the copy that wins, with its location for messages.
    pub fn read(&self, name: &str) -> Result<Option<(Vec<u8>, String)>> {
        let found = self.find(name.as_bytes())?;
        Ok(found.map(|found| (found.bytes, found.location)))
    }

    /// Whether there is a file of this name.
    pub fn contains(&self, name: &[u8]) -> bool {
        let holds = |name: Name| {
            (self.searched()).any(|layer| layer.find(&name).is_ok_and(|file| file.is_some()))
        };
        Name::new(name).is_some_and(holds)
    }

    /// Where each copy of a file is: first the one that wins, then those that it hides.
    pub fn copies(&self, name: &str) -> Vec<String> {
        let copies = self.ranked(name.as_bytes(), self.searched());
        copies.iter().flatten().map(FileCopy::location).collect()
    }

    /// Why the engine would not find the copy that wins, if it would not. For a file that is
    /// missing, this tells of a copy in a PAK that is passed over.
    pub fn unfindable(&self, name: &[u8]) -> Option<Unfindable> {
        let first = |copies: Result<Vec<_>>| copies.ok()?.into_iter().next();
        let mut passed_over = self.layers.iter().filter(|layer| layer.is_passed_over());
        let copy: FileCopy = first(self.ranked(name, self.searched()))
            .or_else(|| passed_over.find_map(|layer| first(self.ranked(name, [layer]))))?;
        Some(Unfindable {
            location: copy.location(),
            obstacle: copy.obstacle?,
        })
    }

    /// The archives in the game's folders that the engine does not open, highest first. A PK3
    /// still supplies what nothing else has, and a PAK supplies nothing.
    pub fn unopened_archives(&self) -> Vec<Unfindable> {
        let unopened = |layer: &Layer| match &layer.reach {
            Reach::Nothing(obstacle) => Some(Unfindable {
                location: layer.source.label(),
                obstacle: obstacle.clone(),
            }),
            _ => None,
        };
        self.layers.iter().rev().filter_map(unopened).collect()
    }

    /// The PAKs that are searched, each with how many files it has.
    pub fn pak_sizes(&self) -> Vec<(String, usize)> {
        let size = |layer: &Layer| {
            let directory = layer.source.directory().ok()?;
            matches!(directory.first()?, (_, source::Contents::Pak(..)))
                .then(|| (layer.source.label(), directory.len()))
        };
        self.layers
            .iter()
            .filter(|layer| !layer.is_passed_over())
            .filter_map(size)
            .collect()
    }

    /// The places that are searched, in the order in which they are.
    pub fn places(&self) -> Vec<String> {
        let mut layers: Vec<_> = self.searched().collect();
        layers.sort_by_key(|layer| matches!(layer.reach, Reach::Nothing(_)));
        let label = |layer: &Layer| match layer.reach {
            Reach::Texts => format!("{}, only for {TEXTS_FOLDER}/", layer.source.label()),
            _ => layer.source.label(),
        };
        layers.into_iter().map(label).collect()
    }

    /// The names, in lower case and in order, of the `.bsp` files in `maps` and its subfolders.
    pub fn map_names(&self) -> Vec<String> {
        Vec::from_iter(map_files(self.searched(), ".bsp"))
    }

    /// Those of the [`Self::map_names`] whose `.bsp` or `.ent` is in a game folder other than `id1`.
    pub fn mod_map_names(&self) -> Vec<String> {
        let [levels, entities] = [".bsp", ".ent"].map(|end| map_files(self.mod_layers(), end));
        let unversioned = entities.iter().filter_map(|name| name.split('@').next());
        let entities = BTreeSet::from_iter(unversioned);
        let mut names = self.map_names();
        names.retain(|name| levels.contains(name) || entities.contains(name.as_str()));
        names
    }

    /// The names, in lower case, of the files at any depth in a folder such as `sound`, in the game
    /// folders other than `id1`.
    pub fn mod_files_in(&self, folder: &str) -> BTreeSet<String> {
        let layers = (self.mod_layers()).filter(|layer| layer.reach != Reach::Texts);
        layers.flat_map(|it| it.source.keys_in(folder)).collect()
    }

    /// Whether a game folder other than `id1` has a file of this name.
    pub fn is_in_mod(&self, name: &[u8]) -> bool {
        (self.ranked(name, self.mod_layers())).is_ok_and(|copies| !copies.is_empty())
    }

    fn mod_layers(&self) -> impl Iterator<Item = &Layer> {
        self.searched()
            .filter(|layer| match &*self.added[layer.rank].source {
                Source::Folder(folder) => base_directory(&folder.path, layer.rank).is_none(),
                Source::Packed { path, .. } => path != "",
            })
    }

    pub(crate) fn rules(&self) -> SearchRules {
        self.rules
    }

    pub(crate) fn find(&self, name: &[u8]) -> Result<Option<FoundFile>> {
        self.find_from(name, 0)
    }

    /// Passes over the folders below a rank.
    pub(crate) fn find_from(&self, name: &[u8], rank: usize) -> Result<Option<FoundFile>> {
        self.find_with(name, rank, Source::read)
    }

    /// Like [`Self::find`], but what is not wanted of the file may be zeros.
    pub(crate) fn find_parts(
        &self,
        name: &[u8],
        wanted: parts::Wanted,
    ) -> Result<Option<FoundFile>> {
        self.find_with(name, 0, |source, file| source.read_parts(file, wanted))
    }

    fn find_with(
        &self,
        name: &[u8],
        rank: usize,
        contents: impl Fn(&Source, &Located) -> Result<Vec<u8>>,
    ) -> Result<Option<FoundFile>> {
        let copies = self.ranked(name, self.searched().filter(|layer| layer.rank >= rank))?;
        let read = |copy: FileCopy| {
            Ok(FoundFile {
                bytes: contents(&copy.layer.source, &copy.file)?,
                location: copy.location(),
                spelled: copy.file.spelled,
                rank: copy.layer.rank,
            })
        };
        copies.into_iter().next().map(read).transpose()
    }

    /// The names of the game folders, highest first.
    pub(crate) fn folder_names(&self) -> impl Iterator<Item = String> {
        self.added
            .iter()
            .rev()
            .filter_map(|layer| match &*layer.source {
                Source::Folder(folder) => Some(folder.path.file_name()?.to_string_lossy().into()),
                Source::Packed { .. } => None,
            })
    }

    fn add(&mut self, source: Source, reach: Reach) {
        self.add_layer(Layer {
            source: Arc::new(source),
            reach,
            rank: self.added.len(),
        });
    }

    fn add_layer(&mut self, layer: Layer) {
        match &*layer.source {
            Source::Folder(folder) => self.layers.extend(self.rules.arrange(&layer, folder)),
            Source::Packed { .. } => self.layers.push(layer.clone()),
        }
        self.added.push(layer);
    }

    fn check_archives(&self) -> Result {
        let mut layers = self.searched().filter(|layer| layer.reach != Reach::Texts);
        layers.try_for_each(|layer| layer.source.directory().map(drop))
    }

    /// Highest first.
    fn searched(&self) -> impl Iterator<Item = &Layer> {
        (self.layers.iter().rev()).filter(|layer| !layer.is_passed_over())
    }

    /// The copies of a file in some layers, with the one that wins first.
    fn ranked<'a>(
        &self,
        name: &[u8],
        layers: impl IntoIterator<Item = &'a Layer>,
    ) -> Result<Vec<FileCopy<'a>>> {
        let Some(name) = Name::new(name) else {
            return Ok(Vec::new());
        };
        let mut copies = Vec::new();
        for layer in layers {
            copies.extend(layer.find(&name)?.map(|file| FileCopy {
                obstacle: self.obstacle(layer, &name, &file),
                layer,
                file,
            }));
        }
        let is_program = PROGRAM_FILES.contains(&name.key.as_str());
        copies.sort_by_key(|copy| {
            let rank = is_program.then_some(Reverse(copy.layer.rank));
            (rank, copy.obstacle.is_some())
        });
        Ok(copies)
    }

    fn obstacle(&self, layer: &Layer, name: &Name, file: &Located) -> Option<Obstacle> {
        let is_wide = |bytes: Vec<u8>| Encoding::for_bom(&bytes).is_some_and(|(it, _)| it != UTF_8);
        match &layer.reach {
            Reach::Given => None,
            Reach::Nothing(obstacle) => Some(obstacle.clone()),
            _ if !file.is_exact && !self.rules.ignores_case => {
                Some(Obstacle::Spelling(text::name(file.spelled.as_bytes())))
            }
            _ => (TEXT_ENDINGS.iter().any(|end| name.key.ends_with(end))
                && layer.source.read(file).is_ok_and(is_wide))
            .then_some(Obstacle::Utf16),
        }
    }
}

impl Layer {
    fn find(&self, name: &Name) -> Result<Option<Located>> {
        match self.reach == Reach::Texts && name.key.split('/').next() != Some(TEXTS_FOLDER) {
            true => Ok(None),
            false => self.source.find(name),
        }
    }
}

fn map_files<'a>(layers: impl Iterator<Item = &'a Layer>, ending: &str) -> BTreeSet<String> {
    let stem = |key: &str| {
        Some(text::name(
            key.strip_prefix("maps/")?.strip_suffix(ending)?.as_bytes(),
        ))
    };
    (layers.filter(|layer| layer.reach != Reach::Texts))
        .flat_map(|layer| layer.source.keys_in("maps"))
        .filter_map(|key| stem(&key))
        .collect()
}
