//! Readers for Quake's files. Each checks what it reads, and says what is wrong in words.

pub(crate) mod bsp;
pub(crate) mod entity_text;
pub(crate) mod geometry;
pub(crate) mod model;
pub(crate) mod pak;
pub(crate) mod pk3;
pub(crate) mod reader;
mod refusals;
pub(crate) mod tokens;
pub(crate) mod vis;

/// What is wrong with a file. The caller knows which file it is.
pub(crate) type Problem = String;

/// QuakeSpasm allows 2,048 in a PAK.
const MAX_ARCHIVE_ENTRIES: usize = 1 << 18;

fn check_archive_entries(count: usize) -> Result<(), Problem> {
    if count > MAX_ARCHIVE_ENTRIES {
        return Err(format!(
            "the archive has {count} files, and the limit is {MAX_ARCHIVE_ENTRIES}"
        ));
    }
    Ok(())
}
