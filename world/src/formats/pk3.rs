//! PK3 archives, which are zip files.

use std::fs::File;
use std::io::{self, BufReader, Read};
use std::sync::{Mutex, PoisonError};

use zip::ZipArchive;

use super::Problem;

#[derive(Debug)]
pub(crate) struct Archive(Mutex<ZipArchive<BufReader<File>>>);

impl Archive {
    /// Also gives the names of its files, each with its number.
    pub(crate) fn open(file: File) -> Result<(Self, Vec<(String, usize)>), Problem> {
        let zip = ZipArchive::new(BufReader::new(file))
            .map_err(|error| format!("this is not a usable PK3 (zip) archive: {error}"))?;
        super::check_archive_entries(zip.len())?;
        let names = (0..zip.len())
            .filter_map(|number| Some((zip.name_for_index(number)?.to_owned(), number)))
            .filter(|(name, _)| !name.ends_with(['/', '\\']))
            .collect();
        Ok((Self(Mutex::new(zip)), names))
    }

    /// Inflates a file, but never past the size that it states, nor past `limit`.
    pub(crate) fn read(&self, number: usize, limit: u64) -> io::Result<Vec<u8>> {
        let mut zip = self.0.lock().unwrap_or_else(PoisonError::into_inner);
        let file = zip.by_index(number).map_err(io::Error::other)?;
        let stated = file.size();
        if stated > limit {
            let limit = limit >> 20;
            return Err(io::Error::other(format!(
                "it inflates past the limit of {limit} MiB"
            )));
        }
        // Growing by doubling would take twice the limit.
        let mut bytes = Vec::with_capacity(stated as usize + 1);
        file.take(stated + 1).read_to_end(&mut bytes)?;
        if bytes.len() as u64 != stated {
            return Err(io::Error::other(
                "it does not inflate to the size that it states",
            ));
        }
        Ok(bytes)
    }
}
