//! Checking many levels, each in all its modes, and saying each fault once.

use std::collections::BTreeMap;

use qcvm_builtins::{Engine, Localisation};
use qcvm_world::{Map, World, text};
use rayon::prelude::*;
use serde_json::{Value, json};

use super::assets::{self, AssetIndex};
use super::baseline::Baseline;
use super::engines::EngineVerdict;
use super::finding::Finding;
use super::keys;
use super::limits::Peaks;
use super::logic::SETTLING_SECONDS;
use super::messages::is_text_key;
use super::rule::{Rule, Severity};
use super::trial::{self, Trial};
use crate::error::{Error, Result};
use crate::run::{Mode, Script, Setup, Shard};

/// Each is held in memory while it is checked.
const LEVELS_AT_ONCE: usize = 3;

/// What is known of each is held to the end.
const MAX_MAPS: usize = 2000;
/// Few enough to name in a note.
const FEW_MAPS: usize = 8;

/// What to check, and how.
#[derive(Clone, Debug)]
pub struct CheckPlan {
    /// The rules whose findings are left out.
    pub allowed: Vec<Rule>,
    /// The rules whose findings are errors, even if they are also allowed.
    pub denied: Vec<Rule>,
    /// The findings that are already known, and are set apart.
    pub baseline: Option<Baseline>,
    /// The engines to check in, in place of the set-up's. Each comes once.
    pub engines: Vec<Engine>,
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
    /// Those that the baseline has, which are not among the others.
    pub known: Vec<Finding>,
    /// What the user should be told, though it is no fault.
    pub notes: Vec<String>,
    /// Why some maps could not be checked.
    pub failures: Vec<Error>,
    /// One for each of [`CheckPlan::engines`].
    pub verdicts: Vec<EngineVerdict>,
    pub(super) levels: Vec<Level>,
}

#[derive(Debug)]
pub(super) struct Level {
    name: String,
    /// In a format that id's engine cannot read.
    is_large: bool,
    notes: Vec<String>,
    trials: Vec<Trial>,
    peaks: Peaks,
}

