//! One level in one mode: spawned, left to settle, and looked over.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::Fault;
use qcvm_world::{ErrorKind, Event, EventKinds, Map, World};

use super::assets::{Asset, Kind};
use super::finding::Finding;
use super::inspector::Inspector;
use super::limits::{Peaks, Resource, commonest};
use super::rule::{Rule, Severity};
use super::survey::CheckPlan;
use super::{placement, targets};
use crate::error::{Error, Result};
use crate::run::{Mode, Runner};

#[derive(Debug)]
pub(super) struct Trial {
    pub(super) mode: Mode,
    pub(super) findings: Vec<Finding>,
    pub(super) peaks: Peaks,
    pub(super) precached: BTreeMap<Asset, Vec<u8>>,
    /// It used up the budget of a tick, which takes seconds.
    pub(super) ran_away: bool,
}

/// `written` is what is wrong with the map's text, by block.
pub(super) fn run(
    mut world: World,
    map: &Map<'_>,
    written: &[(usize, Finding)],
    plan: &CheckPlan,
) -> Result<Trial> {
    let mode = Mode::of(&world);
    world.keep_events(EventKinds::STORY);
    world.attach(Inspector::default());
    let mut findings = Vec::new();
    let mut is_same_level = true;
    let mut input = plan.script.input();
    let runner = Runner::new(map.name(), plan.ticks).input(&mut input);
    let outcome = runner.run_until(&mut world, |world, played| {
        let mut inspector = world.detach::<Inspector>().unwrap_or_default();
        let events = played.events;
        inspector.monitor.hear(world, events);
        if world.current_tick() == 0 {
            let dropped = dropped_lines(events);
            let present = written.iter().filter(|(index, finding)| {
                finding.rule != Rule::NoSpawnFunction
                    || dropped.contains(&map.entities()[*index].line)
            });
            findings.extend(present.map(|(_, finding)| finding.clone()));
            if played.error.is_none() {
                findings.extend(targets::examine(world, map, mode, &inspector));
                findings.extend(placement::stuck_starts(world, map, mode, &inspector));
            }
            count_precached(&mut inspector, map);
        } else {
            is_same_level = !events.iter().any(|event| matches!(event, Event::Level(_)));
        }
        if is_same_level {
            inspector
                .peaks
                .raise(Resource::Entities, world.entity_count() as u64, || {
                    commonest(world.entities().map(|entity| world.classname(entity)))
                });
        }
        world.attach(inspector);
        !is_same_level
    });
    let played = match outcome {
        Err(Error::World(error)) => Err(error),
        other => Ok(other?),
    };
    let mut inspector = world.detach::<Inspector>().unwrap_or_default();
    inspector.finish(&world);
    // The engine refuses a value before any QuakeC runs, and that has its finding already.
    let is_explained = |error: &qcvm_world::Error| {
        error
            .scene()
            .is_some_and(|scene| scene.backtrace.is_empty())
            && (findings.iter())
                .any(|found| (found.rule, found.severity) == (Rule::BadValue, Severity::Error))
    };
    let ran_away = played.as_ref().is_err_and(|error| {
        matches!(
            error.kind(),
            ErrorKind::Overwork(_) | ErrorKind::Fault(Fault::Budget(_))
        )
    });
    match played {
        Err(error) if is_explained(&error) || inspector.monitor.fail(&world, &error) => {}
        Err(error) => return Err(error.into()),
        Ok(()) if is_same_level => {
            findings.extend(placement::stuck_monsters(&world, map, &inspector))
        }
        Ok(()) => {}
    }
    findings.extend(inspector.lost);
    findings.extend(inspector.hanging.into_values());
    findings.extend(inspector.monitor.take_findings());
    Ok(Trial {
        mode,
        findings,
        peaks: inspector.peaks,
        precached: inspector.precached,
        ran_away,
    })
}

/// The lines of the blocks that the engine came to in this mode, and found no function for.
fn dropped_lines(events: &[Event]) -> BTreeSet<usize> {
    use qcvm_world::Warning::{NoClassname, NoSpawnFunction};
    let line = |event: &Event| match event {
        Event::Warning(NoSpawnFunction { line, .. } | NoClassname { line }) => Some(*line),
        _ => None,
    };
    events.iter().filter_map(line).collect()
}

fn count_precached(inspector: &mut Inspector, map: &Map<'_>) {
    let brushes = map.geometry().map_or(1, |geometry| geometry.models.len());
    for (kind, resource, own) in [
        (Kind::Model, Resource::Models, brushes),
        (Kind::Sound, Resource::Sounds, 0),
    ] {
        let askers = (inspector.precached.iter())
            .filter(|((other, _), _)| *other == kind)
            .map(|(_, classname)| classname.as_slice())
            .chain(std::iter::repeat_n(&b"brush entities"[..], own));
        // Number 0 of each list stands for nothing.
        let used = 1 + askers.clone().count() as u64;
        inspector.peaks.raise(resource, used, || commonest(askers));
    }
}
