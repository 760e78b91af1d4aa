//! The ways in which two engines differ, as parts that one can take from the other. Playing with
//! one part at a time shows which of them a game depends on.

use std::collections::BTreeSet;

use qcvm_vm::Body;
use qcvm_world::{EngineProfile, World};

/// One thing in which two engines differ.
#[derive(Clone, Debug)]
pub struct EngineRule {
    /// What it is about, such as "a rider that is stuck in its lift".
    pub subject: String,
    /// What each engine does.
    pub sides: [String; 2],
    /// Whether it changes nearly every run, and as a rule only as another seed would.
    pub is_incidental: bool,
    part: Part,
}

#[derive(Clone, Debug)]
enum Part {
    Profile(CopyPart),
    /// With its text in the second engine.
    Cvar(String, Vec<u8>),
    /// By the name and the number that the program declares.
    Builtin(String, u32),
}

/// Gives the first profile a part of the second.
type CopyPart = fn(&mut EngineProfile, &EngineProfile);
type Describe = fn(&EngineProfile) -> String;

/// A row of [`PROFILE_RULES`]: a switch with the words for on and off, a number, or any other part.
macro_rules! rule {
    ($subject:expr, $($field:ident).+, $on:literal, $off:literal) => {
        rule!($subject, $($field).+, |it| if it.$($field).+ { $on } else { $off }.to_owned())
    };
    ($subject:expr, $($field:ident).+) => {
        rule!($subject, $($field).+, |it| it.$($field).+.to_string())
    };
    ($subject:expr, $($field:ident).+, $describe:expr) => {
        ($subject, |own, other| own.$($field).+ = other.$($field).+, $describe)
    };
}

const SLOT_ORDER: &str = "the slot that a new entity gets";
const RANDOM: u32 = 7;
const CHECK_EXTENSION: u32 = 99;
/// These cvars only switch a rule, which is named in their place.
const SWITCHES: &str = "sv_gameplayfix_";

#[rustfmt::skip]
const PROFILE_RULES: &[(&str, CopyPart, Describe)] = &[
    rule!(SLOT_ORDER, rules.queues_free_slots, "the one that was freed first", "the lowest free one"),
    rule!("a rider that is stuck in its lift", rules.nudges_riders, "is raised by 1/32 (sv_gameplayfix_elevators)", "blocks the lift"),
    rule!("a pusher that meets a fractional movetype or a NaN box", rules.truncates_pushed_move_types, "drops the fraction, and passes the box", "moves it"),
    rule!("an entity in a new slot first runs", rules.runs_new_entities, "in the same frame", "in the next frame"),
    rule!("an MDL model's box", rules.measures_models, "from its vertices", "-16..16"),
    rule!("autocvars", rules.has_autocvars, "follow their cvars", "are plain globals"),
    rule!("SV_ParseClientCommand", rules.offers_client_commands, "is called", "is not called"),
    rule!("brackets in the command `setpos`", rules.skips_setpos_brackets, "are passed over", "count as numbers"),
    rule!("spawnfunc_NAME", rules.has_spawn_prefix, "spawns NAME", "does not spawn NAME"),
    rule!("a late precache", rules.precaches_late, "works", "is an error"),
    rule!("BSP2 maps", rules.loads_large_maps, "load", "do not load"),
    rule!("MD2, MD3 and IQM models", rules.loads_later_models, "load", "do not load"),
    rule!("integer fields", rules.runs_extended_opcodes, "are read and saved", "are not read"),
    rule!("the command `set`", rules.has_set_command, "exists", "does not exist"),
    rule!("the command `cycle`", rules.cycles_by_number, "matches 0 as a number", "matches 0 as text"),
    rule!("a `;` after `//` in a command", rules.splits_comments, "starts another", "ends nothing"),
    rule!("the console's commands", commands, |it| it.commands.replace(' ', ", ")),
    rule!("the most entities", rules.max_entities),
    rule!("the most models", rules.max_models),
    rule!("the most sounds", rules.max_sounds),
    rule!("the most globals", rules.max_globals),
    rule!("the most bytes to all clients in a tick", rules.max_broadcast_bytes),
    rule!("the most bytes to one client in a tick", rules.max_client_bytes),
    rule!("the most bytes to a joining client", rules.max_signon_bytes),
    rule!("the call depth that overflows", limits.call_depth),
    rule!("the most words of locals", limits.local_words),
    rule!("the most statements in one call", limits.statements, |it| it.limits.statements.unwrap_or(u64::MAX).to_string()),
    rule!("temporary strings", limits.temporaries, |it| match it.limits.temporaries {
        qcvm_vm::Temporaries::Buffers(count) => format!("a ring of {count}"),
        qcvm_vm::Temporaries::Packed => "end to end in 256 KiB".to_owned(),
    }),
    rule!("the fields that the engine adds", added_fields, |it| match it.added_fields {
        [] => "none".to_owned(),
        fields => Vec::from_iter(fields.iter().map(|(name, _)| *name)).join(", "),
    }),
    rule!("the search for files", search, |it| format!("that of `{}`", it.name)),
];

