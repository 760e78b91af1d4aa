//! Measuring, cutting, comparing and converting texts.

use memchr::memmem;
use qcvm_vm::{Entity, StringId, Vec3};
use qcvm_world::{Result, World, number};

use super::{
    MAX_TEXT_BYTES, append, bounded_text, cut, give_place, give_text, joined, warn_of_misuse,
};
use crate::arguments::{Text, give, integer, optional_integer, text};

/// The bit that gives a character the font's other colour.
const RED: u8 = 0x80;
/// Where the font's golden digits start.
const GOLDEN_ZERO: u8 = 18;

pub(super) fn length(world: &mut World) -> Result {
    give(world, text(world, 0)?.len() as f32)
}

pub(super) fn concatenate(world: &mut World) -> Result {
    give_text(world, &joined(world, 0)?)
}

/// A negative start counts from the end, and a length of -1 reaches it.
pub(super) fn substring(world: &mut World) -> Result {
    let whole = text(world, 0)?;
    let size = whole.len() as i64;
    let [start, length] = [1, 2].map(|index| i64::from(integer(world, index)));
    let start = if start < 0 { start + size } else { start }.clamp(0, size);
    let end = if length < 0 {
        size + 1 + length
    } else {
        start + length
    }
    .clamp(start, size);
    let part = Text::from_slice(cut(&whole[start as usize..end as usize]));
    give_text(world, &part)
}

pub(super) fn to_float(world: &mut World) -> Result {
    give(world, number::read_float(&joined(world, 0)?))
}

pub(super) fn to_vector(world: &mut World) -> Result {
    let text = joined(world, 0)?;
    let inside = text
        .strip_prefix(b"'")
        .unwrap_or(&text)
        .split(|&byte| byte == b'\'')
        .next();
    let words = inside
        .unwrap_or_default()
        .split(|byte| b" \t".contains(byte));
    let mut numbers = words
        .filter(|word| !word.is_empty())
        .map_while(|word| {
            let value = number::read_float(word);
            (value != 0.0 || matches!(word[0], b'-' | b'+' | b'0'..=b'9')).then_some(value)
        })
        .fuse();
    give(
        world,
        Vec3::from_array([(); 3].map(|()| numbers.next().unwrap_or(0.0))),
    )
}

pub(super) fn from_entity(world: &mut World) -> Result {
    give_text(
        world,
        format!("entity {}", world.argument::<Entity>(0).0).as_bytes(),
    )
}

pub(super) fn keep(world: &mut World) -> Result {
    let text = joined(world, 0)?;
    let string = world.edit(|vm| vm.strings_mut().allocate(&text))?;
    give(world, string)
}

pub(super) fn release(world: &mut World) -> Result {
    let string: StringId = world.argument(0);
    if string != StringId::NULL && !world.edit(|vm| vm.strings_mut().release(string)) {
        warn_of_misuse(
            world,
            "the string is not from strzone, or has been freed already",
        );
    }
    Ok(())
}

pub(super) fn position(world: &mut World) -> Result {
    let (whole, part) = (text(world, 0)?, text(world, 1)?);
    let start = usize::try_from(optional_integer(world, 2).unwrap_or(0))
        .unwrap_or(usize::MAX)
        .min(whole.len());
    give_place(
        world,
        memmem::find(&whole[start..], part).map(|at| start + at),
    )
}

pub(super) fn character(world: &mut World) -> Result {
    let index = optional_integer(world, 1).unwrap_or(0) as usize;
    give(
        world,
        text(world, 0)?
            .get(index)
            .map_or(0.0, |&code| f32::from(code)),
    )
}

pub(super) fn from_characters(world: &mut World) -> Result {
    let codes = (0..world.vm().argument_count()).map(|index| integer(world, index) as u8);
    give_text(world, &codes.filter(|&code| code != 0).collect::<Text>())
}

/// The difference between the first bytes that differ. FTE takes an offset into each text as well.
pub(super) fn compare(world: &mut World, fold: fn(&u8) -> u8) -> Result {
    let side = |index: usize| -> Result<_> {
        let skipped = optional_integer(world, 3 + index).unwrap_or(0).max(0) as usize;
        Ok(text(world, index)?
            .iter()
            .skip(skipped)
            .chain(&[0])
            .map(fold))
    };
    let most = optional_integer(world, 2).map_or(usize::MAX, |most| most as usize);
    let unequal = side(0)?
        .zip(side(1)?)
        .take(most)
        .find(|(left, right)| left != right);
    give(
        world,
        unequal.map_or(0.0, |(left, right)| f32::from(left) - f32::from(right)),
    )
}

