//! The `qcvm` command: flags in, text out. How a run is put together is the libraries' business.

mod commands;
mod dap;
mod failure;
mod flags;
mod installs;
mod interrupt;
mod render;
mod threads;
mod watch;

use std::process::ExitCode;

use clap::Parser;

use commands::Command;
use flags::ProjectFlags;

/// Runs QuakeC games with no renderer, bit for bit as QuakeSpasm's server does.
#[derive(Parser)]
#[command(
    name = "qcvm",
    version,
    after_help = "Example:\n  qcvm run id1/progs.dat --map e1m1 --ticks 1000"
)]
struct CommandLine {
    #[command(subcommand)]
    command: Command,
    #[command(flatten)]
    project: ProjectFlags,
}

fn main() -> ExitCode {
    if let Err(cause) = interrupt::listen() {
        let note = format!("Ctrl-C may leave drafts of files behind: {cause}");
        failure::complain("note", note);
    }
    let CommandLine { command, project } = CommandLine::parse();
    threads::with_full_stack(|| command.execute(&project))
        .map_or_else(failure::Failure::report, |()| ExitCode::SUCCESS)
}
