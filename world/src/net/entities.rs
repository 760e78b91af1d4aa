//! Entities as a client is told of them: baselines, static entities, and updates against those.

use glam::Vec3;
use qcvm_vm::{Entity, Field, truncate};

use super::dialect::Dialect;
use super::packet::PacketWriter;
use super::stream::Network;
use super::{FOURTH_BYTE, Protocol, THIRD_BYTE, baseline, update};
use crate::collision::Bounds;
use crate::entity::bindings::field::*;
use crate::entity::kinds::MoveType;
use crate::entity::slots::Alpha;
use crate::error::Result;
use crate::level::visibility::MAX_TOUCHED_LEAVES;
use crate::math::round;
use crate::net::effects::{bit_if, is_large, sized};
use crate::net::messages::{Destination, Item, Service, spell};
use crate::world::World;

const USUAL_SCALE: u8 = 16;
const MAX_UPDATE_BYTES: usize = 40;

/// How an entity looks. Updates tell only how it differs from its baseline.
#[derive(Clone, Copy, Debug, Default)]
struct Appearance {
    origin: Vec3,
    angles: Vec3,
    model: i32,
    frame: i32,
    color_map: i32,
    skin: i32,
    alpha: Alpha,
    scale: Option<u8>,
}

/// What the engine keeps about a slot for the sake of clients. Freeing the slot resets none of it.
#[derive(Clone, Debug, Default)]
pub(super) struct Tracked {
    baseline: Appearance,
    /// The box at the last link, if the entity had a model then.
    linked: Option<Bounds>,
    /// Whether `leaves` has been worked out from that box.
    knows_leaves: bool,
    /// `absmin` and `absmax` at the last link.
    corners: [Vec3; 2],
    leaves: Vec<usize>,
    last_think_time: f32,
    frame_before_think: f32,
    /// Its next think is not the tenth of a second away that clients assume.
    sends_interval: bool,
}

fn tracked(entities: &mut Vec<Tracked>, entity: Entity) -> &mut Tracked {
    if entities.len() <= entity.index() {
        entities.resize_with(entity.index() + 1, Tracked::default);
    }
    &mut entities[entity.index()]
}

impl Appearance {
    /// `services` are the plain and the extended kind of message.
    fn items(&self, services: [Service; 2], number: Option<i32>) -> Vec<Item<'static>> {
        let bits = bit_if(is_large(self.model), baseline::LARGE_MODEL)
            | bit_if(is_large(self.frame), baseline::LARGE_FRAME)
            | bit_if(self.alpha != Alpha::DEFAULT, baseline::ALPHA)
            | bit_if(self.scale.is_some(), baseline::SCALE);
        let mut items = vec![services[usize::from(bits != 0)].into()];
        items.extend(number.map(Item::Short));
        items.extend((bits != 0).then_some(Item::Byte(bits)));
        items.extend([sized(self.model), sized(self.frame)]);
        items.extend([self.color_map, self.skin].map(Item::Byte));
        for axis in 0..3 {
            items.extend([
                Item::Coordinate(self.origin[axis]),
                Item::Angle(self.angles[axis]),
            ]);
        }
        let alpha = Some(self.alpha.0).filter(|_| bits & baseline::ALPHA != 0);
        items.extend(
            alpha
                .into_iter()
                .chain(self.scale)
                .map(|byte| Item::Byte(byte.into())),
        );
        items
    }
}

