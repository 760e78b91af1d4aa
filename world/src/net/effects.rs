//! What the game shows and plays to its players: text, sounds, particles, lights and scenery.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};
use smallvec::SmallVec;

use crate::entity::bindings::field::*;
use crate::error::{Error, Result};
use crate::event::{Event, Warning};
use crate::net::messages::{Destination, Item, Service, spell};
use crate::world::World;

const MUZZLE_FLASH: i32 = 2;
pub(crate) const LIGHT_STYLES: usize = 64;
/// The longest that a sound or a particle message can be.
const EFFECT_BYTES: usize = 21;

/// The bits that say which optional parts a sound message has.
pub(crate) mod sound {
    pub(crate) const VOLUME: i32 = 1;
    pub(crate) const ATTENUATION: i32 = 2;
    pub(crate) const LARGE_ENTITY: i32 = 8;
    pub(crate) const LARGE_NUMBER: i32 = 16;
}

/// Held in place, so that changing a light allocates nothing.
pub(crate) type LightPattern = SmallVec<[u8; 64]>;

pub(crate) fn bit_if(condition: bool, bit: i32) -> i32 {
    if condition { bit } else { 0 }
}

/// A number in as many bytes as it needs.
pub(crate) fn sized(number: i32) -> Item<'static> {
    if is_large(number) {
        Item::Short(number)
    } else {
        Item::Byte(number)
    }
}

pub(crate) fn is_large(number: i32) -> bool {
    number & 0xff00 != 0
}

pub(crate) fn position(point: Vec3) -> [Item<'static>; 3] {
    point.to_array().map(Item::Coordinate)
}

/// Clearing the bit also cuts the field to a whole number.
fn without_flash(effects: f32) -> f32 {
    (truncate(effects) & !MUZZLE_FLASH) as f32
}

impl World {
    /// Prints on every player's console.
    #[doc(alias = "bprint")]
    pub fn broadcast(&mut self, text: &[u8]) {
        self.emit(|_| Event::Broadcast(text.to_vec()));
        self.write_to_players(&[Service::Print.into(), Item::Text(text)]);
    }

    /// Prints on one player's console.
    #[doc(alias = "sprint")]
    pub fn print(&mut self, entity: Entity, text: &[u8]) {
        self.emit(|_| Event::Print {
            entity,
            text: text.to_vec(),
        });
        self.send_if_client(entity, &[Service::Print.into(), Item::Text(text)]);
    }

    /// Prints in the middle of one player's screen.
    pub fn center_print(&mut self, entity: Entity, text: &[u8]) {
        self.emit(|_| Event::CenterPrint {
            entity,
            text: text.to_vec(),
        });
        self.send_if_client(entity, &[Service::CenterPrint.into(), Item::Text(text)]);
    }

    /// Sends a command to one player's console. Scripted players do not run it.
    #[doc(alias = "stuffcmd")]
    pub fn send_command(&mut self, entity: Entity, text: &[u8]) -> Result {
        self.write(
            Destination::Client(entity),
            &[Service::StuffText.into(), Item::Text(text)],
        )?;
        self.emit(|_| Event::ClientCommand {
            entity,
            text: text.to_vec(),
        });
        Ok(())
    }

    /// Sets the pattern in which the lights of one style flicker.
    pub fn set_light_style(&mut self, style: i32, pattern: &[u8]) {
        self.emit(|_| Event::LightStyle {
            style,
            pattern: pattern.to_vec(),
        });
        let Some(kept) = self.level.light_styles.get_mut(style as usize) else {
            return self.warn(|_| {
                Warning::Other(format!(
                    "light style {style} is not from 0 to {}",
                    LIGHT_STYLES - 1
                ))
            });
        };
        *kept = Some(pattern.into());
        if !self.level.loading {
            self.write_to_players(&[
                Service::LightStyle.into(),
                Item::Byte(style),
                Item::Text(pattern),
            ]);
        }
    }

    /// Starts a sound at an entity. The volume is out of 255.
    #[doc(alias = "SV_StartSound")]
    pub fn start_sound(
        &mut self,
        entity: Entity,
        channel: i32,
        name: &[u8],
        volume: i32,
        attenuation: f32,
    ) -> Result {
        self.emit(|_| Event::Sound {
            entity,
            channel,
            name: name.to_vec(),
            volume,
            attenuation,
        });
        let audible = attenuation.is_nan() || (0.0..=4.0).contains(&attenuation);
        if !(audible && (0..=255).contains(&volume) && (0..=7).contains(&channel)) {
            return Err(Error::refused(format!(
                "a sound needs a channel from 0 to 7, a volume from 0 to 1 and an attenuation from \
                 0 to 4, not {channel}, {} and {attenuation}",
                volume as f32 / 255.0
            )));
        }
        // Protocol 15 has 13 bits for the entity, five more than for other numbers.
        let Some(number) = self.sound_number(name).filter(|_| {
            self.has_room_for_effect() && self.level.messages.can_send(entity.0 as i32 >> 5)
        }) else {
            return Ok(());
        };
        let slot = entity.0 as i32;
        let parts = bit_if(volume != 255, sound::VOLUME)
            | bit_if(attenuation != 1.0, sound::ATTENUATION)
            | bit_if(slot >= 8192, sound::LARGE_ENTITY)
            | bit_if(is_large(number), sound::LARGE_NUMBER);
        let to = Destination::Broadcast;
        self.write(to, &[Service::Sound.into(), Item::Byte(parts)])?;
        if parts & sound::VOLUME != 0 {
            self.write(to, &[Item::Byte(volume)])?;
        }
        if parts & sound::ATTENUATION != 0 {
            self.write(to, &[Item::byte(attenuation * 64.0)])?;
        }
        match parts & sound::LARGE_ENTITY {
            0 => self.write(to, &[Item::Short(slot << 3 | channel), sized(number)])?,
            _ => self.write(to, &[Item::Short(slot), Item::Byte(channel), sized(number)])?,
        }
        self.write(to, &position(self.centre(entity)))
    }

