//! What a world has to say. It never prints: it keeps these until its caller takes them.

use std::fmt;

use qcvm_vm::{Entity, Vec3};

use crate::text;

/// Something that happened. Texts are bytes in Quake's character set.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[allow(missing_docs, reason = "the fields are the arguments of the builtin")]
pub enum Event {
    /// A level is about to spawn.
    Level(String),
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
    /// Something is wrong, but the game goes on.
    Warning(Warning),
}

impl Event {
    pub(crate) fn text_bytes(&self) -> usize {
        match self {
            Self::Level(text) | Self::Warning(Warning::Other(text)) => text.len(),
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
            Self::Effect { .. } | Self::Warning(_) => 0,
        }
    }
}

/// A fault that the engine puts up with.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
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
    /// Likewise.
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
            Self::Other(text) => formatter.write_str(text),
        }
    }
}
