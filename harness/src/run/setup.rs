//! From a description to a game that can be played.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use qcvm_builtins::{Configuration, Engine, EngineRule};
use qcvm_vm::Program;
use qcvm_world::{Assets, Cvars, Event, EventKinds, Files, Game, Map, Save, Settings, World, text};

use super::description::Description;
use super::input::{MAX_INPUT_MEBIBYTES, Script};
use super::mode::Mode;
use super::opening::with_settings;
use super::program::{self, ProgramFile};
use super::runner::MAX_TICKS;
use super::search_path::{PROGRAM, entity_files, is_game_folder, no_folder, usual_source_folders};
use super::{header, replacements};
use crate::disk::{
    MAX_MEBIBYTES, Outputs, folder_of, has_extension, is_inside, read_within, shown,
};
use crate::error::{Error, Result};

/// The map that Quake itself starts a new game on.
pub(crate) const START_MAP: &str = "start";
const SECONDS_WITHOUT_INPUT: f64 = 10.0;
const MAX_CONFIG_MEBIBYTES: usize = 16;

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

impl Description {
    /// Reads the files that it names, and compiles its program if that is a `progs.src`.
    pub fn load(self) -> Result<Setup> {
        self.load_over(Self::default())
    }

    /// Loads this layer, over the header of any input file, over some defaults.
    pub fn load_over(self, defaults: Self) -> Result<Setup> {
        let mut merged = self.clone().over(defaults.clone());
        let mut script = None;
        if let Some(path) = merged.input.clone() {
            // It may be a pipe, so it is read only once.
            let bytes = read_within(merged.check_file(&path, &["input"])?, MAX_INPUT_MEBIBYTES)?;
            let mut header = header::read(&text::decode(&bytes), &path)?;
            header.input.clone_from(&self.input);
            merged = self.over(header.over(defaults));
            let slots = merged.settings().slot_count();
            script = Some(Script::parse(&bytes, &shown(&path), slots)?);
        }
        merged.adopt_working_folder()?;
        Setup::load(merged, script, None)
    }

    /// For looking at maps. The game's program is neither compiled nor loaded: the sample's stands in.
    pub fn load_maps(mut self) -> Result<Setup> {
        self.avoid_compiling()?;
        (self.provenance.needs_no_program, self.load) = (true, None);
        Setup::load(self, None, None)
    }

    /// The search path alone. Nothing is compiled, and no program is loaded.
    pub fn search_path(mut self) -> Result<Files> {
        self.avoid_compiling()?;
        Ok(self.files(&self.folders(self.progs.as_deref())?)?.0)
    }

    /// Has the project's folder stand for the one that a `progs.src` would be compiled into.
    fn avoid_compiling(&mut self) -> Result {
        self.adopt_working_folder()?;
        if (self.progs.as_ref()).is_some_and(|path| has_extension(path, &["src"])) {
            self.progs = Some(self.project_file().map_or(".".into(), folder_of));
        }
        Ok(())
    }

    /// Gives the names of the maps. One that is given by its path joins the search path, with any
    /// `.ent` file beside it.
    fn locate_maps(&self, files: &mut Files) -> Result<Vec<String>> {
        let mut paths = BTreeMap::new();
        let mut locate = |typed: &String| {
            let path = Path::new(typed);
            if !has_extension(path, &["bsp"]) || !(path.is_file() || path.is_absolute()) {
                return Ok(map_name(typed));
            }
            let name = map_name(&path.file_name().unwrap_or_default().to_string_lossy());
            if let Some(other) = paths.insert(name.to_ascii_lowercase(), shown(path)) {
                let problem = format!(
                    "{other} and {} have one name; play them one at a time",
                    shown(path)
                );
                return Err(Error::Usage(problem));
            }
            let level = read_within(self.check_file(path, &["bsp"])?, MAX_MEBIBYTES)?;
            let mut found = vec![(format!("maps/{name}.bsp"), level)];
            for entities in entity_files(path) {
                let file = entities.file_name().unwrap_or_default().to_string_lossy();
                let text = read_within(&entities, MAX_MEBIBYTES)?;
                found.push((format!("maps/{file}"), text));
            }
            let contents = (found.iter()).map(|(name, bytes)| (name.as_str(), bytes.as_slice()));
            files.add_memory(&shown(&folder_of(path)), contents);
            Ok(name)
        };
        self.map.iter().map(&mut locate).collect()
    }

