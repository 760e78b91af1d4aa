//! What the rules of logic share.

use qcvm_vm::Entity;
use qcvm_world::{EntityBlock, Map, World};

use super::Logic;
use crate::check::finding::Finding;
use crate::check::inspector::Inspector;
use crate::check::rule::Rule;
use crate::check::targets::NAME_KEY;
use crate::run::Mode;

/// A level that has settled, with what was learned of it.
pub(in crate::check) struct Examination<'a> {
    pub(super) world: &'a World,
    pub(super) map: &'a Map<'a>,
    pub(super) mode: Mode,
    pub(super) inspector: &'a Inspector,
    pub(super) logic: Logic,
}

/// The values of a block that could be another's name.
pub(super) fn values(block: &EntityBlock) -> impl Iterator<Item = &[u8]> {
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

    pub(super) fn block(&self, entity: Entity) -> Option<&'a EntityBlock> {
        let index = self.inspector.monitor.blocks.get(&entity)?;
        self.map.entities().get(*index)
    }

    /// Whether an entity's own functions added to `total_monsters`.
    pub(super) fn is_counted_monster(&self, entity: Entity) -> bool {
        let block = self.inspector.monitor.blocks.get(&entity);
        let counted = block.and_then(|index| self.inspector.counted.get(index));
        counted.is_some_and(|counts| counts.monsters > 0.0)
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

    /// The blocks that were not spawned in this mode.
    pub(super) fn left_out(&self) -> impl Iterator<Item = &'a EntityBlock> {
        let blocks = self.map.entities().iter().enumerate();
        blocks.filter_map(|(at, block)| (!self.inspector.spawned.contains(&at)).then_some(block))
    }
}
