//! A copy of a level in which one entity at a time is touched, shot or used.
//!
//! No physics runs. The game's functions are called directly, and the thinks that they schedule
//! follow at once, so a trial costs only the QuakeC that it causes. Every other entity's `use` is
//! replaced by a function that does nothing, and none can be hurt, so effects do not spread.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Function, Global, Vec3, truncate};
use qcvm_world::field::*;
use qcvm_world::{Event, EventKinds, Flags, MoveType, Snapshot, Solid, World, global};

use super::conventions::Conventions;
use super::effects::{Effects, Ending, Key, SUPPLIES};

const PLAYER: Entity = Entity(1);
/// In statements, or work that takes about as long. It is a few seconds' worth.
const BUDGET: u64 = 400_000_000;
/// Trains and animations go on for ever.
const THINKS_OF_ONE: u32 = 48;
const THINKS_IN_ALL: u32 = 1000;
/// A think that is further off than this is a game's way to say "never".
const LONGEST_DELAY: f32 = 600.0;
/// Doors and triggers ignore a second touch for a moment.
const PAUSE_SECONDS: f32 = 5.0;
/// The first shot does as much damage as the victim has health, and each further one this much more.
const DAMAGE_FACTORS: [f32; 3] = [1.0, 10.0, 1000.0];
/// Enough to pass an intermission and the texts that follow it.
const BUTTON_PRESSES: usize = 8;
/// How a game tells clients of an intermission, and of a finale.
const CLOSING_MESSAGES: [&str; 2] = ["write all 30", "write all 31"];

/// The game failed in a trial, or the budget is spent.
#[derive(Debug)]
pub(super) struct Stopped;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Action {
    Touch,
    /// Some triggers answer only to monsters.
    MonsterTouch,
    Shoot,
    Use,
}

/// The fields of an entity whose changes are effects, or call for a further step.
#[derive(Clone, Copy, Default, PartialEq)]
struct State {
    /// `None` for a free slot.
    serial_number: Option<u32>,
    think: (Function, f32),
    motion: [Vec3; 3],
    solid: Solid,
    is_touchable: bool,
    is_shootable: bool,
}

impl State {
    fn of(world: &World, entity: Entity) -> Self {
        if !world.is_in_use(entity) {
            return Self::default();
        }
        let solid = world.get(entity, SOLID);
        Self {
            serial_number: Some(world.serial_number(entity)),
            think: (world.get(entity, THINK), world.get(entity, NEXT_THINK)),
            motion: [ORIGIN, VELOCITY, ANGULAR_VELOCITY].map(|key| world.get(entity, key)),
            solid,
            is_touchable: solid != Solid::NOT && world.get(entity, TOUCH) != Function::NULL,
            is_shootable: world.get(entity, TAKE_DAMAGE) != 0.0,
        }
    }
}

/// How long it is until an entity thinks, if it will.
pub(super) fn think_delay(world: &World, entity: Entity, now: f32) -> Option<f32> {
    let due = world.get(entity, NEXT_THINK);
    let delay = match world.get(entity, MOVE_TYPE) {
        MoveType::PUSH => Some(due - world.get(entity, LOCAL_TIME)).filter(|&delay| delay > 0.0),
        _ => (due > 0.0).then_some((due - now).max(0.0)),
    };
    delay.filter(|&delay| delay < LONGEST_DELAY && world.get(entity, THINK) != Function::NULL)
}

pub(super) fn is_living_monster(world: &World, entity: Entity) -> bool {
    world.get(entity, FLAGS).contains(Flags::MONSTER)
        && world.get(entity, TAKE_DAMAGE) != 0.0
        && world.get(entity, HEALTH) > 0.0
}

pub(super) fn middle(world: &World, entity: Entity) -> Vec3 {
    world.get(entity, ORIGIN) + (world.get(entity, MINS) + world.get(entity, MAXS)) / 2.0
}

/// One action and all that follows from it.
#[derive(Default)]
struct Attempt {
    effects: Effects,
    /// When each entity that was set going will think.
    due: BTreeMap<Entity, f32>,
    /// The entities that were made.
    made: BTreeSet<Entity>,
    /// What has newly become possible.
    offers: Vec<(Entity, Action)>,
    has_closing_message: bool,
}

