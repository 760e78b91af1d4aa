//! Players: who has each client slot, and what they hold down.

mod chat;
mod command;
mod give;
mod joining;
mod movement;
mod pitch;
mod typed;

use glam::Vec3;
use qcvm_vm::{Entity, StringId};

use crate::entity::bindings::field::*;
use crate::error::{Error, Result};
use crate::world::World;
pub use command::Command;
pub use give::Supply;
pub(crate) use pitch::PitchCache;

/// How many players can join.
pub const MAX_PLAYERS: usize = 16;

/// A client slot.
#[derive(Clone, Debug, Default)]
pub(crate) struct Player {
    /// Whether someone has the slot, and so joins each new level.
    pub(crate) is_present: bool,
    /// Whether that player has joined since the game began. Until then it has no spawn parms.
    pub(crate) connected: bool,
    /// What the game saved when the player left the last level.
    pub(crate) spawn_parms: [f32; 16],
    pub(crate) name: Vec<u8>,
    /// This level's string for the name, which `netname` and its copies share.
    name_string: StringId,
    /// The shirt's in the high four bits, and the trousers' in the low four.
    pub(crate) colors: u8,
    pub(crate) held: HeldControls,
}

/// What a player goes on doing until a [`Command`] changes it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct HeldControls {
    /// Pitch, yaw and roll.
    pub look: Vec3,
    /// Forward, sideways and up.
    pub movement: Vec3,
    /// The attack button.
    pub attack: bool,
    /// The jump button.
    pub jump: bool,
}

pub(crate) fn entity_of(client: usize) -> Entity {
    Entity(client as u32 + 1)
}

impl World {
    /// The entities of the players who are present, in order.
    pub fn players(&self) -> impl Iterator<Item = Entity> {
        let slots = self.run.players.iter().enumerate();
        slots.filter_map(|(client, player)| player.is_present.then_some(entity_of(client)))
    }

    /// Whether this entity is a client slot that someone has.
    pub fn is_present(&self, player: Entity) -> bool {
        (self.client_index(player)).is_some_and(|client| self.run.players[client].is_present)
    }

    /// The name of a player, whatever the game has done to `netname`. An empty slot's is empty.
    pub fn player_name(&self, player: Entity) -> &[u8] {
        (self.client_index(player)).map_or(&[], |client| &self.run.players[client].name)
    }

    /// What a player holds. An empty slot holds nothing.
    pub fn held_controls(&self, player: Entity) -> HeldControls {
        (self.client_index(player)).map_or_else(Default::default, |it| self.run.players[it].held)
    }

    /// Whether a player has paused the game. Ticks then go on, and time does not.
    pub fn is_paused(&self) -> bool {
        self.run.is_paused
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

    /// Carries out the players' commands, and turns what they hold into velocity.
    #[doc(alias = "SV_RunClients")]
    pub(crate) fn move_players(&mut self) -> Result {
        if !self.run.commands.is_empty() {
            self.apply_commands()?;
        }
        for client in 0..self.run.players.len() {
            let Player {
                is_present: true,
                held,
                ..
            } = self.run.players[client]
            else {
                continue;
            };
            let entity = entity_of(client);
            self.run.last_player = entity;
            let mut own = self.fields_mut(entity);
            own.set(VIEW_ANGLE, held.look);
            own.set(BUTTON_0, held.attack.into());
            own.set(BUTTON_2, held.jump.into());
            if !self.run.is_paused {
                self.accelerate_player(entity, held.movement)?;
            }
        }
        Ok(())
    }

    /// Does to the game what sending each client its state does.
    #[inline(always)]
    pub(crate) fn update_clients(&mut self) -> Result {
        for client in 0..self.run.players.len() {
            if !self.run.players[client].is_present {
                continue;
            }
            if self.get(entity_of(client), FIX_ANGLE) != 0.0 {
                self.look_ahead(client);
            }
            self.send_client_data(entity_of(client))?;
        }
        Ok(())
    }

    fn look_ahead(&mut self, client: usize) {
        self.run.players[client].held.look = self.get(entity_of(client), ANGLES).with_z(0.0);
    }

    #[doc(alias = "SV_WriteClientdataToMessage")]
    #[inline(always)]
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
