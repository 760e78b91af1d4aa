//! The files that a release of some maps must hold beyond Quake's own, and those that it need not.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_world::number::read_float;
use qcvm_world::{EntityBlock, Files, Map, text};
use rayon::prelude::*;
use serde::Serialize;

use super::inspector::Inspector;
use super::keys::is_light;
use super::survey::CheckPlan;
use super::{assets, retail};
use crate::error::Result;
use crate::excerpt;
use crate::formats::read_vector;
use crate::run::{Runner, Setup};

/// The keys of `worldspawn` that name a skybox, with or without an underscore before them.
const SKY_KEYS: [&str; 3] = ["sky", "skyname", "qlsky"];
const SKY_SIDES: [&str; 6] = ["rt", "bk", "lf", "ft", "up", "dn"];
/// QuakeSpasm reads the first two, and Ironwail all four.
const IMAGES: &[&str] = &["tga", "pcx", "png", "jpg"];
const MUSIC: &[&str] = &[
    "ogg", "opus", "mp3", "flac", "wav", "it", "s3m", "xm", "mod", "umx",
];
/// Quake's own soundtrack ends with this track.
const LAST_OWN_TRACK: i32 = 11;
/// Games play these after a level.
const INTERLUDE_TRACKS: [i32; 2] = [2, 3];
/// What an engine reads in a mod's folder if it is there.
const MOD_FILES: [&str; 3] = ["progs.dat", "csprogs.dat", "quake.rc"];
/// The folders and the extensions of the files whose use is known. Any other may be needed.
const JUDGED: [(&str, &[&str]); 5] = [
    ("maps", &["bsp", "lit", "ent", "vis"]),
    ("progs", &["mdl", "spr", "bsp"]),
    ("sound", &["wav"]),
    ("gfx/env", IMAGES),
    ("music", MUSIC),
];

/// A file that a release must hold.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct NeededFile {
    /// Its name in the game, safe to print.
    pub file: String,
    /// Whether the search path lacks it.
    pub missing: bool,
    /// What it is for: `skybox`, `music` and the like, or the class that first precaches it.
    pub purpose: String,
    /// The first map that needs it.
    pub map: String,
}

/// What some maps need, in any mode that they have starts for.
#[derive(Clone, Debug)]
pub struct Release {
    /// In order of name. Quake's own files are among them only where the mod replaces them.
    pub needed: Vec<NeededFile>,
    /// The mod's maps, models, sounds, skyboxes and music that are not needed, by name.
    pub unused: Vec<String>,
}

/// What one map needs.
struct Needs<'a> {
    files: &'a Files,
    /// By the name of the file.
    purposes: BTreeMap<Vec<u8>, String>,
}

impl Needs<'_> {
    fn add(&mut self, name: &[u8], purpose: &str) {
        if !retail::has(name) || self.files.is_in_mod(name) {
            self.purposes
                .entry(name.into())
                .or_insert_with(|| purpose.into());
        }
    }

    /// Adds each form of a file that exists, or else the first if the file is required.
    fn add_forms(&mut self, stem: &[u8], extensions: &[&str], purpose: &str, is_required: bool) {
        let names = (extensions.iter()).map(|it| [stem, b".", it.as_bytes()].concat());
        let mut present: Vec<_> = names.clone().filter(|it| self.files.contains(it)).collect();
        if present.is_empty() && is_required {
            present.extend(names.take(1));
        }
        present.iter().for_each(|name| self.add(name, purpose));
    }

    fn add_level(&mut self, map: &Map<'_>) {
        let stem = format!("maps/{}", map.name()).into_bytes();
        let level = [&stem[..], b".bsp"].concat();
        let is_own = !retail::has(&level) || self.files.is_in_mod(&level);
        self.add(&level, "level");
        let has_colours = is_own && map.entities().iter().any(is_coloured_light);
        self.add_forms(&stem, &["lit"], "coloured light", has_colours);
        self.add_forms(&stem, &["vis"], "visibility", false);
        if let Some(name) = map.entity_file() {
            self.add(name.as_bytes(), "entities");
        }
        let textures = format!("textures/{}/", key(map.name().as_bytes()));
        for name in self.files.mod_files_in("textures") {
            if name.starts_with(&textures) {
                self.add(name.as_bytes(), "texture");
            }
        }
        let pairs = map.entities().first().into_iter().flat_map(|it| &it.pairs);
        for pair in pairs.filter(|pair| !pair.value.is_empty()) {
            let key = pair.key.strip_prefix(b"_").unwrap_or(&pair.key);
            if (SKY_KEYS.iter()).any(|it| it.as_bytes() == key.trim_ascii_end()) {
                self.add_sky(&pair.value, true);
            } else if pair.key == b"sounds" {
                let track = read_float(&pair.value) as i32;
                self.add_track(track, track > LAST_OWN_TRACK);
            }
        }
        map.entities()
            .iter()
            .for_each(|block| self.add_changes(block));
    }

    /// Mods have entities that change the sky or the music, each with keys of its own. Nothing is
    /// precached for that, so any value of such an entity is taken for a name if there is such a file.
    fn add_changes(&mut self, block: &EntityBlock) {
        let class = text::decode(block.classname());
        let plays_music =
            class.contains("music") || class.contains("track") || block.value("map").is_some();
        for pair in block.pairs.iter().filter(|pair| pair.key != b"spawnflags") {
            if class.contains("sky") {
                self.add_sky(&pair.value, false);
            }
            if plays_music && let Ok(track) = text::decode(&pair.value).parse() {
                self.add_track(track, false);
            }
        }
    }

    fn add_sky(&mut self, name: &[u8], is_required: bool) {
        let stem = |suffix: &str| [b"gfx/env/", name, suffix.as_bytes()].concat();
        for side in SKY_SIDES {
            self.add_forms(&stem(side), IMAGES, "skybox", is_required);
        }
        // Ironwail reads how the sky moves from this.
        self.add_forms(&stem("wind"), &["cfg"], "skybox", false);
    }

    fn add_track(&mut self, track: i32, is_required: bool) {
        let stem = format!("music/track{track:02}");
        let is_in_mod = |it| self.files.is_in_mod(format!("{stem}.{it}").as_bytes());
        if is_required || MUSIC.iter().any(is_in_mod) {
            self.add_forms(stem.as_bytes(), MUSIC, "music", true);
        }
    }
}

