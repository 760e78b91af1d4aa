//! A history that shows a fault, and the scenario that plays it again.

use qcvm_world::{Result, World};

use super::occurrence::Occurrence;
use super::opening::Opening;
use crate::check::Finding;
use crate::run::{InputLine, scenario_lines, spell_command};

#[derive(Clone, Debug)]
pub(super) struct Reproduction {
    pub(super) occurrence: Occurrence,
    pub(super) map: String,
    pub(super) opening: Opening,
    pub(super) lines: Vec<InputLine>,
    /// The tick that shows it.
    pub(super) tick: u64,
}

/// One distinct thing that went wrong.
#[derive(Clone, Debug, PartialEq)]
pub struct FoundFault {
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

impl Reproduction {
    pub(super) fn failure(&self, base: &World) -> Result<FoundFault> {
        let finding = &self.occurrence.finding;
        let function = finding.function().unwrap_or_default();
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
        lines.extend(scenario_lines(&self.opening.world(base)?, &self.map)?);
        lines.push(format!("\ntest {name}"));
        lines.extend(self.steps().iter().map(|line| format!("    {line}")));
        Ok(FoundFault {
            finding: finding.clone(),
            tick: self.tick,
            input_lines: self.lines.len(),
            name,
            scenario: lines.join("\n") + "\n",
        })
    }

    fn steps(&self) -> Vec<String> {
        let (mut lines, mut played) = (Vec::new(), 0);
        for line in &self.lines {
            if line.tick - 1 > played {
                lines.push(format!("tick {}", line.tick - 1 - played));
                played = line.tick - 1;
            }
            lines.push(format!(
                "player {} {}",
                line.player,
                spell_command(line.command)
            ));
        }
        lines.push(format!("tick {}", self.tick - played));
        lines.push(self.occurrence.expectation());
        lines
    }
}
