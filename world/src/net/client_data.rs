//! What a client is told of its own player.

use qcvm_vm::{Entity, truncate};

use super::dialect::Dialect;
use super::entities::bits_of;
use super::packet::PacketWriter;
use super::{Protocol, client};
use crate::entity::bindings::field::*;
use crate::entity::bindings::global;
use crate::entity::kinds::Flags;
use crate::entity::slots::Alpha;
use crate::net::effects::{bit_if, is_large, position};
use crate::net::messages::{Item, Service};
use crate::world::World;

impl World {
    /// The damage and the turn that sending clears, so this comes first.
    pub(super) fn write_view_changes(&self, player: Entity, packet: &mut PacketWriter) {
        let damage = [DAMAGE_SAVED, DAMAGE_TAKEN].map(|key| self.get(player, key));
        if damage != [0.0; 2] {
            packet.put(&[Service::Damage.into()]);
            packet.put(&damage.map(Item::byte));
            packet.put(&position(self.centre(self.get(player, DAMAGE_INFLICTOR))));
        }
        if self.get(player, FIX_ANGLE) != 0.0 {
            packet.put(&[Service::SetAngle.into()]);
            packet.put(&self.get(player, ANGLES).to_array().map(Item::Angle));
        }
    }

    #[doc(alias = "SV_WriteClientdataToMessage")]
    pub(super) fn write_client_data(
        &self,
        player: Entity,
        dialect: &Dialect,
        packet: &mut PacketWriter,
    ) {
        let get = |key| self.get(player, key);
        let unless_zero = |value: f32| (value != 0.0, Item::byte(value));
        let height = self.get(player, VIEW_OFFSET).z;
        let punch = |axis: usize| {
            (
                client::PUNCH[axis],
                unless_zero(self.get(player, PUNCH_ANGLE)[axis]),
            )
        };
        let speed = |axis: usize| {
            let speed = self.get(player, VELOCITY)[axis];
            (
                client::VELOCITY[axis],
                (speed != 0.0, Item::byte(speed / 16.0)),
            )
        };
        // The top bits carry the runes, unless the game has more items to put there.
        let more_items = match dialect.more_items {
            Some(field) => truncate(self.level.vm.entities().get(player, field)) << 23,
            None => truncate(self.global(global::SERVER_FLAGS)) << 28,
        };
        let model = self
            .text(self.get(player, WEAPON_MODEL))
            .unwrap_or_default();
        let model = self.level.precache.model_number_or_none(model);
        let mut parts = vec![
            (
                client::VIEW_HEIGHT,
                (
                    height != client::USUAL_VIEW_HEIGHT as f32,
                    Item::byte(height),
                ),
            ),
            (client::IDEAL_PITCH, unless_zero(get(IDEAL_PITCH))),
            punch(0),
            speed(0),
            punch(1),
            speed(1),
            punch(2),
            speed(2),
            (
                client::ITEMS,
                (true, Item::Long(truncate(get(ITEMS)) | more_items)),
            ),
            (client::WEAPON_FRAME, unless_zero(get(WEAPON_FRAME))),
            (client::ARMOR, unless_zero(get(ARMOR_VALUE))),
            (client::WEAPON, (true, Item::Byte(model))),
            (0, (true, Item::Short(truncate(get(HEALTH))))),
        ];
        let ammo = [CURRENT_AMMO, SHELLS, NAILS, ROCKETS, CELLS].map(|key| truncate(get(key)));
        let weapon = match truncate(get(WEAPON)) {
            bit if dialect.numbers_weapons => bit.trailing_zeros() as i32 % 32,
            bit => bit,
        };
        parts.extend(
            ammo.iter()
                .chain([&weapon])
                .map(|&count| (0, (true, Item::Byte(count)))),
        );
        if packet.protocol != Protocol::NetQuake {
            let [armor, frame] = [ARMOR_VALUE, WEAPON_FRAME].map(|key| truncate(get(key)));
            let values = [model, armor].into_iter().chain(ammo).chain([frame]);
            let high_bytes = values.map(|value| (is_large(value), Item::Byte(value >> 8)));
            parts.extend(client::HIGH_BYTES.into_iter().zip(high_bytes));
            let alpha = self.sent_alpha(player, dialect);
            parts.push((
                client::WEAPON_ALPHA,
                (alpha != Alpha::DEFAULT, Item::Byte(alpha.0.into())),
            ));
        }
        let bits = bits_of(&parts)
            | bit_if(
                self.get(player, FLAGS).contains(Flags::ON_GROUND),
                client::ON_GROUND,
            )
            | bit_if(get(WATER_LEVEL) >= 2.0, client::IN_WATER);
        packet.put(&[Service::ClientData.into()]);
        packet.put_bits(bits, true);
        packet.put_present(&parts);
    }
}
