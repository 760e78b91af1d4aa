//! The cost of statements that take far longer than the rest, such as comparing two long strings.
//!
//! It counts against a budget of the same size as that for statements, but apart from it, so that
//! the number of statements run stays exact.

use crate::interpreter::Stop;

/// Copying fewer words than this is part of any statement's cost.
const FREE_WORDS: u32 = 64;
const WORDS_IN_A_STATEMENT: u32 = 8;

/// What is left of the budget for such costs, in statements.
#[derive(Clone, Copy, Debug)]
pub(crate) struct ExtraCost(pub(crate) i64);

impl ExtraCost {
    #[inline(always)]
    pub(crate) fn spend(&mut self, statements: u32) -> Result<(), Stop> {
        self.0 -= i64::from(statements);
        if self.0 < 0 {
            return Err(Stop::OutOfFuel);
        }
        Ok(())
    }

    /// For words that are copied, cleared or compared.
    #[inline(always)]
    pub(crate) fn spend_on_words(&mut self, words: u32) -> Result<(), Stop> {
        if words < FREE_WORDS {
            return Ok(());
        }
        std::hint::cold_path();
        self.spend(words / WORDS_IN_A_STATEMENT)
    }
}
