//! The pitch that the view would drift to on a slope, for players who do not use a mouse.

use glam::Vec3;
use qcvm_vm::{Entity, truncate};

use crate::collision::{Bounds, Class, Clipping};
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::kinds::Flags;
use crate::error::Result;
use crate::world::World;

const PROBES: usize = 6;
const PROBE_DEPTH: f32 = 160.0;

/// Everything that the probes depend on while no brush entity is near them.
#[derive(Clone, Copy, Debug, PartialEq)]
struct ProbeInputs {
    eye: Vec3,
    yaw: f32,
}

/// The last result, since the engine works it out again for each player and on every tick.
#[derive(Clone, Debug, Default)]
pub(crate) struct PitchCache(Option<(ProbeInputs, Bounds, Option<i32>)>);

impl World {
    #[doc(alias = "SV_SetIdealPitch")]
    pub(super) fn set_ideal_pitch(&mut self, player: Entity) -> Result {
        if !self.get(player, FLAGS).contains(Flags::ON_GROUND) {
            return Ok(());
        }
        let origin = self.get(player, ORIGIN);
        let inputs = ProbeInputs {
            eye: origin.with_z(origin.z + self.get(player, VIEW_OFFSET).z),
            yaw: self.get(player, ANGLES).y,
        };
        let rise = match self.caches.pitch_cache.0 {
            Some((asked, region, rise))
                if asked == inputs && self.is_clear_of_brushes(&region, player) =>
            {
                rise
            }
            _ => self.probe_slope(player, inputs)?,
        };
        match rise {
            Some(0) => self.set(player, IDEAL_PITCH, 0.0),
            Some(rise) => self.set(
                player,
                IDEAL_PITCH,
                rise.wrapping_neg() as f32 * self.run.cvars[Cvar::IdealPitchScale],
            ),
            None => {}
        }
        Ok(())
    }

    fn is_clear_of_brushes(&self, region: &Bounds, player: Entity) -> bool {
        self.can_use_level_shortcuts()
            && self
                .level
                .area
                .is_clear(Class::Brush, region, player, &self.work)
    }

    fn probe_slope(&mut self, player: Entity, inputs: ProbeInputs) -> Result<Option<i32>> {
        let (sine, cosine) = self.caches.trigonometry.heading(inputs.yaw);
        let ahead = Vec3::new(cosine as f32, sine as f32, 0.0);
        let tops: [Vec3; PROBES] = std::array::from_fn(|probe| {
            (inputs.eye + ahead * (probe + 3) as f32 * 12.0).with_z(inputs.eye.z)
        });
        let (first, last) = (tops[0], tops[PROBES - 1]);
        let region = Bounds::new(
            first.min(last) - Vec3::new(2.0, 2.0, PROBE_DEPTH + 2.0),
            first.max(last) + 2.0,
        );
        let is_clear =
            first.is_finite() && last.is_finite() && self.is_clear_of_brushes(&region, player);
        let rise = self
            .floor_heights(player, &tops, is_clear)?
            .and_then(steady_rise);
        self.caches.pitch_cache.0 = is_clear.then_some((inputs, region, rise));
        Ok(rise)
    }

    /// `None` if the player faces a wall or a drop.
    fn floor_heights(
        &self,
        player: Entity,
        tops: &[Vec3; PROBES],
        is_clear: bool,
    ) -> Result<Option<[f32; PROBES]>> {
        let mut heights = [0.0; PROBES];
        for (height, top) in heights.iter_mut().zip(tops) {
            let bottom = top.with_z(top.z - PROBE_DEPTH);
            let trace = match is_clear {
                true => self.trace_level(*top, bottom)?,
                false => self.trace_line(*top, bottom, Clipping::Brushes, player)?,
            };
            if trace.all_solid || trace.fraction == 1.0 {
                return Ok(None);
            }
            *height = top.z + trace.fraction * (bottom.z - top.z);
        }
        Ok(Some(heights))
    }
}

/// The whole units by which the floor rises between probes: zero if it is level, and `None` unless
/// it rises by the same amount at least twice.
fn steady_rise(heights: [f32; PROBES]) -> Option<i32> {
    let mut rises = heights
        .windows(2)
        .map(|pair| truncate(pair[1] - pair[0]))
        .filter(|&rise| rise != 0);
    let Some(first) = rises.next() else {
        return Some(0);
    };
    (rises.next() == Some(first) && rises.all(|rise| rise == first)).then_some(first)
}
