//! The ways in which a level can be played: skills, coop and deathmatch.

use qcvm_world::{EntityBlock, Result, World};

use crate::debugger::with_settings;

/// Cvars to set, and how many players that takes.
pub(super) type Mode = (&'static [(&'static str, &'static str)], usize);

/// The level is played as the user has set it up.
pub(super) const AS_GIVEN: Mode = (&[], 0);

const ALONE: [Mode; 4] = [
    (&[("skill", "2")], 1),
    (&[("skill", "1")], 1),
    (&[("skill", "3")], 1),
    (&[("skill", "0")], 1),
];
const COOP: [Mode; 2] = [
    (&[("coop", "1"), ("skill", "2")], 2),
    (&[("coop", "1"), ("skill", "3"), ("teamplay", "1")], 2),
];
const DEATHMATCH: [Mode; 3] = [
    (&[("deathmatch", "1")], 2),
    (
        &[("deathmatch", "2"), ("teamplay", "2"), ("noexit", "1")],
        2,
    ),
    (
        &[
            ("deathmatch", "1"),
            ("fraglimit", "2"),
            ("timelimit", "1"),
            ("samelevel", "1"),
        ],
        2,
    ),
];

/// Those that a level has starts for. An item's model has none.
pub(super) fn modes_of(entities: &[EntityBlock]) -> Vec<Mode> {
    let kinds: [(&[u8], &[Mode]); 3] = [
        (b"info_player_start", &ALONE),
        (b"info_player_coop", &COOP),
        (b"info_player_deathmatch", &DEATHMATCH),
    ];
    let has = |start: &[u8]| entities.iter().any(|block| block.classname() == start);
    let offered = kinds.into_iter().filter(|(start, _)| has(start));
    offered.flat_map(|(_, modes)| modes).copied().collect()
}

/// All that a history depends on besides its commands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opening {
    pub(super) mode: Mode,
    pub(super) seed: u32,
}

impl Opening {
    /// A world like `base`, which has no level, but in this mode. A cvar that the user has changed stays.
    pub(super) fn world(&self, base: &World) -> Result<World> {
        let (mut settings, (cvars, players)) = (*base.settings(), self.mode);
        (settings.seed, settings.players) = (self.seed, players.max(settings.players));
        let (mut world, usual) = (with_settings(base, settings)?, qcvm_world::Cvars::default());
        for (name, value) in cvars {
            if base.cvars().text(name.as_bytes()) == usual.text(name.as_bytes()) {
                world.define_cvar(name, value.as_bytes());
            }
        }
        Ok(world)
    }
}
