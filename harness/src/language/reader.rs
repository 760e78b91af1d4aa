//! A cursor over one line, shared by the parsers of commands and of expressions.

use std::ops::Range;
use std::str::FromStr;
use std::sync::Arc;

use qcvm_world::text;

use crate::error::Mistake;
use crate::error::{Error, Result};
use crate::run::unquote;

const LONGEST_LINE: usize = 4096;

/// Bytes of a line.
pub(crate) type Span = Range<usize>;

#[derive(Clone)]
pub(crate) struct Reader<'a> {
    line: &'a Arc<str>,
    /// Always at the start of a token, or at the end.
    at: usize,
    /// Where the last token ended.
    pub(super) last_end: usize,
}

pub(crate) fn is_in_name(letter: char) -> bool {
    letter.is_ascii_alphanumeric() || letter == '_'
}

/// A line that is safe to show again in a message.
pub(crate) fn clean(line: &str) -> Result<Arc<str>> {
    if line.len() > LONGEST_LINE {
        return Err(Error::Usage(format!(
            "a line can have {LONGEST_LINE} bytes, and this one has {}",
            line.len()
        )));
    }
    // The last two cannot be in XML.
    let is_unsafe = |letter: char| letter.is_control() || matches!(letter, '\u{fffe}' | '\u{ffff}');
    Ok(line.replace(is_unsafe, " ").trim_end().into())
}

/// Spells the Quake characters between double quotes as `\xNN`, so that they reach the game as the
/// bytes that they are, which neither decoding nor [`clean`] would let them.
pub(crate) fn escape_quoted(file: &[u8]) -> Vec<u8> {
    let mut escaped = Vec::with_capacity(file.len());
    let (mut is_quoted, mut follows_backslash) = (false, false);
    for chunk in file.utf8_chunks() {
        let valid = chunk
            .valid()
            .bytes()
            .map(|byte| (byte, byte.is_ascii_control()));
        for (byte, is_special) in valid.chain(chunk.invalid().iter().map(|&byte| (byte, true))) {
            is_quoted ^= byte == b'"' && !follows_backslash;
            is_quoted &= !matches!(byte, b'\n' | b'\r');
            follows_backslash = is_quoted && byte == b'\\' && !follows_backslash;
            match is_quoted && is_special && byte != b'\t' {
                true => escaped.extend(format!("\\x{byte:02x}").bytes()),
                false => escaped.push(byte),
            }
        }
    }
    escaped
}

impl<'a> Reader<'a> {
    pub(crate) fn new(line: &'a Arc<str>) -> Self {
        let mut reader = Self {
            line,
            at: 0,
            last_end: 0,
        };
        reader.take(0);
        reader
    }

    pub(super) fn line(&self) -> &'a Arc<str> {
        self.line
    }

    pub(crate) fn position(&self) -> usize {
        self.at
    }

    /// What is left, or nothing if that is a comment.
    pub(crate) fn rest(&self) -> &'a str {
        Some(&self.line[self.at..])
            .filter(|rest| !rest.starts_with("//"))
            .unwrap_or_default()
    }

    pub(crate) fn is_done(&self) -> bool {
        self.rest().is_empty()
    }

    pub(crate) fn take(&mut self, bytes: usize) -> &'a str {
        let (taken, rest) = self.line[self.at..].split_at(bytes);
        self.last_end = self.at + bytes;
        self.at = self.line.len() - rest.trim_start().len();
        taken
    }

    pub(crate) fn take_while(&mut self, wanted: impl Fn(char) -> bool) -> &'a str {
        let rest = self.rest();
        self.take(rest.find(|letter| !wanted(letter)).unwrap_or(rest.len()))
    }

    /// Everything up to the next space.
    pub(crate) fn word(&mut self) -> &'a str {
        self.take_while(|letter| !letter.is_whitespace())
    }

    pub(crate) fn symbol(&mut self, symbol: &str) -> bool {
        let found = self.rest().starts_with(symbol);
        if found {
            self.take(symbol.len());
        }
        found
    }

    pub(crate) fn keyword(&mut self, keyword: &str) -> bool {
        let mut ahead = self.clone();
        let found = ahead.take_while(is_in_name).eq_ignore_ascii_case(keyword);
        if found {
            *self = ahead;
        }
        found
    }

    pub(crate) fn name(&mut self, what: &str) -> Result<&'a str> {
        let starts = |letter: char| is_in_name(letter) && !letter.is_ascii_digit();
        match self.rest().starts_with(starts) {
            true => Ok(self.take_while(is_in_name)),
            false => Err(self.expected(what)),
        }
    }

    /// The next word, read as a `T`.
    pub(crate) fn parsed<T: FromStr>(&mut self, what: &str) -> Result<T> {
        let before = self.clone();
        self.word().parse().map_err(|_| before.expected(what))
    }

    /// Text in double quotes, with the escapes that traces use.
    pub(crate) fn quoted(&mut self) -> Result<Vec<u8>> {
        if !self.rest().starts_with('"') {
            return Err(self.expected("text in double quotes"));
        }
        let (text, length) = unquote(self.rest()).map_err(|(problem, place)| {
            self.mistake(self.at + place.start..self.at + place.end, problem)
        })?;
        self.take(length);
        Ok(text)
    }

    /// A word, or text in double quotes, as the game is to have it.
    pub(crate) fn bytes(&mut self, what: &str) -> Result<Vec<u8>> {
        match self.rest().chars().next() {
            None => Err(self.expected(what)),
            Some('"') => self.quoted(),
            Some(_) => Ok(self.word().into()),
        }
    }

    /// The same, as a name.
    pub(crate) fn text(&mut self, what: &str) -> Result<String> {
        Ok(text::decode(&self.bytes(what)?))
    }

    /// From `start` to the end of the last token.
    pub(crate) fn since(&self, start: usize) -> Span {
        start..self.last_end.max(start)
    }

    pub(crate) fn mistake(&self, span: Span, problem: impl Into<String>) -> Error {
        Mistake::at(self.line, span, problem)
    }

    /// Points at the next word.
    pub(crate) fn expected(&self, what: &str) -> Error {
        let length = self.clone().word().len();
        self.mistake(self.at..self.at + length, format!("expected {what}"))
    }
}
