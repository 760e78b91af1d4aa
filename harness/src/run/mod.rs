//! What a run is, and how it is played.
//!
//! Flags, an input file's header, `launch.json` and `qcvm.toml` each fill a [`Description`], and
//! those merge key by key. Loading the result gives a [`Setup`], which a [`Runner`] plays.

mod audience;
mod compile;
mod description;
pub(crate) mod header;
mod input;
mod layer;
mod mode;
mod opening;
mod presence;
mod program;
mod project;
mod quoting;
mod replacements;
mod runner;
mod search_path;
mod setup;
mod shard;
mod sinks;
mod spelling;
mod summary;
mod trace;

pub use audience::Audience;
pub use compile::Compiler;
pub use description::{Description, Provenance};
pub(crate) use input::{
    COMMANDS, InputLine, MAX_INPUT_LINES, MAX_INPUT_MEBIBYTES, parse_command, scenario_line,
};
pub use input::{Input, Script, ScriptInput};
pub use layer::{Layer, comma_list, keep_higher};
pub(crate) use mode::{MODE_CVARS, Mode};
pub(crate) use opening::{changed_cvars, copy_cvars, scenario_lines, usual_world, with_settings};
pub(crate) use presence::Presence;
pub use project::{PROJECT_FILE, Project};
pub(crate) use quoting::{parse_text, unquote};
pub(crate) use runner::play_tick;
pub use runner::{MAX_TICKS, Played, Runner};
pub use search_path::{PROGRAM, find_program};
pub use setup::Setup;
pub(crate) use setup::{START_MAP, map_name, read_save};
pub use shard::Shard;
pub use sinks::{InputFile, TraceFile, input_text};
pub(crate) use spelling::{Float, Spelled, listed};
pub use summary::Summary;
pub use trace::Tracer;
pub(crate) use trace::{
    GLOBALS, Parts, event_line, is_traced_type, message_line, same_float, traced_fields,
};
