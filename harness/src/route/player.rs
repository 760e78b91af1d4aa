//! A player's controls, played a tick at a time and written down.

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Function, Vec3};
use qcvm_world::field::*;
use qcvm_world::global::FOUND_SECRETS;
use qcvm_world::{Command, Event, Flags, MoveType, Solid, World};

use super::level::{Change, Level, is_moving};
use super::moves::Body;
use super::plan::AT_PLACE;
use super::space::{Bounds, cell_of, direction, flat, length, view_along, whole};
use crate::check::logic::FINALE_MESSAGE;
use crate::run::{InputLine, play_tick};

/// A player who is this far from where their velocity would have put them has been teleported.
const TELEPORT_DISTANCE: f32 = 48.0;
/// The view turns only by this many degrees or more, which keeps an input file short.
const SMALLEST_TURN: f32 = 6.0;
/// Likewise, movement keys are multiples of this.
const KEY_STEP: f32 = 40.0;
const FULL_KEY: f32 = 400.0;
const RESTING_SPEED: f32 = 40.0;
/// Movers are looked at once in this many ticks.
const TICKS_BY_LOOK: u64 = 4;

/// Where a search is trying to get to.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Destination {
    NextLevel,
    Entity(Entity),
    Place(Vec3),
    /// The search goes on until it finds nothing new.
    Everywhere,
}

/// Why a player cannot play on.
#[derive(Debug)]
pub(super) enum Ending {
    Arrived,
    /// The level ended, which was not the aim.
    Left,
    Died,
    Failed(qcvm_world::Error),
}

pub(super) type Played<T = ()> = Result<T, Ending>;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(super) struct Controls {
    /// Pitch and yaw, or nothing to leave the view as it is.
    pub(super) view: Option<[f32; 2]>,
    /// The velocity that the movement keys ask for, along the level's axes.
    pub(super) wish: Vec3,
    pub(super) jump: bool,
    pub(super) attack: bool,
    pub(super) impulse: Option<u8>,
}

/// Something that a player did to an entity.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Deed {
    pub(super) tick: u64,
    pub(super) entity: Entity,
    pub(super) act: Act,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Act {
    Touched,
    Shot,
    /// The entity teleported the player to this place.
    CarriedTo(Vec3),
}

/// What happened to a player, besides what the world now shows.
#[derive(Debug, Default)]
pub(super) struct Record {
    pub(super) lines: Vec<InputLine>,
    pub(super) touched: BTreeSet<Entity>,
    /// What the player had a clear shot at.
    pub(super) faced: BTreeSet<Entity>,
    pub(super) deeds: Vec<Deed>,
    /// What was touched or used in the ticks in which the game counted a secret.
    pub(super) secrets: BTreeSet<Entity>,
    /// The movers that the player stood on, or went where they had been.
    pub(super) relied_on: BTreeSet<Entity>,
    /// What was used, and what started to move.
    pub(super) changes: BTreeSet<Change>,
    /// The last tick in which something was used, or was seen to start moving.
    pub(super) last_stir: u64,
    /// The triggers that teleported or threw the player.
    pub(super) carriers: BTreeSet<Entity>,
    /// Where the player was on entering each cell, in order.
    pub(super) places: Vec<Vec3>,
}

/// A player, whose keys are all released at first.
pub(super) struct Player<'a> {
    pub(super) world: &'a mut World,
    pub(super) body: &'a Body,
    pub(super) level: &'a Level,
    destination: Destination,
    keys: Vec3,
    held: Controls,
    has_seen_finale: bool,
    moving: Vec<Entity>,
    pub(super) record: Record,
}

/// Whether the game has taken the controls, for an intermission or a cut scene.
pub(super) fn is_frozen(world: &World, player: Entity) -> bool {
    world.get(player, MOVE_TYPE) == MoveType::NONE
}

impl<'a> Player<'a> {
    pub(super) fn new(
        world: &'a mut World,
        body: &'a Body,
        level: &'a Level,
        destination: Destination,
    ) -> Self {
        Self {
            moving: level.moving(world),
            world,
            body,
            level,
            destination,
            keys: Vec3::ZERO,
            held: Controls::default(),
            has_seen_finale: false,
            record: Record::default(),
        }
    }

    pub(super) fn position(&self) -> Vec3 {
        self.world.get(self.body.entity, ORIGIN)
    }

