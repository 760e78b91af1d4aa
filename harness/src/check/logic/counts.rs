//! The rule that a level's totals of monsters and secrets can be reached.

use std::collections::BTreeMap;

use qcvm_vm::Entity;
use qcvm_world::{World, global};

use super::effects::Effects;
use super::examination::Examination;
use crate::check::finding::Finding;
use crate::check::rule::Rule;
use crate::excerpt;

/// Numbers of the two things that the status bar counts.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(in crate::check) struct Counts {
    pub(in crate::check) monsters: f32,
    pub(in crate::check) secrets: f32,
}

impl Counts {
    pub(in crate::check) fn totals(world: &World) -> Self {
        Self {
            monsters: world.global(global::TOTAL_MONSTERS),
            secrets: world.global(global::TOTAL_SECRETS),
        }
    }
}

/// One of those two things.
struct Tally {
    total: fn(Counts) -> f32,
    /// How much nearer to the total some effects bring the players, if they scored at all.
    score: fn(&Effects) -> Option<f32>,
    scored: qcvm_world::GlobalKey<f32>,
    noun: &'static str,
    deed: &'static str,
}

const TALLIES: [Tally; 2] = [
    Tally {
        total: |counts| counts.monsters,
        score: |it| (it.kills > 0.0 && !it.spawns).then_some(it.kills - it.new_monsters),
        scored: global::KILLED_MONSTERS,
        noun: "monsters",
        deed: "killing",
    },
    Tally {
        total: |counts| counts.secrets,
        score: |it| (it.secrets > 0.0).then_some(it.secrets),
        scored: global::FOUND_SECRETS,
        noun: "secrets",
        deed: "finding",
    },
];

impl Examination<'_> {
    pub(super) fn miscounts(&self) -> Vec<Finding> {
        TALLIES
            .iter()
            .flat_map(|it| self.miscounts_of(it))
            .collect()
    }

    fn miscounts_of(&self, tally: &Tally) -> Vec<Finding> {
        let Tally { noun, deed, .. } = tally;
        let (world, inspector) = (self.world, self.inspector);
        let mut counted: BTreeMap<usize, f32> = (inspector.counted.iter())
            .map(|(&index, &counts)| (index, (tally.total)(counts)))
            .collect();
        let (mut within_reach, mut unequal) = (0.0, Vec::<(Entity, f32, f32)>::new());
        for (&entity, node) in &self.logic.nodes {
            let block = inspector.monitor.blocks.get(&entity);
            let own = block.and_then(|it| counted.remove(it)).unwrap_or_default();
            // Where a trial did not score, the game is trusted.
            let score = (tally.score)(&node.behaviour.effects).unwrap_or(own);
            within_reach += score;
            if score != own && block.is_some() {
                unequal.push((entity, own, score));
            }
        }
        // One entity may do the counting for others, so nothing is amiss unless the sum is.
        let scored = world.global(tally.scored);
        let excess = (tally.total)(Counts::totals(world)) - scored - within_reach;
        let outcome = match excess > 0.0 {
            true => format!("players cannot get all the {noun}"),
            false => format!("players can get more {noun} than the total"),
        };
        unequal.retain(|&(_, own, score)| (own - score) * excess > 0.0);
        let mut findings = Vec::new();
        for (entity, own, score) in unequal {
            let mut finding = self.finding(Rule::Miscount, entity, String::new());
            finding.message = format!(
                "a {} adds {own} to total_{noun}, but {deed} it scores {score}, so {outcome}; \
                 correct the game's count",
                finding.classname.as_deref().unwrap_or_default()
            );
            finding.identity.clone_from(&finding.message);
            findings.push(finding);
        }
        // What is left was counted and is gone.
        counted.retain(|_, own| *own > 0.0 && excess > 0.0 && scored == 0.0);
        for index in counted.into_keys() {
            let block = &self.map.entities()[index];
            let message = format!(
                "the game adds this {} to total_{noun} and then removes it, so {outcome}; find out \
                 why it goes",
                excerpt::name(block.classname())
            );
            findings.push(Finding::in_block(
                Rule::Miscount,
                self.map,
                block,
                noun,
                message,
            ));
        }
        findings
    }
}
