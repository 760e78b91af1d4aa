//! Lines that take effect later, and so can turn out to have done nothing.

use qcvm_world::Event;

use super::scenario::Line;
use crate::debugger::Session;
use crate::error::{Error, Result};
use crate::language::command::Action;
use crate::run::MODE_CVARS;

/// With those of the mode, the cvars that the engine reads only when a level spawns.
const SPAWN_CVARS: [&str; 3] = ["nomonsters", "max_edicts", "external_ents"];

#[derive(Clone, Debug, Default)]
pub(super) struct IdleLines {
    /// The first `player` or `input` line since the last tick.
    unplayed: Option<Line>,
    /// Whether the latest check came after that line, or there has been none.
    is_relied_on: bool,
    has_checked: bool,
    /// The first `set` that is waiting for a level to spawn.
    late_set: Option<Line>,
}

impl Action {
    /// Whether it runs the game, which then may fail.
    pub(super) fn runs_game(&self) -> bool {
        matches!(
            self,
            Self::Go(_)
                | Self::Wait(_)
                | Self::Walk(..)
                | Self::Call(_)
                | Self::Use(_)
                | Self::Spawn(..)
                | Self::Quickload
        )
    }
}

impl IdleLines {
    /// A set-up's commands are for all its tests, and not each of those need play a tick.
    pub(super) fn begin_test(&mut self) {
        (self.unplayed, self.has_checked) = (None, false);
    }

    pub(super) fn hear(&mut self, events: &[Event]) {
        if self.late_set.is_some() && events.iter().any(|event| matches!(event, Event::Level(_))) {
            self.late_set = None;
        }
    }

    pub(super) fn tick_played(&mut self) {
        self.unplayed = None;
    }

    /// Takes in a line that is about to be carried out.
    pub(super) fn note(&mut self, line: &Line, session: &Session) -> Result {
        match &line.command.0 {
            Action::Player(..) | Action::PlayerAt(..) | Action::Input(_)
                if self.unplayed.is_none() =>
            {
                (self.unplayed, self.is_relied_on) = (Some(line.clone()), !self.has_checked);
            }
            Action::Map(_) | Action::Load(_) => {
                let is_lost = |line: &&Line| !matches!(line.command.0, Action::Input(_));
                if let Some(lost) = self.unplayed.as_ref().filter(is_lost) {
                    return Err(Error::Usage(format!(
                        "this starts a new game, which loses `{}` of line {}; put that after it",
                        lost.command, lost.number
                    )));
                }
            }
            Action::Set(name, value) if is_too_late(&session.cvar_name(name), value, session) => {
                self.late_set.get_or_insert_with(|| line.clone());
            }
            action if action.is_check() => (self.has_checked, self.is_relied_on) = (true, true),
            _ => {}
        }
        Ok(())
    }

    /// A line that has done nothing by the end of its test.
    pub(super) fn take(&mut self) -> Option<(Box<Line>, Error)> {
        let unplayed = self.unplayed.take().filter(|_| self.is_relied_on);
        let (line, problem) = match (self.late_set.take(), unplayed) {
            (Some(line), _) => (
                line,
                "the level had already spawned, which is when this cvar counts; put the line \
                 before the first that needs the level, such as `let`",
            ),
            (_, line) => (
                line?,
                "players act in the next tick, and none was played; add `tick` or `wait` after this",
            ),
        };
        Some((line.into(), Error::Usage(problem.into())))
    }
}

/// A program that names the cvar may read it in any tick, but not before the first.
fn is_too_late(name: &str, value: &[u8], session: &Session) -> bool {
    let world = session.world();
    (MODE_CVARS.contains(&name) || SPAWN_CVARS.contains(&name))
        && world.has_level()
        && world.cvars().text(name.as_bytes()) != Some(value)
        && (world.current_tick() == 0 || !session.symbols().texts().contains(name.as_bytes()))
}
