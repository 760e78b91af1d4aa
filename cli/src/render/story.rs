//! The game's text and a progress bar, while a run is played.

use std::io::{self, Write};
use std::time::{Duration, Instant};

use qcvm_harness::world::{Event, World};
use qcvm_harness::{Audience, Error};

use super::narrator::Narrator;
use super::progress::Progress;

/// Looking at the clock costs a fair part of a tick.
const TICKS_BETWEEN_PROGRESS: u64 = 256;

pub struct Story {
    narrator: Narrator,
    output: Box<dyn Write>,
    progress: Progress,
    /// Whether the run has more to give than its story, should nobody be reading that any more.
    outlasts_reader: bool,
    /// When the level had spawned.
    started: Instant,
    written: io::Result<()>,
}

impl Story {
    /// With JSON on standard output, the story goes to standard error.
    pub fn new(ticks: u64, is_beside_json: bool, outlasts_reader: bool) -> Self {
        Self {
            narrator: Narrator::default(),
            output: match is_beside_json {
                true => Box::new(io::stderr()),
                false => Box::new(io::stdout()),
            },
            progress: Progress::new(ticks, "ticks", true),
            outlasts_reader,
            started: Instant::now(),
            written: Ok(()),
        }
    }

    /// How long the ticks after the spawn have taken.
    pub fn elapsed(&self) -> Duration {
        self.started.elapsed()
    }

    pub fn finish(mut self, world: &World) -> io::Result<()> {
        drop(self.progress);
        self.narrator.finish(world, &mut self.output)
    }
}

impl Audience for Story {
    fn events(&mut self, world: &World, events: &[Event]) {
        if events.iter().any(Narrator::cares_about) {
            let tell = |event| self.narrator.tell(world, event, &mut self.output);
            self.written = self.progress.aside(|| events.iter().try_for_each(tell));
        }
    }

    fn tick_ended(&mut self, world: &World) {
        match world.current_tick() {
            0 => self.started = Instant::now(),
            tick if tick.is_multiple_of(TICKS_BETWEEN_PROGRESS) => self.progress.show(tick),
            _ => {}
        }
    }

    fn check(&mut self) -> qcvm_harness::Result {
        match std::mem::replace(&mut self.written, Ok(())) {
            Err(cause) if cause.kind() == io::ErrorKind::BrokenPipe && self.outlasts_reader => {
                self.output = Box::new(io::sink());
                Ok(())
            }
            written => written.map_err(cut_short),
        }
    }
}

/// The error of a command that had to stop before it knew how the game would end.
pub fn cut_short(cause: io::Error) -> Error {
    Error::Usage(format!(
        "cannot write to standard output, so the run was cut short: {cause}"
    ))
}
