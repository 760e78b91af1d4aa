//! Input files: what each player does, and in which tick.

use std::path::Path;

use qcvm_vm::Vec3;
use qcvm_world::{Command, Supply, World, text};

use super::quoting::{parse_text, spell_text};
use crate::disk::read_within;
use crate::disk::shown;
use crate::error::{Error, Result};

/// Each is about two hours of sixteen players who all turn in every tick.
pub(crate) const MAX_INPUT_MEBIBYTES: usize = 256;
pub(crate) const MAX_INPUT_LINES: usize = 8_000_000;
/// More than any command can rightly have.
const MAX_ARGUMENTS: usize = 5;

/// Each command of a player's with its arguments, as help shows them.
pub(crate) const COMMANDS: [(&str, &str); 11] = [
    ("look", "PITCH YAW [ROLL] | at X Y Z"),
    ("move", "FORWARD SIDE UP"),
    ("attack", "0|1"),
    ("jump", "0|1"),
    ("impulse", "N"),
    ("god", ""),
    ("teleport", "X Y Z"),
    ("give", "2..8 | shells|nails|rockets|cells|health|armor N"),
    ("join", ""),
    ("leave", ""),
    ("cmd", "TEXT"),
];

const SUPPLIES: [(&str, Supply); 6] = [
    ("shells", Supply::Shells),
    ("nails", Supply::Nails),
    ("rockets", Supply::Rockets),
    ("cells", Supply::Cells),
    ("health", Supply::Health),
    ("armor", Supply::Armor),
];

#[derive(Clone, Debug, PartialEq)]
pub(crate) struct InputLine {
    pub(crate) tick: u64,
    pub(crate) player: usize,
    pub(crate) command: Command,
}

/// Whoever has the players' controls.
pub trait Input {
    /// Adds the commands for the world's next tick, each with its player, counted from 1.
    fn next_commands(&mut self, world: &World, commands: &mut Vec<(usize, Command)>);
}

/// The lines of a [`Script`] that have yet to be played.
#[derive(Clone, Copy, Debug)]
pub struct ScriptInput<'a>(&'a [InputLine]);

impl Input for ScriptInput<'_> {
    /// Players join in tick 0, so commands for that tick take effect in tick 1.
    fn next_commands(&mut self, world: &World, commands: &mut Vec<(usize, Command)>) {
        let tick = world.current_tick() + 1;
        if self.0.first().is_some_and(|line| line.tick <= tick) {
            self.take_lines(tick, commands);
        }
    }
}

impl ScriptInput<'_> {
    /// Most ticks have no line, and then do not pay for this function's frame.
    #[inline(never)]
    fn take_lines(&mut self, tick: u64, commands: &mut Vec<(usize, Command)>) {
        let is_past = |line: &InputLine| line.tick.max(1) < tick;
        if self.0.first().is_some_and(is_past) {
            self.0 = &self.0[self.0.partition_point(is_past)..];
        }
        while let [line, later @ ..] = self.0
            && line.tick <= tick
        {
            commands.push((line.player, line.command.clone()));
            self.0 = later;
        }
    }
}

/// The players' commands for a whole run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// In tick order.
    pub(crate) lines: Vec<InputLine>,
}

impl Script {
    /// Reads an input file for a run with this many client slots. It may have up to 256 MiB.
    pub fn read(path: &Path, slots: usize) -> Result<Self> {
        Self::parse(
            &read_within(path, MAX_INPUT_MEBIBYTES)?,
            &shown(path),
            slots,
        )
    }

