//! A shortcut for functions with few locals: saving a block of a fixed size costs less than finding
//! out how many there are.

use super::{Locals, Stack, argument_words};
use crate::globals::Window;
use crate::interpreter::Callee;

/// The sizes of block that calls and returns have instructions of their own for.
pub(crate) const BLOCKS: [usize; 4] = [0, 3, 8, 16];

impl Locals {
    /// Whether they can be saved as a block of this many words, which is one of [`BLOCKS`], and be
    /// restored without a loop.
    #[inline(always)]
    pub(crate) fn fit(self, block: usize) -> bool {
        let fewest = match block {
            0 => 0,
            3 => 1,
            _ => block / 2,
        };
        (fewest..=block).contains(&(self.count as usize))
    }
}

impl Stack {
    /// A shortcut for [`Self::push`], for a callee whose [`Callee::block`] is no larger. Near a
    /// limit it gives up, and then nothing has changed.
    #[inline(always)]
    pub(crate) fn push_block<const BLOCK: usize>(
        &mut self,
        window: &mut Window,
        callee: &Callee,
        return_to: u32,
    ) -> Option<()> {
        self.record(callee, return_to)?;
        if BLOCK != 0 {
            let (start, saved_at) = (usize::from(callee.locals.start as u16), self.saved_count);
            let room = self
                .saved
                .get_mut(saved_at as usize..saved_at as usize + BLOCK)?;
            room.copy_from_slice(&window[start..start + BLOCK]);
            self.saved_count = saved_at + callee.locals.count;
            match callee.few_arguments {
                Some(sources) => {
                    for (target, source) in (start..).zip(sources) {
                        window[target] = window[usize::from(source)];
                    }
                }
                None => {
                    for (place, source) in (0..).zip(argument_words(callee.argument_words)) {
                        window[start + place % BLOCK] = window[source];
                    }
                }
            }
        }
        self.depth += 1;
        Some(())
    }

    /// A shortcut for doing something `first` and then [`Self::pop`]. Unless the locals fit this
    /// block it gives up, and then nothing has changed.
    #[inline(always)]
    pub(crate) fn pop_block<const BLOCK: usize>(
        &mut self,
        window: &mut Window,
        first: impl FnOnce(&mut Window),
    ) -> Option<u32> {
        let call = self.calls.get(self.depth.wrapping_sub(1))?;
        if !call.locals.fit(BLOCK) {
            return None;
        }
        if BLOCK == 0 {
            first(window);
        } else {
            let start = usize::from(u16::try_from(call.locals.start).ok()?);
            let (count, saved_at) = (call.locals.count as usize, call.saved_at as usize);
            let saved = self.saved.get(saved_at..saved_at + BLOCK)?;
            first(window);
            let locals = &mut window[start..start + BLOCK];
            if BLOCK == 3 {
                for place in [0, count / 2, count - 1] {
                    locals[place] = saved[place];
                }
            } else {
                // The two halves overlap in the middle.
                for half in [0..BLOCK / 2, count - BLOCK / 2..count] {
                    locals[half.clone()].copy_from_slice(&saved[half]);
                }
            }
        }
        (self.depth, self.saved_count) = (self.depth - 1, call.saved_at);
        Some(call.return_to)
    }
}
