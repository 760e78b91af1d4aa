//! Finding the function behind an "illegible server message".

use super::decode::{Decoder, Fields, MessageValue};
use super::effects::LIGHT_STYLES;
use super::stream::Network;
use crate::client::MAX_PLAYERS;
use crate::console::cvars::Cvar;
use crate::error::Step;
use crate::event::Warning;
use crate::net::messages::{Destination, Item};
use crate::world::World;

/// How many counts a client keeps for its status bar.
const STATS: usize = 32;

/// Who put some bytes into a buffer. [`World::next_write`] makes one.
#[derive(Clone, Debug)]
pub struct MessageWrite {
    pub(super) destination: Destination,
    offset: usize,
    /// Only a byte can be meant as the start of a message.
    is_byte: bool,
    writer: Option<Step>,
}

impl MessageWrite {
    /// Follows the removal of bytes from the start of its buffer, and says whether it is left.
    pub(super) fn move_back(&mut self, count: usize) -> bool {
        let offset = self.offset.checked_sub(count);
        offset.map(|offset| self.offset = offset).is_some()
    }

    fn is_from_same_function(&self, other: &Self) -> bool {
        let function = |write: &Self| match write.writer {
            Some(Step::Function { function, .. }) => Some(function),
            _ => None,
        };
        function(self) == function(other)
    }
}

impl World {
    /// Notes who is about to write into a buffer, if a stream reads that buffer.
    #[inline(always)]
    pub(super) fn track_write(&mut self, destination: Destination, items: &[Item<'_>]) {
        self.with_network(move |world, network| {
            if destination == Destination::Signon || network.sent(destination).is_some() {
                let is_byte = matches!(items, [Item::Byte(_), ..]);
                network.writes.push(world.next_write(destination, is_byte));
            }
        });
    }

    /// The record of a write that the running function is about to make, of a byte or of more.
    pub fn next_write(&self, destination: Destination, is_byte: bool) -> MessageWrite {
        let mut steps = self.backtrace().into_iter();
        MessageWrite {
            destination,
            offset: self.message(destination).len(),
            is_byte,
            writer: steps.find(|step| matches!(step, Step::Function { .. })),
        }
    }

    /// Audits what the streams are about to send, each buffer once.
    pub(super) fn audit_unsent(&mut self, network: &mut Network) {
        let writes = std::mem::take(&mut network.writes);
        let own = network.streams.iter().map(|stream| stream.buffers()[0]);
        for buffer in own.chain([Destination::All, Destination::Broadcast]) {
            self.audit(&writes, buffer, network.sent(buffer).unwrap_or(0));
        }
    }

    /// Warns if a client could not read a buffer from `start` on.
    pub(super) fn audit(
        &mut self,
        writes: &[MessageWrite],
        destination: Destination,
        start: usize,
    ) {
        if let Some((writer, problem)) = self.malformed_message(writes, destination, start) {
            let writer = writer.map_or("the game".into(), Step::to_string);
            self.warn(|_| Warning::MalformedMessage { writer, problem });
        }
    }

    /// Why a client would stop at a buffer from `start` on, and which of these writes is to blame.
    pub fn malformed_message<'a>(
        &self,
        writes: &'a [MessageWrite],
        destination: Destination,
        start: usize,
    ) -> Option<(Option<&'a Step>, String)> {
        let writes = Vec::from_iter(
            writes
                .iter()
                .filter(|write| write.destination == destination),
        );
        let at = |offset| {
            writes[..writes.partition_point(|write| write.offset <= offset)]
                .last()
                .copied()
        };
        let bytes = self.message(destination);
        let mut decoder = Decoder::new(
            bytes.get(start..).unwrap_or_default(),
            self.level.messages.protocol,
        );
        // A message with parts missing takes bytes from the next, so the trouble shows later. To
        // blame is the last one that began as a message should, in no other's shadow.
        let (mut suspect, mut overran) = (None, false);
        while !decoder.rest.is_empty() {
            let offset = bytes.len() - decoder.rest.len();
            let first = at(offset);
            let begins_well = first.is_some_and(|write| write.offset == offset && write.is_byte);
            if begins_well && !overran || suspect.is_none() {
                suspect = first;
            }
            let message = decoder.message();
            if let Err(problem) = message.and_then(|(kind, fields)| self.check_range(kind, &fields))
            {
                return Some((suspect.and_then(|write| write.writer.as_ref()), problem));
            }
            let last = at(bytes.len() - decoder.rest.len() - 1);
            overran = first
                .zip(last)
                .is_some_and(|(first, last)| !first.is_from_same_function(last));
        }
        None
    }

    /// Refuses a message whose first part is the number of something that a client lacks.
    fn check_range(&self, kind: &str, fields: &Fields) -> Result<(), String> {
        let count = match kind {
            "updatestat" => STATS,
            "lightstyle" => LIGHT_STYLES,
            "updatename" | "updatefrags" | "updatecolors" => self.most_clients(),
            _ => return Ok(()),
        };
        match fields.first() {
            Some(&(part, MessageValue::Integer(number))) if number as usize >= count => {
                Err(format!(
                    "a `{kind}` message is for {part} {number}, and the last is {}",
                    count - 1
                ))
            }
            _ => Ok(()),
        }
    }

    /// How many client slots a real server can have in this mode.
    pub fn most_clients(&self) -> usize {
        let is_shared = [Cvar::Coop, Cvar::Deathmatch]
            .into_iter()
            .any(|cvar| self.run.cvars[cvar] != 0.0);
        match is_shared || self.run.players.len() > 1 {
            true => MAX_PLAYERS,
            false => 1,
        }
    }
}
