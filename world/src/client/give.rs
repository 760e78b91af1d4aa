//! The console's `give`, for id's weapons and supplies.

use qcvm_vm::{Entity, Field, truncate};

use crate::entity::bindings::field::*;
use crate::number::read_integer;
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
        if let 2..=9 = key {
            self.update(player, ITEMS, |items| {
                (truncate(items) | 1 << (key - 2)) as f32
            });
        }
        self.show_ammo(player);
    }

    /// A client's `give`, which reads only the first character of what is asked for.
    #[doc(alias = "Host_Give_f")]
    pub(super) fn give_by_name(&mut self, player: Entity, arguments: &[&[u8]]) {
        let amount = arguments.get(1).map_or(0, |text| read_integer(text)) as f32;
        let supply = match arguments.first().and_then(|name| name.first()) {
            Some(digit @ b'0'..=b'9') => return self.give_weapon(player, digit - b'0'),
            Some(b's') => Supply::Shells,
            Some(b'n') => Supply::Nails,
            Some(b'r') => Supply::Rockets,
            Some(b'c') => Supply::Cells,
            Some(b'h') => Supply::Health,
            Some(b'a') if amount >= 0.0 => Supply::Armor,
            _ => return self.show_ammo(player),
        };
        self.set_supply(player, supply, amount);
    }

    /// A game with two kinds of each ammunition keeps the true count in a field of its own, which
    /// this sets too.
    #[cold]
    pub(super) fn give(&mut self, player: Entity, supply: Supply, amount: f32) {
        let reserve = match supply {
            Supply::Shells => Some("ammo_shells1"),
            Supply::Nails => Some("ammo_nails1"),
            Supply::Rockets => Some("ammo_rockets1"),
            Supply::Cells => Some("ammo_cells1"),
            Supply::Health | Supply::Armor => None,
        };
        if let Some(field) = reserve.and_then(|name| self.game.program.find_field(name)) {
            let field = Field::at(field.offset);
            self.edit(|vm| vm.entities_mut().set(player, field, amount));
        }
        self.set_supply(player, supply, amount);
    }

    fn set_supply(&mut self, player: Entity, supply: Supply, amount: f32) {
        let key = match supply {
            Supply::Shells => SHELLS,
            Supply::Nails => NAILS,
            Supply::Rockets => ROCKETS,
            Supply::Cells => CELLS,
            Supply::Health => HEALTH,
            Supply::Armor => ARMOR_VALUE,
        };
        self.set(player, key, amount);
        if supply == Supply::Armor {
            let kind = usize::from(amount > 100.0) + usize::from(amount > 150.0);
            self.set(player, ARMOR_TYPE, [0.3, 0.6, 0.8][kind]);
            self.update(player, ITEMS, |items| {
                items - (truncate(items) & (7 * FIRST_ARMOR)) as f32 + (FIRST_ARMOR << kind) as f32
            });
        }
        self.show_ammo(player);
    }

    /// Makes `currentammo` that of the weapon in hand, which may be a mission pack's.
    fn show_ammo(&mut self, player: Entity) {
        let key = match truncate(self.get(player, WEAPON)) {
            1 | 2 => SHELLS,
            4 | 8 | 0x2000 => NAILS,
            16 | 32 | 0x4000 | 0x8000 => ROCKETS,
            64 | 128 | 0x80_0000 => CELLS,
            _ => return,
        };
        self.set(player, CURRENT_AMMO, self.get(player, key));
    }
}
