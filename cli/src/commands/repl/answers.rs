//! `repl --json`: one line of JSON in answer to each command, for a program that drives a game.

use std::io::{self, Write};

use qcvm_harness::formats::byte_for_byte;
use qcvm_harness::world::World;
use qcvm_harness::{Result, Session, Value};
use serde_json::json;

use crate::render::safe_json;
use crate::render::story::cut_short;

/// `output` is the text that a person would have been shown.
pub fn write(session: &Session, outcome: &Result<Option<Value>>, output: &[u8]) -> Result {
    let world = session.world();
    let value = outcome.as_ref().ok().and_then(Option::as_ref);
    let answer = json!({
        "ok": outcome.is_ok(),
        "value": value.map(|value| typed(value, world)),
        "error": outcome.as_ref().err().map(ToString::to_string),
        "tick": world.current_tick(),
        "output": Vec::from_iter(String::from_utf8_lossy(output).lines()),
    });
    writeln!(io::stdout(), "{}", safe_json(&answer, false)).map_err(cut_short)
}

fn typed(value: &Value, world: &World) -> serde_json::Value {
    // By way of its spelling, 0.1 stays 0.1, and what is not finite stays a word.
    let number = |number: f32| {
        let spelled = Value::Float(number).spelled(world);
        serde_json::from_str(&spelled).unwrap_or_else(|_| json!(spelled))
    };
    match value {
        Value::Void => serde_json::Value::Null,
        Value::Float(float) => number(*float),
        Value::Vector(vector) => json!(vector.to_array().map(number)),
        Value::String(text) => json!(byte_for_byte(text)),
        Value::Entity(entity) => json!(entity.0),
        _ => json!(value.spelled(world)),
    }
}
