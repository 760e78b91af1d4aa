//! A level as data, to be read without playing it.

use std::sync::Arc;

use crate::error::{Error, Result};
use crate::files::{Files, Unfindable};
use crate::formats::entity_text::Block;
use crate::formats::geometry::{self, Geometry};
use crate::game::Game;
use crate::level::assets::{Assets, External, LoadedMap};
use crate::world::World;

/// A level as its files give it, before any QuakeC has run.
#[derive(Clone, Debug)]
pub struct Map<'a> {
    level: Arc<LoadedMap>,
    files: &'a Files,
}

impl Map<'_> {
    /// Its name, such as `e1m1`.
    pub fn name(&self) -> &str {
        &self.level.name
    }

    /// The entity text that is spawned, with any `.ent` file and replacements applied.
    pub fn entities(&self) -> &[Block] {
        &self.level.entities
    }

    /// Where the entity text came from, for messages.
    pub fn entity_source(&self) -> &str {
        &self.level.entity_source
    }

    /// The name in the game of the `.ent` file that the entity text came from, if it did.
    pub fn entity_file(&self) -> Option<&str> {
        self.level.entity_file.as_deref()
    }

    /// Those of its `.bsp` and `.ent` files that the engine would not find, even when asked for the
    /// map in the letter case that its file has.
    pub fn unfindable_files(&self) -> Vec<Unfindable> {
        let level = format!("maps/{}.bsp", self.level.file_stem);
        let names = [&level].into_iter().chain(&self.level.entity_file);
        (names.filter_map(|name| self.files.unfindable(name.as_bytes()))).collect()
    }

    /// Its faces. They are read on the first call, since play does not need them, and then kept.
    pub fn geometry(&self) -> Result<Arc<Geometry>> {
        let read = || {
            let name = format!("maps/{}.bsp", self.level.name);
            let file = self.files.read(&name)?;
            let (bytes, location) =
                file.ok_or_else(|| Error::unreadable(&name, "there is no such file"))?;
            let geometry = geometry::parse(&bytes);
            Ok(Arc::new(
                geometry.map_err(|problem| Error::damaged(location, problem))?,
            ))
        };
        self.level.geometry.get_or_init(read).clone()
    }
}

impl Assets {
    /// Loads a level by name, with any `.ent` and `.vis` files that it has.
    pub fn map(&self, name: &str) -> Result<Map<'_>> {
        let external = External {
            entities: true,
            visibility: true,
        };
        Ok(Map {
            level: self.level(name, external)?,
            files: self.files(),
        })
    }
}

impl Game {
    /// Loads a level by name.
    pub fn map(&self, name: &str) -> Result<Map<'_>> {
        self.assets.map(name)
    }
}

impl World {
    /// The level that is being played, if there is one.
    pub fn map(&self) -> Option<Map<'_>> {
        self.has_level().then(|| Map {
            level: self.level.map.clone(),
            files: self.game.files(),
        })
    }
}