pub(super) fn change_case(world: &mut World, change: fn(&mut [u8])) -> Result {
    let mut text = bounded_text(world, 0)?;
    change(&mut text);
    give_text(world, &text)
}

/// Changes the case of letters, their colour, and the colour of digits.
pub(super) fn convert(world: &mut World) -> Result {
    let [case, colour, digits] = [0, 1, 2].map(|index| integer(world, index));
    let mut text = joined(world, 3)?;
    for (index, byte) in text.iter_mut().enumerate() {
        let (plain, own_colour) = (*byte & !RED, *byte & RED);
        let zero = [b'0', GOLDEN_ZERO]
            .into_iter()
            .find(|&zero| (zero..zero + 10).contains(&plain));
        let new_colour = match colour {
            1 => 0,
            2 => RED,
            5 | 6 if plain.is_ascii_alphabetic() => RED * u8::from(index as i32 % 2 == colour - 5),
            _ => own_colour,
        };
        *byte = match (zero, case) {
            (Some(zero), _) => {
                let zeros = [b'0', b'0' | RED, GOLDEN_ZERO, GOLDEN_ZERO | RED];
                let wanted = zeros.get((digits as usize).wrapping_sub(1));
                wanted.map_or(*byte, |wanted| plain - zero + wanted)
            }
            _ if plain < 16 => *byte,
            (_, 1) => plain.to_ascii_lowercase() | new_colour,
            (_, 2) => plain.to_ascii_uppercase() | new_colour,
            _ => plain | new_colour,
        };
    }
    give_text(world, &text)
}

/// A negative width puts the spaces first.
pub(super) fn pad(world: &mut World) -> Result {
    let (width, mut text) = (integer(world, 0), joined(world, 1)?);
    let spaces = (width.unsigned_abs() as usize)
        .min(MAX_TEXT_BYTES)
        .saturating_sub(text.len());
    text.insert_many(
        if width < 0 { 0 } else { text.len() },
        std::iter::repeat_n(b' ', spaces),
    );
    give_text(world, &text)
}

pub(super) fn replace(world: &mut World, fold: fn(&mut [u8])) -> Result {
    let (mut old, new, whole) = (
        bounded_text(world, 0)?,
        text(world, 1)?,
        cut(text(world, 2)?),
    );
    let (mut searched, mut output, mut done) = (Text::from_slice(whole), Text::new(), 0);
    fold(&mut old);
    fold(&mut searched);
    for at in memmem::find_iter(&searched, &old[..]) {
        append(&mut output, &whole[done..at]);
        append(&mut output, new);
        done = at + old.len();
    }
    append(&mut output, &whole[done..]);
    give_text(world, &output)
}

pub(super) fn checksum(world: &mut World) -> Result {
    static CRC: crc::Crc<u16> = crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740);
    let mut text = joined(world, 1)?;
    if world.argument::<f32>(0) != 0.0 {
        text.make_ascii_lowercase();
    }
    give(world, f32::from(CRC.checksum(&text)))
}

/// The keys and values of a text such as `\name\player\team\red`.
fn info_pairs(info: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    let mut parts = info
        .strip_prefix(b"\\")
        .unwrap_or(info)
        .split(|&byte| byte == b'\\');
    std::iter::from_fn(move || parts.next().zip(parts.next()))
}

pub(super) fn info_get(world: &mut World) -> Result {
    let (info, key) = (bounded_text(world, 0)?, text(world, 1)?);
    let pair = info_pairs(&info).find(|pair| pair.0 == key);
    give_text(world, pair.unwrap_or_default().1)
}

/// An empty value removes the key.
pub(super) fn info_add(world: &mut World) -> Result {
    let (info, key, value) = (
        bounded_text(world, 0)?,
        bounded_text(world, 1)?,
        joined(world, 2)?,
    );
    if key.is_empty() || key.iter().chain(&value).any(|byte| b"\\\"".contains(byte)) {
        warn_of_misuse(
            world,
            "a key cannot be empty, and neither it nor a value can hold \\ or \"",
        );
        return give_text(world, &info);
    }
    let mut pairs: Vec<_> = info_pairs(&info).collect();
    match pairs.iter_mut().find(|pair| pair.0 == &key[..]) {
        Some(pair) => pair.1 = &value,
        None => pairs.push((&key, &value)),
    }
    pairs.retain(|pair| !pair.1.is_empty());
    let parts = pairs
        .iter()
        .flat_map(|&(key, value)| [b"\\", key, b"\\", value]);
    give_text(world, &parts.flatten().copied().collect::<Text>())
}
