//! The rules about what a game sends: that it goes to a player, and that a client can read it.

use std::sync::Arc;

use qcvm_builtins::Localisation;
use qcvm_vm::{Entity, Statement, truncate};
use qcvm_world::{Destination, Event, MessageWrite, World, global};

use super::finding::Finding;
use super::monitor::{MAX_SCENES, Monitor};
use super::operands::argument;
use super::rule::Rule;
use crate::excerpt;

/// What the game has sent in this tick.
#[derive(Clone, Debug, Default)]
pub(super) struct Sent {
    writes: Vec<MessageWrite>,
    /// The buffers that it wrote to, each with where a client's reading of that starts.
    buffers: Vec<(Destination, usize)>,
    /// Loaded when a key is first printed.
    texts: Option<Arc<Localisation>>,
}

/// Whether a text is all one key, such as `$qc_entered`.
pub(super) fn is_text_key(text: &[u8]) -> bool {
    matches!(text, [b'$', first, rest @ ..] if first.is_ascii_alphabetic()
        && rest.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_'))
}

/// What is wrong with a text, if it is a key that the game's table lacks.
pub(super) fn untranslated(texts: &Localisation, text: &[u8]) -> Option<String> {
    (is_text_key(text) && texts.lacks(text)).then(|| {
        format!(
            "`{}` is not in localization/loc_english.txt, so players see the key; add it there, or \
             correct it",
            excerpt::name(text)
        )
    })
}

impl Monitor {
    /// Looks at a call of a builtin, which may be one that sends something.
    pub(super) fn send(&mut self, world: &World, builtin: &str, call: &Statement) {
        match builtin.strip_prefix("ex_").unwrap_or(builtin) {
            "bprint" => self.check_keys(world, call, 0),
            name @ ("sprint" | "centerprint" | "localsound") => {
                let listener: Entity = world.vm().get(argument(call, 0));
                if !(1..=world.settings().slot_count()).contains(&listener.index()) {
                    self.blame(world, Rule::NotAPlayer, world.global(global::SELF), || {
                        let who = match world.classname(listener) {
                            _ if listener == Entity::WORLD => "the world".into(),
                            [] => "an entity with no classname".into(),
                            classname => format!("a {}", excerpt::name(classname)),
                        };
                        format!(
                            "{name}() is not given a player ({who}), so the engine drops it and \
                             complains on the console; test for FL_CLIENT first"
                        )
                    });
                }
                self.check_keys(world, call, 1);
            }
            name => {
                if let Some(part) = name.strip_prefix("Write") {
                    self.note_write(world, call, matches!(part, "Byte" | "Char"));
                    if part == "String" {
                        self.check_keys(world, call, 1);
                    }
                }
            }
        }
    }

    fn note_write(&mut self, world: &World, call: &Statement, is_byte: bool) {
        let destination = match truncate(world.vm().get::<f32>(argument(call, 0))) {
            0 => Destination::Broadcast,
            1 => Destination::Client(world.global(global::MESSAGE_ENTITY)),
            2 => Destination::All,
            _ => Destination::Signon,
        };
        let Sent {
            writes, buffers, ..
        } = &mut self.sent;
        if writes.len() < MAX_SCENES && world.game().profile().client.is_strict {
            writes.push(world.next_write(destination, is_byte));
            if !buffers.iter().any(|&(known, _)| known == destination) {
                buffers.push((destination, world.message(destination).len()));
            }
        }
    }

    fn check_keys(&mut self, world: &World, call: &Statement, first: usize) {
        for index in first..call.opcode.argument_count().unwrap_or(0) {
            let text = world
                .text(world.vm().get(argument(call, index)))
                .unwrap_or_default();
            if !is_text_key(text) {
                continue;
            }
            let load = || Arc::new(Localisation::load(world.game().files()).unwrap_or_default());
            if let Some(message) = untranslated(self.sent.texts.get_or_insert_with(load), text) {
                let own = world.global(global::SELF);
                let mut finding = self
                    .about(Rule::Untranslated, world, own, message)
                    .within(&world.backtrace());
                finding.identity.clone_from(&finding.message);
                self.add(finding);
            }
        }
    }

    /// Reads what the game wrote by hand in the tick that has ended, as a client would.
    pub(super) fn read_messages(&mut self, world: &World, events: &[Event], is_whole: bool) {
        let (writes, buffers) = (
            std::mem::take(&mut self.sent.writes),
            std::mem::take(&mut self.sent.buffers),
        );
        let is_new_level = events.iter().any(|event| matches!(event, Event::Level(_)));
        for (destination, start) in buffers.into_iter().filter(|_| is_whole) {
            let start = match destination {
                Destination::Signon | Destination::All if is_new_level => 0,
                // The engine drops these when a player joins.
                _ if is_new_level => continue,
                _ => start,
            };
            if let Some((writer, problem)) = world.malformed_message(&writes, destination, start) {
                let message = format!(
                    "a client would stop on what is written here, since {problem}; write each part \
                     that the message has, to one destination"
                );
                let mut finding = Finding::new(Rule::BadMessage, world.map_name(), message);
                finding.tick = Some(world.current_tick());
                self.add(finding.within(writer.cloned().as_slice()));
            }
        }
    }
}
