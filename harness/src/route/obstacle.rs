//! Guessing what kept a search from the exit.
//!
//! Each door that the player got to and never saw move is taken out of a copy of the level, to see
//! how much ground lies behind it. That world is only measured, and never played.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{ORIGIN, SOLID};
use qcvm_world::{Solid, World};

use super::answer::Remark;
use super::ground::{Ground, Next, SPACING};
use super::level::{Change, Goal};
use super::space::{Bounds, cell_of, place_in_words};
use super::story::Describer;

/// The player has got to an entity if they were this near to touching it.
const NEAR: f32 = 96.0;
const MAX_VISITS: usize = 30_000;
/// Less ground than this many spots is a closet.
const CLOSET: usize = 150;
const MAX_SUSPECTS: usize = 64;

pub(super) fn find_obstacle(describer: &Describer<'_>) -> Option<Remark> {
    let (Describer { start, findings }, logic) = (describer, &describer.start.logic);
    let exits = Vec::from_iter(logic.exits().map(|(exit, _)| exit));
    if exits.is_empty() && logic.is_known() {
        let text = "no entity was seen to end the level; it may lack a trigger_changelevel";
        return Some(Remark::new(text.into(), None));
    }
    let is_idle = |&entity: &Entity| {
        let changes = [Change::Moved(entity), Change::Spent(entity)];
        start.world.is_in_use(entity) && !changes.iter().any(|it| findings.changes.contains(it))
    };
    // The parts of one door wait for the same thing, and are taken out together.
    let mut suspects = BTreeMap::<_, (Vec<Entity>, Vec3)>::new();
    let touchable = start
        .level
        .first_goals
        .iter()
        .filter_map(|goal| match goal {
            Goal::Touch(it) if !findings.changes.contains(&Change::Used(*it)) => Some(*it),
            _ => None,
        });
    let waiting = touchable.filter(|&it| logic.teleports(it) || exits.contains(&it));
    for entity in BTreeSet::from_iter(start.level.movers().chain(waiting).filter(is_idle)) {
        if let Some((wait, (place, ..NEAR))) = logic.wait(entity).zip(nearest(describer, entity)) {
            let key = (wait.to_string(), wait.is_possible);
            suspects
                .entry(key)
                .or_insert((Vec::new(), place))
                .0
                .push(entity);
        }
    }
    let mut ground = Ground::new(start.body, Vec3::splat(SPACING * 0.5));
    let mut weigh =
        |((wait, is_possible), (parts, place)): ((String, bool), (Vec<Entity>, Vec3))| {
            let mut world = start.world.clone();
            world.set(start.body.entity, ORIGIN, place);
            let before = new_ground(describer, &world, &mut ground);
            let is_door = |&part: &Entity| world.get(part, SOLID) == Solid::BRUSH;
            let is_door = parts.iter().any(is_door);
            parts
                .iter()
                .for_each(|&part| world.set(part, SOLID, Solid::NOT));
            let opened = match is_door {
                true => new_ground(describer, &world, &mut ground).saturating_sub(before),
                false => CLOSET,
            };
            (
                opened >= CLOSET,
                !is_possible && opened > 0,
                opened,
                parts[0],
                wait,
            )
        };
    let weights = suspects.into_iter().take(MAX_SUSPECTS).map(&mut weigh);
    match weights.filter(|weight| weight.0 || weight.1).max() {
        Some((.., entity, wait)) => Some(describer.remark("", entity, &format!(": {wait}"))),
        None => {
            let approaches = exits
                .iter()
                .filter_map(|&exit| Some((exit, nearest(describer, exit)?)));
            let (exit, (place, distance)) = approaches.min_by_key(|(_, (_, it))| *it as u32)?;
            let after = match logic.wait(exit) {
                Some(wait) => format!(": {wait}"),
                None => format!(
                    "; the player came within {distance:.0} units of it, at {}",
                    place_in_words(place)
                ),
            };
            Some(describer.remark("the way to ", exit, &after))
        }
    }
}

/// The place nearest to an entity at which the player was, and how far from touching it that is.
fn nearest(describer: &Describer<'_>, entity: Entity) -> Option<(Vec3, f32)> {
    let world = Some(&describer.start.world).filter(|world| world.is_in_use(entity))?;
    let bounds = Bounds::of(world, entity).touched_by(describer.start.body.bounds);
    let places = describer.findings.places.values();
    let distances = places.map(|&place| (place, bounds.distance(place)));
    distances.min_by_key(|&(_, distance)| distance as u32)
}

/// How many of the spots around the player lie where no play has been. One at an exit counts for all.
fn new_ground(describer: &Describer<'_>, world: &World, ground: &mut Ground) -> usize {
    let exits = describer
        .start
        .logic
        .exits()
        .filter(|&(exit, _)| world.is_in_use(exit));
    let exits = Vec::from_iter(exits.map(|(exit, _)| Bounds::of(world, exit)));
    let (mut visits, mut count, mut has_exit) = (0, 0, false);
    ground.search(world, |visit| {
        let place = visit.spot.position;
        count += usize::from(!describer.findings.places.contains_key(&cell_of(place)));
        has_exit |= exits
            .iter()
            .any(|exit| exit.distance(place) < SPACING * 2.0);
        visits += 1;
        if visits < MAX_VISITS {
            Next::GoOn
        } else {
            Next::Stop
        }
    });
    count + usize::from(has_exit) * MAX_VISITS
}
