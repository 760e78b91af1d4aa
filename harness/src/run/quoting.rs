//! Text in a line of an input file or a scenario. It can hold any bytes.

use std::ops::Range;
use std::sync::Arc;

use qcvm_world::text;

/// What is wrong with a quoted text, and where in its line.
type ProblemAt = (&'static str, Range<usize>);

/// Reads the text in double quotes at the start of `line`, with the escapes that traces use. Gives
/// it with its length in the line, or a problem with its place.
pub(crate) fn unquote(line: &str) -> Result<(Vec<u8>, usize), ProblemAt> {
    let (mut rest, mut text) = (line.as_bytes().get(1..).unwrap_or_default(), Vec::new());
    loop {
        let at = line.len() - rest.len();
        let bad_escape = || {
            (
                r#"the escapes are \n, \", \\ and \xNN; in a path, write / for \"#,
                at..at + 1,
            )
        };
        let digit = |byte: &u8| char::from(*byte).to_digit(16).ok_or_else(bad_escape);
        let (byte, later) = match rest {
            [] => return Err(("this text has no closing `\"`", 0..at)),
            [b'"', ..] => return Ok((text, at + 1)),
            [b'\\', b'n', later @ ..] => (b'\n', later),
            [b'\\', byte @ (b'"' | b'\\'), later @ ..] => (*byte, later),
            [b'\\', b'x', high, low, later @ ..] => {
                ((digit(high)? * 16 + digit(low)?) as u8, later)
            }
            [b'\\', ..] => return Err(bad_escape()),
            [byte, later @ ..] => (*byte, later),
        };
        text.push(byte);
        rest = later;
    }
}

/// The part of a line before its comment, which starts a word and is not in quotes.
fn before_comment(line: &str) -> &str {
    let (mut is_quoted, mut starts_word) = (false, true);
    let start = line.char_indices().find(|&(at, letter)| {
        is_quoted ^= letter == '"';
        let may_start = std::mem::replace(&mut starts_word, letter.is_whitespace()) && !is_quoted;
        may_start && (letter == '#' || line[at..].starts_with("//"))
    });
    line[..start.map_or(line.len(), |(at, _)| at)].trim()
}

/// The text of `cmd` or `console`: the rest of the line as it stands, or all of it in quotes.
pub(crate) fn parse_text(rest: &str) -> Result<Arc<[u8]>, String> {
    let rest = rest.trim_start();
    if !rest.starts_with('"') {
        return match before_comment(rest) {
            "" => Err(
                "expected a command for the server, as in `cmd kill` or `console restart`".into(),
            ),
            bare => Ok(bare.as_bytes().into()),
        };
    }
    let (text, length) = unquote(rest).map_err(|(problem, _)| problem)?;
    match before_comment(&rest[length..]) {
        "" => Ok(text.into()),
        _ => Err("text that starts with `\"` must all be in those quotes".into()),
    }
}

/// The reverse of [`parse_text`], in printable ASCII.
pub(super) fn spell_text(text: &[u8]) -> String {
    let is_printable = text.iter().all(|byte| (b' '..=b'~').contains(byte));
    match str::from_utf8(text) {
        Ok(bare) if is_printable && parse_text(bare).is_ok_and(|read| *read == *text) => {
            bare.into()
        }
        _ => text::quoted(text),
    }
}