impl World {
    /// Turns an entity into scenery that clients draw by themselves, and frees its slot.
    pub fn make_static(&mut self, entity: Entity) -> Result {
        if self.level.slots.alpha(entity) != Alpha::INVISIBLE {
            let model = self.model_number(self.get(entity, MODEL))? as i32;
            let dialect = self.network.0.as_ref().map(|network| &network.dialect);
            let appearance = self.appearance(entity, model, dialect);
            self.emit_message(|world| {
                // Without a dialect, since a demo that is being recorded must change nothing.
                let look = world.appearance(entity, model, None);
                let name = world.text(world.get(entity, MODEL)).unwrap_or_default();
                let numbers = [look.frame, look.skin, look.color_map, look.alpha.0.into()];
                let mut items = vec![Item::Text(name)];
                items.extend(look.origin.to_array().map(Item::Coordinate));
                items.extend(look.angles.to_array().map(Item::Angle));
                items.extend(numbers.map(Item::Short));
                spell("static", &items)
            });
            if self.level.messages.can_send(appearance.model)
                && self.level.messages.can_send(appearance.frame)
            {
                let items = appearance.items([Service::Static, Service::LargeStatic], None);
                self.write(Destination::Signon, &items)?;
            }
        }
        self.remove(entity);
        Ok(())
    }

    /// Called when an entity has been linked.
    #[inline(always)]
    pub(crate) fn track_link(&mut self, entity: Entity) {
        self.with_network(move |world, network| {
            world.note_link(entity, tracked(&mut network.entities, entity));
            world.level.messages.has_far_player |= world.client_index(entity).is_some()
                && super::demo_writer::is_far(world.get(entity, ORIGIN));
        });
    }

    fn note_link(&self, entity: Entity, tracked: &mut Tracked) {
        tracked.linked = (self.get(entity, MODEL_INDEX) != 0.0).then(|| self.absolute_box(entity));
        tracked.corners = self.corners(entity);
        tracked.knows_leaves = false;
        tracked.leaves.clear();
    }

    fn corners(&self, entity: Entity) -> [Vec3; 2] {
        [ABSOLUTE_MIN, ABSOLUTE_MAX].map(|key| self.get(entity, key))
    }

    /// Notes the links that were made while the world did not have these streams.
    pub(super) fn track_missed_links(&self, network: &mut Network) {
        for entity in self.entities().skip(1) {
            let tracked = tracked(&mut network.entities, entity);
            if tracked.corners != self.corners(entity) {
                self.note_link(entity, tracked);
            }
        }
    }

    /// Called before an entity thinks.
    #[inline(always)]
    pub(crate) fn track_think(&mut self, entity: Entity, time: f32) {
        self.with_network(move |world, network| {
            let tracked = tracked(&mut network.entities, entity);
            (tracked.last_think_time, tracked.frame_before_think) =
                (time, world.get(entity, FRAME));
        });
    }

    /// Called after an entity's turn in physics. A turn that is slept through would change nothing
    /// here, since any write wakes the entity, and so does its `nextthink` coming.
    #[inline(always)]
    pub(crate) fn track_turn(&mut self, entity: Entity) {
        self.with_network(move |world, network| {
            let (next_think, frame) = (world.get(entity, NEXT_THINK), world.get(entity, FRAME));
            let will_think = world.is_in_use(entity) && f64::from(next_think) > world.level.time;
            let walks = matches!(
                world.get(entity, MOVE_TYPE),
                MoveType::STEP | MoveType::WALK
            );
            let tracked = tracked(&mut network.entities, entity);
            let interval = round((next_think - tracked.last_think_time) * 255.0);
            tracked.sends_interval = will_think
                && (walks || frame != tracked.frame_before_think)
                && matches!(interval, 0..25 | 27..256);
        });
    }

    #[doc(alias = "SV_CreateBaseline")]
    pub(super) fn make_baselines(&self, network: &mut Network) {
        let mut packet = self.packet();
        for entity in self.entities() {
            let is_player = self.client_index(entity).is_some();
            if !is_player && self.get(entity, MODEL_INDEX) == 0.0 {
                continue;
            }
            let own_model = self.text(self.get(entity, MODEL)).unwrap_or_default();
            let model = if is_player {
                b"progs/player.mdl"
            } else {
                own_model
            };
            let mut appearance = self.appearance(
                entity,
                self.level.precache.model_number_or_none(model),
                Some(&network.dialect),
            );
            appearance.color_map = if is_player { entity.0 as i32 } else { 0 };
            for number in [&mut appearance.model, &mut appearance.frame] {
                *number = if self.level.messages.can_send(*number) {
                    *number & 0xffff
                } else {
                    0
                };
            }
            let services = [Service::Baseline, Service::LargeBaseline];
            packet.put(&appearance.items(services, Some(entity.0 as i32)));
            tracked(&mut network.entities, entity).baseline = appearance;
        }
        network.baselines = packet.bytes;
    }

