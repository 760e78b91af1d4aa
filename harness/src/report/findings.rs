//! The page of a check: the findings as pins on their levels.

use qcvm_world::text;

use super::{Pin, Recording, Report};
use crate::check::{CheckPlan, CheckResult, Finding};
use crate::run::Runner;

impl Report {
    /// A page with each level that has findings, or else with the first level.
    pub fn of_findings(plan: &CheckPlan, result: &CheckResult) -> Self {
        let pin =
            |finding: &Finding| Pin::new(finding.origin, finding.severity, finding.to_string());
        let mut report = Self::new("Findings");
        for (index, map) in plan.maps.iter().enumerate() {
            let name = text::name(map.as_bytes());
            let findings = result.findings.iter().filter(|finding| finding.map == name);
            let pins: Vec<Pin> = findings.map(pin).collect();
            if !pins.is_empty() || index == 0 && result.findings.is_empty() {
                report.add(&name, settle(map, plan, pins));
            }
        }
        report
    }
}

/// Plays a level again, in the mode that its cvars ask for. The recording is given no events,
/// because the level's warnings and its failure are among the findings already.
fn settle(map: &str, plan: &CheckPlan, pins: Vec<Pin>) -> Recording {
    let (mut world, mut input) = (plan.setup.world(), plan.script.input());
    let spawned = Runner::new(map, 0).run(&mut world);
    let mut recording = Recording::of(&world);
    pins.into_iter().for_each(|pin| recording.pin(pin));
    if spawned.is_ok() {
        let runner = Runner::new(map, plan.ticks).input(&mut input);
        _ = runner.run_until(&mut world, |world, _| {
            let has_left = world.map_name() != map;
            if !has_left {
                recording.record(world, &[]);
            }
            has_left
        });
    }
    recording
}
