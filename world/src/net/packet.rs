//! Packets of messages, and the sinks that take them.

use std::any::Any;

use glam::Vec3;

use super::Protocol;
use super::messages::{Item, MAX_MESSAGE_BYTES};

/// Where the stream of messages for one client goes, such as a demo or a socket.
pub trait MessageSink: Any + Send + Sync {
    /// Takes the next packet, which is never empty. An error becomes a warning with that text,
    /// and the sink is given nothing more.
    fn send(&mut self, packet: Packet<'_>) -> Result<(), String>;
}

/// Whole messages that a server would send together.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Packet<'a> {
    /// When it is sent, and whether it may be lost.
    pub kind: PacketKind,
    /// The messages.
    pub bytes: &'a [u8],
    /// Where the client looks, or zero before it has spawned.
    pub view_angles: Vec3,
}

/// The kinds of packet, in the order in which a level sends them. All but [`Self::Update`] must
/// arrive. A real client asks for each stage of the signon, so a sink for one holds packets back
/// until then.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PacketKind {
    /// A level begins: its title and precache lists, and signon stage 1.
    ServerInfo,
    /// Static entities, ambient sounds and baselines. The last of these is stage 2, which a client
    /// asks for with `prespawn`.
    Signon,
    /// The players, lights and counts, and stage 3, which a client asks for with `spawn`.
    Spawn,
    /// The time, the client's own data, the entities in sight and the effects of one tick.
    Update,
    /// The prints and other reliable messages of one tick.
    Reliable,
    /// Takes the place of this level's [`Self::ServerInfo`], since a late spawn function has added
    /// to the precache lists.
    RevisedServerInfo,
}

/// The bytes of a packet that is being put together.
#[derive(Clone, Debug, Default)]
pub(super) struct PacketWriter {
    pub(super) protocol: Protocol,
    pub(super) bytes: Vec<u8>,
}

impl PacketWriter {
    pub(super) fn put(&mut self, items: &[Item<'_>]) {
        for item in items {
            item.encode(&mut self.bytes, self.protocol);
        }
    }

    pub(super) fn has_room_for(&self, count: usize) -> bool {
        self.bytes.len() + count <= MAX_MESSAGE_BYTES
    }
}
