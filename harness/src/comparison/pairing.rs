//! What two programs have in common, matched by name, so that their worlds compare in memory.

use std::collections::BTreeMap;
use std::sync::Arc;

use qcvm_vm::{Definition, Entity, Global, StringId, Type};
use qcvm_world::{Event, World};

use crate::error::Result;
use crate::run::{GLOBALS, Tracer, is_traced_type, same_float, traced_fields};
use crate::symbols::Symbols;

/// With those that start with `trace_`, these carry arguments between the engine and the game.
/// What is left in them depends on the order of calls, which a harmless change may alter.
const ARGUMENT_GLOBALS: [&str; 10] = [
    "self",
    "other",
    "world",
    "time",
    "frametime",
    "mapname",
    "v_forward",
    "v_up",
    "v_right",
    "msg_entity",
];

/// The globals that a complete trace has besides the six that every trace has.
pub(super) fn own_globals(symbols: &Symbols) -> Vec<Definition> {
    let is_own = |global: &&Definition| {
        let name = global.name.as_str();
        is_traced_type(global.kind)
            && symbols.global(name) == Some(global)
            && !name.starts_with("trace_")
            && !name.contains(' ')
            && !ARGUMENT_GLOBALS.contains(&name)
            && GLOBALS.iter().all(|(known, _)| *known != name)
    };
    symbols.variables().filter(is_own).cloned().collect()
}

/// One that follows all that is compared. It tells only the changes to the cvars of `known`.
pub(crate) fn complete_tracer(symbols: &Symbols, known: Option<&World>) -> Tracer {
    Tracer::new(symbols.program()).complete(&own_globals(symbols), known)
}

/// One tick of a complete trace, with these events and all of a world's state.
pub(crate) fn whole_state(mut tracer: Tracer, world: &World, events: &[Event]) -> Result<String> {
    let mut text = String::new();
    tracer.record(world, events, &mut text).map(|()| text)
}

/// A field or a global of both programs.
#[derive(Debug)]
pub(super) struct Pair {
    pub(super) name: String,
    kinds: [Type; 2],
    offsets: [u32; 2],
}

/// The old program comes first.
#[derive(Debug)]
pub(super) struct Pairing {
    pub(super) symbols: [Arc<Symbols>; 2],
    pub(super) ignored: Vec<String>,
    fields: Vec<Pair>,
    globals: Vec<Pair>,
    /// By function, a number that the functions of its name share.
    functions: [Vec<usize>; 2],
    /// The same words in a field mean the same in both programs.
    pub(super) is_numbered_alike: bool,
}

/// Two worlds at the end of a tick.
#[derive(Clone, Copy)]
pub(super) struct Worlds<'a> {
    pub(super) both: [&'a World; 2],
    /// A string has the same text in both.
    pub(super) share_strings: bool,
}

impl Pairing {
    pub(super) fn new(symbols: [Arc<Symbols>; 2], ignored: &[String]) -> Self {
        let programs = symbols.each_ref().map(|symbols| symbols.program().clone());
        let paired = |[old, new]: [Vec<Definition>; 2]| {
            let old = BTreeMap::from_iter(old.iter().map(|known| (&known.name, known)));
            let pairs = new.iter().filter_map(|known| {
                let earlier = old.get(&known.name)?;
                Some(Pair {
                    name: known.name.clone(),
                    kinds: [earlier.kind, known.kind],
                    offsets: [earlier.offset, known.offset],
                })
            });
            Vec::from_iter(pairs.filter(|pair| !is_ignored(ignored, &pair.name)))
        };
        let mut numbers = BTreeMap::new();
        let functions = programs.each_ref().map(|program| {
            let numbered = program.functions().iter().map(|info| {
                let next = numbers.len();
                *numbers.entry(&info.name).or_insert(next)
            });
            Vec::from_iter(numbered)
        });
        let [old, new] = &programs;
        Self {
            fields: paired(programs.each_ref().map(|program| traced_fields(program))),
            globals: paired(symbols.each_ref().map(|symbols| own_globals(symbols))),
            is_numbered_alike: functions[0] == functions[1]
                && old.fields() == new.fields()
                && old.string_table() == new.string_table(),
            functions,
            ignored: ignored.to_vec(),
            symbols,
        }
    }

