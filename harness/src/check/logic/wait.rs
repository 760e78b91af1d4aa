//! What an entity waits for, and how that is put into words.

use std::collections::BTreeSet;
use std::fmt;

use qcvm_vm::Entity;
use qcvm_world::text;

use super::Logic;
use super::behaviour::Trigger;
use super::effects::Key;
use crate::excerpt;

/// The keys that the engine shows in the status bar, by their bits in `items`.
const ENGINE_KEYS: [(u32, &str); 2] = [(17, "silver key"), (18, "gold key")];
/// Few enough to name in a sentence.
const FEW_SOURCES: usize = 2;

/// What must happen before an entity does anything.
#[derive(Clone, Debug, PartialEq)]
pub(crate) enum Need {
    /// A player must bring a key, which has a name such as "the silver key".
    Key(String),
    /// Its targetname must be fired, this many more times.
    Name { name: String, count: u32 },
}

/// A need, and what could meet it. It displays as a clause that starts with "it".
#[derive(Clone, Debug, PartialEq)]
pub(crate) struct Wait {
    pub(crate) need: Need,
    /// The entities that give the key, or fire the name. They may wait for something themselves.
    pub(crate) sources: Vec<Entity>,
    /// False if no play could meet the need, wherever a player can get to.
    pub(crate) is_possible: bool,
    /// What follows the need in the sentence.
    explanation: String,
}

impl fmt::Display for Wait {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.need {
            Need::Key(name) => write!(formatter, "it needs {name}"),
            Need::Name { name, count: 1 } => write!(formatter, "it waits for \"{name}\""),
            Need::Name { name, count } => {
                write!(formatter, "it waits for {count} uses of \"{name}\"")
            }
        }?;
        write!(formatter, ", {}", self.explanation)
    }
}

impl Logic {
    /// `None` if a touch or a shot is enough, or if trials did not show what is. One half of a
    /// double door waits for whatever the other half does.
    pub(crate) fn wait(&self, entity: Entity) -> Option<Wait> {
        let movers = self.movers.get(&entity).into_iter().flatten().copied();
        let is_moved = |other: &Entity| self.nodes[other].behaviour.effects.moves.contains(&entity);
        let mut ways: Vec<_> = movers.filter(is_moved).collect();
        if ways.is_empty() {
            ways.push(entity);
        }
        let waits: Option<Vec<_>> = ways.into_iter().map(|way| self.own_wait(way)).collect();
        waits?.into_iter().min_by_key(|wait| !wait.is_possible)
    }

    pub(super) fn own_wait(&self, entity: Entity) -> Option<Wait> {
        let node = self.nodes.get(&entity)?;
        let is_possible = node.times > 0;
        let (need, sources, explanation) = match &node.behaviour.trigger {
            Trigger::Unknown | Trigger::Player => return None,
            Trigger::Keys { keys, refusal } => {
                let key = *keys.iter().min_by_key(|&&key| self.is_given(key))?;
                let sources: Vec<_> = self.givers(key).collect();
                let explanation = self.which(&sources, "gives", "give");
                (Need::Key(self.key_name(key, refusal)), sources, explanation)
            }
            &Trigger::Uses(count) => {
                let (sources, skipping) = self.sources(entity);
                let explanation = match (skipping, node.uses) {
                    (Some(source), 0) => format!(
                        "which is the `target` of {}, but this game does not fire the `target` of \
                         an entity that has a `killtarget`",
                        self.describe(source)
                    ),
                    (_, 1) if !is_possible => "and can get only one".into(),
                    (_, uses @ 2..) if !is_possible => format!("and can get only {uses}"),
                    _ if sources.is_empty() && is_possible => {
                        "which the game's code may fire".into()
                    }
                    _ => self.which(&sources, "fires", "fire"),
                };
                let name = excerpt::name(node.names.first()?);
                (Need::Name { name, count }, sources, explanation)
            }
        };
        Some(Wait {
            need,
            sources,
            is_possible,
            explanation,
        })
    }

    /// The entities that fire one, or may; and one that would but for its `killtarget`.
    pub(super) fn sources(&self, entity: Entity) -> (Vec<Entity>, Option<Entity>) {
        let names = &self.nodes[&entity].names;
        let mentioning = names.iter().filter_map(|name| self.mentioning.get(name));
        let mut sources = Vec::from_iter(BTreeSet::from_iter(mentioning.flatten().copied()));
        let skipping = (sources.iter().copied())
            .find(|source| self.nodes[source].behaviour.skips.contains(&entity));
        sources.retain(|source| {
            let node = &self.nodes[source];
            node.behaviour.effects.fires.contains_key(&entity)
                || *source != entity && self.unexplained(node).any(|name| names.contains(name))
        });
        (sources, skipping)
    }

    pub(super) fn givers(&self, key: Key) -> impl Iterator<Item = Entity> {
        let nodes = self.nodes.iter();
        nodes.filter_map(move |(&entity, node)| {
            (node.behaviour.effects.gives.contains(&key)).then_some(entity)
        })
    }

    pub(super) fn is_given(&self, key: Key) -> bool {
        self.givers(key).any(|giver| self.nodes[&giver].times > 0)
    }

    pub(super) fn key_name(&self, key: Key, refusal: &[u8]) -> String {
        let items = self.givers(key).map(|giver| &self.nodes[&giver]);
        // A monster that drops a key has a name of its own, and `$` starts a text to translate.
        let title = (items.filter(|item| item.behaviour.effects.kills == 0.0))
            .map(|item| item.title.as_str())
            .find(|title| !title.is_empty() && !title.starts_with('$'));
        let shown = (ENGINE_KEYS.iter()).find(|&&(bit, _)| key == Key { field: 0, bit });
        match (title.or(shown.map(|&(_, name)| name)), refusal) {
            (Some(name), _) => format!("the {}", name.trim_start_matches("the ")),
            (None, []) => "a key".into(),
            (None, _) => format!("a key ({})", text::quoted(&excerpt::start_of(refusal, 80))),
        }
    }

    fn which(&self, sources: &[Entity], one: &str, several: &str) -> String {
        let named = sources.iter().take(FEW_SOURCES);
        let named: Vec<_> = named.map(|&source| self.describe(source)).collect();
        match sources.len() {
            0 => format!("which nothing in the level {one}"),
            1 => format!("which {} {one}", named[0]),
            FEW_SOURCES => format!("which {} {several}", named.join(" and ")),
            count => {
                let more = count - FEW_SOURCES;
                format!("which {} and {more} more {several}", named.join(", "))
            }
        }
    }
}
