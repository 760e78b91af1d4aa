//! The directory of a PAK archive. The files in it are read only when they are wanted.

use std::io::{Read, Seek, SeekFrom};

use super::Problem;
use super::reader::Reader;
use crate::files::MAX_FILE_BYTES;

const ENTRY_BYTES: usize = 64;
const NAME_BYTES: usize = 56;

pub(crate) struct PakEntry {
    pub(crate) name: Vec<u8>,
    pub(crate) offset: u64,
    pub(crate) length: usize,
}

pub(crate) fn directory(file: &mut (impl Read + Seek)) -> Result<Vec<PakEntry>, Problem> {
    let size = file
        .seek(SeekFrom::End(0))
        .map_err(|error| error.to_string())?;
    let mut read = |offset: usize, length: usize, what: &str| {
        if offset as u64 + length as u64 > size {
            return Err(format!(
                "the {what} runs past the end of the file, which has {size} bytes"
            ));
        }
        read_at(file, offset as u64, length).map_err(|error| error.to_string())
    };
    let header = read(0, 12, "header")?;
    let mut header = Reader::new(&header);
    if header.bytes(4)? != b"PACK" {
        return Err("this is not a PAK archive: it does not start with `PACK`".into());
    }
    let offset = header.unsigned("directory's offset")?;
    let length = header.unsigned("directory's length")?;
    super::check_archive_entries(length / ENTRY_BYTES)?;
    let table = read(offset, length, "directory")?;
    let entry = |bytes| {
        let mut reader = Reader::new(bytes);
        // Old tools left rubbish after the zero that ends a name.
        let name = reader.bytes(NAME_BYTES)?.split(|&byte| byte == 0).next();
        Ok(PakEntry {
            name: name.unwrap_or_default().to_vec(),
            offset: reader.unsigned("offset of a file")? as u64,
            length: reader.unsigned("length of a file")?,
        })
    };
    table.chunks_exact(ENTRY_BYTES).map(entry).collect()
}

/// Reads a stretch of a file, allocating only for bytes that are really there.
pub(crate) fn read_at(
    file: &mut (impl Read + Seek),
    offset: u64,
    length: usize,
) -> std::io::Result<Vec<u8>> {
    let size = file.seek(SeekFrom::End(0))?;
    if offset + length as u64 > size {
        return Err(std::io::Error::other("it runs past the end of the archive"));
    }
    if length as u64 > MAX_FILE_BYTES {
        return Err(std::io::Error::other(format!(
            "it is larger than the limit of {} MiB",
            MAX_FILE_BYTES >> 20
        )));
    }
    let mut bytes = vec![0; length];
    file.seek(SeekFrom::Start(offset))?;
    file.read_exact(&mut bytes)?;
    Ok(bytes)
}
