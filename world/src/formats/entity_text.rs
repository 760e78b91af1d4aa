//! Entity text: blocks of keys and values between braces, in a map or an `.ent` file.

use super::Problem;
use crate::formats::tokens::Tokens;
use crate::text;

/// Over a hundred keys for each of the most entities that there can be.
const MAX_ITEMS: usize = 1 << 22;
pub(crate) const MAX_TEXT_BYTES: usize = 1 << 27;

/// A key and its value, as they are written.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Pair {
    /// The key, without its quotes.
    pub key: Vec<u8>,
    /// The value, without its quotes.
    pub value: Vec<u8>,
    /// The key's line, counted from 1.
    pub line: usize,
}

/// The text of one entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Block {
    /// In order, repeats included.
    pub pairs: Vec<Pair>,
    /// The line of its opening brace, counted from 1.
    pub line: usize,
}

impl Pair {
    pub(crate) fn has_key(&self, key: &str) -> bool {
        self.key.trim_ascii_end() == key.as_bytes()
    }
}

impl Block {
    /// The last value given for a key, which is the one that counts.
    pub fn value(&self, key: &str) -> Option<&[u8]> {
        let pair = self.pairs.iter().rfind(|pair| pair.has_key(key))?;
        Some(&pair.value)
    }

    /// Its classname, or nothing if it has none.
    pub fn classname(&self) -> &[u8] {
        self.value("classname").unwrap_or_default()
    }
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Block>, Problem> {
    parse_from(bytes, 1)
}

pub(crate) fn check_length(bytes: &[u8]) -> Result<(), Problem> {
    if bytes.len() > MAX_TEXT_BYTES {
        return Err(format!(
            "the text is longer than the limit of {} MiB",
            MAX_TEXT_BYTES >> 20
        ));
    }
    Ok(())
}

pub(crate) fn parse_from(bytes: &[u8], first_line: usize) -> Result<Vec<Block>, Problem> {
    check_length(bytes)?;
    let mut tokens = Tokens::new(bytes).starting_on(first_line);
    let (mut blocks, mut items) = (Vec::new(), 0);
    while let Some(opening) = tokens.next() {
        let line = opening.line;
        if !opening.is_mark(b'{') {
            let found = text::quoted(&opening.text[..opening.text.len().min(40)]);
            return Err(format!(
                "line {line}: expected `{{` to start an entity, but found {found}"
            ));
        }
        let mut pairs = Vec::new();
        let mut next = || {
            tokens.next().ok_or_else(|| {
                format!("line {line}: this entity has no closing `}}`; a quote may be missing")
            })
        };
        loop {
            let key = next()?;
            items += 1;
            if items > MAX_ITEMS {
                return Err(format!(
                    "line {}: there are more than the limit of {MAX_ITEMS} keys and entities",
                    key.line
                ));
            }
            if key.is_mark(b'}') {
                break;
            }
            let value = next()?;
            if value.is_mark(b'}') {
                return Err(format!(
                    "line {}: the key {} has no value; a quote may be missing since line {line}",
                    key.line,
                    text::quoted(&key.text[..key.text.len().min(40)])
                ));
            }
            pairs.push(Pair {
                key: key.text.to_vec(),
                value: value.text.to_vec(),
                line: key.line,
            });
        }
        blocks.push(Block { pairs, line });
    }
    Ok(blocks)
}
