//! Entity text: blocks of keys and values between braces, in a map or an `.ent` file.

use super::Problem;
use crate::text;
use crate::tokens::Tokens;

#[derive(Clone, Debug)]
pub(crate) struct Pair {
    pub(crate) key: Vec<u8>,
    pub(crate) value: Vec<u8>,
    pub(crate) line: usize,
}

#[derive(Clone, Debug)]
pub(crate) struct Block {
    /// In order, repeats included.
    pub(crate) pairs: Vec<Pair>,
    pub(crate) line: usize,
}

pub(crate) fn parse(bytes: &[u8]) -> Result<Vec<Block>, Problem> {
    parse_from(bytes, 1)
}

pub(crate) fn parse_from(bytes: &[u8], first_line: usize) -> Result<Vec<Block>, Problem> {
    let mut tokens = Tokens::new(bytes).starting_on(first_line);
    let mut blocks = Vec::new();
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
