//! From the paths that a user gives to a game that can be played.

use std::path::{Path, PathBuf};
use std::sync::Arc;

use qcvm_builtins::{Configuration, Engine};
use qcvm_vm::Program;
use qcvm_world::{Files, Game, Save, Settings, text};

use crate::error::{Error, Result, shown};
use crate::formats::replacements;
use crate::input::Script;
use crate::reading::{MOST_MEBIBYTES, read_within};

const BASE_GAME: &str = "id1";
/// The map that Quake itself starts a new game on.
const DEFAULT_MAP: &str = "start";

/// Where a game's files are. With nothing set, it is the sample game.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Sources {
    /// A `progs.dat`, or a game folder that has one, loose or in an archive.
    pub game: Option<PathBuf>,
    /// The folder that holds `id1`. Without it, files are looked for beside the program, and then
    /// in the `id1` next to that folder.
    pub base_directory: Option<PathBuf>,
    /// Game folders to put on top, each under the base directory or a path of its own.
    pub game_directories: Vec<PathBuf>,
    /// A map's name, or the path of a `.bsp`.
    pub map: Option<String>,
    /// A saved game to go on from, which names its own map.
    pub save_file: Option<PathBuf>,
    /// Entity text to use for that map.
    pub entity_file: Option<PathBuf>,
    /// A table of classnames to substitute in every level.
    pub replacement_file: Option<PathBuf>,
    /// Where to look for `.qc` files, before looking beside the program and in its `src`.
    pub source_directories: Vec<PathBuf>,
    /// Whose builtins and limits the game gets. Without one it is QuakeSpasm, or the extended
    /// engine for a program with extended opcodes.
    pub engine: Option<Engine>,
    /// Extensions that the extended engine denies having.
    pub hidden_extensions: Vec<String>,
    /// Builtin numbers to give another meaning, each as `NUMBER=NAME`.
    pub rebindings: Vec<String>,
}

/// A game, ready for [`qcvm_world::World::new`].
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Setup {
    /// The program with its builtins and files.
    pub game: Arc<Game>,
    /// Whose builtins it has.
    pub engine: Engine,
    /// The name of the map to start on.
    pub map: String,
    /// Whether the program is the sample game's.
    pub is_sample: bool,
    /// Whether starting on that map goes on from a saved game.
    pub is_resumed: bool,
    /// What the user should be told, though it stops nothing.
    pub notes: Vec<String>,
    pub(crate) source_folders: Vec<PathBuf>,
    pub(crate) save_file: Option<PathBuf>,
}

impl Setup {
    /// What the players do when the user has not said: nothing, except that the sample game has a
    /// walk through its level, which is timed for the default rate.
    pub fn default_script(&self, settings: &Settings) -> Script {
        let walks = self.is_sample
            && !self.is_resumed
            && self.map == qcvm_sample::MAP
            && settings.rate == Settings::default().rate;
        let walk = walks.then(|| {
            Script::parse(
                qcvm_sample::WALK.as_bytes(),
                "the sample's walk",
                settings.players,
            )
        });
        walk.and_then(Result::ok).unwrap_or_default()
    }
}

/// A file's contents, and its location for messages.
type Contents = (Vec<u8>, String);

impl Sources {
    /// The search path alone, with no program loaded.
    pub fn search_path(&self) -> Result<Files> {
        Ok(self.files()?.0)
    }

    /// Also says whether the sample game stands in for a missing program.
    fn files(&self) -> Result<(Files, bool)> {
        let mut files = Files::default();
        for folder in self.folders()? {
            files.add_folder(&folder)?;
        }
        let is_sample = self.game.is_none() && !files.contains(b"progs.dat");
        if is_sample {
            files.add_memory("the sample game", qcvm_sample::FILES.iter().copied());
        }
        Ok((files, is_sample))
    }

