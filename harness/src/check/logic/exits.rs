//! The rules that a level should have a way out, and that it should lead somewhere.

use qcvm_vm::Entity;
use qcvm_world::global;

use super::conventions::changes_level;
use super::examination::Examination;
use crate::check::finding::Finding;
use crate::check::retail;
use crate::check::rule::{Rule, Severity};
use crate::excerpt;
use crate::run::Mode;

impl Examination<'_> {
    pub(super) fn missing_maps(&self, is_whole_mod: bool) -> Vec<Finding> {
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

    pub(super) fn no_exit(&self) -> Option<Finding> {
        let logic = &self.logic;
        let has_monsters = self.world.global(global::TOTAL_MONSTERS) > 0.0;
        // Maps for deathmatch have a start for one player, since the engine's menus expect it.
        let is_arena = !has_monsters && Mode::offered_by(self.map).contains(&Mode::Deathmatch);
        if self.mode == Mode::Deathmatch
            || is_arena
            || logic.exits().next().is_some()
            || !logic.untried_exits.is_empty()
            || !changes_level(self.world.game())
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
        if !has_monsters && left_out.is_none() || logic.has_gaps {
            finding.severity = Severity::Warning;
        }
        Some(finding)
    }
}
