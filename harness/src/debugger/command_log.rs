//! The commands that made a history what it is, as they were typed. A change holds offsets into
//! one program, while these hold names, so they can be repeated under new code or in a scenario.

use std::sync::Arc;

use super::session::Session;
use super::timeline::Moment;
use crate::language::ReplCommand;
use crate::language::command::Action;
use crate::language::expectation::Expectation;
use crate::language::scope::Variable;

#[derive(Clone, Debug)]
pub(crate) struct LoggedCommand {
    pub(crate) command: ReplCommand,
    /// A history that is cut before this moment loses it.
    moment: Moment,
    /// The tick after which it was typed, or `None` before the level spawned.
    pub(crate) tick: Option<u64>,
    /// The tick that it ended in. Only `wait until` takes time.
    pub(crate) last_tick: Option<u64>,
    /// Whether it means the same between ticks. A statement has no counterpart in another build.
    pub(crate) is_repeatable: bool,
}

/// In the order of their moments.
#[derive(Clone, Debug, Default)]
pub(super) struct CommandLog(pub(super) Vec<LoggedCommand>);

impl CommandLog {
    /// `tick` is that of the moment. Named values outlast the history in which they were named.
    pub(super) fn forget_after(&mut self, moment: Moment, tick: Option<u64>) {
        let later = (self.0).split_off(self.0.partition_point(|entry| entry.moment <= moment));
        let names = (later.into_iter()).filter(|entry| matches!(entry.command.0, Action::Let(..)));
        self.0.extend(names.map(|entry| LoggedCommand {
            moment,
            tick,
            last_tick: tick,
            ..entry
        }));
    }
}

impl Session {
    /// The tick that is being played or was played last, if there is a level.
    pub(crate) fn tick(&self) -> Option<u64> {
        self.world.has_level().then(|| self.world.current_tick())
    }

    /// Notes a command that has just been carried out, and that began after this tick.
    pub(crate) fn log(&mut self, command: &ReplCommand, tick: Option<u64>) {
        let mut entry = LoggedCommand {
            command: command.clone(),
            moment: self.now,
            tick,
            last_tick: self.tick(),
            is_repeatable: self.now.is_at_rest(),
        };
        match &command.0 {
            // It is logged as it starts, and a history that is cut at its start loses it.
            Action::Call(_) | Action::Use(_) => entry.moment.statement += 1,
            Action::Player(..)
            | Action::Expect(Expectation::Event { .. } | Expectation::NoFindings { .. }) => {
                entry.is_repeatable = true;
            }
            Action::Let(name, _)
                if !entry.is_repeatable
                    && let Some(Variable::Entity { entity, .. }) = self.variables.get(name)
                    && let Ok(Some(by_slot)) =
                        ReplCommand::parse(&format!("let {name} = {entity}")) =>
            {
                (entry.command, entry.is_repeatable) = (by_slot, true);
            }
            _ => {}
        }
        let log = &mut Arc::make_mut(&mut self.timeline.history).log.0;
        log.insert(
            log.partition_point(|known| known.moment <= entry.moment),
            entry,
        );
    }

    /// The commands that were logged up to now.
    pub(crate) fn logged(&self) -> &[LoggedCommand] {
        let log = &self.timeline.history.log.0;
        &log[..log.partition_point(|entry| entry.moment <= self.now)]
    }
}