    /// Plays a sound that only one player hears.
    pub fn play_local_sound(&mut self, entity: Entity, name: &[u8]) {
        self.emit_message(|_| spell(&format!("localsound {entity}"), &[Item::Text(name)]));
        if self.client_index(entity).is_none() {
            self.send_if_client(entity, &[]);
        } else if let Some(number) = self.sound_number(name) {
            let parts = bit_if(is_large(number), sound::LARGE_NUMBER);
            self.send_if_client(
                entity,
                &[Service::LocalSound.into(), Item::Byte(parts), sized(number)],
            );
        }
    }

    /// Places a sound that loops for the whole level. The volume is out of 1.
    pub fn add_ambient_sound(
        &mut self,
        origin: Vec3,
        name: &[u8],
        volume: f32,
        attenuation: f32,
    ) -> Result {
        let Some(number) = self.sound_number(name) else {
            return Ok(());
        };
        let service = if is_large(number) {
            Service::LargeStaticSound
        } else {
            Service::StaticSound
        };
        let [x, y, z] = position(origin);
        let (volume, attenuation) = (Item::byte(volume * 255.0), Item::byte(attenuation * 64.0));
        self.emit_message(|_| spell("ambient", &[Item::Text(name), x, y, z, volume, attenuation]));
        self.write(
            Destination::Signon,
            &[service.into(), x, y, z, sized(number), volume, attenuation],
        )
    }

    /// Throws up a puff of particles.
    #[doc(alias = "SV_StartParticle")]
    pub fn start_particles(
        &mut self,
        origin: Vec3,
        direction: Vec3,
        colour: i32,
        count: i32,
    ) -> Result {
        if !self.has_room_for_effect() {
            return Ok(());
        }
        let [x, y, z] = position(origin);
        let [east, north, up] = direction
            .to_array()
            .map(|speed| Item::Byte(truncate(speed * 16.0).clamp(-128, 127)));
        let items = [
            Service::Particle.into(),
            x,
            y,
            z,
            east,
            north,
            up,
            Item::Byte(count),
            Item::Byte(colour),
        ];
        self.emit_message(|_| spell("particle", &items[1..]));
        self.write(Destination::Broadcast, &items)
    }

    /// Called when `effects` may have been written.
    pub(crate) fn note_effects(&mut self, entity: Entity) {
        let effects = self.get(entity, EFFECTS);
        self.caches.flashing.set(
            entity,
            without_flash(effects).to_bits() != effects.to_bits(),
        );
    }

    /// A flash lasts one tick.
    #[doc(alias = "SV_CleanupEnts")]
    #[inline]
    pub(crate) fn clear_muzzle_flashes(&mut self) {
        while let Some(entity) = { self.caches.flashing.iter_from(1).next() } {
            self.update(entity, EFFECTS, without_flash);
        }
    }

    /// The middle of an entity's box.
    pub fn centre(&self, entity: Entity) -> Vec3 {
        self.get(entity, ORIGIN) + (self.get(entity, MINS) + self.get(entity, MAXS)) * 0.5
    }

    /// Effects are dropped when a packet is full, since nothing depends on them.
    fn has_room_for_effect(&self) -> bool {
        self.message(Destination::Broadcast).len() + EFFECT_BYTES
            <= self.profile.rules.max_broadcast_bytes
    }

    fn sound_number(&mut self, name: &[u8]) -> Option<i32> {
        let number = self
            .level
            .precache
            .sound_names
            .number(name)
            .filter(|&number| number != 0);
        // Games play the empty name wherever a map gives no sound, and mean nothing by it.
        if number.is_none() && !name.is_empty() {
            self.warn(|_| Warning::SoundNotPrecached(name.to_vec()));
        }
        number
            .map(|number| number as i32)
            .filter(|&number| self.level.messages.can_send(number))
    }

    fn send_if_client(&mut self, entity: Entity, items: &[Item<'_>]) {
        match self.client_index(entity) {
            Some(client) => self.write_to_client(client, items),
            None if self.has_level() => self.warn(|world| {
                Warning::Other(format!(
                    "a message went to {}, which is not a player",
                    world.describe(entity)
                ))
            }),
            None => {}
        }
    }
}
