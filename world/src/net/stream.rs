//! One stream of packets for each client that has a sink.
//!
//! Streams only read the game, so a run is the same with them as without, and a snapshot leaves
//! them behind. The rest of the world calls in here at each point where a server would send
//! something, and those calls do nothing while there is no sink.

use std::any::Any;

use glam::Vec3;
use qcvm_vm::{Entity, truncate};

use super::Protocol;
use super::audit::MessageWrite;
use super::dialect::Dialect;
use super::entities::Tracked;
use super::messages::{Destination, Item, MAX_MESSAGE_BYTES, Service};
use super::packet::{MessageSink, Packet, PacketKind, PacketWriter};
use crate::client::entity_of;
use crate::entity::bindings::field;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::world::World;

/// What a server keeps for the sake of its clients.
pub(crate) struct Network {
    pub(super) streams: Vec<Stream>,
    pub(super) dialect: Dialect,
    /// By client slot: the frags that clients were last told of.
    pub(super) frags: Vec<f32>,
    /// The parts of this level's server info before and after the precache lists.
    pub(super) server_info: Option<[PacketWriter; 2]>,
    /// By entity slot.
    pub(super) entities: Vec<Tracked>,
    pub(super) writes: Vec<MessageWrite>,
    /// Whether this level has had its [`Warning::PacketOverflow`].
    has_overflowed: bool,
}

pub(super) struct Stream {
    pub(super) client: usize,
    /// Each with whether it still takes packets.
    sinks: Vec<(Box<dyn MessageSink>, bool)>,
    /// How much of each of its [`Self::buffers`] has been sent.
    pub(super) sent: [usize; 3],
}

impl Stream {
    /// The buffers that reach this client while a level is played.
    pub(super) fn buffers(&self) -> [Destination; 3] {
        [
            Destination::Client(entity_of(self.client)),
            Destination::All,
            Destination::Broadcast,
        ]
    }

    fn is_open(&self) -> bool {
        self.sinks.iter().any(|&(_, is_open)| is_open)
    }

    pub(super) fn send(&mut self, world: &mut World, kind: PacketKind, bytes: &[u8]) {
        let view_angles = match kind {
            PacketKind::ServerInfo | PacketKind::RevisedServerInfo | PacketKind::Signon => {
                Vec3::ZERO
            }
            _ => world.run.players[self.client].look,
        };
        for (sink, is_open) in &mut self.sinks {
            if *is_open
                && !bytes.is_empty()
                && let Err(problem) = sink.send(Packet {
                    kind,
                    bytes,
                    view_angles,
                })
            {
                *is_open = false;
                world.warn(|_| Warning::Other(problem));
            }
        }
    }
}

impl Network {
    /// How much of a buffer every stream has sent, or `None` if no stream reads it.
    pub(super) fn sent(&self, destination: Destination) -> Option<usize> {
        let readers = self
            .streams
            .iter()
            .flat_map(|stream| stream.buffers().into_iter().zip(stream.sent));
        readers
            .filter(|&(buffer, _)| buffer == destination)
            .map(|(_, sent)| sent)
            .min()
    }
}

impl World {
    /// Has a sink take the packets for a player, counted from 1. Call this before [`Self::start`].
    /// A player can have several sinks, but all the sinks of a world have one protocol.
    pub fn add_sink(
        &mut self,
        player: usize,
        protocol: Protocol,
        sink: impl MessageSink,
    ) -> Result {
        if !(1..=self.settings.players).contains(&player) || self.has_level() {
            return Err(Error::invalid(
                "a demo or other message stream needs a player, and must begin before the level starts",
            ));
        }
        if self.network.0.is_some() && protocol != self.run.protocol {
            return Err(Error::invalid(format!(
                "messages are already sent in protocol {}, so {} cannot be added",
                self.run.protocol as i32, protocol as i32
            )));
        }
        self.run.protocol = protocol;
        let network = self.network.0.get_or_insert_with(|| {
            Box::new(Network {
                streams: Vec::new(),
                dialect: Dialect::of(&self.game),
                frags: vec![0.0; self.run.players.len()],
                server_info: None,
                entities: Vec::new(),
                writes: Vec::new(),
                has_overflowed: false,
            })
        });
        let (client, sink) = (player - 1, (Box::new(sink) as Box<dyn MessageSink>, true));
        match network
            .streams
            .iter_mut()
            .find(|stream| stream.client == client)
        {
            Some(stream) => stream.sinks.push(sink),
            None => network.streams.push(Stream {
                client,
                sinks: vec![sink],
                sent: [0; 3],
            }),
        }
        Ok(())
    }

    /// Borrows a player's first sink of this type.
    pub fn sink_mut<T: MessageSink>(&mut self, player: usize) -> Option<&mut T> {
        let mut sinks = self.sinks_of(player)?.iter_mut();
        sinks.find_map(|(sink, _)| (&mut **sink as &mut dyn Any).downcast_mut())
    }

    /// Takes back a player's first sink of this type.
    pub fn take_sink<T: MessageSink>(&mut self, player: usize) -> Option<T> {
        let sinks = self.sinks_of(player)?;
        let index = sinks
            .iter()
            .position(|(sink, _)| (&**sink as &dyn Any).is::<T>())?;
        let sink: Box<dyn Any> = sinks.remove(index).0;
        self.network.0.take_if(|network| {
            network.streams.retain(|stream| !stream.sinks.is_empty());
            network.streams.is_empty()
        });
        sink.downcast().ok().map(|sink| *sink)
    }

