//! Input files: what each player does, and in which tick.

use std::path::Path;

use qcvm_vm::Vec3;
use qcvm_world::{Command, World, text};

use crate::error::{Error, Result, shown};
use crate::reading::read_within;

/// Three hours of a player who turns and moves anew in every tick.
pub(crate) const MOST_INPUT_MEBIBYTES: usize = 32;
/// More than any line can rightly have.
const MOST_WORDS: usize = 8;

/// Each command with its arguments, as help shows them.
pub(crate) const COMMANDS: [(&str, &str); 7] = [
    ("look", "PITCH YAW"),
    ("move", "FORWARD SIDE UP"),
    ("attack", "0|1"),
    ("jump", "0|1"),
    ("impulse", "N"),
    ("god", ""),
    ("teleport", "X Y Z"),
];

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Cue {
    pub(crate) tick: u64,
    pub(crate) player: usize,
    pub(crate) command: Command,
}

/// The players' commands for a whole run.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Script {
    /// In tick order.
    pub(crate) cues: Vec<Cue>,
}

impl Script {
    /// Reads an input file for a run with this many players. It may have up to 32 MiB.
    pub fn read(path: &Path, players: usize) -> Result<Self> {
        Self::parse(
            &read_within(path, MOST_INPUT_MEBIBYTES)?,
            &shown(path),
            players,
        )
    }

    /// Reads lines of `TICK PLAYER COMMAND ARGUMENTS`. `label` names the text in messages.
    pub fn parse(bytes: &[u8], label: &str, players: usize) -> Result<Self> {
        let mut cues: Vec<Cue> = Vec::new();
        for (index, line) in text::decode(bytes).lines().enumerate() {
            let line = line
                .split("//")
                .next()
                .and_then(|line| line.split('#').next())
                .unwrap_or_default();
            let words: Vec<&str> = line.split_whitespace().take(MOST_WORDS).collect();
            if !words.is_empty() {
                let previous = cues.last().map_or(0, |cue| cue.tick);
                cues.push(
                    parse_cue(&words, previous, players).map_err(|problem| Error::Line {
                        file: label.to_owned(),
                        line: index + 1,
                        problem,
                    })?,
                );
            }
        }
        Ok(Self { cues })
    }

    /// The line of an input file, with its line feed, that reads back as exactly this command.
    pub fn line(tick: u64, player: usize, command: Command) -> String {
        format!("{tick} {player} {}\n", spell_command(command))
    }

    /// The tick of the last command, if there is one.
    pub fn last_tick(&self) -> Option<u64> {
        self.cues.last().map(|cue| cue.tick)
    }

    /// The first tick after this one for which [`Self::feed`] has a command, if there is one.
    pub fn next_tick_after(&self, tick: u64) -> Option<u64> {
        let first = self.cues.partition_point(|cue| cue.tick.max(1) <= tick);
        self.cues.get(first).map(|cue| cue.tick.max(1))
    }

    /// Gives a world the commands for its next tick. Players join in tick 0, so commands for that
    /// tick take effect in tick 1.
    #[inline]
    pub fn feed(&self, world: &mut World) -> Result {
        Ok(self.queue(world)?)
    }

    #[inline]
    pub(crate) fn queue(&self, world: &mut World) -> qcvm_world::Result {
        let tick = world.current_tick() + 1;
        let first = self.cues.partition_point(|cue| cue.tick.max(1) < tick);
        for cue in self.cues[first..].iter().take_while(|cue| cue.tick <= tick) {
            world.command(cue.player, cue.command)?;
        }
        Ok(())
    }
}

fn spelled(word: &str) -> String {
    text::name(word.chars().take(40).collect::<String>().as_bytes())
}

fn parse_cue(
    words: &[&str],
    previous_tick: u64,
    players: usize,
) -> std::result::Result<Cue, String> {
    let [tick, player, name, arguments @ ..] = words else {
        return Err("expected `TICK PLAYER COMMAND ARGUMENTS`, such as `10 1 move 400 0 0`".into());
    };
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
    if !(1..=players).contains(&player) {
        return Err(format!(
            "there is no player {player}: they count from 1, and the run has {players} (see --players)"
        ));
    }
    Ok(Cue {
        tick,
        player,
        command: parse_command(name, arguments)?,
    })
}

/// The reverse of [`parse_command`].
pub(crate) fn spell_command(command: Command) -> String {
    match command {
        Command::Look { pitch, yaw } => format!("look {pitch} {yaw}"),
        Command::Move { forward, side, up } => format!("move {forward} {side} {up}"),
        Command::Attack(held) => format!("attack {}", u8::from(held)),
        Command::Jump(held) => format!("jump {}", u8::from(held)),
        Command::Impulse(impulse) => format!("impulse {impulse}"),
        Command::God => "god".into(),
        Command::Teleport(Vec3 { x, y, z }) => format!("teleport {x} {y} {z}"),
    }
}

/// A player's command, or what is wrong with it.
pub(crate) fn parse_command(
    name: &str,
    arguments: &[&str],
) -> std::result::Result<Command, String> {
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
    let number = |word: &&str| {
        let value = word.parse::<f32>().ok().filter(|value| value.is_finite());
        value.ok_or_else(|| format!("`{}` is not a number; {}", spelled(word), expected()))
    };
    let numbers = arguments
        .iter()
        .map(number)
        .collect::<std::result::Result<Vec<_>, _>>()?;
    Ok(match (name, numbers.as_slice()) {
        ("look", &[pitch, yaw]) => Command::Look { pitch, yaw },
        ("move", &[forward, side, up]) => Command::Move { forward, side, up },
        ("attack", &[held @ (0.0 | 1.0)]) => Command::Attack(held != 0.0),
        ("jump", &[held @ (0.0 | 1.0)]) => Command::Jump(held != 0.0),
        ("impulse", &[impulse]) => Command::Impulse(impulse),
        ("god", []) => Command::God,
        ("teleport", &[x, y, z]) => Command::Teleport(Vec3::new(x, y, z)),
        _ => return Err(expected()),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_next_tick_with_a_command_counts_tick_0_as_tick_1() {
        let script =
            Script::parse(b"0 1 god\n5 1 jump 1\n5 1 attack 1\n9 1 jump 0", "", 1).unwrap();
        let next = [0, 1, 4, 5, 9].map(|tick| script.next_tick_after(tick));
        assert_eq!(next, [Some(1), Some(5), Some(5), Some(9), None]);
    }
}
