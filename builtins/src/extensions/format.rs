//! `sprintf`: C's directives, with `%v` for vectors. Numbers are floats unless the directive is
//! `%i` or has an `l`, and a missing argument is zero or empty.

use qcvm_vm::{Value, Vec3, truncate};
use qcvm_world::{Result, World, text as game_text};

use super::ironwail::unsigned;
use super::{MAX_TEXT_BYTES, append, bounded_text, cut, warn_of_misuse};
use crate::arguments::Text;
use crate::standard::strings::give_digits;

/// More than the exact decimal form of any float has.
const MAX_PLACES: usize = 200;

/// Whose `sprintf` it is.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Dialect {
    DarkPlaces,
    /// Whole numbers have 32 bits, `%p` and `%S` exist, and a point must have a precision after it.
    Ironwail,
}

struct Directive<'a> {
    dialect: Dialect,
    flags: &'a [u8],
    left_aligned: bool,
    width: usize,
    precision: Option<usize>,
    is_integer: bool,
    argument: usize,
    conversion: u8,
}

struct Parser<'a> {
    dialect: Dialect,
    world: &'a World,
    rest: &'a [u8],
    last_argument: usize,
}

fn argument<T: Value>(world: &World, index: usize) -> T {
    match (1..world.vm().argument_count()).contains(&index) {
        true => world.argument(index),
        false => T::default(),
    }
}

impl<'a> Parser<'a> {
    fn take_while(&mut self, wanted: impl Fn(&u8) -> bool) -> &'a [u8] {
        let (taken, rest) = self
            .rest
            .split_at(self.rest.iter().take_while(|byte| wanted(byte)).count());
        self.rest = rest;
        taken
    }

    fn skip(&mut self, byte: u8) -> bool {
        self.rest
            .strip_prefix(&[byte])
            .map(|rest| self.rest = rest)
            .is_some()
    }

    fn number(&mut self) -> usize {
        let add =
            |value: usize, digit: &u8| (value * 10 + usize::from(digit - b'0')).min(MAX_TEXT_BYTES);
        self.take_while(u8::is_ascii_digit).iter().fold(0, add)
    }

    /// `2$` names an argument.
    fn position(&mut self) -> Option<usize> {
        let (before, number) = (self.rest, self.number());
        let position = self.skip(b'$').then_some(number);
        if position.is_none() {
            self.rest = before;
        }
        position
    }

    fn next_argument(&mut self) -> usize {
        self.last_argument += 1;
        self.last_argument
    }

    /// A width or a precision: digits, or `*` for an argument.
    fn amount(&mut self) -> Option<i32> {
        if !self.skip(b'*') {
            return (self.rest.first()?.is_ascii_digit()).then(|| self.number() as i32);
        }
        let index = self.position().unwrap_or_else(|| self.next_argument());
        let amount = truncate(argument::<f32>(self.world, index));
        Some(amount.clamp(-(MAX_TEXT_BYTES as i32), MAX_TEXT_BYTES as i32))
    }

    fn directive(&mut self) -> Option<Directive<'a>> {
        let position = self.position();
        let flags = self.take_while(|byte| b"#0- +".contains(byte));
        let width = self.amount();
        let precision = match self.skip(b'.') {
            true => Some(
                self.amount()
                    .or((self.dialect == Dialect::DarkPlaces).then_some(0))?,
            ),
            false => None,
        };
        let sizes = self.take_while(|byte| b"hlLjzt".contains(byte));
        let conversion = *self.rest.split_off_first()?;
        let size = sizes.iter().rfind(|size| b"hlL".contains(size));
        let is_known = b"diouxXeEfFgGvVcs".contains(&conversion)
            || self.dialect == Dialect::Ironwail && b"pPS".contains(&conversion);
        let is_pointer = b"pP".contains(&conversion);
        let width = width.unwrap_or(if is_pointer { 8 } else { 0 });
        is_known.then(|| Directive {
            dialect: self.dialect,
            flags,
            left_aligned: width < 0 || flags.contains(&b'-'),
            width: width.unsigned_abs() as usize,
            precision: precision.and_then(|precision| precision.try_into().ok()),
            is_integer: size.map_or(conversion == b'i' || is_pointer, |&size| size != b'h'),
            argument: position.unwrap_or_else(|| self.next_argument()),
            conversion,
        })
    }
}