    /// `borrowed` is another engine, and the rules in which the game follows that one.
    fn bind(
        &self,
        program: Program,
        assets: Assets,
        borrowed: (Engine, &[&EngineRule]),
    ) -> Result<(Engine, Game)> {
        let engine = self.engine.unwrap_or_else(|| usual_engine(&program));
        if let Some(refusal) = engine.profile().program_refusal(&program) {
            let runs_it = |other: &&Engine| other.profile().program_refusal(&program).is_none();
            let other = Engine::ALL.iter().find(runs_it);
            let advice = other.map(|other| format!(", or use --engine {other}"));
            return Err(Error::Usage(refusal + &advice.unwrap_or_default()));
        }
        let mut configuration = Configuration::new(engine);
        configuration.hidden.clone_from(&self.without);
        let rebound = (self.builtin.iter()).try_for_each(|binding| configuration.rebind(binding));
        let game = rebound
            .and_then(|()| configuration.build_with_rules(program, assets, borrowed.0, borrowed.1));
        Ok((
            engine,
            game.map_err(|error| Error::Usage(error.to_string()))?,
        ))
    }

    /// A world with the configs run and the cvars set.
    fn first_world(&self, game: Game, notes: &mut Vec<String>) -> Result<World> {
        let mut world = World::new(Arc::new(game), self.settings())?;
        set_cvars(&mut world, &self.provenance.cvars_first, notes)?;
        for path in &self.exec {
            let name = path.to_string_lossy();
            let in_game = (!path.exists()).then(|| world.game().files().read(&name));
            let contents = match in_game.transpose()?.flatten() {
                Some((contents, _)) => contents,
                None => read_within(self.check_file(path, &[])?, MAX_CONFIG_MEBIBYTES)?,
            };
            world.keep_events(EventKinds::STORY);
            world.run_config(&contents)?;
            notes.extend(world.take_events().into_iter().filter_map(|event| {
                let said = match event {
                    Event::Warning(warning) => warning.to_string(),
                    Event::Console(line) => text::readable(&line),
                    _ => return None,
                };
                Some(format!("{}: {}", shown(path), said.trim_end()))
            }));
            world.keep_events(EventKinds::empty());
        }
        set_cvars(&mut world, &self.cvars(), notes)?;
        Ok(world)
    }
}

/// The default, unless only the extended engine can run the program.
fn usual_engine(program: &Program) -> Engine {
    match Engine::default().profile().program_refusal(program) {
        Some(_) => Engine::Extended,
        None => Engine::default(),
    }
}

fn set_cvars(
    world: &mut World,
    cvars: &BTreeMap<String, String>,
    notes: &mut Vec<String>,
) -> Result {
    for (name, value) in cvars {
        if Cvars::is_numeric(name) && value.trim_start().starts_with(char::is_alphabetic) {
            let value = text::name(value.as_bytes());
            return Err(Error::Usage(format!(
                "the cvar `{name}` takes a number, and the engine would read `{value}` as 0"
            )));
        }
        if world.cvars().value(name.as_bytes()).is_none()
            && world.game().autocvar(name.as_bytes()).is_none()
        {
            notes.push(format!(
                "the server has no cvar `{}`, so only the game can read it{}",
                text::name(name.as_bytes()),
                text::suggestion(name, world.cvars().names())
            ));
        }
        world.define_cvar(name, value.as_bytes());
    }
    Ok(())
}

