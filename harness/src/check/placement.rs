//! The rules about where things are: in the open, and above a floor.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Clipping, Flags, Map, MoveType, Solid, World, field};

use super::finding::Finding;
use super::inspector::Inspector;
use super::rule::{Rule, Severity};
use crate::excerpt;
use crate::run::Mode;
use crate::space::Bounds;

const PLAYER_BOX: (Vec3, Vec3) = (Vec3::new(-16.0, -16.0, -24.0), Vec3::new(16.0, 16.0, 32.0));
/// The engine frees a player who is stuck by trying places up to this much higher.
const HIGHEST_NUDGE: u8 = 17;
/// id's game lifts an exploding box by two units before it drops it.
const LARGEST_UNSEEN_GAP: f32 = 2.0;

/// What an entity's box is inside, if anything.
fn obstacle(world: &World, entity: Entity) -> Option<Entity> {
    let [origin, mins, maxs] =
        [field::ORIGIN, field::MINS, field::MAXS].map(|key| world.get(entity, key));
    let trace = world
        .trace(origin, mins, maxs, origin, Clipping::Everything, entity)
        .ok()?;
    trace.start_solid.then(|| trace.entity.unwrap_or_default())
}

fn is_player(world: &World, entity: Entity) -> bool {
    (1..=world.settings().slot_count()).contains(&entity.index())
}

/// Monsters are packed into closets outside the level, where they have no need to move.
fn awaits_teleport(world: &World, monster: Entity, teleports: &[Bounds]) -> bool {
    (teleports.iter()).any(|teleport| Bounds::of(world, monster).overlaps(teleport))
}

fn describe(world: &World, obstacle: Entity) -> String {
    match obstacle {
        Entity::WORLD => "a wall, floor or ceiling".into(),
        _ => format!("a {}", excerpt::name(world.classname(obstacle))),
    }
}

/// The finding for an entity that `droptofloor` has just failed to move, unless it is a monster:
/// those fall by themselves.
pub(super) fn not_dropped(world: &World, entity: Entity) -> Option<Finding> {
    if world.get(entity, field::MOVE_TYPE) == MoveType::STEP
        || world.get(entity, field::SOLID) == Solid::SLIDE_BOX
    {
        return None;
    }
    let reason = match obstacle(world, entity) {
        // Scripted players join at once, and real ones take longer than items do to settle.
        Some(obstacle) if is_player(world, obstacle) => return None,
        Some(obstacle) => format!(
            "it starts inside {}; move it clear",
            describe(world, obstacle)
        ),
        None => "there is none within 256 units below it; move it lower".into(),
    };
    let message = format!("it cannot be dropped to the floor, since {reason}");
    let mut finding = Finding::about(Rule::FellOutOfLevel, world, entity, message);
    // Until the game is seen to remove it.
    finding.severity = Severity::Warning;
    Some(finding)
}

/// Whether an entity's middle is in the open and just above a floor, as a drop would have left it.
pub(super) fn stands_on_floor(world: &World, entity: Entity) -> bool {
    let bounds = Bounds::of(world, entity);
    let middle = bounds.centre();
    let below = middle.with_z(bounds.min.z - LARGEST_UNSEEN_GAP);
    let trace = world.trace(
        middle,
        Vec3::ZERO,
        Vec3::ZERO,
        below,
        Clipping::Brushes,
        entity,
    );
    trace.is_ok_and(|trace| !trace.start_solid && trace.fraction < 1.0)
}

/// The finding for a mode that was asked for, if the map has no start for it.
pub(super) fn missing_start(map: &Map<'_>, mode: Mode) -> Option<Finding> {
    let class = match mode {
        Mode::Coop => "info_player_coop",
        Mode::Deathmatch => "info_player_deathmatch",
        Mode::Skill(_) => return None,
    };
    (!Mode::offered_by(map).contains(&mode)).then(|| {
        let message = format!(
            "the map has no {class}, so in {mode} players have no starts of their own, and may \
             land on each other; add one for each player"
        );
        let mut finding = Finding::new(Rule::MissingStart, map.name(), message);
        finding.identity.clone_from(&finding.map);
        finding
    })
}

