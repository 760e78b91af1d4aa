//! The buffers of network messages that the game and the engine write during a tick.

use qcvm_vm::{Entity, truncate};

use crate::entity::bindings::field::MODEL_INDEX;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::math::round;
use crate::net::Protocol;
use crate::world::World;

/// Of a packet that a client is sent.
pub(crate) const MAX_MESSAGE_BYTES: usize = 64_000;
/// What protocol 15 takes to give an entity's first state.
const BASELINE_BYTES: usize = 16;

/// The first bytes of the messages that the engine writes.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Service {
    Nothing = 1,
    Disconnect = 2,
    Stat = 3,
    SetView = 5,
    Sound = 6,
    Time = 7,
    Print = 8,
    StuffText = 9,
    SetAngle = 10,
    ServerInfo = 11,
    LightStyle = 12,
    Name = 13,
    Frags = 14,
    ClientData = 15,
    Colors = 17,
    Particle = 18,
    Damage = 19,
    Static = 20,
    Baseline = 22,
    Pause = 24,
    SignonStage = 25,
    CenterPrint = 26,
    StaticSound = 29,
    CdTrack = 32,
    LargeBaseline = 42,
    LargeStatic = 43,
    LargeStaticSound = 44,
    LocalSound = 56,
}

impl From<Service> for Item<'_> {
    fn from(service: Service) -> Self {
        Self::Byte(service as i32)
    }
}

/// Who gets a message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Destination {
    /// Every client, unless the packet is lost.
    Broadcast,
    /// One client, reliably.
    Client(Entity),
    /// Every client, reliably.
    All,
    /// Every client that joins this level.
    Signon,
}

/// One part of a message. A number that does not fit keeps its low bits.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Item<'a> {
    /// 8 bits.
    Byte(i32),
    /// 16 bits.
    Short(i32),
    /// 32 bits.
    Long(i32),
    /// A position along one axis.
    Coordinate(f32),
    /// Degrees.
    Angle(f32),
    /// Bytes, to which a zero is added.
    Text(&'a [u8]),
}

impl Item<'_> {
    /// A float as a byte.
    pub(crate) fn byte(value: f32) -> Self {
        Self::Byte(truncate(value))
    }

    #[inline(always)]
    pub(crate) fn encode(self, buffer: &mut Vec<u8>, protocol: Protocol) {
        match self {
            Self::Byte(value) => buffer.push(value as u8),
            Self::Short(value) => buffer.extend((value as u16).to_le_bytes()),
            Self::Long(value) => buffer.extend(value.to_le_bytes()),
            Self::Coordinate(value) if protocol == Protocol::Rmq => {
                buffer.extend(round(value * 16.0).to_le_bytes())
            }
            Self::Angle(value) if protocol == Protocol::Rmq => {
                buffer.extend((round(f64::from(value) * 65536.0 / 360.0) as u16).to_le_bytes());
            }
            Self::Coordinate(value) => buffer.extend((round(value * 8.0) as u16).to_le_bytes()),
            Self::Angle(value) => buffer.push(round(f64::from(value) * 256.0 / 360.0) as u8),
            Self::Text(text) => {
                buffer.extend_from_slice(text);
                buffer.push(0);
            }
        }
    }
}

