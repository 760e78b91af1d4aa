//! Numbers as the engine reads and writes them. Reading never fails: it takes what it can from
//! the start of the text, and zero if that is nothing.

use std::io::Write;

/// Reads a number as C's `atof` does, which is how entity text and saves are read.
#[doc(alias = "atof")]
pub fn read_float(text: &[u8]) -> f32 {
    read_number(text).unwrap_or_default() as f32
}

/// Reads a number as C's `strtod` does, if the text starts with one.
#[doc(alias = "strtod")]
#[inline]
pub(crate) fn read_number(text: &[u8]) -> Option<f64> {
    let (sign, digits) = split_sign(text, b"+-");
    let starts = |word: &[u8]| {
        digits
            .get(..word.len())
            .is_some_and(|start| start.eq_ignore_ascii_case(word))
    };
    let magnitude = if starts(b"inf") {
        f64::INFINITY
    } else if starts(b"nan") {
        f64::NAN
    } else if starts(b"0x") {
        hexadecimal(&digits[2..])
    } else {
        decimal(digits)?
    };
    Some(magnitude.copysign(sign))
}

/// Reads a whole number in C's notation, where `0x` starts a hexadecimal one and `0` an octal one.
/// One that does not fit keeps its low bits.
#[doc(alias = "strtoull")]
pub(crate) fn read_c_integer(text: &[u8]) -> u64 {
    let (sign, digits) = split_sign(text, b"+-");
    let (radix, digits) = match digits {
        [b'0', b'x' | b'X', rest @ ..] => (16, rest),
        [b'0', rest @ ..] => (8, rest),
        _ => (10, digits),
    };
    let digits = (digits.iter()).map_while(|&byte| char::from(byte).to_digit(radix));
    let magnitude = digits.fold(0u64, |value, digit| {
        value.wrapping_mul(radix.into()).wrapping_add(digit.into())
    });
    magnitude.wrapping_mul(sign as i64 as u64)
}

/// Reads a whole number as C's `atoi` does.
#[doc(alias = "atoi")]
pub(crate) fn read_integer(text: &[u8]) -> i32 {
    let (sign, digits) = split_sign(text, b"+-");
    (accumulate(digits, 10).0 * sign) as i64 as i32
}

/// Reads a number as the engine reads a cvar: no exponent, but `'c` is a character's code.
#[doc(alias = "Q_atof")]
pub(crate) fn read_cvar(text: &[u8]) -> f32 {
    let (sign, digits) = split_sign(text, b"-");
    let magnitude = match digits {
        [b'0', b'x' | b'X', rest @ ..] => accumulate(rest, 16).0,
        [b'\'', rest @ ..] => rest.first().map_or(0.0, |&code| f64::from(code as i8)),
        _ => {
            let (mut value, mut places) = (0.0, None);
            for &byte in digits {
                match byte {
                    b'.' => places = Some(0),
                    b'0'..=b'9' => {
                        value = value * 10.0 + f64::from(byte) - f64::from(b'0');
                        places = places.map(|count| count + 1);
                    }
                    _ => break,
                }
            }
            // One division for each place rounds differently from one by a power of ten.
            (0..places.unwrap_or(0)).fold(value, |value, _| value / 10.0)
        }
    };
    (magnitude * sign) as f32
}

/// Writes a number as C's `%WIDTH.PLACESf` does.
pub fn write_fixed(
    output: &mut impl Write,
    value: f32,
    width: usize,
    places: usize,
) -> std::io::Result<()> {
    match value.is_nan() {
        true if value.is_sign_negative() => write!(output, "{:>width$}", "-nan"),
        true => write!(output, "{:>width$}", "nan"),
        false => write!(output, "{:width$.places$}", f64::from(value)),
    }
}

fn split_sign<'a>(text: &'a [u8], signs: &[u8]) -> (f64, &'a [u8]) {
    let blanks = text
        .iter()
        .take_while(|byte| matches!(byte, b' ' | 9..=13))
        .count();
    match &text[blanks..] {
        [first, rest @ ..] if signs.contains(first) => {
            (if *first == b'-' { -1.0 } else { 1.0 }, rest)
        }
        rest => (1.0, rest),
    }
}

/// The value of the leading digits, and how many there are.
fn accumulate(text: &[u8], radix: u32) -> (f64, usize) {
    let digits = text
        .iter()
        .map_while(|&byte| char::from(byte).to_digit(radix));
    digits.fold((0.0, 0), |(value, count), digit| {
        (value * f64::from(radix) + f64::from(digit), count + 1)
    })
}

fn decimal(text: &[u8]) -> Option<f64> {
    let digits_from = |at: usize| {
        at + text[at..]
            .iter()
            .take_while(|byte| byte.is_ascii_digit())
            .count()
    };
    let mut end = digits_from(0);
    if text.get(end) == Some(&b'.') {
        end = digits_from(end + 1);
    }
    if matches!(text.get(end), Some(b'e' | b'E')) {
        let exponent = end + 1 + usize::from(matches!(text.get(end + 1), Some(b'+' | b'-')));
        if digits_from(exponent) > exponent {
            end = digits_from(exponent);
        }
    }
    str::from_utf8(&text[..end]).ok()?.parse().ok()
}

fn hexadecimal(text: &[u8]) -> f64 {
    let (mut value, whole_digits) = accumulate(text, 16);
    let mut rest = &text[whole_digits..];
    if let [b'.', fraction @ ..] = rest {
        let (digits, count) = accumulate(fraction, 16);
        value += libm::scalbn(digits, -4 * count.min(1 << 20) as i32);
        rest = &fraction[count..];
    }
    match rest {
        [b'p' | b'P', exponent @ ..] => libm::scalbn(value, read_integer(exponent)),
        _ => value,
    }
}
