//! Traces: for each tick, its events and then what changed. `docs/traces.md` has the format.

use std::fmt::{self, Write};

use qcvm_vm::{Definition, Entity, Program, StringId, Type};
use qcvm_world::{Event, GlobalKey, World, global, text};

use crate::error::{Error, Result};
use crate::run::{Float, Spelled};

pub(crate) const GLOBALS: [(&str, GlobalKey<f32>); 6] = [
    ("force_retouch", global::FORCE_RETOUCH),
    ("serverflags", global::SERVER_FLAGS),
    ("total_secrets", global::TOTAL_SECRETS),
    ("total_monsters", global::TOTAL_MONSTERS),
    ("found_secrets", global::FOUND_SECRETS),
    ("killed_monsters", global::KILLED_MONSTERS),
];

/// Three times what 32,000 ordinary entities take as they spawn.
const MAX_TICK_BYTES: usize = 128 << 20;

/// Takes a tick's lines, until they and the strings that were read for them pass the limit.
struct BoundedText<'a> {
    text: &'a mut String,
    room: usize,
}

impl BoundedText<'_> {
    fn spend(&mut self, bytes: usize) -> fmt::Result {
        self.room = self.room.checked_sub(bytes).ok_or(fmt::Error)?;
        Ok(())
    }
}

impl Write for BoundedText<'_> {
    fn write_str(&mut self, piece: &str) -> fmt::Result {
        self.spend(piece.len())?;
        self.text.push_str(piece);
        Ok(())
    }
}

/// What the trace has last said of one slot.
#[derive(Clone, Debug, Default)]
struct Slot {
    /// Empty while the slot is free.
    words: Vec<u32>,
    /// The texts of those of its strings that can change without a write, by field offset
    /// and in the order of the fields.
    volatile: Vec<(u32, Vec<u8>)>,
}

/// Writes the trace of one world.
#[derive(Clone, Debug)]
pub struct Tracer {
    fields: Vec<Definition>,
    slots: Vec<Slot>,
    globals: [f32; GLOBALS.len()],
    random_state: Option<u32>,
    /// The tick that passed the limit. What was last said is unknown from then on.
    cut_at: Option<u64>,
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
            cut_at: None,
        }
    }

    /// Appends the tick that the world has just played, given that tick's events.
    /// It appends nothing and fails from the first tick whose lines, with the strings that they are
    /// about, pass 128 MiB.
    pub fn record(&mut self, world: &World, events: &[Event], output: &mut String) -> Result {
        let start = output.len();
        let mut bounded = BoundedText {
            text: output,
            room: MAX_TICK_BYTES,
        };
        if self.cut_at.is_none() && self.write_tick(world, events, &mut bounded).is_err() {
            (self.cut_at, self.slots) = (Some(world.current_tick()), Vec::new());
            output.truncate(start);
            output.shrink_to_fit();
        }
        self.cut_at.map_or(Ok(()), |tick| {
            Err(Error::Usage(format!(
                "the trace of tick {tick} passes the limit of {} MiB for one tick",
                MAX_TICK_BYTES >> 20
            )))
        })
    }

    fn write_tick(
        &mut self,
        world: &World,
        events: &[Event],
        output: &mut BoundedText<'_>,
    ) -> fmt::Result {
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
        output: &mut BoundedText<'_>,
    ) -> fmt::Result {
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
        let mut remembered = std::mem::take(&mut self.volatile).into_iter().peekable();
        for field in fields {
            let range = field.offset as usize..field.offset as usize + field.kind.words();
            let (before, now) = (&self.words[range.clone()], &words[range]);
            let same = match field.kind {
                Type::Float | Type::Vector => before
                    .iter()
                    .zip(now)
                    .all(|(&before, &now)| same_float(before, now)),
                Type::String => {
                    let old = remembered.next_if(|(offset, _)| *offset == field.offset);
                    let is_volatile = vm.strings().is_volatile(StringId(now[0]));
                    if old.is_none() && !is_volatile && before == now {
                        continue;
                    }
                    let new = text(now[0]);
                    let old = old.as_ref().map_or_else(|| text(before[0]), |(_, old)| old);
                    output.spend(old.len().max(new.len()))?;
                    if is_volatile {
                        self.volatile.push((field.offset, new.to_vec()));
                    }
                    old == new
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
