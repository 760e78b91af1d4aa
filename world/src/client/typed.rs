//! The commands that a player types at a client's console, and that the client sends on.

use glam::Vec3;
use qcvm_vm::{Entity, Function, Global};

use super::{Command, entity_of};
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::{Flags, MoveType};
use crate::error::Result;
use crate::execute::Cause;
use crate::formats::tokens::Tokens;
use crate::number::{read_cvar, read_float, read_integer};
use crate::world::World;

const MAX_NAME_BYTES: usize = 15;
/// The palette's last two rows glow in the dark.
const LAST_COLOR: u8 = 13;
/// The engine keeps from the game any line that starts with these letters.
const SIGNON_COMMANDS: [&[u8]; 3] = [b"prespawn", b"spawn", b"begin"];

/// What a cheat's arguments ask for: the opposite of how it is, or what one number says.
fn switch(is_on: bool, arguments: &[&[u8]]) -> Option<bool> {
    match arguments {
        [] => Some(!is_on),
        [number] => Some(read_cvar(number) != 0.0),
        _ => None,
    }
}

impl Command {
    /// Whether a client's line is a command that [`Self::Client`] acts on. Clients send others too.
    pub fn is_for_server(line: &[u8]) -> bool {
        const NAMES: [&str; 13] = [
            "name", "color", "kill", "pause", "say", "say_team", "tell", "god", "notarget",
            "noclip", "fly", "setpos", "give",
        ];
        let first = Tokens::new(line).next().map_or(&[][..], |token| token.text);
        (NAMES.iter()).any(|name| first.eq_ignore_ascii_case(name.as_bytes()))
    }
}

impl World {
    /// The game's `SV_ParseClientCommand`, if the engine gives it whatever players type.
    pub fn client_command_function(&self) -> Option<Function> {
        let is_offered = self.profile.rules.offers_client_commands && self.has_extensions();
        is_offered.then(|| self.game.program.find_function("SV_ParseClientCommand"))?
    }

    /// Hands a command to the game's `SV_ParseClientCommand`, or else runs it.
    #[doc(alias = "SV_ReadClientMessage")]
    #[cold]
    pub(super) fn take_client_command(&mut self, client: usize, text: &[u8]) -> Result {
        let player = entity_of(client);
        let is_signon = SIGNON_COMMANDS.iter().any(|word| {
            (text.get(..word.len())).is_some_and(|start| start.eq_ignore_ascii_case(word))
        });
        let Some(hook) = self.client_command_function().filter(|_| !is_signon) else {
            return self.run_client_command(player, player, text).map(drop);
        };
        let string = self.level.vm.strings_mut().allocate(text)?;
        self.level.vm.set(Global::argument(0), string);
        self.set_global(global::TIME, self.level.time as f32);
        self.set_global(global::SELF, player);
        // The engine has just set the player that the cheats act on.
        self.run.last_player = player;
        self.execute(hook, Cause::Command(player))?;
        self.level.vm.strings_mut().release(string);
        Ok(())
    }

    /// The player that the engine last dealt with, which it reads in places where it means another.
    pub fn last_player(&self) -> Entity {
        self.run.last_player
    }

    /// Runs a command of a player's at once, and says whether it is one that clients can send. The
    /// cheats and `kill` act on `player`, which is the sender unless an engine mixes them up.
    #[doc(alias = "Cmd_ExecuteString")]
    pub fn run_client_command(
        &mut self,
        sender: Entity,
        player: Entity,
        text: &[u8],
    ) -> Result<bool> {
        let client = self.client_slot(sender)?;
        self.spend(text.len())?;
        let (words, remainder) = Tokens::new(text).into_command();
        let [name, arguments @ ..] = words.as_slice() else {
            return Ok(true);
        };
        match (name.to_ascii_lowercase().as_slice(), arguments) {
            (b"name", [name]) => self.rename_player(client, name)?,
            (b"name", [_, _, ..]) => self.rename_player(client, remainder)?,
            (b"color", [both]) => self.color_player(client, [both, both]),
            (b"color", [shirt, trousers, ..]) => self.color_player(client, [shirt, trousers]),
            (b"kill", _) => self.kill_player(player)?,
            (b"pause", _) => self.toggle_pause(client),
            (b"say", [_, ..]) => self.say(client, remainder, false),
            (b"say_team", [_, ..]) => self.say(client, remainder, true),
            (b"tell", [listener, _, ..]) => self.tell(client, listener, remainder),
            // The cheats are below. The engine reads the global here, and not the cvar.
            _ if self.global(global::DEATHMATCH) != 0.0 => {}
            (b"god", _) => self.switch_flag(player, Flags::GOD_MODE, arguments),
            (b"notarget", _) => self.switch_flag(player, Flags::NO_TARGET, arguments),
            (b"noclip", _) => self.switch_move_type(player, MoveType::NOCLIP, arguments),
            (b"fly", _) => self.switch_move_type(player, MoveType::FLY, arguments),
            (b"setpos", _) if self.profile.has_command(name) => {
                let mut numbers = arguments.to_vec();
                if self.profile.rules.skips_setpos_brackets {
                    numbers.retain(|word| !matches!(*word, b"(" | b")"));
                }
                if matches!(numbers.len(), 3 | 6) {
                    self.set_position(player, &numbers);
                }
            }
            (b"give", _) => self.give_by_name(player, arguments),
            (b"name" | b"color" | b"say" | b"say_team" | b"tell", _) => {}
            _ => return Ok(false),
        }
        Ok(true)
    }

