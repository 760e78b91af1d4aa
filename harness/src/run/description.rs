//! What a run is, and how two layers of that merge.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use merge::Merge;
use qcvm_builtins::Engine;
use qcvm_world::Settings;
use qcvm_world::number::read_float;
use serde::{Deserialize, Deserializer, Serialize, de};

use super::compile::Compiler;
use super::layer::keep_higher;
use super::mode::MODE_CVARS;
use crate::disk::{check_named_file, folder_of, has_extension};
use crate::error::Result;

/// A game, and how to play it. Each key is the option of the same name, and an empty one leaves the
/// choice to a lower layer, or to the default. With nothing set, it is the sample game.
#[derive(Clone, Debug, Default, PartialEq, Merge, Serialize, Deserialize)]
#[merge(strategy = keep_higher)]
#[serde(default, rename_all = "kebab-case")]
pub struct Description {
    /// A `progs.dat`, a game folder that has one, or a `progs.src` to compile.
    pub progs: Option<PathBuf>,
    /// Whether the program is the sample's, even if the folders have another. No file can set it.
    #[serde(skip)]
    pub sample: bool,
    /// The folder that holds `id1`. Without it, that is the folder above the game's.
    pub basedir: Option<PathBuf>,
    /// Game folders to put on top, each under the base directory or a path of its own.
    pub game: Vec<PathBuf>,
    /// Where to look for `.qc` files, before looking beside the program and in its `src`.
    pub source: Vec<PathBuf>,
    /// Names of maps, or paths of `.bsp` files. What plays one map plays the first.
    pub map: Vec<String>,
    /// Whether what plays several maps plays all that there are.
    pub all_maps: bool,
    /// A saved game to go on from, which names its own map.
    pub load: Option<PathBuf>,
    /// Entity text to use for the first map.
    pub ent: Option<PathBuf>,
    /// A table of classnames to substitute in every level.
    pub replace: Option<PathBuf>,
    /// Configs to run before the level spawns, on disk or in the game.
    pub exec: Vec<PathBuf>,
    /// What the players do. Its header is a layer too, just below the highest.
    pub input: Option<PathBuf>,
    /// How many ticks to play.
    pub ticks: Option<u64>,
    /// Ticks in a second of game time.
    pub rate: Option<f64>,
    /// The first state of the random number generator.
    pub seed: Option<u32>,
    /// How many players join at the start.
    pub players: Option<usize>,
    /// How many can be present at once, if that is more.
    pub slots: Option<usize>,
    /// Cvars to set after the configs.
    #[merge(strategy = keep_higher_cvars)]
    pub set: BTreeMap<String, String>,
    /// Short for `skill` in `set`.
    #[serde(deserialize_with = "skill")]
    pub skill: Option<u8>,
    /// Short for `coop` in `set`.
    pub coop: Option<u8>,
    /// Short for `deathmatch` in `set`.
    pub deathmatch: Option<u8>,
    /// Whose builtins and limits the game gets. Without one it is QuakeSpasm, or the extended
    /// engine for a program with extended opcodes.
    #[serde(with = "engine_name")]
    pub engine: Option<Engine>,
    /// Extensions that the extended engine denies having.
    pub without: Vec<String>,
    /// Builtin numbers to give another meaning, each as `NUMBER=NAME`.
    pub builtin: Vec<String>,
    /// How many statements one call from the engine may run, or 0 for no limit.
    pub max_statements: Option<u64>,
    /// What compiles a `progs.src`, and how. No file can set it, since it is a program to run.
    #[serde(skip)]
    pub compiler: Compiler,
    /// What merging has to remember. Leave it at its default.
    #[serde(skip)]
    #[merge(strategy = Provenance::merge)]
    pub provenance: Provenance,
}

/// Which layers a [`Description`]'s values came from, where that matters.
#[derive(Clone, Debug, Default, PartialEq, Merge)]
#[merge(strategy = keep_higher)]
pub struct Provenance {
    /// The `qcvm.toml` that applies.
    pub(super) project_file: Option<PathBuf>,
    /// Where to look for a game if none is named.
    pub(super) working_folder: Option<PathBuf>,
    /// Each path that the user did not type, with the folder of the file that named it.
    #[merge(strategy = Extend::extend)]
    pub(super) untyped: BTreeMap<PathBuf, PathBuf>,
    /// A lower layer's game folders, which go below the game that a higher one names.
    pub(super) games_below: Vec<PathBuf>,
    /// A lower layer's cvars, which are set before the configs that a higher one names.
    #[merge(strategy = keep_higher_cvars)]
    pub(super) cvars_first: BTreeMap<String, String>,
    /// Whether only the game's files are wanted.
    pub(super) needs_no_program: bool,
    /// Whether skill, coop and deathmatch are only the project's defaults for every command.
    #[merge(skip)]
    pub(super) is_mode_general: bool,
}

fn skill<'de, D: Deserializer<'de>>(value: D) -> std::result::Result<Option<u8>, D::Error> {
    match Option::deserialize(value)? {
        Some(skill @ 4..) => Err(de::Error::custom(format!("`skill` is 0 to 3, not {skill}"))),
        skill => Ok(skill),
    }
}

mod engine_name {
    use qcvm_builtins::Engine;
    use serde::{Deserialize, Deserializer, Serialize, Serializer, de};