    /// Says whether they all fitted.
    #[doc(alias = "SV_WriteEntitiesToClient")]
    pub(super) fn write_entities(
        &self,
        viewer: Entity,
        dialect: &Dialect,
        entities: &mut Vec<Tracked>,
        packet: &mut PacketWriter,
    ) -> bool {
        let visibility = &self.level.map.visibility;
        let visible = visibility.seen_from_around(
            self.get(viewer, ORIGIN) + self.get(viewer, VIEW_OFFSET),
            &self.work,
        );
        let is_visible = |&leaf: &usize| {
            visible
                .get(leaf / 8)
                .is_some_and(|byte| byte >> (leaf % 8) & 1 != 0)
        };
        for entity in (1..self.entity_count() as u32).map(Entity) {
            if self.work.is_spent() {
                break;
            }
            if entity != viewer {
                let model = self.get(entity, MODEL_INDEX);
                let name = self.text(self.get(entity, MODEL)).unwrap_or_default();
                if model == 0.0 || name.is_empty() || !self.level.messages.can_send(truncate(model))
                {
                    continue;
                }
                let Tracked {
                    linked,
                    knows_leaves,
                    leaves,
                    ..
                } = tracked(entities, entity);
                if let Some(bounds) = linked
                    && !std::mem::replace(knows_leaves, true)
                {
                    visibility.touched_leaves(0, bounds, leaves, &self.work);
                }
                // One that is in too many leaves to list is seen from everywhere.
                if leaves.len() < MAX_TOUCHED_LEAVES && !leaves.iter().any(is_visible) {
                    continue;
                }
            }
            if !packet.has_room_for(MAX_UPDATE_BYTES) {
                return false;
            }
            self.write_update(entity, dialect, tracked(entities, entity), packet);
        }
        true
    }

    fn write_update(
        &self,
        entity: Entity,
        dialect: &Dialect,
        tracked: &Tracked,
        packet: &mut PacketWriter,
    ) {
        let effects = truncate(self.get(entity, EFFECTS)) & dialect.known_effects;
        let (alpha, scale) = (
            self.sent_alpha(entity, dialect),
            self.scale(entity, dialect.scale),
        );
        if alpha == Alpha::INVISIBLE && effects == 0 {
            return;
        }
        let (old, number) = (&tracked.baseline, entity.0 as i32);
        let extended = packet.protocol != Protocol::NetQuake;
        let changed = |key, old: i32| {
            (
                self.get(entity, key) != old as f32,
                truncate(self.get(entity, key)),
            )
        };
        let (model, frame) = (changed(MODEL_INDEX, old.model), changed(FRAME, old.frame));
        let byte = |(present, value): (bool, i32)| (present, Item::Byte(value));
        let high = |(present, value): (bool, i32)| {
            byte((extended && present && is_large(value), value >> 8))
        };
        let (origin, angles) = (self.get(entity, ORIGIN), self.get(entity, ANGLES));
        let place = |axis: usize| {
            let moved = f64::from(origin[axis] - old.origin[axis]).abs() > 0.1;
            (
                update::ORIGIN[axis],
                (moved, Item::Coordinate(origin[axis])),
            )
        };
        let turn = |axis: usize| {
            (
                update::ANGLES[axis],
                (angles[axis] != old.angles[axis], Item::Angle(angles[axis])),
            )
        };
        let interval = round((f64::from(self.get(entity, NEXT_THINK)) - self.level.time) * 255.0);
        let parts = [
            (update::MODEL, byte(model)),
            (update::FRAME, byte(frame)),
            (update::COLOR_MAP, byte(changed(COLOR_MAP, old.color_map))),
            (update::SKIN, byte(changed(SKIN, old.skin))),
            (update::EFFECTS, byte((effects != 0, effects))),
            place(0),
            turn(0),
            place(1),
            turn(1),
            place(2),
            turn(2),
            (
                update::ALPHA,
                byte((extended && alpha != old.alpha, alpha.0.into())),
            ),
            (
                update::SCALE,
                byte((
                    extended && scale != old.scale,
                    scale.unwrap_or(USUAL_SCALE).into(),
                )),
            ),
            (update::LARGE_FRAME, high(frame)),
            (update::LARGE_MODEL, high(model)),
            (
                update::INTERVAL,
                byte((extended && tracked.sends_interval, interval)),
            ),
        ];
        let mut bits = update::SIGNAL
            | bit_if(self.get(entity, MOVE_TYPE) == MoveType::STEP, update::STEP)
            | bit_if(is_large(number), update::LARGE_ENTITY)
            | bits_of(&parts);
        bits |= bit_if(bits >> 8 != 0, update::SECOND_BYTE);
        packet.put_bits(bits, bits & update::SECOND_BYTE != 0);
        packet.put(&[sized(number)]);
        packet.put_present(&parts);
    }

