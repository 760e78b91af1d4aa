//! The call stack. Locals are globals: a call saves those of its function, and a return puts
//! them back, which is what lets functions recurse and share them.

use crate::error::Fault;
use crate::globals::{self, Window};
use crate::interpreter::{Callee, Stop};
use crate::value::{Function, Global};

/// Bounds on what a host can ask for, since the room is taken in advance.
const MOST_CALLS: usize = 1 << 16;
const MOST_SAVED_WORDS: usize = 1 << 22;

/// A running function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Which function.
    pub function: Function,
    /// The statement that it is at: its call, the one that failed, or the one that it paused before.
    pub statement: usize,
}

#[derive(Clone, Copy, Debug, Default)]

pub(crate) struct Call {
    pub(crate) function: Function,
    /// The caller's next statement.
    pub(crate) return_to: u32,
    /// Where its locals are saved.
    saved_at: u32,
    locals_start: u32,
    locals_count: u32,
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
            calls: vec![Call::default(); depth_limit.min(MOST_CALLS).saturating_sub(1)].into(),
            saved: vec![0; local_words.min(MOST_SAVED_WORDS)].into(),
            depth: 0,
            saved_count: 0,
        }
    }

    /// Outermost first.
    pub(crate) fn calls(&self) -> &[Call] {
        &self.calls[..self.depth]
    }

    /// Saves the callee's locals and hands it its arguments.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        window: &mut Window,
        far: &mut [u32],
        function: Function,
        callee: &Callee,
        return_to: u32,
    ) -> Result<(), Stop> {
        *self.calls.get_mut(self.depth).ok_or(Stop::CallDepth)? = Call {
            function,
            return_to,
            saved_at: self.saved_count,
            locals_start: callee.locals_start,
            locals_count: callee.locals_count,
        };
        let (start, count) = (callee.locals_start as usize, callee.locals_count as usize);
        if count != 0 {
            let saved_at = self.saved_count as usize;
            let room = self
                .saved
                .get_mut(saved_at..saved_at + count)
                .ok_or(Stop::LocalsOverflow)?;
            match window.get(start..start + count) {
                Some(locals) => copy(room, locals),
                None => save_far(room, window, far, start),
            }
            self.saved_count += count as u32;
        }
        let (mut target, mut sources) = (start, callee.argument_words);
        while sources != 0 {
            globals::write(
                window,
                far,
                target,
                window[sources.trailing_zeros() as usize],
            );
            (target, sources) = (target + 1, sources & (sources - 1));
        }
        self.depth += 1;
        Ok(())
    }

    /// Whether the innermost function has locals to restore.
    #[inline(always)]
    pub(crate) fn has_locals(&self) -> bool {
        let call = self.calls.get(self.depth.wrapping_sub(1));
        call.is_none_or(|call| call.locals_count != 0)
    }

    /// Restores the innermost function's locals, and says where its caller goes on.
    #[inline(always)]
    pub(crate) fn pop(&mut self, window: &mut Window, far: &mut [u32]) -> Option<u32> {
        let call = self.calls.get(self.depth.wrapping_sub(1))?;
        (self.depth, self.saved_count) = (self.depth - 1, call.saved_at);
        let (start, count) = (call.locals_start as usize, call.locals_count as usize);
        if count != 0 {
            let saved_at = call.saved_at as usize;
            let saved = &self.saved[saved_at..saved_at + count];
            match window.get_mut(start..start + count) {
                Some(locals) => copy(locals, saved),
                None => restore_far(saved, window, far, start),
            }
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
                let place = global.offset().wrapping_sub(call.locals_start);
                (place < call.locals_count).then(|| self.saved[(call.saved_at + place) as usize])
            })
    }
}

/// Most functions have so few locals that calling `memcpy` would cost more than copying both ends,
/// which overlap in the middle.
#[inline(always)]
fn copy(target: &mut [u32], source: &[u32]) {
    #[inline(always)]
    fn ends<const WORDS: usize>(target: &mut [u32], source: &[u32]) {
        if let (Some(&first), Some(&last)) =
            (source.first_chunk::<WORDS>(), source.last_chunk::<WORDS>())
        {
            target[..WORDS].copy_from_slice(&first);
            target[source.len() - WORDS..].copy_from_slice(&last);
        }
    }

    match source.len() {
        1 => target[0] = source[0],
        2 | 3 => {
            for place in [0, 1, source.len() - 1] {
                target[place] = source[place];
            }
        }
        4..8 => ends::<4>(target, source),
        8..=16 => ends::<8>(target, source),
        _ => target.copy_from_slice(source),
    }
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
