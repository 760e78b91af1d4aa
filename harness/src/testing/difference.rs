//! Where two traces first part. Everything is matched by name, never by its place in a program.

use std::collections::{BTreeMap, BTreeSet};
use std::iter::Peekable;
use std::path::Path;

use qcvm_world::{Files, text};

use super::golden::{SIGNATURE, VERSION, unpack};
use crate::error::{Error, Result, shown};

/// Of the differences in one tick.
pub(super) const MOST_SHOWN: usize = 5;
/// Every game has these, whether or not its trace mentions them.
const ENGINE_FIELDS: &str = "modelindex absmin absmax ltime movetype solid origin oldorigin velocity \
    angles avelocity punchangle classname model frame skin effects mins maxs size touch use think \
    blocked nextthink groundentity health frags weapon weaponmodel weaponframe currentammo \
    ammo_shells ammo_nails ammo_rockets ammo_cells items takedamage chain deadflag view_ofs button0 \
    button1 button2 impulse fixangle v_angle idealpitch netname enemy flags colormap team max_health \
    teleport_time armortype armorvalue waterlevel watertype ideal_yaw yaw_speed aiment goalentity \
    spawnflags target targetname dmg_take dmg_save dmg_inflictor owner movedir message sounds noise \
    noise1 noise2 noise3";
/// The engine works these out from others, which say more.
const DERIVED_FIELDS: [&str; 3] = ["absmin", "absmax", "size"];
/// Stands for whether a slot is in use. No field can have this name.
pub(super) const SLOT: &str = "(slot)";

/// The result of comparing two runs.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Comparison {
    /// The last tick that was compared.
    pub ticks: u64,
    /// Where they part, if they do.
    pub divergence: Option<Divergence>,
    /// The fields that were left out because only one side has them.
    pub unmatched_fields: Vec<String>,
    /// Why both runs stopped early, if they did.
    pub ending: Option<String>,
}

/// The first tick in which two runs differ.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Divergence {
    /// Which tick.
    pub tick: u64,
    /// All that differs at its end, the most telling first.
    pub differences: Vec<Difference>,
}

/// One thing that two runs disagree on.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Difference {
    /// The entity's slot, if it is about one.
    pub entity: Option<u32>,
    /// That entity's classname, if it has one.
    pub classname: Option<String>,
    /// A field, or `(slot)`, `global.NAME`, `rng`, `event` or `tick`.
    pub field: String,
    /// Each side's value, as traces spell it.
    pub values: [String; 2],
    /// What last changed it on each side, where that is known.
    pub writers: [Option<String>; 2],
}

impl Divergence {
    /// For people, with a name for each side.
    pub fn describe(&self, sides: [&str; 2]) -> String {
        let mut lines = vec![format!("tick {}:", self.tick)];
        let width = sides[0].len().max(sides[1].len());
        for difference in self.differences.iter().take(MOST_SHOWN) {
            let Difference {
                field,
                values,
                writers,
                ..
            } = difference;
            lines.push(match (difference.entity, &difference.classname) {
                (Some(slot), Some(classname)) => format!("  #{slot} ({classname}) {field}"),
                (Some(slot), None) => format!("  #{slot} {field}"),
                _ => format!("  {field}"),
            });
            for ((side, value), writer) in sides.iter().zip(values).zip(writers) {
                let writer = writer.as_ref().map(|writer| format!("    {writer}"));
                lines.push(format!(
                    "    {side:>width$}: {value}{}",
                    writer.unwrap_or_default()
                ));
            }
        }
        if self.differences.len() > MOST_SHOWN {
            lines.push(format!(
                "  and {} more in this tick",
                self.differences.len() - MOST_SHOWN
            ));
        }
        lines.join("\n")
    }
}

/// A slot, or none for what belongs to the whole run, and a name.
type Key<'a> = (Option<u32>, &'a str);

#[derive(Default)]
struct Tick<'a> {
    number: u64,
    events: Vec<&'a str>,
    changes: BTreeMap<Key<'a>, &'a str>,
}

