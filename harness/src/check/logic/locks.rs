//! The rule that a level should give the keys that its doors need.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Entity;

use super::behaviour::Trigger;
use super::effects::Key;
use super::examination::Examination;
use crate::check::finding::Finding;
use crate::check::rule::{Rule, Severity};
use crate::run::Mode;

impl Examination<'_> {
    /// For each key, one entity of each door that opens in no other way.
    pub(super) fn locks(&self) -> BTreeMap<Key, Vec<Entity>> {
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

    pub(super) fn missing_keys(&self) -> Vec<Finding> {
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
                // Nobody has to get through a door in deathmatch.
                match logic.has_gaps || self.mode == Mode::Deathmatch {
                    true => (message, Severity::Warning),
                    false => (message, Severity::Error),
                }
            } else if (1..demand).contains(&supply) {
                let others = locks[1..].iter().take(3).map(|&lock| logic.describe(lock));
                let message = format!(
                    "{demand} locks each use up {name}, and the level gives only {supply}; add \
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
}
