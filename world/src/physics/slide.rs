//! Moving along an entity's velocity, and sliding along whatever is in the way.

use glam::{Vec3, Vec3A};
use qcvm_vm::Entity;

use super::is_floor;
use crate::collision::{Clipping, lanes};
use crate::entity::bindings::field::*;
use crate::entity::kinds::Solid;
use crate::error::Result;
use crate::world::World;

const MAX_BUMPS: usize = 4;
/// A slower speed than this along an axis becomes none. The engine's is a double, but no float
/// lies between the two.
const STOP_SPEED: f32 = 0.1;

/// What a slide ran into.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Blocked {
    pub(super) by_floor: bool,
    pub(super) by_wall: bool,
}

impl Blocked {
    /// For something that cannot move at all.
    pub(super) const COMPLETELY: Self = Self {
        by_floor: true,
        by_wall: true,
    };
}

/// Takes away the part of a velocity that goes into a surface, times `bounce`.
#[doc(alias = "ClipVelocity")]
#[inline(always)]
pub(super) fn deflect(velocity: Vec3, normal: Vec3, bounce: f32) -> Vec3 {
    let deflected = velocity - normal * (velocity.dot(normal) * bounce);
    let deflected = lanes(deflected);
    Vec3A::select(
        deflected.abs().cmplt(Vec3A::splat(STOP_SPEED)),
        Vec3A::ZERO,
        deflected,
    )
    .into()
}

/// A velocity along one of the surfaces that does not go into any of the others, or else along
/// the crease between two.
#[inline(never)]
fn along_several(free_velocity: Vec3, velocity: Vec3, normals: &[Vec3]) -> Option<Vec3> {
    let along_one = normals.iter().enumerate().find_map(|(chosen, &normal)| {
        let slid = deflect(free_velocity, normal, 1.0);
        let goes_into =
            |(other, normal): (usize, &Vec3)| other != chosen && slid.dot(*normal) < 0.0;
        (!normals.iter().enumerate().any(goes_into)).then_some(slid)
    });
    match (along_one, normals) {
        (None, [first, second]) => {
            let crease = first.cross(*second);
            Some(crease * crease.dot(velocity))
        }
        _ => along_one,
    }
}

impl World {
    #[inline(always)]
    pub(super) fn slide(&mut self, entity: Entity, seconds: f32) -> Result<Blocked> {
        self.slide_noting_wall(entity, seconds, &mut None)
    }

    /// `wall_normal` becomes that of the last upright wall, if it meets any.
    #[doc(alias = "SV_FlyMove")]
    pub(super) fn slide_noting_wall(
        &mut self,
        entity: Entity,
        mut seconds: f32,
        wall_normal: &mut Option<Vec3>,
    ) -> Result<Blocked> {
        let first_velocity = self.get(entity, VELOCITY);
        // The velocity when it last got anywhere, and the surfaces that it has met since.
        let mut free_velocity = first_velocity;
        let (mut normals, mut count) = ([Vec3::ZERO; MAX_BUMPS], 0);
        let mut blocked = Blocked::default();

        for _ in 0..MAX_BUMPS {
            let (origin, velocity) = (self.get(entity, ORIGIN), self.get(entity, VELOCITY));
            if velocity == Vec3::ZERO {
                break;
            }
            let trace = self.trace_entity(
                entity,
                origin,
                origin + velocity * seconds,
                Clipping::Everything,
            )?;
            if trace.all_solid {
                self.set(entity, VELOCITY, Vec3::ZERO);
                return Ok(Blocked::COMPLETELY);
            }
            if trace.fraction > 0.0 {
                self.set(entity, ORIGIN, trace.end);
                (free_velocity, count) = (velocity, 0);
            }
            let Some(obstacle) = trace.entity.filter(|_| trace.fraction != 1.0) else {
                break;
            };

            if is_floor(trace.normal) {
                blocked.by_floor = true;
                if self.get(obstacle, SOLID) == Solid::BRUSH {
                    self.land(entity, &trace);
                }
            }
            if trace.normal.z == 0.0 {
                (blocked.by_wall, *wall_normal) = (true, Some(trace.normal));
            }
            self.impact(entity, obstacle)?;
            if !self.is_in_use(entity) {
                break;
            }

            seconds -= seconds * trace.fraction;
            normals[count] = trace.normal;
            count += 1;
            let slid = match count {
                1 => Some(deflect(free_velocity, trace.normal, 1.0)),
                _ => along_several(free_velocity, self.get(entity, VELOCITY), &normals[..count]),
            };
            let Some(slid) = slid else {
                self.set(entity, VELOCITY, Vec3::ZERO);
                return Ok(Blocked::COMPLETELY);
            };
            // Stopping when it has been turned back keeps it from shaking in a corner.
            let turned_back = slid.dot(first_velocity) <= 0.0;
            self.set(
                entity,
                VELOCITY,
                if turned_back { Vec3::ZERO } else { slid },
            );
            if turned_back {
                break;
            }
        }
        Ok(blocked)
    }
}
