//! The small game that qcvm plays when it is given none. Its sources are in `game/`.

/// The name of its level.
pub const MAP: &str = "sample";

macro_rules! game_files {
    ($($name:literal),* $(,)?) => {
        &[$(($name, include_bytes!(concat!("../game/", $name)))),*]
    };
}

/// Its compiled files, models and sounds, by their names in a game folder.
pub const FILES: &[(&str, &[u8])] = game_files![
    "progs.dat",
    "progs.lno",
    "maps/sample.bsp",
    "progs/guard.mdl",
    "progs/player.mdl",
    "sound/sample/alert.wav",
    "sound/sample/chime.wav",
    "sound/sample/click.wav",
    "sound/sample/death.wav",
    "sound/sample/jump.wav",
    "sound/sample/pain.wav",
    "sound/sample/pickup.wav",
    "sound/sample/shot.wav",
    "sound/sample/slide.wav",
    "sound/sample/splash.wav",
    "sound/sample/swing.wav",
    "sound/sample/teleport.wav",
    "sound/sample/thud.wav",
];

/// An input file that walks through the whole level.
pub const WALK: &str = include_str!("../game/walk.input");

/// Its source files, by the names that the program has for them.
pub const SOURCES: &[(&str, &str)] = &[
    ("combat.qc", include_str!("../game/src/combat.qc")),
    ("constants.qc", include_str!("../game/src/constants.qc")),
    ("fields.qc", include_str!("../game/src/fields.qc")),
    ("items.qc", include_str!("../game/src/items.qc")),
    ("monster.qc", include_str!("../game/src/monster.qc")),
    ("movers.qc", include_str!("../game/src/movers.qc")),
    ("player.qc", include_str!("../game/src/player.qc")),
    ("system.qc", include_str!("../game/src/system.qc")),
    ("targets.qc", include_str!("../game/src/targets.qc")),
    ("triggers.qc", include_str!("../game/src/triggers.qc")),
    ("world.qc", include_str!("../game/src/world.qc")),
];

/// Its scenarios, with the files that they name.
pub const TESTS: &[(&str, &[u8])] = game_files![
    "tests/items.qct",
    "tests/monster.qct",
    "tests/movers.qct",
    "tests/player.qct",
    "tests/triggers.qct",
    "tests/walk.qct",
    "tests/snapshots/movers/gate.trace.gz",
    "walk.input",
];
