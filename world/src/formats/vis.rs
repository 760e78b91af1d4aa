//! A `.vis` file, which has other visibility data and leaves for any number of maps.

use super::reader::Reader;

const NAME_BYTES: usize = 32;

/// The two lumps that it has for a map's file, such as `e1m1.bsp`. The engine passes over an entry
/// that is cut short or empty.
#[doc(alias = "Mod_FindVisibilityExternal")]
pub(crate) fn lumps<'a>(file: &'a [u8], map: &str) -> Option<[&'a [u8]; 2]> {
    let mut reader = Reader::new(file);
    let counted = |reader: &mut Reader<'a>| {
        let length = reader
            .unsigned("length")
            .ok()
            .filter(|&length| length > 0)?;
        reader.bytes(length).ok()
    };
    loop {
        let name = reader
            .bytes(NAME_BYTES)
            .ok()?
            .split(|&byte| byte == 0)
            .next()?;
        if name.eq_ignore_ascii_case(map.as_bytes()) {
            reader.i32().ok().filter(|&length| length > 0)?;
            return Some([counted(&mut reader)?, counted(&mut reader)?]);
        }
        counted(&mut reader)?;
    }
}
