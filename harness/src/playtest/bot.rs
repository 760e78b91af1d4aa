//! A player that tries everything. It knows the engine's fields, and nothing of any one game.

use std::collections::BTreeSet;

use fastrand::Rng;
use qcvm_vm::{Entity, Function, Vec3};
use qcvm_world::field::{DEAD_FLAG, FLAGS, HEALTH, MOVE_TYPE, ORIGIN, SOLID, TAKE_DAMAGE, TOUCH};
use qcvm_world::{Command, Flags, MoveType, Solid, Supply, World};

use super::spots;
use crate::run::Input;
use crate::space::{Bounds, MUZZLE};

const RUNNING: f32 = 400.0;

/// Plays every player of a world: it moves, jumps, swims, fights, sends impulses, respawns, and
/// teleports to triggers, items and monsters. What it does depends only on its seed and the world.
///
/// ```
/// use qcvm_harness::playtest::Bot;
/// use qcvm_harness::{Description, Script};
///
/// let setup = Description::default().load()?;
/// let mut world = setup.world();
/// world.start(setup.map())?;
/// let (mut bot, mut input) = (Bot::new(7), String::new());
/// for tick in 1..=100 {
///     for (player, command) in bot.commands(&world) {
///         world.command(*player, command.clone())?;
///         input += &Script::line(tick, *player, command);
///     }
///     world.tick()?;
/// }
/// assert!(Script::parse(input.as_bytes(), "input", 1)?.last_tick().is_some());
/// # Ok::<(), qcvm_harness::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Bot {
    random: Rng,
    intents: Vec<Intent>,
    commands: Vec<(usize, Command)>,
    interests: Option<Interests>,
}

/// What a bot that is aimed at some code should try most.
#[derive(Clone, Debug, Default)]
pub(super) struct Interests {
    /// The classnames of the entities to touch and to fight.
    pub(super) classes: BTreeSet<Vec<u8>>,
    /// What to have these amounts of, or one more or less.
    pub(super) supplies: Vec<Supply>,
    pub(super) amounts: BTreeSet<u16>,
    pub(super) impulses: BTreeSet<u16>,
}

/// What one player is up to.
#[derive(Clone, Debug, Default)]
struct Intent {
    /// The tick in which it next thinks of something to do.
    busy_until: u64,
    /// What it keeps its aim on.
    foe: Option<Entity>,
    /// What it last said of moving, attacking and jumping, which need not be said again.
    held: [Option<Command>; 3],
}

/// One player's decision in one tick.
struct Turn<'a> {
    world: &'a World,
    player: Entity,
    random: &'a mut Rng,
    intent: &'a mut Intent,
    interests: Option<&'a Interests>,
    commands: &'a mut Vec<(usize, Command)>,
}

impl Bot {
    /// A bot with no intent yet.
    pub fn new(seed: u64) -> Self {
        Self {
            random: Rng::with_seed(seed),
            intents: Vec::new(),
            commands: Vec::new(),
            interests: None,
        }
    }

    pub(super) fn with_interests(self, interests: Option<Interests>) -> Self {
        Self { interests, ..self }
    }

    /// The commands for the world's next tick, each with its player, counted from 1. Ask once a tick.
    pub fn commands(&mut self, world: &World) -> &[(usize, Command)] {
        self.commands.clear();
        let players = if world.has_level() {
            world.settings().slot_count()
        } else {
            0
        };
        self.intents.resize_with(players, Intent::default);
        for (number, intent) in (1..).zip(&mut self.intents) {
            let mut turn = Turn {
                world,
                player: Entity(number),
                random: &mut self.random,
                intent,
                interests: self.interests.as_ref(),
                commands: &mut self.commands,
            };
            turn.take();
        }
        &self.commands
    }
}

impl Input for Bot {
    fn next_commands(&mut self, world: &World, commands: &mut Vec<(usize, Command)>) {
        commands.extend_from_slice(self.commands(world));
    }
}

