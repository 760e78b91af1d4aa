//! Searching for the end of a level, and checking the route by playing it from the start.

use qcvm_vm::Entity;
use qcvm_world::field::ORIGIN;
use qcvm_world::{Command, Event, EventKinds, text};

use super::answer::{Answer, End};
use super::level::Goal;
use super::obstacle::find_obstacle;
use super::parallel::search;
use super::player::{Destination, is_frozen};
use super::space::length;
use super::start::Start;
use super::story::Describer;
use crate::error::{Error, Result};
use crate::run::{Runner, Setup};

/// With no more threads than this in the pool, all their searches fit in 1 GB.
pub const MAX_THREADS: usize = 8;
const DEFAULT_BUDGET: u64 = 4_000_000;
/// The search for secrets has no end of its own, so it gets only a part of the budget.
const PARTS_OF_THE_BUDGET_FOR_SECRETS: u64 = 3;
const PLAYER: Entity = Entity(1);
const STRIDE: f32 = 32.0;
/// A level that has been left gives way to the next within this many ticks.
const TICKS_TO_LOAD: u64 = 4;

/// What to search for, and for how long.
#[derive(Clone, Copy, Debug, Default)]
pub struct SolveOptions {
    /// The most ticks to search for, or else four million. Finding paths counts as ticks too.
    pub budget: Option<u64>,
    /// Whether to go on to the secrets and the monsters.
    pub secrets: bool,
}

/// Searches the set-up's first map as its first player, in god mode, on the current thread pool.
pub fn solve(setup: &Setup, options: &SolveOptions) -> Result<Answer> {
    let mut world = setup.world();
    world.start(setup.map())?;
    if !world.is_present(PLAYER) {
        return Err(Error::Usage(
            "a route needs a player; give --players 1".into(),
        ));
    }
    let mut start = Start::new(world, PLAYER, Destination::NextLevel, vec![Command::God]);
    let exits = start.exits();
    let goals = start.level.first_goals.iter().copied();
    let is_exit = |goal: &Goal| goal.entity().is_some_and(|it| exits.contains(&it));
    start.wanted = goals.filter(is_exit).collect();

    let (budget, threads) = (
        options.budget.unwrap_or(DEFAULT_BUDGET),
        rayon::current_num_threads(),
    );
    let conclusion = search(&start, budget, threads)?;
    let (mut findings, is_found) = (conclusion.findings, conclusion.route.is_some());
    let trail = conclusion
        .route
        .unwrap_or_else(|| findings.furthest.1.clone());
    if options.secrets && start.ending.is_none() {
        (start.destination, start.wanted) = (Destination::Everywhere, Vec::new());
        start.shunned = exits;
        (start.controls).extend(start.logic.secrets().chain(start.logic.monsters()));
        let budget = budget.div_ceil(PARTS_OF_THE_BUDGET_FOR_SECRETS);
        findings.merge(search(&start, budget, threads)?.findings);
    }

    let describer = Describer {
        start: &start,
        findings: &findings,
    };
    let mut answer = Answer {
        map: text::name(setup.map().as_bytes()),
        story: describer.story(&trail),
        script: trail.script,
        ticks: trail.ticks,
        searched: conclusion.work,
        error: findings.error.clone(),
        secrets: options.secrets.then(|| describer.secrets()),
        monsters: options.secrets.then(|| describer.monsters()),
        ground: findings.places.values().map(|it| it.to_array()).collect(),
        ..Answer::default()
    };
    replay(setup, &mut answer, is_found)?;
    if !is_found {
        answer.obstacle = find_obstacle(&describer);
        answer.unreached = describer.unreached();
    }
    Ok(answer)
}

/// Plays an answer in a new world, as `qcvm run` would, and learns its path and its end.
fn replay(setup: &Setup, answer: &mut Answer, is_route: bool) -> Result {
    let (mut world, mut input) = (setup.world(), answer.script.input());
    world.keep_events(EventKinds::STORY);
    let (mut path, mut has_left, mut next) = (Vec::new(), false, None);
    let runner = Runner::new(
        setup.map(),
        answer.ticks + u64::from(is_route) * TICKS_TO_LOAD,
    );
    let played = runner
        .input(&mut input)
        .run_until(&mut world, |world, played| {
            for event in played.events {
                match event {
                    Event::LevelEnd { .. } => has_left = true,
                    Event::Level(map) if has_left => next = Some(text::name(map.as_bytes())),
                    _ => {}
                }
            }
            if !has_left && played.error.is_none() && !is_frozen(world, PLAYER) {
                let place = world.get(PLAYER, ORIGIN);
                path.extend(
                    path.last()
                        .is_none_or(|&last| length(place - last) > STRIDE)
                        .then_some(place),
                );
            }
            next.is_some()
        });
    answer.end = match (played, next) {
        _ if !is_route => End::NotFound,
        (Err(error), _) if has_left => End::BrokenExit {
            error: error.to_string(),
        },
        (Err(error), _) => return Err(error),
        (Ok(()), Some(map)) => End::NextLevel { map },
        (Ok(()), None) if !has_left && is_frozen(&world, PLAYER) => End::Finale,
        (Ok(()), None) => End::BrokenExit {
            error: "played again from the start, the route leads to no level".into(),
        },
    };
    answer.ticks = world.current_tick().max(answer.ticks);
    answer.path = path.iter().map(|place| place.to_array()).collect();
    Ok(())
}
