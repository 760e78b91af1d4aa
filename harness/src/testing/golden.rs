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
use crate::error::{Error, Result, shown};
use crate::output::{OutputFile, is_windows_device};
use crate::trace::{Tracer, traced_fields};

pub(super) const SIGNATURE: &str = "qcvm golden ";
pub(super) const VERSION: &str = "1";
const MOST_BYTES: usize = 512 << 20;

/// The trace of a run so far.
#[derive(Clone, Debug)]
pub(super) struct Recording {
    tracer: Tracer,
    events: Vec<Event>,
    pub(super) text: String,
}

impl Recording {
    pub(super) fn new(program: &Program) -> Self {
        let fields: Vec<String> = traced_fields(program)
            .into_iter()
            .map(|field| field.name)
            .collect();
        Self {
            tracer: Tracer::new(program),
            events: Vec::new(),
            text: format!("{SIGNATURE}{VERSION}\nfields {}\n", fields.join(" ")),
        }
    }

    pub(super) fn hear(&mut self, events: &[Event]) {
        self.events.extend_from_slice(events);
    }

    pub(super) fn end_tick(&mut self, world: &World) {
        if self.text.len() < MOST_BYTES {
            self.tracer.record(world, &self.events, &mut self.text);
        }
        self.events.clear();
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
        if whole.text.len() >= MOST_BYTES {
            return Err(Error::Usage(
                "this run's trace is over 512 MiB; take the snapshot sooner".into(),
            ));
        }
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
            let golden = unpack(scenario.read_file(&path, MOST_BYTES >> 20)?, &path)?;
            match compare_texts([(&golden, &file), (&whole.text, "this run")], &[])?.divergence {
                None => Ok(None),
                Some(divergence) => Err(Error::Unmet(format!(
                    "this run leaves {file} in {}\nIf that is intended, --bless records it.",
                    divergence.describe(["golden", "now"])
                ))),
            }
        };
        match compare() {
            Err(_) if bless && is_on_disk => write(&path, &whole.text).map(|()| Some(path)),
            outcome => outcome,
        }
    }
}

fn write(path: &Path, text: &str) -> Result {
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
pub(super) fn unpack(mut bytes: Vec<u8>, path: &Path) -> Result<String> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        let unreadable =
            |cause: String| Error::Usage(format!("cannot read {}: {cause}", shown(path)));
        let packed = std::mem::take(&mut bytes);
        let mut decoder = MultiGzDecoder::new(packed.as_slice()).take(MOST_BYTES as u64);
        if decoder
            .read_to_end(&mut bytes)
            .map_err(|cause| unreadable(cause.to_string()))?
            == MOST_BYTES
        {
            return Err(unreadable("it unpacks to more than 512 MiB".into()));
        }
    }
    Ok(qcvm_world::text::decode(&bytes))
}
