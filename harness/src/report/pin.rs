//! Findings, marked where they are.

use qcvm_vm::Entity;
use qcvm_world::{World, field};
use serde_json::{Value, json};

use crate::check::Severity;

/// Something for the reader to look at.
#[derive(Clone, Debug, PartialEq)]
pub struct Pin {
    position: Option<[f32; 3]>,
    entity: Option<Entity>,
    severity: Severity,
    text: String,
}

impl Pin {
    /// With no position, it is listed but not drawn. The text may hold anything.
    pub fn new(position: Option<[f32; 3]>, severity: Severity, text: impl Into<String>) -> Self {
        Self {
            position: position.filter(|position| position.iter().all(|part| part.is_finite())),
            entity: None,
            severity,
            text: text.into(),
        }
    }

    /// In the middle of an entity, whose fields are shown when the pin is chosen.
    pub fn on(world: &World, entity: Entity, severity: Severity, text: impl Into<String>) -> Self {
        if entity == Entity::WORLD || entity.0 as usize >= world.entity_count() {
            return Self::new(None, severity, text);
        }
        // A door's origin is nowhere near the door.
        let offset = (world.get(entity, field::MINS) + world.get(entity, field::MAXS)) * 0.5;
        let middle = world.get(entity, field::ORIGIN) + offset;
        Self {
            entity: Some(entity),
            ..Self::new(Some(middle.to_array()), severity, text)
        }
    }

    pub(super) fn json(&self, tick: u64) -> Value {
        json!({
            "tick": tick,
            "position": self.position,
            "entity": self.entity.map(|entity| entity.0),
            "severity": self.severity.to_string(),
            "text": self.text,
        })
    }
}
