//! The rule that whatever waits for a name should be fired.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Entity;
use qcvm_world::EntityBlock;
use qcvm_world::number::read_float;

use super::behaviour::Trigger;
use super::effects::Key;
use super::examination::{Examination, values};
use super::sandbox::is_living_monster;
use super::{Need, Node};
use crate::check::finding::Finding;
use crate::check::rule::{Rule, Severity};
use crate::check::targets::names;
use crate::excerpt;
use crate::run::Mode;
use crate::space::Bounds;

/// The spawnflags that leave an entity out of every skill, and so keep it for deathmatch.
const ONLY_IN_DEATHMATCH: i32 = 256 | 512 | 1024;

/// What the entity text says of names that the level, in one mode, does not.
#[derive(Default)]
struct Absent<'a> {
    /// For each name, a block that holds it and was left out.
    sources: BTreeMap<&'a [u8], &'a EntityBlock>,
    /// The targetnames of the blocks that were left out.
    names: BTreeSet<&'a [u8]>,
    /// The names that any block holds.
    mentioned: BTreeSet<&'a [u8]>,
}

/// What players lose by an entity that is never set off, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Removal,
    Movement,
    Appearance,
    Teleport,
    Ambush,
    Kill,
    Secret,
    Key,
    Exit,
}

impl Loss {
    fn words(self) -> &'static str {
        match self {
            Self::Removal => "never clears the way",
            Self::Movement => "never moves",
            Self::Appearance => "never brings its monster",
            Self::Teleport => "never teleports anything",
            Self::Ambush => "never teleports the monster that is in it",
            Self::Kill => "is counted as a monster but cannot be killed",
            Self::Secret => "is a secret that cannot be found",
            Self::Key => "never gives its key",
            Self::Exit => "never ends the level",
        }
    }
}

