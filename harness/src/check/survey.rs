//! Checking many levels, each in all its modes, and saying each fault once.

use std::collections::BTreeMap;

use qcvm_world::text;
use rayon::prelude::*;
use serde_json::{Value, json};

use super::assets::{self, AssetIndex};
use super::finding::Finding;
use super::keys;
use super::limits::Peaks;
use crate::run::Mode;

use super::rule::{Rule, Severity};
use super::trial::{self, Trial};
use crate::error::{Error, Result};
use crate::run::{Script, Setup};

/// Each is held in memory while it is checked.
const LEVELS_AT_ONCE: usize = 3;

/// Games put off placing their items and monsters for up to a second.
const SETTLING_SECONDS: f64 = 2.0;
/// What is known of each is held to the end.
const MAX_MAPS: usize = 2000;

/// What to check, and how.
#[derive(Clone, Debug)]
pub struct CheckPlan {
    /// The rules whose findings are left out.
    pub allowed: Vec<Rule>,
    /// The rules whose findings are errors, even if they are also allowed.
    pub denied: Vec<Rule>,
    pub(crate) setup: Setup,
    pub(crate) maps: Vec<String>,
    /// How long each level is played.
    pub(crate) ticks: u64,
    pub(crate) script: Script,
}

/// What checking found. It is the same on any number of threads.
#[derive(Debug, Default)]
pub struct CheckResult {
    /// By map, and then by place in its entity text.
    pub findings: Vec<Finding>,
    /// What the user should be told, though it is no fault.
    pub notes: Vec<String>,
    /// Why some maps could not be checked.
    pub failures: Vec<Error>,
    levels: Vec<Level>,
}

#[derive(Debug)]
struct Level {
    name: String,
    /// In a format that id's engine cannot read.
    is_large: bool,
    note: Option<String>,
    trials: Vec<Trial>,
    peaks: Peaks,
}

impl CheckPlan {
    /// For a set-up's maps, each in every mode that it has starts for, unless one was asked for.
    pub fn new(setup: &Setup) -> Result<Self> {
        let (maps, script) = (setup.maps(), setup.given_script());
        if maps.len() > MAX_MAPS {
            return Err(Error::Usage(format!(
                "{} maps pass the limit of {MAX_MAPS} in one check; name fewer with --map",
                maps.len()
            )));
        }
        let settling = (SETTLING_SECONDS * setup.description().settings().rate).ceil() as u64;
        Ok(Self {
            ticks: match (setup.description().ticks, script.last_tick()) {
                (None, last) if last < Some(settling) => settling,
                _ => setup.ticks(&script)?,
            },
            allowed: Vec::new(),
            denied: Vec::new(),
            setup: setup.clone(),
            maps,
            script,
        })
    }

    /// How many maps there are to look at.
    pub fn map_count(&self) -> usize {
        self.maps.len()
    }

    /// Checks every level on all cores, and says as it goes how many are done.
    pub fn run(&self, mut progress: impl FnMut(usize)) -> CheckResult {
        let (mut result, mut asset_index, mut done) =
            (CheckResult::default(), AssetIndex::default(), 0);
        for batch in self.maps.chunks(LEVELS_AT_ONCE) {
            let checked: Vec<_> = (batch.par_iter())
                .map(|name| self.check_level(name))
                .collect();
            for level in checked {
                match level {
                    Ok(Some(level)) => {
                        let assets = level.trials.iter().flat_map(|trial| trial.precached.keys());
                        assets.for_each(|asset| {
                            asset_index.look_for(self.setup.game().files(), asset)
                        });
                        result.notes.extend(level.note.clone());
                        result.levels.push(level);
                    }
                    Ok(None) => {}
                    Err(error) => result.failures.push(error),
                }
            }
            done += batch.len();
            progress(done);
        }
        result.gather(&asset_index);
        result.findings.retain_mut(|finding| {
            let is_denied = self.denied.contains(&finding.rule);
            if is_denied {
                finding.severity = Severity::Error;
            }
            is_denied || !self.allowed.contains(&finding.rule)
        });
        if !self.allowed.contains(&Rule::MissingAsset) {
            result
                .notes
                .extend(assets::note(&asset_index.absent_kinds()));
        }
        result
    }

