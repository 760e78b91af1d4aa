//! Where two traces first part. Everything is matched by name, never by its place in a program.

use std::collections::{BTreeMap, BTreeSet};

use std::path::Path;

use qcvm_world::text;
use serde::Serialize;

use super::golden::unpack;
use super::ticks::{Key, SLOT, Tick, Ticks};
use crate::disk::shown;
use crate::disk::{MAX_MEBIBYTES, read_within};
use crate::error::{Error, Result};
use crate::excerpt;

/// Of the differences in one tick.
pub(super) const MAX_SHOWN: usize = 5;
/// The engine works these out from others, which say more.
const DERIVED_FIELDS: [&str; 3] = ["absmin", "absmax", "size"];
/// Of the differences in one tick, the most telling are kept.
const MAX_DIFFERENCES: usize = 65_536;
/// What both sides have agreed on: some two million values.
const MAX_STATE_BYTES: usize = 256 << 20;
/// What remembering takes besides the text itself.
const BYTES_FOR_A_VALUE: usize = 112;
const BYTES_FOR_A_SLOT: usize = 600;

/// The result of comparing two runs.
#[derive(Clone, Debug, Default)]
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
pub struct Divergence {
    /// Which tick.
    pub tick: u64,
    /// What differs at its end, the most telling first, up to 65,536 things.
    pub differences: Vec<Difference>,
}

/// One thing that two runs disagree on.
#[derive(Clone, Debug, Serialize)]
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
        for difference in self.differences.iter().take(MAX_SHOWN) {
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
        if self.differences.len() > MAX_SHOWN {
            lines.push(format!(
                "  and {}{} more in this tick",
                if self.differences.len() < MAX_DIFFERENCES {
                    ""
                } else {
                    "at least "
                },
                self.differences.len() - MAX_SHOWN
            ));
        }
        lines.join("\n")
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
    state_bytes: usize,
    pub(super) comparison: Comparison,
}

impl Comparer {
    pub(super) fn new(sides: &[Ticks<'_>; 2], ignored: &[String]) -> Result<Self> {
        let (first, second) = (sides[0].known_fields()?, sides[1].known_fields()?);
        let globals = crate::run::GLOBALS.map(|(name, _)| name);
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
            state_bytes: 0,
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
                    (first.number, self.compare_tick([first, second])?)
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

    fn compare_tick(&mut self, ticks: [Tick<'_>; 2]) -> Result<Vec<Difference>> {
        let starts_level =
            |tick: &Tick<'_>| tick.events.iter().any(|event| event.starts_with("level "));
        let mut unequal = Vec::new();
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
            [true, true] => (self.state, self.state_bytes) = Default::default(),
            [false, false] => {}
            _ => return Ok(Vec::from_iter(event)),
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
            let old = self.agreed(key);
            let values = given.map(|given| given.or(old).unwrap_or(zero_like(field, value)));
            if values[0] != values[1] {
                unequal.push((key, values));
            }
        }
        unequal.sort_by_key(|&((slot, field), _)| {
            (DERIVED_FIELDS.contains(&field), slot.is_none(), slot)
        });
        let describe = |(key, values): (Key<'_>, _)| {
            let class = (key.0, "classname");
            let given = ticks
                .iter()
                .find_map(|tick| tick.changes.get(&class).copied());
            Difference {
                classname: (given.or(self.agreed(class)))
                    .map(|name| excerpt::name(name.trim_matches('"').as_bytes())),
                ..difference(key, values)
            }
        };
        let mut differences: Vec<_> = unequal
            .into_iter()
            .take(MAX_DIFFERENCES)
            .map(describe)
            .collect();
        if let Some(event) = event {
            // A failure explains everything else, and cannot be ignored.
            if event.values.iter().any(|value| value.starts_with("error ")) {
                differences.insert(0, event);
            } else if !self.left_out.contains("event") {
                differences.push(event);
            }
        }
        if differences.is_empty() {
            self.remember(&ticks[0])?;
        }
        Ok(differences)
    }

    fn agreed(&self, (slot, field): Key<'_>) -> Option<&str> {
        Some(self.state.get(&slot)?.get(field)?)
    }

    fn remember(&mut self, tick: &Tick<'_>) -> Result {
        let weight = |field: &str, value: &str| BYTES_FOR_A_VALUE + field.len() + value.len();
        for (&(slot, field), &value) in &tick.changes {
            let known = self.state.entry(slot).or_insert_with(|| {
                self.state_bytes += BYTES_FOR_A_SLOT;
                BTreeMap::new()
            });
            if field == SLOT && value == "free" {
                for (field, old) in std::mem::take(known) {
                    self.state_bytes -= weight(&field, &old);
                }
            } else if let Some(old) = known.get_mut(field) {
                self.state_bytes = self.state_bytes + value.len() - old.len();
                *old = value.to_owned();
            } else {
                self.state_bytes += weight(field, value);
                known.insert(field.to_owned(), value.to_owned());
            }
            if self.state_bytes > MAX_STATE_BYTES {
                return Err(Error::Usage(format!(
                    "in tick {}, the entities to compare pass the limit of {} MiB",
                    tick.number,
                    MAX_STATE_BYTES >> 20
                )));
            }
        }
        Ok(())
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
    let read = |path: &Path| match unpack(read_within(path, MAX_MEBIBYTES)?, path, MAX_MEBIBYTES)? {
        text if text.is_empty() => Err(Error::Usage(format!("{} is empty", shown(path)))),
        text => Ok(text),
    };
    let (first, second) = (read(paths[0])?, read(paths[1])?);
    compare_texts(
        [(&first, &shown(paths[0])), (&second, &shown(paths[1]))],
        ignored,
    )
}
