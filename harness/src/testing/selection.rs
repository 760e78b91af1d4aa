//! Choosing which tests to run, and with which seeds, rates and engines.

use std::collections::BTreeMap;

use qcvm_builtins::Engine;
use qcvm_world::text;

use super::scenario::{Line, Origin, Scenario};
use super::suite::SuiteOptions;
use super::verdict::Case;
use crate::disk::shown;
use crate::error::{Error, Result};
use crate::language::command::{Action, Setting};
use crate::run::{MAX_INPUT_MEBIBYTES, Setup, Shard, header};

const MAX_CASES: usize = 1_000_000;
/// A session is held for each.
const MAX_RATES: usize = 256;
/// The names of all tests together, and likewise what all failures say.
pub(super) const MAX_TEXT_BYTES: usize = 128 << 20;

pub(super) struct Selection {
    pub(super) cases: Vec<Case>,
    /// How many there were before the filters and the shard.
    pub(super) found: usize,
    /// The engine and the rate of each session that cases start from. The first is the set-up's own.
    pub(super) variants: Vec<(Engine, f64)>,
}

/// The seed, the rate and the engine that lines choose for themselves.
#[derive(Clone, Copy, Default)]
struct Pins {
    seed: Option<u32>,
    rate: Option<f64>,
    engine: Option<Engine>,
    /// That of an input file, which counts only if nothing else chooses one.
    recorded_engine: Option<Engine>,
    /// After the spawn, a header only has to agree.
    has_spawned: bool,
}

impl Pins {
    /// `headers` keeps those of each input file, which many tests may name.
    fn after<'a>(
        mut self,
        lines: &'a [Line],
        scenario: &Scenario,
        headers: &mut BTreeMap<&'a str, Self>,
    ) -> Self {
        for line in lines {
            match &line.command.0 {
                Action::Configure(Setting::Seed(seed)) => self.seed = Some(*seed),
                Action::Configure(Setting::Rate(rate)) => self.rate = Some(*rate),
                Action::Configure(Setting::Engine(engine)) => self.engine = Some(*engine),
                Action::Input(name) if !self.has_spawned => {
                    // A file that cannot be read fails its test, at its line.
                    let read = || Self::of_input(scenario, name).unwrap_or_default();
                    let header = headers.entry(name).or_insert_with(read);
                    (self.seed, self.rate) = (self.seed.or(header.seed), self.rate.or(header.rate));
                    self.recorded_engine = self.recorded_engine.or(header.recorded_engine);
                }
                Action::Map(_) | Action::Load(_) => self.has_spawned = false,
                action => self.has_spawned |= action.needs_level() || action.runs_game(),
            }
        }
        self
    }

    fn of_input(scenario: &Scenario, name: &str) -> Result<Self> {
        let path = scenario.beside(name.replace('\\', "/"));
        let contents = scenario.read_file(&path, MAX_INPUT_MEBIBYTES)?;
        let header = header::read(&text::decode(&contents), &path)?;
        Ok(Self {
            seed: header.seed,
            rate: header.rate,
            recorded_engine: header.engine,
            ..Self::default()
        })
    }
}