/// Reads a trace a tick at a time.
pub(super) struct Ticks<'a> {
    lines: Peekable<std::iter::Enumerate<std::str::Lines<'a>>>,
    label: &'a str,
    /// A golden trace lists them.
    fields: Option<BTreeSet<&'a str>>,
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
                text::name(&line.as_bytes()[SIGNATURE.len()..])
            )));
        }
        let fields = lines.next_if(|(_, line)| line.starts_with("fields "));
        let fields = fields.map(|(_, line)| line.split(' ').skip(1).collect());
        Ok(Self {
            lines,
            label,
            fields,
        })
    }

    fn next(&mut self) -> Result<Option<Tick<'a>>> {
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
        while let Some((_, line)) = self.lines.next_if(|(_, line)| !line.starts_with("tick ")) {
            match change_of(line) {
                Some((key, value)) => _ = tick.changes.insert(key, value),
                None if line.is_empty() => {}
                None => tick.events.push(line),
            }
        }
        Ok(Some(tick))
    }

    /// Without a list, a trace shows only the fields that were ever set.
    fn known_fields(&self) -> BTreeSet<&'a str> {
        self.fields.clone().unwrap_or_else(|| {
            let changes = self.lines.clone().filter_map(|(_, line)| change_of(line));
            let mentioned = changes.filter_map(|((slot, field), _)| slot.and(Some(field)));
            let mut fields: BTreeSet<&str> = ENGINE_FIELDS.split(' ').collect();
            fields.extend(mentioned.filter(|field| *field != SLOT));
            fields
        })
    }
}

/// What a trace means by saying nothing, given a value of the same type.
fn zero_like(field: &str, value: &str) -> &'static str {
    match value.as_bytes() {
        _ if field == SLOT => "free",
        [b'"', ..] => "\"\"",
        [b'#', ..] => "#0",
        [.., b')'] => "()",
        _ if value.contains(' ') => "0 0 0",
        _ => "0",
    }
}

/// Compares two runs a stretch at a time.
pub(super) struct Comparer {
    left_out: BTreeSet<String>,
    /// What both sides have agreed on so far.
    state: BTreeMap<Option<u32>, BTreeMap<String, String>>,
    pub(super) comparison: Comparison,
}