pub(super) struct Sandbox<'a> {
    /// The level as it was given.
    pub(super) level: &'a World,
    pub(super) conventions: &'a Conventions,
    pub(super) world: World,
    /// What the player carries into each touch.
    pub(super) held: Vec<Key>,
    start: Snapshot,
    start_states: Vec<State>,
    states: Vec<State>,
    /// The entities that trials have written to since the last reset.
    disturbed: BTreeSet<Entity>,
    /// The fields of a player who lacks everything, and those of a monster.
    player: Vec<u32>,
    monster: Option<Vec<u32>>,
    subject: Entity,
    now: f32,
    attempt: Attempt,
    spent: u64,
}

impl<'a> Sandbox<'a> {
    pub(super) fn new(level: &'a World, conventions: &'a Conventions) -> Self {
        let mut world = level.clone();
        world.keep_events(EventKinds::all());
        world.take_events();
        for entity in level.entities_after(Entity(level.settings().players as u32)) {
            world.set(entity, TAKE_DAMAGE, 0.0);
            if let Some(nothing) = conventions.nothing
                && world.get(entity, USE) != Function::NULL
            {
                world.set(entity, USE, nothing);
            }
        }
        for (_, supply) in SUPPLIES {
            world.set(PLAYER, supply, 0.0);
        }
        world.set(PLAYER, HEALTH, 1.0);
        world.set(PLAYER, ARMOR_TYPE, 0.0);
        world.set(PLAYER, DEAD_FLAG, 0.0);
        world.set(PLAYER, SOLID, Solid::SLIDE_BOX);
        world.set(PLAYER, MOVE_TYPE, MoveType::WALK);
        let flags = world.get(PLAYER, FLAGS) | Flags::GOD_MODE | Flags::ON_GROUND;
        world.set(PLAYER, FLAGS, flags - Flags::NO_TARGET);
        world.take_written(&mut Vec::new());
        let slots = (0..world.entity_count() as u32).map(Entity);
        let states: Vec<_> = slots.map(|entity| State::of(&world, entity)).collect();
        let monster = level.entities().find(|&it| is_living_monster(level, it));
        Self {
            level,
            conventions,
            held: Vec::new(),
            start: world.snapshot(),
            start_states: states.clone(),
            states,
            disturbed: BTreeSet::new(),
            player: world.vm().entities().words(PLAYER).to_vec(),
            monster: monster.map(|monster| world.vm().entities().words(monster).to_vec()),
            subject: Entity::WORLD,
            now: 0.0,
            attempt: Attempt::default(),
            spent: 0,
            world,
        }
    }

    pub(super) fn is_spent(&self) -> bool {
        self.spent > BUDGET
    }

    /// Whether an entity is as the level has it. Games keep some of its state in its owner.
    pub(super) fn is_undisturbed(&self, entity: Entity) -> bool {
        let owner = self.level.get(entity, OWNER);
        !self.disturbed.contains(&entity)
            && (owner.index() <= PLAYER.index() || !self.disturbed.contains(&owner))
    }

    /// Undoes every trial.
    pub(super) fn reset(&mut self) {
        self.spent += (self.world.entity_count() * self.player.len() / 4) as u64;
        self.world.restore_from(&self.start);
        self.world.take_written(&mut Vec::new());
        self.states.clone_from(&self.start_states);
        self.disturbed.clear();
    }

    /// Makes an entity the one that is acted on, and gives back what was taken from it.
    pub(super) fn select(&mut self, subject: Entity) {
        (self.subject, self.now) = (subject, self.level.time() as f32);
        self.held.clear();
        self.world.set(subject, USE, self.level.get(subject, USE));
        (self.world).set(subject, TAKE_DAMAGE, self.level.get(subject, TAKE_DAMAGE));
        self.states[subject.index()] = State::of(&self.world, subject);
    }

    /// Keeps later trials from setting the subject off.
    pub(super) fn deselect(&mut self) {
        self.world.set(self.subject, TAKE_DAMAGE, 0.0);
        if let Some(nothing) = self.conventions.nothing
            && self.world.get(self.subject, USE) != Function::NULL
        {
            self.world.set(self.subject, USE, nothing);
        }
    }

    pub(super) fn allows(&self, action: Action) -> bool {
        self.is_possible(self.subject, action)
    }

