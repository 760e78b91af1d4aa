//! A shortcut for a game that traces the same line twice running, as a monster does to see its
//! enemy and then to aim at it. The entities on it may have changed, but the level cannot have.

use glam::Vec3;
use qcvm_vm::Entity;

use super::trace::{Motion, Parts};
use super::{Bounds, Clipping, Trace};
use crate::error::Result;
use crate::world::World;

/// The bits of its ends, and what the level alone did to it.
#[derive(Clone, Debug, Default)]
pub(crate) struct LastLine(Option<([[u32; 3]; 2], Trace)>);

impl World {
    /// [`Self::trace_line`], for a caller that may well ask again.
    #[doc(hidden)]
    #[inline(always)]
    pub fn trace_and_remember_line(
        &mut self,
        start: Vec3,
        end: Vec3,
        clipping: Clipping,
        ignored: Entity,
    ) -> Result<Trace> {
        let motion = Motion::new(start, Bounds::POINT, end, clipping, ignored);
        let ends = [start, end].map(|point| point.to_array().map(f32::to_bits));
        let mut nearest = Trace::towards(end);
        match self.caches.last_line.0 {
            Some((known, trace)) if known == ends && self.can_use_level_shortcuts() => {
                nearest = trace;
                self.sweep(&motion, &mut nearest, Parts::Entities)?;
            }
            _ => {
                self.sweep(&motion, &mut nearest, Parts::Both)?;
                // A trace that met an entity always names it.
                let is_level_alone = nearest.entity.is_none_or(|entity| entity == Entity::WORLD);
                self.caches.last_line.0 =
                    (is_level_alone && self.is_level_in_place()).then_some((ends, nearest));
            }
        }
        Ok(nearest)
    }
}
