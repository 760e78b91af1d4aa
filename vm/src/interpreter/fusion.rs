//! Choosing the instruction that covers the most statements from each place on.

use std::cmp::Reverse;

use super::control::Handler;
use super::instructions::Instruction;

/// The most statements that an instruction stands for.
pub(super) const MAX_PARTS: usize = 4;
const _: () = assert!(Instruction::FUSED.len() <= u128::BITS as usize);

/// A statement's own instruction, and whether its main operand is the result of the one before.
#[derive(Clone, Copy)]
pub(super) struct Part(u8);

impl Part {
    #[inline]
    pub(super) fn new(single: Instruction, follows_on: bool) -> Self {
        Self(2 * single as u8 + u8::from(follows_on))
    }
}

pub(super) struct Fusions {
    /// By [`Part`], and by its place in a run: a bit for each fused instruction that it fits.
    fitting: [[u128; MAX_PARTS]; 256],
    /// By that bit, so the best come first. Past the last bit come the single instructions.
    handlers: Vec<Handler>,
}

impl Fusions {
    pub(super) fn new() -> Self {
        let mut best_first = Instruction::FUSED.to_vec();
        best_first.sort_by_cached_key(|fused| {
            let chained = fused.parts().iter().filter(|part| part.chained).count();
            Reverse((fused.parts().len(), chained))
        });
        // Anything at all fits past the end of an instruction.
        let mut ended = [0; MAX_PARTS];
        for (bit, fused) in best_first.iter().enumerate() {
            (ended[fused.parts().len()..].iter_mut()).for_each(|bits| *bits |= 1 << bit);
        }
        let mut fitting = [ended; 256];
        for (bit, fused) in best_first.iter().enumerate() {
            for (place, part) in fused.parts().iter().enumerate() {
                for follows_on in [true, part.chained] {
                    let Part(index) = Part::new(part.instruction, follows_on);
                    fitting[usize::from(index)][place] |= 1 << bit;
                }
            }
        }
        best_first.resize(u128::BITS as usize, Instruction::PastEnd);
        best_first.extend((0..Instruction::SINGLE_COUNT as u8).map(Instruction::single));
        Self {
            fitting,
            handlers: best_first.into_iter().map(Instruction::handler).collect(),
        }
    }

    #[inline]
    pub(super) fn best(&self, run: &[Part; MAX_PARTS]) -> Handler {
        let fitting = (0..MAX_PARTS).fold(u128::MAX, |bits, place| {
            bits & self.fitting[usize::from(run[place].0)][place]
        });
        let single = usize::from(run[0].0 / 2) * usize::from(fitting == 0);
        self.handlers[fitting.trailing_zeros() as usize + single]
    }
}