    /// Finds and loads the program, and puts the search path together.
    pub fn load(&self) -> Result<Setup> {
        let (mut files, is_sample) = self.files()?;
        let mut notes = Vec::new();
        let program = self.load_program(&files, &mut notes)?;
        let save = self.save_file.as_deref().map(read_save).transpose()?;
        let map = match (&self.map, &save) {
            (Some(map), _) => locate_map(map, &mut files)?,
            (None, Some(save)) => save.map().to_owned(),
            (None, None) if is_sample => qcvm_sample::MAP.to_owned(),
            (None, None) => DEFAULT_MAP.to_owned(),
        };
        if let Some(save) = save.as_ref().filter(|save| save.map() != map) {
            let [saved, given] = [save.map(), &map].map(|name| text::name(name.as_bytes()));
            return Err(Error::Usage(format!(
                "the game was saved on `{saved}`, not `{given}`; leave out --map"
            )));
        }
        let engine = self.engine_for(&program)?;
        let mut game = self.bind(engine, program, files)?;
        if let Some(path) = &self.entity_file {
            game.assets_mut()
                .override_entities(&map, &shown(path), read(path)?.0);
        }
        if let Some(path) = &self.replacement_file {
            notes.extend(replacements::apply(path, &mut game)?);
        }
        if let Some(save) = save {
            game.resume_from(save);
        }
        Ok(Setup {
            is_resumed: self.save_file.is_some(),
            game: Arc::new(game),
            engine,
            map,
            is_sample,
            notes,
            source_folders: self.source_folders()?,
            save_file: self.save_file.clone(),
        })
    }

    fn source_folders(&self) -> Result<Vec<PathBuf>> {
        if let Some(missing) = self.source_directories.iter().find(|path| !path.is_dir()) {
            return Err(no_folder("--source", missing));
        }
        let homes = match self.program_file() {
            Some(file) => vec![folder_of(file)],
            None => self.folders()?,
        };
        let mut folders = self.source_directories.clone();
        for home in homes.into_iter().rev() {
            let nested = Files::find_on_disk(&home, "src");
            folders.extend([home].into_iter().chain(nested));
        }
        Ok(folders)
    }

    fn engine_for(&self, program: &Program) -> Result<Engine> {
        match self.engine {
            None if program.is_extended() => Ok(Engine::Extended),
            Some(engine)
                if !engine.profile().rules.runs_extended_opcodes && program.is_extended() =>
            {
                Err(Error::Usage(format!(
                    "the program has FTE's extended opcodes, which the `{engine}` engine cannot run; \
                 use --engine extended, or compile it for the standard target"
                )))
            }
            chosen => Ok(chosen.unwrap_or_default()),
        }
    }

    fn bind(&self, engine: Engine, program: Program, files: Files) -> Result<Game> {
        let mut configuration = Configuration::new(engine);
        configuration.hidden.clone_from(&self.hidden_extensions);
        let rebound = self
            .rebindings
            .iter()
            .try_for_each(|rebinding| configuration.rebind(rebinding));
        let game = rebound.and_then(|()| configuration.build(program, files));
        game.map_err(|error| Error::Usage(error.to_string()))
    }

    fn program_file(&self) -> Option<&Path> {
        self.game.as_deref().filter(|path| !path.is_dir())
    }

    /// Lowest first.
    fn folders(&self) -> Result<Vec<PathBuf>> {
        let home = match self.program_file() {
            Some(file) => Some(folder_of(file)),
            None => self.game.clone(),
        };
        let base = match &self.base_directory {
            Some(base) if !base.is_dir() => return Err(no_folder("--basedir", base)),
            Some(base) => Some(base.clone()),
            None => home.as_deref().map(folder_of),
        };
        let under_base =
            |name: &str| Files::find_on_disk(base.as_deref()?, name).filter(|path| path.is_dir());
        let mut folders = Vec::from_iter(under_base(BASE_GAME));
        // A program given beside a base directory is only a program: its folder may hold anything.
        folders.extend(
            home.filter(|_| self.base_directory.is_none() || self.program_file().is_none()),
        );
        for directory in &self.game_directories {
            let nested = directory
                .to_str()
                .filter(|_| directory.is_relative())
                .and_then(under_base);
            let own = Some(directory.clone()).filter(|path| path.is_dir());
            folders.push(
                nested
                    .or(own)
                    .ok_or_else(|| no_folder("--game", directory))?,
            );
        }
        if let Some(base) = self.base_directory.as_ref().filter(|_| folders.is_empty()) {
            return Err(Error::Usage(format!(
                "{} has no `{BASE_GAME}` folder; --basedir names the folder above the game folders",
                shown(base)
            )));
        }
        folders.dedup_by_key(|folder| folder.canonicalize().ok());
        Ok(folders)
    }

