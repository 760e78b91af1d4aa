//! The call stack. Locals are globals: a call saves those of its function, and a return puts
//! them back, which is what lets functions recurse and share them.

mod blocks;

use std::num::NonZeroU32;
use std::ops::Range;

use crate::error::Fault;
use crate::extra_cost::ExtraCost;
use crate::globals::{self, Window};
use crate::interpreter::{Callee, Stop};
use crate::machine::Limits;
use crate::value::{Function, Global};
pub(crate) use blocks::BLOCKS;

/// Bounds on what a host can ask for, since the room is taken in advance.
const MAX_CALLS: usize = 1 << 16;
const MAX_SAVED_WORDS: usize = 1 << 22;

/// A running function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Which function.
    pub function: Function,
    /// The statement that it is at: its call, the one that failed, or the one that it paused before.
    pub statement: usize,
}

/// The locals of a function.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Locals {
    start: u32,
    count: u32,
}

impl Locals {
    pub(crate) fn new(words: &Range<u32>) -> Self {
        Self {
            start: words.start,
            count: words.len() as u32,
        }
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Call {
    pub(crate) function: Function,
    /// The caller's next statement.
    pub(crate) return_to: u32,
    /// Where its locals are saved.
    saved_at: u32,
    locals: Locals,
}

#[derive(Clone, Debug)]
pub(crate) struct Stack {
    /// Each of these is as long as its limit allows, so one check serves for both.
    calls: Box<[Call]>,
    saved: Box<[u32]>,
    pub(crate) depth: usize,
    saved_count: u32,
}

impl Stack {
    pub(crate) fn new(depth_limit: usize, local_words: usize) -> Self {
        Self {
            calls: vec![Call::default(); depth_limit.min(MAX_CALLS).saturating_sub(1)].into(),
            saved: vec![0; local_words.min(MAX_SAVED_WORDS)].into(),
            depth: 0,
            saved_count: 0,
        }
    }

    /// A copy with no room to spare.
    pub(crate) fn pack(&self) -> Self {
        Self {
            calls: self.calls().into(),
            saved: self.pushed().into(),
            ..*self
        }
    }

    /// Undoes [`Self::pack`].
    pub(crate) fn unpack(&self, limits: &Limits) -> Self {
        let mut stack = Self::new(limits.call_depth, limits.local_words);
        stack.calls[..self.depth].copy_from_slice(&self.calls);
        stack.saved[..self.saved.len()].copy_from_slice(&self.saved);
        (stack.depth, stack.saved_count) = (self.depth, self.saved_count);
        stack
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.calls) + size_of_val(&*self.saved)
    }

    /// Whether nothing is running, and a function with no locals could.
    #[inline(always)]
    pub(crate) fn is_ready(&self) -> bool {
        self.depth == 0 && !self.calls.is_empty()
    }

    /// Outermost first.
    pub(crate) fn calls(&self) -> &[Call] {
        &self.calls[..self.depth]
    }

    /// Saves the callee's locals and hands it its arguments.
    #[inline(never)]
    pub(crate) fn push(
        &mut self,
        window: &mut Window,
        far: &mut [u32],
        extra_cost: &mut ExtraCost,
        callee: &Callee,
        return_to: u32,
    ) -> Result<(), Stop> {
        extra_cost.spend_on_words(callee.locals.count)?;
        self.record(callee, return_to).ok_or(Stop::CallDepth)?;
        let (start, count) = (callee.locals.start as usize, callee.locals.count as usize);
        let saved_at = self.saved_count as usize;
        let room = self
            .saved
            .get_mut(saved_at..saved_at + count)
            .ok_or(Stop::LocalsOverflow)?;
        match window.get(start..start + count) {
            Some(locals) => room.copy_from_slice(locals),
            None => save_far(room, window, far, start),
        }
        for (target, source) in (start..).zip(argument_words(callee.argument_words)) {
            globals::write(window, far, target, window[source]);
        }
        self.saved_count += callee.locals.count;
        self.depth += 1;
        Ok(())
    }

    #[inline(always)]
    fn record(&mut self, callee: &Callee, return_to: u32) -> Option<()> {
        *self.calls.get_mut(self.depth)? = Call {
            function: callee.function,
            return_to,
            saved_at: self.saved_count,
            locals: callee.locals,
        };
        Some(())
    }

    /// Restores the innermost function's locals, and says where its caller goes on.
    #[inline(always)]
    pub(crate) fn pop(&mut self, window: &mut Window, far: &mut [u32]) -> Option<u32> {
        let call = self.calls.get(self.depth.wrapping_sub(1))?;
        (self.depth, self.saved_count) = (self.depth - 1, call.saved_at);
        let (start, count) = (call.locals.start as usize, call.locals.count as usize);
        let saved = &self.saved[call.saved_at as usize..][..count];
        match window.get_mut(start..start + count) {
            Some(locals) => locals.copy_from_slice(saved),
            None => restore_far(saved, window, far, start),
        }
        Some(call.return_to)
    }

    /// Gives the innermost function some zeroed words until it returns, and says where they start.
    pub(crate) fn push_words(&mut self, count: u32) -> Result<u32, Fault> {
        let (start, overflow) = (self.saved_count, Fault::LocalsOverflow(self.saved.len()));
        self.saved[start as usize..]
            .get_mut(..count as usize)
            .ok_or(overflow)?
            .fill(0);
        self.saved_count += count;
        Ok(start)
    }

    /// All that running functions have saved or pushed.
    pub(crate) fn pushed(&self) -> &[u32] {
        &self.saved[..self.saved_count as usize]
    }

    pub(crate) fn pushed_mut(&mut self) -> &mut [u32] {
        &mut self.saved[..self.saved_count as usize]
    }

    /// What a global was before any call deeper than `depth` took it for a local, if one did.
    pub(crate) fn hidden_word(&self, depth: usize, global: Global<u32>) -> Option<u32> {
        self.calls()
            .iter()
            .skip(depth.saturating_add(1))
            .find_map(|call| {
                let place = global.offset().wrapping_sub(call.locals.start);
                (place < call.locals.count).then(|| self.saved[(call.saved_at + place) as usize])
            })
    }
}

/// The globals in which the caller has left the words of the parameters.
#[inline(always)]
pub(crate) fn argument_words(mut rest: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let word = NonZeroU32::new(rest)?.trailing_zeros();
        rest &= rest - 1;
        Some(word as usize)
    })
}

#[cold]
fn save_far(room: &mut [u32], window: &Window, far: &[u32], start: usize) {
    (start..)
        .zip(room)
        .for_each(|(at, word)| *word = globals::read(window, far, at));
}

#[cold]
fn restore_far(saved: &[u32], window: &mut Window, far: &mut [u32], start: usize) {
    (start..)
        .zip(saved)
        .for_each(|(at, &word)| globals::write(window, far, at, word));
}