    pub(super) fn velocity(&self) -> Vec3 {
        self.world.get(self.body.entity, VELOCITY)
    }

    /// What the player stands on, if anything.
    pub(super) fn floor(&self) -> Option<Entity> {
        let flags = self.world.get(self.body.entity, FLAGS);
        let floor = self.world.get(self.body.entity, GROUND_ENTITY);
        flags.contains(Flags::ON_GROUND).then_some(floor)
    }

    pub(super) fn is_riding(&self) -> bool {
        self.floor()
            .is_some_and(|floor| is_moving(self.world, floor))
    }

    pub(super) fn is_swimming(&self) -> bool {
        self.world.get(self.body.entity, WATER_LEVEL) >= 2.0
    }

    pub(super) fn is_supported(&self) -> bool {
        self.floor().is_some() || self.is_swimming()
    }

    pub(super) fn is_frozen(&self) -> bool {
        is_frozen(self.world, self.body.entity)
    }

    /// How many ticks there are in some seconds, and at least one.
    pub(super) fn ticks(&self, seconds: f32) -> u64 {
        ((f64::from(seconds) * self.world.settings().rate) as u64).max(1)
    }

    /// Controls that bring the player's velocity to a wanted one.
    pub(super) fn steer(&self, wanted: Vec3) -> Controls {
        let lacking = wanted - self.velocity();
        let wish = match self.floor() {
            _ if self.is_swimming() => wanted + lacking,
            Some(_) => flat(wanted + lacking * 2.0),
            // In the air the keys can take speed away, but add very little.
            None => flat(lacking) * 7.0,
        };
        let view = (length(flat(wanted)) > 1.0).then(|| view_along(flat(wanted), 1.0));
        let is_small_turn = |[_, yaw]: [f32; 2]| {
            let turned = |held: f32| ((yaw - held + 540.0) % 360.0 - 180.0).abs();
            (self.held.view)
                .is_some_and(|[pitch, held]| pitch == 0.0 && turned(held) < SMALLEST_TURN)
        };
        Controls {
            view: view.filter(|&view| !is_small_turn(view)),
            wish,
            ..Controls::default()
        }
    }

    /// The commands that take the controls from where they are to these.
    fn commands(&mut self, controls: Controls) -> Vec<Command> {
        let mut commands = Vec::new();
        if let Some([pitch, yaw]) = controls.view.filter(|&view| self.held.view != Some(view)) {
            commands.push(Command::Look {
                pitch,
                yaw,
                roll: 0.0,
            });
            self.held.view = controls.view;
        }
        let [_, yaw] =
            (self.held.view).unwrap_or_else(|| [0.0, self.world.get(self.body.entity, ANGLES).y]);
        let axes = self.world.axes(Vec3::new(0.0, yaw, 0.0));
        let wish = direction(controls.wish) * length(controls.wish).min(FULL_KEY);
        let keys = Vec3::new(wish.dot(axes.forward), wish.dot(axes.right), wish.z);
        let keys = Vec3::from(whole(keys / KEY_STEP).map(|steps| steps as f32 * KEY_STEP));
        if std::mem::replace(&mut self.keys, keys) != keys {
            let [forward, side, up] = keys.to_array();
            commands.push(Command::Move { forward, side, up });
        }
        if std::mem::replace(&mut self.held.jump, controls.jump) != controls.jump {
            commands.push(Command::Jump(controls.jump));
        }
        if std::mem::replace(&mut self.held.attack, controls.attack) != controls.attack {
            commands.push(Command::Attack(controls.attack));
        }
        commands.extend(controls.impulse.map(|it| Command::Impulse(it.into())));
        commands
    }

    pub(super) fn tick(&mut self, controls: Controls) -> Played {
        let commands = self.commands(controls);
        self.play(commands)
    }

