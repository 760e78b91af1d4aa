//! Calling one of the game's functions, and noting what it changed.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Function, Vec3, truncate};
use qcvm_world::field::*;
use qcvm_world::{Event, Solid, World, global};

use super::{Action, BUDGET, PLAYER, Sandbox, Stopped, is_living_monster, think_delay};
use crate::check::logic::effects::{Effects, Ending, Key, SUPPLIES};

/// How a game tells clients of an intermission, and of a finale.
const CLOSING_MESSAGES: [&str; 2] = ["write all 30", super::super::FINALE_MESSAGE];

/// The fields of an entity whose changes are effects, or call for a further step.
#[derive(Clone, Copy, Default, PartialEq)]
pub(super) struct State {
    /// `None` for a free slot.
    pub(super) serial_number: Option<u32>,
    pub(super) think: (Function, f32),
    pub(super) motion: [Vec3; 3],
    pub(super) solid: Solid,
    pub(super) is_touchable: bool,
    pub(super) is_shootable: bool,
}

impl State {
    pub(super) fn of(world: &World, entity: Entity) -> Self {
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

/// One action and all that follows from it.
#[derive(Default)]
pub(super) struct Attempt {
    pub(super) effects: Effects,
    /// When each entity that was set going will think.
    pub(super) due: BTreeMap<Entity, f32>,
    /// The entities that were made.
    pub(super) made: BTreeSet<Entity>,
    /// What has newly become possible.
    pub(super) offers: Vec<(Entity, Action)>,
    pub(super) has_closing_message: bool,
    /// The monsters and the items whose health and supplies have been added up. Each counts once,
    /// though it may come back.
    monsters: BTreeSet<Entity>,
    suppliers: BTreeSet<Entity>,
}

impl Attempt {
    pub(super) fn add_monster(&mut self, world: &World, entity: Entity) {
        if is_living_monster(world, entity) && self.monsters.insert(entity) {
            self.effects.monster_health += world.get(entity, HEALTH);
        }
    }
}

impl Sandbox<'_> {
    pub(super) fn call(
        &mut self,
        function: Function,
        own: Entity,
        other: Entity,
    ) -> Result<(), Stopped> {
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
        let mut gains = SUPPLIES.map(|(_, key)| world.get(PLAYER, key));
        (gains.iter_mut().zip(supplies))
            .for_each(|(gain, before)| *gain = (*gain - before).max(0.0));
        if gains.iter().any(|&gain| gain > 0.0) && self.attempt.suppliers.insert(own) {
            (effects.supplies.iter_mut().zip(gains)).for_each(|(sum, gain)| *sum += gain);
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
                // It may be telefragged before it is shot.
                attempt.add_monster(&self.world, entity);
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
}