    #[doc(alias = "Host_Name_f")]
    fn rename_player(&mut self, client: usize, name: &[u8]) -> Result {
        self.run.players[client].name = name[..name.len().min(MAX_NAME_BYTES)].into();
        let name = self.write_name(client)?;
        self.set(entity_of(client), NET_NAME, name);
        Ok(())
    }

    #[doc(alias = "Host_Color_f")]
    fn color_player(&mut self, client: usize, colors: [&[u8]; 2]) {
        let [shirt, trousers] = colors.map(|text| (read_integer(text) as u8 & 15).min(LAST_COLOR));
        self.run.players[client].colors = shirt << 4 | trousers;
        self.set(entity_of(client), TEAM, self.run.players[client].team());
    }

    #[doc(alias = "Host_Kill_f")]
    fn kill_player(&mut self, player: Entity) -> Result {
        if self.get(player, HEALTH) <= 0.0 {
            return Ok(());
        }
        self.set_global(global::TIME, self.level.time as f32);
        self.set_global(global::SELF, player);
        self.execute(self.global(global::CLIENT_KILL), Cause::Kill(player))
    }

    #[doc(alias = "Host_Pause_f")]
    fn toggle_pause(&mut self, client: usize) {
        if self.run.cvars.value(b"pausable") == Some(0.0) {
            return self.print_to_client(client, &[b"Pause not allowed.\n"]);
        }
        self.run.is_paused ^= true;
        let name = self.run.players[client].name.clone();
        let act: &[u8] = if self.run.is_paused {
            b" paused"
        } else {
            b" unpaused"
        };
        self.print_to_all(&[&name, act, b" the game\n"]);
    }

    /// Tells a player how a cheat now stands.
    fn confirm_cheat(&mut self, player: Entity, cheat: &str, is_on: bool) {
        let state: &[u8] = if is_on { b" ON\n" } else { b" OFF\n" };
        self.print_to_client(player.index() - 1, &[cheat.as_bytes(), state]);
    }

    fn switch_flag(&mut self, player: Entity, flag: Flags, arguments: &[&[u8]]) {
        let mut flags = self.get(player, FLAGS);
        if let Some(is_on) = switch(flags.contains(flag), arguments) {
            flags.set(flag, is_on);
            self.set(player, FLAGS, flags);
            let cheat = if flag == Flags::GOD_MODE {
                "godmode"
            } else {
                "notarget"
            };
            self.confirm_cheat(player, cheat, is_on);
        }
    }

    fn switch_move_type(&mut self, player: Entity, kind: MoveType, arguments: &[&[u8]]) {
        if let Some(is_on) = switch(self.get(player, MOVE_TYPE) == kind, arguments) {
            self.set(player, MOVE_TYPE, if is_on { kind } else { MoveType::WALK });
            let cheat = if kind == MoveType::FLY {
                "flymode"
            } else {
                "noclip"
            };
            self.confirm_cheat(player, cheat, is_on);
        }
    }

    #[doc(alias = "Host_SetPos_f")]
    fn set_position(&mut self, player: Entity, arguments: &[&[u8]]) {
        self.set(player, MOVE_TYPE, MoveType::NOCLIP);
        self.set(player, VELOCITY, Vec3::ZERO);
        for (key, words) in [ORIGIN, ANGLES].into_iter().zip(arguments.as_chunks().0) {
            self.set(player, key, Vec3::from_array(words.map(read_float)));
        }
        if arguments.len() > 3 {
            self.set(player, FIX_ANGLE, 1.0);
        }
        self.link(player);
    }
}
