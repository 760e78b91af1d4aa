//! The call stack. Locals are globals: a call saves those of its function, and a return puts
//! them back, which is what lets functions recurse and share them.

use crate::globals::Window;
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
#[repr(align(16))]
pub(crate) struct Call {
    pub(crate) function: Function,
    /// The caller's next statement.
    pub(crate) return_to: u32,
    /// Where its locals are saved.
    saved_at: u32,
    locals_start: u16,
    locals_count: u16,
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
        globals: &mut Window,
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
        let (start, count) = (
            usize::from(callee.locals_start),
            usize::from(callee.locals_count),
        );
        if count != 0 {
            let saved_at = self.saved_count as usize;
            let room = self.saved.get_mut(saved_at..saved_at + count);
            copy(
                room.ok_or(Stop::LocalsOverflow)?,
                &globals[start..start + count],
            );
            self.saved_count += count as u32;
        }
        let (mut target, mut sources) = (callee.locals_start, callee.argument_words);
        while sources != 0 {
            globals[usize::from(target)] = globals[sources.trailing_zeros() as usize];
            (target, sources) = (target.wrapping_add(1), sources & (sources - 1));
        }
        self.depth += 1;
        Ok(())
    }

    /// Restores the innermost function's locals, and says where its caller goes on.
    #[inline(always)]
    pub(crate) fn pop(&mut self, globals: &mut Window) -> Option<u32> {
        let call = self.calls.get(self.depth.wrapping_sub(1))?;
        self.depth -= 1;
        let (start, count) = (
            usize::from(call.locals_start),
            usize::from(call.locals_count),
        );
        if count != 0 {
            let saved_at = call.saved_at as usize;
            self.saved_count = call.saved_at;
            copy(
                &mut globals[start..start + count],
                &self.saved[saved_at..saved_at + count],
            );
        }
        Some(call.return_to)
    }

    /// What a global was before any call deeper than `depth` took it for a local, if one did.
    pub(crate) fn hidden_word(&self, depth: usize, global: Global<u32>) -> Option<u32> {
        self.calls()
            .iter()
            .skip(depth.saturating_add(1))
            .find_map(|call| {
                let place = global.offset().wrapping_sub(call.locals_start.into());
                (place < call.locals_count.into())
                    .then(|| self.saved[(call.saved_at + place) as usize])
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
