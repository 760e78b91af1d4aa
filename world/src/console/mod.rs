//! The server's console: text that the game queues, and that runs at the start of the next tick.

mod autocvars;
mod config;
mod cvar_commands;
pub(crate) mod cvars;

use std::collections::{BTreeMap, VecDeque};

use qcvm_vm::StringId;

use crate::error::{Error, Result};
use crate::event::{Event, Warning};
use crate::formats::tokens::Tokens;
use crate::text;
use crate::work::steps;
use crate::world::World;
use config::{Cursor, is_for_clients};
use cvars::Cvars;

const MAX_QUEUED_BYTES: usize = 1 << 18;
/// A level whose spawn functions ask for another level would otherwise hold up a tick for ever.
const MAX_LEVELS_IN_A_TICK: usize = 16;
/// An alias or a config file can call itself.
const MAX_INSERTED_BYTES_IN_A_TICK: usize = 1 << 20;
/// For each of aliases and cvars, which a game can make without end.
const MAX_NAMES: usize = 4096;
/// Sixteen times what QuakeSpasm reads. It bounds what aliases and cvars can hold.
const MAX_COMMAND_BYTES: usize = 1 << 14;
/// How far back the queue is searched for the start of a command that came in pieces.
const MAX_LEVEL_COMMAND_BYTES: usize = 256;

#[derive(Clone, Debug, Default)]
pub(crate) struct Console {
    queue: VecDeque<u8>,
    ended: bool,
    /// By name in lower case.
    aliases: BTreeMap<Vec<u8>, Vec<u8>>,
    /// Since the queue was last run to its end or to a `wait`.
    inserted_bytes: usize,
    pub(crate) cursor: Cursor,
}

impl Console {
    /// Commands end at a line feed, or at a semicolon that is not in quotes. A comment in a user's
    /// config is never split.
    fn take_line(&mut self, splits_comments: bool) -> Option<Vec<u8>> {
        let keeps_comments = !splits_comments || self.cursor.has_config_left();
        let (mut quoted, mut commented, mut previous) = (false, false, 0);
        let ends = |&byte: &u8| {
            quoted ^= byte == b'"';
            commented |= keeps_comments && !quoted && [previous, byte] == *b"//";
            previous = byte;
            byte == b'\n' || byte == b';' && !quoted && !commented
        };
        let last = self.queue.len().checked_sub(1)?;
        let end = self.queue.iter().position(ends);
        let mut line: Vec<u8> = self.queue.drain(..=end.unwrap_or(last)).collect();
        self.cursor.pass(&line);
        line.truncate(end.unwrap_or(line.len()));
        Some(line)
    }

    /// Puts whole commands ahead of the queued text.
    #[doc(alias = "Cbuf_InsertText")]
    pub(crate) fn insert_text(&mut self, text: &[u8]) -> Result {
        self.inserted_bytes += text.len() + 1;
        if self.inserted_bytes.max(self.queue.len()) > MAX_INSERTED_BYTES_IN_A_TICK {
            self.inserted_bytes = 0;
            self.queue.clear();
            return Err(Error::invalid(
                "`exec` and aliases made more than 1 MiB of console text at once; one of them \
                 probably calls itself",
            ));
        }
        self.cursor.insert(text.len() + 1);
        for &byte in text.iter().chain(b"\n").rev() {
            self.queue.push_front(byte);
        }
        Ok(())
    }
}

/// A console command that ends the level.
enum LevelChange {
    Next(String),
    NewGame(String),
    Restart,
}

impl LevelChange {
    fn parse(words: &[&[u8]]) -> Option<Self> {
        let (name, arguments) = words.split_first()?;
        let text = |map: &[u8]| String::from_utf8_lossy(map).into_owned();
        match (name.to_ascii_lowercase().as_slice(), arguments) {
            (b"changelevel", [map]) => Some(Self::Next(text(map))),
            (b"map", [map, ..]) => Some(Self::NewGame(text(
                map.strip_suffix(b".bsp").unwrap_or(map),
            ))),
            (b"restart", _) => Some(Self::Restart),
            _ => None,
        }
    }
}

