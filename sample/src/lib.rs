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
