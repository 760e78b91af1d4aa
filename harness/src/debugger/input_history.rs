//! A history as the input of its ticks: taken back, and written out as an input file or a trace.

use qcvm_world::{Command, World};

use super::session::Session;
use super::timeline::{Change, Moment};
use crate::disk::{OutputFile, folder_of};
use crate::error::{Error, Result};
use crate::language::command::Action;
use crate::run::{Audience, MAX_INPUT_LINES, MAX_INPUT_MEBIBYTES, Script, TraceFile, header};

/// What the players did in one tick, in this order.
#[derive(Default)]
pub(crate) struct TickInput {
    pub(crate) tick: u64,
    /// From `player` and `console` commands.
    pub(crate) typed: Vec<(usize, Command)>,
    /// From an input file, and then from live play.
    pub(crate) given: Vec<(usize, Command)>,
}

impl Session {
    /// Goes back this many ticks, or to the end of tick 0, and drops the later history. The lines of
    /// an input file stay, and are played again. The world is a new one, with no message sinks.
    pub fn rewind(&mut self, ticks: u64) -> Result {
        let Some(now) = self.tick() else {
            return Err(Error::Usage("nothing has been played yet".into()));
        };
        let target = self.before_tick_after(now.saturating_sub(ticks));
        self.go_to(target.min(Moment::before(self.now.turn)), &mut ())?;
        self.timeline.branch(self.now);
        Ok(())
    }

    /// The last moment between this tick and the next, when all that was typed there has been done.
    fn before_tick_after(&self, tick: u64) -> Moment {
        Moment::before(self.timeline.history.end_of_tick(tick + 1).turn - 1)
    }

    /// Whether any of the history was played live.
    pub(crate) fn has_live_input(&self) -> bool {
        self.timeline.history.live.has_players
    }

    /// The input of each tick from 1 to `last`.
    pub(crate) fn inputs(&self, last: u64) -> impl Iterator<Item = TickInput> {
        let (history, mut start) = (&*self.timeline.history, None);
        (1..=last).map(move |tick| {
            let end = self.before_tick_after(tick - 1);
            let first = start
                .replace(Moment {
                    statement: 1,
                    ..end
                })
                .unwrap_or_default();
            let mut input = TickInput {
                tick,
                ..TickInput::default()
            };
            for change in history
                .changes
                .range(first..=end)
                .flat_map(|(_, changes)| changes)
            {
                if let Change::Player(player, command) = change {
                    input.typed.push((*player, command.clone()));
                }
            }
            history.commands_of(end.turn, tick, &mut input.given);
            input
        })
    }

    /// The first world, with the cvars that were set for its level's spawn.
    fn opening_world(&self) -> Result<World> {
        let mut world = self.first_world().clone();
        self.timeline
            .history
            .apply_changes(Moment::default(), &mut world)?;
        Ok(world)
    }

    fn last_recorded_tick(&self) -> u64 {
        (self.world.current_tick()).max(self.timeline.history.live.last_tick)
    }

    /// Plays the history again for its trace, as far as [`Self::write_input`] goes.
    pub fn write_trace(&self, file: OutputFile) -> Result {
        let (mut trace, mut session) = (TraceFile::new(file, self.first_world()), self.clone());
        session.interrupt = None;
        session.go_to(Moment::default(), &mut ())?;
        let played = session.go_to(self.end_of_tick(self.last_recorded_tick())?, &mut trace);
        match session.failure() {
            Some(error) => trace.tick_failed(session.world(), error),
            None => drop(played?),
        }
        trace.finish()
    }

    /// Writes the history as an input file, which `qcvm run GAME --input FILE` replays to the bit.
    /// It goes up to now, or to the last live tick if that is later, and includes a tick that failed.
    /// A live driver calls it when the game is over, however that came about.
    ///
    /// It gives what the user should be told: a `call`, say, cannot be put in an input file.
    pub fn write_input(&self, mut file: OutputFile) -> Result<Vec<String>> {
        let (history, mut notes) = (&self.timeline.history, Vec::new());
        let map = self.first_map().ok_or_else(super::motion::no_level)?;
        let ticks = self.last_recorded_tick();
        let setup = (self.setup).opening_with(self.opening_world()?, map, self.first_save());
        let header = header::write(&setup, map, ticks, &folder_of(file.path()))?;
        file.append(header.as_bytes())?;
        let (mut lines, mut bytes) = (0, header.len());
        for input in self.inputs(ticks) {
            for (player, command) in input.typed.iter().chain(&input.given) {
                let line = Script::line(input.tick, *player, command);
                (lines, bytes) = (lines + 1, bytes + line.len());
                file.append(line.as_bytes())?;
            }
        }
        file.finish()?;
        let first_lost = history.log.0.iter().find_map(|entry| {
            let is_lost = matches!(
                entry.command.0,
                Action::Assign(..)
                    | Action::Call(_)
                    | Action::Use(_)
                    | Action::Spawn(..)
                    | Action::Quickload
                    | Action::Set(..)
            );
            Some((
                entry.tick.filter(|&tick| is_lost && tick <= ticks)?,
                &entry.command,
            ))
        });
        if let Some((tick, command)) = first_lost {
            notes.push(format!(
                "An input file cannot hold `{command}`, so it replays this game only as far as tick {tick}; `save-test` keeps such commands."
            ));
        }
        if lines > MAX_INPUT_LINES || bytes > MAX_INPUT_MEBIBYTES << 20 {
            notes.push(format!(
                "The file passes the limit of {MAX_INPUT_LINES} lines or {MAX_INPUT_MEBIBYTES} MiB, so only its start can be replayed, once the rest is cut off."
            ));
        }
        Ok(notes)
    }
}
