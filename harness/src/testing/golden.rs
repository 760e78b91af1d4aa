//! Golden traces: a gzip file of a version line, the program's fields, and then a trace.

use std::io::{Read, Write};
use std::path::{Path, PathBuf};

use flate2::Compression;
use flate2::read::MultiGzDecoder;
use flate2::write::GzEncoder;
use qcvm_vm::Program;
use qcvm_world::{Event, World};

use super::difference::compare_texts;
use super::scenario::{Origin, Scenario};
use crate::disk::shown;
use crate::disk::{OutputFile, is_windows_device};
use crate::disk::{refuse_stream, unreadable};
use crate::error::{Error, Result};
use crate::excerpt;
use crate::run::{Tracer, traced_fields};

pub(super) const SIGNATURE: &str = "qcvm golden ";
pub(super) const VERSION: &str = "1";
/// Each thread holds the trace of its run, and then the golden one too.
const MAX_BYTES: usize = 256 << 20;

/// The trace of a run so far.
#[derive(Clone, Debug)]
pub(super) struct TraceText {
    tracer: Tracer,
    events: Vec<Event>,
    event_bytes: usize,
    text: String,
    /// The limit that it has passed, after which it keeps nothing.
    overflow: Option<String>,
}

impl TraceText {
    pub(super) fn new(program: &Program) -> Self {
        let fields: Vec<String> = traced_fields(program)
            .into_iter()
            .map(|field| field.name)
            .collect();
        Self {
            tracer: Tracer::new(program),
            events: Vec::new(),
            event_bytes: 0,
            overflow: None,
            text: format!("{SIGNATURE}{VERSION}\nfields {}\n", fields.join(" ")),
        }
    }

    pub(super) fn hear(&mut self, events: &[Event]) {
        if self.overflow.is_none() {
            self.events.extend_from_slice(events);
            self.event_bytes += events.iter().map(excerpt::weight).sum::<usize>();
            self.check_size();
        }
    }

    pub(super) fn end_tick(&mut self, world: &World) {
        if self.overflow.is_some() {
            return;
        }
        let recorded = self.tracer.record(world, &self.events, &mut self.text);
        self.overflow = recorded.err().map(|error| error.to_string());
        self.events.clear();
        self.event_bytes = 0;
        self.check_size();
    }

    fn check_size(&mut self) {
        if self.text.len() + self.event_bytes > MAX_BYTES {
            self.overflow = Some(format!(
                "this run's trace passes the limit of {} MiB; take the snapshot sooner",
                MAX_BYTES >> 20
            ));
        }
        if self.overflow.is_some() {
            (self.text, self.events) = Default::default();
        }
    }

    /// What has been recorded since it was last taken.
    pub(super) fn take_text(&mut self) -> Result<String> {
        match &self.overflow {
            Some(problem) => Err(Error::Usage(problem.clone())),
            None => Ok(std::mem::take(&mut self.text)),
        }
    }

    /// Compares the run with a golden trace. If blessing changes the file, this gives its path.
    pub(super) fn compare(
        &self,
        world: &World,
        scenario: &Scenario,
        name: &str,
        bless: bool,
    ) -> Result<Option<PathBuf>> {
        // Calls and assignments since the last tick belong to the run too.
        let mut whole = self.clone();
        whole.end_tick(world);
        let mut text = whole.take_text()?;
        text.shrink_to_fit();
        let stem = scenario.path().file_stem().unwrap_or_default();
        let path = scenario
            .beside("snapshots")
            .join(stem)
            .join(format!("{name}.trace.gz"));
        let (file, is_on_disk) = (shown(&path), scenario.origin == Origin::Disk);
        let compare = || {
            if is_on_disk && !path.exists() {
                return Err(Error::Unmet(format!(
                    "there is no golden trace {file}; --bless writes it"
                )));
            }
            let golden = unpack(
                scenario.read_file(&path, MAX_BYTES >> 20)?,
                &path,
                MAX_BYTES >> 20,
            )?;
            match compare_texts([(&golden, &file), (&text, "this run")], &[])?.divergence {
                None => Ok(None),
                Some(divergence) => Err(Error::Unmet(format!(
                    "this run leaves {file} in {}\nIf that is intended, --bless records it.",
                    divergence.describe(["golden", "now"])
                ))),
            }
        };
        match compare() {
            Err(_) if bless && is_on_disk => write(&path, &text).map(|()| Some(path)),
            outcome => outcome,
        }
    }
}

fn write(path: &Path, text: &str) -> Result {
    refuse_stream(path)?;
    let pack = || {
        // A link in someone else's tests could lead anywhere.
        if path.ancestors().take(3).any(Path::is_symlink) {
            return Err(std::io::Error::other("it is behind a symbolic link"));
        } else if is_windows_device(path) {
            return Err(std::io::Error::other(
                "that is a device; give the snapshot another name",
            ));
        }
        path.parent().map_or(Ok(()), std::fs::create_dir_all)?;
        let mut encoder = GzEncoder::new(Vec::new(), Compression::default());
        encoder.write_all(text.as_bytes())?;
        encoder.finish()
    };
    let packed = pack().map_err(|cause| Error::Write {
        file: shown(path),
        cause,
    })?;
    OutputFile::write_whole(path, &packed)
}

/// The text of a trace file, compressed or not.
pub(super) fn unpack(mut bytes: Vec<u8>, path: &Path, mebibytes: usize) -> Result<String> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        // Measured first, so that a bomb takes no memory and a trace no more than it needs.
        let (packed, most) = (std::mem::take(&mut bytes), (mebibytes as u64) << 20);
        let decoder = || MultiGzDecoder::new(packed.as_slice()).take(most + 1);
        let length = std::io::copy(&mut decoder(), &mut std::io::sink())
            .map_err(|cause| unreadable(path, cause))?;
        if length > most {
            return Err(unreadable(
                path,
                format!("it unpacks to more than {mebibytes} MiB"),
            ));
        }
        bytes.resize(length as usize, 0);
        decoder()
            .read_exact(&mut bytes)
            .map_err(|cause| unreadable(path, cause))?;
    }
    // qcvm writes ASCII with line feeds, which needs no second copy.
    if bytes.is_ascii() && !bytes.contains(&b'\r') {
        return String::from_utf8(bytes).map_err(|cause| unreadable(path, cause));
    }
    let text = qcvm_world::text::decode(&bytes);
    match text.len() > mebibytes << 20 {
        true => Err(unreadable(
            path,
            format!("it decodes to more than {mebibytes} MiB"),
        )),
        false => Ok(text),
    }
}