    fn check_level(&self, name: &str) -> Result<Option<Level>> {
        let (game, description) = (self.setup.game(), self.setup.description());
        let map = game.map(name)?;
        let modes = Mode::offered_by(&map);
        if modes.is_empty() && description.all_maps {
            return Ok(None);
        }
        let modes = match description.fixes_mode() || modes.is_empty() {
            true => vec![None],
            false => modes.into_iter().map(Some).collect(),
        };
        let written = keys::examine(game.program(), &map);
        let mut trials: Vec<trial::Trial> = Vec::new();
        for mode in modes {
            if trials.last().is_some_and(|trial| trial.ran_away) {
                break;
            }
            let mut world = self.setup.world();
            mode.inspect(|mode| mode.apply(&mut world));
            trials.push(trial::run(world, &map, &written.findings, self)?);
        }
        let mut peaks = Peaks::default();
        trials.iter().for_each(|trial| peaks.merge(&trial.peaks));
        Ok(Some(Level {
            name: text::name(name.as_bytes()),
            note: written.note(&text::name(name.as_bytes())),
            is_large: map.geometry().is_ok_and(|shape| shape.format != "BSP29"),
            trials,
            peaks,
        }))
    }
}

impl CheckResult {
    /// How many levels were checked.
    pub fn level_count(&self) -> usize {
        self.levels.len()
    }

    /// How many findings have this severity.
    pub fn count(&self, severity: Severity) -> usize {
        let severities = self.findings.iter().map(|finding| finding.severity);
        severities.filter(|&own| own == severity).count()
    }

    /// The findings, the notes, and each level's modes and peaks.
    pub fn to_json(&self) -> Value {
        let levels = self.levels.iter().map(|level| {
            let modes = level.trials.iter().map(|trial| trial.mode.to_string());
            json!({"map": level.name, "modes": Value::from_iter(modes), "peaks": level.peaks.to_json()})
        });
        json!({
            "findings": Value::from_iter(self.findings.iter().map(Finding::to_json)),
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
            "notes": self.notes,
            "failures": Value::from_iter(self.failures.iter().map(Error::to_string)),
            "maps": Value::from_iter(levels),
        })
    }

    fn gather(&mut self, asset_index: &AssetIndex) {
        let absent = asset_index.absent_kinds();
        let mut places = BTreeMap::new();
        for level in &self.levels {
            let mut found = Vec::new();
            for trial in &level.trials {
                let missing = (trial.precached.iter())
                    .filter(|((kind, _), _)| !absent.contains(kind))
                    .filter_map(|(asset, classname)| {
                        asset_index.finding(&level.name, asset, classname)
                    });
                let limits = trial
                    .peaks
                    .findings(&level.peaks, &level.name, level.is_large);
                let all = trial.findings.iter().cloned().chain(missing).chain(limits);
                found.extend(all.map(|finding| (finding, trial.mode.to_string())));
            }
            found.sort_by_key(|(finding, _)| finding.entity_line);
            for (finding, mode) in found {
                // One call of `objerror` turns away many entities, and each needs its own repair.
                let subject = (finding.rule == Rule::RuntimeError)
                    .then_some((&level.name, finding.entity_line));
                let key = (finding.rule, finding.identity.clone(), subject);
                let place = *places.entry(key).or_insert_with(|| {
                    self.findings.push(finding.clone());
                    self.findings.len() - 1
                });
                let known = &mut self.findings[place];
                if known.map != level.name {
                    add_new(&mut known.other_maps, level.name.clone());
                } else {
                    add_new(&mut known.modes, mode);
                }
                known.severity = known.severity.max(finding.severity);
            }
        }
    }
}

fn add_new(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}