fn words(line: &[u8]) -> Vec<&[u8]> {
    Tokens::new(line).map(|token| token.text).collect()
}

enum Outcome {
    Done,
    NewLevel,
    Wait,
}

impl World {
    /// The console variables.
    pub fn cvars(&self) -> &Cvars {
        &self.run.cvars
    }

    /// A cvar as the game reads it: zero if there is none of that name.
    #[inline]
    pub fn read_cvar(&mut self, name: StringId) -> Result<f32> {
        self.run.cvars.read(&self.level.vm, &self.work, name)
    }

    /// Sets a cvar as its user would, creating it if need be.
    pub fn define_cvar(&mut self, name: &str, value: &[u8]) {
        self.run.cvars.declare(name);
        self.change_cvar(name.as_bytes(), value);
    }

    /// Sets a cvar as the game does, and says whether it exists.
    #[doc(alias = "Cvar_Set")]
    pub fn set_cvar(&mut self, name: &[u8], value: &[u8]) -> bool {
        name == cvars::READ_ONLY || self.change_cvar(name, value)
    }

    fn change_cvar(&mut self, name: &[u8], value: &[u8]) -> bool {
        self.work.add(self.run.cvars.steps());
        let revision = self.run.cvars.revision();
        let announced = self.run.cvars.set(name, value);
        if self.profile.rules.has_autocvars && revision != self.run.cvars.revision() {
            self.update_autocvar(name);
        }
        if announced == Some(true) && !self.level.loading {
            self.print_to_all(&[b"\"", name, b"\" changed to \"", value, b"\"\n"]);
        }
        announced.is_some()
    }

    /// Adds to the console text that runs at the start of the next tick. A command may come in
    /// several pieces.
    #[doc(alias = "Cbuf_AddText")]
    pub fn queue_console_text(&mut self, text: &[u8]) {
        if self.run.console.queue.len() + text.len() >= MAX_QUEUED_BYTES {
            return self.warn(|_| {
                Warning::Other("the console's queue is full, so a command was dropped".into())
            });
        }
        let queue = &self.run.console.queue;
        let unfinished = (queue.iter().rev().take(MAX_LEVEL_COMMAND_BYTES))
            .take_while(|&&byte| byte != b'\n')
            .count();
        let start = queue.len() - unfinished;
        self.run.console.queue.extend(text);
        if !self.level.end_announced && text.contains(&b'\n') {
            let mut added = Console {
                queue: self.run.console.queue.range(start..).copied().collect(),
                ..Console::default()
            };
            while added.queue.pop_back_if(|byte| *byte != b'\n').is_some() {}
            while let Some(line) = added.take_line(self.profile.rules.splits_comments) {
                self.announce_level_end(&words(&line));
            }
        }
    }

    /// Emits [`Event::LevelEnd`] if this is the level's first command to leave it. Commands are
    /// checked when they are queued, and again when they run, since aliases can hide them.
    fn announce_level_end(&mut self, words: &[&[u8]]) {
        if !self.level.end_announced
            && self.has_level()
            && let Some(change) = LevelChange::parse(words)
        {
            self.level.end_announced = true;
            self.emit(|world| Event::LevelEnd {
                next: match change {
                    LevelChange::Next(map) | LevelChange::NewGame(map) => map,
                    LevelChange::Restart => world.map_name().to_owned(),
                },
            });
        }
    }

    /// Asks for another level at the start of the next tick, unless one has been asked for.
    pub fn request_level(&mut self, map: &[u8]) {
        if !std::mem::replace(&mut self.level.change_requested, true) {
            self.queue_console_text(&[b"changelevel ", map, b"\n"].concat());
        }
    }

    /// Whether the console has an alias of this name, in any letter case.
    pub fn has_alias(&self, name: &[u8]) -> bool {
        (self.run.console.aliases).contains_key(&name.to_ascii_lowercase())
    }

    /// Whether the game has told the server to shut down, as it does after its last level.
    pub fn has_ended(&self) -> bool {
        self.run.console.ended
    }

