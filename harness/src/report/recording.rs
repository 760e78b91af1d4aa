//! A run as a page needs it: its trace, the levels that it visits, and its pins.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use qcvm_world::{Event, Geometry, Warning, World, text};
use serde_json::{Value, json};

use super::floor_plan;
use super::occupants::Occupants;
use super::packing::Packer;
use super::pin::Pin;
use crate::check::Severity;
use crate::excerpt;
use crate::run::Audience;
use crate::run::{Tracer, event_line};

/// A browser must hold the whole trace. Each time that it has grown by this much, entities are
/// looked at half as often, so that a run of any length fits.
const BYTES_PER_HALVING: usize = 24 << 20;
/// A browser's strings end at 512 MiB, and each new level is recorded whatever the stride.
const MAX_TRACE_BYTES: usize = 384 << 20;
const MAX_EVENTS: usize = 200_000;
const MAX_EVENT_BYTES: usize = 32 << 20;
const LONGEST_WARNING: usize = 4096;
/// A broken game can give a new warning on every tick.
const MAX_WARNINGS: usize = 200;

/// Follows one run. Give it each tick with [`Self::record`], or use it as an [`Audience`].
#[derive(Debug)]
pub struct Recording {
    tracer: Tracer,
    occupants: Occupants,
    trace: Packer,
    trace_bytes: usize,
    rate: f64,
    players: usize,
    /// The last tick that the trace names.
    tick: Option<u64>,
    /// Events of the tick that has yet to be written.
    heard: Vec<Event>,
    event_count: usize,
    event_bytes: usize,
    lost_events: usize,
    /// Whether the trace has passed a limit, and takes no more.
    is_full: bool,
    /// Text that traces leave out, as `[tick, kind, text]`.
    remarks: Vec<Value>,
    warned: BTreeSet<String>,
    lost_warnings: usize,
    pins: Vec<Pin>,
    covered: Vec<[i32; 3]>,
    /// Pins of the tick that has yet to be written, whose entities may be new in it.
    due: Vec<Pin>,
    /// One for each `level` line of the trace.
    levels: Vec<Option<Arc<Geometry>>>,
    /// By name, since a game that goes round many levels loads each anew.
    geometries: BTreeMap<String, Option<Arc<Geometry>>>,
}

impl Recording {
    /// Starts with a world as it is now, which may be before its level has spawned.
    pub fn of(world: &World) -> Self {
        let mut recording = Self {
            tracer: Tracer::new(world.game().program()),
            occupants: Occupants::default(),
            trace: Packer::new(),
            trace_bytes: 0,
            rate: world.settings().rate,
            players: world.settings().slot_count(),
            tick: None,
            heard: Vec::new(),
            event_count: 0,
            event_bytes: 0,
            lost_events: 0,
            is_full: false,
            remarks: Vec::new(),
            warned: BTreeSet::new(),
            lost_warnings: 0,
            pins: Vec::new(),
            covered: Vec::new(),
            due: Vec::new(),
            levels: Vec::new(),
            geometries: BTreeMap::new(),
        };
        if world.has_level() {
            recording.record(world, &[Event::Level(world.map_name().to_owned())]);
        }
        recording
    }

    /// Adds the tick that the world has just played. Warnings among its events become pins.
    pub fn record(&mut self, world: &World, events: &[Event]) {
        self.events(world, events);
        self.tick_ended(world);
    }

    pub(super) fn record_without_warnings(&mut self, world: &World, events: &[Event]) {
        let mut events = events.to_vec();
        events.retain(|event| !matches!(event, Event::Warning(_)));
        self.record(world, &events);
    }

    /// Shades the ground around these places, on the first level.
    pub(super) fn cover(&mut self, places: &[[f32; 3]]) {
        self.covered = places
            .iter()
            .map(|place| place.map(|part| part as i32))
            .collect();
    }

    /// Adds the world as it is now, even if the run is so long that ticks are being skipped.
    /// Call it when the run is over.
    pub fn catch_up(&mut self, world: &World) {
        if !self.is_full {
            let mut lines = String::new();
            match self.tracer.record(world, &self.heard, &mut lines) {
                Ok(()) => self.write(world, &lines),
                Err(error) => self.end(&error.to_string()),
            }
        }
        match self.is_full {
            // The world has gone on past the page's last tick, so no entity of it is known.
            true => self.occupants.forget(),
            false => self.occupants.look(world),
        }
        for pin in std::mem::take(&mut self.due) {
            self.pin(pin);
        }
    }

    /// Marks a finding, at the last tick that was recorded.
    pub fn pin(&mut self, pin: Pin) {
        self.pins.push(self.dated(pin));
    }

    /// The pin at the last tick that was recorded. It loses an entity that was never seen, since
    /// the page would show another that had the slot.
    pub(super) fn dated(&self, pin: Pin) -> Pin {
        Pin {
            tick: self.tick.unwrap_or(0),
            entity: (pin.entity).filter(|&slot| self.occupants.has_seen(slot, pin.serial_number)),
            ..pin
        }
    }

    /// Ends with the world as an error left it, and pins the error on the entity that was running.
    pub fn fail(&mut self, world: &World, error: &qcvm_world::Error) {
        self.catch_up(world);
        self.pin(match error.scene() {
            Some(scene) => Pin::on(world, scene.own, Severity::Error, error.to_string()),
            None => Pin::new(None, Severity::Error, error.to_string()),
        });
    }

