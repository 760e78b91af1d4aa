//! Standard input, read on a thread of its own so that the game goes on meanwhile.

use std::io::{self, IsTerminal};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::mpsc::{self, Receiver, Sender, SyncSender};
use std::thread;
use std::time::Duration;

use qcvm_harness::Session;
use rustyline::ExternalPrinter;

use crate::commands::repl::terminal::{Prompt, Typed};
use crate::commands::repl::{read_lines, unreadable};
use crate::failure::Outcome;
use crate::render::above_prompt;

/// How long the last lines above the prompt are given to appear.
const TIME_TO_PRINT: Duration = Duration::from_millis(100);

pub struct Keyboard {
    pub is_terminal: bool,
    /// Each asks for one line, and is what its names are completed from.
    requests: Sender<Session>,
    typed: Receiver<Outcome<Typed>>,
    printer: Option<Sender<String>>,
    is_reading: bool,
    gives_way: Arc<AtomicBool>,
    /// A prompt that is still reading when the process ends cannot put these back itself.
    #[cfg(unix)]
    terminal_modes: Option<nix::sys::termios::Termios>,
}

/// The reading thread's ends of the channels.
struct Reader {
    requests: Receiver<Session>,
    typed: SyncSender<Outcome<Typed>>,
    gives_way: Arc<AtomicBool>,
    interrupt: Arc<AtomicBool>,
}

impl Keyboard {
    /// Whatever is typed raises `gives_way`, and Ctrl-C raises `interrupt` too.
    pub fn new(gives_way: Arc<AtomicBool>, interrupt: Arc<AtomicBool>) -> Outcome<Self> {
        let (requests, typed) = (mpsc::channel(), mpsc::sync_channel(1));
        let mut keyboard = Self {
            is_terminal: io::stdin().is_terminal(),
            requests: requests.0,
            typed: typed.1,
            printer: None,
            is_reading: false,
            gives_way: gives_way.clone(),
            #[cfg(unix)]
            terminal_modes: nix::sys::termios::tcgetattr(io::stdin()).ok(),
        };
        let reader = Reader {
            requests: requests.1,
            typed: typed.0,
            gives_way,
            interrupt,
        };
        if !keyboard.is_terminal {
            thread::spawn(move || reader.follow_pipe());
            return Ok(keyboard);
        }
        let mut prompt = Prompt::new()?;
        if let Some(mut printer) = prompt.printer() {
            // Printing can wait for the next prompt, which the game must not do.
            let (sender, texts) = mpsc::channel();
            thread::spawn(move || texts.iter().try_for_each(|text| printer.print(text)));
            keyboard.printer = Some(sender);
        }
        thread::spawn(move || reader.answer(|session| prompt.read(session)));
        Ok(keyboard)
    }

    /// Shows the prompt, unless it is there.
    pub fn listen(&mut self, session: &Session) {
        if !std::mem::replace(&mut self.is_reading, true) {
            above_prompt::divert(self.printer.clone());
            _ = self.requests.send(session.clone());
        }
    }

    /// What has been typed, if anything is within this time.
    pub fn take(&mut self, wait: Duration) -> Outcome<Option<Typed>> {
        let is_there = self.gives_way.swap(false, Ordering::SeqCst);
        let typed = match is_there {
            true => self.typed.recv().ok(),
            false => {
                thread::sleep(wait);
                None
            }
        };
        if is_there {
            self.is_reading = false;
            above_prompt::divert(None);
        }
        typed.transpose()
    }
}

impl Drop for Keyboard {
    fn drop(&mut self) {
        above_prompt::divert(None);
        if !(self.is_reading && self.is_terminal) {
            return;
        }
        thread::sleep(TIME_TO_PRINT);
        #[cfg(unix)]
        if let Some(modes) = &self.terminal_modes {
            use nix::sys::termios::{SetArg, tcsetattr};
            _ = tcsetattr(io::stdin(), SetArg::TCSANOW, modes);
        }
        if self.printer.is_some() {
            // This ends the prompt's line, and on Unix its marking of pasted text.
            let ending: &[u8] = if cfg!(unix) { b"\x1b[?2004l\n" } else { b"\n" };
            _ = io::Write::write_all(&mut io::stdout(), ending);
        }
    }
}

impl Reader {
    fn answer(self, mut read: impl FnMut(Session) -> Outcome<Typed>) {
        for session in &self.requests {
            let typed = read(session);
            if let Ok(Typed::Interrupt) = typed {
                self.interrupt.store(true, Ordering::SeqCst);
            }
            _ = self.typed.send(typed);
            self.gives_way.store(true, Ordering::SeqCst);
        }
    }

    fn follow_pipe(self) {
        let mut waiting = Vec::new();
        self.answer(|_| {
            if waiting.is_empty() {
                let lines = read_lines(&mut io::stdin().lock()).map_err(unreadable)?;
                let Some(lines) = lines else {
                    return Ok(Typed::End);
                };
                waiting.extend(lines.lines().rev().map(str::to_owned));
            }
            Ok(Typed::Line(waiting.pop().unwrap_or_default()))
        });
    }
}
