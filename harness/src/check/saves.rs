//! The rules that a saved game should keep the game's state, and that this build can load an old one.

use qcvm_world::{SaveLoss, SaveLossKind, SaveMismatch, World};

use super::finding::Finding;
use super::keys::is_foreign;
use super::rule::{Rule, Severity};

fn severity(stops_engine: bool) -> Severity {
    if stops_engine {
        Severity::Error
    } else {
        Severity::Warning
    }
}

/// One finding for each global or field that a save of the game as it is now would spoil.
pub(super) fn losses(world: &World) -> qcvm_world::Result<Vec<Finding>> {
    let mut findings = Vec::new();
    for SaveLoss { kind, places } in world.save_losses()? {
        for (name, entity) in places {
            // A `wad` is full of backslashes, and no game reads it.
            let is_for_tools =
                entity.is_some_and(|it| is_foreign(world.classname(it), name.as_bytes()));
            if is_for_tools && kind == SaveLossKind::ChangedText {
                continue;
            }
            let loss = SaveLoss {
                kind,
                places: vec![(name, None)],
            };
            let mut finding = match entity {
                Some(entity) => Finding::about(Rule::LostInSave, world, entity, loss.to_string()),
                None => Finding::new(Rule::LostInSave, world.map_name(), loss.to_string()),
            };
            (finding.severity, finding.tick) =
                (severity(loss.stops_engine()), Some(world.current_tick()));
            findings.push(finding);
        }
    }
    Ok(findings)
}

pub(super) fn mismatch(world: &World, mismatch: &SaveMismatch) -> Finding {
    Finding {
        severity: severity(mismatch.stops_engine()),
        tick: Some(world.current_tick()),
        ..Finding::new(Rule::OldSave, world.map_name(), mismatch.to_string())
    }
}