/// The starts at which a player could not move.
pub(super) fn stuck_starts(
    world: &World,
    map: &Map<'_>,
    mode: Mode,
    inspector: &Inspector,
) -> Vec<Finding> {
    let mut findings = Vec::new();
    for (&entity, &index) in &inspector.monitor.blocks {
        if !world.is_in_use(entity) || !mode.starts_at(world.classname(entity)) {
            continue;
        }
        let blocker = |nudge: Vec3| {
            let (place, (mins, maxs)) = (world.get(entity, field::ORIGIN) + nudge, PLAYER_BOX);
            let trace = world
                .trace(place, mins, maxs, place, Clipping::Brushes, entity)
                .ok()?;
            trace.start_solid.then(|| trace.entity.unwrap_or_default())
        };
        let sideways = [-1.0, 0.0, 1.0];
        // Games lift the player by one unit.
        let mut nudges = (0..=HIGHEST_NUDGE + 1).flat_map(|z| {
            (sideways.into_iter()).flat_map(move |x| sideways.map(|y| Vec3::new(x, y, z.into())))
        });
        if let Some(obstacle) = blocker(Vec3::ZERO)
            && nudges.all(|nudge| blocker(nudge).is_some())
        {
            findings.push(stuck(
                world,
                map,
                entity,
                index,
                obstacle,
                "a player who starts here",
            ));
        }
    }
    findings
}

/// Those of these entities that are monsters and cannot move, each with what it is inside.
pub(super) fn stuck_among(
    world: &World,
    entities: impl Iterator<Item = Entity>,
) -> impl Iterator<Item = (Entity, Entity)> {
    let is_mobile = |&entity: &Entity| {
        world.is_in_use(entity)
            && world.get(entity, field::FLAGS).contains(Flags::MONSTER)
            && world.get(entity, field::MOVE_TYPE) != MoveType::NONE
            && [Solid::BOX, Solid::SLIDE_BOX].contains(&world.get(entity, field::SOLID))
    };
    let teleports = world
        .entities()
        .filter(|&entity| world.classname(entity) == b"trigger_teleport");
    let teleports: Vec<_> = teleports.map(|entity| Bounds::of(world, entity)).collect();
    entities.filter(is_mobile).filter_map(move |entity| {
        let obstacle = obstacle(world, entity).filter(|&other| {
            !is_player(world, other) && !awaits_teleport(world, entity, &teleports)
        })?;
        Some((entity, obstacle))
    })
}

/// The monsters that cannot move, once they have had time to fall into place.
pub(super) fn stuck_monsters(world: &World, map: &Map<'_>, inspector: &Inspector) -> Vec<Finding> {
    let blocks = &inspector.monitor.blocks;
    stuck_among(world, blocks.keys().copied())
        .map(|(entity, obstacle)| {
            let index = blocks[&entity];
            let mut finding = stuck(world, map, entity, index, obstacle, "the monster");
            // A move that is wholly inside a wall is not stopped, so these can drift out.
            if (world.get(entity, field::FLAGS)).intersects(Flags::FLY | Flags::SWIM) {
                finding.severity = Severity::Warning;
            }
            finding
        })
        .collect()
}

fn stuck(
    world: &World,
    map: &Map<'_>,
    entity: Entity,
    index: usize,
    obstacle: Entity,
    who: &str,
) -> Finding {
    let message = format!(
        "{who} is inside {}; move it clear",
        describe(world, obstacle)
    );
    let mut finding =
        Finding::in_block(Rule::StuckInSolid, map, &map.entities()[index], "", message);
    (finding.entity, finding.tick) = (Some(entity), Some(world.current_tick()));
    // Another entity may move away, or be removed.
    if obstacle != Entity::WORLD {
        finding.severity = Severity::Warning;
    }
    finding
}
