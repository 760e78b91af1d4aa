//! A game from its start, and the scenario that plays it again.

use std::collections::BTreeSet;

use qcvm_world::{Event, Result, Warning, World, text};

use super::occurrence::Occurrence;
use super::opening::Opening;
use crate::run::{InputLine, Presence, Runner, Script, scenario_line, scenario_lines};

/// All that it takes to play a game again up to a tick.
#[derive(Clone, Debug)]
pub(super) struct History {
    pub(super) map: String,
    pub(super) opening: Opening,
    pub(super) lines: Vec<InputLine>,
    pub(super) tick: u64,
}

/// A history whose last tick shows something.
#[derive(Clone, Debug)]
pub(super) struct Reproduction {
    pub(super) occurrence: Occurrence,
    pub(super) history: History,
}

/// A `.qct` file with one test.
#[derive(Clone, Debug, PartialEq)]
pub struct WrittenScenario {
    /// A short name, of letters, digits, `-` and `_`. Two scenarios may share one.
    pub name: String,
    /// The file's text.
    pub text: String,
    /// It has a `snapshot` line, so it passes only once it has been blessed.
    pub takes_snapshot: bool,
}

impl History {
    /// Its name is the map's and these parts. The test ends with the `closing` lines.
    pub(super) fn scenario(
        &self,
        base: &World,
        parts: &[&str],
        comment: &str,
        closing: &[String],
    ) -> Result<WrittenScenario> {
        let plain = |part: &&str| -> String {
            let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || "-_".contains(*letter);
            part.chars().filter(is_plain).take(40).collect()
        };
        let name = Vec::from_iter([self.map.as_str()].iter().chain(parts).map(plain)).join("-");
        let name = name.trim_matches('-').to_owned();
        let comment = comment
            .lines()
            .map(|line| line.replace(char::is_control, " "));
        let mut lines = Vec::from_iter(comment.map(|line| format!("// {line}")));
        lines.push(String::new());
        let world = self.opening.world(base)?;
        lines.extend(scenario_lines(&world, &self.map)?);
        lines.push(format!("\ntest {name}"));
        lines.extend(
            self.steps(Presence::of(&world))
                .iter()
                .chain(closing)
                .map(|line| format!("    {line}")),
        );
        Ok(WrittenScenario {
            name,
            text: lines.join("\n") + "\n",
            takes_snapshot: closing.iter().any(|line| line.starts_with("snapshot ")),
        })
    }

    /// An `objerror` fails a test that does not expect it, so one that is to pass on this game
    /// ends with these lines.
    pub(super) fn expected_errors(&self, base: &World) -> Result<BTreeSet<String>> {
        let (mut lines, script) = (BTreeSet::new(), self.script());
        let mut input = script.input();
        let runner = Runner::new(&self.map, self.tick).input(&mut input);
        // A failure that ends the game is for the closing lines to expect.
        _ = runner.run_until(&mut self.opening.world(base)?, |world, played| {
            for event in played.events.iter().filter(|_| world.current_tick() > 0) {
                if let Event::Warning(Warning::ObjectError { text, .. }) = event {
                    lines.insert(format!("expect error {}", text::quoted(text)));
                }
            }
            false
        });
        Ok(lines)
    }

    pub(super) fn script(&self) -> Script {
        Script {
            lines: self.lines.clone(),
        }
    }

    fn steps(&self, mut presence: Presence) -> Vec<String> {
        let (mut lines, mut played) = (Vec::new(), 0);
        let mut play_to = |tick: u64| {
            let count = tick - std::mem::replace(&mut played, tick);
            (count > 0).then(|| format!("tick {count}"))
        };
        let played_lines = self.lines.iter().take_while(|line| line.tick <= self.tick);
        // A scenario refuses a command that the world would ignore.
        for line in played_lines.filter(|line| presence.follow(line.player, &line.command)) {
            lines.extend(play_to(line.tick - 1));
            lines.push(scenario_line(line.player, &line.command));
        }
        lines.extend(play_to(self.tick));
        lines
    }
}
