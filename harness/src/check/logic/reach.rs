//! How many times each entity can be set off at most, if a player can get to everything.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Entity;

use super::behaviour::{Behaviour, Trigger};
use super::effects::Key;
use super::{Logic, Node};

/// Stands for any number of times. It is more than any counter that trials can learn.
const ENDLESS: u32 = 1024;

impl Logic {
    /// The names that an entity holds, unless its trial showed what it does to all that wait for them.
    pub(super) fn unexplained<'a>(&'a self, node: &'a Node) -> impl Iterator<Item = &'a Vec<u8>> {
        let Behaviour { effects, skips, .. } = &node.behaviour;
        let is_seen = |other: &Entity| {
            effects.fires.contains_key(other)
                || effects.removes.contains(other)
                || skips.contains(other)
        };
        let waits = |other: &&Entity| self.nodes[*other].behaviour.trigger != Trigger::Player;
        node.mentions.iter().filter(move |name| {
            let named = &self.named[*name];
            !named.iter().any(is_seen)
                || (named.iter().filter(waits))
                    .any(|it| !is_seen(it) && self.nodes[it].behaviour.effects.is_any())
        })
    }

    /// `is_in_code` tells the names that QuakeC may fire of its own accord, and `was_fired` those
    /// that it may have fired already.
    pub(super) fn find_reach(
        &mut self,
        is_in_code: impl Fn(&[u8]) -> bool,
        was_fired: impl Fn(&[u8]) -> bool,
    ) {
        let mut locks = BTreeMap::<Key, Vec<Entity>>::new();
        for (&entity, node) in &mut self.nodes {
            if node.names.iter().any(|name| is_in_code(name)) {
                node.uses = ENDLESS;
            }
            match &node.behaviour.trigger {
                Trigger::Keys { keys, .. } => {
                    (keys.iter()).for_each(|&key| locks.entry(key).or_default().push(entity));
                }
                // A counter's count already lacks the uses that it has had.
                Trigger::Uses(1) if node.names.iter().any(|name| was_fired(name)) => {
                    node.uses = node.uses.max(1);
                }
                _ => {}
            }
        }
        let (mut given, mut endless_names) = (BTreeSet::new(), BTreeSet::new());
        let mut changed: BTreeSet<_> = self.nodes.keys().copied().collect();
        while let Some(entity) = changed.pop_first() {
            let node = &self.nodes[&entity];
            let times = match &node.behaviour.trigger {
                Trigger::Uses(count) if node.uses < ENDLESS => node.uses / count,
                Trigger::Keys { keys, .. }
                    if node.uses == 0 && !keys.iter().all(|key| given.contains(key)) =>
                {
                    0
                }
                _ => ENDLESS,
            };
            // What is done to it in a way that no trial showed may be to reset it.
            let is_once = !node.behaviour.repeats
                && node.behaviour.trigger != Trigger::Unknown
                && !node.names.iter().any(|name| endless_names.contains(name));
            // A loop of relays would otherwise climb to the limit one use at a time.
            let times = match times {
                1.. if is_once => 1,
                _ if times > node.times && node.times > ENDLESS / 16 => ENDLESS,
                _ => times,
            };
            if times <= node.times {
                continue;
            }
            let fires = node.behaviour.effects.fires.iter();
            let mut added: Vec<_> = fires
                .map(|(&other, &each)| (other, each.saturating_mul(times - node.times)))
                .collect();
            if node.times == 0 {
                for name in self.unexplained(node) {
                    if endless_names.insert(name.clone()) {
                        added.extend(self.named[name].iter().map(|&other| (other, ENDLESS)));
                    }
                }
                for key in &node.behaviour.effects.gives {
                    if given.insert(*key) {
                        changed.extend(locks.get(key).into_iter().flatten());
                    }
                }
            }
            self.nodes.entry(entity).and_modify(|it| it.times = times);
            for (other, uses) in added {
                let add = |it: &mut Node| it.uses = it.uses.saturating_add(uses).min(ENDLESS);
                self.nodes.entry(other).and_modify(add);
                changed.insert(other);
            }
        }
    }
}
