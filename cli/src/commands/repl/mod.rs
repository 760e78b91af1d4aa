//! `qcvm repl`

mod answers;
pub mod screen;
pub mod terminal;

use std::io::{self, BufRead, IsTerminal, Read};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::testing::{Expectations, Scenario};
use qcvm_harness::{Audience, Description, Error, ReplCommand, Session, Setup};

use qcvm_harness::world::text;

use crate::failure::{Failure, Outcome};
use crate::flags::{Context, GAME_HELP, GameFlags, SourceFlags};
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
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// First plays a scenario's set-up, and the test that has this line up to and including it
    #[arg(long, value_name = "FILE:LINE", value_parser = parse_place)]
    scenario: Option<(PathBuf, usize)>,
    /// First carries out a command; repeat it for more
    #[arg(long = "execute", short = 'e', value_name = "COMMAND", value_hint = clap::ValueHint::CommandString)]
    commands: Vec<String>,
    /// Answers each line of input, each --execute and any --scenario with one line of JSON
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    game: GameFlags,
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let mut typed = Description {
        source: arguments.source.source,
        ..arguments.game.describe(arguments.progs)
    };
    let mut setup = context.load_and_note(typed.clone())?;
    let place = arguments.scenario.as_ref();
    let scenario = place
        .map(|(path, _)| read_scenario(path, &setup))
        .transpose()?;
    // The command in a failure names the map, which may be that of another test.
    if typed.map.is_empty()
        && let Some(map) = super::test::map_for_entities(scenario.as_slice(), &typed, &setup)?
    {
        typed.map = vec![map];
        setup = context.load(typed)?;
    }
    let is_driven = arguments.json || place.is_some() || !arguments.commands.is_empty();
    let mut session = match is_driven {
        true => Session::new(&setup)?,
        false => Session::demonstrating(&setup)?,
    };
    let mut expectations = Expectations::with_transcript(&session, &setup);
    let mut screen = Screen::piped(arguments.json);
    if let Some((scenario, (_, line))) = scenario.zip(place) {
        let played = scenario.replay(*line, &mut session, &mut expectations);
        let position = session.position(false);
        position
            .iter()
            .filter(|_| session.failure().is_none())
            .for_each(|line| screen.say(line));
        screen.conclude(&session, played.map(|_| None), None)?;
    }
    let mut failed = 0;
    for line in &arguments.commands {
        let outcome = match ReplCommand::parse(line)? {
            Some(command) => screen.execute(&mut session, &mut expectations, &command)?,
            None => Ok(None),
        };
        failed += usize::from(!screen.conclude(&session, outcome, None)?);
    }
    match io::stdin().is_terminal() && !arguments.json {
        true => terminal::converse(session, expectations),
        false => follow_pipe(session, expectations, screen, failed),
    }
}

fn parse_place(text: &str) -> Result<(PathBuf, usize), &'static str> {
    let place =
        (text.rsplit_once(':')).and_then(|(file, line)| Some((file.into(), line.parse().ok()?)));
    place.ok_or("expected FILE:LINE, such as tests/doors.qct:12")
}

/// The sample's own scenarios are not on disk.
fn read_scenario(path: &Path, setup: &Setup) -> Outcome<Scenario> {
    if setup.is_sample()
        && !path.exists()
        && let Some(scenario) = Scenario::samples()?
            .into_iter()
            .find(|known| known.path() == path)
    {
        return Ok(scenario);
    }
    Ok(Scenario::read(path)?)
}

/// `failed` counts the commands that have failed already.
fn follow_pipe(
    mut session: Session,
    mut expectations: Expectations,
    mut screen: Screen,
    mut failed: usize,
) -> Outcome {
    let (mut input, mut number) = (io::stdin().lock(), 0);
    'input: while let Some(lines) = read_lines(&mut input).map_err(unreadable)? {
        for line in lines.lines() {
            number += 1;
            let command = ReplCommand::parse(line);
            let is_last = matches!(&command, Ok(Some(command)) if command.is_quit());
            let outcome = match command {
                Ok(Some(command)) if !is_last => {
                    screen.execute(&mut session, &mut expectations, &command)?
                }
                other => other.map(|_| None),
            };
            failed += usize::from(!screen.conclude(&session, outcome, Some(number))?);
            if is_last {
                break 'input;
            }
        }
    }
    match failed {
        0 => Ok(()),
        _ => Err(Error::Unmet(format!("{failed} of the commands failed")).into()),
    }
}

/// One line, so that a program can wait for each answer; but UTF-16 must be read whole.
pub fn read_lines(input: &mut impl BufRead) -> io::Result<Option<String>> {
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

pub fn unreadable(cause: impl std::fmt::Display) -> Failure {
    Error::Usage(format!("cannot read standard input: {cause}")).into()
}
