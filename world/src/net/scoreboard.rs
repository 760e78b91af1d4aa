//! What clients have been told of each slot's name, frags and colours, and of a pause.

use qcvm_vm::truncate;

use super::Signal;
use super::messages::{Item, Service};
use super::packet::PacketWriter;
use crate::client::entity_of;
use crate::entity::bindings::field;
use crate::world::World;

pub(super) struct Scoreboard {
    rows: Vec<Row>,
    pub(super) is_paused: bool,
}

struct Row {
    name: Vec<u8>,
    frags: f32,
    colors: u8,
}

impl Row {
    fn of(world: &World, client: usize) -> Self {
        let player = &world.run.players[client];
        Self {
            name: player.name.clone(),
            frags: match player.connected {
                true => world.get(entity_of(client), field::FRAGS),
                false => 0.0,
            },
            colors: player.colors,
        }
    }

    /// Writes the parts that differ from an old row's, or all of them.
    fn write(&self, client: usize, old: Option<&Self>, packet: &mut PacketWriter) {
        let slot = Item::Byte(client as i32);
        if old.is_none_or(|old| old.name != self.name) {
            packet.put(&[Service::Name.into(), slot, Item::Text(&self.name)]);
        }
        if old.is_none_or(|old| old.frags != self.frags) {
            let frags = Item::Short(truncate(self.frags));
            packet.put(&[Service::Frags.into(), slot, frags]);
        }
        if old.is_none_or(|old| old.colors != self.colors) {
            packet.put(&[Service::Colors.into(), slot, Item::Byte(self.colors.into())]);
        }
    }
}

impl Scoreboard {
    pub(super) fn of(world: &World) -> Self {
        let clients = 0..world.run.players.len();
        Self {
            rows: clients.map(|client| Row::of(world, client)).collect(),
            is_paused: world.is_paused(),
        }
    }

    /// Writes all of it, for a client that is joining.
    pub(super) fn write(&self, packet: &mut PacketWriter) {
        for (client, row) in self.rows.iter().enumerate() {
            row.write(client, None, packet);
        }
        if self.is_paused {
            (packet.bytes).extend(Signal::Pause(true).encode(packet.protocol));
        }
    }

    /// Becomes as the world is, and gives the messages that tell clients so.
    #[doc(alias = "SV_UpdateToReliableMessages")]
    pub(super) fn catch_up(&mut self, world: &World) -> PacketWriter {
        let (old, mut packet) = (std::mem::replace(self, Self::of(world)), world.packet());
        for (client, (row, old)) in self.rows.iter().zip(&old.rows).enumerate() {
            row.write(client, Some(old), &mut packet);
        }
        if self.is_paused != old.is_paused {
            (packet.bytes).extend(Signal::Pause(self.is_paused).encode(packet.protocol));
        }
        packet
    }
}
