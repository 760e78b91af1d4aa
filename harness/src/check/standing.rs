//! The rules about a level, applied to a game that is being played and may have been added to.

use qcvm_vm::Entity;
use qcvm_world::World;

use super::finding::Finding;
use super::inspector::Inspector;
use super::placement;
use super::rule::Rule;

impl Rule {
    /// Whether a [`super::Monitor`] applies it, while QuakeC runs.
    pub(crate) fn is_run_time(self) -> bool {
        use Rule::*;
        matches!(
            self,
            RuntimeError
                | UseAfterRemove
                | StaleTempString
                | Nan
                | NotPrecached
                | BadEntity
                | BadMessage
                | NotAPlayer
                | Untranslated
                | OldSave
        )
    }
}

/// Has a world note, from now on, what the game cannot drop to the floor.
pub(crate) fn follow_drops(world: &mut World) {
    world.attach(Inspector::default());
}

/// What could not be dropped since [`follow_drops`].
pub(crate) fn failed_drops(world: &World) -> impl Iterator<Item = &Finding> {
    let inspector = world.observer::<Inspector>().into_iter();
    inspector.flat_map(|inspector| inspector.failed_drops(world))
}

/// The first monster that is inside the level's walls now, wherever it came from.
pub(crate) fn monster_in_wall(world: &World) -> Option<Finding> {
    let mut stuck = placement::stuck_among(world, world.entities());
    let (entity, _) = stuck.find(|&(_, obstacle)| obstacle == Entity::WORLD)?;
    let message = "the monster is inside a wall, floor or ceiling; move it clear";
    Some(Finding::about(
        Rule::StuckInSolid,
        world,
        entity,
        message.into(),
    ))
}
