//! Who is in the game, as a list of commands has players join and leave.

use qcvm_world::{Command, World};

/// A bit for each player who is present.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Presence(u32);

impl Presence {
    /// As it will be once the world has carried out the commands that it has been given.
    pub(crate) fn of(world: &World) -> Self {
        let mut presence = Self(world.players().map(|player| 1 << player.0).sum());
        for (player, command) in world.queued_commands() {
            presence.follow(*player, command);
        }
        presence
    }

    /// Takes in a command of a player that has a slot, and says whether the world acts on it.
    pub(crate) fn follow(&mut self, player: usize, command: &Command) -> bool {
        let was_present = self.0 >> player & 1 != 0;
        match command {
            Command::Console(_) => return true,
            Command::Join => self.0 |= 1 << player,
            Command::Leave => self.0 &= !(1 << player),
            _ => {}
        }
        was_present != (*command == Command::Join)
    }
}
