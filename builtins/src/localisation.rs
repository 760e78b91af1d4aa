//! The 2021 re-release prints keys such as `$qc_entered`, and keeps their texts in a file.
//!
//! A print prints a key and its arguments into one text, and events and traces keep that. So that
//! it can be taken apart again, the world remembers where the latest such texts were joined.

use std::collections::{HashMap, VecDeque};

use qcvm_world::{Files, Game, Result, World, text};
use smallvec::SmallVec;

use crate::arguments;

const FILE: &str = "localization/loc_english.txt";
const REMEMBERED_PRINTS: usize = 256;
const MAX_KEY_BYTES: usize = 128;
const MAX_TRANSLATION_BYTES: usize = 1 << 14;

/// Whether the game has a localisation file.
#[derive(Clone, Default)]
struct Localised(bool);

/// The latest prints with keys: the checksum of each, and the lengths of its pieces.
#[derive(Clone, Default)]
struct RecentPrints(VecDeque<(u32, SmallVec<[usize; 8]>)>);

pub(crate) fn prepare(game: &mut Game) {
    *game.configuration_mut().get_mut() = Localised(game.files().contains(FILE.as_bytes()));
}

/// Remembers that the arguments from `first` on were joined into this text.
pub(crate) fn note_pieces(world: &mut World, first: usize, joined: &[u8]) -> Result {
    if matches!(world.game().configuration().get(), Some(Localised(true))) && joined.contains(&b'$')
    {
        let lengths = (first..world.vm().argument_count())
            .map(|index| arguments::text(world, index).map(<[u8]>::len))
            .collect::<Result<_>>()?;
        let RecentPrints(prints) = world.store_mut().get_mut();
        prints.truncate(REMEMBERED_PRINTS - 1);
        prints.push_front((checksum(joined), lengths));
    }
    Ok(())
}

fn checksum(text: &[u8]) -> u32 {
    static CRC: crc::Crc<u32> = crc::Crc::<u32>::new(&crc::CRC_32_ISO_HDLC);
    CRC.checksum(text)
}

/// The texts that a game's keys stand for.
#[derive(Clone, Debug, Default)]
pub struct Localisation {
    texts: HashMap<Vec<u8>, String>,
}

impl Localisation {
    /// Reads `localization/loc_english.txt` from the search path. With no such file, nothing is
    /// translated. Lines that are not `key = "text"` are skipped, as engines skip them.
    pub fn load(files: &Files) -> Result<Self> {
        let bytes = files
            .read(FILE)?
            .map(|(bytes, _)| bytes)
            .unwrap_or_default();
        let file = text::from_editor(&bytes);
        let texts = String::from_utf8_lossy(&file)
            .lines()
            .filter_map(entry)
            .collect();
        Ok(Self { texts })
    }

    /// A printed text as a player would read it, with no control character but the line feed. A
    /// text with no known key comes out as [`text::readable`] gives it.
    ///
    /// Give the world that has just printed the text, which knows where its arguments begin.
    /// Otherwise they are told apart only where one of them is a key.
    pub fn translate(&self, printed: &[u8], world: Option<&World>) -> String {
        if self.texts.is_empty() || !printed.contains(&b'$') {
            return text::readable(printed);
        }
        let pieces = (world.and_then(|world| remembered_pieces(world, printed)))
            .unwrap_or_else(|| self.guessed_pieces(printed));
        let spell = |piece: &&[u8]| {
            self.lookup(piece)
                .cloned()
                .unwrap_or_else(|| text::readable(piece))
        };
        let spelled: Vec<String> = pieces.iter().map(spell).collect();
        (spelled.split_first())
            .and_then(|(pattern, arguments)| fill(pattern, arguments))
            .unwrap_or_else(|| spelled.concat())
    }

    /// Whether the game has no texts at all.
    pub fn is_empty(&self) -> bool {
        self.texts.is_empty()
    }

    /// Whether there is a table, and it has no text for this key, such as `$qc_entered`.
    pub fn lacks(&self, key: &[u8]) -> bool {
        !self.texts.is_empty() && self.lookup(key).is_none()
    }

    fn lookup(&self, piece: &[u8]) -> Option<&String> {
        self.texts.get(piece.strip_prefix(b"$")?)
    }

    /// Each longest known key, and each stretch between keys.
    fn guessed_pieces<'a>(&self, mut rest: &'a [u8]) -> Vec<&'a [u8]> {
        let mut pieces = Vec::new();
        while !rest.is_empty() {
            let key = (2..=rest.len().min(MAX_KEY_BYTES + 1))
                .rfind(|&end| self.lookup(&rest[..end]).is_some());
            let end = key.or_else(|| memchr::memchr(b'$', &rest[1..]).map(|at| at + 1));
            let (piece, tail) = rest.split_at(end.unwrap_or(rest.len()));
            pieces.push(piece);
            rest = tail;
        }
        pieces
    }
}

fn remembered_pieces<'a>(world: &World, mut rest: &'a [u8]) -> Option<Vec<&'a [u8]>> {
    let (RecentPrints(prints), wanted) = (world.store().get()?, checksum(rest));
    let (_, lengths) = prints.iter().find(|(sum, _)| *sum == wanted)?;
    lengths
        .iter()
        .map(|&length| rest.split_off(..length.min(rest.len())))
        .collect()
}

/// Puts arguments in place of `{}` and `{0}`, if the pattern has any.
fn fill(pattern: &str, arguments: &[String]) -> Option<String> {
    let mut parts = pattern.split('{');
    let mut output = parts.next()?.to_owned();
    let mut filled = 0;
    for part in parts {
        let place = part.split_once('}').and_then(|(index, after)| match index {
            "" => Some((filled, after)),
            _ => Some((index.parse().ok()?, after)),
        });
        match place {
            _ if output.len() > MAX_TRANSLATION_BYTES => break,
            Some((index, after)) => {
                output.extend([arguments.get(index).map_or("", String::as_str), after]);
                filled += 1;
            }
            None => output.extend(["{", part]),
        }
    }
    (filled > 0).then_some(output)
}

fn entry(line: &str) -> Option<(Vec<u8>, String)> {
    let (key, value) = line.split_once('=')?;
    let (key, value) = (key.trim(), value.trim());
    if key.starts_with("//") || key.len() > MAX_KEY_BYTES {
        return None;
    }
    let mut letters = value.strip_prefix('"').unwrap_or(value).chars();
    let mut text = String::new();
    while text.len() < MAX_TRANSLATION_BYTES {
        let letter = match letters.next() {
            None | Some('"') => break,
            Some('\\') => match letters.next() {
                Some('n') => '\n',
                Some('t') | None => ' ',
                Some(other) => other,
            },
            Some(plain) => plain,
        };
        text.push(if letter.is_control() && letter != '\n' {
            ' '
        } else {
            letter
        });
    }
    Some((key.into(), text))
}
