//! A demo in brief, and its messages as JSON.

use std::collections::BTreeMap;

use qcvm_world::{DemoMessage, MessageValue, text};
use serde_json::{Map, Value, json};

use super::byte_for_byte;

/// What a demo's messages add up to.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DemoSummary {
    /// In the order in which they were played.
    pub levels: Vec<DemoLevel>,
}

/// One level of a demo, as it stood when it was left.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct DemoLevel {
    /// Such as `maps/e1m1.bsp`.
    pub map: String,
    /// In readable characters.
    pub title: String,
    /// 15, 666 or 999.
    pub protocol: i32,
    /// The first and the last reading of the level's clock.
    pub times: Option<(f32, f32)>,
    /// The last name in each client slot that had one.
    pub players: BTreeMap<i32, String>,
    /// How many were killed, and of how many.
    pub monsters: (i32, i32),
    /// How many were found, and of how many.
    pub secrets: (i32, i32),
}

impl DemoSummary {
    /// Takes the next message into account.
    pub fn add(&mut self, message: &DemoMessage) {
        let integer = |name| match message.field(name) {
            Some(&MessageValue::Integer(value)) => value,
            _ => 0,
        };
        let words = |name| match message.field(name) {
            Some(MessageValue::Text(words)) => text::name(words),
            Some(MessageValue::Names(names)) if !names.is_empty() => text::name(&names[0]),
            _ => String::new(),
        };
        if message.kind == "serverinfo" {
            self.levels.push(DemoLevel {
                map: words("models"),
                title: words("title"),
                protocol: integer("protocol"),
                ..DemoLevel::default()
            });
        }
        let Some(level) = self.levels.last_mut() else {
            return;
        };
        match (message.kind, message.field("time")) {
            (_, Some(&MessageValue::Number(time))) => {
                level.times.get_or_insert((time, time)).1 = time
            }
            ("updatename", _) if !words("name").is_empty() => {
                level.players.insert(integer("player"), words("name"));
            }
            ("killedmonster", _) => level.monsters.0 = level.monsters.0.saturating_add(1),
            ("foundsecret", _) => level.secrets.0 = level.secrets.0.saturating_add(1),
            ("updatestat", _) => match integer("stat") {
                11 => level.secrets.1 = integer("value"),
                12 => level.monsters.1 = integer("value"),
                13 => level.secrets.0 = integer("value"),
                14 => level.monsters.0 = integer("value"),
                _ => {}
            },
            _ => {}
        }
    }
}

/// An object with the message's `block`, its `type` and its parts. A `time` also has the `view`.
pub fn message_json(message: &DemoMessage) -> Value {
    let mut object = Map::new();
    object.insert("block".into(), message.block.into());
    object.insert("type".into(), message.kind.into());
    for (name, value) in &message.fields {
        let value = match value {
            MessageValue::Integer(value) => json!(value),
            MessageValue::Number(value) => json!(value),
            MessageValue::Vector(value) => json!(value.to_array()),
            MessageValue::Text(text) => json!(byte_for_byte(text)),
            MessageValue::Names(names) => names.iter().map(|name| byte_for_byte(name)).collect(),
        };
        object.insert((*name).into(), value);
    }
    if message.kind == "time" {
        object.insert("view".into(), json!(message.view_angles.to_array()));
    }
    Value::Object(object)
}
