//! One stream of packets for each client that has a sink.
//!
//! Streams only read the game, so a run is the same with them as without, and a snapshot leaves
//! them behind. The rest of the world calls in here at each point where a server would send
//! something, and those calls do nothing while there is no sink.

use glam::Vec3;

use super::audit::MessageWrite;
use super::dialect::Dialect;
use super::entities::Tracked;
use super::messages::{Destination, Item, MAX_MESSAGE_BYTES, Service};
use super::packet::{MessageSink, Packet, PacketKind, PacketWriter};
use super::scoreboard::Scoreboard;
use super::sinks::Position;
use crate::client::entity_of;
use crate::error::Result;
use crate::event::Warning;
use crate::world::World;

/// What a server keeps for the sake of its clients.
pub(crate) struct Network {
    pub(super) streams: Vec<Stream>,
    pub(super) dialect: Dialect,
    pub(super) scoreboard: Scoreboard,
    /// Where the world was when it last sent, unless a level is loading.
    pub(super) position: Option<Position>,
    /// The parts of this level's server info before and after the precache lists.
    pub(super) server_info: Option<[PacketWriter; 2]>,
    /// The messages that gave this level's first clients their baselines. Later ones need the same.
    pub(super) baselines: Vec<u8>,
    /// By entity slot.
    pub(super) entities: Vec<Tracked>,
    pub(super) writes: Vec<MessageWrite>,
    /// Whether this level has had its [`Warning::PacketOverflow`].
    has_overflowed: bool,
}

pub(super) struct Stream {
    pub(super) client: usize,
    /// Each with whether it still takes packets.
    pub(super) sinks: Vec<(Box<dyn MessageSink>, bool)>,
    /// How much of each of its [`Self::buffers`] has been sent.
    pub(super) sent: [usize; 3],
    /// Whether it has had the last stage of this level's signon.
    pub(super) has_spawned: bool,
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

    /// Leaves unsent whatever is in its buffers now.
    pub(super) fn pass_written(&mut self, world: &World) {
        self.sent = self.buffers().map(|buffer| world.message(buffer).len());
    }

    fn is_open(&self) -> bool {
        self.sinks.iter().any(|&(_, is_open)| is_open)
    }

    pub(super) fn send(&mut self, world: &mut World, kind: PacketKind, bytes: &[u8]) {
        let view_angles = match kind {
            PacketKind::ServerInfo | PacketKind::RevisedServerInfo | PacketKind::Signon => {
                Vec3::ZERO
            }
            _ => world.run.players[self.client].held.look,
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
    /// One with no stream, which knows nothing of the world's level.
    pub(super) fn new(world: &World) -> Self {
        Self {
            streams: Vec::new(),
            dialect: Dialect::of(&world.game),
            scoreboard: Scoreboard::of(world),
            position: None,
            server_info: None,
            baselines: Vec::new(),
            entities: Vec::new(),
            writes: Vec::new(),
            has_overflowed: false,
        }
    }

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
            (network.position, network.server_info) = (None, None);
            network.scoreboard.is_paused = false;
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
        self.send_updates(updates);
        Ok(())
    }

    /// Between ticks, sends each stream the game as it is now, and any messages written since.
    pub fn send_views(&mut self) {
        if let Some(network) = self.network.0.as_ref().filter(|it| it.position.is_some()) {
            self.send_updates(vec![self.timed_packet(); network.streams.len()]);
        }
    }

    /// `updates` has the start of each stream's update.
    fn send_updates(&mut self, updates: Vec<PacketWriter>) {
        self.with_network(|world, network| {
            world.audit_unsent(network);
            let scores = network.scoreboard.catch_up(world);
            (network.position.iter_mut()).for_each(|position| position.advance(world));
            for (stream, mut update) in network.streams.iter_mut().zip(updates) {
                let ends = stream.buffers().map(|buffer| world.message(buffer).len());
                let starts = std::mem::replace(&mut stream.sent, ends);
                let player = entity_of(stream.client);
                if !stream.is_open() || !world.is_present(player) {
                    continue;
                }
                let [own, to_all, effects] = [0, 1, 2].map(|place| {
                    (world.message(stream.buffers()[place]).get(starts[place]..))
                        .unwrap_or_default()
                });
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
                let reliable = [own, &scores.bytes, to_all].concat();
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
