//! The recording and the trace of a live game, whose history may be rewritten as it goes.

use qcvm_harness::disk::{OutputFile, OutputPath, shown};
use qcvm_harness::run::TraceFile;
use qcvm_harness::{Result, Session, Setup};

use super::Options;
use crate::failure::complain;

pub struct GameFiles {
    setup: Setup,
    record: Option<(OutputPath, OutputFile)>,
    trace: Option<Trace>,
}

struct Trace {
    path: OutputPath,
    is_stream: bool,
    /// It follows the game itself, for as long as that is all that has happened.
    live: Option<TraceFile>,
}

impl GameFiles {
    /// They are opened before the game, so that a bad path does not waste one.
    pub fn open(options: Options, setup: &Setup) -> Result<Self> {
        let mut outputs = setup.outputs();
        let (record, trace) = (
            outputs.file(&options.record)?,
            outputs.file(&options.trace)?,
        );
        Ok(Self {
            setup: setup.clone(),
            record: options.record.zip(record),
            trace: options.trace.zip(trace).map(|(path, file)| Trace {
                path,
                is_stream: file.is_stream(),
                live: Some(TraceFile::new(file, &setup.world())),
            }),
        })
    }

    pub fn live_trace(&mut self) -> Option<&mut TraceFile> {
        self.trace.as_mut()?.live.as_mut()
    }

    /// Leaves the trace to be made from the history at the end. A pipe cannot be written twice, so
    /// that keeps every tick as it was played.
    pub fn abandon_live_trace(&mut self) {
        if let Some(trace) = self.trace.as_mut().filter(|trace| !trace.is_stream) {
            trace.live = None;
        }
    }

    /// Puts the recording so far in its place, in case the process is killed.
    pub fn keep_recording(&self, session: &Session) {
        if let Some((path, _)) = self.record.as_ref().filter(|(_, file)| !file.is_stream())
            && let Err(error) =
                (self.setup.outputs().create(path)).and_then(|file| session.write_input(file))
        {
            complain("warning", error);
        }
    }

    /// Gives the lines that say what was written.
    pub fn finish(self, session: &Session) -> Result<Vec<String>> {
        let mut lines = Vec::new();
        if let Some((_, file)) = self.record {
            let name = shown(file.path());
            lines.push(format!("Wrote {name}, which `qcvm run --input` replays."));
            lines.extend(session.write_input(file)?);
        }
        match self.trace {
            Some(Trace { live: Some(it), .. }) => it.finish()?,
            Some(Trace { path, .. }) => session.write_trace(self.setup.outputs().create(&path)?)?,
            None => {}
        }
        Ok(lines)
    }
}