    #[inline(always)]
    pub(crate) fn run_console(&mut self) -> Result {
        if self.run.console.queue.is_empty() {
            return Ok(());
        }
        let ran = self.run_queued_commands();
        self.run.console.inserted_bytes = 0;
        ran
    }

    #[doc(alias = "Cbuf_Execute")]
    #[inline(never)]
    fn run_queued_commands(&mut self) -> Result {
        let mut levels = 0;
        while let Some(line) = self
            .run
            .console
            .take_line(self.profile.rules.splits_comments)
        {
            self.spend(steps::CALL + 4 * self.run.cvars.steps())?;
            if line.len() > MAX_COMMAND_BYTES {
                self.warn(|world| {
                    let place = world.run.console.cursor.place();
                    Warning::Other(format!("a console command{place} was dropped: it is past the limit of {MAX_COMMAND_BYTES} bytes"))
                });
                continue;
            }
            match self.run_command(&words(&line))? {
                Outcome::Done => {}
                Outcome::Wait => break,
                Outcome::NewLevel if levels < MAX_LEVELS_IN_A_TICK => levels += 1,
                Outcome::NewLevel => {
                    return Err(Error::refused(format!(
                        "the game changed level more than {MAX_LEVELS_IN_A_TICK} times in one tick"
                    )));
                }
            }
        }
        Ok(())
    }

    fn run_command(&mut self, words: &[&[u8]]) -> Result<Outcome> {
        let [name, arguments @ ..] = words else {
            return Ok(Outcome::Done);
        };
        self.announce_level_end(words);
        match LevelChange::parse(words) {
            Some(_) if !self.has_level() => {
                self.warn(|_| {
                    let name = text::name(name);
                    Warning::Other(format!(
                        "`{name}` was passed over, since no level has started"
                    ))
                });
                return Ok(Outcome::Done);
            }
            Some(LevelChange::Next(map)) => self.change_level(&map)?,
            Some(LevelChange::NewGame(map)) => self.start_afresh(&map)?,
            Some(LevelChange::Restart) => self.restart()?,
            None if name.eq_ignore_ascii_case(b"wait") => return Ok(Outcome::Wait),
            None => {
                let command = name.to_ascii_lowercase();
                self.run_plain_command(&command, &self.run.cvar_meant(name), arguments)?;
                return Ok(Outcome::Done);
            }
        }
        Ok(Outcome::NewLevel)
    }

    /// Commands match in any letter case, and cvars only as they are spelled.
    fn run_plain_command(&mut self, command: &[u8], name: &[u8], arguments: &[&[u8]]) -> Result {
        match (command, arguments) {
            (b"quit" | b"disconnect", _) => self.run.console.ended = true,
            (b"echo", _) => {
                self.emit(|_| Event::Console([arguments.join(&b' '), b"\n".to_vec()].concat()))
            }
            (b"exec", [file, ..]) => self.queue_config_file(file)?,
            _ if self.run_cvar_command(command, arguments) => {}
            (b"alias", [alias, body @ ..]) if self.run.console.aliases.len() < MAX_NAMES => {
                if !body.is_empty() {
                    (self.run.console.aliases).insert(alias.to_ascii_lowercase(), body.join(&b' '));
                }
            }
            (b"unalias", [alias]) => {
                _ = self.run.console.aliases.remove(&alias.to_ascii_lowercase())
            }
            (b"unaliasall", _) => self.run.console.aliases.clear(),
            _ if let Some(body) = self.run.console.aliases.get(command) => {
                self.run.console.insert_text(&body.clone())?;
            }
            (_, [value, ..]) if self.assign_cvar(name, value) => {}
            (_, []) if self.run.cvars.value(name).is_some() => {}
            _ if is_for_clients(command) => {}
            _ => self.warn(|world| {
                Warning::Other(format!(
                    "the server ignored the console command `{}`{}",
                    text::name(name),
                    world.run.console.cursor.place()
                ))
            }),
        }
        Ok(())
    }
}
