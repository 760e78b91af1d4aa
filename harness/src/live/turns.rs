//! All that passes between a host and its world: commands before a tick, and packets after it.

use std::time::Duration;

use qcvm_vm::Entity;
use qcvm_world::{Command, MessageSink, Packet, PacketKind, Result, Signal, World};

use super::host::{Host, Slot};

/// Holds a turn's packets until it is over, since one that is stopped half-way is played again.
#[derive(Default)]
struct TurnPackets(Vec<(PacketKind, Vec<u8>)>);

impl MessageSink for TurnPackets {
    fn send(&mut self, packet: Packet<'_>) -> std::result::Result<(), String> {
        self.0.push((packet.kind, packet.bytes.to_vec()));
        Ok(())
    }
}

pub(super) fn tick_length(world: &World) -> Duration {
    Duration::from_secs_f64(world.settings().rate.recip())
}

impl Host {
    /// Has the clients follow a world that is between ticks, until [`Self::detach`]. A client that
    /// has just connected is sent the level, and so is everyone if this is not the world that they
    /// last followed, as after a rewind. The world must have the host's protocol.
    pub fn attach(&mut self, world: &mut World, now: Duration) -> Result {
        let count = world.settings().slot_count();
        self.close_slots_from(count, now);
        self.slots.resize_with(count, Slot::default);
        world.restore_streams(std::mem::take(&mut self.streams));
        let has_own_commands = world.client_command_function().is_some();
        for (player, slot) in (1..).zip(&mut self.slots) {
            if let Some(connection) = &mut slot.connection {
                connection.controls.keeps_every_line = has_own_commands;
                if connection.has_sink {
                    continue;
                }
            }
            world.take_sink::<TurnPackets>(player);
            // The last client's player must leave first.
            if let Some(connection) = &mut slot.connection
                && !(slot.was_left && world.is_present(Entity(player as u32)))
            {
                world.add_sink(player, self.protocol, TurnPackets::default())?;
                (connection.has_sink, slot.was_left) = (true, false);
            }
        }
        self.deliver(world);
        Ok(())
    }

    /// What the clients have done since the last tick, as the input of the next.
    pub fn take_commands(&mut self, world: &World) -> Vec<(usize, Command)> {
        let mut commands = Vec::new();
        for (player, slot) in (1..).zip(&mut self.slots) {
            let entity = Entity(player as u32);
            let is_present = world.is_present(entity);
            if slot.was_left && is_present {
                commands.push((player, Command::Leave));
            } else if let Some(connection) = &mut slot.connection
                && (is_present || connection.wants_player())
            {
                commands.extend((!is_present).then_some((player, Command::Join)));
                let held = world.held_controls(entity);
                commands.extend(
                    connection
                        .controls
                        .take_commands(held)
                        .map(|it| (player, it)),
                );
            }
        }
        commands
    }

    /// Passes on what a whole turn has sent, and lets the world go.
    pub fn detach(&mut self, world: &mut World, now: Duration) {
        self.deliver(world);
        self.streams = world.take_streams();
        self.is_paused_in_game = world.is_paused();
        world.map_name().clone_into(&mut self.map);
        self.transmit(now);
    }

    /// Like [`Self::detach`], after a turn that was stopped half-way or failed.
    pub(super) fn abandon_turn(&mut self, world: &mut World) {
        for player in 1..=self.slots.len() {
            (world.sink_mut::<TurnPackets>(player).into_iter()).for_each(|sink| sink.0.clear());
        }
        self.streams = world.take_streams();
    }

    /// In a tick of recorded input, turns each client to where its player looks.
    pub(super) fn turn_clients(&mut self, world: &mut World) {
        for player in 1..=self.slots.len() {
            let look = Signal::Look(world.held_controls(Entity(player as u32)).look);
            let packets = world.sink_mut::<TurnPackets>(player).into_iter();
            for (kind, bytes) in packets.flat_map(|sink| &mut sink.0) {
                if *kind == PacketKind::Update {
                    bytes.extend(look.encode(self.protocol));
                }
            }
        }
        (self.slots.iter_mut().flat_map(|slot| &mut slot.connection))
            .for_each(|connection| connection.controls.forget_presses());
    }

    /// Whether the world has players, and nobody can yet see what happens to any of them. A client
    /// that is slow to load never holds up one that is not.
    pub(super) fn is_waiting_for_clients(&self, world: &World) -> bool {
        let has_player = |player: Entity| !self.slots[player.index() - 1].was_left;
        let is_ready = |(slot, player): (&Slot, u32)| match &slot.connection {
            Some(it) if world.is_present(Entity(player)) => it.is_playing(),
            connection => connection.as_ref().is_some_and(|it| it.wants_player()),
        };
        world.players().any(has_player) && !self.slots.iter().zip(1..).any(is_ready)
    }

    /// Notes that ticks have not stopped. Clients are shown a pause when the next one is late.
    pub fn expect_tick(&mut self, world: &World, now: Duration) {
        self.next_tick_at = now + tick_length(world);
    }

    fn deliver(&mut self, world: &mut World) {
        for (player, slot) in (1..).zip(&mut self.slots) {
            let packets = world.sink_mut::<TurnPackets>(player).into_iter();
            for (kind, bytes) in packets.flat_map(|sink| sink.0.drain(..)) {
                // A client may have taken the slot since the turn began.
                if let Some(connection) = slot.connection.as_mut().filter(|it| it.has_sink) {
                    connection.deliver(kind, bytes);
                }
            }
        }
    }
}
