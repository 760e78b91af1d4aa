//! Splitting a text into words, which `argv` then hands out.

use std::ops::Range;

use qcvm_world::{Result, World};

use super::{bounded_text, give_optional_text, give_place};
use crate::arguments::{Text, give, integer};

/// The latest text that was split.
#[derive(Clone, Default)]
struct SplitText(Vec<Word>);

#[derive(Clone)]
pub(super) struct Word {
    text: Vec<u8>,
    /// Where it was, with its quotes.
    span: Range<usize>,
}

impl Word {
    /// For an engine whose games cannot ask where a word was.
    pub(super) fn unplaced(text: &[u8]) -> Self {
        Self {
            text: text.to_vec(),
            span: 0..0,
        }
    }
}

/// What `tokenize` and `tokenize_console` differ in.
pub(super) struct Syntax {
    quotes: &'static [u8],
    /// Each of these is a token by itself.
    marks: &'static [u8],
    /// Whether `/* */`, `\n` and `\t` mean what they do in C.
    like_c: bool,
}

pub(super) const QUAKEC: Syntax = Syntax {
    quotes: b"\"'",
    marks: b"{}()[]:,;",
    like_c: true,
};
pub(super) const CONSOLE: Syntax = Syntax {
    quotes: b"\"",
    marks: b"",
    like_c: false,
};

const BLANKS: &[u8] = b" \t\r\n";

impl Syntax {
    /// How many bytes the next thing takes, and its text unless it is a blank or a comment.
    fn read(&self, rest: &[u8]) -> (usize, Option<Vec<u8>>) {
        let until = |stop: &dyn Fn(&u8) -> bool| rest.iter().position(stop).unwrap_or(rest.len());
        let length = match rest {
            [first, ..] if BLANKS.contains(first) => return (1, None),
            [b'/', b'/', ..] => return (until(&|byte| b"\r\n".contains(byte)), None),
            [b'/', b'*', body @ ..] if self.like_c => {
                return (
                    memchr::memmem::find(body, b"*/").map_or(rest.len(), |end| end + 4),
                    None,
                );
            }
            [first, ..] if self.quotes.contains(first) => return self.read_quoted(rest),
            [first, ..] if self.marks.contains(first) => 1,
            _ => until(&|byte| BLANKS.contains(byte) || self.marks.contains(byte)),
        };
        (length, Some(rest[..length].to_vec()))
    }

    fn read_quoted(&self, rest: &[u8]) -> (usize, Option<Vec<u8>>) {
        let (quote, mut text, mut at) = (rest[0], Vec::new(), 1);
        loop {
            let (length, byte) = match rest[at..] {
                [] => return (at, Some(text)),
                [first, ..] if first == quote => return (at + 1, Some(text)),
                [b'\\', b'n', ..] if self.like_c => (2, b'\n'),
                [b'\\', b't', ..] if self.like_c => (2, b'\t'),
                [b'\\', next, ..] if self.like_c || next == quote || next == b'\\' => (2, next),
                [first, ..] => (1, first),
            };
            text.push(byte);
            at += length;
        }
    }
}

pub(super) fn split(world: &mut World, syntax: &Syntax) -> Result {
    let (source, mut tokens, mut at) = (bounded_text(world, 0)?, Vec::new(), 0);
    // DarkPlaces counts a comment as the start of the token after it.
    let mut start = None;
    while at < source.len() {
        let (length, text) = syntax.read(&source[at..]);
        start = start.or((!BLANKS.contains(&source[at])).then_some(at));
        tokens.extend(text.map(|text| Word {
            text,
            span: start.take().unwrap_or(at)..at + length,
        }));
        at += length;
    }
    keep(world, tokens)
}

/// A separator at the very end is not followed by an empty token.
pub(super) fn split_by_separators(world: &mut World) -> Result {
    let separators = (1..world.vm().argument_count()).map(|index| bounded_text(world, index));
    let separators = separators.collect::<Result<Vec<Text>>>()?;
    let (source, mut tokens, mut start) = (bounded_text(world, 0)?, Vec::new(), 0);
    let steps = separators.iter().map(|separator| 2 + separator.len() / 32);
    world.spend(source.len() * steps.sum::<usize>())?;
    while start < source.len() || tokens.is_empty() {
        let separator_at = |at: usize| {
            let fits =
                |separator: &&Text| !separator.is_empty() && source[at..].starts_with(separator);
            separators
                .iter()
                .find(fits)
                .map(|separator| (at, separator.len()))
        };
        let (end, gap) = (start..source.len())
            .find_map(separator_at)
            .unwrap_or((source.len(), 0));
        tokens.push(Word {
            text: source[start..end].to_vec(),
            span: start..end,
        });
        start = end + gap;
    }
    keep(world, tokens)
}

pub(super) fn keep(world: &mut World, tokens: Vec<Word>) -> Result {
    let count = tokens.len();
    world.spend(16 * count)?;
    world.edit(|vm| *vm.store_mut().get_mut() = SplitText(tokens));
    give(world, count as f32)
}

pub(super) fn count(world: &mut World) -> Result {
    let count = (world.vm().store().get()).map_or(0, |SplitText(tokens)| tokens.len());
    give(world, count as f32)
}

/// A negative index counts from the end.
fn chosen(world: &World) -> Option<&Word> {
    let (SplitText(tokens), index) = (world.vm().store().get()?, integer(world, 0) as isize);
    let origin = if index < 0 { tokens.len() } else { 0 };
    tokens.get(origin.checked_add_signed(index)?)
}

pub(super) fn token(world: &mut World) -> Result {
    let text = chosen(world).map(|token| Text::from_slice(&token.text));
    give_optional_text(world, text.as_deref())
}

pub(super) fn start(world: &mut World) -> Result {
    give_place(world, chosen(world).map(|token| token.span.start))
}

pub(super) fn end(world: &mut World) -> Result {
    give_place(world, chosen(world).map(|token| token.span.end))
}