    /// Reads lines of `TICK PLAYER COMMAND ARGUMENTS`. `label` names the text in messages.
    pub fn parse(bytes: &[u8], label: &str, slots: usize) -> Result<Self> {
        let mut lines: Vec<InputLine> = Vec::new();
        for (index, line) in text::decode(bytes).lines().enumerate() {
            if !without_comment(line).trim().is_empty() {
                let previous = lines.last().map_or(0, |line| line.tick);
                let parsed = match lines.len() < MAX_INPUT_LINES {
                    true => parse_line(line, previous, slots),
                    false => Err(format!(
                        "this passes the limit of {MAX_INPUT_LINES} commands"
                    )),
                };
                lines.push(parsed.map_err(|problem| Error::Line {
                    file: label.to_owned(),
                    line: index + 1,
                    problem,
                })?);
            }
        }
        Ok(Self { lines })
    }

    /// The line of an input file, with its line feed, that reads back as exactly this command.
    pub fn line(tick: u64, player: usize, command: &Command) -> String {
        format!("{tick} {player} {}\n", spell_command(command))
    }

    /// All its lines, as an input file has them.
    pub(crate) fn text(&self) -> String {
        let line = |line: &InputLine| Self::line(line.tick, line.player, &line.command);
        self.lines.iter().map(line).collect()
    }

    /// The tick of the last command, if there is one.
    pub fn last_tick(&self) -> Option<u64> {
        self.lines.last().map(|line| line.tick)
    }

    /// The commands that take effect in a tick, each with its player.
    pub(crate) fn commands_of(&self, tick: u64) -> impl Iterator<Item = (usize, Command)> {
        let later = &self.lines[self.lines.partition_point(|line| line.tick.max(1) < tick)..];
        let own = later.iter().take_while(move |line| line.tick <= tick);
        own.map(|line| (line.player, line.command.clone()))
    }

    /// It as a source of input, for a world at any tick.
    pub fn input(&self) -> ScriptInput<'_> {
        ScriptInput(&self.lines)
    }
}

fn spelled(word: &str) -> String {
    text::name(word.chars().take(40).collect::<String>().as_bytes())
}

fn without_comment(line: &str) -> &str {
    let bytes = line.as_bytes();
    let starts_comment = |&at: &usize| matches!(bytes[at..], [b'#', ..] | [b'/', b'/', ..]);
    &line[..(0..line.len()).find(starts_comment).unwrap_or(line.len())]
}

/// The first word, and what follows it. A comment ends a word as a space does.
fn split_word(text: &str) -> (&str, &str) {
    let text = text.trim_start();
    let word = text.split(char::is_whitespace).next().unwrap_or_default();
    text.split_at(without_comment(word).len())
}

fn parse_line(
    line: &str,
    previous_tick: u64,
    slots: usize,
) -> std::result::Result<InputLine, String> {
    let (tick, rest) = split_word(line);
    let (player, rest) = split_word(rest);
    let (name, arguments) = split_word(rest);
    if name.is_empty() {
        return Err("expected `TICK PLAYER COMMAND ARGUMENTS`, such as `10 1 move 400 0 0`".into());
    }
    let tick: u64 = tick
        .parse()
        .map_err(|_| format!("the tick must be a whole number, not `{}`", spelled(tick)))?;
    let player: usize = player.parse().map_err(|_| {
        format!(
            "the player must be a whole number, not `{}`",
            spelled(player)
        )
    })?;
    if tick < previous_tick {
        return Err(format!(
            "tick {tick} comes after tick {previous_tick}; lines must be in tick order"
        ));
    }
    let command = match name.eq_ignore_ascii_case("console") {
        true => Command::Console(parse_text(arguments)?),
        false => parse_command(name, arguments)?,
    };
    (command.check_player(player, slots)).map_err(|error| error.to_string())?;
    Ok(InputLine {
        tick,
        player,
        command,
    })
}

/// The line that gives a command in a scenario.
pub(crate) fn scenario_line(player: usize, command: &Command) -> String {
    match player {
        0 => spell_command(command),
        _ => format!("player {player} {}", spell_command(command)),
    }
}

