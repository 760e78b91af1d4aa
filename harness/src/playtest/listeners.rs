//! The entities of a level that wait to be used or touched.

use qcvm_vm::{Entity, Function};
use qcvm_world::field::{TARGET_NAME, TOUCH, USE};
use qcvm_world::{Event, World};

use crate::excerpt;
use crate::space::Bounds;

#[derive(Debug)]
pub(super) struct Listener {
    /// Names it in every mode, which its number does not.
    pub(super) label: String,
    /// As messages have it, which bounds its length.
    classname: String,
    /// Whether something can target it, so that a touch is not enough.
    waits_for_use: bool,
}

/// By entity number, as the level has just spawned.
#[derive(Debug, Default)]
pub(super) struct Listeners(pub(super) Vec<Option<Listener>>);

impl Listener {
    fn of(world: &World, entity: Entity) -> Option<Self> {
        let classname = world.classname(entity);
        if !world.is_in_use(entity)
            || classname.is_empty()
            || entity.index() <= world.settings().slot_count()
        {
            return None;
        }
        let name = world
            .text(world.get(entity, TARGET_NAME))
            .unwrap_or_default();
        let is_set = |key| world.get(entity, key) != Function(0);
        let waits_for_use = !name.is_empty() && is_set(USE);
        let [x, y, z] = Bounds::of(world, entity)
            .centre()
            .to_array()
            .map(|part| part as i32);
        let mut label = format!("{} at '{x} {y} {z}'", excerpt::name(classname));
        if !name.is_empty() {
            label += &format!(", named {}", excerpt::name(name));
        }
        (waits_for_use || is_set(TOUCH)).then(|| Self {
            label,
            classname: excerpt::name(classname),
            waits_for_use,
        })
    }
}

impl Listeners {
    pub(super) fn take(world: &World) -> Self {
        let slots = 0..world.entity_count() as u32;
        Self(
            slots
                .map(|number| Listener::of(world, Entity(number)))
                .collect(),
        )
    }

    /// The listener that an event of the last tick sets off, if any.
    pub(super) fn set_off_by(&self, world: &World, event: &Event) -> Option<Entity> {
        let (entity, is_use) = match *event {
            Event::Use { entity, .. } => (entity, true),
            Event::Touch { entity, .. } => (entity, false),
            _ => return None,
        };
        let listener = self.0.get(entity.index())?.as_ref()?;
        // A removed entity keeps its classname, but its slot may have gone to another.
        let is_same = entity.index() < world.entity_count()
            && excerpt::name(world.classname(entity)) == listener.classname;
        (is_same && (is_use || !listener.waits_for_use)).then_some(entity)
    }
}