impl Turn<'_> {
    fn take(&mut self) {
        let tick = self.world.current_tick();
        if !self.world.is_present(self.player) {
            return self.wait_to_join();
        }
        if let Some(foe) = self.intent.foe {
            if !self.can_be_hurt(foe) || !self.is_playing() {
                (self.intent.foe, self.intent.busy_until) = (None, tick);
            } else if tick.is_multiple_of(16) {
                self.aim(self.world.get(self.player, ORIGIN), foe);
            }
        }
        if tick >= self.intent.busy_until {
            self.intent.foe = None;
            let seconds = self.decide().unwrap_or(0.0);
            self.be_busy(seconds);
        }
    }

    fn be_busy(&mut self, seconds: f32) {
        let ticks = f64::from(seconds) * self.world.settings().rate;
        self.intent.busy_until = self.world.current_tick() + ticks as u64;
    }

    fn is_multiplayer(&self) -> bool {
        self.world.settings().slot_count() > 1
    }

    fn wait_to_join(&mut self) {
        if self.is_multiplayer() && self.world.current_tick() >= self.intent.busy_until {
            *self.intent = Intent::default();
            match self.one_in(4) {
                true => self.say(Command::Join),
                false => self.be_busy(1.5),
            }
        }
    }

    /// Does what is possible only among others: leaves, or types something at a console.
    fn leave_or_type(&mut self) -> f32 {
        let typed = |text: &str| Command::Client(text.as_bytes().into());
        match self.random.u32(0..16) {
            0..8 => self.say(Command::Leave),
            8..12 => self.say(typed("kill")),
            12 => self.say(typed("name Ranger")),
            13..15 => {
                let color = self.random.u8(0..14);
                self.say(typed(&format!("color {color}")));
            }
            _ => self
                .commands
                .push((0, Command::Console(b"restart"[..].into()))),
        }
        self.between(0.0, 2.0)
    }

    /// Starts something, and says how many seconds to give it, unless there is no way to do it.
    fn decide(&mut self) -> Option<f32> {
        if self.is_multiplayer() && self.one_in(24) {
            return Some(self.leave_or_type());
        }
        if !self.is_playing() {
            // Games wait for the buttons to be let go, and then pressed.
            let was_held = self.intent.held[1] == Some(Command::Attack(true));
            self.hold(0.0, !was_held, false);
            return Some(self.between(0.2, 1.0));
        }
        if let Some(interests) = self.interests {
            match self.random.u32(0..10) {
                0..2 if !interests.supplies.is_empty() => return self.take_supplies(interests),
                2..6 if !interests.impulses.is_empty() => {
                    let impulse = self.pick(&Vec::from_iter(&interests.impulses))?;
                    self.say(Command::Impulse((*impulse).into()));
                    return None;
                }
                6 if self.one_in(2) => self.take_weapons(),
                _ => {}
            }
        }
        match self.random.u32(0..100) {
            0..42 => self.visit(),
            42..60 => self.fight(),
            60..67 => self.provoke(),
            67..79 => Some(self.wander()),
            79..82 => self.swim(),
            82..98 => {
                // Impulses 9 to 12 and 255 are where id's game, and so most, keep their extras.
                let impulse = match self.random.u32(0..8) {
                    0..3 => 9,
                    3..6 => self.random.u8(1..=12),
                    6 => 255,
                    _ => self.random.u8(1..),
                };
                self.say(Command::Impulse(impulse.into()));
                Some(self.between(0.0, 0.3))
            }
            _ => {
                if !self.world.get(self.player, FLAGS).contains(Flags::GOD_MODE) {
                    self.say(Command::God);
                }
                None
            }
        }
    }

    /// Has one supply of interest, or all of them, stand at or beside an amount of interest.
    fn take_supplies(&mut self, interests: &Interests) -> Option<f32> {
        let amount = self.pick(&Vec::from_iter(
            interests.amounts.iter().copied().chain([0, 1]),
        ))?;
        let amount = amount.saturating_add_signed(self.pick(&[-1, 0, 0, 1])?);
        let only = self
            .one_in(2)
            .then(|| self.pick(&interests.supplies))
            .flatten();
        for &supply in &interests.supplies {
            if only.is_none_or(|only| only == supply) {
                // With no health a player would be neither dead nor alive.
                self.say(Command::Give(
                    supply,
                    amount.max((supply == Supply::Health).into()),
                ));
            }
        }
        None
    }

    /// Games refuse their own cheats in some modes.
    fn take_weapons(&mut self) {
        (2..=8).for_each(|key| self.say(Command::GiveWeapon(key)));
        for supply in [
            Supply::Shells,
            Supply::Nails,
            Supply::Rockets,
            Supply::Cells,
        ] {
            self.say(Command::Give(supply, 50));
        }
    }

    /// Touches something.
    fn visit(&mut self) -> Option<f32> {
        let world = self.world;
        let target = self.choose(|entity| {
            world.get(entity, TOUCH) != Function(0) && world.get(entity, SOLID) != Solid::NOT
        })?;
        if world.get(target, SOLID) != Solid::TRIGGER {
            self.approach(target, 40.0)?;
            self.hold(RUNNING, false, false);
            return Some(self.between(0.2, 0.8));
        }
        let spot = spots::within(world, self.player, target, self.random)?;
        self.say(Command::Teleport(spot));
        self.hold(0.0, false, false);
        if self.one_in(3) {
            self.look_around();
        }
        // Staying is how to ride a lift, or be crushed by a door.
        let longest = if self.one_in(8) { 5.0 } else { 0.2 };
        Some(self.between(0.03, longest))
    }

    fn fight(&mut self) -> Option<f32> {
        let foe = self.meet()?;
        if !self.one_in(4) {
            let weapon = self.random.u8(1..=8);
            self.say(Command::Impulse(weapon.into()));
        }
        let forward = if self.one_in(3) { RUNNING } else { 0.0 };
        self.hold(forward, true, false);
        self.intent.foe = Some(foe);
        Some(self.between(0.5, 5.0))
    }

    /// Lets a monster show what it can do.
    fn provoke(&mut self) -> Option<f32> {
        self.meet()?;
        self.hold(0.0, false, false);
        Some(self.between(1.0, 6.0))
    }

    fn wander(&mut self) -> f32 {
        self.look_around();
        let [forward, side, up] = [(); 3].map(|()| RUNNING * f32::from(self.random.i8(-1..=1)));
        let (attack, jump) = (self.one_in(3), self.one_in(2));
        self.keep([
            Command::Move { forward, side, up },
            Command::Attack(attack),
            Command::Jump(jump),
        ]);
        self.between(0.1, 1.5)
    }

    fn swim(&mut self) -> Option<f32> {
        let landmarks: Vec<Entity> = self.world.entities().collect();
        let spot = spots::in_liquid(self.world, self.player, &landmarks, self.random)?;
        self.say(Command::Teleport(spot));
        if self.one_in(4) {
            self.hold(0.0, false, false);
            // Long enough to run out of air.
            return Some(self.between(5.0, 25.0));
        }
        Some(self.wander() * 2.0)
    }

    /// Goes to something that can be hurt.
    fn meet(&mut self) -> Option<Entity> {
        let world = self.world;
        let foe = self.choose(|entity| world.get(entity, TAKE_DAMAGE) != 0.0)?;
        let range = self.pick(&[48.0, 160.0, 320.0, 640.0])?;
        self.approach(foe, range).map(|()| foe)
    }

    fn approach(&mut self, target: Entity, range: f32) -> Option<()> {
        let spot = spots::facing(self.world, self.player, target, range, self.random)?;
        self.say(Command::Teleport(spot));
        self.aim(spot, target);
        Some(())
    }

    /// Half the time each class is as likely as another, so that a level's one boss gets its turn.
    fn choose(&mut self, suits: impl Fn(Entity) -> bool) -> Option<Entity> {
        let (world, player) = (self.world, self.player);
        let others = world
            .entities()
            .filter(|&entity| entity != player && entity != Entity::WORLD);
        let mut candidates: Vec<Entity> = others.filter(|&entity| suits(entity)).collect();
        let is_sought = |&entity: &Entity| {
            self.interests
                .is_some_and(|it| it.classes.contains(world.classname(entity)))
        };
        let sought = Vec::from_iter(candidates.iter().copied().filter(is_sought));
        if !sought.is_empty() && !self.one_in(3) {
            candidates = sought;
        }
        // Leaving the level ends a run, and code that hurts or targets anything is near an exit.
        if self.interests.is_some() && !self.one_in(16) {
            candidates.retain(|&entity| world.classname(entity) != b"trigger_changelevel");
        }
        if self.one_in(2) {
            let mut classes: Vec<_> = candidates
                .iter()
                .map(|&entity| world.classname(entity))
                .collect();
            classes.sort_unstable();
            classes.dedup();
            let class = self.pick(&classes)?;
            candidates.retain(|&entity| world.classname(entity) == class);
        }
        self.pick(&candidates)
    }

    fn pick<T: Copy>(&mut self, items: &[T]) -> Option<T> {
        spots::pick(items, self.random).copied()
    }

    /// Neither dead nor watching an intermission.
    fn is_playing(&self) -> bool {
        self.world.get(self.player, DEAD_FLAG) == 0.0
            && self.world.get(self.player, MOVE_TYPE) != MoveType::NONE
    }

    fn can_be_hurt(&self, entity: Entity) -> bool {
        let world = self.world;
        entity.index() < world.entity_count()
            && world.is_in_use(entity)
            && world.get(entity, TAKE_DAMAGE) != 0.0
            && world.get(entity, HEALTH) >= 0.0
    }

    fn aim(&mut self, from: Vec3, target: Entity) {
        self.say(spots::look_along(
            Bounds::of(self.world, target).centre() - from - MUZZLE,
        ));
    }

    fn look_around(&mut self) {
        let (pitch, yaw) = (self.random.i16(-60..=60), self.random.i16(0..360));
        self.say(Command::Look {
            pitch: pitch.into(),
            yaw: yaw.into(),
            roll: 0.0,
        });
    }

    fn hold(&mut self, forward: f32, attack: bool, jump: bool) {
        let movement = Command::Move {
            forward,
            side: 0.0,
            up: 0.0,
        };
        self.keep([movement, Command::Attack(attack), Command::Jump(jump)]);
    }

    fn keep(&mut self, held: [Command; 3]) {
        for (slot, command) in held.into_iter().enumerate() {
            if self.intent.held[slot].replace(command.clone()).as_ref() != Some(&command) {
                self.say(command);
            }
        }
    }

    fn say(&mut self, command: Command) {
        self.commands.push((self.player.index(), command));
    }

    fn one_in(&mut self, count: u32) -> bool {
        self.random.u32(0..count) == 0
    }

    fn between(&mut self, low: f32, high: f32) -> f32 {
        low + (high - low) * self.random.f32()
    }
}