    fn load_program(&self, files: &Files, notes: &mut Vec<String>) -> Result<Program> {
        let (program, lines) = match self.program_file() {
            Some(path) => (
                read(path)?,
                beside(path, "lno").map(|path| read(&path)).transpose(),
            ),
            None => {
                let missing = || {
                    Error::Usage(format!(
                        "cannot find progs.dat in:\n  {}",
                        files.places().join("\n  ")
                    ))
                };
                (
                    files.read("progs.dat")?.ok_or_else(missing)?,
                    files.read("progs.lno").map_err(Error::from),
                )
            }
        };
        let (bytes, file) = program;
        let mut program = Program::load(&bytes).map_err(|cause| Error::Program { file, cause })?;
        let problem = match lines {
            Ok(Some((bytes, file))) => {
                (program.load_lines(&bytes).err()).map(|cause| format!("{file}: {cause}"))
            }
            other => other.err().map(|error| error.to_string()),
        };
        notes.extend(problem.map(|problem| format!("{problem}, so there will be no line numbers")));
        Ok(program)
    }
}

fn read(path: &Path) -> Result<Contents> {
    Ok((read_within(path, MOST_MEBIBYTES)?, shown(path)))
}

pub(crate) fn read_save(path: &Path) -> Result<Save> {
    let (bytes, label) = read(path)?;
    Ok(Save::parse(&bytes, &label)?)
}

/// The file with the same name and another extension, in any letter case.
fn beside(path: &Path, extension: &str) -> Option<PathBuf> {
    Files::find_on_disk(
        &folder_of(path),
        path.with_extension(extension).file_name()?.to_str()?,
    )
    .filter(|path| path.is_file())
}

/// The folder that holds a path, even one such as `progs.dat` or `..`.
fn folder_of(path: &Path) -> PathBuf {
    match path.parent().filter(|_| path.file_name().is_some()) {
        Some(parent) if parent.as_os_str().is_empty() => ".".into(),
        Some(parent) => parent.to_owned(),
        None => path.join(".."),
    }
}

fn no_folder(option: &str, path: &Path) -> Error {
    Error::Usage(format!("{option} {}: there is no such folder", shown(path)))
}

/// The name that the game will know a map by: `e1m1` for `E1M1`, `e1m1.bsp` or `maps\e1m1.bsp`.
pub(crate) fn map_name(typed: &str) -> String {
    let name = typed.to_ascii_lowercase().replace('\\', "/");
    let name = name.trim_start_matches("./");
    let name = name.strip_suffix(".bsp").unwrap_or(name);
    name.strip_prefix("maps/").unwrap_or(name).to_owned()
}

/// Gives the map's name. A map given by its path joins the search path, with any `.ent` file
/// beside it.
fn locate_map(map: &str, files: &mut Files) -> Result<String> {
    let (name, path) = (map_name(map), Path::new(map));
    let has_extension = map.to_ascii_lowercase().ends_with(".bsp");
    if has_extension && path.is_file() {
        let name = name.rsplit('/').next().unwrap_or(&name);
        let mut found = vec![(format!("maps/{name}.bsp"), Files::read_from_disk(path)?)];
        if let Some(entities) = beside(path, "ent") {
            found.push((
                format!("maps/{name}.ent"),
                Files::read_from_disk(&entities)?,
            ));
        }
        let contents = found
            .iter()
            .map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
        files.add_memory(&shown(&folder_of(path)), contents);
        return Ok(name.to_owned());
    }
    if has_extension && path.is_absolute() {
        read(path)?;
    }
    Ok(name)
}
