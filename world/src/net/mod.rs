//! What a server sends to its clients.
//!
//! The game and `effects` write into the buffers of `messages`. For each client that has a sink,
//! `stream` and `signon` decide what is sent when, and `entities` and `client_data` encode the
//! game's state. `sinks` adds and moves sinks, and `demo_writer` is one. `decode` and `demo_reader` go the other way, and
//! `audit` checks what QuakeC wrote by hand.

mod audit;
mod client_data;
mod decode;
mod demo_reader;
mod demo_writer;
mod dialect;
pub(crate) mod effects;
mod entities;
pub(crate) mod messages;
mod packet;
mod scoreboard;
mod signal;
mod signon;
mod sinks;
mod stream;

pub use audit::MessageWrite;
pub use decode::MessageValue;
pub use demo_reader::{DemoMessage, DemoReader};
pub use demo_writer::DemoWriter;
pub use packet::{MessageSink, Packet, PacketKind};
pub use signal::Signal;
pub use sinks::Streams;
pub(crate) use stream::Network;

/// A version of the network protocol.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Protocol {
    /// The original, which every engine plays. It has room for 255 models and sounds.
    NetQuake = 15,
    /// Adds higher limits and transparency.
    #[default]
    FitzQuake = 666,
    /// Adds finer angles, and coordinates beyond 4,096 units.
    Rmq = 999,
}

impl Protocol {
    /// The protocol with this number.
    pub fn from_number(number: i32) -> Option<Self> {
        [Self::NetQuake, Self::FitzQuake, Self::Rmq]
            .into_iter()
            .find(|&protocol| protocol as i32 == number)
    }
}

/// The flags with which protocol 999 says how it encodes numbers.
mod encoding {
    pub(super) const SHORT_ANGLE: i32 = 1 << 1;
    pub(super) const FLOAT_ANGLE: i32 = 1 << 2;
    pub(super) const THREE_BYTE_COORDINATE: i32 = 1 << 3;
    pub(super) const FLOAT_COORDINATE: i32 = 1 << 4;
    pub(super) const LONG_COORDINATE: i32 = 1 << 7;
    /// What QuakeSpasm chooses, and so what is written here.
    pub(super) const WRITTEN: i32 = SHORT_ANGLE | LONG_COORDINATE;
}

/// In both an entity update and client data: a third, and a fourth, byte of bits follows.
const THIRD_BYTE: i32 = 1 << 15;
const FOURTH_BYTE: i32 = 1 << 23;

/// The bits that say which parts an entity update has.
mod update {
    pub(super) const SECOND_BYTE: i32 = 1;
    pub(super) const ORIGIN: [i32; 3] = [1 << 1, 1 << 2, 1 << 3];
    pub(super) const ANGLES: [i32; 3] = [1 << 8, 1 << 4, 1 << 9];
    pub(super) const STEP: i32 = 1 << 5;
    pub(super) const FRAME: i32 = 1 << 6;
    /// Tells an update from every other message.
    pub(super) const SIGNAL: i32 = 1 << 7;
    pub(super) const MODEL: i32 = 1 << 10;
    pub(super) const COLOR_MAP: i32 = 1 << 11;
    pub(super) const SKIN: i32 = 1 << 12;
    pub(super) const EFFECTS: i32 = 1 << 13;
    pub(super) const LARGE_ENTITY: i32 = 1 << 14;
    pub(super) const ALPHA: i32 = 1 << 16;
    pub(super) const LARGE_FRAME: i32 = 1 << 17;
    pub(super) const LARGE_MODEL: i32 = 1 << 18;
    pub(super) const INTERVAL: i32 = 1 << 19;
    pub(super) const SCALE: i32 = 1 << 20;
}

/// The bits that say which parts client data has.
mod client {
    pub(super) const VIEW_HEIGHT: i32 = 1;
    pub(super) const IDEAL_PITCH: i32 = 1 << 1;
    pub(super) const PUNCH: [i32; 3] = [1 << 2, 1 << 3, 1 << 4];
    pub(super) const VELOCITY: [i32; 3] = [1 << 5, 1 << 6, 1 << 7];
    pub(super) const ITEMS: i32 = 1 << 9;
    pub(super) const ON_GROUND: i32 = 1 << 10;
    pub(super) const IN_WATER: i32 = 1 << 11;
    pub(super) const WEAPON_FRAME: i32 = 1 << 12;
    pub(super) const ARMOR: i32 = 1 << 13;
    pub(super) const WEAPON: i32 = 1 << 14;
    /// The high bytes of the weapon's model, armor, ammo, shells, nails, rockets, cells and the
    /// weapon's frame.
    pub(super) const HIGH_BYTES: [i32; 8] = [
        1 << 16,
        1 << 17,
        1 << 18,
        1 << 19,
        1 << 20,
        1 << 21,
        1 << 22,
        1 << 24,
    ];
    pub(super) const WEAPON_ALPHA: i32 = 1 << 25;
    pub(super) const USUAL_VIEW_HEIGHT: i32 = 22;
}

/// The bits that say which extra parts a baseline or a static entity has.
mod baseline {
    pub(super) const LARGE_MODEL: i32 = 1;
    pub(super) const LARGE_FRAME: i32 = 2;
    pub(super) const ALPHA: i32 = 4;
    pub(super) const SCALE: i32 = 8;
}