impl EngineRule {
    /// All in which two worlds of one program differ, before either has a level.
    pub fn between(worlds: [&World; 2]) -> Vec<Self> {
        let mut rules = Vec::new();
        let profiles = worlds.map(|world| world.game().profile());
        for &(subject, copy, describe) in PROFILE_RULES {
            let mut changed = *profiles[0];
            copy(&mut changed, profiles[1]);
            rules.extend((changed != *profiles[0]).then(|| Self {
                subject: subject.to_owned(),
                sides: profiles.map(describe),
                is_incidental: subject == SLOT_ORDER,
                part: Part::Profile(copy),
            }));
        }
        // A game that finds extensions goes on to call them, so the builtins come first.
        rules.extend(Self::of_builtins(worlds));
        rules.extend(Self::of_cvars(worlds));
        rules
    }

    fn of_builtins(worlds: [&World; 2]) -> impl Iterator<Item = Self> {
        let functions = (0..).zip(worlds[0].game().program().functions());
        let mut seen = BTreeSet::new();
        functions.filter_map(move |(index, info)| {
            let Body::Builtin(number) = info.body else {
                return None;
            };
            let bound = worlds.map(|world| world.game().builtin(qcvm_vm::Function(index)));
            let is_same = match bound {
                [Some(first), Some(second)] => std::ptr::fn_addr_eq(first.run, second.run),
                [first, second] => first.is_none() && second.is_none(),
            };
            (!is_same && seen.insert((&info.name, number))).then(|| Self {
                subject: match number {
                    RANDOM => "the rounding of random()".to_owned(),
                    _ => format!("the builtin `{}` (#{number})", info.name),
                },
                sides: bound.map(|builtin| match builtin {
                    Some(builtin) => format!("its own `{}`", builtin.name),
                    None => "missing".to_owned(),
                }),
                is_incidental: number == RANDOM,
                part: Part::Builtin(info.name.clone(), number),
            })
        })
    }

    fn of_cvars(worlds: [&World; 2]) -> impl Iterator<Item = Self> {
        let names = BTreeSet::from_iter(worlds.into_iter().flat_map(|it| it.cvars().names()));
        names.into_iter().filter_map(move |name| {
            let texts = worlds.map(|world| world.cvars().text(name.as_bytes()));
            (texts[0] != texts[1] && !name.starts_with(SWITCHES)).then(|| Self {
                subject: format!("the cvar `{name}`"),
                sides: texts.map(|text| text.map_or("missing".to_owned(), qcvm_world::text::name)),
                is_incidental: false,
                part: Part::Cvar(name.to_owned(), texts[1].unwrap_or_default().to_vec()),
            })
        })
    }

    pub(crate) fn apply_to_profile(&self, first: &mut EngineProfile, second: &EngineProfile) {
        if let Part::Profile(copy) = self.part {
            copy(first, second);
        }
    }

    pub(crate) fn is_builtin(&self, name: &str, number: u32) -> bool {
        matches!(&self.part, Part::Builtin(own, declared) if own == name && *declared == number)
    }

    pub(crate) fn is_extension_check(&self) -> bool {
        matches!(&self.part, Part::Builtin(name, number) if name == "checkextension" || *number == CHECK_EXTENSION)
    }

    /// If it is a cvar, gives a world of the first engine the second's value.
    pub fn apply_to_world(&self, world: &mut World) {
        if let Part::Cvar(name, text) = &self.part {
            world.define_cvar(name, text);
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Engine;

    #[test]
    fn the_rules_cover_all_that_a_world_reads_of_a_profile() {
        for first in Engine::ALL {
            for second in Engine::ALL.iter().map(|engine| engine.profile()) {
                let mut profile = EngineProfile {
                    name: second.name,
                    client: second.client,
                    cvars: second.cvars,
                    missing_cvars: second.missing_cvars,
                    ..first.profile()
                };
                (PROFILE_RULES.iter()).for_each(|(_, copy, _)| copy(&mut profile, &second));
                assert_eq!(profile, second);
            }
        }
    }
}
