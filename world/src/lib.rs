//! A headless Quake server that agrees with QuakeSpasm's to the bit.
//!
//! A [`Game`] is everything that stays the same: the program, its builtins and the files. A
//! [`World`] is a game being played. It is a plain value, so a clone is a snapshot, and what it
//! does depends only on its files, its [`Settings`] and the [`Command`]s that it is given.
//!
//! The builtins are a table that the host hands in, so it can add its own, and those can keep state
//! in the world's [`store`](World::store).
//!
//! ```
//! use std::sync::Arc;
//!
//! use qcvm_vm::{Entity, Program};
//! use qcvm_world::{Builtin, Command, Files, Game, Settings, World, field};
//!
//! #[derive(Clone, Default)]
//! struct Announcements(u32);
//!
//! let mut builtins = qcvm_builtins::QUAKESPASM.to_vec();
//! builtins.push(Builtin::new(23, "bprint", "void(string text)", |world| {
//!     world.store_mut().get_mut::<Announcements>().0 += 1;
//!     Ok(())
//! }));
//!
//! let mut files = Files::default();
//! files.add_memory("the sample game", qcvm_sample::FILES.iter().copied());
//! let (bytes, _) = files.read("progs.dat")?.ok_or("no progs.dat")?;
//! let game = Game::new(Program::load(&bytes)?, &builtins, files);
//!
//! let mut world = World::new(Arc::new(game), Settings::default())?;
//! world.start("sample")?;
//! let snapshot = world.clone();
//! world.command(1, Command::Move { forward: 320.0, side: 0.0, up: 0.0 })?;
//! for _ in 0..144 {
//!     world.tick()?;
//! }
//!
//! let announced = |world: &World| world.store().get::<Announcements>().map(|count| count.0);
//! assert!(announced(&world) > announced(&snapshot), "the player has pressed the button");
//! assert!(world.get(Entity(1), field::ORIGIN).y > 200.0);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod client;
mod collision;
mod console;
mod entity;
mod error;
mod event;
mod execute;
mod files;
mod formats;
mod game;
mod level;
pub mod math;
mod net;
pub mod number;
mod physics;
mod profile;
mod save;
pub mod text;
mod work;
mod world;

pub use client::{Command, HeldControls, MAX_PLAYERS, Supply};
pub use collision::{Clipping, Trace};
pub use console::cvars::Cvars;
pub use entity::bindings::{FieldKey, GlobalKey, field, global};
pub use entity::kinds::{Contents, Flags, MoveType, Solid};
pub use error::{Error, ErrorKind, Result, Scene, Step};
pub use event::{Event, EventKinds, Warning};
pub use execute::{Cause, Observer};
pub use files::{Files, Obstacle, SearchRules, Unfindable};
pub use formats::entity_text::{Block as EntityBlock, Pair as EntityPair};
pub use formats::geometry::{BrushModel, Face, Geometry};
pub use game::{Builtin, Game};
pub use level::assets::Assets;
pub use level::map::Map;
pub use net::messages::{Destination, Item};
pub use net::{
    DemoMessage, DemoReader, DemoWriter, MessageSink, MessageValue, MessageWrite, Packet,
    PacketKind, Protocol, Signal, Streams,
};
pub use physics::STEP_HEIGHT;
pub use profile::{ClientLimits, EngineProfile, Rules};
pub use save::snapshot::Snapshot;
pub use save::{Save, SaveLoss, SaveLossKind, SaveMismatch, SaveMismatchKind};
pub use world::{Settings, World};
