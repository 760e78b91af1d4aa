//! The `qcvm` command: arguments in, results out. How a game works is the libraries' business.

mod commands;
mod failure;
mod map_list;
mod narrator;
mod options;
mod progress;
mod project;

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
    #[command(flatten)]
    Check(commands::check::Command),
    #[command(flatten)]
    Playtest(commands::playtest::Command),
}

fn main() -> ExitCode {
    execute().map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}

fn execute() -> failure::Outcome {
    let matches = project::parse(Arguments::command())?;
    let arguments = Arguments::from_arg_matches(&matches).unwrap_or_else(|error| error.exit());
    match arguments.command {
        Command::Run(arguments) => commands::run::execute(&arguments),
        Command::Call(arguments) => commands::call::execute(&arguments),
        Command::Debugging(command) => command.execute(),
        Command::Testing(command) => command.execute(),
        Command::Formats(command) => command.execute(),
        Command::Check(command) => command.execute(),
        Command::Playtest(command) => command.execute(),
    }
}
