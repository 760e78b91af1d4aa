//! Touching, shooting or using an entity, and running the thinks that follow.

use std::collections::BTreeMap;

use qcvm_vm::{Entity, Global, Vec3};
use qcvm_world::field::*;
use qcvm_world::{MoveType, global};

use super::changes::State;
use super::{Action, PAUSE_SECONDS, PLAYER, Sandbox, Stopped, is_living_monster};
use crate::check::logic::conventions::Damage;
use crate::check::logic::effects::Ending;

/// Trains and animations go on for ever.
const THINKS_OF_ONE: u32 = 48;
const THINKS_IN_ALL: u32 = 1000;
/// The first shot does as much damage as the victim has health, and each further one this much more.
const DAMAGE_FACTORS: [f32; 3] = [1.0, 10.0, 1000.0];
/// Enough to pass an intermission and the texts that follow it.
const BUTTON_PRESSES: usize = 8;

impl Sandbox<'_> {
    pub(super) fn perform(&mut self, entity: Entity, action: Action) -> Result<(), Stopped> {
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
        self.attempt.add_monster(&self.world, victim);
        let Some(damage) = self.conventions.damage else {
            self.has_survivor |= is_living_monster(&self.world, victim);
            return Ok(());
        };
        // A secret door opens at the slightest pain, and the game fails if all its health is taken.
        if !is_living_monster(&self.world, victim) {
            self.hurt(damage, victim, 1.0)?;
            if self.attempt.effects.moves.contains(&victim)
                || !self.is_possible(victim, Action::Shoot)
            {
                return Ok(());
            }
        }
        let health = self.world.get(victim, HEALTH).max(1.0);
        for factor in DAMAGE_FACTORS {
            self.hurt(damage, victim, health * factor)?;
            if !is_living_monster(&self.world, victim) {
                return Ok(());
            }
        }
        self.has_survivor = true;
        Ok(())
    }

    fn hurt(&mut self, damage: Damage, victim: Entity, amount: f32) -> Result<(), Stopped> {
        self.world.edit(|vm| {
            (0..8).for_each(|index| vm.set(Global::argument(index), Vec3::ZERO));
            vm.set(Global::argument(0), victim);
            (1..damage.amount).for_each(|index| vm.set(Global::argument(index), PLAYER));
            vm.set(Global::argument(damage.amount), amount);
        });
        self.call(damage.function, PLAYER, victim)
    }

    /// Runs the thinks that the attempt has scheduled, and takes up what they offer.
    pub(super) fn follow(&mut self) -> Result<(), Stopped> {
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
    pub(super) fn pass_intermission(&mut self) -> Result<(), Stopped> {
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
}