    fn sinks_of(&mut self, player: usize) -> Option<&mut Vec<(Box<dyn MessageSink>, bool)>> {
        let mut streams = self.network.0.as_mut()?.streams.iter_mut();
        Some(&mut streams.find(|stream| stream.client + 1 == player)?.sinks)
    }

    /// Does work that only streams need. The test for them is all that a plain run pays.
    #[inline(always)]
    pub(super) fn with_network(&mut self, work: impl FnOnce(&mut Self, &mut Network)) {
        #[cold]
        #[inline(never)]
        fn lend(world: &mut World, work: impl FnOnce(&mut World, &mut Network)) {
            if let Some(mut network) = world.network.0.take() {
                work(world, &mut network);
                world.network.0 = Some(network);
            }
        }
        if self.network.0.is_some() {
            lend(self, work);
        }
    }

    /// Forgets what belongs to the level that is ending.
    pub(crate) fn reset_streams(&mut self) {
        self.with_network(|_, network| {
            network.server_info = None;
            network.entities.clear();
            network.writes.clear();
            network.has_overflowed = false;
            network
                .streams
                .iter_mut()
                .for_each(|stream| stream.sent = [0; 3]);
        });
    }

    /// Begins a tick by emptying the buffers. What was written since the last tick ended stays, if
    /// a stream has yet to send it.
    #[inline(always)]
    pub(crate) fn forget_sent_messages(&mut self) {
        if self.network.0.is_none() {
            return self.level.messages.clear();
        }
        self.with_network(|world, network| {
            for (destination, buffer) in world.level.messages.buffers_mut() {
                let count = network.sent(destination).unwrap_or(usize::MAX);
                buffer.drain(..count.min(buffer.len()));
                (network.writes)
                    .retain_mut(|write| write.destination != destination || write.move_back(count));
                for stream in &mut network.streams {
                    if let Some(place) = stream.buffers().iter().position(|&own| own == destination)
                    {
                        stream.sent[place] -= count;
                    }
                }
            }
        });
    }

    /// Ends a tick with [`Self::update_clients`], and sends each stream its two packets.
    #[doc(alias = "SV_SendClientMessages")]
    #[inline(always)]
    pub(crate) fn send_client_messages(&mut self) -> Result {
        match self.network.0 {
            None => self.update_clients(),
            Some(_) => self.update_and_send(),
        }
    }

    #[cold]
    fn update_and_send(&mut self) -> Result {
        // Updating the clients clears their damage and their turns, so those are written first.
        let streams = self.network.0.iter().flat_map(|network| &network.streams);
        let begin_update = |stream: &Stream| {
            let mut packet = self.timed_packet();
            self.write_view_changes(entity_of(stream.client), &mut packet);
            packet
        };
        let updates: Vec<_> = streams.map(begin_update).collect();
        self.update_clients()?;
        self.with_network(|world, network| {
            world.audit_unsent(network);
            let frags = world.changed_frags(network);
            for (stream, mut update) in network.streams.iter_mut().zip(updates) {
                let ends = stream.buffers().map(|buffer| world.message(buffer).len());
                let starts = std::mem::replace(&mut stream.sent, ends);
                if !stream.is_open() {
                    continue;
                }
                let [own, to_all, effects] = [0, 1, 2].map(|place| {
                    (world.message(stream.buffers()[place]).get(starts[place]..))
                        .unwrap_or_default()
                });
                let player = entity_of(stream.client);
                world.write_client_data(player, &network.dialect, &mut update);
                let has_entities = world.write_entities(
                    player,
                    &network.dialect,
                    &mut network.entities,
                    &mut update,
                );
                let has_effects = update.has_room_for(effects.len() + 1);
                if has_effects {
                    update.bytes.extend(effects);
                }
                let reliable = [own, &frags.bytes, to_all].concat();
                if !(has_entities && has_effects
                    || std::mem::replace(&mut network.has_overflowed, true))
                {
                    world.warn(|_| Warning::PacketOverflow {
                        limit: MAX_MESSAGE_BYTES,
                    });
                }
                stream.send(world, PacketKind::Update, &update.bytes);
                stream.send(world, PacketKind::Reliable, &reliable);
            }
        });
        Ok(())
    }

    fn changed_frags(&self, network: &mut Network) -> PacketWriter {
        let mut packet = self.packet();
        for (client, known) in (0..).zip(&mut network.frags) {
            let frags = self.get(Entity(client as u32 + 1), field::FRAGS);
            if std::mem::replace(known, frags) != frags {
                packet.put(&[
                    Service::Frags.into(),
                    Item::Byte(client),
                    Item::Short(truncate(frags)),
                ]);
            }
        }
        packet
    }

    pub(super) fn packet(&self) -> PacketWriter {
        PacketWriter {
            protocol: self.level.messages.protocol,
            bytes: Vec::new(),
        }
    }

    pub(super) fn timed_packet(&self) -> PacketWriter {
        let mut packet = self.packet();
        packet.put(&[
            Service::Time.into(),
            Item::Long((self.level.time as f32).to_bits() as i32),
        ]);
        packet
    }
}
