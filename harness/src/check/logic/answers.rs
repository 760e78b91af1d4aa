//! What a search for a route asks about single entities.

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Vec3};

use super::Logic;
use super::behaviour::{Behaviour, Trigger};

impl Logic {
    /// False of the default, which stands in where nothing could be learned.
    pub(crate) fn is_known(&self) -> bool {
        !self.nodes.is_empty()
    }

    /// The middle of an entity.
    pub(crate) fn place(&self, entity: Entity) -> Option<Vec3> {
        Some(self.nodes.get(&entity)?.middle)
    }

    pub(crate) fn is_named(&self, entity: Entity) -> bool {
        (self.nodes.get(&entity)).is_some_and(|node| !node.names.is_empty())
    }

    pub(crate) fn fires_any(&self, entity: Entity) -> bool {
        (self.nodes.get(&entity)).is_some_and(|node| !node.behaviour.effects.fires.is_empty())
    }

    pub(crate) fn teleports(&self, entity: Entity) -> bool {
        (self.nodes.get(&entity)).is_some_and(|node| node.behaviour.effects.teleports)
    }

    /// The entities that a player can set off, and that then move, fire, teleport or unlock something.
    pub(crate) fn controls(&self) -> impl Iterator<Item = Entity> {
        self.nodes.iter().filter_map(|(&entity, node)| {
            let Behaviour {
                trigger, effects, ..
            } = &node.behaviour;
            let does_something = !effects.fires.is_empty()
                || !effects.moves.is_empty()
                || effects.removes.iter().any(|&other| other != entity)
                || effects.ending.is_some()
                || self.key_given_by(entity).is_some();
            let is_for_players = matches!(trigger, Trigger::Player | Trigger::Keys { .. });
            (effects.teleports || does_something && is_for_players).then_some(entity)
        })
    }

    /// What an entity fires or moves, at once or through others.
    pub(crate) fn consequences(&self, entity: Entity) -> BTreeSet<Entity> {
        let (mut found, mut pending) = (BTreeSet::new(), vec![entity]);
        while let Some(next) = pending.pop() {
            let effects = self.nodes.get(&next).map(|node| &node.behaviour.effects);
            let affected = effects
                .iter()
                .flat_map(|it| it.fires.keys().chain(&it.moves).chain(&it.removes));
            pending.extend(affected.filter(|&&other| found.insert(other)));
        }
        found
    }

    /// The entities that add to `killed_monsters`.
    pub(crate) fn monsters(&self) -> impl Iterator<Item = Entity> {
        let nodes = self.nodes.iter();
        let counted = nodes.filter(|(_, node)| node.behaviour.effects.monster_health > 0.0);
        counted.map(|(&entity, _)| entity)
    }

    /// The name of what an entity gives, if some lock of the level takes that.
    pub(crate) fn key_given_by(&self, entity: Entity) -> Option<String> {
        let gives = &self.nodes.get(&entity)?.behaviour.effects.gives;
        let mut locks = self.nodes.values().filter(|_| !gives.is_empty());
        locks.find_map(|lock| {
            let Trigger::Keys { keys, refusal } = &lock.behaviour.trigger else {
                return None;
            };
            Some(self.key_name(*keys.iter().find(|key| gives.contains(key))?, refusal))
        })
    }
}
