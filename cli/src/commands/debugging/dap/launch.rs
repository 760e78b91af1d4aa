//! A launch configuration. It is turned into a command line, so that both mean the same.

use std::path::PathBuf;

use clap::{Command, CommandFactory, FromArgMatches, Parser};
use qcvm_world::text;
use serde_json::Value;

use super::client::Client;
use super::inbox::Inbox;
use super::request::{Answer, Fields};
use super::running::Task;
use super::{Arguments, Debuggee};
use crate::options::{GameOptions, SourceOption};
use crate::project;

/// The attributes that stand for the option of the same name.
const OPTIONS: [&str; 12] = [
    "map",
    "basedir",
    "game",
    "source",
    "ent",
    "input",
    "rate",
    "seed",
    "players",
    "skill",
    "coop",
    "deathmatch",
];

#[derive(Parser)]
#[command(no_binary_name = true, disable_help_flag = true)]
struct CommandLine {
    game: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOption,
    #[command(flatten)]
    options: GameOptions,
}

fn word(key: &str, value: &Value) -> Answer<String> {
    match value {
        Value::String(text) => Ok(text.clone()),
        Value::Number(number) => Ok(number.to_string()),
        Value::Bool(truth) => Ok(u8::from(*truth).to_string()),
        _ => Err(format!("`{key}` must be a string or a number").into()),
    }
}

fn command_line(arguments: Fields<'_>, command: Command) -> Answer<CommandLine> {
    let mut words = Vec::new();
    for key in OPTIONS {
        let values = match &arguments.0[key] {
            Value::Null => &[],
            Value::Array(values) => values.as_slice(),
            value => std::slice::from_ref(value),
        };
        for value in values {
            words.push(format!("--{key}={}", word(key, value)?));
        }
    }
    let cvars = arguments.optional("cvars", "an object", Value::as_object)?;
    for (name, value) in cvars.into_iter().flatten() {
        words.push(format!("--set={name}={}", word(name, value)?));
    }
    for value in arguments.list("args")? {
        words.push(word("args", value)?);
    }
    if let Some(program) = arguments.optional_text("program")? {
        words.extend(["--".to_owned(), program.to_owned()]);
    }
    let matches = command.try_get_matches_from(words);
    matches
        .and_then(|matches| CommandLine::from_arg_matches(&matches))
        .map_err(|error| {
            let text = error.to_string();
            let problem = text.lines().next().unwrap_or_default();
            let problem = problem.trim_start_matches("error: ");
            format!("in the launch configuration: {problem}").into()
        })
}

impl Debuggee {
    pub fn launch(
        arguments: Fields<'_>,
        client: &mut Client,
        inbox: &Inbox,
        given: &Arguments,
    ) -> Answer<Self> {
        if let Some(folder) = arguments.optional_text("cwd")? {
            std::env::set_current_dir(folder)
                .map_err(|cause| format!("`cwd` {}: {cause}", text::name(folder.as_bytes())))?;
        }
        let command = match given.ignores_project {
            true => CommandLine::command(),
            false => project::with_debugger_defaults(CommandLine::command())?,
        };
        let line = command_line(arguments, command)?;
        let options = &line.options;
        let mut sources = options.sources(line.game);
        sources.source_directories = line.source.directories;
        project::compile_game(&mut sources, given.compiler.as_ref())?;
        let setup = sources.load()?;
        for note in &setup.notes {
            client.output("console", &format!("note: {note}"));
        }
        let mut session = options.session(&setup)?;
        session.set_interrupt(inbox.interrupt.clone());

        let only_runs = arguments.flag("noDebug")? == Some(true);
        let mut last_tick = arguments.optional_number("ticks")?;
        if only_runs {
            let settings = options.settings();
            let script = (options.script()?).unwrap_or_else(|| setup.default_script(&settings));
            last_tick = Some(options.run_length(last_tick, script.last_tick())?);
        }
        let stops_on_entry = arguments.flag("stopOnEntry")? == Some(true) && !only_runs;
        Ok(Self {
            session,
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
