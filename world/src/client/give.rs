//! The console's `give`, for id's weapons and supplies.

use qcvm_vm::{Entity, Field, truncate};

use crate::entity::bindings::field::*;
use crate::world::World;

/// The bit of `items` for the lightest armour. Those of the other two follow it.
const FIRST_ARMOR: i32 = 1 << 13;

/// What a player has an amount of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "they are the game's own words")]
pub enum Supply {
    Shells,
    Nails,
    Rockets,
    Cells,
    Health,
    /// The amount also decides its kind.
    Armor,
}

impl World {
    #[cold]
    pub(super) fn give_weapon(&mut self, player: Entity, key: u8) {
        if let 2..=8 = key {
            self.update(player, ITEMS, |items| {
                (truncate(items) | 1 << (key - 2)) as f32
            });
        }
        self.show_ammo(player);
    }

    #[doc(alias = "Host_Give_f")]
    #[cold]
    pub(super) fn give(&mut self, player: Entity, supply: Supply, amount: f32) {
        let (key, reserve) = match supply {
            Supply::Shells => (SHELLS, Some("ammo_shells1")),
            Supply::Nails => (NAILS, Some("ammo_nails1")),
            Supply::Rockets => (ROCKETS, Some("ammo_rockets1")),
            Supply::Cells => (CELLS, Some("ammo_cells1")),
            Supply::Health => (HEALTH, None),
            Supply::Armor => (ARMOR_VALUE, None),
        };
        self.set(player, key, amount);
        // A game with two kinds of each ammunition keeps the true count in a field of its own.
        if let Some(field) = reserve.and_then(|name| self.game.program.find_field(name)) {
            let field = Field::at(field.offset);
            self.edit(|vm| vm.entities_mut().set(player, field, amount));
        }
        if supply == Supply::Armor {
            let kind = usize::from(amount > 100.0) + usize::from(amount > 150.0);
            self.set(player, ARMOR_TYPE, [0.3, 0.6, 0.8][kind]);
            self.update(player, ITEMS, |items| {
                (truncate(items) & !(7 * FIRST_ARMOR) | FIRST_ARMOR << kind) as f32
            });
        }
        self.show_ammo(player);
    }

    /// Makes `currentammo` that of the weapon in hand.
    fn show_ammo(&mut self, player: Entity) {
        let key = match truncate(self.get(player, WEAPON)) {
            1 | 2 => SHELLS,
            4 | 8 => NAILS,
            16 | 32 => ROCKETS,
            64 => CELLS,
            _ => return,
        };
        self.set(player, CURRENT_AMMO, self.get(player, key));
    }
}