    fn is_possible(&self, entity: Entity, action: Action) -> bool {
        let state = State::of(&self.world, entity);
        match action {
            Action::Touch => state.is_touchable,
            Action::MonsterTouch => {
                state.is_touchable && state.solid == Solid::TRIGGER && self.monster.is_some()
            }
            Action::Shoot => state.is_shootable,
            Action::Use => {
                state.serial_number.is_some() && self.world.get(entity, USE) != Function::NULL
            }
        }
    }

    /// Does something to the subject, and then whatever that makes possible.
    pub(super) fn try_action(&mut self, action: Action) -> Result<Effects, Stopped> {
        use global::{FOUND_SECRETS, KILLED_MONSTERS, TOTAL_MONSTERS};
        let counts = |world: &World| {
            [FOUND_SECRETS, KILLED_MONSTERS, TOTAL_MONSTERS].map(|key| world.global(key))
        };
        let before = counts(&self.world);
        self.attempt = Attempt::default();
        self.now += PAUSE_SECONDS;
        self.place(PLAYER, self.subject);
        self.perform(self.subject, action)?;
        // A teleporter with a name works only for a moment after it is used.
        if action == Action::Use {
            self.attempt.offers.push((self.subject, Action::Touch));
            (self.attempt.offers).push((self.subject, Action::MonsterTouch));
        }
        self.follow()?;
        let is_held_still = self.world.get(PLAYER, MOVE_TYPE) == MoveType::NONE;
        if self.world.get(PLAYER, HEALTH) > 0.0
            && (is_held_still || self.attempt.has_closing_message)
        {
            self.attempt.effects.teleports = false;
            self.pass_intermission()?;
        }
        let (after, effects) = (counts(&self.world), &mut self.attempt.effects);
        [effects.secrets, effects.kills, effects.new_monsters] =
            [0, 1, 2].map(|place| after[place] - before[place]);
        Ok(std::mem::take(effects))
    }

    /// Puts a new player or monster at an entity, facing the way that it asks for.
    fn place(&mut self, visitor: Entity, at: Entity) {
        let monster = self.monster.as_ref().filter(|_| visitor != PLAYER);
        let words = monster.unwrap_or(&self.player);
        self.spent += words.len() as u64 / 8;
        self.world.edit(|vm| {
            let entities = vm.entities_mut();
            entities.row_mut(visitor)[..words.len()].copy_from_slice(words);
            for key in &self.held {
                let field = self.conventions.inventory[key.field];
                let value = truncate(entities.get(visitor, field)) | 1 << key.bit;
                entities.set(visitor, field, value as f32);
            }
        });
        let [x, y, z] = self.world.get(at, MOVE_DIRECTION).to_array();
        let yaw = match x.abs() >= y.abs() {
            true => 90.0 - 90.0_f32.copysign(x),
            false => 90.0_f32.copysign(y),
        };
        for key in [ANGLES, VIEW_ANGLE] {
            self.world.set(visitor, key, Vec3::new(-90.0 * z, yaw, 0.0));
        }
        self.world.set(visitor, ORIGIN, middle(&self.world, at));
        // A copy of the box would not be in the engine's index.
        self.world.set(visitor, SOLID, Solid::SLIDE_BOX);
        self.world.link(visitor);
    }

    fn perform(&mut self, entity: Entity, action: Action) -> Result<(), Stopped> {
        if !self.is_possible(entity, action) {
            return Ok(());
        }
        match action {
            Action::Touch => self.call(self.world.get(entity, TOUCH), entity, PLAYER),
            Action::Use => self.call(self.world.get(entity, USE), entity, PLAYER),
            Action::MonsterTouch => {
                let monster = self.world.spawn().map_err(|_| Stopped)?;
                self.place(monster, entity);
                self.states
                    .resize(self.world.entity_count(), State::default());
                self.states[monster.index()] = State::of(&self.world, monster);
                self.call(self.world.get(entity, TOUCH), entity, monster)?;
                self.world.remove(monster);
                self.states[monster.index()] = State::default();
                self.attempt.due.remove(&monster);
                Ok(())
            }
            Action::Shoot => self.shoot(entity),
        }
    }

