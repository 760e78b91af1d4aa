//! The call stack. Locals are globals: a call saves those of its function, and a return puts
//! them back, which is what lets functions recurse and share them.

use crate::globals::Window;
use crate::interpreter::{Callee, Stop};
use crate::value::{Function, Global};

/// A running function.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Which function.
    pub function: Function,
    /// The statement that it is at: its call, the one that failed, or the one that it paused before.
    pub statement: usize,
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct Call {
    pub(crate) function: Function,
    /// The caller's next statement.
    pub(crate) return_to: u32,
    locals_start: u16,
    locals_count: u16,
}

#[derive(Clone, Debug)]
pub(crate) struct Stack {
    pub(crate) calls: Vec<Call>,
    depth_limit: usize,
    /// As long as the limit on locals.
    saved: Box<[u32]>,
    saved_count: usize,
}

impl Stack {
    pub(crate) fn new(depth_limit: usize, local_words: usize) -> Self {
        Self {
            calls: Vec::new(),
            depth_limit,
            saved: vec![0; local_words].into(),
            saved_count: 0,
        }
    }

    /// Saves the callee's locals and hands it its arguments.
    #[inline(always)]
    pub(crate) fn push(
        &mut self,
        globals: &mut Window,
        function: Function,
        callee: &Callee,
        return_to: usize,
    ) -> Result<(), Stop> {
        if self.calls.len() + 1 >= self.depth_limit {
            return Err(Stop::CallDepth);
        }
        let (start, count) = (
            usize::from(callee.locals_start),
            usize::from(callee.locals_count),
        );
        if count != 0 {
            let room = self
                .saved
                .get_mut(self.saved_count..self.saved_count + count);
            copy(
                room.ok_or(Stop::LocalsOverflow)?,
                &globals[start..start + count],
            );
            self.saved_count += count;
        }
        for (place, &source) in (0..callee.parameter_words).zip(&callee.parameter_sources) {
            globals[usize::from(callee.locals_start.wrapping_add(place.into()))] =
                globals[usize::from(source)];
        }
        self.calls.push(Call {
            function,
            return_to: return_to as u32,
            locals_start: callee.locals_start,
            locals_count: callee.locals_count,
        });
        Ok(())
    }

    /// Restores the innermost function's locals, and says where its caller goes on.
    #[inline(always)]
    pub(crate) fn pop(&mut self, globals: &mut Window) -> Option<usize> {
        let call = self.calls.pop()?;
        let (start, count) = (
            usize::from(call.locals_start),
            usize::from(call.locals_count),
        );
        if count != 0 {
            self.saved_count -= count;
            copy(
                &mut globals[start..start + count],
                &self.saved[self.saved_count..][..count],
            );
        }
        Some(call.return_to as usize)
    }

    /// What a global was before any call deeper than `depth` took it for a local, if one did.
    pub(crate) fn hidden_word(&self, depth: usize, global: Global<u32>) -> Option<u32> {
        let mut base = 0;
        for (index, call) in self.calls.iter().enumerate() {
            let place = global.offset().wrapping_sub(call.locals_start.into()) as usize;
            if index > depth && place < call.locals_count.into() {
                return Some(self.saved[base + place]);
            }
            base += usize::from(call.locals_count);
        }
        None
    }
}

/// Most functions have so few locals that calling `memcpy` would cost more than the copy.
#[inline(always)]
fn copy(target: &mut [u32], source: &[u32]) {
    let count = source.len();
    if (1..=4).contains(&count) {
        for place in [0, (count - 1) / 2, count / 2, count - 1] {
            target[place] = source[place];
        }
    } else {
        target.copy_from_slice(source);
    }
}
