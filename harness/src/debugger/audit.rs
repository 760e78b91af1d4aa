//! Playing a history again under the run-time rules, so that a session pays nothing until it asks.

use super::session::Session;
use super::timeline::Moment;
use crate::check::{Finding, Monitor};
use crate::error::{Error, Result};

impl Session {
    /// The earliest finding that is meant, from the level's spawn to the last turn that was played.
    pub(crate) fn first_finding(
        &self,
        is_meant: &dyn Fn(&Finding) -> bool,
    ) -> Result<Option<Finding>> {
        let (plan, mut world) = (&self.timeline.plan, (*self.timeline.origin).clone());
        let mut monitor = Monitor::default();
        for turn in 0..self.now.turn + u64::from(self.failure.is_some()) {
            if plan.intrudes_on(turn) {
                return Err(Error::Usage(
                    "findings cannot be looked for once the game has been changed at a breakpoint"
                        .into(),
                ));
            }
            world.attach(monitor);
            let changed = plan.apply_changes(Moment::before(turn), &mut world);
            let played = changed.and_then(|_| plan.play(turn, &mut world));
            monitor = world.detach().unwrap_or_default();
            let events = world.take_events();
            monitor.hear(&world, &events);
            if let Err(error) = played {
                monitor.fail(&world, &error);
                world.unwind();
            }
            if let Some(finding) = monitor.take_findings().into_iter().find(is_meant) {
                return Ok(Some(finding));
            }
        }
        // What was placed since the last turn has run its spawn function.
        if self.now.is_at_rest() {
            world.attach(monitor);
            plan.apply_changes(self.now, &mut world)?;
            monitor = world.detach().unwrap_or_default();
            let events = world.take_events();
            monitor.hear(&world, &events);
        }
        Ok(monitor.take_findings().into_iter().find(is_meant))
    }
}
