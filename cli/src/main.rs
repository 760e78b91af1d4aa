//! The `qcvm` command: arguments in, results out. How a game works is the libraries' business.

mod commands;
mod display;
mod failure;
mod interrupt;
mod map_list;
mod narrator;
mod options;
mod outputs;
mod progress;
mod project;
mod threads;

use std::process::ExitCode;

use clap::{CommandFactory, FromArgMatches, Parser, Subcommand};

/// Runs QuakeC games with no renderer, bit for bit as QuakeSpasm's server does.
#[derive(Parser)]
#[command(
    name = "qcvm",
    version,
    after_help = "Example:\n  qcvm run id1/progs.dat --map e1m1 --ticks 1000"
)]
struct Arguments {
    #[command(subcommand)]
    command: Command,
}

#[derive(Subcommand)]
enum Command {
    Run(Box<commands::run::Arguments>),
    Call(commands::call::Arguments),
    #[command(flatten)]
    Debugging(commands::debugging::Command),
    #[command(flatten)]
    Testing(commands::testing::Command),
    #[command(flatten)]
    Formats(commands::formats::Command),
    Check(Box<commands::check::Arguments>),
    Playtest(Box<commands::playtest::Arguments>),
    Completions(commands::completions::Arguments),
}

fn main() -> ExitCode {
    execute().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

/// Every command and option, with no project's defaults yet.
fn command() -> clap::Command {
    project::with_own_options(Arguments::command())
}

fn execute() -> failure::Outcome {
    if let Err(cause) = interrupt::listen() {
        failure::complain(
            "note",
            format!("Ctrl-C may leave drafts of files behind: {cause}"),
        );
    }
    let matches = project::parse(command())?;
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match arguments.command {
        Command::Run(arguments) => commands::run::execute(&arguments),
        Command::Call(arguments) => commands::call::execute(&arguments),
        Command::Debugging(command) => command.execute(),
        Command::Testing(command) => command.execute(),
        Command::Formats(command) => command.execute(),
        Command::Check(arguments) => threads::in_parallel(|| commands::check::execute(&arguments)),
        Command::Playtest(arguments) => {
            threads::in_parallel(|| commands::playtest::execute(&arguments))
        }
        Command::Completions(arguments) => commands::completions::execute(&arguments, command()),
    }
}
