//! Playing a history again under the rules. A session pays nothing until it asks, and then each
//! turn is played only once more, however often it asks.

use qcvm_world::World;

use super::session::Session;
use super::timeline::{History, Moment};
use crate::check::{CheckPlan, Finding, Monitor, Rule, standing};
use crate::error::{Error, Result};

/// A second world that follows a history, with observers attached.
#[derive(Debug)]
struct Audit {
    world: World,
    /// The turn to play next, and how many of the changes before it have been made.
    turn: u64,
    changes_made: usize,
    /// The first of each rule in each function, earliest first.
    findings: Vec<Finding>,
    follows_drops: bool,
    /// A map, and what checking it found.
    checked: Option<(String, Vec<Finding>)>,
}

/// A clone starts again, since a clone of a world leaves its observers behind.
#[derive(Debug, Default)]
pub(super) struct KeptAudit(Option<Box<Audit>>);

impl Clone for KeptAudit {
    fn clone(&self) -> Self {
        Self::default()
    }
}

impl KeptAudit {
    /// Drops one that has gone further than the start of this turn.
    pub(super) fn forget_after(&mut self, turn: u64) {
        self.0.take_if(|audit| audit.turn > turn);
    }
}

impl Audit {
    fn new(mut world: World, follows_drops: bool) -> Self {
        world.attach(Monitor::default());
        if follows_drops {
            standing::follow_drops(&mut world);
        }
        Self {
            world,
            turn: 0,
            changes_made: 0,
            findings: Vec::new(),
            follows_drops,
            checked: None,
        }
    }

    fn make_changes(&mut self, history: &History) -> qcvm_world::Result {
        let changes = history.changes.get(&Moment::before(self.turn));
        for change in changes.into_iter().flatten().skip(self.changes_made) {
            self.changes_made += 1;
            change.apply(&mut self.world)?;
        }
        Ok(())
    }

    fn play_turn(&mut self, history: &History) -> Result {
        if history.intrudes_on(self.turn) {
            return Err(Error::Usage(
                "findings cannot be looked for once the game has been changed at a breakpoint"
                    .into(),
            ));
        }
        let changed = self.make_changes(history);
        let played = changed.and_then(|()| history.play(self.turn, &mut self.world));
        self.collect(played.as_ref().err());
        if played.is_err() {
            self.world.unwind();
        }
        (self.turn, self.changes_made) = (self.turn + 1, 0);
        Ok(())
    }

    fn collect(&mut self, error: Option<&qcvm_world::Error>) {
        let events = self.world.take_events();
        for found in Monitor::findings_in(&mut self.world, &events, error) {
            let is_alike =
                |known: &Finding| known.rule == found.rule && known.function() == found.function();
            if !self.findings.iter().any(is_alike) {
                self.findings.push(found);
            }
        }
    }
}

impl Session {
    /// The earliest finding of a rule, or of any run-time rule, in this function if one is given.
    pub(crate) fn first_finding(
        &mut self,
        rule: Option<Rule>,
        function: Option<&str>,
    ) -> Result<Option<Finding>> {
        let turns = self.now.turn + u64::from(self.failure.is_some());
        let needs_drops = rule == Some(Rule::FellOutOfLevel);
        let (timeline, world) = (&mut self.timeline, &self.world);
        timeline.audit.forget_after(turns);
        let kept = &mut timeline.audit.0;
        kept.take_if(|audit| needs_drops && !audit.follows_drops);
        let audit =
            kept.get_or_insert_with(|| Audit::new((*timeline.origin).clone(), needs_drops).into());
        while audit.turn < turns {
            audit.play_turn(&timeline.history)?;
        }
        // What was placed since the last turn has run its spawn function.
        if self.now.is_at_rest() {
            audit.make_changes(&timeline.history)?;
            audit.collect(None);
        }
        let is_meant = |finding: &&Finding| {
            rule.is_none_or(|rule| rule == finding.rule)
                && function.is_none_or(|name| finding.function() == Some(name))
        };
        if rule.is_none_or(Rule::is_run_time) {
            return Ok(audit.findings.iter().find(is_meant).cloned());
        }
        audit.checked.take_if(|(map, _)| map != world.map_name());
        if audit.checked.is_none() {
            let mut result = CheckPlan::new(&self.setup.of_level(world)?)?.run(|_| ());
            result.failures.pop().map_or(Ok(()), Err)?;
            audit.checked = Some((world.map_name().to_owned(), result.findings));
        }
        let in_wall = standing::monster_in_wall(world);
        let mut findings = (audit.checked.iter().flat_map(|(_, findings)| findings))
            .chain(&audit.findings)
            .chain(standing::failed_drops(&audit.world))
            .chain(&in_wall);
        Ok(findings.find(is_meant).cloned())
    }
}
