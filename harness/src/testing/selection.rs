//! Choosing which tests to run, and with which seeds and rates.

use std::collections::BTreeMap;

use qcvm_world::{Settings, text};

use super::scenario::{Line, Origin, Scenario};
use super::suite::SuiteOptions;
use super::verdict::Case;
use crate::disk::shown;
use crate::error::{Error, Result};
use crate::language::command::{Action, Setting};
use crate::run::{MAX_INPUT_MEBIBYTES, Shard, header};

const MAX_CASES: usize = 1_000_000;
/// A session is held for each.
const MAX_RATES: usize = 256;
/// The names of all tests together, and likewise what all failures say.
pub(super) const MAX_TEXT_BYTES: usize = 128 << 20;

pub(super) struct Selection {
    pub(super) cases: Vec<Case>,
    /// How many there were before the filters and the shard.
    pub(super) found: usize,
    /// By variant. The usual one is among them.
    pub(super) rates: Vec<f64>,
}

/// The seed and the rate that lines choose for themselves.
#[derive(Clone, Copy, Default)]
struct Pins {
    seed: Option<u32>,
    rate: Option<f64>,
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
                Action::Input(name) if !self.has_spawned => {
                    // A file that cannot be read fails its test, at its line.
                    let read = || Self::of_input(scenario, name).unwrap_or_default();
                    let header = headers.entry(name).or_insert_with(read);
                    (self.seed, self.rate) = (self.seed.or(header.seed), self.rate.or(header.rate));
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
            has_spawned: false,
        })
    }
}

impl Selection {
    pub(super) fn new(
        scenarios: &[Scenario],
        options: &SuiteOptions,
        usual: Settings,
    ) -> Result<Self> {
        let seeds = options.seeds.unwrap_or(1);
        let mut rates = options.rates.clone();
        if rates.is_empty() {
            rates.push(usual.rate);
        }
        check_size(scenarios, &rates, seeds)?;
        let asked = rates.len();
        let usual_variant = rates.iter().position(|&rate| rate == usual.rate);
        let usual_variant = usual_variant.unwrap_or_else(|| {
            rates.push(usual.rate);
            asked
        });
        let mut cases = Vec::new();
        for (number, scenario) in scenarios.iter().enumerate() {
            let (file, mut headers) = (shown(scenario.path()).replace('\\', "/"), BTreeMap::new());
            let shared = Pins::default().after(&scenario.set_up, scenario, &mut headers);
            for (index, test) in scenario.tests.iter().enumerate() {
                let pins = shared.after(&test.lines, scenario, &mut headers);
                let first_seed = pins.seed.unwrap_or(usual.seed);
                let variants = match pins.rate {
                    Some(_) => usual_variant..usual_variant + 1,
                    None => 0..asked,
                };
                let seeds = if pins.seed.is_some() { 1 } else { seeds };
                // A snapshot is compared only at the usual rate, so that run is never left out.
                let comparing = (test.takes_snapshot() && !variants.contains(&usual_variant))
                    .then_some((usual_variant, 0));
                let runs = variants.flat_map(|variant| (0..seeds).map(move |step| (variant, step)));
                cases.extend(runs.chain(comparing).map(|(variant, step)| {
                    let (seed, rate) = (
                        first_seed.wrapping_add(step),
                        pins.rate.unwrap_or(rates[variant]),
                    );
                    let name = &test.name;
                    Case {
                        file: file.clone(),
                        line: test.heading.number,
                        name: match (options.seeds.is_some(), !options.rates.is_empty()) {
                            (false, false) => name.clone(),
                            (true, false) => format!("{name} [seed {seed}]"),
                            (false, true) => format!("{name} [rate {rate}]"),
                            (true, true) => format!("{name} [seed {seed}, rate {rate}]"),
                        },
                        seed,
                        rate,
                        is_function: scenario.origin == Origin::Program,
                        scenario: number,
                        test: index,
                        variant,
                        is_usual: variant == usual_variant && step == 0,
                    }
                }));
            }
        }
        let found = cases.len();
        keep_matching(&mut cases, &options.filters)?;
        Ok(Self {
            cases: Shard::select(options.shard, cases).collect(),
            found,
            rates,
        })
    }
}

fn check_size(scenarios: &[Scenario], rates: &[f64], seeds: u32) -> Result {
    let tests: usize = scenarios.iter().map(|scenario| scenario.tests.len()).sum();
    let runs = rates.len().saturating_mul(seeds as usize);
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
    } else if rates.len() > MAX_RATES {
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
