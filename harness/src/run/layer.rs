//! Keys and values as people write them, in `qcvm.toml`, `launch.json` or an input's header.
//!
//! A value means what it would on a command line. So a number may be in quotes, a list of one needs
//! no brackets, and a table is a list of `NAME=VALUE`.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::str::FromStr;

use serde::de::value::{Error, MapDeserializer, SeqDeserializer};
use serde::de::{DeserializeOwned, Error as _, IntoDeserializer, Visitor};
use serde::{Deserialize, Deserializer, forward_to_deserialize_any};
use serde_json::Value;

/// Each value of a list may stand for a folder to index, or a game to hold in memory.
const MAX_VALUES: usize = 256;

/// The words of each key, from which any struct of options can be read.
#[derive(Clone, Debug, Default)]
pub struct Layer(BTreeMap<String, Vec<String>>);

/// Merges one key of two layers: the lower value counts only where the higher layer has none.
pub fn keep_higher<T: Default + PartialEq>(higher: &mut T, lower: T) {
    if *higher == T::default() {
        *higher = lower;
    }
}

/// Reads a list whose items may also be parted by commas.
pub fn comma_list<'de, D: Deserializer<'de>, T: FromStr<Err: Display>>(
    list: D,
) -> Result<Vec<T>, D::Error> {
    let words = Vec::<String>::deserialize(list)?;
    let items = words.iter().flat_map(|word| word.split(','));
    (items.map(|item| item.parse().map_err(D::Error::custom))).collect()
}

fn word(value: &Value) -> Result<String, String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string().trim_end_matches(".0").to_owned()),
        Value::Bool(truth) => Ok(u8::from(*truth).to_string()),
        _ => Err("takes text, numbers, true or false".into()),
    }
}

impl Layer {
    /// Adds a key, in any letter case. A null is left out. The error says what is wrong with it.
    pub fn insert(&mut self, key: &str, value: &Value) -> Result<(), String> {
        let pair = |(name, value)| Ok(format!("{name}={}", word(value)?));
        let words: Result<Vec<_>, _> = match value {
            Value::Null => return Ok(()),
            Value::Array(items) => items.iter().map(word).collect(),
            Value::Object(pairs) => pairs.iter().map(pair).collect(),
            _ => word(value).map(|word| vec![word]),
        };
        let problem = match words {
            Ok(words) if words.len() > MAX_VALUES => {
                format!("passes the limit of {MAX_VALUES} values")
            }
            Ok(words) => match self.0.insert(key.to_ascii_lowercase(), words) {
                Some(_) => "is set twice".into(),
                None => return Ok(()),
            },
            Err(problem) => problem,
        };
        Err(format!("`{key}` {problem}"))
    }

    /// Each key with its words.
    pub fn entries(&self) -> impl Iterator<Item = (&str, &[String])> {
        (self.0.iter()).map(|(key, words)| (key.as_str(), words.as_slice()))
    }

    /// Reads the keys that a struct has, and passes over the others. The error names the key.
    pub fn read<T: DeserializeOwned>(&self) -> Result<T, String> {
        T::deserialize(Table(self, &mut &[][..])).map_err(|error| error.to_string())
    }

    /// The keys that a struct has.
    pub fn keys_of<T: DeserializeOwned>() -> &'static [&'static str] {
        let mut keys = &[][..];
        _ = T::deserialize(Table(&Self::default(), &mut keys));
        keys
    }
}

/// A layer that is being read, and where to note the keys that are asked for.
struct Table<'a>(&'a Layer, &'a mut &'static [&'static str]);

impl<'de> Deserializer<'de> for Table<'_> {
    type Error = Error;

    fn deserialize_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let entries = (self.0.entries()).map(|(key, words)| (key, Words { key, words }));
        visitor.visit_map(MapDeserializer::new(entries))
    }

    fn deserialize_struct<V: Visitor<'de>>(
        self,
        _: &'static str,
        keys: &'static [&'static str],
        visitor: V,
    ) -> Result<V::Value, Error> {
        *self.1 = keys;
        self.deserialize_any(visitor)
    }

    forward_to_deserialize_any! {
        bool i8 i16 i32 i64 u8 u16 u32 u64 f32 f64 char str string bytes byte_buf option unit
        unit_struct newtype_struct seq tuple tuple_struct map enum identifier ignored_any
    }
}

#[derive(Clone, Copy)]
struct Words<'a> {
    key: &'a str,
    words: &'a [String],
}

impl Words<'_> {
    /// Has a problem say which key and value it is about, unless it already does.
    fn explain<T>(self, outcome: Result<T, Error>) -> Result<T, Error> {
        let (key, value) = (self.key, self.words.join(", "));
        outcome.map_err(|problem| match problem.to_string() {
            named if named.starts_with(&format!("`{key}` ")) => problem,
            problem => Error::custom(format!("`{key}` cannot be `{value}`: {problem}")),
        })
    }

    fn parse<T: FromStr<Err: Display>>(self) -> Result<T, Error> {
        match self.words {
            [word] => word.parse().map_err(Error::custom),
            _ => Err(Error::custom(format!("`{}` takes one value", self.key))),
        }
    }
}

impl<'de> IntoDeserializer<'de> for Words<'_> {
    type Deserializer = Self;

    fn into_deserializer(self) -> Self {
        self
    }
}

macro_rules! parse_into {
    ($($method:ident $visit:ident,)*) => {$(
        fn $method<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
            self.explain(self.parse().and_then(|value| visitor.$visit(value)))
        }
    )*};
}

impl<'de> Deserializer<'de> for Words<'_> {
    type Error = Error;

    parse_into! {
        deserialize_any visit_string,
        deserialize_u8 visit_u8,
        deserialize_u16 visit_u16,
        deserialize_u32 visit_u32,
        deserialize_u64 visit_u64,
        deserialize_f64 visit_f64,
    }

    fn deserialize_bool<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.explain(match self.parse::<String>()?.as_str() {
            "1" | "true" => visitor.visit_bool(true),
            "0" | "false" => visitor.visit_bool(false),
            _ => Err(Error::custom("expected true or false")),
        })
    }

    fn deserialize_option<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        self.explain(visitor.visit_some(self))
    }

    fn deserialize_seq<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let items = (self.words.chunks(1)).map(|words| Self { words, ..self });
        self.explain(visitor.visit_seq(SeqDeserializer::new(items)))
    }

    fn deserialize_map<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        let pairs: Option<Vec<_>> = self.words.iter().map(|word| word.split_once('=')).collect();
        self.explain(match pairs {
            Some(pairs) => visitor.visit_map(MapDeserializer::new(pairs.into_iter())),
            None => Err(Error::custom("expected a table, such as { skill = 2 }")),
        })
    }

    fn deserialize_ignored_any<V: Visitor<'de>>(self, visitor: V) -> Result<V::Value, Error> {
        visitor.visit_unit()
    }

    forward_to_deserialize_any! {
        i8 i16 i32 i64 f32 char str string bytes byte_buf unit unit_struct newtype_struct tuple
        tuple_struct struct enum identifier
    }
}
