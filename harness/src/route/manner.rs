//! Ways to vary how a plan is carried out, for when the plain way has failed.

use fastrand::Rng;
use qcvm_vm::Vec3;

use super::level::Goal;
use super::space::direction;

/// How a plan is carried out. A number stands for some departures from the plain way.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Manner {
    Plain,
    Varied(u64),
    /// It may also run off in any direction afterwards.
    Wild(u64),
}

/// The choices that a [`Manner`] stands for.
#[derive(Debug, Default)]
pub(super) struct Style {
    /// How much slower than top speed to go, as a share of it.
    pub(super) slowing: f32,
    pub(super) first_weapon: usize,
    /// Whether to go on without waiting for what the goal set in motion.
    pub(super) hurries: bool,
    /// Runs to make afterwards, each as its direction, its seconds and whether to jump.
    pub(super) dashes: Vec<(Vec3, f32, bool)>,
}

impl Manner {
    pub(super) fn style(self, goal: Goal) -> Style {
        let (Self::Varied(seed) | Self::Wild(seed)) = self else {
            return Style::default();
        };
        let mut random = Rng::with_seed(seed);
        let dashes = match goal {
            _ if self != Self::Wild(seed) => 0,
            Goal::Place(_) | Goal::Wait => random.u8(0..4),
            _ => random.u8(0..5).saturating_sub(2),
        };
        let mut dash = |_| {
            let mut part = || random.f32() - 0.5;
            let way = direction(Vec3::new(part(), part(), part() * 0.5));
            (way, 0.2 + random.f32() * random.f32() * 3.0, random.bool())
        };
        Style {
            dashes: (0..dashes).map(&mut dash).collect(),
            slowing: [0.35, 0.6, 0.0][usize::from(random.u8(0..6).min(2))],
            first_weapon: random.u8(0..8).saturating_sub(3).into(),
            hurries: random.u8(0..4) == 0,
        }
    }
}
