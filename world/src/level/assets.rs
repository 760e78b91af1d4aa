//! Levels and models, loaded from the search path and kept for the next time that they are wanted.
//!
//! Keeping them changes no result: it is why a restart, or a thousand tests, read each file once.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError, Weak};

use hashbrown::HashMap;

use crate::collision::{Bounds, Brush, Hulls, NodeBudget};
use crate::error::{Error, ErrorKind, Result};
use crate::files::{Files, FoundFile, SearchRules};
use crate::formats::bsp;
use crate::formats::entity_text::{self, Block};
use crate::formats::geometry::Geometry;
use crate::formats::{model, vis};
use crate::level::visibility::Visibility;
use crate::text;

/// How many levels stay loaded though no world holds them: enough to go back and forth in a hub.
const MAX_RECENT_LEVELS: usize = 3;
const MAX_CACHED_BYTES: usize = 1 << 28;
/// Few enough to list in a message.
const FEW_MAPS: usize = 8;
/// For a model that is missing, or that the engine does not measure.
pub(crate) const STANDARD_BOX: Bounds = Bounds::cube(16.0);

/// The kinds of file that engines treat differently.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum ModelFormat {
    /// BSP29, SPR, or no file.
    #[default]
    Plain,
    Mdl,
    /// BSP2 or 2PSB.
    LargeMap,
    /// MD2, MD3 or IQM.
    Later,
}

