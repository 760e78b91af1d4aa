//! Findings, marked where they are.

use qcvm_vm::Entity;
use qcvm_world::World;
use serde::{Serialize, Serializer};

use crate::check::Severity;

/// Something for the reader to look at.
#[derive(Clone, Debug, PartialEq, Serialize)]
pub struct Pin {
    pub(super) position: Option<[f32; 3]>,
    /// A slot, which names an entity only together with the serial number, the tick and the run.
    pub(super) entity: Option<u32>,
    #[serde(skip)]
    pub(super) serial_number: u32,
    pub(super) tick: u64,
    /// Which of its scene's runs it is in.
    pub(super) run: usize,
    /// Whether it is about all of its scene's runs.
    pub(super) is_shared: bool,
    #[serde(serialize_with = "as_word")]
    pub(super) severity: Severity,
    pub(super) text: String,
}

fn as_word<S: Serializer>(severity: &Severity, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_str(severity)
}

impl Pin {
    /// With no position, it is listed but not drawn. The text may hold anything.
    pub fn new(position: Option<[f32; 3]>, severity: Severity, text: impl Into<String>) -> Self {
        Self {
            position: position.filter(|position| position.iter().all(|part| part.is_finite())),
            entity: None,
            serial_number: 0,
            tick: 0,
            run: 0,
            is_shared: false,
            severity,
            text: text.into(),
        }
    }

    /// In the middle of an entity, whose fields are shown when the pin is chosen. An entity that
    /// has been removed is pinned where it was last seen.
    pub fn on(world: &World, entity: Entity, severity: Severity, text: impl Into<String>) -> Self {
        let is_placed = entity != Entity::WORLD && world.is_in_use(entity);
        // A door's origin is nowhere near the door.
        let position = is_placed.then(|| world.centre(entity).to_array());
        Self {
            entity: Some(entity.0),
            serial_number: world.serial_number(entity),
            ..Self::new(position, severity, text)
        }
    }
}
