//! `qcvm check --report`: the findings as pins on their levels.

use qcvm_harness::check::{Finding, Plan, Severity, Survey};
use qcvm_harness::report::{self, Pin, Recording, Report};
use qcvm_world::{World, text};

/// A page with each level that has findings, or else with the first level.
pub fn page(plan: &Plan, survey: &Survey) -> String {
    let mut report = Report::new("Findings");
    for (index, (map, world)) in plan.levels.iter().enumerate() {
        let name = text::name(map.as_bytes());
        let findings = survey.findings.iter().filter(|finding| finding.map == name);
        let pins: Vec<Pin> = findings.map(pin).collect();
        if pins.is_empty() && (index > 0 || !survey.findings.is_empty()) {
            continue;
        }
        report.add(&name, settle(world.clone(), map, plan, pins));
    }
    report.html()
}

fn pin(finding: &Finding) -> Pin {
    let severity = match finding.severity {
        Severity::Error => report::Severity::Error,
        _ => report::Severity::Warning,
    };
    Pin::new(finding.origin, severity, finding.to_string())
}

/// Plays a level again, in the mode that its cvars ask for. It is given no events, because its
/// warnings and its failure are among the findings already.
fn settle(mut world: World, map: &str, plan: &Plan, pins: Vec<Pin>) -> Recording {
    let mut is_running = world.start(map).is_ok();
    let mut recording = Recording::of(&world);
    pins.into_iter().for_each(|pin| recording.pin(pin));
    while is_running && !world.has_ended() && world.current_tick() < plan.ticks {
        is_running = plan.script.feed(&mut world).is_ok() && world.tick().is_ok();
        if world.map_name() != map {
            break;
        }
        recording.record(&world, &[]);
    }
    recording
}
