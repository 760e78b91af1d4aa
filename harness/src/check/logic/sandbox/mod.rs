//! A copy of a level in which one entity at a time is touched, shot or used.
//!
//! No physics runs. The game's functions are called directly, and the thinks that they schedule
//! follow at once, so a trial costs only the QuakeC that it causes. Every other entity's `use` is
//! replaced by a function that does nothing, and none can be hurt, so effects do not spread.

mod actions;
mod changes;

use std::collections::BTreeSet;

use qcvm_vm::{Entity, Function, Global, Vec3, truncate};
use qcvm_world::field::*;
use qcvm_world::{EventKinds, Flags, MoveType, Snapshot, Solid, World, global};

use super::conventions::{Conventions, texts};
use super::effects::{Effects, Key, SUPPLIES};
use changes::{Attempt, State};

const PLAYER: Entity = Entity(1);
/// In statements, or work that takes about as long. It is a few seconds' worth.
const BUDGET: u64 = 400_000_000;
/// A think that is further off than this is a game's way to say "never".
const LONGEST_DELAY: f32 = 600.0;
/// Doors and triggers ignore a second touch for a moment.
const PAUSE_SECONDS: f32 = 5.0;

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

pub(super) struct Sandbox<'a> {
    /// The level as it was given.
    pub(super) level: &'a World,
    pub(super) conventions: &'a Conventions,
    pub(super) world: World,
    /// What the player carries into each touch.
    pub(super) held: Vec<Key>,
    /// Whether any monster has outlived its shots.
    pub(super) has_survivor: bool,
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
        for entity in level.entities_after(Entity(level.settings().slot_count() as u32)) {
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
            has_survivor: false,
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

    /// Whether an entity is still there to be used, under the names that it had.
    pub(super) fn answers_as_before(&self, entity: Entity) -> bool {
        let [before, now] = [self.level, &self.world].map(|world| {
            let is_usable = world.is_in_use(entity) && world.get(entity, USE) != Function::NULL;
            is_usable.then(|| texts(world, entity, &self.conventions.names))
        });
        before == now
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

    /// Whether a player who leaves a level with a key brings it into the next.
    pub(super) fn is_carried_over(&mut self, key: Key) -> Result<bool, Stopped> {
        let Some(first) = self.conventions.first_parm else {
            return Ok(false);
        };
        let mut parms = |held| {
            self.held = held;
            self.place(PLAYER, self.subject);
            self.call(self.world.global(global::SET_CHANGE_PARMS), PLAYER, PLAYER)?;
            let parm = |place| self.world.vm().get::<u32>(Global::at(first + place as u32));
            Ok(std::array::from_fn::<_, 16, _>(parm))
        };
        Ok(parms(Vec::new())? != parms(vec![key])?)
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
        self.world.set(visitor, ORIGIN, self.world.centre(at));
        // A copy of the box would not be in the engine's index.
        self.world.set(visitor, SOLID, Solid::SLIDE_BOX);
        self.world.link(visitor);
    }

    /// Whether the last attempt may have left the whole game in another state, as an exit does.
    pub(super) fn has_changed_whole_game(&self) -> bool {
        self.attempt.has_closing_message
            || self.world.get(PLAYER, MOVE_TYPE) != MoveType::WALK
            || self.world.get(PLAYER, HEALTH) <= 0.0
    }
}