/// The reverse of [`parse_command`].
fn spell_command(command: &Command) -> String {
    match *command {
        Command::Look { pitch, yaw, roll } if roll.to_bits() == 0 => format!("look {pitch} {yaw}"),
        Command::Look { pitch, yaw, roll } => format!("look {pitch} {yaw} {roll}"),
        Command::Join => "join".into(),
        Command::Leave => "leave".into(),
        Command::Client(ref text) => format!("cmd {}", spell_text(text)),
        Command::Console(ref text) => format!("console {}", spell_text(text)),
        Command::Move { forward, side, up } => format!("move {forward} {side} {up}"),
        Command::Attack(held) => format!("attack {}", u8::from(held)),
        Command::Jump(held) => format!("jump {}", u8::from(held)),
        Command::Impulse(impulse) => format!("impulse {impulse}"),
        Command::God => "god".into(),
        Command::Teleport(Vec3 { x, y, z }) => format!("teleport {x} {y} {z}"),
        Command::LookAt(Vec3 { x, y, z }) => format!("look at {x} {y} {z}"),
        Command::GiveWeapon(key) => format!("give {key}"),
        Command::Give(supply, amount) => {
            let named = SUPPLIES.iter().find(|(_, known)| *known == supply);
            format!("give {} {amount}", named.map_or("", |(name, _)| name))
        }
    }
}

/// The engine reads only a supply's first letter, so `s` and `shells` are both in use.
fn parse_gift(arguments: &[&str]) -> Option<Command> {
    match arguments {
        [key] => (key.parse().ok())
            .filter(|key| (2..=8).contains(key))
            .map(Command::GiveWeapon),
        [word, amount] => {
            let word = word.to_ascii_lowercase();
            let (_, supply) = SUPPLIES.iter().find(|(name, _)| name.starts_with(&word))?;
            Some(Command::Give(*supply, amount.parse().ok()?))
        }
        _ => None,
    }
}

/// A player's command, or what is wrong with it. `rest` is all of the line after its name.
pub(crate) fn parse_command(name: &str, rest: &str) -> std::result::Result<Command, String> {
    let Some(&(name, usage)) = COMMANDS
        .iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(name))
    else {
        let names = COMMANDS.map(|(name, _)| name);
        let suggestion = text::suggestion(name, names);
        return Err(format!(
            "`{}` is not one of the commands {}{suggestion}",
            spelled(name),
            names.join(", ")
        ));
    };
    let expected = || format!("expected `{}`", format!("{name} {usage}").trim_end());
    let words = Vec::from_iter(without_comment(rest).split_whitespace().take(MAX_ARGUMENTS));
    let (name, arguments) = match (name, words.as_slice()) {
        ("cmd", _) => return parse_text(rest).map(Command::Client),
        ("give", arguments) => return parse_gift(arguments).ok_or_else(expected),
        ("look", [at, point @ ..]) if at.eq_ignore_ascii_case("at") => ("look at", point),
        other => other,
    };
    let number = |word: &&str| {
        let value = word.parse::<f32>().ok().filter(|value| value.is_finite());
        value.ok_or_else(|| format!("`{}` is not a number; {}", spelled(word), expected()))
    };
    let numbers = arguments
        .iter()
        .map(number)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(match (name, numbers.as_slice()) {
        ("look", &[pitch, yaw]) => Command::Look {
            pitch,
            yaw,
            roll: 0.0,
        },
        ("look", &[pitch, yaw, roll]) => Command::Look { pitch, yaw, roll },
        ("join", []) => Command::Join,
        ("leave", []) => Command::Leave,
        ("look at", &[x, y, z]) => Command::LookAt(Vec3::new(x, y, z)),
        ("move", &[forward, side, up]) => Command::Move { forward, side, up },
        ("attack", &[held @ (0.0 | 1.0)]) => Command::Attack(held != 0.0),
        ("jump", &[held @ (0.0 | 1.0)]) => Command::Jump(held != 0.0),
        ("impulse", &[impulse]) => Command::Impulse(impulse),
        ("god", []) => Command::God,
        ("teleport", &[x, y, z]) => Command::Teleport(Vec3::new(x, y, z)),
        _ => return Err(expected()),
    })
}
