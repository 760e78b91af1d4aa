//! How the bot's new games begin: each mode that a level offers, under the rules that servers vary.

use qcvm_world::{EventKinds, Map, Result, World};

use crate::run::{MODE_CVARS, Mode, changed_cvars, with_settings};

/// Cvars to set, and how many players that takes.
pub(super) type Variant = (&'static [(&'static str, &'static str)], usize);

/// The level is played as the user has set it up.
pub(super) const AS_GIVEN: Variant = (&[], 0);

/// The four skills, in the order in which they are played.
const ALONE: [Variant; 4] = [
    (&[("skill", "2")], 1),
    (&[("skill", "1")], 1),
    (&[("skill", "3")], 1),
    (&[("skill", "0")], 1),
];
const COOP: [Variant; 2] = [
    (&[("coop", "1"), ("skill", "2")], 2),
    (&[("coop", "1"), ("skill", "3"), ("teamplay", "1")], 2),
];
const DEATHMATCH: [Variant; 3] = [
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

/// Those of the modes that a level offers.
pub(super) fn variants_of(map: &Map<'_>) -> Vec<Variant> {
    let variants = |mode| match mode {
        Mode::Skill(turn) => std::slice::from_ref(&ALONE[usize::from(turn)]),
        Mode::Coop => &COOP,
        Mode::Deathmatch => &DEATHMATCH,
    };
    Mode::offered_by(map)
        .into_iter()
        .flat_map(variants)
        .copied()
        .collect()
}

/// All that a history depends on besides its commands.
#[derive(Clone, Copy, Debug)]
pub(super) struct Opening {
    pub(super) variant: Variant,
    pub(super) seed: u32,
}

impl Opening {
    /// A world like `base`, which has no level, but in this mode. Any other cvar that the user has
    /// changed stays so.
    pub(super) fn world(&self, base: &World) -> Result<World> {
        let (mut settings, (cvars, players)) = (*base.settings(), self.variant);
        (settings.seed, settings.players) = (self.seed, players.max(settings.players));
        if players > 1 {
            // A slot that was never used is another matter than one that a player has left.
            settings.slots = settings.slots.max(players + 1);
        }
        let (mut world, changed) = (with_settings(base, settings)?, changed_cvars(base)?);
        if !cvars.is_empty() {
            Mode::Skill(1).apply(&mut world);
        }
        for (name, value) in cvars {
            if MODE_CVARS.contains(name) || changed.iter().all(|(own, _)| own != name) {
                world.define_cvar(name, value.as_bytes());
            }
        }
        world.keep_events(EventKinds::STORY);
        Ok(world)
    }
}
