//! Plays two builds side by side, and finds who wrote what they disagree on.

use std::sync::Arc;

use qcvm_world::World;

use super::difference::{Comparison, Divergence, Lost, compare_texts};
use super::journal::{Journal, name_writers};
use super::lockstep::{KINDS, Lockstep};
use super::pairing::Pairing;
use super::ticks::Header;
use crate::error::Result;
use crate::run::{Runner, Script, Setup, play_tick};
use crate::symbols::{CodeChanges, Coverage, Symbols};

/// An old build and a new one, ready to be played side by side any number of times.
#[derive(Clone, Debug)]
pub(crate) struct BuildPair {
    pairing: Arc<Pairing>,
    pub(crate) unmatched_fields: Vec<String>,
}

/// Plays two builds on the first's map and input, up to a tick or until they differ in anything
/// but what is `ignored`. `progress` is told of each tick.
pub fn compare_builds(
    setups: [&Setup; 2],
    ticks: u64,
    ignored: &[String],
    progress: &mut dyn FnMut(u64),
) -> Result<Comparison> {
    let pair = BuildPair::new(setups, ignored)?;
    let [old, new] = pair.symbols();
    let changes = CodeChanges::between(old, new);
    let mut waiting = Vec::from_iter(changes.with_statements(new));
    let mut watch = |world: &mut World| {
        progress(world.current_tick());
        let Some(coverage) = world.observer::<Coverage>() else {
            return;
        };
        waiting.retain(|(_, change)| {
            let mut statements = change.edits.iter().flat_map(|edit| edit.statements.clone());
            !statements.any(|index| coverage.runs()[index] > 0)
        });
        // An observer slows play, so it stays only while there is something to learn.
        if waiting.is_empty() {
            world.detach::<Coverage>();
        }
    };
    let mut worlds = setups.map(Setup::world);
    if changes.with_statements(new).next().is_some() {
        worlds[1].attach(Coverage::new(new.program()));
    }
    let (map, script) = (setups[0].map(), setups[0].given_script());
    let comparison = pair.compare(worlds, map, &script, ticks, &mut watch)?;
    let never_ran = waiting.iter().map(|(_, change)| change.name.clone());
    Ok(Comparison {
        never_ran: never_ran.filter(|_| comparison.is_equal()).collect(),
        ..comparison
    })
}

impl BuildPair {
    pub(crate) fn new(setups: [&Setup; 2], ignored: &[String]) -> Result<Self> {
        let symbols = setups.map(|setup| Arc::new(Symbols::new(setup)));
        let [old, new] = symbols
            .each_ref()
            .map(|symbols| Header::text(symbols, 0, false));
        let world = setups[1].world();
        let is_cvar = |name: &&String| {
            let name = name.trim_start_matches("cvar.");
            world.cvars().text(name.as_bytes()).is_some()
        };
        let others = Vec::from_iter(ignored.iter().filter(|name| !is_cvar(name)).cloned());
        let listed = compare_texts([(&old, "A"), (&new, "B")], &others, Lost::LeftOut)?;
        Ok(Self {
            pairing: Arc::new(Pairing::new(symbols, ignored)),
            unmatched_fields: listed.unmatched_fields,
        })
    }

    pub(crate) fn symbols(&self) -> [&Symbols; 2] {
        self.pairing.symbols.each_ref().map(Arc::as_ref)
    }

    /// The same pair, with more that is not compared.
    pub(crate) fn ignoring(&self, names: &[&str]) -> Self {
        let mut ignored = self.pairing.ignored.clone();
        ignored.extend(names.iter().map(|&name| name.to_owned()));
        Self {
            pairing: Arc::new(Pairing::new(self.pairing.symbols.clone(), &ignored)),
            ..self.clone()
        }
    }

    /// Has the old build's world follow the new one's. Neither has a level yet.
    pub(crate) fn lockstep(&self, old: World, new: &mut World) -> Lockstep {
        Lockstep::new(self.pairing.clone(), old, new)
    }

    /// `watch` is shown the new build's world after each tick.
    pub(crate) fn compare(
        &self,
        worlds: [World; 2],
        map: &str,
        script: &Script,
        ticks: u64,
        watch: &mut dyn FnMut(&mut World),
    ) -> Result<Comparison> {
        let mut comparison = self.play(worlds.clone(), map, script, ticks, watch)?;
        if let Some(divergence) = &mut comparison.divergence {
            self.explain(worlds, map, script, divergence)?;
        }
        Ok(comparison)
    }

    /// Like [`Self::compare`], but it does not find who wrote what differs.
    pub(super) fn play(
        &self,
        [old, mut new]: [World; 2],
        map: &str,
        script: &Script,
        ticks: u64,
        watch: &mut dyn FnMut(&mut World),
    ) -> Result<Comparison> {
        let (mut lockstep, mut input) = (self.lockstep(old, &mut new), script.input());
        let mut found = Ok(None);
        let runner = Runner::new(map, ticks).input(&mut input);
        let outcome = runner.run_until(&mut new, |new, played| {
            if lockstep.follow(map, new, played).is_some() {
                found = (lockstep.compare(new, played)).map(|compared| compared.divergence);
            }
            watch(new);
            !matches!(found, Ok(None))
        });
        let failure = match (outcome, lockstep.error()) {
            (Err(error), _) if !error.is_game_failure() => return Err(error),
            (_, Some(error)) if !error.is_game_failure() => return Err(error.clone().into()),
            (_, failure) => failure.map(|error| error.kind().to_string()),
        };
        let mut comparison = Comparison {
            ticks: new.current_tick(),
            unmatched_fields: self.unmatched_fields.clone(),
            divergence: found?,
            ..Comparison::default()
        };
        match &comparison.divergence {
            Some(divergence) => comparison.ticks = divergence.tick,
            None => {
                comparison.both_failed = failure.is_some();
                comparison.ending = failure.or(new.has_ended().then(|| "the game ended".into()));
            }
        }
        Ok(comparison)
    }

    /// Plays both again, and follows the tick that differs a statement at a time.
    pub(super) fn explain(
        &self,
        origins: [World; 2],
        map: &str,
        script: &Script,
        divergence: &mut Divergence,
    ) -> Result {
        let mut journals = Vec::new();
        for (mut world, symbols) in origins.into_iter().zip(&self.pairing.symbols) {
            let (mut input, mut commands) = (script.input(), Vec::new());
            if let Some(before) = divergence.tick.checked_sub(1) {
                Runner::new(map, before).input(&mut input).run(&mut world)?;
                crate::run::Input::next_commands(&mut input, &world, &mut commands);
            }
            world.take_events();
            world.keep_events(KINDS);
            Journal::begin(symbols.clone(), &mut world);
            let has_failed = play_tick(&mut world, map, &commands).is_err();
            journals.extend(Journal::finish(&mut world, has_failed));
        }
        if let [old, new] = &journals[..] {
            name_writers(divergence, [Some(old), Some(new)]);
        }
        Ok(())
    }
}