    /// Takes a tick's lines, of which the first names it.
    fn write(&mut self, world: &World, lines: &str) {
        if self.trace_bytes + lines.len() > MAX_TRACE_BYTES {
            return self.end(&format!(
                "its trace passes the limit of {} MiB",
                MAX_TRACE_BYTES >> 20
            ));
        }
        let is_repeat = self.tick.replace(world.current_tick()) == Some(world.current_tick());
        let lines = match lines.split_once('\n') {
            Some((_, rest)) if is_repeat => rest,
            _ => lines,
        };
        self.trace.append(lines);
        self.trace_bytes += lines.len();
        self.heard.clear();
    }

    fn end(&mut self, reason: &str) {
        (self.is_full, self.heard) = (true, Vec::new());
        self.pin(Pin::new(
            None,
            Severity::Warning,
            format!("the page stops here: {reason}"),
        ));
    }

    fn stride(&self) -> u64 {
        1 << (self.trace_bytes / BYTES_PER_HALVING).min(32)
    }

    fn enter(&mut self, world: &World, name: &str) {
        let known = self.geometries.entry(name.to_owned()).or_insert_with(|| {
            let geometry = world.game().map(name).and_then(|map| map.geometry());
            if let Err(error) = &geometry {
                let text = format!("the level cannot be drawn: {error}");
                self.due.push(Pin::new(None, Severity::Note, text));
            }
            geometry.ok()
        });
        self.levels.push(known.clone());
        self.occupants.forget();
        // These were about the level that has gone.
        for pin in &mut self.due {
            (pin.entity, pin.position) = (None, None);
        }
    }

    fn warn(&mut self, world: &World, warning: &Warning) {
        let text = excerpt::shortened(warning.to_string(), LONGEST_WARNING);
        if self.warned.contains(&text) {
            return;
        } else if self.warned.len() >= MAX_WARNINGS {
            self.lost_warnings += 1;
            return;
        }
        self.warned.insert(text.clone());
        let pin = match *warning {
            Warning::NotFinite { entity, .. } => Pin::on(world, entity, Severity::Warning, text),
            Warning::MissingFiles { .. } => Pin::new(None, Severity::Note, text),
            _ => Pin::new(None, Severity::Warning, text),
        };
        self.due.push(pin);
    }

    /// The run as the page reads it, and its pins. `plans` are the page's, which this run's levels join.
    pub(super) fn finish(self, plans: &mut Vec<String>) -> (Value, Vec<Pin>) {
        let mut known: Vec<(&Arc<Geometry>, usize)> = Vec::new();
        let mut levels = Vec::new();
        for level in &self.levels {
            levels.push(level.as_ref().map(|geometry| {
                if let Some((_, index)) = known.iter().find(|(old, _)| Arc::ptr_eq(old, geometry)) {
                    return *index;
                }
                let packed = floor_plan::pack(geometry);
                let index = plans.iter().position(|old| *old == packed);
                let index = index.unwrap_or_else(|| {
                    plans.push(packed);
                    plans.len() - 1
                });
                known.push((geometry, index));
                index
            }));
        }
        let run = json!({
            "rate": self.rate,
            "players": self.players,
            "stride": self.stride(),
            "lost_events": self.lost_events,
            "lost_warnings": self.lost_warnings,
            "plans": levels,
            "replacements": self.occupants.replacements,
            "covered": self.covered,
            "remarks": self.remarks,
            "trace": self.trace.finish(),
        });
        (run, self.pins)
    }
}

impl Audience for Recording {
    fn events(&mut self, world: &World, events: &[Event]) {
        for event in events {
            self.event_count += 1;
            self.event_bytes = self.event_bytes.saturating_add(excerpt::weight(event));
            match event {
                _ if self.is_full => self.lost_events += 1,
                Event::Level(name) => {
                    self.enter(world, name);
                    self.heard.push(event.clone());
                }
                Event::Warning(warning) => self.warn(world, warning),
                _ if self.event_count > MAX_EVENTS || self.event_bytes > MAX_EVENT_BYTES => {
                    self.lost_events += 1
                }
                Event::DebugPrint(words) | Event::Console(words) => {
                    let is_debug = matches!(event, Event::DebugPrint(_));
                    let kind = if is_debug { "dprint" } else { "console" };
                    let remark = json!([world.current_tick(), kind, text::readable(words)]);
                    self.remarks.push(remark);
                }
                _ => self.heard.push(event.clone()),
            }
        }
    }

    fn tick_failed(&mut self, world: &World, error: &qcvm_world::Error) {
        self.fail(world, error);
    }

    fn tick_ended(&mut self, world: &World) {
        let is_new_level = (self.heard.iter()).any(|event| matches!(event, Event::Level(_)));
        if is_new_level
            || !self.due.is_empty()
            || world.current_tick().is_multiple_of(self.stride())
        {
            self.catch_up(world);
        } else if !self.heard.is_empty() {
            let mut lines = format!("tick {}\n", world.current_tick());
            lines.extend((self.heard.iter().filter_map(event_line)).map(|line| line + "\n"));
            self.write(world, &lines);
        }
    }
}