    /// Plays a tick with these commands, which must leave the controls as they are.
    pub(super) fn play(&mut self, commands: Vec<Command>) -> Played {
        let (own, tick) = (self.body.entity, self.world.current_tick() + 1);
        let commands = Vec::from_iter(commands.into_iter().map(|it| (own.index(), it)));
        let expected = self.position() + self.velocity() / self.world.settings().rate as f32;
        let secrets = self.world.global(FOUND_SECRETS);
        let outcome = play_tick(self.world, "", &commands);
        let line = |(player, command)| InputLine {
            tick,
            player,
            command,
        };
        self.record.lines.extend(commands.into_iter().map(line));
        outcome.map_err(Ending::Failed)?;

        let position = self.position();
        let is_carried = length(position - expected) > TELEPORT_DISTANCE;
        let (mut has_left, is_secret) = (false, self.world.global(FOUND_SECRETS) > secrets);
        for event in self.world.take_events() {
            match event {
                Event::Touch { entity, other } if other == own => {
                    if is_carried && self.is_carrier(entity, expected) {
                        self.record.carriers.insert(entity);
                        self.note(entity, Act::CarriedTo(position));
                    } else if !self.record.touched.contains(&entity) {
                        self.note(entity, Act::Touched);
                    }
                    self.record.touched.insert(entity);
                    self.record.secrets.extend(is_secret.then_some(entity));
                }
                Event::Use { entity, .. } if self.level.is_original(self.world, entity) => {
                    self.record.changes.insert(Change::Used(entity));
                    self.record.last_stir = tick;
                    self.record.secrets.extend(is_secret.then_some(entity));
                }
                Event::Message(text) if self.is_frozen() => {
                    self.has_seen_finale |= text == FINALE_MESSAGE
                }
                Event::LevelEnd { .. } => has_left = true,
                _ => {}
            }
        }
        // The game turns the view of a player whom it moves.
        self.held.view.take_if(|_| is_carried);
        if self.record.places.last().map(|&last| cell_of(last)) != Some(cell_of(position)) {
            self.record.places.push(position);
        }
        if tick % TICKS_BY_LOOK == 0 {
            self.look_at_movers();
        }
        match self.destination {
            _ if self.world.get(own, HEALTH) <= 0.0 => Err(Ending::Died),
            Destination::NextLevel if has_left => Err(Ending::Arrived),
            _ if has_left || self.world.has_ended() => Err(Ending::Left),
            _ if self.has_arrived() => Err(Ending::Arrived),
            _ => Ok(()),
        }
    }

    pub(super) fn look_at_movers(&mut self) {
        let moving = self.level.moving(self.world);
        for &mover in moving.iter().filter(|mover| !self.moving.contains(mover)) {
            self.record.changes.insert(Change::Moved(mover));
            self.record.last_stir = self.world.current_tick();
        }
        self.moving = moving;
        let (body, floor) = (Bounds::of(self.world, self.body.entity), self.floor());
        (self.record.relied_on).extend(self.level.displaced_at(self.world, body, floor));
    }

    /// What it means that the game never gave the controls back.
    pub(super) fn ending_when_held(&self) -> Ending {
        match self.destination == Destination::NextLevel && self.has_seen_finale {
            true => Ending::Arrived,
            false => Ending::Left,
        }
    }

    /// Whether an entity is a trigger at the place that the player has just been taken from.
    fn is_carrier(&self, entity: Entity, place: Vec3) -> bool {
        let distance = || {
            Bounds::of(self.world, entity)
                .touched_by(self.body.bounds)
                .distance(place)
        };
        self.world.is_in_use(entity)
            && self.world.get(entity, SOLID) == Solid::TRIGGER
            && distance() < 16.0
    }

    pub(super) fn note(&mut self, entity: Entity, act: Act) {
        let tick = self.world.current_tick();
        if self.level.is_original(self.world, entity) {
            self.record.deeds.push(Deed { tick, entity, act });
        }
    }

    pub(super) fn has_arrived(&self) -> bool {
        let position = self.position();
        match self.destination {
            Destination::Entity(entity) => {
                let touches = || Bounds::of(self.world, entity).touched_by(self.body.bounds);
                let is_untouchable = || {
                    self.world.get(entity, TOUCH) == Function::NULL
                        || self.world.get(entity, SOLID) == Solid::NOT
                };
                self.record.touched.contains(&entity)
                    || self.world.is_in_use(entity)
                        && is_untouchable()
                        && touches().distance(position) < 2.0
            }
            Destination::Place(place) => {
                self.is_supported()
                    && length(self.velocity()) < RESTING_SPEED
                    && (position - place).abs().cmple(AT_PLACE).all()
            }
            Destination::NextLevel | Destination::Everywhere => false,
        }
    }
}