    fn shoot(&mut self, victim: Entity) -> Result<(), Stopped> {
        let Some(damage) = self.conventions.damage else {
            return Ok(());
        };
        let health = self.world.get(victim, HEALTH).max(1.0);
        if is_living_monster(&self.world, victim) {
            self.attempt.effects.monster_health += health;
        }
        for factor in DAMAGE_FACTORS {
            self.world.edit(|vm| {
                (0..8).for_each(|index| vm.set(Global::argument(index), Vec3::ZERO));
                vm.set(Global::argument(0), victim);
                (1..damage.amount).for_each(|index| vm.set(Global::argument(index), PLAYER));
                vm.set(Global::argument(damage.amount), health * factor);
            });
            self.call(damage.function, PLAYER, victim)?;
            if !is_living_monster(&self.world, victim) {
                break;
            }
        }
        Ok(())
    }

    /// Runs the thinks that the attempt has scheduled, and takes up what they offer.
    fn follow(&mut self) -> Result<(), Stopped> {
        let (mut thinks, mut taken) = (BTreeMap::<Entity, u32>::new(), Vec::new());
        for _ in 0..THINKS_IN_ALL {
            if let Some(offer) = self.attempt.offers.pop() {
                let is_repeated = taken.contains(&offer);
                let is_needless = offer.1 == Action::MonsterTouch && self.attempt.effects.is_any();
                if !is_repeated && !is_needless {
                    taken.push(offer);
                    self.perform(offer.0, offer.1)?;
                }
                continue;
            }
            let due = self.attempt.due.iter();
            let Some((&entity, &time)) = due.min_by(|one, other| one.1.total_cmp(other.1)) else {
                break;
            };
            self.attempt.due.remove(&entity);
            let count = thinks.entry(entity).or_default();
            *count += 1;
            if *count <= THINKS_OF_ONE && !is_living_monster(&self.world, entity) {
                self.now = self.now.max(time);
                self.think(entity)?;
            }
        }
        Ok(())
    }

    fn think(&mut self, entity: Entity) -> Result<(), Stopped> {
        let world = &mut self.world;
        if world.get(entity, MOVE_TYPE) == MoveType::PUSH {
            let due = world.get(entity, NEXT_THINK);
            let travel = world.get(entity, VELOCITY) * (due - world.get(entity, LOCAL_TIME));
            world.set(entity, ORIGIN, world.get(entity, ORIGIN) + travel);
            world.set(entity, LOCAL_TIME, due);
        }
        world.set(entity, NEXT_THINK, 0.0);
        self.states[entity.index()].think.1 = 0.0;
        self.call(self.world.get(entity, THINK), entity, Entity::WORLD)
    }

    /// Presses and releases the buttons until the game asks for a map.
    fn pass_intermission(&mut self) -> Result<(), Stopped> {
        for step in 0..2 * BUTTON_PRESSES {
            if self.attempt.effects.ending.is_some() {
                return Ok(());
            }
            self.now += PAUSE_SECONDS;
            for button in [BUTTON_0, BUTTON_2] {
                self.world.set(PLAYER, button, (step % 2) as f32);
            }
            for key in [global::PLAYER_PRE_THINK, global::PLAYER_POST_THINK] {
                self.call(self.world.global(key), PLAYER, Entity::WORLD)?;
            }
            self.follow()?;
        }
        if self.attempt.has_closing_message && self.world.get(PLAYER, MOVE_TYPE) == MoveType::NONE {
            self.attempt.effects.ending.get_or_insert(Ending::Finale);
        }
        Ok(())
    }

