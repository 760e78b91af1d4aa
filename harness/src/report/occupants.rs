//! Which entity each slot holds. A trace shows no new entity if a slot is freed and handed out
//! again between two looks, which happens early in each level and when ticks are skipped.

use qcvm_vm::Entity;
use qcvm_world::World;

#[derive(Clone, Copy, Debug, Default)]
struct Occupant {
    /// That of the last entity that was seen in the slot.
    serial_number: Option<u32>,
    is_present: bool,
}

#[derive(Debug, Default)]
pub(super) struct Occupants {
    by_slot: Vec<Occupant>,
    /// The tick and the slot of each new entity that the trace takes for the old one.
    pub(super) replacements: Vec<(u64, u32)>,
}

impl Occupants {
    pub(super) fn forget(&mut self) {
        self.by_slot.clear();
    }

    pub(super) fn look(&mut self, world: &World) {
        let count = self.by_slot.len().max(world.entity_count());
        self.by_slot.resize(count, Occupant::default());
        for (entity, occupant) in (0..).map(Entity).zip(&mut self.by_slot) {
            let was_present = std::mem::replace(&mut occupant.is_present, world.is_in_use(entity));
            if occupant.is_present {
                let serial_number = world.serial_number(entity);
                if occupant.serial_number.replace(serial_number) != Some(serial_number)
                    && was_present
                {
                    self.replacements.push((world.current_tick(), entity.0));
                }
            }
        }
    }

    /// Whether this is the last entity that was seen in its slot.
    pub(super) fn has_seen(&self, slot: u32, serial_number: u32) -> bool {
        let occupant = self.by_slot.get(slot as usize);
        occupant.is_some_and(|occupant| occupant.serial_number == Some(serial_number))
    }
}