impl ModelFormat {
    fn of(file: &[u8]) -> Self {
        match file {
            [b'I', b'D', b'P', b'O', ..] => Self::Mdl,
            _ if model::is_later_format(file) => Self::Later,
            _ if bsp::is_large(file) => Self::LargeMap,
            _ => Self::Plain,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Model {
    pub(crate) bounds: Bounds,
    pub(crate) brush: Option<Brush>,
    pub(crate) missing: bool,
    /// Whether it is missing and has a brush model's name, so that a box must stand in for one.
    pub(crate) is_missing_brush: bool,
    pub(crate) format: ModelFormat,
    /// The work of loading it, which is also more than the bytes that it keeps.
    pub(crate) steps: usize,
}

#[derive(Debug)]
pub(crate) struct LoadedMap {
    /// As it was asked for, which is what the game sees.
    pub(crate) name: String,
    /// As its file spells it, which is what another engine needs to find it from a save or a demo.
    pub(crate) file_stem: String,
    pub(crate) format: ModelFormat,
    /// The level itself, then `*1`, `*2` and so on.
    pub(crate) models: Vec<Model>,
    pub(crate) hulls: Arc<Hulls>,
    pub(crate) visibility: Visibility,
    pub(crate) entities: Vec<Block>,
    /// Where the entity text came from, for messages.
    pub(crate) entity_source: String,
    /// The name that the `.ent` file was found by, if the text is from one in the search path.
    pub(crate) entity_file: Option<String>,
    pub(crate) file_bytes: usize,
    /// About how much memory it takes.
    pub(crate) bytes: usize,
    pub(crate) geometry: OnceLock<Result<Arc<Geometry>>>,
}

impl LoadedMap {
    /// Open air without end, for a program that runs with no map.
    pub(crate) fn empty() -> Self {
        let hulls = Arc::new(Hulls::default());
        Self {
            name: String::new(),
            file_stem: String::new(),
            format: ModelFormat::Plain,
            models: vec![Model::default()],
            hulls,
            visibility: Visibility::default(),
            entities: Vec::new(),
            entity_source: String::new(),
            entity_file: None,
            file_bytes: 0,
            bytes: 0,
            geometry: OnceLock::new(),
        }
    }
}

/// Entity text that the user gave for one map.
#[derive(Clone, Debug)]
struct EntityOverride {
    map: String,
    label: String,
    text: Vec<u8>,
}

/// Which of the files beside a map are looked for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct External {
    pub(crate) entities: bool,
    pub(crate) visibility: bool,
}

/// It is locked while its level loads, so that other threads wait for that level and no other.
type MapSlot = Arc<Mutex<Weak<LoadedMap>>>;

#[derive(Debug, Default)]
struct AssetCache {
    levels: HashMap<(String, External), MapSlot>,
    /// The levels that were last asked for, latest first.
    recent: VecDeque<Arc<LoadedMap>>,
    models: HashMap<Vec<u8>, Model>,
    sounds: HashMap<Vec<u8>, bool>,
    /// Of models and sounds, at most.
    bytes: usize,
}

impl AssetCache {
    /// Each level of a long run can name new files.
    fn make_room(&mut self, bytes: usize) {
        let bytes = bytes + size_of::<Model>();
        if self.bytes + bytes > MAX_CACHED_BYTES {
            (self.models, self.sounds, self.bytes) = Default::default();
        }
        self.bytes += bytes;
    }
}

/// A search path, with the levels and models that have been loaded from it.
///
/// A clone is cheap and shares what is loaded, so games that are given clones of one value load
/// each map once. A level stays loaded while any world holds it, and so do the last few others.
#[derive(Clone, Debug, Default)]
pub struct Assets {
    sources: Arc<Sources>,
    cache: Arc<Mutex<AssetCache>>,
}

#[derive(Clone, Debug, Default)]
struct Sources {
    files: Files,
    entity_override: Option<EntityOverride>,
    /// By classname: the one to use instead, if any.
    replacements: HashMap<Vec<u8>, Option<Vec<u8>>>,
}

impl From<Files> for Assets {
    fn from(files: Files) -> Self {
        Self {
            sources: Arc::new(Sources {
                files,
                ..Sources::default()
            }),
            cache: Arc::default(),
        }
    }
}

impl Assets {
    /// The search path.
    pub fn files(&self) -> &Files {
        &self.sources.files
    }

    /// Gives one map other entity text. `label` says in messages where it came from. Earlier
    /// clones are not changed.
    pub fn override_entities(&mut self, map: &str, label: &str, entity_text: Vec<u8>) {
        self.sources_mut().entity_override = Some(EntityOverride {
            map: map.to_owned(),
            label: text::name(label.as_bytes()),
            text: entity_text,
        });
    }

    /// Has every level give the entities of one class another, or drop them for `None`. What one
    /// replacement yields is not replaced again. Earlier clones are not changed.
    pub fn replace_class(&mut self, classname: &[u8], replacement: Option<&[u8]>) {
        (self.sources_mut().replacements)
            .insert(classname.to_vec(), replacement.map(<[u8]>::to_vec));
    }

    pub(crate) fn following(mut self, rules: SearchRules) -> Self {
        if self.files().rules() != rules {
            self.sources_mut().files.follow(rules);
        }
        self
    }

    fn sources_mut(&mut self) -> &mut Sources {
        self.cache = Arc::default();
        Arc::make_mut(&mut self.sources)
    }

    /// Says whether the entity stays.
    fn apply_replacements(&self, block: &mut Block) -> bool {
        match self.sources.replacements.get(block.classname()) {
            Some(Some(classname)) => (block.pairs.iter_mut())
                .filter(|pair| pair.has_key("classname"))
                .for_each(|pair| pair.value.clone_from(classname)),
            Some(None) => return false,
            None => {}
        }
        true
    }

    pub(crate) fn level(&self, name: &str, external: External) -> Result<Arc<LoadedMap>> {
        let slot = {
            let levels = &mut self.cache().levels;
            // A slot with no other owner is not locked.
            levels.retain(|_, slot| Arc::strong_count(slot) > 1 || lock(slot).strong_count() > 0);
            (levels.entry((name.to_owned(), external)).or_default()).clone()
        };
        let mut loaded = lock(&slot);
        let level = match loaded.upgrade() {
            Some(level) => level,
            None => Arc::new(self.load_level(name, external)?),
        };
        *loaded = Arc::downgrade(&level);
        let recent = &mut self.cache().recent;
        recent.retain(|other| !Arc::ptr_eq(other, &level));
        recent.truncate(MAX_RECENT_LEVELS - 1);
        recent.push_front(level.clone());
        Ok(level)
    }

    pub(crate) fn model(&self, name: &[u8]) -> Result<Model> {
        if let Some(model) = self.cache().models.get(name) {
            return Ok(model.clone());
        }
        let model = match self.files().find(name)? {
            Some(found) => load_model(&found.bytes)
                .map_err(|problem| Error::damaged(found.location, problem))?,
            None => Model {
                bounds: STANDARD_BOX,
                missing: true,
                is_missing_brush: name.to_ascii_lowercase().ends_with(b".bsp"),
                ..Model::default()
            },
        };
        let mut cache = self.cache();
        cache.make_room(name.len() + model.steps);
        cache.models.insert(name.to_vec(), model.clone());
        Ok(model)
    }

    pub(crate) fn has_sound(&self, name: &[u8]) -> bool {
        let exists = || self.files().contains(&[b"sound/", name].concat());
        let mut cache = self.cache();
        if !cache.sounds.contains_key(name) {
            cache.make_room(name.len());
        }
        *cache.sounds.entry_ref(name).or_insert_with(exists)
    }

    fn cache(&self) -> MutexGuard<'_, AssetCache> {
        lock(&self.cache)
    }

    fn load_level(&self, name: &str, external: External) -> Result<LoadedMap> {
        let path = format!("maps/{name}.bsp");
        let file = (self.files()).find_parts(path.as_bytes(), bsp::server_parts)?;
        let file = file.ok_or_else(|| self.map_not_found(name))?;
        let file_stem = (file.spelled.get("maps/".len().."maps/".len() + name.len()))
            .filter(|stem| stem.eq_ignore_ascii_case(name))
            .unwrap_or(name);
        let patch = external
            .visibility
            .then(|| self.visibility_file(file_stem, &file));
        let patch = patch.transpose()?.flatten();
        let lumps =
            (patch.as_ref()).and_then(|patch| vis::lumps(&patch.bytes, &format!("{name}.bsp")));
        let map = bsp::parse_with_visibility(&file.bytes, lumps).map_err(|problem| {
            let patch = lumps
                .and(patch.as_ref())
                .map(|patch| format!(" with {}", patch.location));
            Error::damaged(file.location.clone() + &patch.unwrap_or_default(), problem)
        })?;
        let (entity_text, entity_source, entity_file) =
            self.entity_text(file_stem, &file, map.entity_text, external.entities)?;
        let mut entities = entity_text::parse(&entity_text)
            .map_err(|problem| Error::damaged(&entity_source, problem))?;
        entities.retain_mut(|block| self.apply_replacements(block));
        if entities.is_empty() {
            return Err(Error::damaged(
                entity_source,
                "there are no entities, not even a worldspawn",
            ));
        }
        let hulls = Arc::new(Hulls::with_grids(&map.hull_nodes, &map.submodels[0]));
        let budget = &mut NodeBudget::default();
        let pairs = entities.iter().map(|block| size_of_val(&*block.pairs));
        let text_bytes = 2 * entity_text.len() + pairs.sum::<usize>();
        let models: Vec<_> = (map.submodels.iter())
            .map(|part| brush_model(&hulls, part, budget))
            .collect();
        let visibility = Visibility::new(map);
        Ok(LoadedMap {
            bytes: hulls.bytes() + visibility.bytes() + size_of_val(&*models) + text_bytes,
            name: name.to_owned(),
            file_stem: file_stem.to_owned(),
            format: ModelFormat::of(&file.bytes),
            models,
            hulls,
            visibility,
            entities,
            entity_source,
            entity_file,
            file_bytes: file.bytes.len() + entity_text.len(),
            geometry: OnceLock::new(),
        })
    }

    /// The map's own `.vis` file or else the game folder's, unless that is from a lower folder than
    /// the map. The engine looks for none if the map is in a subfolder.
    fn visibility_file(&self, name: &str, map: &FoundFile) -> Result<Option<FoundFile>> {
        let shared = self
            .files()
            .folder_names()
            .next()
            .map(|game| format!("{game}.vis"));
        let mut names = [format!("maps/{name}.vis")].into_iter().chain(shared);
        match names.find(|file| !name.contains('/') && self.files().contains(file.as_bytes())) {
            Some(file) => self.files().find_from(file.as_bytes(), map.rank),
            None => Ok(None),
        }
    }

    /// The user's text, or an `.ent` file that is not from a lower folder than the map, or the
    /// map's own.
    #[doc(alias = "Mod_LoadEntities")]
    fn entity_text(
        &self,
        name: &str,
        map: &FoundFile,
        embedded: &[u8],
        wanted: bool,
    ) -> Result<(Vec<u8>, String, Option<String>)> {
        if let Some(given) = self
            .sources
            .entity_override
            .as_ref()
            .filter(|given| given.map.eq_ignore_ascii_case(name))
        {
            return Ok((
                text::from_editor(&given.text).into_owned(),
                given.label.clone(),
                None,
            ));
        }
        // The checksum leaves out the lump's last byte, normally its zero.
        let checksum = embedded.split_last().map_or(0, |(_, rest)| {
            crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(rest)
        });
        let versioned = format!("maps/{name}@{checksum:04x}.ent");
        // The engine looks no further than a file for this version, even one that it then ignores.
        let file = match self.files().contains(versioned.as_bytes()) {
            true => versioned,
            false => format!("maps/{name}.ent"),
        };
        let external = wanted.then(|| self.files().find_from(file.as_bytes(), map.rank));
        Ok(match external.transpose()?.flatten() {
            Some(found) => (
                text::from_editor(&found.bytes).into(),
                found.location,
                Some(file),
            ),
            None => (
                embedded.to_vec(),
                format!("the entity text of {}", map.location),
                None,
            ),
        })
    }

    fn map_not_found(&self, name: &str) -> Error {
        let known = self.files().map_names();
        let name = text::name(name.as_bytes());
        let has_base = (self.files().folder_names()).any(|it| it.eq_ignore_ascii_case("id1"));
        ErrorKind::MapNotFound {
            advice: match has_base {
                true => String::new(),
                false => format!("\nif it is one of Quake's own maps, {}", Files::BASE_ADVICE),
            },
            suggestion: match text::suggestion(&name, known.iter().map(String::as_str)) {
                near if near.is_empty() && (1..=FEW_MAPS).contains(&known.len()) => {
                    format!("; the game has `{}`", known.join("`, `"))
                }
                near => near,
            },
            searched: self.files().places(),
            name,
        }
        .into()
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// A model's kind is told by its first bytes, whatever its name.
fn load_model(bytes: &[u8]) -> std::result::Result<Model, String> {
    let format = ModelFormat::of(bytes);
    let bounds = match bytes {
        [b'I', b'D', b'P', b'O', ..] => model::read_mesh(bytes)?.bounds,
        [b'I', b'D', b'S', b'P', ..] => model::sprite_bounds(bytes)?,
        [b'I', b'D', b'P', b'3', ..] => model::md3_bounds(bytes)?.unwrap_or(STANDARD_BOX),
        _ if format == ModelFormat::Later => STANDARD_BOX,
        _ => {
            let map = bsp::parse(bytes)
                .map_err(|problem| format!("it is no MDL or SPR model, and {problem}"))?;
            let (steps, level) = (
                bytes.len() + 2 * size_of_val(&*map.hull_nodes),
                &map.submodels[0],
            );
            let hulls = Arc::new(Hulls::plain(&map.hull_nodes, level));
            return Ok(Model {
                format,
                steps,
                ..brush_model(&hulls, level, &mut NodeBudget::default())
            });
        }
    };
    Ok(Model {
        bounds,
        format,
        steps: bytes.len() / 2,
        ..Model::default()
    })
}

fn brush_model(hulls: &Arc<Hulls>, part: &bsp::Submodel, budget: &mut NodeBudget) -> Model {
    Model {
        bounds: part.bounds,
        brush: Some(Brush::new(hulls.clone(), part.roots, budget)),
        ..Model::default()
    }
}
