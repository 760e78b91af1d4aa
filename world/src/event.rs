//! What a world has to say. It never prints: it keeps these until its caller takes them.

use std::fmt;

use qcvm_vm::{Entity, Vec3};

use crate::save::SaveMismatch;
use crate::text;
use crate::world::World;

/// Events that are not taken may fill this much memory in one tick. The rest are dropped.
const MAX_BYTES_IN_A_TICK: usize = 1 << 26;

bitflags::bitflags! {
    /// Which [`Event`]s a world keeps.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct EventKinds: u8 {
        /// Levels, prints, sounds, effects and warnings: all but the two kinds below.
        const STORY = 1;
        /// [`Event::Touch`] and [`Event::Use`], of which there can be many in every tick.
        const CONTACTS = 2;
        /// [`Event::Message`].
        const MESSAGES = 4;
    }
}

/// The events that have not been taken yet. Nothing in a run depends on it.
#[derive(Clone, Debug, Default)]
pub(crate) struct EventLog {
    kinds: EventKinds,
    events: Vec<Event>,
    /// The tick of the last event, and the memory of that tick's events.
    tick: u64,
    bytes: usize,
    warnings: u64,
}

impl World {
    /// Chooses which events are kept from now on. A new world keeps none, which costs nothing. The
    /// choice never changes a run.
    pub fn keep_events(&mut self, kinds: EventKinds) {
        self.run.events.kinds = kinds;
        if kinds.is_empty() {
            self.take_events();
        }
    }

    /// Which events are kept.
    pub fn kept_events(&self) -> EventKinds {
        self.run.events.kinds
    }

    /// The events since they were last taken, oldest first.
    pub fn take_events(&mut self) -> Vec<Event> {
        self.run.events.bytes = 0;
        std::mem::take(&mut self.run.events.events)
    }

    /// Records an event of the [story](EventKinds::STORY), making it only if those are kept.
    #[inline]
    pub fn emit(&mut self, event: impl FnOnce(&Self) -> Event) {
        if self.run.events.kinds.contains(EventKinds::STORY) {
            self.log_event(event);
        }
    }

    #[inline(always)]
    pub(crate) fn emit_contact(&mut self, event: impl FnOnce(&Self) -> Event) {
        if self.run.events.kinds.contains(EventKinds::CONTACTS) {
            self.log_event(event);
        }
    }

    #[inline(always)]
    pub(crate) fn emit_message(&mut self, text: impl FnOnce(&Self) -> String) {
        if self.run.events.kinds.contains(EventKinds::MESSAGES) {
            self.log_event(|world| Event::Message(text(world)));
        }
    }

    #[cold]
    #[inline(never)]
    fn log_event(&mut self, event: impl FnOnce(&Self) -> Event) {
        if self.run.events.has_room(self.run.tick) {
            let event = event(self);
            self.run.events.push(event);
        }
    }

    /// Counts a warning, and records it like any event.
    #[cold]
    pub fn warn(&mut self, warning: impl FnOnce(&Self) -> Warning) {
        self.run.events.warnings += 1;
        self.emit(|world| Event::Warning(warning(world)));
    }

    /// How many warnings there have been, kept or not.
    pub fn warning_count(&self) -> u64 {
        self.run.events.warnings
    }
}

impl EventLog {
    fn has_room(&mut self, tick: u64) -> bool {
        if self.tick != tick {
            (self.tick, self.bytes) = (tick, 0);
        }
        self.bytes < MAX_BYTES_IN_A_TICK
    }

    fn push(&mut self, event: Event) {
        self.bytes += size_of::<Event>() + event.text_bytes();
        self.events.push(event);
        if self.bytes >= MAX_BYTES_IN_A_TICK {
            self.events.push(Event::Warning(Warning::Other(format!(
                "the game made more than {} MiB of prints and other events in one tick, so the \
                 rest of them are not shown",
                MAX_BYTES_IN_A_TICK >> 20
            ))));
        }
    }
}

