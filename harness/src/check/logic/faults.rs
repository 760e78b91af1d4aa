//! The rules that keys, exits and whatever waits for a name should be there to be had.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Entity;
use qcvm_world::{EntityBlock, Map, World};

use super::behaviour::Trigger;
use super::effects::Key;
use super::{Logic, Need, Node};
use crate::check::finding::Finding;
use crate::check::inspector::Inspector;
use crate::check::retail;
use crate::check::rule::{Rule, Severity};
use crate::check::targets::NAME_KEY;
use crate::excerpt;
use crate::run::Mode;

/// A level that has settled, with what was learned of it.
pub(in crate::check) struct Examination<'a> {
    pub(super) world: &'a World,
    pub(super) map: &'a Map<'a>,
    pub(super) mode: Mode,
    pub(super) inspector: &'a Inspector,
    pub(super) logic: Logic,
}

/// What players lose by an entity that is never set off, from the least to the most.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Loss {
    Removal,
    Movement,
    Appearance,
    Teleport,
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
            Self::Kill => "is counted as a monster but cannot be killed",
            Self::Secret => "is a secret that cannot be found",
            Self::Key => "never gives its key",
            Self::Exit => "never ends the level",
        }
    }
}

/// The values of a block that could be another's name.
fn values(block: &EntityBlock) -> impl Iterator<Item = &[u8]> {
    let pairs = (block.pairs.iter()).filter(|pair| !pair.key.starts_with(NAME_KEY.as_bytes()));
    pairs.map(|pair| pair.value.as_slice())
}

impl<'a> Examination<'a> {
    pub(in crate::check) fn new(
        world: &'a World,
        map: &'a Map<'a>,
        mode: Mode,
        inspector: &'a Inspector,
    ) -> Option<Self> {
        let mut gone = inspector.spawned.clone();
        for (&entity, index) in &inspector.monitor.blocks {
            if world.is_in_use(entity) {
                gone.remove(index);
            }
        }
        let fired = gone.iter().flat_map(|&at| values(&map.entities()[at]));
        Some(Self {
            world,
            map,
            mode,
            inspector,
            logic: Logic::learn_settled(world, &fired.collect())?,
        })
    }

    /// Unless the whole mod is checked, the level may have been taken out of its set.
    pub(in crate::check) fn findings(&self, is_whole_mod: bool) -> Vec<Finding> {
        let mut findings = self.missing_maps(is_whole_mod);
        findings.extend(self.no_exit());
        findings.extend(self.missing_keys());
        findings.extend(self.never_triggered());
        findings.extend(self.miscounts());
        findings
    }

