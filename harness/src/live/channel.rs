//! Messages over datagrams, to and from one client. A reliable message goes in fragments, each
//! acknowledged before the next. An unreliable one is dropped if a later one has arrived.

use std::collections::VecDeque;
use std::time::Duration;

use super::datagram::{self, BadPacket, Datagram};

/// The most that the original client takes in a datagram, and in a reliable message.
const FRAGMENT_BYTES: usize = 1024;
const MESSAGE_BYTES: usize = 8000;
/// The engine waits a second, which makes one lost fragment a visible stall.
const RESEND_AFTER: Duration = Duration::from_millis(200);

#[derive(Debug, Default)]
pub(super) struct Channel {
    /// The datagrams to put on the wire.
    pub(super) outbox: Vec<Vec<u8>>,

    /// The reliable messages that have yet to be acknowledged whole.
    queue: VecDeque<Vec<u8>>,
    queued_bytes: usize,
    /// How much of the first has been acknowledged.
    acknowledged: usize,
    /// When the fragment after that was last sent, if it has been.
    sent_at: Option<Duration>,
    next_fragment_out: u32,
    next_unreliable_out: u32,

    /// The fragments so far of the client's message.
    partial: Vec<u8>,
    is_discarding: bool,
    next_fragment_in: u32,
    next_unreliable_in: u32,
}

impl Channel {
    /// Short messages that are waiting go together, or a print in every tick would outrun the
    /// acknowledgements.
    pub(super) fn send_reliably(&mut self, message: &[u8]) {
        self.queued_bytes += message.len();
        let has_waiting = self.queue.len() > 1;
        match self.queue.back_mut() {
            _ if message.is_empty() => {}
            Some(last) if has_waiting && last.len() + message.len() <= MESSAGE_BYTES => {
                last.extend(message);
            }
            _ => self.queue.push_back(message.to_vec()),
        }
    }

    pub(super) fn send_unreliably(&mut self, message: &[u8]) {
        (self.outbox).push(datagram::unreliable(self.next_unreliable_out, message));
        self.next_unreliable_out = self.next_unreliable_out.wrapping_add(1);
    }

    pub(super) fn queued_bytes(&self) -> usize {
        self.queued_bytes
    }

    /// The fragment that is to be acknowledged next, and whether it ends its message.
    fn current_fragment(&self) -> Option<(&[u8], bool)> {
        let rest = &self.queue.front()?[self.acknowledged..];
        let (fragment, later) = rest.split_at(rest.len().min(FRAGMENT_BYTES));
        Some((fragment, later.is_empty()))
    }

    /// Sends the current fragment, if it is new or its acknowledgement is overdue.
    pub(super) fn transmit(&mut self, now: Duration) {
        if let Some((bytes, is_last)) = self.current_fragment()
            && self.sent_at.is_none_or(|then| now >= then + RESEND_AFTER)
        {
            let fragment = datagram::fragment(self.next_fragment_out, bytes, is_last);
            self.outbox.push(fragment);
            self.sent_at = Some(now);
        }
    }

    /// Gives the message that a datagram completes, which is empty if there is none.
    pub(super) fn receive(&mut self, datagram: Datagram<'_>) -> Result<Vec<u8>, BadPacket> {
        match datagram {
            Datagram::Unreliable { bytes, .. } if bytes.len() > MESSAGE_BYTES => {
                Err(BadPacket::Oversized)
            }
            Datagram::Unreliable { sequence, bytes } if sequence >= self.next_unreliable_in => {
                self.next_unreliable_in = sequence.saturating_add(1);
                Ok(bytes.to_vec())
            }
            Datagram::Acknowledgement { sequence }
                if sequence == self.next_fragment_out && self.sent_at.is_some() =>
            {
                self.pass_fragment();
                Ok(Vec::new())
            }
            Datagram::Fragment {
                sequence,
                bytes,
                is_last,
            } if sequence <= self.next_fragment_in => {
                // A repeated fragment means that its acknowledgement was lost.
                self.outbox.push(datagram::acknowledgement(sequence));
                if sequence < self.next_fragment_in {
                    return Err(BadPacket::OutOfOrder);
                }
                self.next_fragment_in = sequence.wrapping_add(1);
                self.assemble(bytes, is_last)
            }
            _ => Err(BadPacket::OutOfOrder),
        }
    }

    fn pass_fragment(&mut self) {
        let Some((bytes, is_last)) = self.current_fragment() else {
            return;
        };
        let length = bytes.len();
        self.queued_bytes -= length;
        self.acknowledged += length;
        if is_last {
            self.queue.pop_front();
            self.acknowledged = 0;
        }
        self.next_fragment_out = self.next_fragment_out.wrapping_add(1);
        self.sent_at = None;
    }

    fn assemble(&mut self, bytes: &[u8], is_last: bool) -> Result<Vec<u8>, BadPacket> {
        if self.is_discarding || self.partial.len() + bytes.len() > MESSAGE_BYTES {
            self.partial.clear();
            self.is_discarding = !is_last;
            return Err(BadPacket::Oversized);
        }
        self.partial.extend(bytes);
        Ok(match is_last {
            true => std::mem::take(&mut self.partial),
            false => Vec::new(),
        })
    }
}
