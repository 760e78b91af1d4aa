//! The small game that qcvm plays when it is given none. Its sources are in `game/`.

/// The name of its level.
pub const MAP: &str = "sample";

/// Its compiled files, by their names in a game folder.
pub const FILES: &[(&str, &[u8])] = &[
    ("progs.dat", include_bytes!("../game/progs.dat")),
    ("progs.lno", include_bytes!("../game/progs.lno")),
    ("maps/sample.bsp", include_bytes!("../game/maps/sample.bsp")),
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
pub const TESTS: &[(&str, &[u8])] = &[
    ("tests/items.qct", include_bytes!("../game/tests/items.qct")),
    (
        "tests/monster.qct",
        include_bytes!("../game/tests/monster.qct"),
    ),
    (
        "tests/movers.qct",
        include_bytes!("../game/tests/movers.qct"),
    ),
    (
        "tests/player.qct",
        include_bytes!("../game/tests/player.qct"),
    ),
    (
        "tests/triggers.qct",
        include_bytes!("../game/tests/triggers.qct"),
    ),
    ("tests/walk.qct", include_bytes!("../game/tests/walk.qct")),
    (
        "tests/snapshots/movers/gate.trace.gz",
        include_bytes!("../game/tests/snapshots/movers/gate.trace.gz"),
    ),
    ("walk.input", WALK.as_bytes()),
];
