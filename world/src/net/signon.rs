//! The three stages in which a client joins a level.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};

use super::decode::Decoder;
use super::dialect::Dialect;
use super::messages::{Destination, Item, Service};
use super::packet::{PacketKind, PacketWriter};
use super::sinks::Position;
use super::stream::{Network, Stream};
use super::{Protocol, encoding};
use crate::client::entity_of;
use crate::console::cvars::Cvar;
use crate::entity::bindings::{field, global};
use crate::error::Result;
use crate::level::precache::LEVEL_MODEL;
use crate::world::World;

/// The original client takes no longer a packet.
const MAX_SIGNON_PACKET_BYTES: usize = 8000;

impl World {
    /// Sends the first two stages, once the level has settled.
    pub(crate) fn send_signon(&mut self) {
        self.with_network(|world, network| {
            world.audit(&network.writes, Destination::Signon, 0);
            world.prepare_signon(network);
            world.send_first_stages(network, 0);
        });
    }

    pub(super) fn prepare_signon(&self, network: &mut Network) {
        network.server_info = Some(self.server_info_parts());
        network.position = Some(Position::of(self));
        self.make_baselines(network);
    }

    /// Sends the first two stages to the streams from this one on.
    fn send_first_stages(&mut self, network: &mut Network, first: usize) {
        self.send_server_info(network, first, PacketKind::ServerInfo);
        let mut signon = self.packet();
        signon.bytes = [self.message(Destination::Signon), &network.baselines].concat();
        let packets = split_between_messages(&signon);
        for stream in &mut network.streams[first..] {
            stream.has_spawned = false;
            for packet in &packets {
                stream.send(self, PacketKind::Signon, packet);
            }
            stream.send(self, PacketKind::Signon, &[Service::SignonStage as u8, 2]);
        }
    }

    /// In the middle of a level, sends the streams from this one on all that they have missed. The
    /// last stage waits until there is a player to have it.
    pub(super) fn send_late_signon(&mut self, network: &mut Network, first: usize) {
        self.send_first_stages(network, first);
        for index in first..network.streams.len() {
            let stream = &mut network.streams[index];
            stream.pass_written(self);
            let (player, look) = (
                entity_of(stream.client),
                self.run.players[stream.client].held.look,
            );
            if self.is_present(player) {
                let (mut spawn, mut update) = (self.timed_packet(), self.timed_packet());
                self.write_spawn(look, network, &mut spawn);
                self.write_client_data(player, &network.dialect, &mut update);
                self.write_entities(player, &network.dialect, &mut network.entities, &mut update);
                let stream = &mut network.streams[index];
                self.send_last_stage(stream, &network.dialect, spawn);
                stream.send(self, PacketKind::Update, &update.bytes);
            }
        }
    }

    /// Called when the precache lists have grown after the level has loaded.
    pub(crate) fn revise_server_info(&mut self) {
        self.with_network(|world, network| {
            world.send_server_info(network, 0, PacketKind::RevisedServerInfo)
        });
    }

    #[doc(alias = "SV_SendServerinfo")]
    fn send_server_info(&mut self, network: &mut Network, first: usize, kind: PacketKind) {
        let Some([mut shared, end]) = network.server_info.clone() else {
            return;
        };
        let limit = match shared.protocol {
            Protocol::NetQuake => 256,
            _ => usize::MAX,
        };
        let precache = &self.level.precache;
        let map_file = format!("maps/{}.bsp", self.level.map.file_stem);
        let mut models: Vec<&[u8]> = precache
            .model_names
            .in_order
            .iter()
            .map(|name| &**name)
            .collect();
        models[LEVEL_MODEL] = map_file.as_bytes();
        let sounds = precache.sound_names.in_order.iter().map(|name| &**name);
        for names in [models, sounds.collect()] {
            for name in names.into_iter().take(limit).skip(1) {
                shared.put(&[Item::Text(name)]);
            }
            shared.put(&[Item::Byte(0)]);
        }
        shared.bytes.extend(end.bytes);
        for stream in &mut network.streams[first..] {
            let mut packet = shared.clone();
            packet.put(&[
                Service::SetView.into(),
                Item::Short(stream.client as i32 + 1),
            ]);
            packet.put(&[Service::SignonStage.into(), Item::Byte(1)]);
            stream.send(self, kind, &packet.bytes);
        }
    }

