//! Finding the function behind an "illegible server message".

use super::decode::Decoder;
use super::stream::Network;
use crate::error::Step;
use crate::event::Warning;
use crate::net::messages::{Destination, Item};
use crate::world::World;

/// Who put the bytes from `offset` on into a buffer.
#[derive(Clone, Debug)]
pub(super) struct Write {
    pub(super) destination: Destination,
    offset: usize,
    /// Only a byte can be meant as the start of a message.
    is_byte: bool,
    writer: Option<Step>,
}

impl Write {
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
                let mut steps = world.backtrace().into_iter();
                network.writes.push(Write {
                    destination,
                    offset: world.message(destination).len(),
                    is_byte: matches!(items, [Item::Byte(_), ..]),
                    writer: steps.find(|step| matches!(step, Step::Function { .. })),
                });
            }
        });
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
    pub(super) fn audit(&mut self, writes: &[Write], destination: Destination, start: usize) {
        let writes = Vec::from_iter(
            writes
                .iter()
                .filter(|write| write.destination == destination),
        );
        let at = |offset| writes[..writes.partition_point(|write| write.offset <= offset)].last();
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
            if let Err(problem) = decoder.message() {
                let writer = suspect.and_then(|write| write.writer.as_ref());
                let writer = writer.map_or("the game".into(), Step::to_string);
                return self.warn(|_| Warning::MalformedMessage { writer, problem });
            }
            let last = at(bytes.len() - decoder.rest.len() - 1);
            overran = first
                .zip(last)
                .is_some_and(|(first, last)| !first.is_from_same_function(last));
        }
    }
}
