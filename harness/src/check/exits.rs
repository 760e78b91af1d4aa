//! The rule that the map which an exit leads to should exist.

use qcvm_world::{Map, World};

use super::finding::Finding;
use super::inspector::Inspector;
use super::retail;
use super::rule::{Rule, Severity};
use crate::excerpt;

/// Looks at a level that has just spawned. Unless the whole mod is checked, the level may have been
/// taken out of its set.
pub(super) fn examine(
    world: &World,
    map: &Map<'_>,
    inspector: &Inspector,
    is_whole_mod: bool,
) -> Vec<Finding> {
    let files = world.game().files();
    let finding = |(&entity, &index): (&_, &usize)| {
        let block = &map.entities()[index];
        let is_exit = block.classname() == b"trigger_changelevel" && world.is_in_use(entity);
        // The console takes the first word for the name.
        let name = block
            .value("map")
            .filter(|_| is_exit)?
            .trim_ascii()
            .split(|&byte| byte == b' ')
            .next()?;
        let path = [b"maps/", name, b".bsp"].concat();
        if name.is_empty() || files.contains(&path) || retail::would_supply(files, &path) {
            return None;
        }
        let message = format!(
            "the exit leads to `{}`, but there is no such map, so the engine stops there; add it, \
             or correct the name",
            excerpt::name(name)
        );
        let mut finding = Finding::in_block(Rule::MissingAsset, map, block, "map", message);
        finding.entity = Some(entity);
        if !is_whole_mod {
            finding.severity = Severity::Warning;
        }
        Some(finding)
    };
    inspector
        .monitor
        .blocks
        .iter()
        .filter_map(finding)
        .collect()
}
