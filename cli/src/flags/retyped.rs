//! Commands that qcvm prints for the user to paste.

use qcvm_harness::Description;
use qcvm_harness::run::Layer;
use qcvm_harness::world::text;

/// The arguments that give a description to a command whose first one is the game.
pub fn words_of(description: &Description) -> Vec<String> {
    let mut layer = Layer::default();
    let object = serde_json::to_value(description).unwrap_or_default();
    for (key, value) in object.as_object().into_iter().flatten() {
        // Only the commands that play a whole run have flags for these.
        if !matches!(key.as_str(), "ticks" | "all-maps") {
            _ = layer.insert(key, value);
        }
    }
    let mut words = Vec::new();
    for (key, values) in layer.entries() {
        for value in values.iter().cloned() {
            match key {
                "progs" => words.insert(0, value),
                _ => words.extend([format!("--{key}"), value]),
            }
        }
    }
    words
}

/// `qcvm` and these arguments, quoted for this system's shell.
pub fn command_line(words: &[String]) -> String {
    let quoted = words.iter().map(|word| {
        let word = text::name(word.as_bytes());
        let is_plain = |letter: char| letter.is_ascii_alphanumeric() || "-_./:=,+".contains(letter);
        match word {
            _ if !word.is_empty() && word.chars().all(is_plain) => word,
            _ if cfg!(windows) => format!("\"{word}\""),
            _ => shlex::try_quote(&word).unwrap_or_default().into_owned(),
        }
    });
    format!("qcvm {}", quoted.collect::<Vec<_>>().join(" "))
}
