//! Traces: for each tick, its events and then what changed. `docs/traces.md` has the format.

use std::fmt::Write;

use qcvm_vm::{Definition, Entity, Program, StringId, Type};
use qcvm_world::{Event, GlobalKey, World, global, text};

use crate::spelling::{Float, Spelled};

pub(crate) const GLOBALS: [(&str, GlobalKey<f32>); 6] = [
    ("force_retouch", global::FORCE_RETOUCH),
    ("serverflags", global::SERVER_FLAGS),
    ("total_secrets", global::TOTAL_SECRETS),
    ("total_monsters", global::TOTAL_MONSTERS),
    ("found_secrets", global::FOUND_SECRETS),
    ("killed_monsters", global::KILLED_MONSTERS),
];

/// What the trace has last said of one slot.
#[derive(Clone, Debug, Default)]
struct Slot {
    /// Empty while the slot is free.
    words: Vec<u32>,
    /// The texts of those of its strings that can change without a write, by field offset.
    volatile: Vec<(u32, Vec<u8>)>,
}

/// Writes the trace of one world.
#[derive(Clone, Debug)]
pub struct Tracer {
    fields: Vec<Definition>,
    slots: Vec<Slot>,
    globals: [f32; GLOBALS.len()],
    random_state: Option<u32>,
}

/// The fields that a trace follows: `origin`, but not `origin_x`.
pub(crate) fn traced_fields(program: &Program) -> Vec<Definition> {
    let mut taken = vec![false; program.entity_words()];
    let is_traced = |field: &&Definition| {
        let typed = matches!(
            field.kind,
            Type::Float | Type::Vector | Type::String | Type::Entity | Type::Function
        );
        if !typed || field.name.is_empty() {
            return false;
        }
        let words = &mut taken[field.offset as usize..][..field.kind.words()];
        let fresh = !words.contains(&true);
        if fresh {
            words.fill(true);
        }
        fresh
    };
    program.fields().iter().filter(is_traced).cloned().collect()
}

/// Floats differ when their bits do, but all NaNs are alike.
fn same_float(first: u32, second: u32) -> bool {
    first == second || f32::from_bits(first).is_nan() && f32::from_bits(second).is_nan()
}

impl Tracer {
    /// A tracer that has said nothing yet.
    pub fn new(program: &Program) -> Self {
        Self {
            fields: traced_fields(program),
            slots: Vec::new(),
            globals: [0.0; GLOBALS.len()],
            random_state: None,
        }
    }

    /// Appends the tick that the world has just played, given that tick's events.
    pub fn record(&mut self, world: &World, events: &[Event], output: &mut String) {
        // Writing to a string cannot fail.
        _ = self.write_tick(world, events, output);
    }

    fn write_tick(
        &mut self,
        world: &World,
        events: &[Event],
        output: &mut String,
    ) -> std::fmt::Result {
        writeln!(output, "tick {}", world.current_tick())?;
        for event in events {
            if matches!(event, Event::Level(_)) {
                self.slots.clear();
                (self.globals, self.random_state) = Default::default();
            }
            if let Some(line) = event_line(event) {
                writeln!(output, "{line}")?;
            }
        }
        self.slots
            .resize_with(self.slots.len().max(world.entity_count()), Slot::default);
        for (entity, slot) in (0..).map(Entity).zip(&mut self.slots) {
            slot.write_changes(world, entity, &self.fields, output)?;
        }
        for ((name, key), last) in GLOBALS.into_iter().zip(&mut self.globals) {
            let value = world.global(key);
            if !same_float(std::mem::replace(last, value).to_bits(), value.to_bits()) {
                writeln!(output, "global.{name} {}", Float(value))?;
            }
        }
        let state = world.random_state();
        if self.random_state.replace(state) != Some(state) {
            writeln!(output, "rng {state}")?;
        }
        Ok(())
    }
}

impl Slot {
    fn write_changes(
        &mut self,
        world: &World,
        entity: Entity,
        fields: &[Definition],
        output: &mut String,
    ) -> std::fmt::Result {
        let vm = world.vm();
        let words = vm.entities().words(entity);
        match (world.is_in_use(entity), self.words.is_empty()) {
            (false, true) => return Ok(()),
            (false, false) => {
                *self = Self::default();
                return writeln!(output, "free {}", entity.0);
            }
            (true, true) => {
                self.words.resize(words.len(), 0);
                writeln!(output, "spawn {}", entity.0)?;
            }
            (true, false) if self.words == words && self.volatile.is_empty() => return Ok(()),
            (true, false) => {}
        }

        let text = |word: u32| world.text(StringId(word)).unwrap_or_default();
        let remembered = std::mem::take(&mut self.volatile);
        for field in fields {
            let range = field.offset as usize..field.offset as usize + field.kind.words();
            let (before, now) = (&self.words[range.clone()], &words[range]);
            let same = match field.kind {
                Type::Float | Type::Vector => before
                    .iter()
                    .zip(now)
                    .all(|(&before, &now)| same_float(before, now)),
                Type::String => {
                    if vm.strings().is_volatile(StringId(now[0])) {
                        self.volatile.push((field.offset, text(now[0]).to_vec()));
                    }
                    match remembered
                        .iter()
                        .find(|(offset, _)| *offset == field.offset)
                    {
                        Some((_, old_text)) => old_text == text(now[0]),
                        None => before[0] == now[0] || text(before[0]) == text(now[0]),
                    }
                }
                _ => before[0] == now[0],
            };
            if !same {
                writeln!(
                    output,
                    "{}.{} {}",
                    entity.0,
                    field.name,
                    Spelled {
                        vm,
                        kind: field.kind,
                        words: now
                    }
                )?;
            }
        }
        self.words.copy_from_slice(words);
        Ok(())
    }
}

/// An event as a trace has it, if traces have events of its kind.
pub(crate) fn event_line(event: &Event) -> Option<String> {
    let quoted = text::quoted;
    Some(match event {
        Event::Level(map) => format!("level {}", quoted(map.as_bytes())),
        Event::Sound {
            entity,
            channel,
            name,
            volume,
            attenuation,
        } => {
            format!(
                "sound {} {channel} {} {volume} {}",
                entity.0,
                quoted(name),
                Float(*attenuation)
            )
        }
        Event::Broadcast(text) => format!("bprint {}", quoted(text)),
        Event::Print { entity, text } => format!("sprint {} {}", entity.0, quoted(text)),
        Event::CenterPrint { entity, text } => format!("centerprint {} {}", entity.0, quoted(text)),
        Event::ClientCommand { entity, text } => format!("stuffcmd {} {}", entity.0, quoted(text)),
        Event::ServerCommand(text) => format!("localcmd {}", quoted(text)),
        Event::LightStyle { style, pattern } => format!("lightstyle {style} {}", quoted(pattern)),
        _ => return None,
    })
}
