//! Reads messages on a thread of their own, so that one can interrupt a running game.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::request::{ProtocolMessage, Request};

const LONGEST_HEADER: u64 = 1 << 12;
const LONGEST_MESSAGE: u64 = 1 << 20;
const MAX_WAITING: usize = 64;

pub enum Message {
    Request(Request),
    /// A message that is no request. The next one can still be found.
    Garbled(String),
    /// The input has ended, or has gone so wrong that no next message can be found.
    Closed(Option<io::Error>),
}

#[derive(Clone, Default)]
pub struct Inbox {
    shared: Arc<(Mutex<Queue>, Condvar)>,
    /// Raised while a message is waiting that the game should stop for.
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Default)]
struct Queue {
    messages: VecDeque<Message>,
    /// Whether the game stops for any message, and not only for urgent ones.
    yields: bool,
}

impl Inbox {
    pub fn listen(input: impl Read + Send + 'static) -> Self {
        let inbox = Self::default();
        let sender = inbox.clone();
        std::thread::spawn(move || {
            let mut input = BufReader::new(input);
            let mut is_open = true;
            while is_open {
                let message = read(&mut input).unwrap_or_else(|error| Message::Closed(Some(error)));
                is_open = !matches!(message, Message::Closed(_));
                let has_room = |queue: &Queue| queue.messages.len() < MAX_WAITING;
                sender.change(has_room, |queue| queue.messages.push_back(message));
            }
        });
        inbox
    }

    /// The oldest message. With `wait`, there always is one.
    pub fn take(&self, wait: bool) -> Option<Message> {
        let is_ready = |queue: &Queue| !wait || !queue.messages.is_empty();
        self.change(is_ready, |queue| {
            queue.yields = false;
            queue.messages.pop_front()
        })
    }

    /// Has any message interrupt the game, until the next is taken.
    pub fn yield_to_all(&self) {
        self.change(|_| true, |queue| queue.yields = true);
    }

    /// The flag is set under the lock, so it is never left over from a message that has been taken.
    fn change<T>(&self, ready: impl Fn(&Queue) -> bool, edit: impl FnOnce(&mut Queue) -> T) -> T {
        let (queue, changed) = &*self.shared;
        let queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
        let mut queue: MutexGuard<'_, Queue> = changed
            .wait_while(queue, |queue| !ready(queue))
            .unwrap_or_else(PoisonError::into_inner);
        let result = edit(&mut queue);
        let interrupts = |message: &Message| match message {
            Message::Request(request) => queue.yields || request.is_urgent(),
            Message::Garbled(_) => queue.yields,
            Message::Closed(_) => true,
        };
        let raised = queue.messages.len() == MAX_WAITING || queue.messages.iter().any(interrupts);
        self.interrupt.store(raised, Ordering::Relaxed);
        changed.notify_all();
        result
    }
}

fn read(input: &mut impl BufRead) -> io::Result<Message> {
    let Some(length) = read_header(input)? else {
        return Ok(Message::Closed(None));
    };
    let (mut body, mut bytes) = (input.take(length), Vec::new());
    match length {
        0..=LONGEST_MESSAGE => _ = body.read_to_end(&mut bytes)?,
        _ => _ = io::copy(&mut body, &mut io::sink())?,
    }
    if body.limit() > 0 {
        return Err(io::Error::other("they end in the middle of a message"));
    }
    Ok(match serde_json::from_slice(&bytes) {
        _ if length > LONGEST_MESSAGE => Message::Garbled("it is longer than 1 MiB".into()),
        Ok(ProtocolMessage::Request(request)) => Message::Request(request),
        Err(error) => Message::Garbled(error.to_string()),
    })
}

/// The length of the message, or `None` at the end of the input.
fn read_header(input: &mut impl BufRead) -> io::Result<Option<u64>> {
    let malformed = || {
        io::Error::other(
            "a message must start with `Content-Length: N` and an empty line. This command is for \
             editors; `qcvm repl` is the debugger for a terminal",
        )
    };
    let (mut header, mut length, mut has_begun) = (input.take(LONGEST_HEADER), None, false);
    loop {
        let mut line = Vec::new();
        if header.read_until(b'\n', &mut line)? == 0 {
            let is_cut = has_begun || header.limit() == 0;
            return if is_cut { Err(malformed()) } else { Ok(None) };
        }
        let line = String::from_utf8_lossy(line.trim_ascii());
        match line.split_once(':') {
            Some((name, value)) if name.eq_ignore_ascii_case("Content-Length") => {
                length = value.trim().parse().ok();
            }
            Some(_) => {}
            None if line.is_empty() && !has_begun => continue,
            None if line.is_empty() => return length.map(Some).ok_or_else(malformed),
            None => return Err(malformed()),
        }
        has_begun = true;
    }
}