/// Something that happened. Texts are bytes in Quake's character set.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the fields are the arguments of the builtin")]
pub enum Event {
    /// A level is about to spawn.
    Level(String),
    /// The game has asked to leave the level, with `changelevel`, `restart` or `map`. The next
    /// level loads at the start of a tick, so this normally comes one tick before [`Self::Level`].
    LevelEnd { next: String },
    /// The engine is about to run the `touch` function of `entity`.
    Touch { entity: Entity, other: Entity },
    /// QuakeC is about to call a function that it has loaded from a `use` field. These are the
    /// globals `self` and `activator`; the second is the world if the program has no such global.
    Use { entity: Entity, activator: Entity },
    /// A sound starts, precached or not. The volume is out of 255.
    Sound {
        entity: Entity,
        channel: i32,
        name: Vec<u8>,
        volume: i32,
        attenuation: f32,
    },
    /// `bprint`
    Broadcast(Vec<u8>),
    /// `sprint`
    Print { entity: Entity, text: Vec<u8> },
    /// `centerprint`
    CenterPrint { entity: Entity, text: Vec<u8> },
    /// `stuffcmd`. The text is for the player's own console, so nothing runs it.
    ClientCommand { entity: Entity, text: Vec<u8> },
    /// `localcmd`
    ServerCommand(Vec<u8>),
    /// `lightstyle`
    LightStyle { style: i32, pattern: Vec<u8> },
    /// `dprint`, which an engine shows only to developers.
    DebugPrint(Vec<u8>),
    /// Text for the server's console, such as that of `eprint` or `echo`.
    Console(Vec<u8>),
    /// A temporary entity or a puff of particles, by the name of the builtin that made it.
    Effect { name: &'static str, origin: Vec3 },
    /// Anything else that clients are sent, in words that no numbering of models or sounds changes:
    /// `write all 27`, `particle ...`, `ambient "NAME" ...`, `static "MODEL" ...` or `localsound ...`.
    Message(String),
    /// Something is wrong, but the game goes on.
    Warning(Warning),
}

impl Event {
    /// The length of the texts that it holds.
    pub fn text_bytes(&self) -> usize {
        match self {
            Self::Level(text)
            | Self::LevelEnd { next: text }
            | Self::Message(text)
            | Self::Warning(Warning::Other(text)) => text.len(),
            Self::Sound { name: text, .. }
            | Self::Broadcast(text)
            | Self::Print { text, .. }
            | Self::CenterPrint { text, .. }
            | Self::ClientCommand { text, .. }
            | Self::ServerCommand(text)
            | Self::LightStyle { pattern: text, .. }
            | Self::DebugPrint(text)
            | Self::Console(text)
            | Self::Warning(
                Warning::NoSpawnFunction {
                    classname: text, ..
                }
                | Warning::SoundNotPrecached(text),
            ) => text.len(),
            Self::Warning(Warning::ObjectError {
                classname, text, ..
            }) => classname.len() + text.len(),
            Self::Touch { .. } | Self::Use { .. } | Self::Effect { .. } | Self::Warning(_) => 0,
        }
    }
}

/// A fault that the engine puts up with.
#[derive(Clone, Debug, PartialEq)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Warning {
    /// Given once in a run.
    MissingFiles {
        models: usize,
        sounds: usize,
        example: Vec<u8>,
    },
    /// An entity of the level was dropped. The line is in the entity text.
    NoSpawnFunction { classname: Vec<u8>, line: usize },
    /// An entity with no classname was dropped. The line is in the entity text.
    NoClassname { line: usize },
    /// The game called `objerror`, which removes `self`.
    ObjectError {
        entity: Entity,
        classname: Vec<u8>,
        text: Vec<u8>,
    },
    /// No client would hear it.
    SoundNotPrecached(Vec<u8>),
    /// The engine replaced an infinite or NaN component with zero.
    NotFinite { entity: Entity, field: &'static str },
    /// Found while a demo is recorded. The writer is a function, with its place in the source.
    MalformedMessage { writer: String, problem: String },
    /// The reliable messages of one tick did not fit. The player is counted from 1.
    MessageOverflow { player: usize, limit: usize },
    /// Found while a demo is recorded, and given once in a level.
    PacketOverflow { limit: usize },
    /// A save that was loaded names what this build lacks.
    OldSave(SaveMismatch),
    /// Anything else, in words.
    Other(String),
}

impl fmt::Display for Warning {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::MissingFiles {
                models,
                sounds,
                example,
            } => write!(
                formatter,
                "no file for {models} models and {sounds} sounds, such as {}. The game runs \
                 without them; a missing model has the box -16..16",
                text::name(example)
            ),
            Self::NoSpawnFunction { classname, line } => write!(
                formatter,
                "the game has no spawn function for `{}` (line {line} of the entity text)",
                text::name(classname)
            ),
            Self::NoClassname { line } => {
                write!(
                    formatter,
                    "the entity on line {line} of the entity text has no classname"
                )
            }
            Self::ObjectError {
                entity,
                classname,
                text,
            } => write!(
                formatter,
                "objerror removed {entity} ({}): {}",
                text::name(classname),
                text::name(text).trim_end()
            ),
            Self::SoundNotPrecached(name) => write!(
                formatter,
                "sound `{}` is not precached; call precache_sound in a spawn function",
                text::name(name)
            ),
            Self::NotFinite { entity, field } => {
                write!(
                    formatter,
                    "the {field} of {entity} is not a finite number, so it was zeroed"
                )
            }
            Self::MalformedMessage { writer, problem } => write!(
                formatter,
                "{writer} wrote a malformed network message, on which a client would stop: {problem}"
            ),
            Self::MessageOverflow { player, limit } => write!(
                formatter,
                "more than {limit} bytes were sent to player {player} in one tick, which would disconnect it"
            ),
            Self::PacketOverflow { limit } => write!(
                formatter,
                "packet overflow: the entities and effects in sight take more than {limit} bytes, \
                 so a client is not told of them all"
            ),
            Self::OldSave(mismatch) => mismatch.fmt(formatter),
            Self::Other(text) => formatter.write_str(text),
        }
    }
}
