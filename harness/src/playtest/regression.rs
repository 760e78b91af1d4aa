//! A few of a search's games that together run all that it ran, as a first suite of tests.

use qcvm_world::{Observer, World};
use rayon::prelude::*;

use super::reproduction::{History, WrittenScenario};
use crate::error::Result;
use crate::run::Runner;

/// What a golden's last state weighs, as ticks of events.
const TICKS_FOR_A_STATE: u64 = 2000;

/// By statement, the tick in which it first ran.
struct FirstTicks(Vec<Option<u64>>);

impl Observer for FirstTicks {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        if let Some(first @ None) = self.0.get_mut(world.vm().next_statement()) {
            *first = Some(world.current_tick());
        }
        Ok(())
    }
}

/// Each statement that a history runs, with the tick in which it first does.
fn statements_of(base: &World, history: &History) -> Result<Vec<(usize, u64)>> {
    let mut world = history.opening.world(base)?;
    world.attach(FirstTicks(vec![
        None;
        base.game().program().statements().len()
    ]));
    let script = history.script();
    Runner::new(&history.map, history.tick)
        .input(&mut script.input())
        .run(&mut world)?;
    let ticks = world.detach().map_or(Vec::new(), |FirstTicks(ticks)| ticks);
    Ok((0..)
        .zip(ticks)
        .filter_map(|(index, tick)| Some((index, tick?)))
        .collect())
}

/// Takes the game that adds most for its size, up to the last tick that adds anything, and so on.
pub(super) fn covering_scenarios(
    base: &World,
    histories: Vec<History>,
) -> Result<Vec<WrittenScenario>> {
    let replayed = histories.into_par_iter().with_max_len(1);
    let replayed: Vec<Result<_>> = replayed
        .map(|it| Ok((statements_of(base, &it)?, it)))
        .collect();
    let mut games = replayed.into_iter().collect::<Result<Vec<_>>>()?;
    let mut covered = vec![false; base.game().program().statements().len()];
    let mut scenarios = Vec::new();
    loop {
        for (statements, history) in &mut games {
            statements.retain(|&(index, _)| !covered[index]);
            history.tick = statements
                .iter()
                .map(|&(_, tick)| tick)
                .max()
                .unwrap_or_default();
        }
        games.retain(|(statements, _)| !statements.is_empty());
        let worth = |&place: &usize| {
            let (statements, history) = &games[place];
            ((statements.len() as u64) << 24) / (history.tick + TICKS_FOR_A_STATE)
        };
        let Some(best) = (0..games.len()).max_by_key(worth) else {
            return Ok(scenarios);
        };
        let (statements, history) = games.swap_remove(best);
        statements
            .iter()
            .for_each(|&(index, _)| covered[index] = true);
        let comment = format!(
            "Kept by `qcvm playtest`. It runs {} statements that no scenario with a lower number does.",
            statements.len()
        );
        let number = format!("{:02}", scenarios.len() + 1);
        let mut closing = vec!["snapshot end brief".to_owned()];
        closing.extend(history.expected_errors(base)?);
        scenarios.push(history.scenario(base, &[&number], &comment, &closing)?);
    }
}
