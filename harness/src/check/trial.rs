//! One level in one mode: spawned, left to settle, and looked over.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Fault};
use qcvm_world::{ErrorKind, Event, EventKinds, Map, World};

use super::assets::{Asset, Kind};
use super::finding::Finding;
use super::inspector::Inspector;
use super::limits::{Peaks, Resource, commonest};
use super::logic::{self, Examination};
use super::rule::{Rule, Severity};
use super::survey::CheckPlan;
use super::{placement, saves, targets};
use crate::error::{Error, Result};
use crate::excerpt;
use crate::run::{Mode, Runner};

#[derive(Debug)]
pub(super) struct Trial {
    pub(super) mode: Mode,
    pub(super) findings: Vec<Finding>,
    /// What it could not look at.
    pub(super) notes: Vec<String>,
    pub(super) peaks: Peaks,
    pub(super) precached: BTreeMap<Asset, Vec<u8>>,
    /// Its columns of the summary, unless its logic could not be learned.
    pub(super) contents: Option<serde_json::Map<String, serde_json::Value>>,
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
    let (mut is_same_level, mut has_world) = (true, true);
    let mut input = plan.script.input();
    let runner = Runner::new(map.name(), plan.ticks).input(&mut input);
    let outcome = runner.run_until(&mut world, |world, played| {
        let mut inspector = world.detach::<Inspector>().unwrap_or_default();
        let events = played.events;
        inspector
            .monitor
            .hear(world, events, played.error.is_none());
        if world.current_tick() == 0 {
            let dropped = dropped_lines(events);
            let present = written.iter().filter(|(index, finding)| {
                finding.rule != Rule::NoSpawnFunction
                    || dropped.contains(&map.entities()[*index].line)
            });
            findings.extend(present.map(|(_, finding)| finding.clone()));
            has_world = world.is_in_use(Entity::WORLD) || inspector.spawned.contains(&0);
            if !has_world && !dropped.contains(&map.entities()[0].line) {
                findings.push(worldspawn_left_out(map));
            }
            if played.error.is_none() && has_world {
                findings.extend(placement::missing_start(map, mode));
                findings.extend(targets::examine(world, map, mode, &inspector));
                findings.extend(placement::stuck_starts(world, map, mode, &inspector));
            }
            count_assets(&mut inspector, map);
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
        !is_same_level || !has_world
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
    let (mut notes, mut contents) = (Vec::new(), None);
    match played {
        Err(error) if is_explained(&error) || inspector.monitor.fail(&world, &error) => {}
        Err(error) => return Err(error.into()),
        Ok(()) if !has_world => {}
        Ok(()) if world.has_ended() => findings.push(quit(&world)),
        Ok(()) if is_same_level => {
            findings.extend(placement::stuck_monsters(&world, map, &inspector));
            if logic::ticks_to_settle(&world) == 0 && world.settings().players > 0 {
                match Examination::new(&world, map, mode, &inspector) {
                    Some(level) => {
                        findings.extend(level.findings(plan.setup.description().all_maps));
                        contents = Some(level.contents());
                    }
                    None => notes.push(
                        "takes too long to try entity by entity, so the rules of logic are left out"
                            .into(),
                    ),
                }
            }
            if matches!(mode, Mode::Skill(_)) && world.check_can_save().is_ok() {
                match saves::losses(&world) {
                    Ok(losses) => findings.extend(losses),
                    Err(error) => notes.push(format!(
                        "could not be saved and loaded, so lost-in-save is left out: {}",
                        error.kind()
                    )),
                }
            }
        }
        Ok(()) => notes.push(
            "ended before its last tick, so its monsters, its logic and its save were not looked at".into(),
        ),
    }
    if inspector.monitor.is_full() {
        notes.push("has so many findings in its QuakeC that the rest are left out".into());
    }
    // All else that goes wrong follows from that.
    if has_world {
        findings.extend(inspector.failed_drops(&world).cloned());
        findings.extend(inspector.monitor.take_findings());
    }
    Ok(Trial {
        mode,
        findings,
        notes,
        peaks: inspector.peaks,
        precached: inspector.precached,
        contents,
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

fn worldspawn_left_out(map: &Map<'_>) -> Finding {
    let block = &map.entities()[0];
    let message = format!(
        "`spawnflags` is \"{}\", which leaves the level's first entity out of this mode, so nothing \
         is precached and the engine stops; remove the key",
        excerpt::name(block.value("spawnflags").unwrap_or_default())
    );
    let mut finding = Finding::in_block(Rule::BadValue, map, block, "left out", message);
    finding.severity = Severity::Error;
    finding
}

fn quit(world: &World) -> Finding {
    let message = "the game ran `quit` or `disconnect` on the console, so the level was not played \
                   to the end; look for that localcmd";
    let mut finding = Finding::new(Rule::RuntimeError, world.map_name(), message.into());
    finding.tick = Some(world.current_tick());
    finding
}

fn count_assets(inspector: &mut Inspector, map: &Map<'_>) {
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
    let statics = std::mem::take(&mut inspector.made_static);
    (inspector.peaks).raise(Resource::StaticEntities, statics.len() as u64, || {
        commonest(statics.iter().map(Vec::as_slice))
    });
}
