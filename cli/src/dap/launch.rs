//! A launch configuration, which is one more layer of a description.

use std::path::PathBuf;

use clap::Parser;
use qcvm_harness::run::Layer;
use qcvm_harness::testing::Expectations;
use qcvm_harness::world::text;
use qcvm_harness::{Description, Session};
use serde::Deserialize;
use serde_json::{Map, Value};

use super::Debuggee;
use super::client::Client;
use super::inbox::Inbox;
use super::response::Answer;
use super::running::Task;
use crate::commands::serve;
use crate::flags::{Context, GameFlags, ProjectFlags, SourceFlags};

/// The attributes that are not keys of a description.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Launch {
    cwd: Option<PathBuf>,
    args: Vec<String>,
    #[serde(rename = "nodebug")]
    only_runs: bool,
    #[serde(rename = "stoponentry")]
    stops_on_entry: bool,
    /// Whether real clients play the game. No attribute lets them in from another machine.
    serve: bool,
    port: Option<u16>,
    protocol: Option<u16>,
}

/// What `args` may hold.
#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct LaunchFlags {
    progs: Option<PathBuf>,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    game: GameFlags,
}

/// Editors add attributes of their own, which are passed over.
fn read(arguments: &Map<String, Value>) -> Result<(Launch, Description), String> {
    let known = [Layer::keys_of::<Launch>(), Layer::keys_of::<Description>()].concat();
    let mut layer = Layer::default();
    for (attribute, value) in arguments {
        let key = match attribute.as_str() {
            "program" => "progs",
            "cvars" => "set",
            other => other,
        };
        if known.iter().any(|known| known.eq_ignore_ascii_case(key)) {
            let as_written = |problem: String| problem.replacen(key, attribute, 1);
            layer.insert(key, value).map_err(as_written)?;
        }
    }
    let launch: Launch = layer.read()?;
    let flags = LaunchFlags::try_parse_from(&launch.args).map_err(|error| {
        let text = error.to_string();
        let problem = text.lines().next().unwrap_or_default();
        problem.trim_start_matches("error: ").to_owned()
    })?;
    let from_flags = Description {
        source: flags.source.source,
        ..flags.game.describe(flags.progs)
    };
    let attributes: Description = layer.read()?;
    let ticks = attributes.ticks;
    Ok((
        launch,
        Description {
            ticks,
            ..from_flags.over(attributes)
        },
    ))
}

impl Debuggee {
    pub fn launch(
        arguments: Map<String, Value>,
        client: &mut Client,
        inbox: &Inbox,
        given: &ProjectFlags,
    ) -> Answer<Self> {
        let (launch, typed) = read(&arguments)
            .map_err(|problem| format!("in the launch configuration: {problem}"))?;
        if let Some(folder) = &launch.cwd {
            let name = text::name(folder.as_os_str().as_encoded_bytes());
            std::env::set_current_dir(folder).map_err(|cause| format!("`cwd` {name}: {cause}"))?;
        }
        let (only_runs, mut last_tick) = (launch.only_runs, typed.ticks);
        let context = given.context(if launch.serve { "serve" } else { "repl" })?;
        let defaults = match launch.serve {
            true => serve::defaults(&typed, &context)?,
            false => context.defaults()?,
        };
        let setup = typed.load_over(defaults)?;
        client.output("console", &format!("Using {}.", Context::in_use(&setup)));
        for note in setup.notes() {
            client.output("console", &format!("note: {note}"));
        }
        let (mut session, server) = if launch.serve {
            let options = context.options(serve::Options::of(launch.port, launch.protocol))?;
            let (session, server) = serve::start(&setup, options.settings()?)?;
            client.output("console", &server.directions().join("\n"));
            (session, Some(server))
        } else {
            (Session::demonstrating(&setup)?, None)
        };
        session.set_interrupt(inbox.interrupt.clone());
        if only_runs && !launch.serve {
            last_tick = Some(setup.ticks(setup.script())?);
        }
        let stops_on_entry = launch.stops_on_entry && !only_runs;
        Ok(Self {
            expectations: Expectations::with_history(&session),
            session,
            server,
            inbox: inbox.clone(),
            breakpoints: Default::default(),
            handles: Default::default(),
            task: None,
            first_task: Some(match stops_on_entry {
                true => Task::Enter,
                false => Task::Continue,
            }),
            last_tick,
            only_runs,
        })
    }
}
