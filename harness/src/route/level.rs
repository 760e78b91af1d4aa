//! What there is to do in a level, and what has been done. No class is known by name.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Field, Function, Type, Vec3};
use qcvm_world::field::*;
use qcvm_world::{Flags, MoveType, Solid, World};

use super::ground::fingerprint;
use super::space::{Bounds, whole};

/// An item of which a level has no more than this may be a key. The others are supplies.
const MOST_OF_A_RARE_ITEM: usize = 4;
/// A mover that is this near to the player may be worth waiting for.
const NEAR_MOVER: f32 = 384.0;
/// A mover that will think within this many seconds is only pausing.
const PAUSE_SECONDS: f32 = 1.05;

/// Something for a player to try.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub(super) enum Goal {
    Touch(Entity),
    Shoot(Entity),
    /// Stand on a mover.
    Ride(Entity),
    /// Go to a point, in whole units.
    Place([i32; 3]),
    Wait,
}

impl Goal {
    pub(super) fn entity(self) -> Option<Entity> {
        match self {
            Self::Touch(entity) | Self::Shoot(entity) | Self::Ride(entity) => Some(entity),
            Self::Place(_) | Self::Wait => None,
        }
    }

    pub(super) fn place(point: Vec3) -> Self {
        Self::Place(whole(point))
    }
}

/// A change that lasts, and so counts as progress.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Change {
    Used(Entity),
    Moved(Entity),
    /// It was taken, killed or switched off.
    Spent(Entity),
    /// Something that no weapon can hurt has this much health.
    Health(Entity, i32),
    /// The player has had this bit of `items`.
    Item(u8),
}

impl Change {
    /// Whether it may make a goal that did nothing do something.
    pub(super) fn bears_on(self, goal: Goal) -> bool {
        match self {
            Self::Item(_) => matches!(goal, Goal::Touch(_)),
            Self::Used(it) | Self::Moved(it) | Self::Spent(it) | Self::Health(it, _) => {
                goal.entity() == Some(it)
            }
        }
    }
}

/// An entity as it was when the search began.
#[derive(Clone, Copy, Debug)]
struct Original {
    entity: Entity,
    serial_number: u32,
    origin: Vec3,
    bounds: Bounds,
    health: f32,
    is_goal: bool,
}

#[derive(Debug)]
pub(super) struct Level {
    /// In order of number.
    originals: Vec<Original>,
    movers: Vec<Original>,
    pub(super) first_goals: BTreeSet<Goal>,
    counts: BTreeMap<Vec<u8>, usize>,
    /// The names of the entities that can be used.
    names: BTreeSet<Vec<u8>>,
    /// Mods add `target2`, `deathtarget` and the like.
    target_fields: Vec<u32>,
}

pub(super) fn can_be_hurt(world: &World, entity: Entity) -> bool {
    world.is_in_use(entity)
        && world.get(entity, TAKE_DAMAGE) != 0.0
        && world.get(entity, HEALTH) > 0.0
}

pub(super) fn is_solid(world: &World, entity: Entity) -> bool {
    ![Solid::NOT, Solid::TRIGGER].contains(&world.get(entity, SOLID))
}

pub(super) fn is_monster(world: &World, entity: Entity) -> bool {
    world.get(entity, FLAGS).contains(Flags::MONSTER)
}

pub(super) fn is_moving(world: &World, entity: Entity) -> bool {
    world.is_in_use(entity)
        && world.get(entity, MOVE_TYPE) == MoveType::PUSH
        && world.get(entity, VELOCITY) != Vec3::ZERO
}

/// The velocity of the mover that a player stands on, if it is on its way or will go on.
pub(super) fn ride(world: &World, player: Entity) -> Option<Vec3> {
    let (flags, floor) = (world.get(player, FLAGS), world.get(player, GROUND_ENTITY));
    let is_mover = || world.is_in_use(floor) && world.get(floor, MOVE_TYPE) == MoveType::PUSH;
    (flags.contains(Flags::ON_GROUND) && is_mover() && will_move(world, floor))
        .then(|| world.get(floor, VELOCITY))
}

