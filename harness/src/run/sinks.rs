//! Sinks that write a run to a file as it goes.

use std::path::Path;

use qcvm_world::{Command, Event, EventKinds, World};

use super::audience::Audience;
use super::header;
use super::input::Script;
use super::setup::Setup;
use super::trace::Tracer;
use crate::disk::{OutputFile, folder_of};
use crate::error::Result;

/// Writes a [trace](Tracer), up to and including a tick that fails.
#[derive(Debug)]
pub struct TraceFile {
    file: OutputFile,
    tracer: Tracer,
    events: Vec<Event>,
    text: String,
    written: Result,
}

impl TraceFile {
    /// For a run of this world, which has no level yet.
    pub fn new(file: OutputFile, world: &World) -> Self {
        Self {
            file,
            tracer: Tracer::new(world.game().program()),
            events: Vec::new(),
            text: String::new(),
            written: Ok(()),
        }
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result {
        self.file.finish()
    }
}

impl Audience for TraceFile {
    fn events(&mut self, _: &World, events: &[Event]) {
        self.events.extend_from_slice(events);
    }

    fn tick_ended(&mut self, world: &World) {
        self.text.clear();
        let recorded = self.tracer.record(world, &self.events, &mut self.text);
        self.events.clear();
        self.written = recorded.and_then(|()| self.file.append(self.text.as_bytes()));
    }

    fn tick_failed(&mut self, world: &World, _: &qcvm_world::Error) {
        self.tick_ended(world);
    }

    fn check(&mut self) -> Result {
        std::mem::replace(&mut self.written, Ok(()))
    }
}

/// Writes what the players did as an input file, whose header says how to play it again.
#[derive(Debug)]
pub struct InputFile {
    file: OutputFile,
    written: Result,
}

impl InputFile {
    /// For a run of this many ticks on the set-up's first map.
    pub fn new(mut file: OutputFile, setup: &Setup, ticks: u64) -> Result<Self> {
        let header = header::write(setup, setup.map(), ticks, &folder_of(file.path()))?;
        file.append(header.as_bytes())?;
        let written = Ok(());
        Ok(Self { file, written })
    }

    /// Puts the file in its place.
    pub fn finish(self) -> Result {
        self.file.finish()
    }
}

impl Audience for InputFile {
    fn needs(&self) -> EventKinds {
        EventKinds::empty()
    }

    fn commands(&mut self, world: &World, commands: &[(usize, Command)]) {
        let tick = world.current_tick() + 1;
        self.written = commands.iter().try_for_each(|(player, command)| {
            let line = Script::line(tick, *player, command);
            self.file.append(line.as_bytes())
        });
    }

    fn check(&mut self) -> Result {
        std::mem::replace(&mut self.written, Ok(()))
    }
}

/// A whole input file for a script that is known already. Its paths start at `folder`.
pub fn input_text(setup: &Setup, script: &Script, ticks: u64, folder: &Path) -> Result<String> {
    Ok(header::write(setup, setup.map(), ticks, folder)? + &script.text())
}
