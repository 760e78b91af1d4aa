//! Vector and angle arithmetic, with the reference engine's precision and order of operations.
//!
//! Rearranging anything here changes results in their last bit, and a game soon magnifies that.

use std::f64::consts::PI;

use glam::Vec3;
use qcvm_vm::truncate;

/// The directions that a set of angles faces.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Axes {
    /// Ahead.
    pub forward: Vec3,
    /// To the right.
    pub right: Vec3,
    /// Overhead.
    pub up: Vec3,
}

/// The length in single precision, as the engine's own code takes it.
#[doc(alias = "VectorLength")]
pub(crate) fn length(vector: Vec3) -> f32 {
    vector.dot(vector).sqrt()
}

/// The direction and the length, in single precision. A zero vector stays as it is.
#[doc(alias = "VectorNormalize")]
pub fn direction_and_length(vector: Vec3) -> (Vec3, f32) {
    let length = length(vector);
    if length == 0.0 {
        return (vector, length);
    }
    (vector * (1.0 / length), length)
}

/// The length in double precision, as builtins take it.
#[inline]
pub fn precise_length(vector: Vec3) -> f64 {
    let wide = vector.as_dvec3();
    wide.dot(wide).sqrt()
}

/// Brings an angle into 0..360, cutting it to 16 bits on the way.
#[doc(alias = "anglemod")]
pub(crate) fn wrap_angle(degrees: f32) -> f32 {
    let steps = truncate(f64::from(degrees) * (65536.0 / 360.0)) & 0xffff;
    (360.0 / 65536.0 * f64::from(steps)) as f32
}

/// Rounds halves away from zero.
#[doc(alias = "Q_rint")]
#[inline]
pub fn round(value: impl Into<f64>) -> i32 {
    let value = value.into();
    truncate(if value > 0.0 {
        value + 0.5
    } else {
        value - 0.5
    })
}

const REMEMBERED_BITS: u32 = 7;

/// The sines and cosines of recent angles, each with the bits of that angle in degrees.
#[derive(Clone, Debug)]
struct Recent<T>([(u32, T, T); 1 << REMEMBERED_BITS]);

impl<T: Copy + From<u8>> Default for Recent<T> {
    fn default() -> Self {
        Self([(0, 0.into(), 1.into()); 1 << REMEMBERED_BITS])
    }
}

impl<T: Copy> Recent<T> {
    #[inline(always)]
    fn get(&mut self, degrees: f32, compute: fn(f32) -> (T, T)) -> (T, T) {
        let bits = degrees.to_bits();
        let place = bits.wrapping_mul(0x9e37_79b1) >> (32 - REMEMBERED_BITS);
        let entry = &mut self.0[place as usize];
        if entry.0 != bits {
            renew(entry, degrees, compute);
        }
        (entry.1, entry.2)
    }
}

#[cold]
#[inline(never)]
fn renew<T>(entry: &mut (u32, T, T), degrees: f32, compute: fn(f32) -> (T, T)) {
    let (sine, cosine) = compute(degrees);
    *entry = (degrees.to_bits(), sine, cosine);
}

fn of_heading(degrees: f32) -> (f64, f64) {
    libm::sincos(((f64::from(degrees) * PI * 2.0 / 360.0) as f32).into())
}

/// It is converted in another order than a heading.
fn of_angle(degrees: f32) -> (f32, f32) {
    let radians = (f64::from(degrees) * (PI * 2.0 / 360.0)) as f32;
    let (sine, cosine) = libm::sincos(radians.into());
    (sine as f32, cosine as f32)
}

/// Sines and cosines, remembering recent ones: monsters walk in eight directions, and a player
/// looks the same way for many ticks.
#[derive(Clone, Debug, Default)]
pub(crate) struct Trigonometry {
    headings: Recent<f64>,
    angles: Recent<f32>,
}

impl Trigonometry {
    /// The sine and cosine of a heading.
    #[inline]
    pub(crate) fn heading(&mut self, yaw: f32) -> (f64, f64) {
        self.headings.get(yaw, of_heading)
    }

    #[doc(alias = "AngleVectors")]
    #[inline(never)]
    pub(crate) fn axes(&mut self, angles: Vec3) -> Axes {
        let mut of = |degrees: f32| self.angles.get(degrees, of_angle);
        let (pitch_sine, pitch_cosine) = of(angles.x);
        let (yaw_sine, yaw_cosine) = of(angles.y);
        let (roll_sine, roll_cosine) = of(angles.z);
        let (right_tilt, up_tilt) = (-roll_sine * pitch_sine, roll_cosine * pitch_sine);
        Axes {
            forward: Vec3::new(
                pitch_cosine * yaw_cosine,
                pitch_cosine * yaw_sine,
                -pitch_sine,
            ),
            right: Vec3::new(
                right_tilt * yaw_cosine + roll_cosine * yaw_sine,
                right_tilt * yaw_sine - roll_cosine * yaw_cosine,
                -roll_sine * pitch_cosine,
            ),
            up: Vec3::new(
                up_tilt * yaw_cosine + roll_sine * yaw_sine,
                up_tilt * yaw_sine - roll_sine * yaw_cosine,
                roll_cosine * pitch_cosine,
            ),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn remembered_sines_are_the_computed_ones() {
        let (mut memory, mut state) = (Trigonometry::default(), 1u32);
        for _ in 0..20_000 {
            state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            // Few enough angles that they recur, and enough that they evict each other.
            let degrees = (state >> 23) as f32 * if state & 1 << 22 == 0 { 0.7 } else { -0.7 };
            let bits = |(sine, cosine): (f64, f64)| (sine.to_bits(), cosine.to_bits());
            assert_eq!(bits(memory.heading(degrees)), bits(of_heading(degrees)));
        }
    }
}