    fn block(&self, entity: Entity) -> Option<&'a EntityBlock> {
        let index = self.inspector.monitor.blocks.get(&entity)?;
        self.map.entities().get(*index)
    }

    pub(super) fn finding(&self, rule: Rule, entity: Entity, message: String) -> Finding {
        let Some(block) = self.block(entity) else {
            return Finding::about(rule, self.world, entity, message);
        };
        Finding {
            entity: Some(entity),
            ..Finding::in_block(rule, self.map, block, "", message)
        }
    }

    fn missing_maps(&self, is_whole_mod: bool) -> Vec<Finding> {
        let files = self.world.game().files();
        let tried = (self.logic.exits()).filter_map(|(entity, next)| Some((entity, next?)));
        // The console takes the first word for the name.
        let untried = (self.logic.untried_exits.iter())
            .filter_map(|(&entity, next)| Some((entity, next.split_ascii_whitespace().next()?)));
        let finding = |(entity, next): (Entity, &str)| {
            let path = format!("maps/{next}.bsp").into_bytes();
            if next == self.map.name()
                || files.contains(&path)
                || retail::would_supply(files, &path)
            {
                return None;
            }
            let message = format!(
                "the exit leads to `{}`, but there is no such map, so the engine stops there; add \
                 it, or correct the name",
                excerpt::name(next.as_bytes())
            );
            let mut finding = self.finding(Rule::MissingMap, entity, message);
            if !is_whole_mod {
                finding.severity = Severity::Warning;
            }
            Some(finding)
        };
        tried.chain(untried).filter_map(finding).collect()
    }

    fn no_exit(&self) -> Option<Finding> {
        let logic = &self.logic;
        let has_monsters = self.world.global(qcvm_world::global::TOTAL_MONSTERS) > 0.0;
        // Maps for deathmatch have a start for one player, since the engine's menus expect it.
        let is_arena = !has_monsters && Mode::offered_by(self.map).contains(&Mode::Deathmatch);
        if self.mode == Mode::Deathmatch
            || is_arena
            || logic.exits().next().is_some()
            || !logic.untried_exits.is_empty()
            || !super::conventions::changes_level(self.world.game())
        {
            return None;
        }
        let left_out = self.left_out().find(|block| block.value("map").is_some());
        let message = match left_out {
            Some(block) => format!(
                "nothing ends the level, since the {} (line {}) is not spawned in every mode; \
                 correct its spawnflags",
                excerpt::name(block.classname()),
                block.line
            ),
            None => {
                "nothing that a player can touch, shoot or fire ends the level; add an exit".into()
            }
        };
        let mut finding = Finding::new(Rule::NoExit, self.map.name(), message);
        finding.identity.clone_from(&finding.map);
        // With nothing to fight, it may be a room for trying things out.
        if !has_monsters && left_out.is_none() {
            finding.severity = Severity::Warning;
        }
        Some(finding)
    }

    /// The blocks that were not spawned in this mode.
    fn left_out(&self) -> impl Iterator<Item = &'a EntityBlock> {
        let blocks = self.map.entities().iter().enumerate();
        blocks.filter_map(|(at, block)| (!self.inspector.spawned.contains(&at)).then_some(block))
    }

    /// For each key, one entity of each door that opens in no other way.
    fn locks(&self) -> BTreeMap<Key, Vec<Entity>> {
        let logic = &self.logic;
        let (mut locks, mut seen) = (BTreeMap::<Key, Vec<Entity>>::new(), BTreeSet::new());
        for (&entity, node) in &logic.nodes {
            let Trigger::Keys { keys, .. } = &node.behaviour.trigger else {
                continue;
            };
            let moved = &node.behaviour.effects.moves;
            let has_other_way = moved.iter().chain([&entity]).any(|part| {
                let mut movers = logic.movers.get(part).into_iter().flatten();
                logic.nodes[part].uses > 0
                    || movers.any(|mover| {
                        let mover = &logic.nodes[mover];
                        mover.times > 0 && !matches!(mover.behaviour.trigger, Trigger::Keys { .. })
                    })
            });
            if !has_other_way && seen.insert(*moved.first().unwrap_or(&entity)) {
                (keys.iter()).for_each(|&key| locks.entry(key).or_default().push(entity));
            }
        }
        locks
    }

    fn missing_keys(&self) -> Vec<Finding> {
        let (logic, mut findings) = (&self.logic, Vec::new());
        for (key, locks) in self.locks() {
            let behaviour = |lock: &Entity| &logic.nodes[lock].behaviour;
            let Trigger::Keys { refusal, .. } = &behaviour(&locks[0]).trigger else {
                continue;
            };
            let name = logic.key_name(key, refusal);
            let givers: Vec<_> = logic.givers(key).map(|it| logic.nodes[&it].times).collect();
            let supply = givers.iter().sum::<u32>() as usize;
            let demand = (locks.iter())
                .filter(|lock| behaviour(lock).effects.takes.contains(&key))
                .count();
            let (message, severity) = if givers.is_empty() {
                let message = format!(
                    "it needs {name}, which nothing in the level gives; add one, or see that its \
                     spawnflags keep it in every mode"
                );
                (message, Severity::Error)
            } else if (1..demand).contains(&supply) {
                let others = locks[1..].iter().take(3).map(|&lock| logic.describe(lock));
                let message = format!(
                    "{demand} doors each use up {name}, and the level gives only {supply}; add \
                     another, or unlock this one or {}",
                    Vec::from_iter(others).join(" or ")
                );
                // The player may be meant to choose.
                (message, Severity::Warning)
            } else {
                continue;
            };
            // Some games unlock a door through a trigger that they make for it.
            let moved = behaviour(&locks[0]).effects.moves.iter();
            let door = ([&locks[0]].into_iter().chain(moved)).find(|&&it| self.block(it).is_some());
            let mut finding = self.finding(Rule::MissingKey, *door.unwrap_or(&locks[0]), message);
            finding.identity += &finding.message.clone();
            finding.severity = severity;
            findings.push(finding);
        }
        findings
    }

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
        let is_wall = |other: &&Entity| {
            self.world.get(**other, qcvm_world::field::SOLID) == qcvm_world::Solid::BRUSH
        };
        let is_lacking = |key: &Key| locks.contains_key(key) && !logic.is_given(*key);
        let block = self.inspector.monitor.blocks.get(&entity);
        let counted = block.and_then(|index| self.inspector.counted.get(index));
        let is_counted = counted.is_some_and(|counts| counts.monsters > 0.0);
        let losses = [
            (Loss::Exit, effects.ending.is_some()),
            (Loss::Key, effects.gives.iter().any(is_lacking)),
            (Loss::Secret, effects.secrets > 0.0),
            (Loss::Kill, is_counted && stays(&entity)),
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

    /// Blames the first link of each broken chain, for the most that is lost by it.
    fn never_triggered(&self) -> Vec<Finding> {
        let (logic, locks) = (&self.logic, self.locks());
        let is_dead = |entity: &Entity| logic.nodes[entity].times == 0;
        let mut lost: Vec<_> = (logic.nodes.iter())
            .filter(|(entity, it)| {
                is_dead(entity) && matches!(it.behaviour.trigger, Trigger::Uses(_))
            })
            .filter_map(|(&entity, node)| Some((self.loss(entity, node, &locks)?, entity)))
            .collect();
        lost.sort_by_key(|&(loss, entity)| (std::cmp::Reverse(loss), entity));
        let mut left_out = BTreeMap::new();
        for block in self.left_out() {
            values(block).for_each(|value| _ = left_out.entry(value).or_insert(block));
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
            let finding = |root| self.blame(root, (loss, loser), &left_out);
            findings.extend(roots.into_iter().filter_map(finding));
        }
        findings
    }

    /// `left_out` has, for each name, a block that holds it and was not spawned in this mode.
    fn blame(
        &self,
        root: Entity,
        (loss, loser): (Loss, Entity),
        left_out: &BTreeMap<&[u8], &EntityBlock>,
    ) -> Option<Finding> {
        let (logic, wait) = (&self.logic, self.logic.own_wait(root)?);
        let Need::Name { name, count } = &wait.need else {
            return None;
        };
        let absent = (logic.nodes[&root].names.iter()).find_map(|it| left_out.get(it.as_slice()));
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

/// The finding for a mode that was asked for, if the map has no start for it.
pub(in crate::check) fn missing_start(map: &Map<'_>, mode: Mode) -> Option<Finding> {
    let class = match mode {
        Mode::Coop => "info_player_coop",
        Mode::Deathmatch => "info_player_deathmatch",
        Mode::Skill(_) => return None,
    };
    (!Mode::offered_by(map).contains(&mode)).then(|| {
        let message = format!(
            "the map has no {class}, so in {mode} players have no starts of their own, and may \
             land on each other; add one for each player"
        );
        let mut finding = Finding::new(Rule::MissingStart, map.name(), message);
        finding.identity.clone_from(&finding.map);
        finding
    })
}