fn settling_ticks(setup: &Setup) -> u64 {
    (SETTLING_SECONDS * setup.description().settings().rate).ceil() as u64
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
        let settling = settling_ticks(setup);
        Ok(Self {
            ticks: match (setup.description().ticks, script.last_tick()) {
                (None, last) if last < Some(settling) => settling,
                _ => setup.ticks(&script)?,
            },
            allowed: Vec::new(),
            denied: Vec::new(),
            baseline: None,
            engines: Vec::new(),
            setup: setup.clone(),
            maps,
            script,
        })
    }

    /// Leaves out the maps of the other shards.
    pub fn keep_shard(&mut self, shard: Option<Shard>) {
        self.maps = Shard::select(shard, std::mem::take(&mut self.maps)).collect();
    }

    /// How many maps there are to look at, counting each once for each engine.
    pub fn map_count(&self) -> usize {
        self.maps.len() * self.engines.len().max(1)
    }

    /// Checks every level on all cores, and says as it goes how many are done.
    pub fn run(&self, mut progress: impl FnMut(usize)) -> CheckResult {
        let mut result = match self.engines.is_empty() {
            true => self.survey(&mut progress),
            false => self.survey_in_engines(&mut progress),
        };
        self.set_aside(&mut result);
        result
    }

    pub(super) fn survey(&self, progress: &mut dyn FnMut(usize)) -> CheckResult {
        let (mut result, mut asset_index, mut done) =
            (CheckResult::default(), AssetIndex::default(), 0);
        let texts = Localisation::load(self.setup.game().files()).unwrap_or_else(|error| {
            result
                .notes
                .push(format!("untranslated is left out: {error}"));
            Localisation::default()
        });
        let mut passed_over = Vec::new();
        for batch in self.maps.chunks(LEVELS_AT_ONCE) {
            let checked: Vec<_> = (batch.par_iter())
                .map(|name| self.check_level(name, &texts))
                .collect();
            for (name, level) in batch.iter().zip(checked) {
                match level {
                    Ok(Some(level)) => {
                        let assets = level.trials.iter().flat_map(|trial| trial.precached.keys());
                        assets.for_each(|asset| asset_index.look_for(self.setup.game(), asset));
                        level
                            .notes
                            .iter()
                            .for_each(|note| add_new(&mut result.notes, note.clone()));
                        result.levels.push(level);
                    }
                    Ok(None) => passed_over.push(text::name(name.as_bytes())),
                    Err(error) => result.failures.push(error),
                }
            }
            done += batch.len();
            progress(done);
        }
        result.gather(&asset_index, self.setup.engine());
        if !self.allowed.contains(&Rule::MissingAsset) {
            result.notes.extend(asset_index.note());
        }
        if !passed_over.is_empty() {
            let (count, more) = (
                passed_over.len(),
                if passed_over.len() > FEW_MAPS {
                    ", ..."
                } else {
                    ""
                },
            );
            passed_over.truncate(FEW_MAPS);
            result.notes.push(format!(
                "--all-maps passes over the .bsp files with no player start, {count} in all: {}{more}",
                passed_over.join(", ")
            ));
        }
        let settling = settling_ticks(&self.setup);
        if self.ticks < settling {
            result.notes.push(format!(
                "levels need {settling} ticks to settle and were given {}, so misplaced items and \
                 monsters may be missed, and the rules of logic are left out",
                self.ticks
            ));
        }
        result
    }

    /// Applies the rules that are allowed and denied, and then the baseline.
    fn set_aside(&self, result: &mut CheckResult) {
        let mut hidden = BTreeMap::<Rule, usize>::new();
        result.findings.retain_mut(|finding| {
            if self.denied.contains(&finding.rule) {
                finding.severity = Severity::Error;
            } else if self.allowed.contains(&finding.rule) {
                *hidden.entry(finding.rule).or_default() += 1;
                return false;
            }
            true
        });
        if !hidden.is_empty() {
            let counts = Vec::from_iter(
                hidden
                    .iter()
                    .map(|(rule, count)| format!("{count} of {rule}")),
            );
            result
                .notes
                .push(format!("`allow` hides findings: {}", counts.join(", ")));
        }
        if let Some(baseline) = &self.baseline {
            let (known, gone) = baseline.take_known(&mut result.findings);
            result.notes.push(format!(
                "the baseline hides {} of the findings, and has {gone} more that were not found",
                known.len()
            ));
            result.known = known;
        }
    }

    /// A world for each mode in which a map is checked. `None` for one that is passed over.
    pub(super) fn worlds(&self, map: &Map<'_>) -> Option<impl Iterator<Item = World>> {
        let (modes, description) = (Mode::offered_by(map), self.setup.description());
        if modes.is_empty() && description.all_maps {
            return None;
        }
        let modes = match description.fixes_mode() || modes.is_empty() {
            true => vec![None],
            false => modes.into_iter().map(Some).collect(),
        };
        Some(modes.into_iter().map(|mode| {
            let mut world = self.setup.world();
            mode.inspect(|mode| mode.apply(&mut world));
            world
        }))
    }

    fn check_level(&self, name: &str, texts: &Localisation) -> Result<Option<Level>> {
        let game = self.setup.game();
        let map = game.map(name)?;
        let Some(worlds) = self.worlds(&map) else {
            return Ok(None);
        };
        let shown = text::name(name.as_bytes());
        let is_large = map.geometry().is_ok_and(|shape| shape.format != "BSP29");
        let mut written = keys::examine(game, texts, &map);
        let in_files = assets::examine_level(game, &map, self.setup.program_location());
        written
            .findings
            .extend(in_files.into_iter().map(|finding| (0, finding)));
        let mut notes = Vec::from_iter(written.note(&shown));
        let mut pairs = map.entities().iter().flat_map(|block| &block.pairs);
        if texts.is_empty() && pairs.any(|pair| is_text_key(&pair.value)) {
            notes.push("maps have `$keys` but there is no localization/loc_english.txt, so untranslated passes over them".into());
        }
        let mut trials: Vec<trial::Trial> = Vec::new();
        for world in worlds {
            if let Some(last) = trials.last().filter(|trial| trial.ran_away) {
                notes.push(format!(
                    "{shown} ran away in {}, so its later modes were not tried",
                    last.mode
                ));
                break;
            }
            trials.push(trial::run(world, &map, &written.findings, self)?);
        }
        let mut peaks = Peaks::default();
        for trial in &trials {
            peaks.merge(&trial.peaks);
            trial
                .notes
                .iter()
                .for_each(|note| add_new(&mut notes, format!("{shown} {note}")));
        }
        Ok(Some(Level {
            name: shown,
            notes,
            is_large,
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

    /// What each level holds in each mode once it has settled: one JSON object for each.
    pub fn summary(&self) -> impl Iterator<Item = Value> {
        self.levels.iter().flat_map(|level| {
            level.trials.iter().filter_map(|trial| {
                let mut row = json!({"map": level.name, "mode": trial.mode.to_string()});
                row.as_object_mut()?.extend(trial.contents.clone()?);
                Some(row)
            })
        })
    }

    /// The findings, the notes, the summary, and each level's modes and peaks.
    pub fn to_json(&self) -> Value {
        let levels = self.levels.iter().map(|level| {
            let modes = level.trials.iter().map(|trial| trial.mode.to_string());
            json!({"map": level.name, "modes": Value::from_iter(modes), "peaks": level.peaks.to_json()})
        });
        json!({
            "findings": Value::from_iter(self.findings.iter().map(Finding::to_json)),
            "known": Value::from_iter(self.known.iter().map(Finding::to_json)),
            "errors": self.count(Severity::Error),
            "warnings": self.count(Severity::Warning),
            "notes": self.notes,
            "failures": Value::from_iter(self.failures.iter().map(Error::to_string)),
            "engines": Value::from_iter(self.verdicts.iter().map(|it| json!({"engine": it.engine.name(), "obstacle": it.obstacle}))),
            "readme": self.readme_line(),
            "maps": Value::from_iter(levels),
            "summary": Value::from_iter(self.summary()),
        })
    }

    fn gather(&mut self, asset_index: &AssetIndex, engine: Engine) {
        let absent = asset_index.absent_kinds();
        let mut places = BTreeMap::new();
        for level in &self.levels {
            let mut found = Vec::new();
            for trial in &level.trials {
                let missing = (trial.precached.iter())
                    .filter(|((kind, _), _)| !absent.contains(kind))
                    .flat_map(|(asset, classname)| {
                        asset_index.findings(&level.name, asset, classname)
                    });
                let limits =
                    trial
                        .peaks
                        .findings(&level.peaks, &level.name, level.is_large, engine);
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

pub(super) fn add_new(list: &mut Vec<String>, item: String) {
    if !list.contains(&item) {
        list.push(item);
    }
}
