//! What is sent to the editor. The names are those of the protocol's schema.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

/// The body of a response, or why there is none.
pub type Answer<T = Body> = Result<T, Refusal>;

/// A message for the user. Any error can become one.
pub struct Refusal(pub String);

impl<T: ToString> From<T> for Refusal {
    fn from(problem: T) -> Self {
        Self(problem.to_string())
    }
}

#[derive(Serialize)]
pub struct Outgoing<'a> {
    pub seq: u64,
    #[serde(flatten)]
    pub content: Content<'a>,
}

#[derive(Serialize)]
#[serde(tag = "type", rename_all = "camelCase")]
pub enum Content<'a> {
    Response {
        request_seq: u64,
        command: &'a str,
        success: bool,
        #[serde(skip_serializing_if = "Option::is_none")]
        message: Option<String>,
        body: Body,
    },
    Event(Event),
}

#[derive(Serialize)]
#[serde(tag = "event", content = "body")]
#[serde(rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Event {
    Initialized,
    Output {
        category: &'static str,
        output: String,
    },
    Continued {
        thread_id: u32,
    },
    Stopped {
        reason: &'static str,
        thread_id: u32,
        all_threads_stopped: bool,
        hit_breakpoint_ids: Vec<usize>,
        #[serde(skip_serializing_if = "Option::is_none")]
        text: Option<String>,
    },
    Invalidated {
        areas: [&'static str; 1],
    },
    Exited {
        exit_code: u8,
    },
    Terminated,
}

#[derive(Serialize)]
#[serde(untagged, rename_all_fields = "camelCase")]
pub enum Body {
    Empty {},
    Capabilities(BTreeMap<&'static str, bool>),
    Threads {
        threads: [Thread; 1],
    },
    Breakpoints {
        breakpoints: Vec<Breakpoint>,
    },
    DataBreakpointInfo {
        data_id: Option<String>,
        description: String,
        access_types: [&'static str; 1],
    },
    Continue {
        all_threads_continued: bool,
    },
    StackTrace {
        stack_frames: Vec<StackFrame>,
        total_frames: usize,
    },
    Source {
        content: String,
    },
    ExceptionInfo {
        exception_id: &'static str,
        description: String,
        break_mode: &'static str,
        details: ExceptionDetails,
    },
    Scopes {
        scopes: Vec<Scope>,
    },
    Variables {
        variables: Vec<Variable>,
    },
    SetVariable {
        value: String,
        #[serde(flatten)]
        shape: Shape,
    },
    Evaluate {
        result: String,
        #[serde(flatten)]
        shape: Shape,
    },
    Completions {
        targets: Vec<CompletionItem>,
    },
}

#[derive(Serialize)]
pub struct Thread {
    pub id: u32,
    pub name: &'static str,
}

#[derive(Default, Serialize)]
pub struct Breakpoint {
    pub verified: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub id: Option<usize>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub line: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub message: Option<String>,
}

#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct StackFrame {
    pub id: usize,
    pub name: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source: Option<Source>,
    pub line: u32,
    pub column: usize,
    pub presentation_hint: &'static str,
}

#[derive(Default, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Source {
    pub name: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub path: Option<String>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub source_reference: Option<u32>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct ExceptionDetails {
    pub stack_trace: String,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Scope {
    pub name: &'static str,
    pub variables_reference: usize,
    pub expensive: bool,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Variable {
    pub name: String,
    pub value: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub evaluate_name: Option<String>,
    #[serde(flatten)]
    pub shape: Shape,
}

/// What goes with a value's text wherever one is sent: its type, and the handle of its parts.
#[derive(Default, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Shape {
    #[serde(rename = "type", skip_serializing_if = "Option::is_none")]
    pub kind: Option<String>,
    pub variables_reference: usize,
}

#[derive(Serialize)]
pub struct CompletionItem {
    pub label: String,
    pub start: usize,
    pub length: usize,
}
