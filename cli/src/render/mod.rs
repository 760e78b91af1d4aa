//! How every command shows things, so that each is safe on a terminal.

pub mod above_prompt;
pub mod call_profile;
pub mod changes;
pub mod coverage;
pub mod engines;
pub mod narrator;
pub mod playtest;
pub mod problems;
pub mod progress;
pub mod routes;
pub mod run;
pub mod story;
pub mod table;
pub mod tests;

use std::io;

use anstream::{AutoStream, ColorChoice};
use serde_json::Value;

/// Whether standard output takes colours, by the rules that `--help` follows: `NO_COLOR` among them.
pub fn is_coloured() -> bool {
    // On Windows this also switches escape sequences on, where the console has them.
    AutoStream::auto(io::stdout()).current_choice() == ColorChoice::AlwaysAnsi
}

pub fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// For JSON that has a game's own bytes. `serde_json` leaves the control characters from 0x7f on as
/// they are, and terminals obey some of them.
pub fn safe_json(value: &Value, is_indented: bool) -> String {
    let json = match is_indented {
        true => format!("{value:#}"),
        false => value.to_string(),
    };
    let mut safe = String::with_capacity(json.len());
    for letter in json.chars() {
        match letter {
            '\u{7f}'..='\u{9f}' => safe += &format!("\\u{:04x}", u32::from(letter)),
            _ => safe.push(letter),
        }
    }
    safe
}
