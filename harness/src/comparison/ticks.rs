//! Reading a trace, a tick at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

use super::pairing::own_globals;
use crate::error::{Error, Result};
use crate::excerpt;
use crate::run::traced_fields;
use crate::symbols::Symbols;

const SIGNATURE: &str = "qcvm golden ";
pub(crate) const VERSION: u32 = 2;
/// Enough for 32,000 entities to spawn with 60 fields each.
const MAX_LINES: usize = 2_000_000;
/// Of fields, and of globals.
const MAX_NAMES: usize = 1 << 18;
/// Stands for whether a slot is in use. No field can have this name.
pub(super) const SLOT: &str = "(slot)";

/// A slot, or none for what belongs to the whole run, and a name.
pub(super) type Key<'a> = (Option<u32>, &'a str);

#[derive(Default)]
pub(super) struct Tick<'a> {
    pub(super) number: u64,
    pub(super) events: Vec<&'a str>,
    pub(super) changes: BTreeMap<Key<'a>, &'a str>,
}

type Lines<'a> = Peekable<std::iter::Enumerate<std::str::Lines<'a>>>;

/// What a golden trace says before its ticks. A plain trace says none of it.
#[derive(Default)]
pub(crate) struct Header<'a> {
    pub(crate) version: u32,
    pub(super) fields: Option<BTreeSet<&'a str>>,
    /// Only a complete trace has these, and with them cvars and messages.
    pub(super) globals: Option<BTreeSet<&'a str>>,
    /// How many ticks of the run come before its first, since an earlier snapshot has those.
    pub(crate) skipped: usize,
    /// It has only the ticks with events, and the state only in the last.
    pub(crate) is_brief: bool,
}

pub(super) struct Ticks<'a> {
    lines: Lines<'a>,
    label: &'a str,
    pub(super) header: Header<'a>,
}

impl<'a> Header<'a> {
    pub(crate) fn text(symbols: &Symbols, skipped: usize, is_brief: bool) -> String {
        let lists = [traced_fields(symbols.program()), own_globals(symbols)];
        let [fields, globals] = lists.map(|list| {
            String::from_iter(list.iter().flat_map(|known| [" ", known.name.as_str()]))
        });
        let brief = if is_brief { "brief\n" } else { "" };
        format!(
            "{SIGNATURE}{VERSION}\nfields{fields}\nglobals{globals}\nskipped {skipped}\n{brief}"
        )
    }

    /// It fails on a format that is newer than this one.
    pub(crate) fn of(text: &'a str, label: &str) -> Result<Self> {
        Self::read(&mut text.lines().enumerate().peekable(), label)
    }

    fn read(lines: &mut Lines<'a>, label: &str) -> Result<Self> {
        let mut rest_of = |start: &str| {
            let (_, line) = lines.next_if(|(_, line)| line.starts_with(start))?;
            Some(&line[start.len()..])
        };
        let Some(version) = rest_of(SIGNATURE) else {
            return Ok(Self::default());
        };
        let known = version.parse().ok().filter(|it| (1..=VERSION).contains(it));
        let version = known.ok_or_else(|| {
            Error::Usage(format!(
                "{label} is a golden trace of version {}, and this qcvm reads up to version {VERSION}; use a newer qcvm",
                excerpt::name(version.as_bytes())
            ))
        })?;
        let [fields, globals] = ["fields", "globals"].map(|start| {
            let names = rest_of(start).map(|names| distinct(names.split(' ').skip(1), label));
            names.transpose()
        });
        Ok(Self {
            version,
            fields: fields?,
            globals: globals?,
            skipped: (rest_of("skipped ").and_then(|count| count.parse().ok())).unwrap_or_default(),
            is_brief: rest_of("brief").is_some(),
        })
    }
}

pub(crate) fn change_of(line: &str) -> Option<(Key<'_>, &str)> {
    let (head, value) = line.split_once(' ')?;
    Some(match head {
        "spawn" => ((Some(value.parse().ok()?), SLOT), "in use"),
        "free" => ((Some(value.parse().ok()?), SLOT), "free"),
        _ if head == "rng" || head.starts_with("global.") || head.starts_with("cvar.") => {
            ((None, head), value)
        }
        _ => {
            let (slot, field) = head.split_once('.')?;
            ((Some(slot.parse().ok()?), field), value)
        }
    })
}

impl<'a> Ticks<'a> {
    pub(super) fn new(text: &'a str, label: &'a str) -> Result<Self> {
        let mut lines = text.lines().enumerate().peekable();
        let header = Header::read(&mut lines, label)?;
        Ok(Self {
            lines,
            label,
            header,
        })
    }

    pub(super) fn next(&mut self) -> Result<Option<Tick<'a>>> {
        let Some((index, line)) = self.lines.next() else {
            return Ok(None);
        };
        let number = line
            .strip_prefix("tick ")
            .and_then(|number| number.parse().ok());
        let number = number.ok_or_else(|| Error::Line {
            file: self.label.to_owned(),
            line: index + 1,
            problem: "expected `tick N`; `qcvm run --trace` writes traces".into(),
        })?;
        let mut tick = Tick {
            number,
            ..Tick::default()
        };
        while let Some((later, line)) = self.lines.next_if(|(_, line)| !line.starts_with("tick ")) {
            if later - index > MAX_LINES {
                return Err(self.too_long(later));
            }
            match change_of(line) {
                Some((key, value)) => _ = tick.changes.insert(key, value),
                None if line.is_empty() => {}
                None => tick.events.push(line),
            }
        }
        Ok(Some(tick))
    }

    fn too_long(&self, index: usize) -> Error {
        Error::Line {
            file: self.label.to_owned(),
            line: index + 1,
            problem: format!("this tick passes the limit of {MAX_LINES} lines"),
        }
    }
}

fn distinct<'a>(names: impl Iterator<Item = &'a str>, label: &str) -> Result<BTreeSet<&'a str>> {
    let mut fields = BTreeSet::new();
    for name in names {
        if fields.insert(name) && fields.len() > MAX_NAMES {
            return Err(Error::Usage(format!(
                "{label} passes the limit of {MAX_NAMES} names"
            )));
        }
    }
    Ok(fields)
}