    pub fn serialize<S: Serializer>(engine: &Option<Engine>, to: S) -> Result<S::Ok, S::Error> {
        engine.map(|engine| engine.to_string()).serialize(to)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(name: D) -> Result<Option<Engine>, D::Error> {
        let engine = Option::<String>::deserialize(name)?.map(|name| name.parse());
        engine.transpose().map_err(de::Error::custom)
    }
}

fn keep_higher_cvars(higher: &mut BTreeMap<String, String>, lower: BTreeMap<String, String>) {
    for (name, value) in lower {
        higher.entry(name).or_insert(value);
    }
}

impl Description {
    /// Fills in from a lower layer whatever this one leaves open. What would cancel a choice of
    /// this layer's is left out.
    pub fn over(mut self, mut lower: Self) -> Self {
        let is_mode_general = !self.fixes_mode() && !lower.fixes_mode();
        (self.set, lower.set) = (self.cvars(), lower.cvars());
        (lower.skill, lower.coop, lower.deathmatch) = (None, None, None);
        if self.all_maps || !self.map.is_empty() || self.load.is_some() {
            // Entity text belongs to the map that was named with it.
            let is_same_map = self.map.len() == 1 && lower.map.is_empty() || self.map == lower.map;
            if self.all_maps || !is_same_map {
                lower.ent = None;
            }
            (lower.map, lower.all_maps, lower.load) = (Vec::new(), false, None);
        }
        if self.input.is_some() && self.input != lower.input {
            lower.ticks = None;
        }
        // The engine turns deathmatch off for coop.
        let is_on = |name| (self.set.get(name)).is_some_and(|on| read_float(on.as_bytes()) != 0.0);
        if is_on("deathmatch") {
            lower.set.remove("coop");
        }
        if !self.exec.is_empty() {
            lower.provenance.cvars_first.append(&mut lower.set);
        }
        if self.progs.is_some() && self.game.is_empty() {
            lower.provenance.games_below.append(&mut lower.game);
        }
        for path in self.paths_mut() {
            lower.provenance.untyped.remove(path);
        }
        self.merge(lower);
        self.provenance.is_mode_general = is_mode_general;
        self
    }

    /// Every cvar that it sets after the configs, short forms included.
    pub fn cvars(&self) -> BTreeMap<String, String> {
        let short = MODE_CVARS
            .into_iter()
            .zip([self.skill, self.coop, self.deathmatch]);
        let short = short.filter_map(|(name, value)| Some((name.into(), value?.to_string())));
        short.chain(self.set.clone()).collect()
    }

    /// Whether it asks for one skill, coop or deathmatch, so that a search should try no other.
    pub fn fixes_mode(&self) -> bool {
        let sets_mode = (self.cvars().keys()).any(|name| MODE_CVARS.contains(&name.as_str()));
        self.load.is_some() || sets_mode && !self.provenance.is_mode_general
    }

    /// What a world of it is made with.
    pub fn settings(&self) -> Settings {
        let usual = Settings::default();
        Settings {
            rate: self.rate.unwrap_or(usual.rate),
            seed: self.seed.unwrap_or(usual.seed),
            players: self.players.unwrap_or(usual.players),
            slots: self.slots.unwrap_or(usual.slots),
            max_statements: self.max_statements,
            ..usual
        }
    }

    /// The `qcvm.toml` that applies, if one does.
    pub fn project_file(&self) -> Option<&Path> {
        self.provenance.project_file.as_deref()
    }

    pub(super) fn paths_mut(&mut self) -> impl Iterator<Item = &mut PathBuf> {
        let single = [
            &mut self.progs,
            &mut self.basedir,
            &mut self.load,
            &mut self.ent,
            &mut self.replace,
            &mut self.input,
        ];
        let lists = [&mut self.game, &mut self.source, &mut self.exec];
        (single.into_iter().flatten()).chain(lists.into_iter().flatten())
    }

    /// The files and folders that it names, without the base directory, which holds every game.
    pub fn named_paths(mut self) -> Vec<PathBuf> {
        self.basedir = None;
        let maps = self.map.iter().map(PathBuf::from);
        let mut paths = Vec::from_iter(maps.filter(|path| has_extension(path, &["bsp"])));
        paths.extend(self.paths_mut().map(std::mem::take));
        paths
    }

    /// Has its paths start at the folder of the file that it came from, and notes that they did.
    pub(super) fn found_in(mut self, file: &Path) -> Self {
        let folder = folder_of(file);
        let resolve = |path: &Path| folder.join(path.to_string_lossy().replace('\\', "/"));
        // These can also be names: of a map, of a folder under the base directory, or in the game.
        let names = [self.game.clone(), self.exec.clone()].concat();
        let mut untyped = BTreeMap::new();
        for path in self.paths_mut() {
            if resolve(path).exists() || !names.contains(path) {
                *path = resolve(path);
            }
            untyped.insert(path.clone(), folder.clone());
        }
        for map in &mut self.map {
            if resolve(map.as_ref()).is_file() {
                *map = resolve(map.as_ref()).to_string_lossy().into();
            }
            untyped.insert(map.as_str().into(), folder.clone());
        }
        self.provenance.untyped = untyped;
        self
    }

    /// Checks that one of its paths, if a file named it, leads where such a file may look.
    pub(super) fn check_file<'a>(&self, path: &'a Path, extensions: &[&str]) -> Result<&'a Path> {
        if let Some(folder) = self.provenance.untyped.get(path) {
            check_named_file(path, folder, extensions)?;
        }
        Ok(path)
    }
}
