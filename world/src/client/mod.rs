//! Scripted players: what they hold down, how they join a level, and what they take to the next.

mod give;
mod movement;
mod pitch;

use glam::Vec3;
use qcvm_vm::Entity;

use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::Flags;
use crate::error::{Error, Result};
use crate::execute::Cause;
use crate::world::{RunState, World};
pub use give::Supply;
pub(crate) use pitch::PitchCache;

/// How many players can join.
pub const MAX_PLAYERS: usize = 16;

/// Something that a player does.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs, reason = "the variants document their fields")]
pub enum Command {
    /// Looks this way, in degrees, until told otherwise or turned by the game.
    Look { pitch: f32, yaw: f32 },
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
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Player {
    pub(crate) connected: bool,
    /// What the game saved when the player left the last level.
    pub(crate) spawn_parms: [f32; 16],
    pub(crate) look: Vec3,
    /// Forward, sideways and up.
    movement: Vec3,
    attack: bool,
    jump: bool,
}

pub(crate) fn entity_of(client: usize) -> Entity {
    Entity(client as u32 + 1)
}

pub(crate) fn player_name(client: usize) -> String {
    match client {
        0 => "player".into(),
        _ => format!("player{}", client + 1),
    }
}

/// The angles that look along a direction. A view's pitch grows downwards.
fn view_angles(direction: Vec3) -> Vec3 {
    let [x, y, z] = direction.to_array().map(f64::from);
    let radians = [libm::atan2(-z, (x * x + y * y).sqrt()), libm::atan2(y, x)];
    let [pitch, yaw] = radians.map(|angle| angle.to_degrees() as f32);
    Vec3::new(pitch, yaw, 0.0)
}

impl RunState {
    pub(crate) fn disconnect_players(&mut self) {
        self.players
            .iter_mut()
            .for_each(|player| player.connected = false);
    }
}

impl World {
    /// Has a player, counted from 1, do something in the next tick.
    pub fn command(&mut self, player: usize, command: Command) -> Result {
        if !(1..=self.settings.players).contains(&player) {
            let count = self.settings.players;
            return Err(Error::invalid(format!(
                "there is no player {player}: the run has {count}"
            )));
        }
        self.run.commands.push((player - 1, command));
        Ok(())
    }

    /// Copies into `parm1` to `parm16` what a player brought into this level.
    #[doc(alias = "setspawnparms")]
    pub fn load_spawn_parms(&mut self, player: Entity) -> Result {
        let values = self.run.players[self.client_slot(player)?].spawn_parms;
        for (key, value) in global::parms().into_iter().zip(values) {
            self.set_global(key, value);
        }
        Ok(())
    }

    /// Which client slot an entity is, if it is one.
    #[inline(always)]
    pub(crate) fn client_index(&self, entity: Entity) -> Option<usize> {
        Some(entity.index().wrapping_sub(1)).filter(|&client| client < self.run.players.len())
    }

    pub(crate) fn client_slot(&self, entity: Entity) -> Result<usize> {
        let refusal = || Error::refused(format!("{} is not a player", self.describe(entity)));
        self.client_index(entity).ok_or_else(refusal)
    }

    #[doc(alias = "SV_SaveSpawnparms")]
    pub(crate) fn save_spawn_parms(&mut self) -> Result {
        for client in 0..self.settings.players {
            let entity = entity_of(client);
            self.set_global(global::SELF, entity);
            self.execute(self.global(global::SET_CHANGE_PARMS), Cause::Leave(entity))?;
            self.keep_spawn_parms(client);
        }
        Ok(())
    }

    fn keep_spawn_parms(&mut self, client: usize) {
        self.run.players[client].spawn_parms = global::parms().map(|key| self.global(key));
    }

    #[doc(alias = "Host_Spawn_f")]
    pub(crate) fn join_players(&mut self) -> Result {
        for client in 0..self.settings.players {
            let entity = entity_of(client);
            let cause = Cause::Join(entity);
            if !std::mem::replace(&mut self.run.players[client].connected, true) {
                self.execute(self.global(global::SET_NEW_PARMS), cause)?;
                self.keep_spawn_parms(client);
            }
            self.run.last_player = entity;
            let name = player_name(client);
            let name = self.level.vm.strings_mut().add(name.as_bytes())?;
            self.clear_fields(entity);
            self.set(entity, COLOR_MAP, entity.0 as f32);
            self.set(entity, TEAM, 1.0);
            self.set(entity, NET_NAME, name);
            self.load_spawn_parms(entity)?;
            self.set_global(global::TIME, self.level.time as f32);
            self.set_global(global::SELF, entity);
            self.execute(self.global(global::CLIENT_CONNECT), cause)?;
            self.execute(self.global(global::PUT_CLIENT_IN_SERVER), cause)?;
            self.finish_joining(client)?;
        }
        Ok(())
    }

