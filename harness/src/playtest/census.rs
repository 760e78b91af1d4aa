//! The entities of a level that wait to be used or touched.

use qcvm_vm::{Entity, Function};
use qcvm_world::field::{TARGET_NAME, TOUCH, USE};
use qcvm_world::{FieldKey, World};

use super::spots::centre;
use crate::excerpt;

#[derive(Debug)]
pub(super) struct Listener {
    /// Names it in every mode, which its number does not.
    pub(super) label: String,
    /// As messages have it, which bounds its length.
    classname: String,
    /// `use` if something can target it, and otherwise `touch`, though `use` always counts.
    trigger: FieldKey<Function>,
}

/// By entity number, as the level has just spawned.
#[derive(Debug, Default)]
pub(super) struct Census(pub(super) Vec<Option<Listener>>);

impl Listener {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let classname = world.classname(entity);
        if !world.is_in_use(entity)
            || classname.is_empty()
            || entity.index() <= world.settings().players
        {
            return None;
        }
        let name = world
            .text(world.get(entity, TARGET_NAME))
            .unwrap_or_default();
        let is_set = |key| world.get(entity, key) != Function(0);
        let trigger = if !name.is_empty() && is_set(USE) {
            USE
        } else {
            TOUCH
        };
        let [x, y, z] = centre(world, entity).to_array().map(|part| part as i32);
        let mut label = format!("{} at '{x} {y} {z}'", excerpt::name(classname));
        if !name.is_empty() {
            label += &format!(", named {}", excerpt::name(name));
        }
        is_set(trigger).then(|| Self {
            label,
            classname: excerpt::name(classname),
            trigger,
        })
    }
}

impl Census {
    pub(super) fn take(world: &World) -> Self {
        let slots = 0..world.entity_count() as u32;
        Self(
            slots
                .map(|number| Listener::of(world, Entity(number)))
                .collect(),
        )
    }

    /// Whether starting this function, with this entity as `self`, sets off a listener.
    #[inline]
    pub(super) fn is_set_off(&self, world: &World, entity: Entity, function: Function) -> bool {
        let listener = self.0.get(entity.index()).and_then(Option::as_ref);
        listener.is_some_and(|listener| {
            entity.index() < world.entity_count()
                && [USE, listener.trigger]
                    .iter()
                    .any(|&key| world.get(entity, key) == function)
                && excerpt::name(world.classname(entity)) == listener.classname
        })
    }
}
