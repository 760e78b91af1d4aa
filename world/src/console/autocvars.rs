//! Globals named `autocvar_NAME`, which hold the value of the cvar `NAME`.

use qcvm_vm::{Definition, Global, StringId, Type};

use super::MAX_NAMES;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::game::Game;
use crate::text;
use crate::world::World;

const PREFIX: &str = "autocvar_";

impl Game {
    /// The global that follows a cvar, if the engine has autocvars and the program has that one.
    pub fn autocvar(&self, name: &[u8]) -> Option<&Definition> {
        let find = || self.program.find_global([PREFIX.as_bytes(), name].concat());
        self.profile().rules.has_autocvars.then(find)?
    }
}

impl World {
    /// Whether the user has left the engine's extensions on.
    pub(crate) fn has_extensions(&self) -> bool {
        self.run.cvars.value(b"pr_checkextension") != Some(0.0)
    }

    /// Makes each autocvar's cvar unless it exists, and gives the global the cvar's value.
    #[doc(alias = "PR_EnableExtensions")]
    pub(crate) fn bind_autocvars(&mut self) -> Result {
        if !(self.profile.rules.has_autocvars && self.has_extensions()) {
            return Ok(());
        }
        self.run.cvars.are_followed = true;
        let program = self.game.program.clone();
        for global in program.globals() {
            let Some(name) = global.name.strip_prefix(PREFIX) else {
                continue;
            };
            self.spend(self.run.cvars.steps())?;
            if self.run.cvars.text(name.as_bytes()).is_none() {
                if self.profile.has_command(name.as_bytes()) {
                    continue;
                } else if self.run.cvars.names().count() >= MAX_NAMES {
                    return Err(Error::refused(format!(
                        "cannot make the cvar of `{PREFIX}{name}`: there are {MAX_NAMES} already"
                    )));
                }
                self.run.cvars.declare(name);
                self.run
                    .cvars
                    .set(name.as_bytes(), &self.first_text(global)?);
            }
            self.update_autocvar(name.as_bytes());
        }
        Ok(())
    }

    /// What the cvar of an autocvar starts as. A float loses all but six decimal places in it.
    pub(super) fn first_text(&self, global: &Definition) -> Result<Vec<u8>> {
        let words = &self.game.program.initial_globals()[global.offset as usize..];
        self.saved_text(global, &words[..global.kind.words()])
    }

    /// Called when a cvar has been set. With no level there has been no chance to bind them.
    #[doc(alias = "PR_AutoCvarChanged")]
    pub(super) fn update_autocvar(&mut self, name: &[u8]) {
        let game = self.game.clone();
        let is_followed = self.run.cvars.are_followed || !self.has_level();
        if let Some(global) = game.autocvar(name).filter(|_| is_followed) {
            let value = self.run.cvars.text(name).unwrap_or_default().to_vec();
            if let Err(error) = self.set_autocvar(global, &value) {
                let name = text::name(name);
                self.warn(|_| {
                    Warning::Other(format!("the cvar `{name}` was passed over: {error}"))
                });
            }
        }
    }

    fn set_autocvar(&mut self, global: &Definition, value: &[u8]) -> Result {
        if global.kind != Type::String {
            return self.set_global_from_text(global, value);
        }
        let (place, vm) = (Global::<StringId>::at(global.offset), &mut self.level.vm);
        let old = vm.get(place);
        vm.strings_mut().release(old);
        let new = vm.strings_mut().allocate(value)?;
        vm.set(place, new);
        Ok(())
    }
}
