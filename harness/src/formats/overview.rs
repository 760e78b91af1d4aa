//! What a level holds, counted from its entity text.

use std::collections::BTreeMap;

use qcvm_world::number::read_float;
use qcvm_world::{EntityBlock, Map, text};

/// Each mode, with the bit of `spawnflags` that keeps an entity out of it.
const MODES: [(&str, i32); 4] = [
    ("easy", 256),
    ("normal", 512),
    ("hard", 1024),
    ("deathmatch", 2048),
];

/// A level in brief.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Overview {
    /// The worldspawn's `message`, in readable characters.
    pub title: String,
    /// How many entities have each classname.
    pub classes: BTreeMap<String, usize>,
    /// For easy, normal, hard and deathmatch.
    pub skills: Vec<SkillCounts>,
}

/// What a level is built to spawn at one skill. A game's own rules may add to it or take away.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct SkillCounts {
    /// Such as `easy`.
    pub skill: &'static str,
    /// Entities whose classname starts with `monster_`.
    pub monsters: usize,
    /// Entities of the class `trigger_secret`.
    pub secrets: usize,
}

impl Overview {
    /// Counts a level's entities.
    pub fn of(map: &Map<'_>) -> Self {
        let mut classes = BTreeMap::new();
        for block in map.entities() {
            *classes.entry(text::name(block.classname())).or_default() += 1;
        }
        let counts = |(skill, excluding_flag): (&'static str, i32)| {
            let spawns = |block: &&EntityBlock| {
                block.value("spawnflags").map_or(0.0, read_float) as i32 & excluding_flag == 0
            };
            let classes = || {
                map.entities()
                    .iter()
                    .filter(spawns)
                    .map(EntityBlock::classname)
            };
            SkillCounts {
                skill,
                monsters: classes()
                    .filter(|name| name.starts_with(b"monster_"))
                    .count(),
                secrets: classes().filter(|name| name == b"trigger_secret").count(),
            }
        };
        let title = map
            .entities()
            .first()
            .and_then(|world| world.value("message"));
        Self {
            title: text::name(title.unwrap_or_default()).replace("\\n", " "),
            classes,
            skills: MODES.map(counts).into(),
        }
    }
}