    /// Has the player of a saved game join, whose entity is ready as it is.
    pub(crate) fn resume_player(&mut self, spawn_parms: [f32; 16]) -> Result {
        self.run.players[0].spawn_parms = spawn_parms;
        if self.settings.players == 0 {
            return Ok(());
        }
        self.run.players[0].connected = true;
        self.run.last_player = entity_of(0);
        self.finish_joining(0)
    }

    fn finish_joining(&mut self, client: usize) -> Result {
        self.look_ahead(client);
        self.send_spawn(client)
    }

    /// Carries out the players' commands, and turns what they hold into velocity.
    #[doc(alias = "SV_RunClients")]
    pub(crate) fn move_players(&mut self) -> Result {
        for place in 0..self.run.commands.len() {
            let (client, command) = self.run.commands[place];
            self.apply_command(client, command);
        }
        self.run.commands.clear();
        for client in 0..self.settings.players {
            let (
                entity,
                Player {
                    look,
                    movement,
                    attack,
                    jump,
                    ..
                },
            ) = (entity_of(client), self.run.players[client]);
            self.run.last_player = entity;
            let mut own = self.fields_mut(entity);
            own.set(VIEW_ANGLE, look);
            own.set(BUTTON_0, attack.into());
            own.set(BUTTON_2, jump.into());
            self.accelerate_player(entity, movement)?;
        }
        Ok(())
    }

    fn apply_command(&mut self, client: usize, command: Command) {
        let (entity, player) = (entity_of(client), &mut self.run.players[client]);
        match command {
            Command::Look { pitch, yaw } => player.look = Vec3::new(pitch, yaw, 0.0),
            Command::LookAt(point) => {
                let eyes = self.get(entity, ORIGIN) + self.get(entity, VIEW_OFFSET);
                self.run.players[client].look = view_angles(point - eyes);
            }
            Command::GiveWeapon(key) => self.give_weapon(entity, key),
            Command::Give(supply, amount) => self.give(entity, supply, amount.into()),
            Command::Move { forward, side, up } => player.movement = Vec3::new(forward, side, up),
            Command::Attack(held) => player.attack = held,
            Command::Jump(held) => player.jump = held,
            Command::Impulse(impulse) => self.set(entity, IMPULSE, impulse),
            Command::God => self.update(entity, FLAGS, |flags| flags | Flags::GOD_MODE),
            Command::Teleport(origin) => {
                self.set(entity, ORIGIN, origin);
                self.update(entity, FLAGS, |flags| flags - Flags::ON_GROUND);
                self.link(entity);
            }
        }
    }

    /// Does to the game what sending each client its state does.
    #[inline(always)]
    pub(crate) fn update_clients(&mut self) -> Result {
        for client in 0..self.settings.players {
            if self.get(entity_of(client), FIX_ANGLE) != 0.0 {
                self.look_ahead(client);
            }
            self.send_client_data(entity_of(client))?;
        }
        Ok(())
    }

    fn look_ahead(&mut self, client: usize) {
        self.run.players[client].look = self.get(entity_of(client), ANGLES).with_z(0.0);
    }

    #[doc(alias = "SV_WriteClientdataToMessage")]
    pub(crate) fn send_client_data(&mut self, player: Entity) -> Result {
        if self.get(player, DAMAGE_TAKEN) != 0.0 || self.get(player, DAMAGE_SAVED) != 0.0 {
            self.set(player, DAMAGE_TAKEN, 0.0);
            self.set(player, DAMAGE_SAVED, 0.0);
        }
        self.set_ideal_pitch(self.run.last_player)?;
        if self.get(player, FIX_ANGLE) != 0.0 {
            self.set(player, FIX_ANGLE, 0.0);
        }
        Ok(())
    }
}
