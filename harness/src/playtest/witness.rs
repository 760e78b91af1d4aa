//! A history that shows a fault, and the scenario that plays it again.

use qcvm_world::{Cvars, Result, World, text};

use super::opening::Opening;
use super::sighting::Sighting;
use crate::check::Finding;
use crate::input::{Cue, spell_command};
use crate::testing::blamed_function;

#[derive(Clone, Debug)]
pub(super) struct Witness {
    pub(super) sighting: Sighting,
    pub(super) map: String,
    pub(super) opening: Opening,
    pub(super) cues: Vec<Cue>,
    /// The tick that shows it.
    pub(super) tick: u64,
}

/// One distinct thing that went wrong.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Failure {
    /// What went wrong, and where.
    pub finding: Finding,
    /// The tick of the scenario in which it does.
    pub tick: u64,
    /// How many commands the scenario gives its players.
    pub input_lines: usize,
    /// A short name, of letters, digits, `-` and `_`. Two failures may share one.
    pub name: String,
    /// The text of a `.qct` file that fails until the fault is mended.
    pub scenario: String,
}

impl Witness {
    pub(super) fn failure(&self, base: &World) -> Result<Failure> {
        let finding = &self.sighting.finding;
        let function = blamed_function(finding).unwrap_or_default();
        let plain = |part: &str| -> String {
            let is_plain = |letter: &char| letter.is_ascii_alphanumeric() || "-_".contains(*letter);
            part.chars().filter(is_plain).take(40).collect()
        };
        let name = [&self.map, finding.rule.name(), function]
            .map(plain)
            .join("-");
        let name = name.trim_matches('-').to_owned();
        let mut lines = vec!["// Found by `qcvm playtest`:".to_owned()];
        lines.extend(
            finding
                .to_string()
                .lines()
                .map(|line| format!("// {}", line.replace(char::is_control, " "))),
        );
        lines.push(String::new());
        lines.extend(self.set_up(&self.opening.world(base)?));
        lines.push(format!("\ntest {name}"));
        lines.extend(self.steps().iter().map(|line| format!("    {line}")));
        Ok(Failure {
            finding: finding.clone(),
            tick: self.tick,
            input_lines: self.cues.len(),
            name,
            scenario: lines.join("\n") + "\n",
        })
    }

    fn set_up(&self, world: &World) -> Vec<String> {
        let (settings, cvars, usual) = (world.settings(), world.cvars(), Cvars::default());
        let mut lines = vec![
            format!("map {}", text::quoted(self.map.as_bytes())),
            format!("seed {}", settings.seed),
            format!("rate {}", settings.rate),
            format!("players {}", settings.players),
        ];
        for name in cvars.names() {
            let value = cvars.text(name.as_bytes());
            // The mode is always given, since a project's defaults may have another.
            if value != usual.text(name.as_bytes())
                || ["skill", "coop", "deathmatch"].contains(&name)
            {
                lines.push(format!(
                    "set {} {}",
                    text::name(name.as_bytes()),
                    text::quoted(value.unwrap_or_default())
                ));
            }
        }
        lines
    }

    fn steps(&self) -> Vec<String> {
        let (mut lines, mut played) = (Vec::new(), 0);
        for cue in &self.cues {
            if cue.tick - 1 > played {
                lines.push(format!("tick {}", cue.tick - 1 - played));
                played = cue.tick - 1;
            }
            lines.push(format!(
                "player {} {}",
                cue.player,
                spell_command(cue.command)
            ));
        }
        lines.push(format!("tick {}", self.tick - played));
        lines.push(self.sighting.expectation());
        lines
    }
}
