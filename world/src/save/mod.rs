//! Keeping a game for later: saved games, in the version 5 text that every Quake engine reads, and
//! snapshots.
//!
//! A save rounds floats, and keeps neither the order of links nor the random state. It is an
//! export: a [`crate::Snapshot`] loses nothing.

mod losses;
mod mismatches;
mod restore;
pub(crate) mod snapshot;
mod write;

use crate::error::{Error, Result};
use crate::formats::Problem;
use crate::formats::entity_text::{self, Block};
use crate::game::Game;
use crate::net::effects::LIGHT_STYLES;
use crate::number::read_float;
use crate::text;
pub use losses::{SaveLoss, SaveLossKind};
pub use mismatches::{SaveMismatch, SaveMismatchKind};

const VERSION: &str = "5";
const MAX_NAMED: usize = 20;

/// A saved game that has been read, for [`crate::World::start_from_save`].
#[derive(Clone, Debug)]
pub struct Save {
    label: String,
    spawn_parms: [f32; 16],
    skill: f32,
    map: String,
    time: f32,
    light_styles: Vec<Vec<u8>>,
    globals: Block,
    /// By slot. A free slot has no pairs.
    entities: Vec<Block>,
}

impl Save {
    /// Reads the contents of a `.sav`. `label` says in messages where they came from.
    pub fn parse(bytes: &[u8], label: &str) -> Result<Self> {
        let label = text::name(label.as_bytes());
        entity_text::check_length(bytes).map_err(|problem| Error::damaged(&label, problem))?;
        let mut text = Vec::with_capacity(bytes.len());
        // Windows engines write CRLF, inside values too.
        for line in text::from_editor(bytes).split(|&byte| byte == b'\n') {
            text.extend_from_slice(line.strip_suffix(b"\r").unwrap_or(line));
            text.push(b'\n');
        }
        Self::read(&text, label.clone()).map_err(|problem| Error::damaged(label, problem))
    }

    /// The name of the map that it was saved on, in lower case.
    pub fn map(&self) -> &str {
        &self.map
    }

    fn read(text: &[u8], label: String) -> std::result::Result<Self, Problem> {
        let mut lines = Lines {
            rest: text,
            taken: 0,
        };
        match lines.take("version")? {
            version if version == VERSION.as_bytes() => {}
            version if version.len() < 6 && is_number(version) => {
                return Err(format!(
                    "the save has version {}, and only version {VERSION} can be read",
                    text::name(version)
                ));
            }
            _ => return Err("this is not a saved game: it starts with no version".into()),
        }
        lines.take("comment")?;
        // The comment holds the level's title, in which old engines left any line break.
        if !is_number(lines.peek()) {
            lines.take("spawn parms")?;
        }
        let mut spawn_parms = [0.0; 16];
        for parm in &mut spawn_parms {
            *parm = lines.number("spawn parms")?;
        }
        let skill = lines.number("skill")?;
        let map = String::from_utf8_lossy(lines.take("map name")?).to_ascii_lowercase();
        let time = lines.number("time")?;
        if !time.is_finite() {
            return Err(format!("line {}: the time is {time}", lines.taken));
        }
        let mut light_styles = Vec::new();
        while !matches!(
            lines.peek(),
            [b'{'] | [b'{', b' ' | b'\t' | b'"' | b'/', ..]
        ) {
            let pattern = lines.take("globals")?;
            if light_styles.len() < LIGHT_STYLES {
                light_styles.push(pattern.to_vec());
            }
        }
        let mut entities = entity_text::parse_from(lines.rest, lines.taken + 1)?;
        if entities.len() < 3 {
            return Err("the save is cut short before its player".into());
        }
        Ok(Self {
            label,
            spawn_parms,
            skill,
            map,
            time,
            light_styles,
            globals: entities.remove(0),
            entities,
        })
    }
}

impl Game {
    /// Has [`crate::World::start`] on the save's map go on from the save, so that whatever can
    /// play a map can play a save.
    pub fn resume_from(&mut self, save: Save) {
        self.save = Some(save);
    }

    /// The save that was given to [`Self::resume_from`].
    pub fn resumed_save(&self) -> Option<&Save> {
        self.save.as_ref()
    }
}

struct Lines<'a> {
    rest: &'a [u8],
    taken: usize,
}

impl<'a> Lines<'a> {
    fn peek(&self) -> &'a [u8] {
        let line = self.rest.split(|&byte| byte == b'\n').next();
        line.unwrap_or_default().trim_ascii()
    }

    fn take(&mut self, what: &str) -> std::result::Result<&'a [u8], Problem> {
        let line = self.peek();
        let end = self.rest.iter().position(|&byte| byte == b'\n');
        let end = end.ok_or_else(|| format!("the save is cut short before its {what}"))?;
        self.rest = &self.rest[end + 1..];
        self.taken += 1;
        Ok(line)
    }

    fn number(&mut self, what: &str) -> std::result::Result<f32, Problem> {
        match self.take(what)? {
            line if is_number(line) => Ok(read_float(line)),
            _ => Err(format!(
                "line {}: expected a number for the {what}",
                self.taken
            )),
        }
    }
}

fn is_number(line: &[u8]) -> bool {
    str::from_utf8(line).is_ok_and(|line| line.parse::<f64>().is_ok())
}

/// The first few names, for a message.
fn listed(names: impl ExactSizeIterator<Item = String>) -> String {
    let rest = names.len().saturating_sub(MAX_NAMED);
    let first = Vec::from_iter(names.take(MAX_NAMED)).join(", ");
    match rest {
        0 => first,
        _ => format!("{first} and {rest} more"),
    }
}