impl Selection {
    pub(super) fn new(
        scenarios: &[Scenario],
        options: &SuiteOptions,
        setup: &Setup,
    ) -> Result<Self> {
        let (usual, seeds) = (setup.description().settings(), options.seeds.unwrap_or(1));
        check_size(scenarios, options, seeds)?;
        let (mut variants, mut cases) = (vec![(setup.engine(), usual.rate)], Vec::new());
        for (number, scenario) in scenarios.iter().enumerate() {
            let (file, mut headers) = (shown(scenario.path()).replace('\\', "/"), BTreeMap::new());
            let shared = Pins::default().after(&scenario.set_up, scenario, &mut headers);
            for (index, test) in scenario.tests.iter().enumerate() {
                let pins = shared.after(&test.lines, scenario, &mut headers);
                let own_engine = (pins.engine.or(setup.description().engine))
                    .or(pins.recorded_engine)
                    .unwrap_or(setup.engine());
                let engines = to_try(&options.engines, &own_engine, pins.engine.is_some());
                let rates = to_try(&options.rates, &usual.rate, pins.rate.is_some());
                let seeds = if pins.seed.is_some() { 1 } else { seeds };
                // A snapshot is compared only at the usual rate, so that run is never left out.
                let comparing = (test.takes_snapshot() && !rates.contains(&usual.rate))
                    .then_some((usual.rate, 0));
                let runs = (rates.iter())
                    .flat_map(|&rate| (0..seeds).map(move |step| (rate, step)))
                    .chain(comparing);
                let runs = runs.flat_map(|run| engines.iter().map(move |&engine| (run, engine)));
                for ((session_rate, step), engine) in runs {
                    let variant = variants.iter().position(|&it| it == (engine, session_rate));
                    let variant = variant.unwrap_or_else(|| {
                        variants.push((engine, session_rate));
                        variants.len() - 1
                    });
                    let seed = pins.seed.unwrap_or(usual.seed).wrapping_add(step);
                    let rate = pins.rate.unwrap_or(session_rate);
                    let marks = [
                        options.seeds.map(|_| format!("seed {seed}")),
                        (!options.rates.is_empty()).then(|| format!("rate {rate}")),
                        (!options.engines.is_empty()).then(|| engine.to_string()),
                    ];
                    cases.push(Case {
                        file: file.clone(),
                        line: test.heading.number,
                        name: match Vec::from_iter(marks.into_iter().flatten()).join(", ") {
                            marks if marks.is_empty() => test.name.clone(),
                            marks => format!("{} [{marks}]", test.name),
                        },
                        seed,
                        rate,
                        engine,
                        is_function: scenario.origin == Origin::Program,
                        scenario: number,
                        test: index,
                        variant,
                        is_usual: session_rate == usual.rate && step == 0,
                        needs_goldens: engine == own_engine || !engines.contains(&own_engine),
                    });
                }
            }
        }
        let found = cases.len();
        keep_matching(&mut cases, &options.filters)?;
        Ok(Self {
            cases: Shard::select(options.shard, cases).collect(),
            found,
            variants,
        })
    }
}

/// The values that were asked for, unless there are none or the test has chosen its own.
fn to_try<'a, T>(asked: &'a [T], usual: &'a T, is_pinned: bool) -> &'a [T] {
    match is_pinned || asked.is_empty() {
        true => std::slice::from_ref(usual),
        false => asked,
    }
}

fn check_size(scenarios: &[Scenario], options: &SuiteOptions, seeds: u32) -> Result {
    let tests: usize = scenarios.iter().map(|scenario| scenario.tests.len()).sum();
    let counts = [options.rates.len(), options.engines.len(), seeds as usize];
    let runs = (counts.into_iter()).fold(1, |runs, count| count.max(1).saturating_mul(runs));
    if runs.saturating_mul(tests.max(1)) > MAX_CASES {
        return Err(Error::Usage(format!(
            "that makes more than {MAX_CASES} tests; use fewer seeds or rates"
        )));
    }
    let name_bytes = |scenario: &Scenario| -> usize {
        let file = scenario.path().as_os_str().len();
        scenario
            .tests
            .iter()
            .map(|test| file + test.name.len())
            .sum()
    };
    if runs.saturating_mul(scenarios.iter().map(name_bytes).sum()) > MAX_TEXT_BYTES {
        return Err(Error::Usage(format!(
            "the names of the tests pass the limit of {} MiB; use fewer seeds or rates",
            MAX_TEXT_BYTES >> 20
        )));
    } else if options.rates.len() > MAX_RATES {
        return Err(Error::Usage(format!(
            "that passes the limit of {MAX_RATES} rates"
        )));
    }
    Ok(())
}

/// Each filter must match, since a misspelt one would leave its tests out in silence.
fn keep_matching(cases: &mut Vec<Case>, filters: &[String]) -> Result {
    let plain = |text: &str| text.to_lowercase().replace('\\', "/");
    let mut filters: Vec<_> = filters
        .iter()
        .map(|typed| (typed, plain(typed), false))
        .collect();
    let found = cases.len();
    if found > 0 && !filters.is_empty() {
        cases.retain(|case| {
            let name = plain(&case.full_name());
            let matching = filters
                .iter_mut()
                .filter(|(_, filter, _)| name.contains(filter));
            matching
                .map(|(.., has_matched)| *has_matched = true)
                .count()
                > 0
        });
        if let Some((typed, ..)) = filters.iter().find(|(.., has_matched)| !has_matched) {
            return Err(Error::Usage(format!(
                "the filter `{}` matches none of the {found} tests; --list shows their names",
                text::name(typed.as_bytes())
            )));
        }
    }
    Ok(())
}
