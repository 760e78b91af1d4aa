//! Game text is bytes in Quake's character set. These turn it into something safe to show.

use std::borrow::Cow;
use std::fmt::Write;
use std::path::{MAIN_SEPARATOR, Path};

use encoding_rs::{Encoding, UTF_8};

/// The words of a text as the engine's tokeniser parts them, without their quotes.
pub fn tokens(text: &[u8]) -> impl Iterator<Item = &[u8]> {
    crate::formats::tokens::Tokens::new(text).map(|token| token.text)
}

/// What the first 32 pictures of the console font look most like.
const PICTURES: &[u8; 32] = b".####.### \n# \n..[]0123456789.<=>";

/// The nearest plain text: coloured letters lose their colour, and pictures become punctuation.
/// The result has no control character but the line feed.
pub fn readable(text: &[u8]) -> String {
    let letter = |&byte: &u8| match byte {
        // At the start of a line these choose a colour, and are not drawn.
        1 | 2 | b'\r' => None,
        b'\t' => Some(' '),
        0x80..=0x82 => Some(char::from(b"<=>"[usize::from(byte - 0x80)])),
        0x8a => Some(' '),
        0x8d => Some('>'),
        _ => Some(char::from(match byte & 0x7f {
            picture @ 0..32 => PICTURES[usize::from(picture)],
            0x7f => b'<',
            plain => plain,
        })),
    };
    text.iter().filter_map(letter).collect()
}

/// The exact bytes between double quotes, with `\"`, `\\`, `\n` and `\xNN`, as traces spell them.
pub fn quoted(text: &[u8]) -> String {
    let mut output = String::with_capacity(text.len() + 2);
    output.push('"');
    for &byte in text {
        match byte {
            b'"' => output.push_str("\\\""),
            b'\\' => output.push_str("\\\\"),
            b'\n' => output.push_str("\\n"),
            b' '..=b'~' => output.push(byte.into()),
            _ => _ = write!(output, "\\x{byte:02x}"),
        }
    }
    output.push('"');
    output
}

/// A name for a message: on one line, and with no control characters.
pub fn name(text: &[u8]) -> String {
    // XML cannot hold the last two, and the others break or reorder a line.
    let is_unsafe = |letter: char| {
        letter.is_control()
            || matches!(letter, '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
    };
    match str::from_utf8(text) {
        Ok(plain) if !plain.contains(is_unsafe) => plain.to_owned(),
        _ => readable(text).replace('\n', " "),
    }
}

/// A path for a message. It has forward slashes, which Windows takes too, so that reports and the
/// names of tests are the same on every system.
pub fn path(path: &Path) -> String {
    name(
        path.to_string_lossy()
            .replace(MAIN_SEPARATOR, "/")
            .as_bytes(),
    )
}

/// The bytes of a text file, without what editors add: a byte-order mark, or UTF-16.
pub fn from_editor(file: &[u8]) -> Cow<'_, [u8]> {
    match Encoding::for_bom(file) {
        None => file.into(),
        // Other bytes may be Quake's characters, so they are left as they are.
        Some((encoding, length)) if encoding == UTF_8 => file[length..].into(),
        Some((encoding, _)) => encoding.decode(file).0.into_owned().into_bytes().into(),
    }
}

/// Where carriage returns alone end the lines, a first comment would swallow the whole file.
pub(crate) fn with_line_feeds(mut file: Cow<'_, [u8]>) -> Cow<'_, [u8]> {
    if file.contains(&b'\r') && !file.contains(&b'\n') {
        let returns = file.to_mut().iter_mut().filter(|byte| **byte == b'\r');
        returns.for_each(|byte| *byte = b'\n');
    }
    file
}

/// The text of a file that a person wrote, or of a file's name: [`from_editor`], and then UTF-8,
/// with any byte that is not UTF-8 read as Latin-1.
pub fn decode(bytes: &[u8]) -> String {
    let mut text = String::with_capacity(bytes.len());
    for chunk in with_line_feeds(from_editor(bytes)).utf8_chunks() {
        // Joining files leaves byte-order marks in the middle.
        text.extend(chunk.valid().split('\u{feff}'));
        text.extend(chunk.invalid().iter().copied().map(char::from));
    }
    text
}

/// Up to three of the candidates that look like what was probably meant, best first.
pub fn near_matches<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Vec<&'a str> {
    /// Comparing costs the product of the lengths, and nobody mistypes a longer name.
    const MAX_NAME_BYTES: usize = 64;
    if wanted.len() > MAX_NAME_BYTES {
        return Vec::new();
    }
    let wanted = wanted.to_ascii_lowercase();
    let allowed = (wanted.len() + 1).div_ceil(4).max(1);
    let mut scored: Vec<_> = candidates
        .into_iter()
        .filter(|candidate| {
            !candidate.is_empty() && candidate.len().abs_diff(wanted.len()) <= allowed
        })
        .map(|candidate| {
            (
                strsim::osa_distance(&wanted, &candidate.to_ascii_lowercase()),
                candidate,
            )
        })
        .filter(|&(distance, _)| distance <= allowed)
        .collect();
    scored.sort_unstable();
    scored.dedup();
    scored.into_iter().take(3).map(|(_, name)| name).collect()
}

/// The end of a message that suggests the near matches, or nothing if there are none.
pub fn suggestion<'a>(wanted: &str, candidates: impl IntoIterator<Item = &'a str>) -> String {
    match near_matches(wanted, candidates).as_slice() {
        [] => String::new(),
        names => format!("; did you mean `{}`?", names.join("` or `")),
    }
}