/// Whether a mover is on its way, or is about to go on.
pub(super) fn is_busy(world: &World, entity: Entity) -> bool {
    let pause = || world.get(entity, NEXT_THINK) - world.get(entity, LOCAL_TIME);
    is_moving(world, entity) || world.is_in_use(entity) && pause() > 0.0 && pause() < PAUSE_SECONDS
}

/// Whether a mover is on its way, or has set a time at which to go on.
pub(super) fn will_move(world: &World, entity: Entity) -> bool {
    world.get(entity, NEXT_THINK) > world.get(entity, LOCAL_TIME)
}

fn text_in(world: &World, entity: Entity, offset: u32) -> &[u8] {
    let string = world.vm().entities().get(entity, Field::at(offset));
    world.text(string).unwrap_or_default()
}

fn others(world: &World) -> impl Iterator<Item = Entity> {
    world.entities_after(Entity(world.settings().slot_count() as u32))
}

impl Level {
    pub(super) fn of(world: &World) -> Self {
        let fields = world.game().program().fields().iter();
        let (name_fields, target_fields): (Vec<_>, Vec<_>) = fields
            .filter(|field| field.kind == Type::String && field.name.contains("target"))
            .partition(|field| field.name.starts_with("targetname"));
        let mut level = Self {
            originals: Vec::new(),
            movers: Vec::new(),
            first_goals: BTreeSet::new(),
            counts: BTreeMap::new(),
            names: BTreeSet::new(),
            target_fields: target_fields.iter().map(|field| field.offset).collect(),
        };
        for entity in others(world) {
            *level
                .counts
                .entry(world.classname(entity).into())
                .or_default() += 1;
            if world.get(entity, USE) != Function::NULL {
                let names = (name_fields.iter()).map(|field| text_in(world, entity, field.offset));
                level
                    .names
                    .extend(names.filter(|name| !name.is_empty()).map(Vec::from));
            }
        }
        for entity in others(world) {
            let original = Original {
                entity,
                serial_number: world.serial_number(entity),
                origin: world.get(entity, ORIGIN),
                bounds: Bounds::of(world, entity),
                health: world.get(entity, HEALTH),
                is_goal: level.matters(world, entity),
            };
            level.originals.push(original);
            if world.get(entity, MOVE_TYPE) == MoveType::PUSH {
                level.movers.push(original);
            }
        }
        level.first_goals = level
            .goals(world)
            .into_iter()
            .map(|(goal, _)| goal)
            .collect();
        level
    }

    /// Whether taking or killing an entity may open the way. Supplies and most monsters cannot.
    fn matters(&self, world: &World, entity: Entity) -> bool {
        let (classname, flags) = (world.classname(entity), world.get(entity, FLAGS));
        let is_rare = || {
            let count = self.counts.get(classname).copied().unwrap_or_default();
            !classname.is_empty() && count <= MOST_OF_A_RARE_ITEM
        };
        !flags.intersects(Flags::MONSTER | Flags::ITEM)
            || flags.contains(Flags::ITEM) && is_rare()
            || self.has_target(world, entity)
    }

    pub(super) fn has_target(&self, world: &World, entity: Entity) -> bool {
        let fires = |&offset: &u32| self.names.contains(text_in(world, entity, offset));
        world.is_in_use(entity) && self.target_fields.iter().any(fires)
    }

    /// All that the player could try now, each with whether it [matters](Self::matters).
    pub(super) fn goals(&self, world: &World) -> Vec<(Goal, bool)> {
        let mut goals = Vec::new();
        for entity in others(world) {
            let solid = world.get(entity, SOLID);
            if solid == Solid::NOT {
                continue;
            }
            let has = |key| world.get(entity, key) != Function::NULL;
            let is_fixed = !is_monster(world, entity) && world.get(entity, VELOCITY) == Vec3::ZERO;
            let kinds = [
                (has(TOUCH) && is_fixed).then_some(Goal::Touch(entity)),
                can_be_hurt(world, entity).then_some(Goal::Shoot(entity)),
                (solid == Solid::BRUSH && has(BLOCKED)).then_some(Goal::Ride(entity)),
            ];
            let kinds = kinds.into_iter().flatten();
            goals.extend(kinds.map(|goal| (goal, self.matters(world, entity))));
        }
        goals
    }

