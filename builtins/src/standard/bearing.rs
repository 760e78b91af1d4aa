//! The direction of a vector in whole degrees, as `vectoyaw` and `vectoangles` give it.
//!
//! Only the whole part is kept, so a rough arctangent serves unless it is near a whole number.

use std::f64::consts::PI;

use qcvm_vm::truncate;

/// Of odd powers, for an arctangent in degrees of 0 to 1. It is good to a thousandth of a degree.
const SERIES: [f32; 5] = [57.288_1, -18.925_07, 10.321_319, -4.877_761, 1.193_763];
const MAX_ERROR: f32 = 0.01;

/// From 0 to 359, cut towards zero before it is brought into that range.
pub(crate) fn bearing(across: f32, along: f32) -> f32 {
    let degrees =
        approximate_degrees(across, along).unwrap_or_else(|| exact_degrees(across, along)) as f32;
    if degrees < 0.0 {
        degrees + 360.0
    } else {
        degrees
    }
}

fn exact_degrees(across: f32, along: f32) -> i32 {
    truncate(libm::atan2(across.into(), along.into()) * 180.0 / PI)
}

#[inline(always)]
fn approximate_degrees(across: f32, along: f32) -> Option<i32> {
    let is_steep = across.abs() > along.abs();
    let (short, long) = if is_steep {
        (along, across)
    } else {
        (across, along)
    };
    let slope = (short / long).abs();
    let series = |sum: f32, term: &f32| sum * (slope * slope) + term;
    let octant = slope * SERIES.iter().rev().fold(0.0, series);
    let quadrant = if is_steep { 90.0 - octant } else { octant };
    let half = if along < 0.0 {
        180.0 - quadrant
    } else {
        quadrant
    };
    let degrees = half.copysign(across);
    let rest = (degrees - truncate(degrees) as f32).abs();
    (MAX_ERROR..1.0 - MAX_ERROR)
        .contains(&rest)
        .then(|| truncate(degrees))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rough_answer_is_the_exact_one() {
        let (random, mut answered) = (&mut fastrand::Rng::with_seed(1), 0);
        for _ in 0..300_000 {
            let [across, along] = [(); 2].map(|()| match random.u8(..8) {
                0 => f32::from_bits(random.u32(..)),
                1 => random.i32(-3..=3) as f32,
                _ => (random.f32() - 0.5) * 2000.0,
            });
            if let Some(degrees) = approximate_degrees(across, along) {
                assert_eq!(degrees, exact_degrees(across, along), "{across}, {along}");
                answered += 1;
            }
        }
        assert!(answered > 150_000, "only {answered} were answered");
    }
}
