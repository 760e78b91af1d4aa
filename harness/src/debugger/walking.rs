//! `walk to`: a route that is found in a copy of the world, and then played in the session.

use qcvm_vm::Entity;
use qcvm_world::{Command, field};

use super::session::Session;
use super::stop::{Reason, Stop};
use crate::error::{Error, Result};
use crate::language::command::Duration;
use crate::language::{Expression, Motion, Value};
use crate::route::{Destination, find_walk};
use crate::run::Audience;
use crate::space::place_in_words;

const PLAYER: Entity = Entity(1);

impl Session {
    /// The route's input joins the history, so going back and forth over it needs no new search.
    pub(super) fn walk_to(
        &mut self,
        target: &Expression,
        limit: Option<Duration>,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.leave_failure()?;
        if !self.now.is_at_rest() {
            let problem = "a walk begins between ticks; `tick` finishes this one";
            return Err(Error::Usage(problem.into()));
        }
        let destination = match self.scope().operand(target)? {
            Value::Entity(_) => Destination::Entity(self.scope().live_entity(target)?),
            _ => Destination::Place(self.point(target)?),
        };
        // This also takes the controls from a demonstration, and refuses a player who is not there.
        self.command_player(PLAYER.index(), Command::Jump(false), audience)?;
        let walk = find_walk(&self.world, PLAYER, destination)?.map_err(|nearest| {
            Error::Unmet(format!(
                "no way to `{target}` was found; the player got nearest at {}. If monsters or lava \
                 may be the cause, put `player god` first",
                place_in_words(nearest)
            ))
        })?;
        let (now, settings) = (self.world.current_tick(), *self.world.settings());
        let ticks = walk.last_tick - now;
        if let Some(most) = limit
            .map(|it| it.ticks(settings.rate))
            .filter(|&it| ticks > it)
        {
            return Err(Error::Unmet(format!(
                "the shortest way that was found to `{target}` takes {ticks} ticks, and only {most} \
                 are allowed"
            )));
        }
        let live = &mut self.timeline.branch(self.now).live;
        for tick in now + 1..=walk.last_tick {
            let commands = Vec::from_iter(walk.script.commands_of(tick));
            live.add(tick, &commands, settings.slot_count())?;
        }
        let stop = self.go(Motion::Ticks(ticks), audience)?;
        if stop.reason == Reason::Arrived && self.world.get(PLAYER, field::ORIGIN) != walk.end {
            return Err(Error::Unmet(format!(
                "the player was led off the way to `{target}`; a walk cannot allow for an input \
                 file or other players that act at the same time"
            )));
        }
        Ok(stop)
    }
}
