//! What players say to each other. It changes nothing in the game.

use super::entity_of;
use crate::entity::bindings::field::TEAM;
use crate::world::World;

/// The engine's buffer, less the line feed and the zero.
const MAX_LINE_BYTES: usize = 254;

impl World {
    #[doc(alias = "Host_Say")]
    pub(super) fn say(&mut self, client: usize, text: &[u8], is_for_team: bool) {
        let team = |world: &Self, client| world.get(entity_of(client), TEAM);
        let is_for_team = is_for_team && self.run.cvars.value(b"teamplay") != Some(0.0);
        // The first byte has a client colour the line, and play a sound.
        let line = self.chat_line(b"\x01", client, text);
        for listener in 0..self.run.players.len() {
            if self.run.players[listener].connected
                && !(is_for_team && team(self, listener) != team(self, client))
            {
                self.print_to_client(listener, &[&line]);
            }
        }
    }

    #[doc(alias = "Host_Tell_f")]
    pub(super) fn tell(&mut self, client: usize, name: &[u8], text: &[u8]) {
        let listener = (self.run.players.iter())
            .position(|player| player.connected && player.name.eq_ignore_ascii_case(name));
        if let Some(listener) = listener {
            self.print_to_client(listener, &[&self.chat_line(b"", client, text)]);
        }
    }

    fn chat_line(&self, mark: &[u8], client: usize, text: &[u8]) -> Vec<u8> {
        let text = match text.trim_ascii_end() {
            [b'"', quoted @ .., b'"'] | [b'"', quoted @ ..] => quoted,
            bare => bare,
        };
        let mut line = [mark, &self.run.players[client].name, b": ", text].concat();
        line.truncate(MAX_LINE_BYTES);
        line.push(b'\n');
        line
    }
}
