//! Attempts with different random numbers, of which the first in order that arrives is the result.
//!
//! Idle threads begin later attempts early. An attempt counts only if it fits in what the earlier
//! ones left of the budget, so the result is the same on any number of threads.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::archive::{Archive, Trail};
use super::attempt::Attempt;
use super::findings::Findings;
use super::player::Ending;
use super::search::Search;
use super::start::Start;
use crate::error::Result;

/// What all the threads' snapshots may take together.
const SNAPSHOT_BYTES: usize = 128 << 20;

/// What a search came to.
#[derive(Debug, Default)]
pub(super) struct Conclusion {
    pub(super) route: Option<Trail>,
    pub(super) findings: Findings,
    /// In ticks, up to the arrival.
    pub(super) work: u64,
}

#[derive(Default)]
struct Entry {
    work: u64,
    has_arrived: bool,
    /// `None` while it runs.
    result: Option<Result<(Option<Trail>, Findings)>>,
}

struct Attempts<'a> {
    start: &'a Start,
    budget: u64,
    entries: Mutex<Vec<Entry>>,
}

/// Searches on as many as `threads` threads of the current pool.
pub(super) fn search(start: &Start, budget: u64, threads: usize) -> Result<Conclusion> {
    let mut conclusion = Conclusion::default();
    if let Some(ending) = &start.ending {
        let trail = Archive::new(&start.world, &start.opening, 0).trail_to(Archive::FIRST);
        conclusion.route = matches!(ending, Ending::Arrived).then(|| trail.clone());
        conclusion.findings.note(&start.opening);
        conclusion.findings.furthest = (0, trail);
        if let Ending::Failed(error) = ending {
            conclusion.findings.error = Some(error.to_string());
        }
        return Ok(conclusion);
    }
    let attempts = Attempts {
        start,
        budget,
        entries: Mutex::default(),
    };
    rayon::in_place_scope(|scope| {
        (1..threads).for_each(|_| scope.spawn(|_| attempts.run()));
        attempts.run();
    });
    for (number, entry) in std::mem::take(&mut *attempts.entries())
        .into_iter()
        .enumerate()
    {
        let fits = number == 0 || conclusion.work + entry.work < budget;
        conclusion.work = budget.min(conclusion.work + entry.work);
        let Some(result) = entry.result.filter(|_| fits) else {
            break;
        };
        let findings;
        (conclusion.route, findings) = result?;
        conclusion.findings.merge(findings);
        if conclusion.route.is_some() {
            break;
        }
    }
    Ok(conclusion)
}

impl Attempts<'_> {
    fn entries(&self) -> MutexGuard<'_, Vec<Entry>> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Whether an attempt that has done so much work could still count.
    fn can_count(&self, earlier: &[Entry], work: u64) -> bool {
        let is_decisive = |entry: &Entry| entry.has_arrived || matches!(entry.result, Some(Err(_)));
        let spent = earlier.iter().map(|entry| entry.work).sum::<u64>();
        !earlier.iter().any(is_decisive) && spent + work < self.budget
    }

    fn run(&self) {
        loop {
            let number = {
                let mut entries = self.entries();
                if !self.can_count(&entries, 0) {
                    return;
                }
                entries.push(Entry::default());
                entries.len() - 1
            };
            let result = self.attempt(number);
            self.entries()[number].result = Some(result);
        }
    }

    fn attempt(&self, number: usize) -> Result<(Option<Trail>, Findings)> {
        let bytes = SNAPSHOT_BYTES / rayon::current_num_threads();
        let mut search = Search::new(Attempt::new(self.start, number as u64, bytes));
        let report = |work: u64, has_arrived: bool| {
            let mut entries = self.entries();
            (entries[number].work, entries[number].has_arrived) = (work, has_arrived);
            self.can_count(&entries[..number], work)
        };
        let arrival = search.find(|work| report(work, false))?;
        let attempt = &mut search.attempt;
        let (work, findings) = (attempt.work(), std::mem::take(&mut attempt.findings));
        report(work, arrival.is_some());
        let route = search.shorten(|| number == 0 || report(work, true))?;
        Ok((route, findings))
    }
}
