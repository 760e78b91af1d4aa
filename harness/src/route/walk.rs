//! A way on foot to an entity or a place, from a world in the middle of a run.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::ORIGIN;
use qcvm_world::{Command, World};

use super::archive::Trail;
use super::level::Goal;
use super::parallel::search;
use super::player::Destination;
use super::space::{Bounds, length};
use super::start::Start;
use crate::error::Result;
use crate::run::{InputLine, Runner, Script};

const BUDGET: u64 = 600_000;

/// The input of a walk, which ends with every key released.
pub(crate) struct Walk {
    pub(crate) script: Script,
    pub(crate) last_tick: u64,
    /// Where the player then is.
    pub(crate) end: Vec3,
}

/// Gives the walk, or else the place nearest to the destination that the player got to.
pub(crate) fn find_walk(
    world: &World,
    player: Entity,
    destination: Destination,
) -> Result<std::result::Result<Walk, Vec3>> {
    let mut copy = world.clone();
    let [forward, side, up] = [0.0; 3];
    let releases = vec![
        Command::Move { forward, side, up },
        Command::Jump(false),
        Command::Attack(false),
    ];
    let mut start = Start::new(copy.clone(), player, destination, releases.clone());
    let (goal, place) = match destination {
        Destination::Entity(entity) => (Goal::Touch(entity), Bounds::of(world, entity).centre()),
        Destination::Place(place) => (Goal::place(place), place),
        Destination::NextLevel | Destination::Everywhere => (Goal::Wait, Vec3::ZERO),
    };
    start.wanted = vec![goal];
    let exits = start.exits().into_iter();
    start.shunned = exits.filter(|&exit| goal != Goal::Touch(exit)).collect();
    let conclusion = search(&start, BUDGET, 1)?;
    let Some(Trail {
        mut script, ticks, ..
    }) = conclusion.route
    else {
        let places = conclusion.findings.places.into_values();
        let nearest = places.min_by_key(|&it| length(it - place) as u32);
        return Ok(Err(nearest.unwrap_or(place)));
    };
    let (tick, player) = (ticks + 1, player.index());
    let line = |command| InputLine {
        tick,
        player,
        command,
    };
    script.lines.extend(releases.into_iter().map(line));
    // If the game fails here, it does so again in the session, which can show where.
    _ = Runner::new("", tick)
        .input(&mut script.input())
        .run(&mut copy);
    Ok(Ok(Walk {
        end: copy.get(start.body.entity, ORIGIN),
        script,
        last_tick: tick,
    }))
}