    pub(super) fn sent_alpha(&self, entity: Entity, dialect: &Dialect) -> Alpha {
        let from_field = |field| Alpha::new(self.level.vm.entities().get(entity, field));
        dialect
            .alpha
            .map_or(self.level.slots.alpha(entity), from_field)
    }

    /// In sixteenths, unless it is the usual one.
    fn scale(&self, entity: Entity, field: Option<Field<f32>>) -> Option<u8> {
        let scale = self.level.vm.entities().get(entity, field?);
        Some(truncate(scale * 16.0) as u8).filter(|&sent| scale != 0.0 && sent != USUAL_SCALE)
    }

    /// As much of how an entity looks as the protocol can put in a baseline.
    fn appearance(&self, entity: Entity, model: i32, dialect: Option<&Dialect>) -> Appearance {
        let protocol = self.level.messages.protocol;
        let [frame, color_map, skin] =
            [FRAME, COLOR_MAP, SKIN].map(|key| truncate(self.get(entity, key)));
        let scale = dialect.and_then(|dialect| dialect.scale);
        Appearance {
            origin: self.get(entity, ORIGIN),
            angles: self.get(entity, ANGLES),
            model,
            frame,
            color_map,
            skin,
            alpha: if protocol == Protocol::NetQuake {
                Alpha::DEFAULT
            } else {
                self.level.slots.alpha(entity)
            },
            scale: self.scale(entity, scale.filter(|_| protocol == Protocol::Rmq)),
        }
    }
}

/// A part that a message may have: its bit, whether it is there, and its value.
pub(super) type Optional = (i32, (bool, Item<'static>));

pub(super) fn bits_of(parts: &[Optional]) -> i32 {
    parts
        .iter()
        .fold(0, |bits, &(bit, (present, _))| bits | bit_if(present, bit))
}

impl PacketWriter {
    /// Writes one or two bytes of bits, and as many more as they need.
    pub(super) fn put_bits(&mut self, bits: i32, has_second_byte: bool) {
        let (third, fourth) = (bits >> 16 != 0, bits >> 24 != 0);
        let bits = bits | bit_if(third, THIRD_BYTE) | bit_if(fourth, FOURTH_BYTE);
        let count = 1 + usize::from(has_second_byte) + usize::from(third) + usize::from(fourth);
        self.bytes.extend(&bits.to_le_bytes()[..count]);
    }

    pub(super) fn put_present(&mut self, parts: &[Optional]) {
        for (_, (_, item)) in parts.iter().filter(|(_, (present, _))| *present) {
            self.put(&[*item]);
        }
    }
}