impl Directive<'_> {
    fn has(&self, flag: u8) -> bool {
        self.flags.contains(&flag) || flag == b'0' && b"pP".contains(&self.conversion)
    }

    fn value(&self, float: f32) -> f64 {
        match self.is_integer {
            true => (float.to_bits() as i32).into(),
            false => float.into(),
        }
    }

    fn write(&self, world: &World, output: &mut Text) -> Result {
        let number = self.value(argument(world, self.argument));
        match self.conversion {
            b's' | b'S' => {
                let mut text = Text::from_slice(cut(world.text(argument(world, self.argument))?));
                if self.conversion == b'S' {
                    // The engine has no escapes, and gives up on a text that needs one.
                    let is_plain = !text.iter().any(|byte| b"\"\r\n".contains(byte));
                    text.push(b'"');
                    text.insert(0, b'"');
                    text.truncate(if is_plain { usize::MAX } else { 1 });
                }
                text.truncate(self.precision.unwrap_or(usize::MAX));
                self.pad(output, "", &text, false);
            }
            b'c' if self.dialect == Dialect::Ironwail => {
                self.pad(output, "", &[unsigned(number) as u8], false);
                output.truncate(memchr::memchr(0, output).unwrap_or(usize::MAX));
            }
            b'c' => {
                let code = [truncate(number) as u8];
                self.pad(output, "", &code[..usize::from(code != [0])], false);
            }
            b'v' | b'V' => {
                let components = argument::<Vec3>(world, self.argument).to_array();
                for (gap, component) in ["", " ", " "].into_iter().zip(components) {
                    append(output, gap.as_bytes());
                    self.write_real(output, self.value(component));
                }
            }
            b'd' | b'i' | b'o' | b'u' | b'x' | b'X' | b'p' | b'P' => {
                let whole = match (self.dialect, self.conversion) {
                    (Dialect::DarkPlaces, _) => number as i64,
                    (Dialect::Ironwail, b'd' | b'i') => truncate(number).into(),
                    (Dialect::Ironwail, _) => unsigned(number).into(),
                };
                self.write_whole(output, whole);
            }
            _ => self.write_real(output, number),
        }
        Ok(())
    }

    fn sign(&self, is_negative: bool) -> &'static str {
        match is_negative {
            true => "-",
            false if self.has(b'+') => "+",
            false if self.has(b' ') => " ",
            false => "",
        }
    }

    fn write_whole(&self, output: &mut Text, value: i64) {
        let (prefix, digits) = match self.conversion {
            b'o' => ("0", format!("{value:o}")),
            b'x' | b'p' => ("0x", format!("{value:x}")),
            b'X' | b'P' => ("0X", format!("{value:X}")),
            b'u' => ("", (value as u64).to_string()),
            _ => ("", value.unsigned_abs().to_string()),
        };
        let prefix = match self.conversion {
            b'd' | b'i' => self.sign(value < 0),
            _ if self.has(b'#') && value != 0 => prefix,
            _ => "",
        };
        let least = self
            .precision
            .unwrap_or(1)
            .saturating_sub(usize::from(prefix == "0"));
        let digits = format!("{:0>least$}", digits.trim_start_matches('0'));
        self.pad(output, prefix, digits.as_bytes(), self.precision.is_none());
    }

    fn write_real(&self, output: &mut Text, value: f64) {
        let mut digits = match value.abs() {
            size if size.is_finite() => self.real_digits(size),
            size if size.is_nan() => "nan".into(),
            _ => "inf".into(),
        };
        if self.conversion.is_ascii_uppercase() {
            digits.make_ascii_uppercase();
        }
        // The sign of a NaN depends on the processor.
        self.pad(
            output,
            self.sign(value.is_sign_negative() && !value.is_nan()),
            digits.as_bytes(),
            value.is_finite(),
        );
    }

    fn real_digits(&self, size: f64) -> String {
        let precision = self.precision.unwrap_or(6).min(MAX_PLACES);
        let scientific = |places: usize| {
            let text = format!("{size:.places$e}");
            let (digits, exponent) = text.split_once('e').unwrap_or_default();
            (digits.to_owned(), exponent.parse::<i32>().ok())
        };
        let fixed = |places: usize| (format!("{size:.places$}"), None);
        let style = self.conversion.to_ascii_lowercase();
        let (mut digits, exponent) = match style {
            b'e' => scientific(precision),
            b'f' => fixed(precision),
            _ => {
                let places = precision.max(1) as i32 - 1;
                match scientific(places as usize) {
                    (_, Some(exponent)) if (-4..=places).contains(&exponent) => {
                        fixed((places - exponent) as usize)
                    }
                    long => long,
                }
            }
        };
        match (self.has(b'#'), digits.contains('.')) {
            (true, false) => digits.push('.'),
            (false, true) if !b"ef".contains(&style) => {
                digits.truncate(digits.trim_end_matches('0').trim_end_matches('.').len());
            }
            _ => {}
        }
        digits + &exponent.map_or(String::new(), |exponent| format!("e{exponent:+03}"))
    }

    fn pad(&self, output: &mut Text, prefix: &str, body: &[u8], takes_zeros: bool) {
        let room = self.width.saturating_sub(prefix.len() + body.len());
        let has_zeros = takes_zeros && self.has(b'0') && !self.left_aligned;
        let filling = Text::from_elem(if has_zeros { b'0' } else { b' ' }, room);
        let pieces = match (self.left_aligned, has_zeros) {
            (true, _) => [prefix.as_bytes(), body, &filling],
            (_, true) => [prefix.as_bytes(), &filling, body],
            _ => [&filling, prefix.as_bytes(), body],
        };
        pieces.iter().for_each(|piece| append(output, piece));
    }
}

/// The text ends at a directive that makes no sense.
pub(crate) fn format(world: &mut World, dialect: Dialect) -> Result {
    let (pattern, mut output) = (bounded_text(world, 0)?, Text::new());
    let mut parser = Parser {
        dialect,
        world,
        rest: &pattern,
        last_argument: 0,
    };
    loop {
        append(&mut output, parser.take_while(|&byte| byte != b'%'));
        if output.len() >= MAX_TEXT_BYTES || !parser.skip(b'%') {
            break;
        } else if parser.skip(b'%') {
            append(&mut output, b"%");
        } else if let Some(directive) = parser.directive() {
            directive.write(world, &mut output)?;
        } else {
            warn_of_misuse(
                world,
                format_args!("bad directive in {}", game_text::quoted(&pattern)),
            );
            break;
        }
    }
    give_digits(world, &output)
}
