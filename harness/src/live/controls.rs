//! From what a client sends, at its own frame rate, to one player's commands for a tick.

use std::collections::VecDeque;
use std::time::Duration;

use qcvm_vm::Vec3;
use qcvm_world::{Command, HeldControls};

use super::allowance::{Allowance, BURST};
use super::datagram::BadPacket;
use super::message::Move;

/// The game takes one in a tick, and an alias can send several at once.
const MAX_IMPULSES: usize = 8;
/// More than the engine's line of chat.
const MAX_COMMAND_BYTES: usize = 256;

#[derive(Debug, Default)]
pub(super) struct Controls {
    /// Whether the game has commands of its own, so that any line may mean something.
    pub(super) keeps_every_line: bool,
    latest: Move,
    /// The latest move since the last tick, with any button that was down in one of them.
    since_tick: Option<Move>,
    impulses: VecDeque<u8>,
    typed: Vec<Command>,
    /// For commands, since each is recorded, and chat is passed on to everyone.
    allowance: Allowance,
}

impl Controls {
    pub(super) fn add_move(&mut self, next: Move) {
        let earlier = self.since_tick.unwrap_or_default();
        self.since_tick = Some(Move {
            attack: next.attack || earlier.attack,
            jump: next.jump || earlier.jump,
            ..next
        });
        self.latest = next;
        if next.impulse != 0 && self.impulses.len() < MAX_IMPULSES {
            self.impulses.push_back(next.impulse);
        }
    }

    /// Keeps a line for the next tick, if it is one that a player can give.
    pub(super) fn add_typed(&mut self, line: &[u8], now: Duration) -> Result<(), BadPacket> {
        let line = line.trim_ascii();
        if line.len() > MAX_COMMAND_BYTES {
            return Err(BadPacket::Oversized);
        } else if !(self.keeps_every_line || Command::is_for_server(line)) {
            return Ok(());
        } else if self.typed.len() >= BURST as usize || !self.allowance.spend(now) {
            return Err(BadPacket::Flooding);
        }
        self.typed.push(Command::Client(line.into()));
        Ok(())
    }

    /// Forgets the presses that no tick has taken, which would otherwise act long after.
    pub(super) fn forget_presses(&mut self) {
        self.since_tick = None;
        self.impulses.clear();
    }

    pub(super) fn release_keys(&mut self) {
        self.forget_presses();
        self.latest = Move::default();
    }

    /// The commands that make what the player holds in the world into what the client holds.
    pub(super) fn take_commands(&mut self, held: HeldControls) -> impl Iterator<Item = Command> {
        // With no new move, the player goes on looking where the game may have turned it.
        let fresh = self.since_tick.take();
        let look = fresh.map(|fresh| fresh.look).filter(|&it| it != held.look);
        let wanted = fresh.unwrap_or(self.latest);
        let Vec3 { x, y, z } = wanted.movement;
        let changes = [
            look.map(|look| Command::Look {
                pitch: look.x,
                yaw: look.y,
                roll: look.z,
            }),
            (wanted.movement != held.movement).then_some(Command::Move {
                forward: x,
                side: y,
                up: z,
            }),
            (wanted.attack != held.attack).then_some(Command::Attack(wanted.attack)),
            (wanted.jump != held.jump).then_some(Command::Jump(wanted.jump)),
            (self.impulses.pop_front()).map(|impulse| Command::Impulse(impulse.into())),
        ];
        self.typed.drain(..).chain(changes.into_iter().flatten())
    }
}
