//! The page of a check: each finding as a pin on its level, in its mode and at its tick.

use std::collections::BTreeMap;

use qcvm_vm::Entity;
use qcvm_world::{Event, EventKinds, World, text};

use super::{Pin, Recording, Report};
use crate::check::{CheckPlan, CheckResult, Finding, spawn_noting_lines};
use crate::excerpt;
use crate::run::Runner;

impl Report {
    /// A page with a scene for each level and mode in which something was first found, or else
    /// with the first level.
    pub fn of_findings(plan: &CheckPlan, result: &CheckResult) -> Self {
        let mut report = Self::new("Findings");
        let names = Vec::from_iter(plan.maps.iter().map(|map| text::name(map.as_bytes())));
        let places = BTreeMap::from_iter(names.iter().zip(0..));
        let mut groups: BTreeMap<_, Vec<&Finding>> = BTreeMap::new();
        for finding in &result.findings {
            let place = places.get(&finding.map).copied().unwrap_or(0);
            let mode = finding.modes.first().map_or("", String::as_str);
            // Skills come first, as they do in the check.
            let key = (place, !mode.starts_with("skill"), mode);
            groups.entry(key).or_default().push(finding);
        }
        if groups.is_empty() {
            groups.insert((0, false, ""), Vec::new());
        }
        for ((place, _, mode), findings) in groups {
            let Some(map) = plan.maps.get(place) else {
                continue;
            };
            let (mut title, total) = (names[place].clone(), result.findings.len());
            if !mode.is_empty() {
                title += &format!(", {mode}");
            }
            if findings.len() < total {
                title += &format!(": {} of {total} findings", findings.len());
            }
            report.add(&title, replay(plan, map, mode, findings));
        }
        for scene in &mut report.scenes {
            let gravest = scene
                .pins
                .iter()
                .min_by_key(|pin| std::cmp::Reverse(pin.severity));
            scene.start = gravest.map(|pin| pin.tick);
        }
        report
    }
}

/// Plays a level again as it was checked. The recording is given no warnings and no failure,
/// because those are among the findings already.
fn replay(plan: &CheckPlan, map: &str, mode: &str, mut findings: Vec<&Finding>) -> Recording {
    let (mut world, mut input) = (plan.world_in(map, mode), plan.script.input());
    let spawned = Spawned::by_line(map, world.clone());
    world.keep_events(EventKinds::STORY);
    let mut recording = Recording::of(&world);
    findings.sort_by_key(|finding| finding.tick.unwrap_or(0));
    let runner = Runner::new(map, plan.ticks).input(&mut input);
    _ = runner.run_until(&mut world, |world, played| {
        let tick = world.current_tick();
        if tick > 0 && (played.events.iter()).any(|event| matches!(event, Event::Level(_))) {
            return true;
        }
        recording.record_without_warnings(world, played.events);
        let count = findings.partition_point(|finding| finding.tick.unwrap_or(0) <= tick);
        if count > 0 {
            recording.catch_up(world);
        }
        for finding in findings.drain(..count) {
            let mut pin = match spawned.subject(world, finding) {
                Some(entity) => Pin::on(world, entity, finding.severity, finding.to_string()),
                None => at_origin(finding),
            };
            pin.position = pin.position.or(at_origin(finding).position);
            recording.pin(pin);
        }
        false
    });
    (findings.into_iter()).for_each(|finding| recording.pin(at_origin(finding)));
    recording
}

fn at_origin(finding: &Finding) -> Pin {
    Pin::new(finding.origin, finding.severity, finding.to_string())
}

/// By line of the entity text, the entities that it made, each with its serial number.
struct Spawned(BTreeMap<u32, Vec<(Entity, u32)>>);

impl Spawned {
    fn by_line(map: &str, mut world: World) -> Self {
        let mut by_line = BTreeMap::<_, Vec<_>>::new();
        for (entity, line) in spawn_noting_lines(map, &mut world) {
            by_line
                .entry(line)
                .or_default()
                .push((entity, world.serial_number(entity)));
        }
        Self(by_line)
    }

    /// The entity that a finding is about, unless its slot has passed to another by now.
    fn subject(&self, world: &World, finding: &Finding) -> Option<Entity> {
        let is_of_class = |&entity: &Entity| {
            excerpt::name(world.classname(entity)) == finding.classname.as_deref().unwrap_or("")
        };
        let Some(line) = finding.entity_line else {
            return finding.entity.filter(is_of_class);
        };
        let (entity, serial_number) = match (self.0.get(&line)?.as_slice(), finding.entity) {
            (&[only], None) => only,
            (made, named) => *made.iter().find(|(entity, _)| Some(*entity) == named)?,
        };
        (world.serial_number(entity) == serial_number).then_some(entity)
    }
}