/// A word and then items, as an [`Event::Message`](crate::Event::Message) has them.
pub(super) fn spell(word: &str, items: &[Item<'_>]) -> String {
    let spelled = items.iter().map(|item| match *item {
        Item::Byte(value) => format!(" {}", value as u8),
        Item::Short(value) => format!(" short {}", value as i16),
        Item::Long(value) => format!(" long {value}"),
        Item::Coordinate(value) => format!(" coord {value}"),
        Item::Angle(value) => format!(" angle {value}"),
        Item::Text(text) => format!(" {}", crate::text::quoted(text)),
    });
    std::iter::once(word.to_owned()).chain(spelled).collect()
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Messages {
    pub(crate) protocol: Protocol,
    /// Whether a player has been linked at a place that needs long coordinates.
    pub(super) has_far_player: bool,
    broadcast: Vec<u8>,
    all: Vec<u8>,
    signon: Vec<u8>,
    clients: Vec<Vec<u8>>,
}

impl Messages {
    pub(crate) fn new(clients: usize, protocol: Protocol) -> Self {
        /// More than most ticks write, so that buffers rarely grow once a level is under way.
        const USUAL_BYTES: usize = 2048;
        let buffer = || Vec::with_capacity(USUAL_BYTES);
        Self {
            protocol,
            has_far_player: false,
            broadcast: buffer(),
            all: buffer(),
            signon: Vec::new(),
            clients: (0..clients).map(|_| buffer()).collect(),
        }
    }

    /// All the buffers but the signon's.
    pub(super) fn buffers_mut(&mut self) -> impl Iterator<Item = (Destination, &mut Vec<u8>)> {
        let clients = (1..)
            .map(|slot| Destination::Client(Entity(slot)))
            .zip(&mut self.clients);
        clients.chain([
            (Destination::All, &mut self.all),
            (Destination::Broadcast, &mut self.broadcast),
        ])
    }

    /// Forgets the last tick's messages.
    #[inline]
    pub(crate) fn clear(&mut self) {
        self.broadcast.clear();
        self.all.clear();
        self.clients.iter_mut().for_each(Vec::clear);
    }

    /// Whether the protocol has room for the number of a model, a frame or a sound.
    pub(crate) fn can_send(&self, number: i32) -> bool {
        number & 0xff00 == 0 || self.protocol != Protocol::NetQuake
    }
}

impl World {
    /// What has been written for a destination in this tick, or for [`Destination::Signon`], in
    /// this level. The encoding is that of protocol 666, or the one that the sinks were added with.
    pub fn message(&self, destination: Destination) -> &[u8] {
        match destination {
            Destination::Broadcast => &self.level.messages.broadcast,
            Destination::All => &self.level.messages.all,
            Destination::Signon => &self.level.messages.signon,
            Destination::Client(entity) => self
                .level
                .messages
                .clients
                .get(entity.index().wrapping_sub(1))
                .map_or(&[], Vec::as_slice),
        }
    }

    /// Like [`Self::write`], for what no other event tells of.
    #[inline]
    pub fn send(&mut self, destination: Destination, items: &[Item<'_>]) -> Result {
        self.emit_message(|_| match destination {
            Destination::Broadcast => spell("write broadcast", items),
            Destination::Client(entity) => spell(&format!("write {entity}"), items),
            Destination::All => spell("write all", items),
            Destination::Signon => spell("write signon", items),
        });
        self.write(destination, items)
    }

    /// Appends to a message.
    #[inline]
    pub fn write(&mut self, destination: Destination, items: &[Item<'_>]) -> Result {
        if !matches!(destination, Destination::Client(_)) {
            self.track_write(destination, items);
        }
        let protocol = self.level.messages.protocol;
        let rules = &self.profile.rules;
        let (buffer, limit) = match destination {
            Destination::Broadcast => (
                &mut self.level.messages.broadcast,
                rules.max_broadcast_bytes,
            ),
            Destination::All => (&mut self.level.messages.all, rules.max_broadcast_bytes),
            Destination::Signon => (&mut self.level.messages.signon, rules.max_signon_bytes),
            Destination::Client(entity) => {
                let client = self.client_slot(entity)?;
                self.write_to_client(client, items);
                return Ok(());
            }
        };
        items.iter().for_each(|item| item.encode(buffer, protocol));
        if buffer.len() > limit {
            return Err(self.overflow_of(destination, limit));
        }
        Ok(())
    }

    #[cold]
    fn overflow_of(&self, destination: Destination, limit: usize) -> Error {
        let (what, advice) = match destination {
            Destination::Signon => (
                "what a joining client is told of static entities, ambient sounds and models",
                self.game.limit_advice(|it| it.rules.max_signon_bytes),
            ),
            _ => (
                "a network message",
                self.game.limit_advice(|it| it.rules.max_broadcast_bytes),
            ),
        };
        Error::refused(format!("{what} is past the limit of {limit} bytes")).with_advice(advice)
    }

    /// The engine adds each player, and each entity that has a model, to the signon message.
    #[doc(alias = "SV_CreateBaseline")]
    pub(crate) fn check_room_for_baselines(&self) -> Result {
        let limit = self.profile.rules.max_signon_bytes;
        let room = limit.saturating_sub(self.level.messages.signon.len()) / BASELINE_BYTES;
        let has_baseline = |&entity: &Entity| {
            entity.index() <= self.run.players.len() || self.get(entity, MODEL_INDEX) != 0.0
        };
        match self.entity_count() > room && self.entities().filter(has_baseline).count() > room {
            true => Err(self.overflow_of(Destination::Signon, limit)),
            false => Ok(()),
        }
    }

    /// An overflow here costs the engine only that client, so the game goes on.
    pub(crate) fn write_to_client(&mut self, client: usize, items: &[Item<'_>]) {
        self.track_write(Destination::Client(Entity(client as u32 + 1)), items);
        let protocol = self.level.messages.protocol;
        let buffer = &mut self.level.messages.clients[client];
        items.iter().for_each(|item| item.encode(buffer, protocol));
        let limit = self.profile.rules.max_client_bytes;
        if buffer.len() > limit {
            buffer.clear();
            self.warn(|_| Warning::MessageOverflow {
                player: client + 1,
                limit,
            });
        }
    }

    pub(crate) fn write_to_players(&mut self, items: &[Item<'_>]) {
        for client in 0..self.run.players.len() {
            if self.run.players[client].connected {
                self.write_to_client(client, items);
            }
        }
    }

    pub(crate) fn print_to_client(&mut self, client: usize, pieces: &[&[u8]]) {
        self.write_to_client(
            client,
            &[Service::Print.into(), Item::Text(&pieces.concat())],
        );
    }

    pub(crate) fn print_to_all(&mut self, pieces: &[&[u8]]) {
        self.write_to_players(&[Service::Print.into(), Item::Text(&pieces.concat())]);
    }
}
