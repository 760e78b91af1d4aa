//! The input of a run: all that reaches a world from outside while it is played.

use std::sync::Arc;

use glam::Vec3;

use super::{Supply, entity_of};
use crate::entity::bindings::field::*;
use crate::entity::kinds::Flags;
use crate::error::{Error, Result};
use crate::world::World;

/// Something that a player does, or the server's operator. An absent player can only join.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Command {
    /// Looks this way, in degrees, until told otherwise or turned by the game.
    Look { pitch: f32, yaw: f32, roll: f32 },
    /// Looks from where the eyes are now towards a point, and keeps that direction.
    LookAt(Vec3),
    /// Holds the movement keys, in units a second; 400 is running.
    Move { forward: f32, side: f32, up: f32 },
    /// Holds or releases the attack button.
    Attack(bool),
    /// Holds or releases the jump button.
    Jump(bool),
    /// Sets the `impulse` field.
    Impulse(f32),
    /// Sets the god-mode flag.
    God,
    /// Moves to a place, off the ground, without touching the triggers there.
    Teleport(Vec3),
    /// Adds the weapon that is on this key, from 2 to 8, without selecting it.
    GiveWeapon(u8),
    /// Sets how much of something the player has.
    Give(Supply, u16),
    /// Takes the slot, if it is empty, with the default name and colours and no key held.
    Join,
    /// Gives up the slot. The entity stays, as the game's `ClientDisconnect` leaves it.
    Leave,
    /// Sends the server one command, such as `kill` or `name Ranger`, as a client does. The text
    /// may be a stranger's: it never reaches the console.
    Client(Arc<[u8]>),
    /// Queues a line for the server's console, which runs it a tick later. Its player is 0.
    Console(Arc<[u8]>),
}

impl Command {
    /// Refuses a player who cannot give this command in a run with this many client slots.
    #[inline]
    pub fn check_player(&self, player: usize, slots: usize) -> Result {
        match (self, player) {
            (Self::Console(_), 0) => Ok(()),
            (Self::Console(_), _) => Err(self.wrong_player(player, slots)),
            _ if (1..=slots).contains(&player) => Ok(()),
            _ => Err(self.wrong_player(player, slots)),
        }
    }

    #[cold]
    fn wrong_player(&self, player: usize, slots: usize) -> Error {
        match self {
            Self::Console(_) => {
                Error::invalid("`console` is the server's, so its player is 0; a player has `cmd`")
            }
            _ => Error::invalid(format!(
                "there is no player {player}: they count from 1, and the run has {slots} (see --players and --slots)"
            )),
        }
    }
}

/// The angles that look along a direction. A view's pitch grows downwards.
fn view_angles(direction: Vec3) -> Vec3 {
    let [x, y, z] = direction.to_array().map(f64::from);
    let radians = [libm::atan2(-z, (x * x + y * y).sqrt()), libm::atan2(y, x)];
    let [pitch, yaw] = radians.map(|angle| angle.to_degrees() as f32);
    Vec3::new(pitch, yaw, 0.0)
}

impl World {
    /// Has a player, counted from 1, do something in the next tick.
    #[inline]
    pub fn command(&mut self, player: usize, command: Command) -> Result {
        command.check_player(player, self.run.players.len())?;
        self.run.commands.push((player, command));
        Ok(())
    }

    /// The commands that wait for the next tick, each with its player.
    pub fn queued_commands(&self) -> &[(usize, Command)] {
        &self.run.commands
    }

    pub(super) fn apply_commands(&mut self) -> Result {
        let mut commands = std::mem::take(&mut self.run.commands);
        for (player, command) in commands.drain(..) {
            self.apply_command(player, command)?;
        }
        // A debugger that stopped in one of them may have given more.
        if self.run.commands.is_empty() {
            self.run.commands = commands;
        }
        Ok(())
    }

    fn apply_command(&mut self, number: usize, command: Command) -> Result {
        let client = number.saturating_sub(1);
        let (entity, player) = (entity_of(client), &mut self.run.players[client]);
        match command {
            Command::Console(text) => self.queue_console_text(&[&*text, b"\n"].concat()),
            Command::Join if !player.is_present => self.connect_player(client)?,
            Command::Join => {}
            _ if !player.is_present => {}
            Command::Leave => self.drop_player(client)?,
            Command::Client(text) => self.take_client_command(client, &text)?,
            Command::Look { pitch, yaw, roll } => player.held.look = Vec3::new(pitch, yaw, roll),
            Command::LookAt(point) => {
                let eyes = self.get(entity, ORIGIN) + self.get(entity, VIEW_OFFSET);
                self.run.players[client].held.look = view_angles(point - eyes);
            }
            Command::GiveWeapon(key) => self.give_weapon(entity, key),
            Command::Give(supply, amount) => self.give(entity, supply, amount.into()),
            Command::Move { forward, side, up } => {
                player.held.movement = Vec3::new(forward, side, up)
            }
            Command::Attack(held) => player.held.attack = held,
            Command::Jump(held) => player.held.jump = held,
            Command::Impulse(impulse) => self.set(entity, IMPULSE, impulse),
            Command::God => self.update(entity, FLAGS, |flags| flags | Flags::GOD_MODE),
            Command::Teleport(origin) => {
                self.set(entity, ORIGIN, origin);
                self.update(entity, FLAGS, |flags| flags - Flags::ON_GROUND);
                self.link(entity);
            }
        }
        Ok(())
    }
}
