//! Giving a program its engine, and making its first world.

use std::collections::BTreeMap;
use std::sync::Arc;

use qcvm_builtins::{Configuration, Engine, EngineRule};
use qcvm_vm::Program;
use qcvm_world::{Assets, Cvars, Event, EventKinds, Game, World, text};

use crate::disk::{read_within, shown};
use crate::error::{Error, Result};
use crate::run::description::Description;

const MAX_CONFIG_MEBIBYTES: usize = 16;

impl Description {
    /// `borrowed` is another engine, and the rules in which the game follows that one.
    pub(super) fn bind(
        &self,
        program: Program,
        assets: Assets,
        borrowed: (Engine, &[&EngineRule]),
    ) -> Result<(Engine, Game)> {
        let engine = self.engine.unwrap_or_else(|| usual_engine(&program));
        if let Some(refusal) = engine.profile().program_refusal(&program) {
            let runs_it = |other: &&Engine| other.profile().program_refusal(&program).is_none();
            let other = Engine::ALL.iter().find(runs_it);
            let advice = other.map(|other| format!(", or use --engine {other}"));
            return Err(Error::Usage(refusal + &advice.unwrap_or_default()));
        }
        let mut configuration = Configuration::new(engine);
        configuration.hidden.clone_from(&self.without);
        let rebound = (self.builtin.iter()).try_for_each(|binding| configuration.rebind(binding));
        let game = rebound
            .and_then(|()| configuration.build_with_rules(program, assets, borrowed.0, borrowed.1));
        Ok((
            engine,
            game.map_err(|error| Error::Usage(error.to_string()))?,
        ))
    }

    /// A world with the configs run and the cvars set.
    pub(super) fn first_world(&self, game: Game, notes: &mut Vec<String>) -> Result<World> {
        let mut world = World::new(Arc::new(game), self.settings())?;
        set_cvars(&mut world, &self.provenance.cvars_first, notes)?;
        for path in &self.exec {
            let name = path.to_string_lossy();
            let in_game = (!path.exists()).then(|| world.game().files().read(&name));
            let contents = match in_game.transpose()?.flatten() {
                Some((contents, _)) => contents,
                None => read_within(self.check_file(path, &[])?, MAX_CONFIG_MEBIBYTES)?,
            };
            world.keep_events(EventKinds::STORY);
            world.run_config(&contents)?;
            notes.extend(world.take_events().into_iter().filter_map(|event| {
                let said = match event {
                    Event::Warning(warning) => warning.to_string(),
                    Event::Console(line) => text::readable(&line),
                    _ => return None,
                };
                Some(format!("{}: {}", shown(path), said.trim_end()))
            }));
            world.keep_events(EventKinds::empty());
        }
        set_cvars(&mut world, &self.cvars(), notes)?;
        Ok(world)
    }
}

/// The default, unless only the extended engine can run the program.
pub(super) fn usual_engine(program: &Program) -> Engine {
    match Engine::default().profile().program_refusal(program) {
        Some(_) => Engine::Extended,
        None => Engine::default(),
    }
}

fn set_cvars(
    world: &mut World,
    cvars: &BTreeMap<String, String>,
    notes: &mut Vec<String>,
) -> Result {
    for (name, value) in cvars {
        if Cvars::is_numeric(name) && value.trim_start().starts_with(char::is_alphabetic) {
            let value = text::name(value.as_bytes());
            return Err(Error::Usage(format!(
                "the cvar `{name}` takes a number, and the engine would read `{value}` as 0"
            )));
        }
        if world.cvars().value(name.as_bytes()).is_none()
            && world.game().autocvar(name.as_bytes()).is_none()
        {
            notes.push(format!(
                "the server has no cvar `{}`, so only the game can read it{}",
                text::name(name.as_bytes()),
                text::suggestion(name, world.cvars().names())
            ));
        }
        world.define_cvar(name, value.as_bytes());
    }
    Ok(())
}
