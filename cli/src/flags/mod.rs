//! The flags that commands share, and the layers that `qcvm.toml` puts below them.

mod game;
mod project;
mod retyped;

pub use game::{
    EngineFlags, GameFlags, SearchFlags, SourceFlags, distinct, protocol_numbered, several_maps,
    split_game,
};
pub use project::{Context, NoOptions, ProjectFlags, Table};
pub use qcvm_harness::disk::command_line;
pub use retyped::words_of;

/// The help of the argument that names a game.
pub const GAME_HELP: &str =
    "A progs.dat, a game folder, or a progs.src to compile [default: the game in this folder]";
