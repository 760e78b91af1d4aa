//! Where two traces first part. Everything is matched by name, never by its place in a program.

use std::collections::{BTreeMap, BTreeSet};

use std::path::Path;

use qcvm_world::text;
use serde::Serialize;

use super::pairing::{bare_name, is_ignored};
use super::ticks::{Key, SLOT, Tick, Ticks};
use crate::disk::shown;
use crate::disk::{MAX_MEBIBYTES, read_within, unpack};
use crate::error::{Error, Result};
use crate::excerpt;
use crate::run::GLOBALS;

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
    /// Whether that was an error of the game's, which leaves the rest of the run uncompared.
    pub both_failed: bool,
    /// For equal builds, the functions with changes of which none ran.
    pub never_ran: Vec<String>,
}

impl Comparison {
    /// Whether the runs are equal, to their end.
    pub fn is_equal(&self) -> bool {
        self.divergence.is_none() && !self.both_failed
    }
}

/// What to make of a field that the first side lists and the second does not.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Lost {
    LeftOut,
    /// It counts as never set.
    Compared,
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
    /// A field, or `(slot)`, `global.NAME`, `cvar.NAME`, `rng`, `event` or `tick`.
    pub field: String,
    /// Each side's value, as traces spell it.
    pub values: [String; 2],
    /// What last changed it on each side, where that is known.
    pub writers: [Option<String>; 2],
    /// For an event, how many of its tick come before it.
    #[serde(skip)]
    pub(super) position: usize,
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

/// Compares two runs a tick at a time.
struct Comparer<'a> {
    ignored: &'a [String],
    /// Only the fields on each of these lists are compared.
    field_lists: Vec<BTreeSet<&'a str>>,
    /// The globals that both sides have, if both traces are complete.
    globals: Option<BTreeSet<&'a str>>,
    /// The traces begin within a level, so a value that neither has mentioned is unknown.
    is_partial: bool,
    /// What both sides have agreed on so far.
    state: BTreeMap<Option<u32>, BTreeMap<String, String>>,
    state_bytes: usize,
    comparison: Comparison,
}

