//! The rule that a field should hold a number, wherever the engine or a comparison depends on it.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Field, Global, Type};
use qcvm_world::{World, global};

use super::finding::Finding;
use super::monitor::{MAX_SCENES, Monitor};
use super::operands::FieldStore;
use super::rule::{Rule, Severity};

/// An infinity in these is as bad as a NaN.
const FINITE_FIELDS: [&str; 2] = ["origin", "velocity"];
/// A NaN in these spoils physics, or the clock.
const PHYSICS_FIELDS: [&str; 7] = [
    "nextthink",
    "ltime",
    "mins",
    "maxs",
    "angles",
    "avelocity",
    "gravity",
];
/// The engine computes with these, or sends them to clients.
const USED_FIELDS: [&str; 20] = [
    "health",
    "movetype",
    "solid",
    "flags",
    "frame",
    "skin",
    "effects",
    "modelindex",
    "view_ofs",
    "v_angle",
    "punchangle",
    "ideal_yaw",
    "yaw_speed",
    "teleport_time",
    "movedir",
    "frags",
    "items",
    "armorvalue",
    "currentammo",
    "weaponframe",
];

/// The NaNs that have been stored.
#[derive(Clone, Debug, Default)]
pub(super) struct Numbers {
    /// The entities that have had a finding. A NaN spreads, so their later ones are its effects.
    spoiled: BTreeSet<(Entity, u32)>,
    /// By entity and field: what to report if the value that was stored there is ever compared.
    unread: BTreeMap<(Entity, u32), Finding>,
    last_loaded: Option<(Entity, u32)>,
}

impl Numbers {
    pub(super) fn has_found_any(&self) -> bool {
        !self.spoiled.is_empty()
    }

    /// Says whether a NaN in this entity has a cause of its own.
    fn spoil(&mut self, world: &World, entity: Entity) -> bool {
        !world.global(global::TIME).is_nan()
            && self.spoiled.insert((entity, world.serial_number(entity)))
    }

    /// Follows the load of a float or a vector.
    #[inline]
    pub(super) fn load(&mut self, world: &World, [entity, field, _]: [u32; 3], words: u32) {
        if !self.unread.is_empty() {
            let vm = world.vm();
            let (entity, offset): (Entity, u32) =
                (vm.get(Global::at(entity)), vm.get(Global::at(field)));
            let is_nan =
                |&offset: &u32| vm.entities().get::<f32>(entity, Field::at(offset)).is_nan();
            let found = (offset..offset.saturating_add(words)).find(is_nan);
            self.last_loaded = found.map(|offset| (entity, offset)).or(self.last_loaded);
        }
    }
}

impl Monitor {
    /// Looks at a store of a NaN or an infinity.
    #[cold]
    pub(super) fn store_not_finite(
        &mut self,
        world: &World,
        store: &FieldStore,
        place: u32,
        value: f32,
    ) {
        let (entity, offset) = (store.entity, store.offset + place);
        let holds = |kind, words| {
            let mut fields = world.vm().program().fields().iter();
            fields
                .find(move |it| it.kind == kind && (it.offset..it.offset + words).contains(&offset))
        };
        let Some(field) = holds(Type::Vector, 3).or_else(|| holds(Type::Float, 1)) else {
            return;
        };
        let name = field.name.as_str();
        if FINITE_FIELDS.contains(&name) || value.is_nan() && PHYSICS_FIELDS.contains(&name) {
            return self.not_finite(world, entity, name);
        }
        if !value.is_nan() || self.numbers.unread.len() >= MAX_SCENES {
            return;
        }
        let user = if USED_FIELDS.contains(&name) {
            "the engine"
        } else {
            "a comparison"
        };
        let message = format!(
            "`.{name}` is given a NaN, and {user} depends on it; look for a division by zero"
        );
        let mut finding = self
            .about(Rule::Nan, world, entity, message)
            .within(&world.backtrace());
        finding.severity = Severity::Warning;
        if !USED_FIELDS.contains(&name) {
            self.numbers.unread.insert((entity, offset), finding);
        } else if self.numbers.spoil(world, entity) {
            self.add(finding);
        }
    }

    pub(super) fn not_finite(&mut self, world: &World, entity: Entity, field: &str) {
        if self.numbers.spoil(world, entity) {
            self.blame(world, Rule::Nan, entity, || {
                format!("`.{field}` is given a NaN or an infinity; look for a division by zero")
            });
        }
    }

    /// Looks at a test of which float is greater. A test of equality is how games look for a NaN.
    #[inline]
    pub(super) fn compare(&mut self, world: &World, operands: [u32; 2]) {
        let is_nan = |operand| world.vm().get::<f32>(Global::at(operand)).is_nan();
        if let Some(place) = self.numbers.last_loaded
            && operands.into_iter().any(is_nan)
            && let Some(mut finding) = self.numbers.unread.remove(&place)
            && self.numbers.spoil(world, place.0)
        {
            finding.tick = Some(world.current_tick());
            self.add(finding);
        }
    }
}