    /// The parts of the server info that come before and after the precache lists.
    fn server_info_parts(&self) -> [PacketWriter; 2] {
        let (mut start, mut end) = (self.packet(), self.packet());
        let banner = concat!("\x02\nQCVM ", env!("CARGO_PKG_VERSION"), " SERVER\n");
        start.put(&[Service::Print.into(), Item::Text(banner.as_bytes())]);
        start.put(&[
            Service::ServerInfo.into(),
            Item::Long(start.protocol as i32),
        ]);
        if start.protocol == Protocol::Rmq {
            start.put(&[Item::Long(encoding::WRITTEN)]);
        }
        let deathmatch =
            self.run.cvars[Cvar::Coop] == 0.0 && self.run.cvars[Cvar::Deathmatch] != 0.0;
        start.put(&[self.run.players.len() as i32, deathmatch.into()].map(Item::Byte));
        let title = self.text(self.get(Entity::WORLD, field::MESSAGE));
        start.put(&[Item::Text(title.unwrap_or_default())]);
        let track = Item::byte(self.get(Entity::WORLD, field::SOUNDS));
        end.put(&[Service::CdTrack.into(), track, track]);
        [start, end]
    }

    /// Does to the game what sending a client its first state does, and sends the last stage.
    #[doc(alias = "Host_Spawn_f")]
    pub(crate) fn send_spawn(&mut self, client: usize) -> Result {
        let (player, mut packet) = (entity_of(client), self.timed_packet());
        self.with_network(|world, network| {
            world.write_spawn(world.get(player, field::ANGLES), network, &mut packet);
            world.write_view_changes(player, &mut packet);
        });
        self.send_client_data(player)?;
        self.with_network(|world, network| {
            let Some(stream) = network
                .streams
                .iter_mut()
                .find(|stream| stream.client == client)
            else {
                return;
            };
            // The engine drops what was written for this client so far, and any effects.
            stream.sent = stream.buffers().map(|buffer| match buffer {
                Destination::All => 0,
                _ => world.message(buffer).len(),
            });
            world.send_last_stage(stream, &network.dialect, packet);
        });
        Ok(())
    }

    fn send_last_stage(
        &mut self,
        stream: &mut Stream,
        dialect: &Dialect,
        mut packet: PacketWriter,
    ) {
        self.write_client_data(entity_of(stream.client), dialect, &mut packet);
        // A player can leave and join again, and a client fails on a stage that it has passed.
        if std::mem::replace(&mut stream.has_spawned, true) {
            return stream.send(self, PacketKind::Reliable, &packet.bytes);
        }
        packet.put(&[Service::SignonStage.into(), Item::Byte(3)]);
        stream.send(self, PacketKind::Spawn, &packet.bytes);
    }

    fn write_spawn(&self, angles: Vec3, network: &Network, packet: &mut PacketWriter) {
        network.scoreboard.write(packet);
        for (style, pattern) in (0..).zip(&self.level.light_styles) {
            let pattern = Item::Text(pattern.as_deref().unwrap_or_default());
            packet.put(&[Service::LightStyle.into(), Item::Byte(style), pattern]);
        }
        let counts = [
            global::TOTAL_SECRETS,
            global::TOTAL_MONSTERS,
            global::FOUND_SECRETS,
            global::KILLED_MONSTERS,
        ];
        for (stat, key) in (11..).zip(counts) {
            packet.put(&[
                Service::Stat.into(),
                Item::Byte(stat),
                Item::Long(truncate(self.global(key))),
            ]);
        }
        packet.put(&[Service::SetAngle.into()]);
        packet.put(&angles.with_z(0.0).to_array().map(Item::Angle));
    }
}

fn split_between_messages(signon: &PacketWriter) -> Vec<&[u8]> {
    let mut decoder = Decoder::new(&signon.bytes, signon.protocol);
    let (mut packets, mut start, mut end) = (Vec::new(), 0, 0);
    while decoder.message().is_ok() {
        let next = signon.bytes.len() - decoder.rest.len();
        if next - start > MAX_SIGNON_PACKET_BYTES {
            packets.push(&signon.bytes[start..end]);
            start = end;
        }
        end = next;
    }
    packets.push(&signon.bytes[start..]);
    packets
}
