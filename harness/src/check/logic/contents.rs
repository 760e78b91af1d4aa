//! What a level holds in all, for `check --summary`.

use qcvm_world::field;
use serde_json::{Map, Value, json};

use super::counts::Counts;
use super::effects::SUPPLIES;
use super::examination::Examination;
use super::sandbox::is_living_monster;

impl Examination<'_> {
    /// The columns of a row. What monsters drop is left out, and so is what nothing can set off.
    pub(in crate::check) fn contents(&self) -> Map<String, Value> {
        let (mut health, mut supplies) = (0.0, [0.0; SUPPLIES.len()]);
        for (&entity, node) in self.logic.nodes.iter().filter(|(_, node)| node.times > 0) {
            let effects = &node.behaviour.effects;
            if effects.kills > 0.0 {
                health += effects.monster_health;
            } else if is_living_monster(self.world, entity) {
                // One that neither scores nor is counted is scenery.
                if self.is_counted_monster(entity) {
                    health += self.world.get(entity, field::HEALTH);
                }
            } else {
                (supplies.iter_mut().zip(effects.supplies)).for_each(|(sum, gain)| *sum += gain);
            }
        }
        let totals = Counts::totals(self.world);
        let classes = self.world.entities().map(|it| self.world.classname(it));
        let starts = classes.filter(|class| self.mode.starts_at(class)).count();
        [("monsters", totals.monsters), ("monster_health", health)]
            .into_iter()
            .chain(SUPPLIES.map(|(name, _)| name).into_iter().zip(supplies))
            .chain([("secrets", totals.secrets), ("starts", starts as f32)])
            .map(|(name, amount)| (name.into(), json!(amount.round() as i64)))
            .collect()
    }
}
