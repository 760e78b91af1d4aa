//! The loop that plays a run.

use qcvm_world::{Command, Event, World};

use super::audience::Audience;
use super::input::Input;
use crate::error::Result;

/// The most ticks that a file alone can ask for: 38 hours at the usual rate.
pub const MAX_TICKS: u64 = 10_000_000;

/// Plays a world from a source of input, for any number of sinks, until there is a reason to stop.
///
/// It always stops at its last tick, when the game ends or fails, and when a sink cannot go on.
/// Observers belong to the world: see [`World::attach`].
pub struct Runner<'a> {
    map: &'a str,
    last_tick: u64,
    input: Option<&'a mut dyn Input>,
    sinks: Vec<&'a mut dyn Audience>,
}

/// A tick that has just been played.
#[derive(Clone, Copy, Debug)]
pub struct Played<'a> {
    /// What the players were told to do in it.
    pub commands: &'a [(usize, Command)],
    /// Its events, of the kinds that the world keeps.
    pub events: &'a [Event],
    /// The error that ended it, if one did.
    pub error: Option<&'a qcvm_world::Error>,
}

/// Spawns the map if the world has no level, and otherwise plays a tick with these commands.
#[inline]
pub(crate) fn play_tick(
    world: &mut World,
    map: &str,
    commands: &[(usize, Command)],
) -> qcvm_world::Result {
    if !world.has_level() {
        return world.start(map);
    }
    for (player, command) in commands {
        world.command(*player, command.clone())?;
    }
    world.tick()
}

impl<'a> Runner<'a> {
    /// One that spawns this map, unless the world has a level, and plays to the end of this tick.
    pub fn new(map: &'a str, last_tick: u64) -> Self {
        Self {
            map,
            last_tick,
            input: None,
            sinks: Vec::new(),
        }
    }

    /// Has this control the players, who otherwise go on as they were.
    pub fn input(mut self, input: &'a mut dyn Input) -> Self {
        self.input = Some(input);
        self
    }

    /// Adds a sink, or an optional one. Sinks are told of each tick in this order.
    pub fn sink<T: Audience + 'a>(mut self, sink: impl Into<Option<&'a mut T>>) -> Self {
        if let Some(sink) = sink.into() {
            self.sinks.push(sink);
        }
        self
    }

    /// Plays to the end. After an error of the game's, the world is as the error left it.
    pub fn run(self, world: &mut World) -> Result {
        self.run_until(world, |_, _| false)
    }

    /// Also stops once `is_done` says so. That is asked after every tick, even one that failed.
    pub fn run_until(
        mut self,
        world: &mut World,
        mut is_done: impl FnMut(&mut World, Played<'_>) -> bool,
    ) -> Result {
        let needs = self.sinks.iter().map(|sink| sink.needs());
        world.keep_events(needs.fold(world.kept_events(), |all, kinds| all | kinds));
        let mut commands = Vec::new();
        while !world.has_level() || world.current_tick() < self.last_tick && !world.has_ended() {
            commands.clear();
            if let Some(input) = self.input.as_mut().filter(|_| world.has_level()) {
                input.next_commands(world, &mut commands);
                for sink in &mut self.sinks {
                    sink.commands(world, &commands);
                }
            }
            let outcome = play_tick(world, self.map, &commands);
            let events = world.take_events();
            for sink in &mut self.sinks {
                if !events.is_empty() {
                    sink.events(world, &events);
                }
                match &outcome {
                    Ok(()) => sink.tick_ended(world),
                    Err(error) => sink.tick_failed(world, error),
                }
            }
            self.sinks.iter_mut().try_for_each(|sink| sink.check())?;
            let played = Played {
                commands: &commands,
                events: &events,
                error: outcome.as_ref().err(),
            };
            let is_done = is_done(world, played);
            outcome?;
            if is_done {
                break;
            }
        }
        Ok(())
    }
}
