//! The clients of a server, by slot. It has no socket and no clock: it is given datagrams and the
//! time, and gives datagrams back.

use std::net::SocketAddr;
use std::time::Duration;

use qcvm_world::{Protocol, Streams};

use super::allowance::Allowance;
use super::connection::Connection;
use super::datagram::{self, BadPacket, Datagram};

/// A client in the game sends in every frame. After this long, the same machine can have its slot.
const SILENCE_OF_A_CRASH: Duration = Duration::from_secs(3);
/// Clients are shown that the game has stopped once a tick is this late.
const LATE_TICK: Duration = Duration::from_millis(250);
/// Nothing reads notices while the game is stopped.
const MAX_NOTICES: usize = 64;

/// The server's side of NetQuake's protocol, for one world.
#[derive(Debug)]
pub struct Host {
    pub(super) slots: Vec<Slot>,
    pub(super) protocol: Protocol,
    /// They are in the world only while it plays a turn, since a debugger often replaces it.
    pub(super) streams: Streams,
    pub(super) map: String,
    pub(super) is_paused_in_game: bool,
    pub(super) next_tick_at: Duration,
    address: SocketAddr,
    outbox: Vec<(SocketAddr, Vec<u8>)>,
    notices: Vec<String>,
    notice_allowance: Allowance,
}

#[derive(Debug, Default)]
pub(super) struct Slot {
    pub(super) connection: Option<Connection>,
    /// A client has gone from here, so a player that the world has here is no longer anyone's.
    pub(super) was_left: bool,
}

impl Host {
    /// One with this many slots, which clients reach at this address.
    pub fn new(address: SocketAddr, protocol: Protocol, slots: usize) -> Self {
        Self {
            slots: (0..slots).map(|_| Slot::default()).collect(),
            protocol,
            streams: Streams::default(),
            map: String::new(),
            is_paused_in_game: false,
            next_tick_at: Duration::ZERO,
            address,
            outbox: Vec::new(),
            notices: Vec::new(),
            notice_allowance: Allowance::default(),
        }
    }

    /// Takes a datagram. A bad one changes nothing but its own sender's connection.
    pub fn receive(
        &mut self,
        sender: SocketAddr,
        bytes: &[u8],
        now: Duration,
    ) -> Result<(), BadPacket> {
        let answer = match Datagram::parse(bytes).ok_or(BadPacket::Malformed)? {
            Datagram::Connect {
                version: datagram::VERSION,
            } => self.connect(sender, now)?,
            Datagram::Connect { .. } => datagram::rejection("Incompatible version."),
            Datagram::Search => {
                let clients = self.connections().count();
                datagram::listing(self.address, &self.map, clients, self.slots.len())
            }
            sequenced => {
                let slot = self.find(|it| it.address == sender);
                let slot = slot.ok_or(BadPacket::Stranger)?;
                let connection = self.slots[slot].connection.as_mut();
                let received = connection.map_or(Ok(()), |it| it.receive(sequenced, now));
                self.transmit_to(slot, now);
                return received;
            }
        };
        self.outbox.push((sender, answer));
        Ok(())
    }

    /// Sends whatever is due, and drops clients that have gone silent.
    pub fn transmit(&mut self, now: Duration) {
        (0..self.slots.len()).for_each(|slot| self.transmit_to(slot, now));
    }

    /// The datagrams to send, each with its address.
    pub fn take_datagrams(&mut self) -> Vec<(SocketAddr, Vec<u8>)> {
        std::mem::take(&mut self.outbox)
    }

    /// Lines for the user, on who has come and gone. They hold no text of a client's.
    pub fn take_notices(&mut self) -> Vec<String> {
        std::mem::take(&mut self.notices)
    }

    /// Disconnects the clients from this slot on, and does away with those slots.
    pub(super) fn close_slots_from(&mut self, first: usize, now: Duration) {
        for slot in first..self.slots.len() {
            self.drop_client(slot, "was disconnected", now);
        }
        self.slots.truncate(first);
    }

    fn connections(&self) -> impl Iterator<Item = &Connection> {
        (self.slots.iter()).filter_map(|slot| slot.connection.as_ref())
    }

    fn find(&self, is_wanted: impl Fn(&Connection) -> bool) -> Option<usize> {
        (self.slots.iter()).position(|slot| slot.connection.as_ref().is_some_and(&is_wanted))
    }

    /// Gives the answer to a request to connect.
    #[doc(alias = "_Datagram_CheckNewConnections")]
    fn connect(&mut self, sender: SocketAddr, now: Duration) -> Result<Vec<u8>, BadPacket> {
        let acceptance = datagram::acceptance(self.address.port());
        let is_silent = |it: &Connection| it.silence(now) > SILENCE_OF_A_CRASH;
        if let Some(known) = self.connections().find(|it| it.address == sender) {
            if !known.has_answered() {
                return Ok(acceptance);
            } else if !is_silent(known) {
                return Err(BadPacket::OutOfOrder);
            }
        }
        // A client that is loading is silent too, but has not crashed.
        let has_crashed =
            |it: &Connection| it.address.ip() == sender.ip() && it.is_playing() && is_silent(it);
        let Some(slot) = (self.find(|it| it.address == sender))
            .or_else(|| self.slots.iter().position(|slot| slot.connection.is_none()))
            .or_else(|| self.find(has_crashed))
        else {
            self.notify(
                now,
                format!(
                    "A client at {sender} was turned away, since every slot is taken; see --slots"
                ),
            );
            return Ok(datagram::rejection("Server is full."));
        };
        self.slots[slot].was_left |= self.slots[slot].connection.is_some();
        self.slots[slot].connection = Some(Connection::new(sender, self.protocol, now));
        self.notify(now, format!("Player {} connected from {sender}", slot + 1));
        Ok(acceptance)
    }

    fn transmit_to(&mut self, slot: usize, now: Duration) {
        let Some(connection) = &mut self.slots[slot].connection else {
            return;
        };
        if let Some(ending) = connection.ending(now) {
            return self.drop_client(slot, ending, now);
        }
        connection.show_stop(now > self.next_tick_at + LATE_TICK, self.is_paused_in_game);
        connection.transmit(now);
        let datagrams = connection.channel.outbox.drain(..);
        (self.outbox).extend(datagrams.map(|bytes| (connection.address, bytes)));
    }

    fn drop_client(&mut self, slot: usize, ending: &str, now: Duration) {
        let Some(mut connection) = self.slots[slot].connection.take() else {
            return;
        };
        self.slots[slot].was_left |= connection.has_answered();
        connection.send_disconnection();
        let datagrams = connection.channel.outbox.into_iter();
        (self.outbox).extend(datagrams.map(|bytes| (connection.address, bytes)));
        self.notify(now, format!("Player {} {ending}", slot + 1));
    }

    /// A flood of requests must not fill the user's terminal.
    fn notify(&mut self, now: Duration, notice: String) {
        if self.notices.len() < MAX_NOTICES && self.notice_allowance.spend(now) {
            self.notices.push(notice);
        }
    }
}
