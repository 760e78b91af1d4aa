//! Traces: for each tick, its events and then what changed. `docs/formats.md` has the format.

use std::collections::BTreeMap;
use std::fmt::{self, Display, Write};

use qcvm_vm::{Definition, Entity, Global, Program, StringId, Type};
use qcvm_world::{Event, GlobalKey, Warning, World, global, text};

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

/// What the trace has last said of one slot, or of the game's own globals.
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
    extras: Option<Extras>,
}

/// What a complete trace follows besides.
#[derive(Clone, Debug, Default)]
struct Extras {
    /// With offsets into `words`.
    globals: Vec<Definition>,
    words: Vec<Global<u32>>,
    said: Slot,
    cvars: BTreeMap<String, Vec<u8>>,
    cvar_revision: Option<u64>,
}

/// The parts of a world to look at.
#[derive(Clone, Copy)]
pub(crate) enum Parts<'a> {
    All,
    /// Only these entities and, if so told, the globals may have changed.
    Some(&'a [Entity], bool),
}

/// Whether traces spell values of this type.
pub(crate) fn is_traced_type(kind: Type) -> bool {
    matches!(
        kind,
        Type::Float | Type::Vector | Type::String | Type::Entity | Type::Function
    ) || kind.is_extended_number()
}

/// The fields that a trace follows: `origin`, but not `origin_x`.
pub(crate) fn traced_fields(program: &Program) -> Vec<Definition> {
    let mut taken = vec![false; program.entity_words()];
    let is_traced = |field: &&Definition| {
        if !is_traced_type(field.kind) || field.name.is_empty() {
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
pub(crate) fn same_float(first: u32, second: u32) -> bool {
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
            extras: None,
        }
    }

    /// Has it also follow messages, cvars and these globals. Of the cvars that `known` has, it
    /// tells only the changes.
    pub(crate) fn complete(mut self, globals: &[Definition], known: Option<&World>) -> Self {
        let mut extras = Extras::default();
        for global in globals {
            extras.globals.push(Definition {
                offset: extras.words.len() as u32,
                ..global.clone()
            });
            let words = global.offset..global.offset + global.kind.words() as u32;
            extras.words.extend(words.map(Global::at));
        }
        if let Some(world) = known {
            _ = extras.write_cvars(world, &mut String::new());
        }
        self.extras = Some(extras);
        self
    }

    /// Appends the tick that the world has just played, given that tick's events.
    /// It appends nothing and fails from the first tick whose lines, with the strings that they are
    /// about, pass 128 MiB.
    pub fn record(&mut self, world: &World, events: &[Event], output: &mut String) -> Result {
        self.record_parts(world, events, Parts::All, output)
    }

    /// Only all the parts make a tick, with its heading.
    pub(crate) fn record_parts(
        &mut self,
        world: &World,
        events: &[Event],
        parts: Parts<'_>,
        output: &mut String,
    ) -> Result {
        let start = output.len();
        let mut bounded = BoundedText {
            text: output,
            room: MAX_TICK_BYTES,
        };
        if self.cut_at.is_none() && self.write(world, events, parts, &mut bounded).is_err() {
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

    fn write(
        &mut self,
        world: &World,
        events: &[Event],
        parts: Parts<'_>,
        output: &mut BoundedText<'_>,
    ) -> fmt::Result {
        if let Parts::All = parts {
            writeln!(output, "tick {}", world.current_tick())?;
        }
        for event in events {
            if matches!(event, Event::Level(_)) {
                self.slots.clear();
                (self.globals, self.random_state) = Default::default();
                self.extras
                    .iter_mut()
                    .for_each(|it| it.said = Slot::default());
            }
            let message = || self.extras.as_ref().and_then(|_| message_line(event));
            if let Some(line) = event_line(event).or_else(message) {
                writeln!(output, "{line}")?;
            }
        }
        let count = self.slots.len().max(world.entity_count());
        self.slots.resize_with(count, Slot::default);
        let mut write = |entity: Entity| {
            self.slots[entity.index()].write_entity(world, entity, &self.fields, output)
        };
        match parts {
            Parts::All => (0..count as u32).map(Entity).try_for_each(&mut write)?,
            Parts::Some(entities, _) => entities.iter().copied().try_for_each(&mut write)?,
        }
        if !matches!(parts, Parts::Some(_, false)) {
            self.write_globals(world, output)?;
        }
        if let Some(extras) = &mut self.extras {
            extras.write_cvars(world, output)?;
        }
        let state = world.random_state();
        if self.random_state.replace(state) != Some(state) {
            writeln!(output, "rng {state}")?;
        }
        Ok(())
    }

    fn write_globals(&mut self, world: &World, output: &mut BoundedText<'_>) -> fmt::Result {
        for ((name, key), last) in GLOBALS.into_iter().zip(&mut self.globals) {
            let value = world.global(key);
            if !same_float(std::mem::replace(last, value).to_bits(), value.to_bits()) {
                writeln!(output, "global.{name} {}", Float(value))?;
            }
        }
        let Some(extras) = &mut self.extras else {
            return Ok(());
        };
        let words = Vec::from_iter(extras.words.iter().map(|&word| world.vm().get(word)));
        (extras.said).write_changes(world, &"global", &words, &extras.globals, output)
    }
}

impl Extras {
    fn write_cvars(&mut self, world: &World, output: &mut dyn Write) -> fmt::Result {
        let cvars = world.cvars();
        if self.cvar_revision.replace(cvars.revision()) == Some(cvars.revision()) {
            return Ok(());
        }
        for (name, value) in cvars.texts() {
            if self.cvars.get(name).map_or(&[][..], Vec::as_slice) != value {
                self.cvars.insert(name.to_owned(), value.to_vec());
                let name = name.replace(|letter: char| !letter.is_ascii_graphic(), "_");
                writeln!(output, "cvar.{name} {}", text::quoted(value))?;
            }
        }
        Ok(())
    }
}

impl Slot {
    fn write_entity(
        &mut self,
        world: &World,
        entity: Entity,
        fields: &[Definition],
        output: &mut BoundedText<'_>,
    ) -> fmt::Result {
        match (world.is_in_use(entity), self.words.is_empty()) {
            (false, true) => return Ok(()),
            (false, false) => {
                *self = Self::default();
                return writeln!(output, "free {}", entity.0);
            }
            (true, true) => writeln!(output, "spawn {}", entity.0)?,
            (true, false) => {}
        }
        let words = world.vm().entities().words(entity);
        self.write_changes(world, &entity.0, words, fields, output)
    }

    fn write_changes(
        &mut self,
        world: &World,
        owner: &dyn Display,
        words: &[u32],
        fields: &[Definition],
        output: &mut BoundedText<'_>,
    ) -> fmt::Result {
        let vm = world.vm();
        self.words.resize(words.len(), 0);
        if self.words == words && self.volatile.is_empty() {
            return Ok(());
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
                _ => before == now,
            };
            if !same {
                writeln!(
                    output,
                    "{owner}.{} {}",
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

/// An event as a complete trace has it, if no other trace does.
pub(crate) fn message_line(event: &Event) -> Option<String> {
    match event {
        Event::Message(text) => Some(format!("message {text}")),
        Event::Warning(Warning::SoundNotPrecached(name)) => {
            Some(format!("message unheard {}", text::quoted(name)))
        }
        _ => None,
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
