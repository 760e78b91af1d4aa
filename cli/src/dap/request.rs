//! A request, and typed access to arguments that may be anything.

use serde_json::Value;

/// The body of a response, or why there is none.
pub type Answer<T = Value> = Result<T, Refusal>;

/// A message for the user. Any error can become one.
pub struct Refusal(pub String);

impl<T: ToString> From<T> for Refusal {
    fn from(problem: T) -> Self {
        Self(problem.to_string())
    }
}

pub struct Request {
    pub number: u64,
    pub command: String,
    arguments: Value,
}

impl Request {
    pub fn parse(bytes: &[u8]) -> Answer<Self> {
        let mut message: Value = serde_json::from_slice(bytes)?;
        let fields = Fields(&message);
        if fields.text("type")? != "request" {
            return Err("it is not a request".into());
        }
        Ok(Self {
            number: fields.number("seq")?,
            command: fields.text("command")?.to_owned(),
            arguments: message["arguments"].take(),
        })
    }

    pub fn arguments(&self) -> Fields<'_> {
        Fields(&self.arguments)
    }

    /// Whether it must not wait for the game to stop by itself.
    pub fn is_urgent(&self) -> bool {
        matches!(&*self.command, "pause" | "terminate" | "disconnect")
    }
}

/// A JSON object. A null counts as left out.
#[derive(Clone, Copy)]
pub struct Fields<'a>(pub &'a Value);

impl<'a> Fields<'a> {
    pub fn optional<T>(
        self,
        key: &str,
        kind: &str,
        read: impl FnOnce(&'a Value) -> Option<T>,
    ) -> Answer<Option<T>> {
        let value = self.0.get(key).filter(|value| !value.is_null());
        let wrong = || format!("`{key}` must be {kind}").into();
        value.map(|value| read(value).ok_or_else(wrong)).transpose()
    }

    pub fn optional_text(self, key: &str) -> Answer<Option<&'a str>> {
        self.optional(key, "a string", Value::as_str)
    }

    pub fn optional_number<T: TryFrom<u64>>(self, key: &str) -> Answer<Option<T>> {
        let read = |value: &Value| value.as_u64()?.try_into().ok();
        self.optional(key, "a whole number in range", read)
    }

    pub fn flag(self, key: &str) -> Answer<Option<bool>> {
        self.optional(key, "true or false", Value::as_bool)
    }

    pub fn list(self, key: &str) -> Answer<&'a [Value]> {
        let list = self.optional(key, "a list", Value::as_array)?;
        Ok(list.map_or(&[], Vec::as_slice))
    }

    pub fn text(self, key: &str) -> Answer<&'a str> {
        self.optional_text(key)?.ok_or_else(|| missing(key))
    }

    pub fn number<T: TryFrom<u64>>(self, key: &str) -> Answer<T> {
        self.optional_number(key)?.ok_or_else(|| missing(key))
    }

    pub fn part(self, key: &str) -> Self {
        Self(&self.0[key])
    }
}

fn missing(key: &str) -> Refusal {
    format!("`{key}` is missing").into()
}
