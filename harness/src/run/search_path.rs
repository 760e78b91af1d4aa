//! Which folders a game's files come from.
//!
//! QuakeC can read any file in them. So a folder that the user did not type joins them only if it
//! is part of the project, or is plainly a Quake game's.

use std::fs;
use std::path::{Component, Path, PathBuf};

use qcvm_world::Files;

use super::description::Description;
use crate::disk::{folder_of, has_extension, is_inside, is_source_list, shown};
use crate::error::{Error, Result};

const BASE_GAME: &str = "id1";
/// The name that an engine looks for a game's program under.
pub const PROGRAM: &str = "progs.dat";

/// Where mods keep their sources.
const USUAL_SOURCES: [&str; 6] = [
    "progs.src",
    "src/progs.src",
    "qc/progs.src",
    "source/progs.src",
    "qcsrc/progs.src",
    "progs/progs.src",
];

/// A mod's `progs.src` in one of the usual places, or else its loose `progs.dat`.
pub fn find_program(folder: &Path) -> Option<PathBuf> {
    let mut places = USUAL_SOURCES.iter().chain(&[PROGRAM]);
    places.find_map(|place| Files::find_on_disk(folder, place))
}

/// Whether a folder's name says that the mod is the folder above it.
pub(super) fn is_usual_source_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default();
    usual_source_folders().any(|usual| name.eq_ignore_ascii_case(usual))
}

pub(super) fn usual_source_folders() -> impl Iterator<Item = &'static str> {
    (USUAL_SOURCES.iter()).filter_map(|path| Some(path.split_once('/')?.0))
}

pub(super) fn is_archive(path: &Path) -> bool {
    has_extension(path, &["pak", "pk3"]) && !path.is_dir()
}

fn has_program(folder: &Path) -> bool {
    let mut files = Files::default();
    // A damaged archive counts, so that loading the folder tells of it.
    files.add_folder(folder).is_err() || files.contains(PROGRAM.as_bytes())
}

/// A loose program does not count, since a compiler can be made to put one anywhere.
pub(super) fn is_game_folder(folder: &Path) -> bool {
    let holds = |inner: &str, extension: &str| {
        let listing = Files::find_on_disk(folder, inner).and_then(|path| fs::read_dir(path).ok());
        let mut entries = listing.into_iter().flatten().flatten();
        entries.any(|entry| has_extension(&entry.path(), &[extension]))
    };
    Files::find_on_disk(folder, "pak0.pak").is_some()
        || holds("maps", "bsp")
        || holds("progs", "mdl")
        || holds(".", "pk3")
}

pub(super) fn no_folder(option: &str, path: &Path) -> Error {
    Error::Usage(format!("{option} {}: there is no such folder", shown(path)))
}

impl Description {
    /// Gives it the game of the working folder, or else the project's, if it names none.
    pub(super) fn adopt_working_folder(&mut self) -> Result {
        let Some(working) = self.provenance.working_folder.take() else {
            return Ok(());
        };
        if self.progs.is_some() || self.sample {
            return Ok(());
        }
        let holds_base = Files::find_on_disk(&working, BASE_GAME).is_some_and(|path| path.is_dir());
        if holds_base && self.basedir.is_none() && !has_program(&working) {
            self.basedir = Some(working);
            return Ok(());
        }
        let named = self.named_folders(&self.game, self.basedir.as_deref());
        if named.is_ok_and(|folders| folders.iter().any(|folder| has_program(folder))) {
            return Ok(());
        }
        let project = self.project_file().map(folder_of);
        for folder in [working].into_iter().chain(project) {
            let source = find_program(&folder).filter(|path| is_source_list(path));
            if !(self.compiler.prefers_sources && source.is_some()) && has_program(&folder) {
                self.progs = Some(folder);
            } else if let Some(source) = source {
                self.progs = Some(source);
                self.provenance.games_below.push(folder);
            } else if is_game_folder(&folder) {
                // A pack of maps, which is played with the program of the folders below it.
                self.basedir = self.basedir.take().or(Some(folder_of(&folder)));
                self.provenance.games_below.push(folder);
            } else {
                continue;
            }
            break;
        }
        Ok(())
    }

