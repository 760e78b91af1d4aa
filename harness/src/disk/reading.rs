//! Reading a file that may be huge, endless, or a pipe that nobody writes to.

use std::fs::{self, File};
use std::io::{self, Read};
use std::path::Path;
use std::sync::mpsc;
use std::thread;
use std::time::Duration;

use flate2::read::MultiGzDecoder;
use qcvm_world::Files;

use crate::disk::shown;
use crate::error::{Error, Result};

/// What any file may have, unless its kind has a lower limit.
pub(crate) const MAX_MEBIBYTES: usize = 512;
/// Opening a pipe waits for its writer, which a shell starts at the same moment.
const PATIENCE: Duration = Duration::from_secs(3);

/// Reads a whole file, pipe or device, unless it has more than this many MiB. No file may have more
/// than 512, and a pipe that has no writer within three seconds is given up.
pub fn read_within(path: &Path, mebibytes: usize) -> Result<Vec<u8>> {
    let mebibytes = mebibytes.min(MAX_MEBIBYTES);
    let most = (mebibytes as u64) << 20;
    let too_large = || {
        unreadable(
            path,
            format!("it is larger than the limit of {mebibytes} MiB"),
        )
    };
    let bytes = match fs::metadata(path) {
        Ok(metadata) if metadata.len() > most => return Err(too_large()),
        _ if is_stream(path) => {
            read_stream(path, most + 1).map_err(|cause| unreadable(path, cause))?
        }
        _ => Files::read_from_disk(path)?,
    };
    if bytes.len() as u64 > most {
        return Err(too_large());
    }
    Ok(bytes)
}

/// The text of a trace file, compressed or not.
pub(crate) fn unpack(mut bytes: Vec<u8>, path: &Path, mebibytes: usize) -> Result<String> {
    if bytes.starts_with(&[0x1f, 0x8b]) {
        // Measured first, so that a bomb takes no memory and a trace no more than it needs.
        let (packed, most) = (std::mem::take(&mut bytes), (mebibytes as u64) << 20);
        let decoder = || MultiGzDecoder::new(packed.as_slice()).take(most + 1);
        let length =
            io::copy(&mut decoder(), &mut io::sink()).map_err(|cause| unreadable(path, cause))?;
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

/// For a path that the user did not type, which must not be able to wait on a pipe or a terminal.
pub(crate) fn refuse_stream(path: &Path) -> Result {
    match is_stream(path) {
        true => Err(unreadable(path, "it is a pipe or a device, not a file")),
        false => Ok(()),
    }
}

pub(crate) fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Error {
    Error::Usage(format!("cannot read {}: {cause}", shown(path)))
}

fn is_stream(path: &Path) -> bool {
    fs::metadata(path).is_ok_and(|metadata| !metadata.is_file() && !metadata.is_dir())
}

fn read_stream(path: &Path, most: u64) -> io::Result<Vec<u8>> {
    let ((sender, receiver), path) = (mpsc::channel(), path.to_owned());
    thread::Builder::new().spawn(move || sender.send(File::open(path)))?;
    let file = receiver.recv_timeout(PATIENCE).map_err(|_| {
        io::Error::other(format!("nothing opened it for writing within {PATIENCE:?}"))
    })??;
    let mut bytes = Vec::new();
    file.take(most).read_to_end(&mut bytes)?;
    bytes.shrink_to_fit();
    Ok(bytes)
}
