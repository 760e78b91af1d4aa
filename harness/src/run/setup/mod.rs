//! A game that is ready to be played, and what can be asked of it.

mod binding;
mod loading;
mod variants;

use std::path::{Path, PathBuf};
use std::sync::Arc;

use qcvm_builtins::Engine;
use qcvm_world::{Files, Game, Map, World};

use super::description::Description;
use super::input::Script;
use super::mode::Mode;
use super::program::ProgramFile;
use super::runner::MAX_TICKS;
use super::search_path::entity_files;
use crate::disk::{Outputs, folder_of, is_source_list};
use crate::error::{Error, Result};

pub(crate) use loading::{map_name, read_save};

/// The map that Quake itself starts a new game on.
pub(crate) const START_MAP: &str = "start";
const SECONDS_WITHOUT_INPUT: f64 = 10.0;

/// A [`Description`] with its files read: all that a run needs.
#[derive(Clone, Debug)]
pub struct Setup {
    description: Description,
    /// With its settings and cvars, and no level.
    world: World,
    engine: Engine,
    /// Never empty.
    maps: Vec<String>,
    /// What `--all-maps` stands for, if it was given.
    all_maps: Option<Vec<String>>,
    script: Arc<Script>,
    is_sample: bool,
    notes: Vec<String>,
    folders: Vec<PathBuf>,
    pub(crate) program_file: Arc<ProgramFile>,
    pub(crate) source_folders: Vec<PathBuf>,
}

impl Setup {
    /// What was loaded, with all its layers merged.
    pub fn description(&self) -> &Description {
        &self.description
    }

    /// The game's folders, lowest first.
    pub fn folders(&self) -> &[PathBuf] {
        &self.folders
    }

    /// Whether the program was compiled for this run.
    pub fn is_compiled(&self) -> bool {
        (self.description.progs.as_ref()).is_some_and(|path| is_source_list(path))
    }

    /// The program with its builtins and files.
    pub fn game(&self) -> &Arc<Game> {
        self.world.game()
    }

    /// Whose builtins and limits the game has.
    pub fn engine(&self) -> Engine {
        self.engine
    }

    /// A new world with the settings and cvars, and no level yet.
    pub fn world(&self) -> World {
        self.world.clone()
    }

    /// The name of the map to start on.
    pub fn map(&self) -> &str {
        &self.maps[0]
    }

    /// The names of the maps for what plays several. Of all maps, some may be only models.
    pub fn maps(&self) -> Vec<String> {
        self.all_maps.as_ref().unwrap_or(&self.maps).clone()
    }

    /// Each of [`Self::maps`] once. Of all maps, those with no start are left out, and so is each
    /// that cannot be read, with a note.
    pub fn playable_maps(&self) -> Result<(Vec<Map<'_>>, Vec<String>)> {
        let (mut maps, mut notes) = (Vec::<Map<'_>>::new(), Vec::new());
        let is_all = self.description.all_maps;
        for name in self.maps() {
            match self.game().map(&name) {
                Err(error) if is_all => notes.push(format!("a map was left out: {error}")),
                Ok(map) if is_all && Mode::offered_by(&map).is_empty() => {}
                Ok(map) if maps.iter().any(|other| other.name() == map.name()) => {}
                map => maps.push(map?),
            }
        }
        if maps.is_empty() {
            let problem = format!(
                "no map with a player start was found; {}",
                Files::BASE_ADVICE
            );
            return Err(Error::Usage(problem));
        }
        Ok((maps, notes))
    }

    /// Whether a level was asked for. The sample always has its own.
    pub fn names_level(&self) -> bool {
        !self.description.map.is_empty() || self.description.load.is_some() || self.is_sample
    }

    /// What the players do. With no input file that is nothing, except that the sample has a walk.
    pub fn script(&self) -> &Script {
        &self.script
    }

    /// The script of the input file, or an empty one: never the sample's walk.
    pub fn given_script(&self) -> Script {
        match self.description.input {
            Some(_) => self.script().clone(),
            None => Script::default(),
        }
    }

    /// How long a run of a script lasts: as was asked, or up to its last line, or 10 seconds.
    pub fn ticks(&self, script: &Script) -> Result<u64> {
        match (self.description.ticks, script.last_tick()) {
            (None, Some(last)) if last > MAX_TICKS => Err(Error::Usage(format!(
                "the input goes on to tick {last}, past the limit of {MAX_TICKS}; say with \
                 --ticks how many to play"
            ))),
            (Some(ticks), _) | (None, Some(ticks)) => Ok(ticks),
            (None, None) => Ok((SECONDS_WITHOUT_INPUT * self.world.settings().rate).ceil() as u64),
        }
    }

    /// Whether the program is the sample game's.
    pub fn is_sample(&self) -> bool {
        self.is_sample
    }

    /// Where the program is, for messages.
    pub fn program_location(&self) -> &str {
        match self.is_sample {
            true => "the sample game",
            false => &self.program_file.location,
        }
    }

    /// The program as it was read or compiled.
    pub fn program_bytes(&self) -> &[u8] {
        &self.program_file.bytes
    }

    /// What the user should be told, though it stops nothing.
    pub fn notes(&self) -> &[String] {
        &self.notes
    }

    /// For opening a command's outputs, none of which can then replace a file of this run's.
    pub fn outputs(&self) -> Outputs {
        let mut description = self.description.clone();
        let mut outputs = Outputs::new(
            &description
                .project_file()
                .map(folder_of)
                .unwrap_or_default(),
        );
        outputs.protect(description.paths_mut());
        let paths = (self.description.map.iter().map(Path::new)).filter(|map| map.is_file());
        outputs.protect(paths.flat_map(entity_files));
        for folder in &self.folders {
            let entities = |map| Files::find_on_disk(folder, &format!("maps/{map}.ent"));
            outputs.protect(self.maps.iter().filter_map(entities));
        }
        outputs
    }
}