    /// The game's folders, lowest first. `progs` is the description's own, or what that compiled to.
    pub(super) fn folders(&self, progs: Option<&Path>) -> Result<Vec<PathBuf>> {
        let is_folder = progs.is_some_and(Path::is_dir);
        let home = progs.map(|path| {
            if is_folder {
                path.to_owned()
            } else {
                folder_of(path)
            }
        });
        let base = match &self.basedir {
            Some(base) if !base.is_dir() => return Err(no_folder("--basedir", base)),
            Some(base) => Some(base.clone()),
            None => home.as_deref().map(folder_of),
        };
        let base_game = (base.as_ref()).and_then(|base| Files::find_on_disk(base, BASE_GAME));
        let base_game = base_game.filter(|path| !path.is_symlink() || is_game_folder(path));
        let mut folders = Vec::from_iter(base_game.filter(|path| path.is_dir()));
        folders.extend(self.named_folders(&self.provenance.games_below, base.as_deref())?);
        match (home, progs) {
            (Some(home), Some(path)) if is_folder => {
                self.check_folder(path, &home)?;
                folders.push(home);
            }
            // A program given beside a base directory is only a program: its folder may hold anything.
            (Some(home), Some(path)) if self.basedir.is_none() => {
                let is_typed = self.progs.as_deref() == Some(path)
                    && !self.provenance.untyped.contains_key(path);
                let project = self.project_file().map(folder_of);
                let is_in_project = project.is_some_and(|project| is_inside(&home, &project));
                if is_typed || is_in_project || is_game_folder(&home) {
                    folders.push(home);
                }
            }
            _ => {}
        }
        folders.extend(self.named_folders(&self.game, base.as_deref())?);
        if let Some(base) = self.basedir.as_ref().filter(|_| folders.is_empty()) {
            return Err(Error::Usage(format!(
                "{} has no `{BASE_GAME}` folder; --basedir names the folder above the game folders",
                shown(base)
            )));
        }
        folders.dedup_by_key(|folder| folder.canonicalize().ok());
        Ok(folders)
    }

    /// The folders as a search path, and whether the sample's files come on top for want of a program.
    pub(super) fn files(&self, folders: &[PathBuf]) -> Result<(Files, bool)> {
        let mut files = Files::default();
        files.follow(self.engine.unwrap_or_default().profile().search);
        for folder in folders {
            files.add_folder(folder)?;
        }
        if let Some(archive) = self.progs.as_deref().filter(|path| is_archive(path)) {
            files.add_archive(archive)?;
        }
        let is_sample =
            self.progs.is_none() && (self.sample || !files.contains(PROGRAM.as_bytes()));
        if is_sample {
            files.add_memory("the sample game", qcvm_sample::FILES.iter().copied());
        }
        Ok((files, is_sample))
    }

    fn named_folders(&self, names: &[PathBuf], base: Option<&Path>) -> Result<Vec<PathBuf>> {
        let find = |name: &PathBuf| {
            let is_name = matches!(name.components().next(), Some(Component::Normal(_)));
            let nested = (base.zip(name.to_str()).filter(|_| is_name))
                .and_then(|(base, name)| Files::find_on_disk(base, name));
            let folder = nested
                .into_iter()
                .chain([name.clone()])
                .find(|path| path.is_dir());
            let folder = folder.ok_or_else(|| no_folder("--game", name))?;
            self.check_folder(name, &folder).map(|()| folder)
        };
        names.iter().map(find).collect()
    }

    fn check_folder(&self, name: &Path, folder: &Path) -> Result {
        match self.provenance.untyped.get(name) {
            Some(project) if !is_inside(folder, project) && !is_game_folder(folder) => {
                Err(Error::Usage(format!(
                    "qcvm.toml names {}, which is outside the project and has no maps, models or \
                     archives; if a game may read all that is there, name it on the command line",
                    shown(folder)
                )))
            }
            _ => Ok(()),
        }
    }
}

/// The file with the same name and another extension, in any letter case.
pub(super) fn beside(path: &Path, extension: &str) -> Option<PathBuf> {
    let name = path.with_extension(extension);
    let found = Files::find_on_disk(&folder_of(path), name.file_name()?.to_str()?)?;
    // A link that someone else made could lead to any file.
    let target = found.canonicalize().ok()?;
    (target.is_file() && has_extension(&target, &[extension])).then_some(found)
}

/// The files beside a map that can hold its entities: `NAME.ent`, and `NAME@CRC.ent` for any CRC.
pub(super) fn entity_files(map: &Path) -> Vec<PathBuf> {
    let stem = |path: &Path| path.file_stem().unwrap_or_default().to_ascii_lowercase();
    let own = stem(map);
    let is_its = |path: &PathBuf| {
        let other = stem(path);
        let rest = other
            .as_encoded_bytes()
            .strip_prefix(own.as_encoded_bytes());
        matches!(rest, Some([] | [b'@', _, _, _, _])) && has_extension(path, &["ent"])
    };
    let entries = fs::read_dir(folder_of(map)).into_iter().flatten().flatten();
    let paths = entries.map(|entry| entry.path()).filter(is_its);
    let mut paths = Vec::from_iter(paths.filter_map(|path| beside(&path, "ent")));
    paths.sort();
    paths
}
