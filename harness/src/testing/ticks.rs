//! Reading a trace, a tick at a time.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;

use super::golden::{SIGNATURE, VERSION};
use crate::error::{Error, Result};
use crate::excerpt;

/// Enough for 32,000 entities to spawn with 60 fields each.
const MAX_LINES: usize = 2_000_000;
/// Four times what a program may have.
const MAX_FIELDS: usize = 65_536;
/// Every game has these, whether or not its trace mentions them.
const ENGINE_FIELDS: &str = "modelindex absmin absmax ltime movetype solid origin oldorigin velocity \
    angles avelocity punchangle classname model frame skin effects mins maxs size touch use think \
    blocked nextthink groundentity health frags weapon weaponmodel weaponframe currentammo \
    ammo_shells ammo_nails ammo_rockets ammo_cells items takedamage chain deadflag view_ofs button0 \
    button1 button2 impulse fixangle v_angle idealpitch netname enemy flags colormap team max_health \
    teleport_time armortype armorvalue waterlevel watertype ideal_yaw yaw_speed aiment goalentity \
    spawnflags target targetname dmg_take dmg_save dmg_inflictor owner movedir message sounds noise \
    noise1 noise2 noise3";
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

pub(super) struct Ticks<'a> {
    lines: Peekable<std::iter::Enumerate<std::str::Lines<'a>>>,
    label: &'a str,
    /// A golden trace lists them.
    pub(super) fields: Option<BTreeSet<&'a str>>,
}

fn change_of(line: &str) -> Option<(Key<'_>, &str)> {
    let (head, value) = line.split_once(' ')?;
    Some(match head {
        "spawn" => ((Some(value.parse().ok()?), SLOT), "in use"),
        "free" => ((Some(value.parse().ok()?), SLOT), "free"),
        _ if head == "rng" || head.starts_with("global.") => ((None, head), value),
        _ => {
            let (slot, field) = head.split_once('.')?;
            ((Some(slot.parse().ok()?), field), value)
        }
    })
}

impl<'a> Ticks<'a> {
    pub(super) fn new(text: &'a str, label: &'a str) -> Result<Self> {
        let mut lines = text.lines().enumerate().peekable();
        if let Some((_, line)) = lines.next_if(|(_, line)| line.starts_with(SIGNATURE))
            && line[SIGNATURE.len()..] != *VERSION
        {
            return Err(Error::Usage(format!(
                "{label} is a golden trace of version {}, and this qcvm reads version {VERSION}; use a newer qcvm",
                excerpt::name(&line.as_bytes()[SIGNATURE.len()..])
            )));
        }
        let fields = lines.next_if(|(_, line)| line.starts_with("fields "));
        let fields = fields
            .map(|(_, line)| distinct(line.split(' ').skip(1), label))
            .transpose()?;
        Ok(Self {
            lines,
            label,
            fields,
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

    /// Without a list, a trace shows only the fields that were ever set.
    pub(super) fn known_fields(&self) -> Result<BTreeSet<&'a str>> {
        if let Some(fields) = &self.fields {
            return Ok(fields.clone());
        }
        // Reading will stop at a tick that is too long, so there is no need to look beyond one.
        let mut start = 0;
        let lines = self.lines.clone().take_while(|&(index, line)| {
            if line.starts_with("tick ") {
                start = index;
            }
            index - start <= MAX_LINES
        });
        let changes = lines.filter_map(|(_, line)| change_of(line));
        let mentioned = changes.filter_map(|((slot, field), _)| slot.and(Some(field)));
        distinct(
            mentioned
                .filter(|field| *field != SLOT)
                .chain(ENGINE_FIELDS.split(' ')),
            self.label,
        )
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
        if fields.insert(name) && fields.len() > MAX_FIELDS {
            return Err(Error::Usage(format!(
                "{label} passes the limit of {MAX_FIELDS} names of fields"
            )));
        }
    }
    Ok(fields)
}
