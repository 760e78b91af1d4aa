//! `qcvm repl`

mod screen;
mod terminal;

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::PathBuf;

use clap::Args;
use qcvm_harness::{Command, Error, Session};
use qcvm_world::text;

use crate::failure::{Failure, Outcome};
use crate::options::{self, GameOptions, SourceOption};
use screen::Screen;

/// Far more than a command can be, and little enough that endless input cannot fill memory.
const LONGEST_INPUT: u64 = 1 << 24;

/// Debugs a game: stop anywhere, look at anything, and step forwards or backwards
///
/// With a GAME but no --map there is no level, and functions can be called on the bare program.
/// Type `help` for the commands. Piped commands get no prompt, and exit with 1 if any failed.
#[derive(Args)]
#[command(after_help = "Examples:\n  qcvm repl\n  qcvm repl id1/progs.dat --map e1m1")]
pub struct Arguments {
    /// A progs.dat, or a game folder that has one [default: the sample game]
    game: Option<PathBuf>,
    #[command(flatten)]
    source: SourceOption,
    #[command(flatten)]
    options: GameOptions,
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let mut sources = arguments.options.sources(arguments.game.clone());
    sources
        .source_directories
        .clone_from(&arguments.source.directories);
    let session = arguments.options.session(&options::load(&sources)?)?;
    match io::stdin().is_terminal() {
        true => terminal::converse(session),
        false => follow_pipe(session),
    }
}

fn follow_pipe(mut session: Session) -> Outcome {
    let mut screen = Screen::new(false);
    let (mut input, mut number, mut failed) = (io::stdin().lock(), 0, 0);
    'input: while let Some(lines) = read_lines(&mut input).map_err(unreadable)? {
        for line in lines.lines() {
            number += 1;
            let outcome = match Command::parse(line) {
                Ok(Some(command)) if command.is_quit() => break 'input,
                Ok(Some(command)) => screen.execute(&mut session, &command)?,
                other => other.map(drop),
            };
            if let Err(error) = outcome {
                screen.complain(&session, &error, Some(number))?;
                failed += 1;
            }
        }
    }
    match failed {
        0 => Ok(()),
        _ => Err(Error::Unmet(format!("{failed} of the commands failed")).into()),
    }
}

/// One line, so that a program can wait for each answer; but UTF-16 must be read whole.
fn read_lines(input: &mut impl BufRead) -> io::Result<Option<String>> {
    let (mut input, mut bytes) = (input.take(LONGEST_INPUT), Vec::new());
    input.read_until(b'\n', &mut bytes)?;
    if matches!(bytes[..], [0xff, 0xfe, ..] | [0xfe, 0xff, ..]) {
        input.read_to_end(&mut bytes)?;
    }
    if input.limit() == 0 {
        return Err(io::Error::other("it has a line of more than 16 MiB"));
    }
    Ok((!bytes.is_empty())
        .then(|| String::from_utf8_lossy(&text::from_editor(&bytes)).into_owned()))
}

fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Error::Usage(format!("cannot read standard input: {cause}")).into()
}
