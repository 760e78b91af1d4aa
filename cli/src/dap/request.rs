//! What the editor sends, as far as qcvm reads it. The names are those of the protocol's schema.

use serde::Deserialize;
use serde_json::Value;

use super::response::{Answer, Source};

#[derive(Deserialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum ProtocolMessage {
    Request(Request),
}

#[derive(Deserialize)]
pub struct Request {
    pub seq: u64,
    pub command: String,
    /// Read only when the request is answered, so that wrong arguments still get a response.
    arguments: Option<Value>,
}

impl Request {
    pub fn arguments<T: serde::de::DeserializeOwned>(&self) -> Answer<T> {
        let none = Value::Object(Default::default());
        Ok(serde_path_to_error::deserialize(
            self.arguments.as_ref().unwrap_or(&none),
        )?)
    }

    /// Whether it must not wait for the game to stop by itself.
    pub fn is_urgent(&self) -> bool {
        matches!(&*self.command, "pause" | "terminate" | "disconnect")
    }
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct InitializeArguments {
    pub path_format: Option<String>,
    pub lines_start_at1: Option<bool>,
    pub columns_start_at1: Option<bool>,
    pub supports_invalidated_event: Option<bool>,
}

/// The arguments of each request that replaces a group of breakpoints.
#[derive(Deserialize)]
pub struct BreakpointsArguments<Place> {
    /// Only line breakpoints have one.
    pub source: Option<Source>,
    pub breakpoints: Option<Vec<WantedBreakpoint<Place>>>,
}

#[derive(Deserialize)]
pub struct WantedBreakpoint<Place> {
    #[serde(flatten)]
    pub place: Place,
    pub condition: Option<String>,
}

#[derive(Deserialize)]
pub struct SourceBreakpoint {
    pub line: u32,
}

#[derive(Deserialize)]
pub struct FunctionBreakpoint {
    pub name: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataBreakpoint {
    pub data_id: String,
    pub access_type: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DataBreakpointInfoArguments {
    pub name: String,
    pub variables_reference: Option<usize>,
    pub frame_id: Option<usize>,
}

#[derive(Deserialize)]
pub struct StepArguments {
    pub granularity: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct StackTraceArguments {
    pub start_frame: Option<usize>,
    pub levels: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SourceArguments {
    pub source: Option<Source>,
    pub source_reference: Option<u32>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ScopesArguments {
    pub frame_id: Option<usize>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct VariablesArguments {
    pub variables_reference: usize,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct SetVariableArguments {
    pub variables_reference: usize,
    pub name: String,
    pub value: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct EvaluateArguments {
    pub expression: String,
    pub frame_id: Option<usize>,
    pub context: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CompletionsArguments {
    pub text: String,
    pub line: Option<u32>,
    pub column: usize,
    pub frame_id: Option<usize>,
}