    pub(super) fn ignores(&self, name: &str) -> bool {
        is_ignored(&self.ignored, name)
    }

    /// The first field in which an entity differs. It also notes whether any of those before it
    /// holds a string that can change without a write.
    pub(super) fn unequal_field(
        &self,
        worlds: Worlds<'_>,
        entity: Entity,
        is_volatile: &mut bool,
    ) -> Option<&str> {
        let rows = worlds.both.map(|world| world.vm().entities().words(entity));
        if worlds.share_strings && rows[0] == rows[1] {
            return None;
        }
        let is_unequal = |pair: &&Pair| {
            let word = |side: usize, place: u32| rows[side][(pair.offsets[side] + place) as usize];
            *is_volatile |= pair.kinds[1] == Type::String
                && [0, 1].into_iter().any(|side| {
                    let string = StringId(word(side, 0));
                    string.0 != 0 && worlds.both[side].vm().strings().is_volatile(string)
                });
            !self.is_equal(worlds, pair, word)
        };
        Some(&self.fields.iter().find(is_unequal)?.name)
    }

    pub(super) fn unequal_global(&self, worlds: Worlds<'_>) -> Option<&str> {
        let is_unequal = |pair: &&Pair| {
            !self.is_equal(worlds, pair, |side, place| {
                (worlds.both[side].vm()).get(Global::at(pair.offsets[side] + place))
            })
        };
        let own = self.globals.iter().find(is_unequal);
        own.map(|pair| pair.name.as_str()).or_else(|| {
            let (name, _) = GLOBALS.into_iter().find(|&(name, key)| {
                let [old, new] = worlds.both.map(|world| world.global(key).to_bits());
                !same_float(old, new) && !self.ignores(name)
            })?;
            Some(name)
        })
    }

    #[inline(always)]
    fn is_equal(&self, worlds: Worlds<'_>, pair: &Pair, word: impl Fn(usize, u32) -> u32) -> bool {
        let [old, new] = [word(0, 0), word(1, 0)];
        match pair.kinds {
            [Type::Float, Type::Float] => same_float(old, new),
            [Type::Vector, Type::Vector] => {
                (0..3).all(|place| same_float(word(0, place), word(1, place)))
            }
            [Type::Function, Type::Function] => {
                self.functions[0].get(old as usize) == self.functions[1].get(new as usize)
            }
            [Type::String, Type::String] => {
                let text = |side: usize| {
                    let text = worlds.both[side].text(StringId(word(side, 0)));
                    text.unwrap_or_default()
                };
                old == new && (old == 0 || worlds.share_strings) || text(0) == text(1)
            }
            [kind, other] if kind == other => {
                (0..kind.words() as u32).all(|place| word(0, place) == word(1, place))
            }
            // Values of two types are alike only while neither is set.
            kinds => [0, 1]
                .into_iter()
                .all(|side| (0..kinds[side].words() as u32).all(|place| word(side, place) == 0)),
        }
    }
}

/// As a name to ignore, it stands for every cvar.
pub(super) const ALL_CVARS: &str = "cvar.*";

/// `--ignore` takes a name with or without the word that a trace puts before it.
pub(super) fn is_ignored(ignored: &[String], name: &str) -> bool {
    (ignored.iter()).any(|ignored| {
        bare_name(ignored) == bare_name(name) || ignored == ALL_CVARS && name.starts_with("cvar.")
    })
}

pub(super) fn bare_name(name: &str) -> &str {
    let bare = ["global.", "cvar."].map(|start| name.strip_prefix(start));
    bare.into_iter().flatten().next().unwrap_or(name)
}
