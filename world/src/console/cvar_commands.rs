//! The console commands that change cvars.

use crate::number::{read_cvar, read_number};
use crate::world::World;

use super::MAX_NAMES;

impl World {
    /// Says whether the command is one of these.
    pub(super) fn run_cvar_command(&mut self, command: &[u8], arguments: &[&[u8]]) -> bool {
        let can_create =
            self.profile.rules.has_set_command || self.run.console.cursor.is_in_config();
        if !(can_create || self.profile.has_command(command)) {
            return false;
        } else if command == b"resetall" {
            let names = Vec::from_iter(self.run.cvars.names().map(str::to_owned));
            names
                .iter()
                .for_each(|name| self.reset_cvar(name.as_bytes()));
            return true;
        }
        let [name, arguments @ ..] = arguments else {
            return false;
        };
        let name = &self.run.cvar_meant(name);
        let value = self.run.cvars.value(name).unwrap_or_default();
        match (command, arguments) {
            (b"set" | b"seta", [text, ..])
                if can_create && self.run.cvars.names().count() < MAX_NAMES =>
            {
                if !self.assign_cvar(name, text) {
                    self.define_cvar(&String::from_utf8_lossy(name), text);
                }
            }
            (b"toggle", []) => _ = self.set_cvar(name, if value == 0.0 { b"1" } else { b"0" }),
            (b"inc", [] | [_]) => {
                let amount = arguments.first().map_or(1.0, |amount| read_cvar(amount));
                self.set_cvar(name, spelled(value + amount).as_bytes());
            }
            (b"cycle", [_, ..]) => self.cycle_cvar(name, arguments),
            (b"cycleback", [_, ..]) if self.profile.has_command(command) => {
                self.cycle_cvar(name, &Vec::from_iter(arguments.iter().rev().copied()));
            }
            (b"reset", []) => self.reset_cvar(name),
            _ => return false,
        }
        true
    }

    /// Gives a cvar the choice after the one that it has, or else the first.
    #[doc(alias = "Cvar_Cycle_f")]
    fn cycle_cvar(&mut self, name: &[u8], choices: &[&[u8]]) {
        let number = |choice: &[u8]| match self.profile.rules.cycles_by_number {
            true => read_number(choice).map(|number| number as f32),
            false => Some(read_cvar(choice)).filter(|&number| number != 0.0),
        };
        let cvars = &self.run.cvars;
        let now = choices.iter().position(|&choice| match number(choice) {
            None => Some(choice) == cvars.text(name),
            number => number == cvars.value(name),
        });
        self.set_cvar(
            name,
            choices[now.map_or(0, |now| (now + 1) % choices.len())],
        );
    }

    /// Sets a cvar, and says whether it exists. A user's config can set one that a game cannot.
    pub(super) fn assign_cvar(&mut self, name: &[u8], text: &[u8]) -> bool {
        match self.run.console.cursor.is_in_config() {
            true => self.change_cvar(name, text),
            false => self.set_cvar(name, text),
        }
    }

    #[doc(alias = "Cvar_Reset")]
    fn reset_cvar(&mut self, name: &[u8]) {
        let text = match (self.profile.cvar_default(name), self.game.autocvar(name)) {
            (Some(text), _) => Some(text.into()),
            (None, global) => global.and_then(|global| self.first_text(global).ok()),
        };
        if let Some(text) = text {
            self.set_cvar(name, &text);
        }
    }
}

#[doc(alias = "Cvar_SetValue")]
fn spelled(value: f32) -> String {
    let whole = qcvm_vm::truncate(value);
    if value == whole as f32 {
        return whole.to_string();
    }
    let text = format!("{value:.6}").to_ascii_lowercase();
    match text.trim_end_matches('0') {
        short if short.ends_with('.') => format!("{short}0"),
        short => short.to_owned(),
    }
}
