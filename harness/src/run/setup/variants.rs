//! A set-up made from another, with a different build, engine or level.

use std::path::Path;

use qcvm_builtins::{Engine, EngineRule};
use qcvm_world::World;

use super::{Setup, read_save};
use crate::disk::{folder_of, is_inside};
use crate::error::Result;
use crate::run::description::Description;
use crate::run::opening::with_settings;
use crate::run::search_path::is_game_folder;

impl Setup {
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
}
