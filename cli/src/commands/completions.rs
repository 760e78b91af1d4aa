//! `qcvm completions`

use std::io::{self, Write};

use clap::{Args, CommandFactory};
use clap_complete::Shell;

use crate::CommandLine;
use crate::failure::Outcome;

/// Prints a script that has a shell complete qcvm's commands and options
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm completions bash > ~/.local/share/bash-completion/completions/qcvm\n  qcvm completions powershell | Out-String | Invoke-Expression"
)]
pub struct Arguments {
    /// The shell that is to read it
    shell: Shell,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    // Made in memory, since the generator panics if it cannot write.
    let mut script = Vec::new();
    clap_complete::generate(
        arguments.shell,
        &mut CommandLine::command(),
        "qcvm",
        &mut script,
    );
    Ok(io::stdout().write_all(&script)?)
}