impl Comparer {
    pub(super) fn new(sides: &[Ticks<'_>; 2], ignored: &[String]) -> Result<Self> {
        let [first, second] = sides.each_ref().map(Ticks::known_fields);
        let globals = crate::trace::GLOBALS.map(|(name, _)| name);
        let names = || {
            first
                .union(&second)
                .copied()
                .chain(globals)
                .chain(["rng", "event"])
        };
        let is_known =
            |name: &&String| names().any(|known| known == name.trim_start_matches("global."));
        // A plain trace cannot say which fields there are.
        if let Some(unknown) = ignored
            .iter()
            .find(|name| !is_known(name))
            .filter(|_| sides[0].fields.is_some())
        {
            let (name, suggestion) = (
                text::name(unknown.as_bytes()),
                text::suggestion(unknown, names()),
            );
            return Err(Error::Usage(format!(
                "neither side has a field `{name}` to ignore{suggestion}"
            )));
        }
        let unmatched = || first.symmetric_difference(&second);
        let ignored = ignored
            .iter()
            .flat_map(|name| [name.clone(), format!("global.{name}")]);
        Ok(Self {
            left_out: unmatched()
                .map(|&name| name.to_owned())
                .chain(ignored)
                .collect(),
            state: BTreeMap::new(),
            comparison: Comparison {
                unmatched_fields: unmatched()
                    .map(|name| text::name(name.as_bytes()))
                    .collect(),
                ..Comparison::default()
            },
        })
    }

    pub(super) fn compare(&mut self, mut sides: [Ticks<'_>; 2]) -> Result {
        while self.comparison.divergence.is_none() {
            let (tick, differences) = match [sides[0].next()?, sides[1].next()?] {
                [None, None] => break,
                [Some(first), Some(second)] if first.number == second.number => {
                    (first.number, self.compare_tick([first, second]))
                }
                ticks => {
                    let numbers = ticks.map(|tick| tick.map(|tick| tick.number));
                    let values = numbers.map(|number| {
                        number.map_or("the run is over".into(), |number| number.to_string())
                    });
                    let tick = numbers.into_iter().flatten().min().unwrap_or_default();
                    (
                        tick,
                        vec![difference((None, "tick"), [&values[0], &values[1]])],
                    )
                }
            };
            self.comparison.ticks = tick;
            self.comparison.divergence =
                (!differences.is_empty()).then_some(Divergence { tick, differences });
        }
        Ok(())
    }

    fn compare_tick(&mut self, ticks: [Tick<'_>; 2]) -> Vec<Difference> {
        let starts_level =
            |tick: &Tick<'_>| tick.events.iter().any(|event| event.starts_with("level "));
        let mut differences = Vec::new();
        let count = ticks[0].events.len().max(ticks[1].events.len());
        let events = |index| {
            ticks
                .each_ref()
                .map(|tick| tick.events.get(index).copied().unwrap_or("none"))
        };
        let event = (0..count)
            .map(events)
            .find(|[first, second]| first != second);
        let event = event.map(|values| difference((None, "event"), values));
        match ticks.each_ref().map(starts_level) {
            [true, true] => self.state.clear(),
            [false, false] => {}
            _ => return Vec::from_iter(event),
        }
        let only_second =
            (ticks[1].changes.iter()).filter(|(key, _)| !ticks[0].changes.contains_key(key));
        for (&key @ (slot, field), &value) in ticks[0].changes.iter().chain(only_second) {
            let given = ticks.each_ref().map(|tick| tick.changes.get(&key).copied());
            let slots = ticks.each_ref().map(|tick| tick.changes.get(&(slot, SLOT)));
            // The fields of an entity that only one side has would say nothing more.
            if given[0] == given[1]
                || self.left_out.contains(field)
                || field != SLOT && slots[0] != slots[1]
            {
                continue;
            }
            let old = |field: &str| Some(self.state.get(&slot)?.get(field)?.as_str());
            let values = given.map(|given| given.or(old(field)).unwrap_or(zero_like(field, value)));
            if values[0] != values[1] {
                let classname = ticks
                    .iter()
                    .find_map(|tick| tick.changes.get(&(slot, "classname")).copied());
                let classname = classname
                    .or(old("classname"))
                    .map(|name| text::name(name.trim_matches('"').as_bytes()));
                differences.push(Difference {
                    classname,
                    ..difference(key, values)
                });
            }
        }
        differences.sort_by_key(|found| {
            (
                DERIVED_FIELDS.contains(&&*found.field),
                found.entity.is_none(),
                found.entity,
            )
        });
        if let Some(event) = event {
            // A failure explains everything else, and cannot be ignored.
            if event.values.iter().any(|value| value.starts_with("error ")) {
                differences.insert(0, event);
            } else if !self.left_out.contains("event") {
                differences.push(event);
            }
        }
        for (&(slot, field), &value) in &ticks[0].changes {
            let known = self.state.entry(slot).or_default();
            match known.get_mut(field) {
                _ if field == SLOT && value == "free" => known.clear(),
                Some(old) => value.clone_into(old),
                None => _ = known.insert(field.to_owned(), value.to_owned()),
            }
        }
        differences
    }
}

fn difference((entity, field): Key<'_>, values: [&str; 2]) -> Difference {
    Difference {
        entity,
        classname: None,
        field: text::name(field.as_bytes()),
        values: values.map(|value| text::name(value.as_bytes())),
        writers: [None, None],
    }
}

/// Each side is a text and its name for messages.
pub(super) fn compare_texts(
    [first, second]: [(&str, &str); 2],
    ignored: &[String],
) -> Result<Comparison> {
    let sides = [
        Ticks::new(first.0, first.1)?,
        Ticks::new(second.0, second.1)?,
    ];
    let mut comparer = Comparer::new(&sides, ignored)?;
    comparer.compare(sides)?;
    Ok(comparer.comparison)
}

/// Compares two trace files, plain or golden, leaving out the `ignored` fields.
pub fn compare_traces(paths: [&Path; 2], ignored: &[String]) -> Result<Comparison> {
    let read = |path: &Path| match unpack(Files::read_from_disk(path)?, path)? {
        text if text.is_empty() => Err(Error::Usage(format!("{} is empty", shown(path)))),
        text => Ok(text),
    };
    let (first, second) = (read(paths[0])?, read(paths[1])?);
    compare_texts(
        [(&first, &shown(paths[0])), (&second, &shown(paths[1]))],
        ignored,
    )
}
