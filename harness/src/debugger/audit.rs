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
        let (history, mut world) = (&self.timeline.history, (*self.timeline.origin).clone());
        world.attach(Monitor::default());
        for turn in 0..self.now.turn + u64::from(self.failure.is_some()) {
            if history.intrudes_on(turn) {
                return Err(Error::Usage(
                    "findings cannot be looked for once the game has been changed at a breakpoint"
                        .into(),
                ));
            }
            let changed = history.apply_changes(Moment::before(turn), &mut world);
            let played = changed.and_then(|_| history.play(turn, &mut world));
            let events = world.take_events();
            let findings = Monitor::findings_in(&mut world, &events, played.as_ref().err());
            if played.is_err() {
                world.unwind();
            }
            if let Some(finding) = findings.into_iter().find(is_meant) {
                return Ok(Some(finding));
            }
        }
        // What was placed since the last turn has run its spawn function.
        if self.now.is_at_rest() {
            history.apply_changes(self.now, &mut world)?;
        }
        let events = world.take_events();
        let findings = Monitor::findings_in(&mut world, &events, None);
        Ok(findings.into_iter().find(is_meant))
    }
}