impl Examination<'_> {
    fn loss(
        &self,
        entity: Entity,
        node: &Node,
        locks: &BTreeMap<Key, Vec<Entity>>,
    ) -> Option<Loss> {
        let (logic, effects) = (&self.logic, &node.behaviour.effects);
        let stays = |other: &Entity| {
            let mut movers = logic.movers.get(other).into_iter().flatten();
            movers.all(|mover| logic.nodes[mover].times == 0)
        };
        let is_wall = |other: &&Entity| logic.nodes[*other].is_brush;
        let is_lacking = |key: &Key| locks.contains_key(key) && !logic.is_given(*key);
        let losses = [
            (Loss::Exit, effects.ending.is_some()),
            (Loss::Key, effects.gives.iter().any(is_lacking)),
            (Loss::Secret, effects.secrets > 0.0),
            (
                Loss::Kill,
                self.is_counted_monster(entity) && stays(&entity),
            ),
            (
                Loss::Ambush,
                effects.teleports && self.holds_monster(entity),
            ),
            (Loss::Teleport, effects.teleports),
            (Loss::Appearance, effects.kills > 0.0 && stays(&entity)),
            (Loss::Movement, effects.moves.iter().any(stays)),
            (
                Loss::Removal,
                effects.removes.iter().filter(is_wall).any(stays),
            ),
        ];
        (losses.into_iter()).find_map(|(loss, applies)| applies.then_some(loss))
    }

    fn holds_monster(&self, trigger: Entity) -> bool {
        let (world, space) = (self.world, Bounds::of(self.world, trigger));
        (world.entities())
            .any(|it| is_living_monster(world, it) && Bounds::of(world, it).overlaps(&space))
    }

    /// Maps vary by leaving out an ambush but not the doors and teleporters of its closet, and by
    /// opening some ways only in deathmatch, where little else is meant to work.
    fn is_idle_on_purpose(&self, root: &Node, absent: &Absent<'_>) -> bool {
        root.names.iter().map(Vec::as_slice).any(|name| {
            let flags = (absent.sources.get(name)).and_then(|block| block.value("spawnflags"));
            let flags = flags.map_or(0, |flags| read_float(flags) as i32);
            absent.names.contains(name) && absent.sources.contains_key(name)
                || flags & ONLY_IN_DEATHMATCH == ONLY_IN_DEATHMATCH
                || self.mode == Mode::Deathmatch && absent.mentioned.contains(name)
        })
    }

    /// Blames the first link of each broken chain, for the most that is lost by it.
    pub(super) fn never_triggered(&self) -> Vec<Finding> {
        let (logic, locks) = (&self.logic, self.locks());
        let is_dead = |entity: &Entity| logic.nodes[entity].times == 0;
        let mut lost: Vec<_> = (logic.nodes.iter())
            .filter(|(entity, it)| {
                is_dead(entity) && matches!(it.behaviour.trigger, Trigger::Uses(_))
            })
            .filter_map(|(&entity, node)| Some((self.loss(entity, node, &locks)?, entity)))
            .collect();
        lost.sort_by_key(|&(loss, entity)| (std::cmp::Reverse(loss), entity));
        let mut absent = Absent::default();
        (absent.mentioned).extend(self.map.entities().iter().flat_map(values));
        for block in self.left_out() {
            values(block).for_each(|value| _ = absent.sources.entry(value).or_insert(block));
            absent.names.extend(names(block));
        }
        // Entities of one name have the same sources, so one of them stands for all.
        let (mut blamed_for, mut findings) = (BTreeMap::new(), Vec::new());
        for (loss, loser) in lost {
            let (mut chain, mut is_loop) = (vec![loser], true);
            let mut roots = Vec::new();
            while let Some(entity) = chain.pop() {
                let node = &logic.nodes[&entity];
                let Trigger::Uses(count) = node.behaviour.trigger else {
                    is_loop = false;
                    continue;
                };
                if let Some(earlier) = blamed_for.get(&(&node.names, count)) {
                    is_loop &= *earlier == loser;
                    continue;
                }
                blamed_for.insert((&node.names, count), loser);
                let (mut sources, _) = logic.sources(entity);
                sources.retain(is_dead);
                if sources.is_empty() {
                    roots.push(entity);
                }
                chain.extend(sources);
            }
            if is_loop && roots.is_empty() {
                roots.push(loser);
            }
            let is_harmless = loss < Loss::Ambush || self.mode == Mode::Deathmatch;
            roots.retain(|it| !is_harmless || !self.is_idle_on_purpose(&logic.nodes[it], &absent));
            let finding = |root| self.blame(root, (loss, loser), &absent);
            findings.extend(roots.into_iter().filter_map(finding));
        }
        findings
    }

    fn blame(
        &self,
        root: Entity,
        (loss, loser): (Loss, Entity),
        absent: &Absent<'_>,
    ) -> Option<Finding> {
        let (logic, wait) = (&self.logic, self.logic.own_wait(root)?);
        let Need::Name { name, count } = &wait.need else {
            return None;
        };
        let absent =
            (logic.nodes[&root].names.iter()).find_map(|it| absent.sources.get(it.as_slice()));
        // An entity of a class that the game lacks has a finding of its own.
        let program = self.world.game().program();
        if absent.is_some_and(|block| program.find_function(block.classname()).is_none()) {
            return None;
        }
        let (_, skipping) = logic.sources(root);
        let advice = match absent {
            _ if skipping.is_some() => "move one of the two keys to another entity".into(),
            Some(block) => format!(
                "the {} that names it (line {}) is not spawned in every mode that this entity is, \
                 so compare their spawnflags",
                excerpt::name(block.classname()),
                block.line
            ),
            None if wait.sources.iter().any(|it| logic.nodes[it].times == 0) => {
                "they wait for each other, so fire one from something else".into()
            }
            None if !wait.sources.is_empty() => "lower its count, or fire it from more".into(),
            None => "target it from something, or remove it".into(),
        };
        let who = match loser == root {
            true => "it".into(),
            false => logic.describe(loser),
        };
        let message = format!("{wait}, so {who} {}; {advice}", loss.words());
        let mut finding = self.finding(Rule::NeverTriggered, root, message);
        finding.identity = format!("{} {name} {count}", finding.map);
        // A door that never moves may be meant as a wall, and a monster may be a leftover.
        let is_certain = loss >= Loss::Kill || skipping.is_some() || !wait.sources.is_empty();
        if !is_certain {
            finding.severity = Severity::Warning;
        }
        Some(finding)
    }
}
