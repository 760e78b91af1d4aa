//! Reads messages on a thread of their own, so that one can interrupt a running game.

use std::collections::VecDeque;
use std::io::{self, BufRead, BufReader, Read};
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};

use super::request::Request;

const LONGEST_HEADER: u64 = 1 << 12;
const LONGEST_MESSAGE: u64 = 1 << 20;
const MOST_WAITING: usize = 64;

pub enum Letter {
    Request(Request),
    /// A message that is no request. The next one can still be found.
    Garbled(String),
    /// The input has ended, or has gone so wrong that no next message can be found.
    Closed(Option<io::Error>),
}

#[derive(Clone, Default)]
pub struct Inbox {
    shared: Arc<(Mutex<Queue>, Condvar)>,
    /// Raised while a letter is waiting that the game should stop for.
    pub interrupt: Arc<AtomicBool>,
}

#[derive(Default)]
struct Queue {
    letters: VecDeque<Letter>,
    /// Whether the game stops for any letter, and not only for urgent ones.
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
                let letter = read(&mut input).unwrap_or_else(|error| Letter::Closed(Some(error)));
                is_open = !matches!(letter, Letter::Closed(_));
                let has_room = |queue: &Queue| queue.letters.len() < MOST_WAITING;
                sender.change(has_room, |queue| queue.letters.push_back(letter));
            }
        });
        inbox
    }

    /// The oldest letter. With `wait`, there always is one.
    pub fn take(&self, wait: bool) -> Option<Letter> {
        let is_ready = |queue: &Queue| !wait || !queue.letters.is_empty();
        self.change(is_ready, |queue| {
            queue.yields = false;
            queue.letters.pop_front()
        })
    }

    /// Has any letter interrupt the game, until the next is taken.
    pub fn yield_to_all(&self) {
        self.change(|_| true, |queue| queue.yields = true);
    }

    /// The flag is set under the lock, so it is never left over from a letter that has been taken.
    fn change<T>(&self, ready: impl Fn(&Queue) -> bool, edit: impl FnOnce(&mut Queue) -> T) -> T {
        let (queue, changed) = &*self.shared;
        let queue = queue.lock().unwrap_or_else(PoisonError::into_inner);
        let mut queue: MutexGuard<'_, Queue> = changed
            .wait_while(queue, |queue| !ready(queue))
            .unwrap_or_else(PoisonError::into_inner);
        let result = edit(&mut queue);
        let interrupts = |letter: &Letter| match letter {
            Letter::Request(request) => queue.yields || request.is_urgent(),
            Letter::Garbled(_) => queue.yields,
            Letter::Closed(_) => true,
        };
        let raised = queue.letters.len() == MOST_WAITING || queue.letters.iter().any(interrupts);
        self.interrupt.store(raised, Ordering::Relaxed);
        changed.notify_all();
        result
    }
}

fn read(input: &mut impl BufRead) -> io::Result<Letter> {
    let Some(length) = read_header(input)? else {
        return Ok(Letter::Closed(None));
    };
    let (mut body, mut bytes) = (input.take(length), Vec::new());
    match length {
        0..=LONGEST_MESSAGE => _ = body.read_to_end(&mut bytes)?,
        _ => _ = io::copy(&mut body, &mut io::sink())?,
    }
    if body.limit() > 0 {
        return Err(io::Error::other("they end in the middle of a message"));
    }
    Ok(match Request::parse(&bytes) {
        _ if length > LONGEST_MESSAGE => Letter::Garbled("it is longer than 1 MiB".into()),
        Ok(request) => Letter::Request(request),
        Err(refusal) => Letter::Garbled(refusal.0),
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