impl<'a> Comparer<'a> {
    fn new(sides: &[Ticks<'a>; 2], ignored: &'a [String], lost: Lost) -> Result<Self> {
        let headers = sides.each_ref().map(|side| &side.header);
        let mut comparison = Comparison::default();
        // A plain trace cannot say which names there are.
        if let [Some(first), Some(second)] = headers.map(|header| header.fields.as_ref()) {
            let unmatched = first.symmetric_difference(second);
            comparison.unmatched_fields =
                unmatched.map(|name| text::name(name.as_bytes())).collect();
            let names = || {
                let globals = headers
                    .iter()
                    .flat_map(|header| header.globals.iter().flatten());
                (first.union(second).chain(globals).copied())
                    .chain(GLOBALS.map(|(name, _)| name))
                    .chain(["rng", "event", "message"])
            };
            let is_known = |name: &&String| {
                name.starts_with("cvar.") || names().any(|known| known == bare_name(name))
            };
            if let Some(unknown) = ignored.iter().find(|name| !is_known(name)) {
                let suggestion = text::suggestion(unknown, names());
                let name = text::name(unknown.as_bytes());
                return Err(Error::Usage(format!(
                    "neither side has a field `{name}` to ignore{suggestion}"
                )));
            }
        }
        let listing = &headers[..if lost == Lost::Compared { 1 } else { 2 }];
        let globals = headers[0].globals.as_ref().zip(headers[1].globals.as_ref());
        Ok(Self {
            ignored,
            field_lists: listing
                .iter()
                .filter_map(|header| header.fields.clone())
                .collect(),
            globals: globals.map(|(first, second)| first & second),
            is_partial: headers
                .iter()
                .any(|header| header.skipped > 0 && !header.is_brief),
            state: BTreeMap::new(),
            state_bytes: 0,
            comparison,
        })
    }

    fn is_compared(&self, (slot, name): Key<'_>) -> bool {
        let is_shared = match (slot, name.strip_prefix("global.")) {
            (Some(_), _) => name == SLOT || self.field_lists.iter().all(|list| list.contains(name)),
            (None, Some(global)) => {
                GLOBALS.iter().any(|(known, _)| *known == global)
                    || self
                        .globals
                        .as_ref()
                        .is_some_and(|list| list.contains(global))
            }
            (None, None) => name == "rng" || self.globals.is_some(),
        };
        is_shared && !is_ignored(self.ignored, name)
    }

    /// A failure and a new level explain everything else, so they cannot be ignored.
    fn is_event_compared(&self, event: &str) -> bool {
        match event.split(' ').next() {
            Some("error" | "level") => true,
            Some("message") if self.globals.is_none() || is_ignored(self.ignored, "message") => {
                false
            }
            _ => !is_ignored(self.ignored, "event"),
        }
    }

    fn compare(&mut self, mut sides: [Ticks<'_>; 2]) -> Result {
        let is_brief = sides.iter().all(|side| side.header.is_brief);
        let mut waiting = [None, None];
        while self.comparison.divergence.is_none() {
            for (waiting, side) in waiting.iter_mut().zip(&mut sides) {
                if waiting.is_none() {
                    *waiting = side.next()?;
                }
            }
            let numbers = waiting.each_ref().map(|tick| Some(tick.as_ref()?.number));
            let Some(tick) = numbers.into_iter().flatten().min() else {
                break;
            };
            let differences = if numbers[0] == numbers[1] || is_brief && !numbers.contains(&None) {
                let ticks = waiting
                    .each_mut()
                    .map(|next| next.take_if(|it| it.number == tick));
                self.compare_tick(ticks.map(Option::unwrap_or_default))?
            } else {
                let values = numbers.map(|number| {
                    number.map_or("the run is over".into(), |number| number.to_string())
                });
                vec![difference((None, "tick"), [&values[0], &values[1]])]
            };
            self.comparison.ticks = tick;
            self.comparison.divergence =
                (!differences.is_empty()).then_some(Divergence { tick, differences });
        }
        Ok(())
    }

    fn compare_tick(&mut self, mut ticks: [Tick<'_>; 2]) -> Result<Vec<Difference>> {
        for tick in &mut ticks {
            tick.events.retain(|event| self.is_event_compared(event));
        }
        let starts_level =
            |tick: &Tick<'_>| tick.events.iter().any(|event| event.starts_with("level "));
        let mut unequal = Vec::new();
        let count = ticks[0].events.len().max(ticks[1].events.len());
        let events = |index| {
            ticks
                .each_ref()
                .map(|tick| tick.events.get(index).copied().unwrap_or("none"))
        };
        let unequal_events = || (0..count).filter(|&index| events(index)[0] != events(index)[1]);
        let is_failure =
            |&index: &usize| events(index).iter().any(|line| line.starts_with("error "));
        let failure = unequal_events().find(is_failure);
        let event = failure
            .or(unequal_events().next())
            .map(|position| Difference {
                position,
                ..difference((None, "event"), events(position))
            });
        match ticks.each_ref().map(starts_level) {
            [true, true] => (self.state, self.state_bytes, self.is_partial) = Default::default(),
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
                || !self.is_compared(key)
                || field != SLOT && slots[0] != slots[1]
            {
                continue;
            }
            let is_unknown = self.is_partial || field.starts_with("cvar.");
            let old = self.agreed(key).or(is_unknown.then_some("as before"));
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
            differences.insert(failure.map_or(differences.len(), |_| 0), event);
        }
        // Other draws follow from any other difference, so they say least.
        differences
            .sort_by_key(|difference| difference.entity.is_none() && difference.field == "rng");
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
        position: 0,
    }
}

/// Each side is a text and its name for messages.
pub(crate) fn compare_texts(
    [first, second]: [(&str, &str); 2],
    ignored: &[String],
    lost: Lost,
) -> Result<Comparison> {
    let sides = [
        Ticks::new(first.0, first.1)?,
        Ticks::new(second.0, second.1)?,
    ];
    let mut comparer = Comparer::new(&sides, ignored, lost)?;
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
        Lost::LeftOut,
    )
}
