//! The moment that a search begins at, and what holds for the whole of it.

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Vec3};
use qcvm_world::field::{GRAVITY, MAXS, MINS};
use qcvm_world::{Command, EventKinds, World};

use super::level::{Goal, Level, will_move};
use super::moves::Body;
use super::player::{Controls, Destination, Ending, Player, Record};
use super::prices::Promise;
use super::space::Bounds;
use crate::check::logic::Logic;

/// Games put off placing their items and monsters until about this time on a level's clock.
const SETTLED_TIME: f64 = 2.5;
/// Stands in where the player is not on a floor, and so cannot try a jump.
const USUAL_JUMP_SPEED: f32 = 270.0;

#[derive(Debug)]
pub(super) struct Start {
    /// With the player at rest and every key released.
    pub(super) world: World,
    /// What brought it there.
    pub(super) opening: Record,
    /// What has made the search needless, or hopeless.
    pub(super) ending: Option<Ending>,
    pub(super) body: Body,
    pub(super) level: Level,
    pub(super) destination: Destination,
    /// Goals that are thought to be the destination, and goals that would end the search.
    pub(super) wanted: Vec<Goal>,
    pub(super) shunned: Vec<Entity>,
    pub(super) logic: Logic,
    /// What trials have shown to do something. The search tries these first, and the rest later.
    pub(super) controls: BTreeSet<Entity>,
}

impl Start {
    /// The player's first tick has these commands.
    pub(super) fn new(
        mut world: World,
        entity: Entity,
        destination: Destination,
        commands: Vec<Command>,
    ) -> Self {
        let logic = Logic::learn(&world).unwrap_or_default();
        world.keep_events(EventKinds::all());
        let (mut trial, unsettled) = (world.clone(), Level::of(&world));
        let mut body = body_of(&world, entity);
        let mut player = Player::new(&mut trial, &body, &unsettled, Destination::Everywhere);
        let mut idled = player.play(commands.clone());
        for _ in 0..player.ticks((SETTLED_TIME - world.time()) as f32) {
            idled = idled.and_then(|()| player.tick(Controls::default()));
        }
        let settled = idled.is_ok().then(|| Level::of(player.world));
        let (gravity, jump_speed) = (body_of(player.world, entity).gravity, player.try_jump());
        let fall = gravity / world.settings().rate as f32;
        body.jump_speed = jump_speed.map_or(USUAL_JUMP_SPEED, |speed| speed + fall);
        body.gravity = gravity;

        let level = settled.unwrap_or(unsettled);
        let mut player = Player::new(&mut world, &body, &level, destination);
        let played = (player.play(commands)).and_then(|()| player.settle(|_| false));
        Self {
            controls: logic.controls().collect(),
            opening: player.record,
            ending: played.err(),
            logic,
            world,
            body,
            level,
            destination,
            wanted: Vec::new(),
            shunned: Vec::new(),
        }
    }

    pub(super) fn exits(&self) -> Vec<Entity> {
        self.logic.exits().map(|(exit, _)| exit).collect()
    }

    pub(super) fn promise(&self, world: &World, goal: Goal) -> Promise {
        let is_likely = match goal {
            _ if self.wanted.contains(&goal) => return Promise::Wanted,
            Goal::Ride(mover) => will_move(world, mover),
            Goal::Touch(it) | Goal::Shoot(it) => {
                self.controls.is_empty()
                    || self.controls.contains(&it)
                    || !self.level.is_original(world, it)
            }
            Goal::Place(_) | Goal::Wait => false,
        };
        if is_likely {
            Promise::Likely
        } else {
            Promise::Unlikely
        }
    }

    pub(super) fn player<'a>(&'a self, world: &'a mut World) -> Player<'a> {
        Player::new(world, &self.body, &self.level, self.destination)
    }
}

impl Player<'_> {
    /// How fast the player rises just after jumping.
    fn try_jump(&mut self) -> Option<f32> {
        self.floor()?;
        let jump = Controls {
            jump: true,
            ..Controls::default()
        };
        self.tick(jump).ok()?;
        Some(self.velocity().z).filter(|speed| (1.0..2000.0).contains(speed))
    }
}

/// A game can set any number, so each is kept to a range in which a search still ends.
fn body_of(world: &World, entity: Entity) -> Body {
    let within = |number: f32, least: f32, most: f32| least.max(number).min(most);
    let cvar = |name: &[u8]| world.cvars().value(name).unwrap_or_default();
    let scale = Some(world.get(entity, GRAVITY)).filter(|&scale| scale != 0.0);
    let corner = |key| world.get::<Vec3>(entity, key);
    Body {
        entity,
        bounds: Bounds {
            min: corner(MINS),
            max: corner(MAXS),
        },
        speed: within(cvar(b"sv_maxspeed"), 50.0, 400.0),
        jump_speed: USUAL_JUMP_SPEED,
        gravity: within(cvar(b"sv_gravity") * scale.unwrap_or(1.0), 20.0, 8000.0),
    }
}
