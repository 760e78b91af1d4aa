//! A headless Quake server that agrees with QuakeSpasm's to the bit.
//!
//! A [`Game`] is everything that stays the same: the program, its builtins and the files. A
//! [`World`] is a game being played. It is a plain value, so a clone is a snapshot, and what it
//! does depends only on its files, its [`Settings`] and the [`Command`]s that it is given.

mod access;
mod assets;
mod bindings;
mod bit_set;
mod collision;
mod config;
mod console;
mod cvars;
mod demo;
mod effects;
mod error;
mod event;
mod execute;
mod files;
mod formats;
mod game;
mod kinds;
mod map;
pub mod math;
mod messages;
mod monster;
pub mod number;
mod physics;
mod player;
mod precache;
mod save;
mod search;
mod sight;
mod slots;
mod spawn;
pub mod text;
mod tokens;
mod values;
mod world;

pub use bindings::{FieldKey, GlobalKey, field, global};
pub use collision::{Clipping, Trace};
pub use cvars::Cvars;
pub use demo::{DemoMessage, DemoReader, MessageValue, Protocol};
pub use error::{Error, ErrorKind, Result, Scene, Step};
pub use event::{Event, Warning};
pub use execute::{Cause, Observer};
pub use files::Files;
pub use formats::entity_text::{Block as EntityBlock, Pair as EntityPair};
pub use formats::geometry::{BrushModel, Face, Geometry};
pub use game::{Builtin, Game};
pub use kinds::{Contents, Flags, MoveType, Solid};
pub use map::Map;
pub use messages::{Destination, Item};
pub use player::{Command, MOST_PLAYERS};
pub use save::Save;
pub use world::{Settings, World};
