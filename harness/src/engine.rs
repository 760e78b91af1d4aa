//! The limits and habits of each engine, beyond which builtins it has.

use qcvm_builtins::Engine;
use qcvm_vm::Temporaries;
use qcvm_world::{Settings, World};

use crate::error::Result;
use crate::setup::Setup;

pub(crate) fn with_limits(engine: Engine, mut settings: Settings) -> Settings {
    let Settings { limits, rules, .. } = &mut settings;
    match engine {
        Engine::Id => {
            (limits.call_depth, limits.statements) = (32, Some(100_000));
            limits.temporaries = Temporaries::Buffers(1);
            (rules.most_entities, rules.most_models, rules.most_sounds) = (600, 256, 256);
            (rules.measures_models, rules.runs_new_entities) = (false, true);
        }
        Engine::Extended => {
            (limits.call_depth, limits.local_words) = (1024, 1 << 15);
            limits.temporaries = Temporaries::Packed;
        }
        _ => {}
    }
    settings
}

impl Setup {
    /// These settings, with the limits and rules of this game's engine.
    pub fn adapt(&self, settings: Settings) -> Settings {
        with_limits(self.engine, settings)
    }

    /// A world with these settings, and with the cvars that this game's engine starts with.
    pub fn world(&self, settings: Settings) -> Result<World> {
        let mut world = World::new(self.game.clone(), settings)?;
        let cvars: &[(&str, &str)] = match self.engine {
            Engine::Id => &[
                ("sv_aim", "0.93"),
                ("sv_altnoclip", "0"),
                ("external_ents", "0"),
            ],
            Engine::Extended => &[("max_edicts", "32000")],
            _ => &[],
        };
        for (name, value) in cvars {
            world.define_cvar(name, value.as_bytes());
        }
        Ok(world)
    }
}
