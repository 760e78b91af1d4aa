//! The words that hold globals, locals, constants and arguments.

/// The null word, the result and eight arguments, which every program has.
pub(crate) const RESERVED_WORDS: usize = 28;
/// How many words a 16-bit operand can name.
pub(crate) const ADDRESSABLE_WORDS: usize = 1 << 16;
/// How far past an operand a statement or a copy of locals may reach.
const OVERHANG: usize = 4;

/// Room for any operand and the rest of its vector, so that indexing by one needs no check.
pub(crate) type Window = [u32; ADDRESSABLE_WORDS + OVERHANG];

#[derive(Debug)]
pub(crate) struct Globals {
    pub(crate) words: Box<[u32]>,
    /// Verified code writes nothing from here on.
    used: usize,
}

impl Globals {
    pub(crate) fn new(initial: &[u32]) -> Self {
        Self::starting_with(initial, initial.len() + OVERHANG)
    }

    fn starting_with(initial: &[u32], used: usize) -> Self {
        let mut words = vec![0; used.max(ADDRESSABLE_WORDS + OVERHANG)].into_boxed_slice();
        words[..initial.len()].copy_from_slice(initial);
        Self { words, used }
    }

    #[inline(always)]
    pub(crate) fn window(&mut self) -> &mut Window {
        self.words
            .first_chunk_mut()
            .expect("the globals are never shorter than the window")
    }
}

impl Clone for Globals {
    /// Most of the window is unused, and pages that are never touched cost nothing.
    fn clone(&self) -> Self {
        Self::starting_with(&self.words[..self.used], self.used)
    }
}