    /// Whether an entity was one to touch at first. A button that must be shot is not.
    pub(super) fn is_touchable(&self, entity: Entity) -> bool {
        self.first_goals.contains(&Goal::Touch(entity))
    }

    pub(super) fn movers(&self) -> impl Iterator<Item = Entity> {
        self.movers.iter().map(|mover| mover.entity)
    }

    pub(super) fn has_busy_mover(&self, world: &World) -> bool {
        self.movers().any(|mover| is_busy(world, mover))
    }

    pub(super) fn moving(&self, world: &World) -> Vec<Entity> {
        self.movers().filter(|&it| is_moving(world, it)).collect()
    }

    /// The movers that have left their places, and were where a player is or are under their feet.
    pub(super) fn displaced_at(
        &self,
        world: &World,
        body: Bounds,
        floor: Option<Entity>,
    ) -> impl Iterator<Item = Entity> {
        let is_near = move |it: &&Original| it.bounds.overlaps(&body) || floor == Some(it.entity);
        let is_displaced = move |it: &&Original| {
            !self.is_original(world, it.entity)
                || !world.is_in_use(it.entity)
                || world.get(it.entity, ORIGIN) != it.origin
        };
        self.movers
            .iter()
            .filter(is_near)
            .filter(is_displaced)
            .map(|it| it.entity)
    }

    /// Whether an entity is the one that had its slot at first, or was so when it was removed.
    pub(super) fn is_original(&self, world: &World, entity: Entity) -> bool {
        let place = self.originals.binary_search_by_key(&entity, |it| it.entity);
        place.is_ok_and(|place| self.originals[place].serial_number == world.serial_number(entity))
    }

    /// How the level and the player differ from the first moment.
    pub(super) fn changes(&self, world: &World, player: Entity) -> Vec<Change> {
        let items = world.get(player, ITEMS) as u32;
        let held = (0..32).filter(|bit| items >> bit & 1 != 0);
        let mut changes = Vec::from_iter(held.map(Change::Item));
        for original in &self.originals {
            let entity = original.entity;
            if !world.is_in_use(entity) || world.serial_number(entity) != original.serial_number {
                changes.extend(original.is_goal.then_some(Change::Spent(entity)));
                continue;
            }
            let (health, is_there) = (
                world.get(entity, HEALTH),
                world.get(entity, SOLID) != Solid::NOT,
            );
            let is_dead = health <= 0.0 && original.health > 0.0;
            let is_taken = !is_there && world.get(entity, FLAGS).contains(Flags::ITEM);
            if original.is_goal && (is_dead || is_taken) {
                changes.push(Change::Spent(entity));
            } else if health > 0.0 && health != original.health && !can_be_hurt(world, entity) {
                changes.extend(
                    original
                        .is_goal
                        .then_some(Change::Health(entity, health as i32)),
                );
            }
        }
        changes
    }

    /// A number for where the movers rest, and where those near a point are on their way.
    pub(super) fn arrangement(&self, world: &World, point: Vec3) -> u64 {
        let place = |mover: &Original| {
            let entity = Some(mover.entity).filter(|&entity| world.is_in_use(entity))?;
            let shift = world.get(entity, ORIGIN) - mover.origin;
            let is_far = || Bounds::of(world, entity).distance(point) > NEAR_MOVER;
            let place = whole(shift / 48.0).map(i32::cast_unsigned);
            (shift != Vec3::ZERO && !(is_moving(world, entity) && is_far()))
                .then(|| fingerprint(entity.0, place))
        };
        self.movers
            .iter()
            .filter_map(place)
            .fold(0, |all, one| all ^ one)
    }

    pub(super) fn has_busy_mover_near(&self, world: &World, point: Vec3) -> bool {
        let is_near = |entity| Bounds::of(world, entity).distance(point) < NEAR_MOVER;
        (self.movers()).any(|entity| is_busy(world, entity) && is_near(entity))
    }
}
