//! Reading the files that a description names.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::Arc;

use qcvm_builtins::Engine;
use qcvm_world::{Assets, Files, Game, Save, Settings, text};

use super::binding::usual_engine;
use super::{START_MAP, Setup};
use crate::disk::{MAX_MEBIBYTES, folder_of, has_extension, is_source_list, read_within, shown};
use crate::error::{Error, Result};
use crate::run::description::Description;
use crate::run::input::{MAX_INPUT_MEBIBYTES, Script};
use crate::run::mode::Mode;
use crate::run::search_path::{PROGRAM, entity_files, no_folder, usual_source_folders};
use crate::run::{header, program, replacements};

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
        if (self.progs.as_ref()).is_some_and(|path| is_source_list(path)) {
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
}

impl Setup {
    /// `other` is a set-up of another build, whose levels this one shares if its folders are the same.
    pub(super) fn load(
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
            if is_source_list(path) {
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
