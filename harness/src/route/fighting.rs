//! Shooting at a monster, a button or a door, with one weapon after another.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::Solid;
use qcvm_world::field::{CURRENT_AMMO, HEALTH, SOLID};

use super::level::{can_be_hurt, is_monster, is_moving};
use super::manner::Style;
use super::plan::{has_ammunition, is_in_line};
use super::player::{Act, Controls, Played, Player};
use super::space::{Bounds, MUZZLE, direction, flat, length, view_along};

/// The impulses that select weapons, with those that are safest at any range first.
const WEAPONS: [u8; 8] = [2, 4, 5, 3, 7, 8, 6, 1];

impl Player<'_> {
    /// Shoots at an entity until it dies or gives way, and says whether it did.
    pub(super) fn fight(
        &mut self,
        enemy: Entity,
        aim: Option<Vec3>,
        style: &Style,
    ) -> Played<bool> {
        let (own, first_health) = (self.body.entity, self.world.get(enemy, HEALTH));
        let (mut weapons, mut lowest) = (
            WEAPONS.iter().skip(style.first_weapon).take(4),
            first_health,
        );
        let is_unarmed =
            self.world.get(own, CURRENT_AMMO) == 0.0 && has_ammunition(self.world, own);
        let mut impulse = (is_unarmed || style.first_weapon > 0)
            .then(|| weapons.next())
            .flatten();
        let mut idle_ticks = 0;
        for _ in 0..self.ticks(40.0) {
            let is_gone =
                self.world.get(enemy, SOLID) == Solid::NOT || is_moving(self.world, enemy);
            if !can_be_hurt(self.world, enemy) || is_gone {
                self.note(enemy, Act::Shot);
                return Ok(true);
            }
            let (bounds, health) = (Bounds::of(self.world, enemy), self.world.get(enemy, HEALTH));
            let aim = aim
                .filter(|_| !is_monster(self.world, enemy))
                .unwrap_or(bounds.centre());
            idle_ticks = if health < lowest { 0 } else { idle_ticks + 1 };
            lowest = lowest.min(health);
            let is_clear = is_in_line(self.world, self.body, self.position(), aim, enemy);
            self.record.faced.extend(is_clear.then_some(enemy));
            if idle_ticks > self.ticks(1.1) {
                (impulse, idle_ticks) = (weapons.next().filter(|_| is_clear), 0);
                if impulse.is_none() {
                    break;
                }
            }
            let way = aim - self.position() - MUZZLE;
            let closes_in =
                self.world.get(own, CURRENT_AMMO) == 0.0 && bounds.distance(self.position()) > 32.0;
            let wanted = direction(flat(way)) * self.body.speed * f32::from(closes_in);
            self.tick(Controls {
                view: Some(view_along(
                    way,
                    if length(way) > 256.0 { 4.0 } else { 0.25 },
                )),
                attack: impulse.is_none(),
                impulse: impulse.take().copied(),
                ..self.steer(wanted)
            })?;
        }
        Ok(false)
    }
}
