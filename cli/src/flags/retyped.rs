//! The arguments of commands that qcvm prints for the user to paste.

use qcvm_harness::Description;
use qcvm_harness::disk::shown;
use qcvm_harness::run::Layer;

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
            // Windows PowerShell breaks a quoted path that ends in a backslash.
            let value = if key == "set" {
                value
            } else {
                shown(value.as_ref())
            };
            match key {
                "progs" => words.insert(0, value),
                _ => words.extend([format!("--{key}"), value]),
            }
        }
    }
    words
}
