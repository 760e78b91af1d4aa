//! A limit on how often something may happen, which still lets a burst through.

use std::time::Duration;

pub(super) const BURST: u32 = 32;
/// After a burst, one more is allowed in each interval.
const INTERVAL: Duration = Duration::from_millis(250);

#[derive(Debug, Default)]
pub(super) struct Allowance {
    /// When a whole burst will be allowed again.
    full_at: Duration,
}

impl Allowance {
    /// Uses one, if one is left.
    pub(super) fn spend(&mut self, now: Duration) -> bool {
        let full_at = self.full_at.max(now) + INTERVAL;
        let is_allowed = full_at <= now + BURST * INTERVAL;
        if is_allowed {
            self.full_at = full_at;
        }
        is_allowed
    }
}
