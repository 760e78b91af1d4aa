//! One build in two engines, and the rules that make it play differently.
//!
//! Two engines part in the first tick, over the numbers of entities and the last bits of `random()`,
//! and after that nothing can be compared. So one engine is played against itself with some of the
//! other's rules. A rule that changes nothing stays in, and one that does is reported and left out,
//! so that it hides no other.

mod outcome;

use qcvm_builtins::{Engine, EngineRule};

use super::builds::BuildPair;
use super::difference::{Comparison, Divergence};
use super::pairing::ALL_CVARS;
use crate::error::Result;
use crate::run::{Script, Setup};
pub use outcome::Consequence;
use outcome::Outcome;

/// What an incidental rule does is put down to chance unless it is the same with this many seeds.
const SEEDS: u32 = 5;

/// What comparing two engines found.
#[derive(Clone, Debug)]
pub struct EngineComparison {
    /// The order of every pair here.
    pub engines: [Engine; 2],
    /// How many ticks were to be played.
    pub ticks: u64,
    /// The tick and the error that stop the game in each engine, played as it is.
    pub failures: [Option<(u64, String)>; 2],
    /// The rules that change the run. Those with consequences come first, and then the earliest.
    pub differences: Vec<RuleDifference>,
    /// The incidental rules that change the run only as another seed would.
    pub set_aside: Vec<RuleDifference>,
}

/// What one rule does to a run, with all others that matter made alike.
#[derive(Clone, Debug)]
pub struct RuleDifference {
    /// Which rule.
    pub rule: EngineRule,
    /// Where the run first differs.
    pub divergence: Divergence,
    /// What a player could notice by the end of the run.
    pub consequences: Vec<Consequence>,
    /// The two runs.
    pub setups: [Setup; 2],
}

impl EngineComparison {
    /// Whether the game plays to the end in both, and alike but for the rules that are set aside.
    pub fn is_equal(&self) -> bool {
        self.differences.is_empty() && self.failures == [None, None]
    }
}

/// Plays a set-up in two engines, up to a tick, leaving out what is `ignored`. `progress` is told
/// how many rules have been tried, and how many there are.
pub fn compare_engines(
    setup: &Setup,
    engines: [Engine; 2],
    ticks: u64,
    ignored: &[String],
    progress: &mut dyn FnMut(usize, usize),
) -> Result<EngineComparison> {
    let setups = [
        setup.with_engine(engines[0])?,
        setup.with_engine(engines[1])?,
    ];
    // The same engine lends its rules in either order, so that the same rules are named.
    let is_swapped = engines[0] > engines[1];
    let [base, other] = in_order(setups.each_ref(), is_swapped);
    BuildPair::new([base, other], ignored)?;
    let rules = EngineRule::between([&base.world(), &other.world()]);
    let mut search = RuleSearch {
        base,
        other,
        is_swapped,
        script: setup.given_script(),
        ticks,
        ignored: ignored
            .iter()
            .map(String::as_str)
            .chain([ALL_CVARS])
            .collect(),
        harmless: Vec::new(),
        found: Vec::new(),
        progress: &mut |done| progress(done, rules.len()),
    };
    let failures = search.outcomes(setups.each_ref(), 0)?.map(|it| it.failure);
    let (incidental, others): (Vec<_>, Vec<_>) = rules.iter().partition(|it| it.is_incidental);
    search.try_rules(&others)?;
    for rule in incidental {
        search.try_rules(&[rule])?;
    }
    let (set_aside, mut differences): (_, Vec<_>) = (search.found.into_iter())
        .partition(|it| it.rule.is_incidental && it.consequences.is_empty());
    differences.sort_by_key(|it| (it.consequences.is_empty(), it.divergence.tick));
    Ok(EngineComparison {
        engines,
        ticks,
        failures,
        differences,
        set_aside,
    })
}

fn in_order<T>([first, second]: [T; 2], is_swapped: bool) -> [T; 2] {
    if is_swapped {
        [second, first]
    } else {
        [first, second]
    }
}

struct RuleSearch<'a> {
    base: &'a Setup,
    other: &'a Setup,
    /// Whether the user named `other` first.
    is_swapped: bool,
    script: Script,
    ticks: u64,
    ignored: Vec<&'a str>,
    /// The rules that together change nothing.
    harmless: Vec<&'a EngineRule>,
    found: Vec<RuleDifference>,
    progress: &'a mut dyn FnMut(usize),
}

impl<'a> RuleSearch<'a> {
    /// Tries them all at once, and if that changes the run, each half.
    fn try_rules(&mut self, rules: &[&'a EngineRule]) -> Result {
        if rules.is_empty() {
            return Ok(());
        }
        let mixed = (self.base).with_rules(self.other, &[&self.harmless, rules].concat())?;
        let setups = in_order([self.base, &mixed], self.is_swapped);
        let pair = BuildPair::new(setups, &[])?.ignoring(&self.ignored);
        let (worlds, map) = (setups.map(Setup::world), self.base.map());
        let Comparison { divergence, .. } =
            pair.play(worlds.clone(), map, &self.script, self.ticks, &mut |_| {})?;
        match (divergence, rules) {
            (None, _) => self.harmless.extend(rules),
            (Some(mut divergence), &[rule]) => {
                pair.explain(worlds, map, &self.script, &mut divergence)?;
                let mut rule = rule.clone();
                rule.sides = in_order(rule.sides, self.is_swapped);
                self.found.push(RuleDifference {
                    consequences: self.consequences(setups, rule.is_incidental)?,
                    rule,
                    divergence,
                    setups: setups.map(Setup::clone),
                });
            }
            _ => {
                let (first, second) = rules.split_at(rules.len() / 2);
                self.try_rules(first)?;
                self.try_rules(second)?;
            }
        }
        (self.progress)(self.harmless.len() + self.found.len());
        Ok(())
    }

    fn consequences(&self, setups: [&Setup; 2], is_incidental: bool) -> Result<Vec<Consequence>> {
        let mut consequences = Outcome::differences(&self.outcomes(setups, 0)?);
        for step in 1..SEEDS {
            if is_incidental && !consequences.is_empty() {
                let again = Outcome::differences(&self.outcomes(setups, step)?);
                consequences.retain(|consequence| again.binary_search(consequence).is_ok());
            }
        }
        Ok(consequences)
    }

    /// `step` is added to the seed.
    fn outcomes(&self, setups: [&Setup; 2], step: u32) -> Result<[Outcome; 2]> {
        let (script, ticks) = (&self.script, self.ticks);
        let play = |setup| Outcome::of(setup, step, script, ticks);
        let (first, second) = rayon::join(|| play(setups[0]), || play(setups[1]));
        Ok([first?, second?])
    }
}
