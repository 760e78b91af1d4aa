//! Guessing what a misspelt name meant.

use std::collections::BTreeMap;

use qcvm_world::text;

/// A search costs the name's length for each candidate. This is enough for a hundred different
/// names in the largest mods, and keeps a map of unknown names from taking quadratic time.
const BUDGET: usize = 16_000_000;
const MAX_MODES: usize = 6;

/// The guesses for one map.
#[derive(Default)]
pub(super) struct Hints {
    spent: usize,
    /// By advice, which tells the kind of name, and then by name.
    given: BTreeMap<(&'static str, String), String>,
}

impl Hints {
    /// For guesses that are made again in each mode, which share one budget.
    pub(super) fn for_one_mode() -> Self {
        Self {
            spent: BUDGET - BUDGET / MAX_MODES,
            ..Self::default()
        }
    }

    /// The end of a message: the likely meaning, or else some advice.
    pub(super) fn help<'a>(
        &mut self,
        wanted: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        advice: &'static str,
    ) -> &str {
        self.given
            .entry((advice, wanted.to_owned()))
            .or_insert_with(|| {
                let can_search = self.spent < BUDGET;
                let candidates = candidates.into_iter().take_while(|_| can_search);
                let counted = candidates.inspect(|_| self.spent += wanted.len().max(1));
                match text::near_matches(wanted, counted).first() {
                    Some(name) => format!("; did you mean `{name}`?"),
                    None => format!("; {advice}"),
                }
            })
    }
}
