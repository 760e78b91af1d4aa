//! The story, the trace and the report of a run.

use std::io::{self, Write};

use qcvm_harness::report::{Recording, Report};
use qcvm_harness::{OutputFile, Tracer};
use qcvm_world::{Settings, World, text};

use super::Arguments;
use crate::failure::{Failure, Outcome};
use crate::narrator::Narrator;
use crate::outputs::create;
use crate::progress::Progress;

/// Looking at the clock costs a fair part of a tick.
const TICKS_BETWEEN_PROGRESS: u64 = 256;

/// Everything that follows a run as it goes.
pub struct Audience {
    narration: Option<(Narrator, Box<dyn Write>)>,
    trace: Option<(Tracer, OutputFile)>,
    report: Option<(Recording, OutputFile)>,
    progress: Progress,
    /// Whether the run has more to give than its story, should nobody be reading that any more.
    outlasts_reader: bool,
    /// Kept between ticks for its room.
    trace_text: String,
}

impl Audience {
    pub fn new(arguments: &Arguments, world: &mut World, ticks: u64) -> Outcome<Self> {
        let output: Box<dyn Write> = if arguments.json {
            Box::new(io::stderr())
        } else {
            Box::new(io::stdout())
        };
        let trace_file = create(arguments.trace.as_deref())?;
        let report_file = create(arguments.report.as_deref())?;
        world.keep_events(
            if !arguments.quiet || trace_file.is_some() || report_file.is_some() {
                qcvm_world::EventKinds::STORY
            } else {
                qcvm_world::EventKinds::empty()
            },
        );
        Ok(Self {
            narration: (!arguments.quiet).then(|| (Narrator::default(), output)),
            trace: trace_file.map(|file| (Tracer::new(world.game().program()), file)),
            report: report_file.map(|file| (Recording::of(world), file)),
            progress: Progress::new(ticks, "ticks", !arguments.quiet),
            outlasts_reader: arguments.json || arguments.writes_files(),
            trace_text: String::new(),
        })
    }

    pub fn follow(&mut self, world: &mut World) -> Outcome {
        let events = world.take_events();
        if let Some((tracer, file)) = &mut self.trace {
            self.trace_text.clear();
            tracer.try_record(world, &events, &mut self.trace_text)?;
            file.append(self.trace_text.as_bytes())?;
        }
        if let Some((recording, _)) = &mut self.report {
            recording.record(world, &events);
        }
        let Some((narrator, output)) = &mut self.narration else {
            return Ok(());
        };
        if world.current_tick().is_multiple_of(TICKS_BETWEEN_PROGRESS) {
            self.progress.show(world.current_tick());
        }
        if !events.iter().any(Narrator::cares_about) {
            return Ok(());
        }
        let tell = || (events.iter()).try_for_each(|event| narrator.tell(world, event, output));
        match self.progress.aside(tell).map_err(Failure::from) {
            Err(failure) if failure.is_closed_pipe() && self.outlasts_reader => {
                self.narration = None;
                Ok(())
            }
            told => told,
        }
    }

    /// The inner result is that of printing, which must not cost any file.
    pub fn finish(
        self,
        world: &World,
        map: &str,
        failure: Option<&Failure>,
    ) -> Outcome<io::Result<()>> {
        drop(self.progress);
        if let Some((_, file)) = self.trace {
            file.finish()?;
        }
        if let Some((mut recording, mut file)) = self.report {
            match failure {
                Some(Failure::Harness(qcvm_harness::Error::World(error))) => {
                    recording.fail(world, error)
                }
                _ => recording.catch_up(world),
            }
            let mut report = Report::new(&text::name(map.as_bytes()));
            let Settings { seed, rate, .. } = world.settings();
            report.add(&format!("seed {seed}, {rate} ticks a second"), recording);
            file.append(report.html().as_bytes())?;
            file.finish()?;
        }
        Ok(self.narration.map_or(Ok(()), |(mut narrator, mut output)| {
            narrator.finish(world, &mut output)
        }))
    }
}