impl Setup {
    /// `other` is a set-up of another build, whose levels this one shares if its folders are the same.
    fn load(
        description: Description,
        script: Option<Script>,
        other: Option<&Self>,
    ) -> Result<Self> {
        let (given, mut notes) = (&description, Vec::new());
        if let Some(missing) = given.source.iter().find(|path| !path.is_dir()) {
            return Err(no_folder("--source", missing));
        }
        let (mut progs, mut source_folders) = (given.progs.clone(), given.source.clone());
        let mut compiled = None;
        if let Some(path) = progs.as_mut().filter(|path| !path.is_dir()) {
            given.check_file(path, &["dat", "src", "pak", "pk3"])?;
            if has_extension(path, &["src"]) {
                source_folders.push(folder_of(path));
                *path = compiled
                    .insert(given.compile(path, &mut notes)?)
                    .path
                    .clone();
            }
        }
        let folders = given.folders(progs.as_deref())?;
        let (mut files, is_sample) = given.files(&folders)?;
        let path = progs.as_deref().filter(|path| !path.is_dir());
        let (mut program, mut program_file) = match compiled {
            Some(compiled) => program::of_compiler(compiled, &mut notes)?,
            None if given.provenance.needs_no_program => program::sample()?,
            None => program::load(path, &files, &folders, &mut notes)?,
        };
        if given.engine.is_none() && usual_engine(&program) != Engine::default() {
            // That engine has its own order, in which another program may win.
            files.follow(usual_engine(&program).profile().search);
            if path.is_none() && files.copies(PROGRAM).first() != Some(&program_file.location) {
                notes.clear();
                (program, program_file) = program::load(path, &files, &folders, &mut notes)?;
            }
        }
        let homes = path.map_or(folders.clone(), |path| vec![folder_of(path)]);
        for home in homes.into_iter().rev() {
            let nested = usual_source_folders().filter_map(|name| Files::find_on_disk(&home, name));
            source_folders.extend([home.clone()].into_iter().chain(nested));
        }

        let save = (given.load.as_ref()).map(|path| read_save(given.check_file(path, &["sav"])?));
        let (save, mut maps) = (save.transpose()?, given.locate_maps(&mut files)?);
        match (maps.as_slice(), &save) {
            ([], Some(save)) => maps.push(save.map().to_owned()),
            ([], None) => maps.push(default_map(&files, is_sample)),
            ([_, _, ..], _) if save.is_some() || given.ent.is_some() => {
                let problem = "--ent and --load are for one map; give only one";
                return Err(Error::Usage(problem.into()));
            }
            ([map], Some(save)) if !save.map().eq_ignore_ascii_case(map) => {
                let [saved, given] = [save.map(), map].map(|name| text::name(name.as_bytes()));
                return Err(Error::Usage(format!(
                    "the game was saved on `{saved}`, not `{given}`; leave out --map"
                )));
            }
            _ => {}
        }
        let mut assets = Assets::from(files);
        if let Some(other) = other.filter(|other| other.folders == folders) {
            assets = other.game().assets().clone();
        } else {
            if let Some(path) = &given.ent {
                let text = read_within(given.check_file(path, &["ent", "map"])?, MAX_MEBIBYTES)?;
                assets.override_entities(&maps[0], &shown(path), text);
            }
            if let Some(path) = &given.replace {
                let path = given.check_file(path, &[])?;
                notes.extend(replacements::apply(path, &program, &maps, &mut assets)?);
            }
        }
        let (engine, mut game) = given.bind(program, assets, Default::default())?;
        let hidden = path
            .is_none()
            .then(|| game.files().unfindable(PROGRAM.as_bytes()));
        notes.extend((hidden.flatten()).map(|file| format!("the engine would not find {file}")));
        let unopened = game.files().unopened_archives();
        notes.extend(
            unopened
                .iter()
                .map(|archive| format!("the engine passes over {archive}")),
        );
        let all_maps = given.all_maps.then(|| all_maps(&game, &mut notes));
        if let Some(save) = save {
            if given.cvars().contains_key("skill") {
                notes.push("a saved game keeps the skill that it was saved on".into());
            }
            game.resume_from(save);
        }
        let world = given.first_world(game, &mut notes)?;
        let is_at_start = is_sample && given.load.is_none() && maps[0] == qcvm_sample::MAP;
        let script = script.or_else(|| sample_walk(world.settings()).filter(|_| is_at_start));
        Ok(Self {
            script: Arc::new(script.unwrap_or_default()),
            program_file: Arc::new(program_file),
            description,
            world,
            engine,
            maps,
            all_maps,
            is_sample,
            notes,
            folders,
            source_folders,
        })
    }

    /// The same run of another build: a `progs.dat`, a game folder or a `progs.src`.
    pub fn with_program(&self, progs: &Path) -> Result<Self> {
        let mut description = self.description.clone();
        description.provenance.untyped.remove(progs);
        description.progs = Some(progs.to_owned());
        let script = (description.input.is_some()).then(|| self.script().clone());
        Self::load(description, script, Some(self))
    }

    /// If this is only a copy of a program, the same with the maps and models of another build.
    /// It is such a copy if its folder holds no game, and is inside the other's or has no maps below it.
    pub fn with_missing_files_of(&self, other: &Self) -> Result<Self> {
        let home = folder_of(self.program_location().as_ref());
        let is_copy = self.folders != other.folders
            && Path::new(self.program_location()).is_file()
            && !(other.is_sample || is_game_folder(&home))
            && (other.folders.iter().any(|folder| is_inside(&home, folder))
                || self.game().files().map_names().is_empty());
        if !is_copy {
            return Ok(self.clone());
        }
        let joined = Self {
            program_file: self.program_file.clone(),
            source_folders: self.source_folders.clone(),
            ..other.clone()
        };
        joined.bound_again(self.description.clone(), other, &[])
    }

    /// The same run of the same program in another engine.
    pub fn with_engine(&self, engine: Engine) -> Result<Self> {
        let mut description = self.description.clone();
        description.engine = Some(engine);
        match engine == self.engine {
            true => Ok(Self {
                description,
                ..self.clone()
            }),
            false => self.bound_again(description, self, &[]),
        }
    }

