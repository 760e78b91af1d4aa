//! How players join and leave, and what they take to the next level.

use qcvm_vm::{Entity, StringId};

use super::{Player, entity_of};
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::error::Result;
use crate::execute::Cause;
use crate::world::{RunState, Settings, World};

impl Player {
    /// The client slots that a run starts with.
    pub(crate) fn slots(settings: &Settings) -> Vec<Self> {
        let mut slots = Vec::from_iter((0..settings.players).map(Self::arriving));
        slots.resize_with(settings.slot_count(), Self::default);
        slots
    }

    fn arriving(client: usize) -> Self {
        let name = match client {
            0 => "player".into(),
            _ => format!("player{}", client + 1),
        };
        Self {
            is_present: true,
            name: name.into(),
            ..Self::default()
        }
    }

    pub(super) fn team(&self) -> f32 {
        f32::from((self.colors & 15) + 1)
    }
}

impl RunState {
    /// Has those who are present join the next level as they would a new game.
    pub(crate) fn disconnect_players(&mut self) {
        for player in &mut self.players {
            player.connected = false;
        }
    }

    /// Forgets what belongs to the level that is ending.
    pub(crate) fn leave_level(&mut self) {
        self.is_paused = false;
        for player in &mut self.players {
            player.name_string = StringId::NULL;
        }
    }
}

impl World {
    /// Copies into `parm1` to `parm16` what a player brought into this level.
    #[doc(alias = "setspawnparms")]
    pub fn load_spawn_parms(&mut self, player: Entity) -> Result {
        let values = self.run.players[self.client_slot(player)?].spawn_parms;
        for (key, value) in global::parms().into_iter().zip(values) {
            self.set_global(key, value);
        }
        Ok(())
    }

    #[doc(alias = "SV_SaveSpawnparms")]
    pub(crate) fn save_spawn_parms(&mut self) -> Result {
        for entity in Vec::from_iter(self.players()) {
            self.set_global(global::SELF, entity);
            self.execute(self.global(global::SET_CHANGE_PARMS), Cause::Leave(entity))?;
            self.keep_spawn_parms(entity.index() - 1);
        }
        Ok(())
    }

    fn keep_spawn_parms(&mut self, client: usize) {
        self.run.players[client].spawn_parms = global::parms().map(|key| self.global(key));
    }

    /// Has those who are present enter a new level.
    pub(crate) fn join_players(&mut self) -> Result {
        (Vec::from_iter(self.players()).iter())
            .try_for_each(|player| self.enter_level(player.index() - 1))
    }

    /// Gives an empty slot to a new player, in the middle of a level.
    #[doc(alias = "SV_ConnectClient")]
    #[cold]
    pub(super) fn connect_player(&mut self, client: usize) -> Result {
        let slot = &mut self.run.players[client];
        *slot = Player {
            name_string: slot.name_string,
            ..Player::arriving(client)
        };
        self.enter_level(client)
    }

    #[doc(alias = "SV_DropClient")]
    #[cold]
    pub(super) fn drop_player(&mut self, client: usize) -> Result {
        let (entity, own) = (entity_of(client), self.global(global::SELF));
        self.set_global(global::SELF, entity);
        self.execute(
            self.global(global::CLIENT_DISCONNECT),
            Cause::Disconnect(entity),
        )?;
        self.set_global(global::SELF, own);
        let slot = &mut self.run.players[client];
        *slot = Player {
            name_string: slot.name_string,
            ..Player::default()
        };
        self.write_name(client).map(drop)
    }

    /// Puts a slot's name into its string, and so into every copy that the game has kept.
    pub(super) fn write_name(&mut self, client: usize) -> Result<StringId> {
        let player = &mut self.run.players[client];
        player.name_string =
            (self.level.vm.strings_mut()).rewrite(player.name_string, &player.name)?;
        Ok(player.name_string)
    }

    #[doc(alias = "Host_Spawn_f")]
    fn enter_level(&mut self, client: usize) -> Result {
        let entity = entity_of(client);
        let (cause, name) = (Cause::Join(entity), self.write_name(client)?);
        if !std::mem::replace(&mut self.run.players[client].connected, true) {
            self.execute(self.global(global::SET_NEW_PARMS), cause)?;
            self.keep_spawn_parms(client);
        }
        self.run.last_player = entity;
        self.clear_fields(entity);
        self.set(entity, COLOR_MAP, entity.0 as f32);
        self.set(entity, TEAM, self.run.players[client].team());
        self.set(entity, NET_NAME, name);
        self.load_spawn_parms(entity)?;
        self.set_global(global::TIME, self.level.time as f32);
        self.set_global(global::SELF, entity);
        self.execute(self.global(global::CLIENT_CONNECT), cause)?;
        self.execute(self.global(global::PUT_CLIENT_IN_SERVER), cause)?;
        self.finish_joining(client)
    }

    /// Has the player of a saved game join, whose entity is ready as it is.
    pub(crate) fn resume_player(&mut self, spawn_parms: [f32; 16]) -> Result {
        self.run.players[0].spawn_parms = spawn_parms;
        if !self.run.players[0].is_present {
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
}
