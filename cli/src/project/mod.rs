//! What a mod's folder adds to the command line: defaults from `qcvm.toml`, and compiling.
//!
//! Both work on clap's description of the commands, so a new command or option needs no code here.

mod compile;
mod defaults;
mod file;

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};

use clap::builder::{PathBufValueParser, TypedValueParser, ValueParser};
use clap::{Arg, ArgAction, ArgMatches, Command, ValueHint};
use qcvm_harness::Sources;

use crate::display::shown;
use crate::failure::Outcome;
use defaults::Defaults;

pub const FILE_NAME: &str = "qcvm.toml";

fn takes_path(argument: &Arg) -> bool {
    argument.get_value_parser().type_id() == ValueParser::path_buf().type_id()
}

pub fn with_own_options(command: Command) -> Command {
    let option = |name: &'static str| {
        Arg::new(name)
            .long(name)
            .global(true)
            .help_heading("Project options")
    };
    command.args([
        option("no-config")
            .action(ArgAction::SetTrue)
            .help("Ignores qcvm.toml"),
        option("compiler")
            .value_name("PROGRAM")
            .value_hint(ValueHint::CommandName)
            .value_parser(ValueParser::path_buf())
            .help("What compiles a progs.src [default: $QCVM_COMPILER, or fteqcc on PATH]"),
    ])
}

/// Parses the command line with the project's defaults, and compiles any `progs.src` on it.
pub fn parse(mut command: Command) -> Outcome<ArgMatches> {
    // Which arguments are required depends on the defaults, so this first look forgives errors.
    let glance = command.clone().ignore_errors(true).try_get_matches().ok();
    if let Some((name, given)) = glance.as_ref().and_then(ArgMatches::subcommand) {
        let is_set = |flag: &str| matches!(given.try_get_one(flag), Ok(Some(&true)));
        // `dap` reads the file at each launch, in the folder that the editor names.
        if !(matches!(name, "init" | "completions" | "dap")
            || is_set("no-config")
            || is_set("sample"))
            && let Some(defaults) = Defaults::find()?
        {
            command = defaults.apply(command)?;
        }
    }
    let matches = command.clone().get_matches();
    let Some((name, given)) = matches.subcommand() else {
        return Ok(matches);
    };
    let (mut built, mut games) = (BTreeMap::<PathBuf, PathBuf>::new(), Vec::new());
    for argument in command
        .find_subcommand(name)
        .into_iter()
        .flat_map(Command::get_arguments)
    {
        let id = argument.get_id();
        if !(takes_path(argument) && (argument.is_positional() || id == "progs")) {
            continue;
        }
        for path in given.get_many::<PathBuf>(id.as_str()).into_iter().flatten() {
            if is_source(path) {
                let output = compile::compile(path, given.get_one("compiler"))?;
                // Otherwise `diff` would compare the second build with itself.
                let is_output =
                    |other: &PathBuf| other.canonicalize().ok() == output.canonicalize().ok();
                if built
                    .iter()
                    .any(|(source, other)| source != path && is_output(other))
                {
                    let problem = format!(
                        "both sources compile to {}; give each its own first line",
                        shown(&output)
                    );
                    return Err(qcvm_harness::Error::Usage(problem).into());
                }
                built.insert(path.clone(), output);
                games.push(id.clone());
            }
        }
    }
    if built.is_empty() {
        return Ok(matches);
    }
    let substitute = |argument: Arg| {
        if games.contains(argument.get_id()) {
            let built = built.clone();
            argument.value_parser(
                PathBufValueParser::new()
                    .map(move |path| built.get(&path).cloned().unwrap_or(path)),
            )
        } else if argument.get_long() == Some("source") {
            let mut folders = argument.get_default_values().to_vec();
            folders.extend(
                built
                    .keys()
                    .map(|path| folder_of(path).as_os_str().to_owned().into()),
            );
            argument.default_values(folders)
        } else {
            argument
        }
    };
    Ok(command
        .mut_subcommand(name, |command| command.mut_args(substitute))
        .get_matches())
}

/// Gives the options of `command` the defaults that those of the same name have in `qcvm repl`.
pub fn with_debugger_defaults(command: Command) -> Outcome<Command> {
    let Some(defaults) = Defaults::find()? else {
        return Ok(command);
    };
    let whole = defaults.apply(crate::command())?;
    let models = whole
        .find_subcommand("repl")
        .into_iter()
        .flat_map(Command::get_arguments);
    let models: Vec<&Arg> = models
        .filter(|model| !model.get_default_values().is_empty())
        .collect();
    Ok(command.mut_args(|argument| {
        match models
            .iter()
            .find(|model| model.get_id() == argument.get_id())
        {
            Some(model) => argument.default_values(model.get_default_values().to_vec()),
            None => argument,
        }
    }))
}

/// Compiles the game, if it is a `progs.src`.
pub fn compile_game(sources: &mut Sources, compiler: Option<&PathBuf>) -> Outcome {
    if let Some(source) = sources.game.take_if(|path| is_source(path)) {
        sources.game = Some(compile::compile(&source, compiler)?);
        sources
            .source_directories
            .push(folder_of(&source).to_owned());
    }
    Ok(())
}

fn is_source(path: &Path) -> bool {
    (path.extension()).is_some_and(|extension| extension.eq_ignore_ascii_case("src"))
}

/// Whether a path, with its links followed, is under the folder of `qcvm.toml`, or with no such
/// file under the working folder.
pub fn holds(path: &Path) -> bool {
    let file = file::find().unwrap_or_default();
    let whole = folder_of(&file)
        .canonicalize()
        .ok()
        .zip(path.canonicalize().ok());
    whole.is_some_and(|(root, path)| path.starts_with(root))
}

pub fn folder_of(path: &Path) -> &Path {
    let parent = path
        .parent()
        .filter(|parent| !parent.as_os_str().is_empty());
    parent.unwrap_or(Path::new("."))
}
