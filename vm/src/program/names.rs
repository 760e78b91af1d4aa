//! The names of a program's entries: reading them, and finding entries by them.

use std::borrow::Cow;
use std::ffi::CStr;
use std::hash::BuildHasher;

use hashbrown::{DefaultHashBuilder, HashTable};

/// Longer names are cut, so that many entries sharing one huge string cannot exhaust memory.
const MAX_NAME_BYTES: usize = 255;

/// The string table, as the names in other tables need it.
pub(super) struct Names<'a> {
    bytes: &'a [u8],
    /// The same, with a zero for each byte that is not printable.
    plain: String,
}

impl<'a> Names<'a> {
    pub(super) fn new(bytes: &'a [u8]) -> Self {
        let plain = (bytes.iter()).map(|&byte| byte * u8::from(is_printable(byte)));
        let plain = String::from_utf8(plain.collect()).unwrap_or_default();
        Self { bytes, plain }
    }

    /// `escape` is for a text that is not all printable.
    fn text_at(&self, offset: i32, escape: fn(&[u8]) -> String) -> Option<String> {
        let start = usize::try_from(offset).ok()?;
        let rest = self.bytes.get(start..)?;
        let rest = &rest[..rest.len().min(MAX_NAME_BYTES)];
        let letters = CStr::from_bytes_until_nul(rest).map_or(rest, CStr::to_bytes);
        Some(match self.plain.get(start..start + letters.len()) {
            Some(plain) if plain.as_bytes() == letters => plain.to_owned(),
            _ => escape(letters),
        })
    }

    pub(super) fn name(&self, offset: i32) -> Result<String, String> {
        (self.text_at(offset, |name| printable(name).into_owned())).ok_or_else(|| {
            let length = self.bytes.len();
            format!("its name is at string offset {offset}, out of range of the {length} bytes")
        })
    }

    /// Engines read it only for a backtrace, so a bad offset is no fault.
    pub(super) fn file_name(&self, offset: i32) -> String {
        self.text_at(offset, printable_path).unwrap_or_default()
    }
}

/// The letters of every script are kept: as UTF-8, or else as Latin-1.
fn printable_path(bytes: &[u8]) -> String {
    let mut name = String::new();
    for chunk in bytes.utf8_chunks() {
        let latin = chunk.invalid().iter().copied().map(char::from);
        for letter in chunk.valid().chars().chain(latin) {
            // These could move a terminal's cursor, reorder a line or spoil XML.
            match letter.is_control()
                || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
            {
                true => name += &printable(letter.encode_utf8(&mut [0; 4]).as_bytes()),
                false => name.push(letter),
            }
        }
    }
    name
}

/// The place of the first entry with each name. The names themselves stay in their table.
#[derive(Clone, Debug, Default)]
pub(super) struct NameIndex {
    places: HashTable<u32>,
    hasher: DefaultHashBuilder,
}

impl NameIndex {
    pub(super) fn new<T>(entries: &[T], name_of: impl Fn(&T) -> &str) -> Self {
        let hasher = DefaultHashBuilder::default();
        let mut places = HashTable::with_capacity(entries.len());
        let name_at = |place: &u32| name_of(&entries[*place as usize]);
        let hash_at = |place: &u32| hasher.hash_one(name_at(place));
        for place in 0..entries.len() as u32 {
            let is_same = |other: &u32| name_at(other) == name_at(&place);
            (places.entry(hash_at(&place), is_same, hash_at)).or_insert(place);
        }
        Self { places, hasher }
    }

    pub(super) fn find<'a>(
        &self,
        name: &[u8],
        name_at: impl Fn(usize) -> &'a str,
    ) -> Option<usize> {
        let name = printable(name);
        let is_same = |&place: &u32| name_at(place as usize) == name;
        let found = self.places.find(self.hasher.hash_one(&*name), is_same)?;
        Some(*found as usize)
    }
}

fn is_printable(byte: u8) -> bool {
    (b' '..=b'~').contains(&byte)
}

/// Names end up in messages, so no file may put control characters in one.
fn printable(name: &[u8]) -> Cow<'_, str> {
    let plain = |byte: &u8| is_printable(*byte);
    if name.iter().all(plain)
        && let Ok(name) = str::from_utf8(name)
    {
        return name.into();
    }
    let spell = |byte: &u8| match plain(byte) {
        true => char::from(*byte).to_string(),
        false => format!("\\x{byte:02x}"),
    };
    name.iter().map(spell).collect()
}
