//! The words that hold globals, locals, constants and arguments.
//!
//! Those that a 16-bit operand can name are in a window of fixed size. A program with more keeps
//! the rest apart, as its far globals, which only the general statements reach.

use crate::sparse::Sparse;

/// The null word, the result and eight arguments, which every program has.
pub(crate) const RESERVED_WORDS: usize = 28;
/// How many words a 16-bit operand can name.
pub(crate) const ADDRESSABLE_WORDS: usize = 1 << 16;
/// 16 MiB, which every snapshot would copy.
pub(crate) const MAX_WORDS: usize = 1 << 22;
/// How far past an operand a statement may reach, or a call that saves a block of locals.
const PADDING_WORDS: usize = 16;
pub(crate) const WINDOW_WORDS: usize = ADDRESSABLE_WORDS + PADDING_WORDS;

/// Room for any operand and the rest of its vector, so that indexing by one needs no check.
pub(crate) type Window = [u32; WINDOW_WORDS];

#[derive(Debug)]
pub(crate) struct Globals {
    pub(crate) window: Box<Window>,
    /// Verified code writes nothing from here on.
    used: usize,
}

impl Globals {
    /// The window, and the far globals.
    pub(crate) fn new(initial: &[u32]) -> (Self, Box<[u32]>) {
        let (near, far) = initial.split_at(initial.len().min(WINDOW_WORDS));
        (
            Self::starting_with(near, (near.len() + PADDING_WORDS).min(WINDOW_WORDS)),
            far.into(),
        )
    }

    fn starting_with(initial: &[u32], used: usize) -> Self {
        let zeros = vec![0; WINDOW_WORDS].try_into();
        let mut window: Box<Window> = zeros.expect("the length is the window's");
        window[..initial.len()].copy_from_slice(initial);
        Self { window, used }
    }

    pub(crate) fn pack(&self, initial: &[u32]) -> Sparse<u32> {
        Sparse::new(&self.window[..self.used], initial)
    }

    pub(crate) fn unpack(&mut self, packed: &Sparse<u32>, initial: &[u32]) {
        let near = &initial[..initial.len().min(WINDOW_WORDS)];
        self.window[..near.len()].copy_from_slice(near);
        self.window[near.len()..self.used.max(packed.length())].fill(0);
        self.used = packed.length();
        packed.apply(&mut self.window[..self.used]);
    }
}

impl Clone for Globals {
    /// Most of the window is unused, and pages that are never touched cost nothing.
    fn clone(&self) -> Self {
        Self::starting_with(&self.window[..self.used], self.used)
    }
}

/// Reads any global. Past the last, it is zero.
#[inline(always)]
pub(crate) fn read(window: &Window, far: &[u32], at: usize) -> u32 {
    window
        .get(at)
        .or_else(|| far.get(at - WINDOW_WORDS))
        .copied()
        .unwrap_or(0)
}

/// Writes any global. Past the last, it does nothing.
#[inline(always)]
pub(crate) fn write(window: &mut Window, far: &mut [u32], at: usize, value: u32) {
    if let Some(word) = window
        .get_mut(at)
        .or_else(|| far.get_mut(at - WINDOW_WORDS))
    {
        *word = value;
    }
}
