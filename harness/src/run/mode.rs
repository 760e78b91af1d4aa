//! The ways in which a level can be played.

use std::fmt;

use qcvm_world::{Map, World};

/// The cvars that choose a [`Mode`].
pub(crate) const MODE_CVARS: [&str; 3] = ["skill", "coop", "deathmatch"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Mode {
    Skill(u8),
    Coop,
    Deathmatch,
}

impl Mode {
    /// Those that a map has starts for. A model, such as that of an ammunition box, has none.
    pub(crate) fn offered_by(map: &Map<'_>) -> Vec<Self> {
        let has = |start: &[u8]| {
            map.entities()
                .iter()
                .any(|block| block.classname() == start)
        };
        let skills = (0..4)
            .map(Self::Skill)
            .filter(|_| has(b"info_player_start"));
        skills
            .chain(has(b"info_player_coop").then_some(Self::Coop))
            .chain(has(b"info_player_deathmatch").then_some(Self::Deathmatch))
            .collect()
    }

    /// The one that a world's cvars ask for.
    pub(crate) fn of(world: &World) -> Self {
        let value = |name: &[u8]| world.cvars().value(name).unwrap_or_default();
        if value(b"coop") != 0.0 {
            Self::Coop
        } else if value(b"deathmatch") != 0.0 {
            Self::Deathmatch
        } else {
            Self::Skill(((value(b"skill") + 0.5) as u8).min(3))
        }
    }

    pub(crate) fn apply(self, world: &mut World) {
        if let Self::Skill(skill) = self {
            world.set_cvar(b"skill", &[b'0' + skill]);
        }
        world.set_cvar(b"coop", &[b'0' + u8::from(self == Self::Coop)]);
        world.set_cvar(b"deathmatch", &[b'0' + u8::from(self == Self::Deathmatch)]);
    }

    /// Whether players can enter the level at an entity of this class.
    pub(crate) fn starts_at(self, classname: &[u8]) -> bool {
        match classname {
            b"info_player_start" | b"info_player_start2" => self != Self::Deathmatch,
            b"info_player_coop" => self == Self::Coop,
            b"info_player_deathmatch" => self == Self::Deathmatch,
            _ => false,
        }
    }
}

impl fmt::Display for Mode {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Skill(skill) => write!(formatter, "skill {skill}"),
            Self::Coop => formatter.write_str("coop"),
            Self::Deathmatch => formatter.write_str("deathmatch"),
        }
    }
}