/// A light compiler writes a `.lit` for such a lamp.
fn is_coloured_light(block: &EntityBlock) -> bool {
    let colour = block.value("_color").map(read_vector);
    is_light(block.classname()) && colour.is_some_and(|it| it.min_element() != it.max_element())
}

fn needs_of<'a>(plan: &'a CheckPlan, name: &str) -> Result<Needs<'a>> {
    let game = plan.setup.game();
    let (map, mut needs) = (
        game.map(name)?,
        Needs {
            files: game.files(),
            purposes: BTreeMap::new(),
        },
    );
    let Some(worlds) = plan.worlds(&map) else {
        return Ok(needs);
    };
    needs.add_level(&map);
    INTERLUDE_TRACKS
        .into_iter()
        .for_each(|it| needs.add_track(it, false));
    for mut world in worlds {
        world.attach(Inspector::default());
        Runner::new(name, 0).run(&mut world)?;
        for (asset, classname) in world.detach::<Inspector>().unwrap_or_default().precached {
            let (path, purpose) = (assets::path(&asset), excerpt::name(&classname));
            needs.add(&path, &purpose);
            if let Some(stem) = path.strip_suffix(b".bsp") {
                needs.add_forms(stem, &["lit"], &purpose, false);
            }
        }
    }
    Ok(needs)
}

/// A name as the search path lists it.
fn key(name: &[u8]) -> String {
    let name = text::decode(name).to_ascii_lowercase();
    let parts = name
        .split(['/', '\\'])
        .filter(|it| !matches!(*it, "" | "."));
    Vec::from_iter(parts).join("/")
}

impl Release {
    /// Spawns each of a set-up's maps in each mode, to see what the game precaches.
    pub fn of(setup: &Setup) -> Result<Self> {
        let (plan, files) = (CheckPlan::new(setup)?, setup.game().files());
        let levels: Vec<_> = (plan.maps.par_iter().map(|name| needs_of(&plan, name))).collect();
        let mut needed = BTreeMap::new();
        for (map, needs) in plan.maps.iter().zip(levels) {
            let mut needs = needs?;
            let own = MOD_FILES.iter().filter(|it| files.is_in_mod(it.as_bytes()));
            own.for_each(|name| needs.add(name.as_bytes(), "game"));
            for (name, purpose) in needs.purposes {
                needed.entry(key(&name)).or_insert_with(|| NeededFile {
                    file: text::name(&name),
                    missing: !files.contains(&name),
                    purpose,
                    map: text::name(map.as_bytes()),
                });
            }
        }
        let mut unused = BTreeSet::new();
        for (folder, extensions) in JUDGED {
            let top = folder.split('/').next().unwrap_or(folder);
            // Clients load some of Quake's own models and sounds that no game precaches.
            unused.extend(files.mod_files_in(top).into_iter().filter(|name| {
                let (_, extension) = name.rsplit_once('.').unwrap_or_default();
                name.starts_with(&format!("{folder}/"))
                    && extensions.contains(&extension)
                    && !needed.contains_key(name)
                    && (top == "maps" || !retail::has(name.as_bytes()))
            }));
        }
        Ok(Self {
            needed: needed.into_values().collect(),
            unused: unused.iter().map(|it| text::name(it.as_bytes())).collect(),
        })
    }
}