    /// The same run, following the engine of `other` in some of the rules that part them.
    pub(crate) fn with_rules(&self, other: &Self, rules: &[&EngineRule]) -> Result<Self> {
        self.bound_again(self.description.clone(), other, rules)
    }

    fn bound_again(
        &self,
        description: Description,
        other: &Self,
        rules: &[&EngineRule],
    ) -> Result<Self> {
        let (program, assets) = (self.program_file.load_with_lines()?, self.game().assets());
        let (engine, mut game) =
            description.bind(program, assets.clone(), (other.engine, rules))?;
        // The other has its levels loaded already.
        if game.profile().search == other.game().profile().search {
            game.assets_mut().clone_from(other.game().assets());
        }
        if let Some(path) = &description.load {
            game.resume_from(read_save(description.check_file(path, &["sav"])?)?);
        }
        let mut world = description.first_world(game, &mut Vec::new())?;
        rules
            .iter()
            .for_each(|rule| rule.apply_to_world(&mut world));
        Ok(Self {
            description,
            world,
            engine,
            ..self.clone()
        })
    }

    /// The same run of the program as it is now, compiled or read again.
    pub(crate) fn reloaded(&self) -> Result<Self> {
        Self::load(
            self.description.clone(),
            Some(self.script().clone()),
            Some(self),
        )
    }

    /// The same game, begun with another first world, on a map or from a save.
    pub(crate) fn opening_with(&self, world: World, map: &str, save: Option<&Path>) -> Self {
        let mut description = self.description.clone();
        description.load = save.map(Path::to_owned);
        description.ent.take_if(|_| map != self.map());
        Self {
            description,
            world,
            maps: vec![map.to_owned()],
            ..self.clone()
        }
    }

    /// The same game, begun on another map.
    pub fn on_map(&self, map: &str) -> Self {
        self.opening_with(self.world(), map, None)
    }

    /// The level that a world is on, to be played afresh with its settings and cvars and no input.
    pub(crate) fn of_level(&self, world: &World) -> Result<Self> {
        let description = Description {
            rate: Some(world.settings().rate),
            // This keeps a check to the mode that the cvars give.
            skill: Some(world.cvars().value(b"skill").unwrap_or_default() as u8),
            ..Description::default()
        };
        Ok(Self {
            description,
            world: with_settings(world, *world.settings())?,
            maps: vec![world.map_name().to_owned()],
            ..self.clone()
        })
    }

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
        (self.description.progs.as_ref()).is_some_and(|path| has_extension(path, &["src"]))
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

/// A mod that has levels of its own means those. One that has none is played on all the others.
fn all_maps(game: &Game, notes: &mut Vec<String>) -> Vec<String> {
    let (own, all) = (game.files().mod_map_names(), game.files().map_names());
    let is_model =
        |name: &String| (game.map(name)).is_ok_and(|map| Mode::offered_by(&map).is_empty());
    if own.len() == all.len() || own.iter().all(is_model) {
        return all;
    }
    notes.push(format!(
        "--all-maps means the mod's own {}, and leaves out the {} that it has no file for; name any \
         of those with --map",
        own.len(),
        all.len() - own.len()
    ));
    own
}

/// A game with no `start` but only one map can only mean that one.
fn default_map(files: &Files, is_sample: bool) -> String {
    if is_sample {
        return qcvm_sample::MAP.into();
    } else if !files.contains(format!("maps/{START_MAP}.bsp").as_bytes())
        && let [only] = files.map_names().as_slice()
    {
        return only.clone();
    }
    START_MAP.into()
}

/// It is timed for the default rate.
fn sample_walk(settings: &Settings) -> Option<Script> {
    let walk = qcvm_sample::WALK.as_bytes();
    let parse = || Script::parse(walk, "the sample's walk", settings.players).ok();
    (settings.rate == Settings::default().rate).then(parse)?
}

pub(crate) fn read_save(path: &Path) -> Result<Save> {
    Ok(Save::parse(
        &read_within(path, MAX_MEBIBYTES)?,
        &shown(path),
    )?)
}

/// The name that the game will know a map by: `e1m1` for `E1M1`, `e1m1.bsp` or `maps\e1m1.bsp`.
pub(crate) fn map_name(typed: &str) -> String {
    let name = typed.to_ascii_lowercase().replace('\\', "/");
    let name = name.trim_start_matches("./");
    let name = name.strip_suffix(".bsp").unwrap_or(name);
    name.strip_prefix("maps/").unwrap_or(name).to_owned()
}
