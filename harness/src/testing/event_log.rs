//! What has happened since a test began.

use std::collections::VecDeque;
use std::ops::RangeInclusive;

use qcvm_world::{Event, Warning, World, text};

use crate::error::{Error, Result};
use crate::excerpt;
use crate::language::expectation::EventKind;
use crate::run::{Audience, event_line};

const EVENTS_SHOWN: usize = 8;
/// Some 700,000 sounds. Past this the oldest events are forgotten.
const MAX_BYTES: usize = 64 << 20;

#[derive(Clone, Debug)]
enum Entry {
    Event(Event),
    Failure(String),
}

#[derive(Clone, Debug, Default)]
pub(super) struct EventLog {
    /// Each with its tick.
    entries: VecDeque<(u64, Entry)>,
    bytes: usize,
    has_forgotten: bool,
}

impl Entry {
    fn weight(&self) -> usize {
        match self {
            Self::Event(event) => excerpt::weight(event),
            Self::Failure(text) => size_of::<Self>() + text.len(),
        }
    }

    fn text_as(&self, kind: EventKind) -> Option<&[u8]> {
        let event = match self {
            Self::Event(event) => event,
            Self::Failure(text) => return (kind == EventKind::Error).then_some(text.as_bytes()),
        };
        match (kind, event) {
            (EventKind::Sound, Event::Sound { name, .. }) => Some(name),
            (EventKind::Level, Event::Level(map)) => Some(map.as_bytes()),
            (EventKind::Error, Event::Warning(Warning::ObjectError { text, .. }))
            | (
                EventKind::Print,
                Event::Broadcast(text)
                | Event::DebugPrint(text)
                | Event::Print { text, .. }
                | Event::CenterPrint { text, .. },
            ) => Some(text),
            _ => None,
        }
    }

    fn line(&self) -> Option<String> {
        match self {
            Self::Failure(_) | Self::Event(Event::Warning(Warning::MissingFiles { .. })) => None,
            Self::Event(Event::Warning(warning)) => Some(format!("warning: {warning}")),
            Self::Event(Event::DebugPrint(text)) => Some(format!("dprint {}", text::quoted(text))),
            Self::Event(event) => event_line(event),
        }
    }
}

impl Audience for EventLog {
    fn events(&mut self, world: &World, events: &[Event]) {
        self.add(world.current_tick(), events);
    }
}

impl EventLog {
    pub(super) fn add(&mut self, tick: u64, events: &[Event]) {
        for event in events {
            if !matches!(event, Event::LightStyle { .. } | Event::Effect { .. }) {
                self.push(tick, Entry::Event(event.clone()));
            }
        }
    }

    pub(super) fn add_failure(&mut self, tick: u64, error: &qcvm_world::Error) {
        self.push(tick, Entry::Failure(error.kind().to_string()));
    }

    fn push(&mut self, tick: u64, entry: Entry) {
        self.bytes += entry.weight();
        self.entries.push_back((tick, entry));
        while self.bytes > MAX_BYTES
            && let Some((_, oldest)) = self.entries.pop_front()
        {
            self.bytes -= oldest.weight();
            self.has_forgotten = true;
        }
    }

    pub(super) fn forget_after(&mut self, last: u64) {
        self.entries.retain(|(tick, entry)| {
            if *tick > last {
                self.bytes -= entry.weight();
            }
            *tick <= last
        });
    }

    pub(super) fn last_lines(&self) -> Vec<String> {
        let line = |(tick, entry): &(u64, Entry)| Some(format!("tick {tick:<5} {}", entry.line()?));
        let mut lines: Vec<String> = self
            .entries
            .iter()
            .rev()
            .filter_map(line)
            .take(EVENTS_SHOWN)
            .collect();
        lines.reverse();
        lines
    }

    /// Each with its tick. Games print a line in pieces, so those of one tick are joined.
    fn texts(&self, kind: EventKind) -> Vec<(u64, String)> {
        let mut texts: Vec<(u64, String)> = Vec::new();
        let mut last_stream = None;
        for (tick, entry) in &self.entries {
            let Some(piece) = entry.text_as(kind).map(text::readable) else {
                continue;
            };
            let stream = match entry {
                Entry::Event(Event::Broadcast(_)) => Some((tick, "bprint", None)),
                Entry::Event(Event::DebugPrint(_)) => Some((tick, "dprint", None)),
                Entry::Event(Event::Print { entity, .. }) => Some((tick, "sprint", Some(entity))),
                _ => None,
            };
            match texts.last_mut() {
                Some((_, text)) if stream.is_some() && stream == last_stream => {
                    text.push_str(&piece)
                }
                _ => texts.push((*tick, piece)),
            }
            last_stream = stream;
        }
        texts
    }

    /// The game can start a sound that it has not precached, but no player hears it.
    fn check_audible(&self, sound: &[u8]) -> Result {
        for (tick, entry) in &self.entries {
            if let Entry::Event(Event::Warning(warning @ Warning::SoundNotPrecached(name))) = entry
                && name.eq_ignore_ascii_case(sound)
            {
                return Err(Error::Unmet(format!(
                    "no player heard it in tick {tick}: {warning}"
                )));
            }
        }
        Ok(())
    }

    /// Fails unless an event has happened so many times, and gives that number.
    pub(super) fn check(
        &self,
        kind: EventKind,
        sought: Option<&[u8]>,
        times: &RangeInclusive<usize>,
    ) -> Result<usize> {
        if let (EventKind::Sound, Some(name), 1..) = (kind, sought, times.start()) {
            self.check_audible(name)?;
        }
        let (texts, sought) = (self.texts(kind), sought.map(text::readable));
        let occurrences = |text: &str| match (sought.as_deref(), kind) {
            (None | Some(""), _) => 1,
            (Some(name), EventKind::Sound | EventKind::Level) => {
                text.eq_ignore_ascii_case(name).into()
            }
            (Some(part), _) => text.matches(part).count(),
        };
        let found = texts
            .iter()
            .flat_map(|entry| std::iter::repeat_n(entry, occurrences(&entry.1)));
        let (count, mut found) = (found.clone().count(), found.peekable());
        let (kind, quoted) = (kind.name(), |text: &str| text::quoted(text.as_bytes()));
        let is_certain =
            count > *times.end() || count >= *times.start() && *times.end() == usize::MAX;
        let sought = sought.as_deref().unwrap_or_default();
        let problem = match found.peek() {
            _ if self.has_forgotten && !is_certain => {
                return Err(Error::Usage(format!(
                    "the events of this test pass the limit of {} MiB, so the earliest are forgotten; expect this sooner",
                    MAX_BYTES >> 20
                )));
            }
            _ if times.contains(&count) => return Ok(count),
            Some((tick, text)) if *times.end() == 0 => {
                format!("tick {tick} had the {kind} {}", quoted(text))
            }
            Some(_) => {
                let ticks = found.take(EVENTS_SHOWN).map(|(tick, _)| tick.to_string());
                let (ticks, sought) = (Vec::from_iter(ticks).join(", "), quoted(sought));
                let more = if count > EVENTS_SHOWN { ", ..." } else { "" };
                format!("the count of the {kind} {sought} is {count}: in tick {ticks}{more}")
            }
            None => {
                let hint = match text::suggestion(sought, texts.iter().map(|(_, text)| text.trim()))
                {
                    _ if texts.is_empty() => ", nor any other".to_owned(),
                    suggestion => suggestion.replace('\n', " "),
                };
                format!("there has been no {kind} {}{hint}", quoted(sought))
            }
        };
        Err(Error::Unmet(problem))
    }
}
