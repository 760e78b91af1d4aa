//! `qcvm repl`

mod screen;
mod terminal;

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::testing::{Referee, Scenario};
use qcvm_harness::{Audience, Command, Error, Session, Setup};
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
    /// First plays a scenario's set-up, and the test that has this line up to and including it
    #[arg(long, value_name = "FILE:LINE", value_parser = parse_place)]
    scenario: Option<(PathBuf, usize)>,
    /// First carries out a command; repeat it for more
    #[arg(long = "execute", short = 'e', value_name = "COMMAND", value_hint = clap::ValueHint::CommandString)]
    commands: Vec<String>,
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
    let (options, setup) = (&arguments.options, options::load(&sources)?);
    let mut session = match arguments.scenario.is_some() || !arguments.commands.is_empty() {
        true => crate::commands::testing::quiet_session(options, &setup)?,
        false => options.session(&setup)?,
    };
    let mut referee = Referee::recording(&session, options.assignments(), options.input.as_deref());
    let mut screen = Screen::new(false);
    if let Some((path, line)) = &arguments.scenario {
        let played = read_scenario(path, &setup)?.replay(*line, &mut session, &mut referee);
        let position = session.position(false);
        position
            .iter()
            .filter(|_| session.failure().is_none())
            .for_each(|line| screen.say(line));
        if let Err(error) = played {
            screen.complain(&session, &error, None)?;
        }
    }
    for line in &arguments.commands {
        if let Some(command) = Command::parse(line)?
            && let Err(error) = screen.execute(&mut session, &mut referee, &command)?
        {
            screen.complain(&session, &error, None)?;
        }
    }
    match io::stdin().is_terminal() {
        true => terminal::converse(session, referee),
        false => follow_pipe(session, referee),
    }
}

fn parse_place(text: &str) -> Result<(PathBuf, usize), &'static str> {
    let place =
        (text.rsplit_once(':')).and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    place.ok_or("expected FILE:LINE, such as tests/doors.qct:12")
}

/// The sample's own scenarios are not on disk.
fn read_scenario(path: &Path, setup: &Setup) -> Outcome<Scenario> {
    if setup.is_sample
        && !path.exists()
        && let Some(scenario) = Scenario::samples()?
            .into_iter()
            .find(|known| known.path() == path)
    {
        return Ok(scenario);
    }
    Ok(Scenario::read(path)?)
}

fn follow_pipe(mut session: Session, mut referee: Referee) -> Outcome {
    let mut screen = Screen::new(false);
    let (mut input, mut number, mut failed) = (io::stdin().lock(), 0, 0);
    'input: while let Some(lines) = read_lines(&mut input).map_err(unreadable)? {
        for line in lines.lines() {
            number += 1;
            let outcome = match Command::parse(line) {
                Ok(Some(command)) if command.is_quit() => break 'input,
                Ok(Some(command)) => screen.execute(&mut session, &mut referee, &command)?,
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
    Ok((!bytes.is_empty()).then(|| text::decode(&bytes)))
}

fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Error::Usage(format!("cannot read standard input: {cause}")).into()
}
