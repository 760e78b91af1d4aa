//! Reading only some stretches of a file.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::ops::Range;
use std::path::Path;

use super::disk::MAX_FILE_BYTES;

const START_BYTES: usize = 128;

/// Given the first bytes of a file, says which others are wanted. `None` is for all of them.
pub(crate) type Wanted = fn(&[u8]) -> Option<Vec<Range<usize>>>;

/// The contents of a file, or of a member of an archive at some offset and length, with zeros in
/// place of what is not wanted. Those take no memory. `None` leaves the file to be read whole,
/// which also words any error.
pub(super) fn read(path: &Path, member: Option<(u64, usize)>, wanted: Wanted) -> Option<Vec<u8>> {
    let mut file = File::open(path).ok()?;
    let size = file.metadata().ok()?.len();
    let (offset, length) = member.unwrap_or((0, size.try_into().ok()?));
    if offset + length as u64 > size || length as u64 > MAX_FILE_BYTES {
        return None;
    }
    let mut fill = |place: usize, room: &mut [u8]| {
        file.seek(SeekFrom::Start(offset + place as u64)).ok()?;
        file.read_exact(room).ok()
    };
    let start = &mut [0; START_BYTES][..START_BYTES.min(length)];
    fill(0, start)?;
    let (parts, mut bytes) = (wanted(start)?, vec![0; length]);
    bytes[..start.len()].copy_from_slice(start);
    for part in parts {
        fill(part.start, bytes.get_mut(part)?)?;
    }
    Some(bytes)
}