    fn call(&mut self, function: Function, own: Entity, other: Entity) -> Result<(), Stopped> {
        let visitor = if other == Entity::WORLD {
            PLAYER
        } else {
            other
        };
        let world = &mut self.world;
        world.set_global(global::TIME, self.now);
        world.set_global(global::SELF, own);
        world.set_global(global::OTHER, other);
        if let Some(activator) = self
            .conventions
            .activator
            .filter(|_| other != Entity::WORLD)
        {
            world.edit(|vm| vm.set(activator, PLAYER));
        }
        let inventory = |world: &World, field| truncate(world.vm().entities().get(PLAYER, field));
        let fields = &self.conventions.inventory;
        let carried: Vec<_> = fields.iter().map(|&it| inventory(world, it)).collect();
        let supplies = SUPPLIES.map(|(_, key)| world.get(PLAYER, key));
        let (origin, statements) = (world.get(visitor, ORIGIN), world.vm().statements_run());

        let outcome = world.call(function);
        // Most calls search the entities once or twice.
        self.spent += world.vm().statements_run() - statements + world.entity_count() as u64 / 4;
        if outcome.is_err() || self.spent > BUDGET {
            return Err(Stopped);
        }

        let effects = &mut self.attempt.effects;
        for (place, (&field, before)) in fields.iter().zip(carried).enumerate() {
            let after = inventory(world, field);
            effects.gives.extend(Key::each(place, after & !before));
            effects.takes.extend(Key::each(place, before & !after));
        }
        for (place, (_, key)) in SUPPLIES.into_iter().enumerate() {
            effects.supplies[place] += (world.get(PLAYER, key) - supplies[place]).max(0.0);
        }
        effects.teleports |= own != PLAYER && world.get(visitor, ORIGIN) != origin;
        self.note_writes();
        self.note_events();
        Ok(())
    }

    /// Whether an entity is one of the level's own.
    fn is_original(&self, entity: Entity) -> bool {
        self.level.is_in_use(entity)
            && self.level.serial_number(entity) == self.world.serial_number(entity)
    }

    fn note_writes(&mut self) {
        let mut written = Vec::new();
        self.world.take_written(&mut written);
        self.states
            .resize(self.world.entity_count(), State::default());
        written.retain(|entity| (PLAYER.index() + 1..self.states.len()).contains(&entity.index()));
        for entity in written {
            let new = State::of(&self.world, entity);
            let old = std::mem::replace(&mut self.states[entity.index()], new);
            self.disturbed.insert(entity);
            let (is_original, attempt) = (self.is_original(entity), &mut self.attempt);
            if new.serial_number.is_none() {
                attempt.due.remove(&entity);
            } else if old.serial_number != new.serial_number {
                attempt.made.insert(entity);
            }
            if is_original && new.serial_number != old.serial_number && entity != self.subject {
                attempt.effects.removes.insert(entity);
            } else if is_original
                && [old.solid, new.solid].contains(&Solid::BRUSH)
                && (old.motion, old.solid) != (new.motion, new.solid)
            {
                attempt.effects.moves.insert(entity);
            }
            if new.serial_number.is_some() && new.think != old.think {
                match think_delay(&self.world, entity, self.now) {
                    Some(delay) => attempt.due.insert(entity, self.now + delay),
                    None => attempt.due.remove(&entity),
                };
            }
            let is_made = attempt.made.contains(&entity);
            if entity != self.subject && !is_made {
                continue;
            }
            let is_body = new.solid == Solid::SLIDE_BOX;
            if new.is_shootable && !old.is_shootable && (is_body || !is_made) {
                attempt.offers.push((entity, Action::Shoot));
                attempt.effects.spawns |= is_made || attempt.effects.monster_health > 0.0;
            }
            attempt.effects.appears |= !is_made && is_body && old.solid == Solid::NOT;
            if new.is_touchable && !old.is_touchable && new.solid == Solid::TRIGGER {
                attempt.offers.push((entity, Action::Touch));
            }
        }
    }

    fn note_events(&mut self) {
        for event in self.world.take_events() {
            match event {
                Event::Use { entity, .. } if entity != self.subject && self.is_original(entity) => {
                    *self.attempt.effects.fires.entry(entity).or_default() += 1;
                }
                Event::LevelEnd { next } if self.world.get(PLAYER, HEALTH) > 0.0 => {
                    self.attempt.effects.ending = Some(Ending::Map(next));
                }
                Event::CenterPrint { text, .. } => self.attempt.effects.message = text,
                Event::Message(text) if CLOSING_MESSAGES.contains(&text.as_str()) => {
                    self.attempt.has_closing_message = true;
                }
                _ => {}
            }
        }
    }

    /// Whether the last attempt may have left the whole game in another state, as an exit does.
    pub(super) fn is_spoiled(&self) -> bool {
        self.attempt.has_closing_message
            || self.world.get(PLAYER, MOVE_TYPE) != MoveType::WALK
            || self.world.get(PLAYER, HEALTH) <= 0.0
    }
}
