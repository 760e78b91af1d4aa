//! How a run begins: a world with its settings and cvars, and no level yet.

use qcvm_builtins::Engine;
use qcvm_world::{Result, Settings, World, text};

use super::mode::MODE_CVARS;

/// A world of the same game whose cvars are all as its engine starts them.
pub(crate) fn usual_world(world: &World) -> Result<World> {
    World::new(world.game().clone(), Settings::default())
}

/// The cvars that differ from their engine's, and those of the mode, since a project's defaults
/// may have another.
pub(crate) fn changed_cvars(world: &World) -> Result<Vec<(&str, &[u8])>> {
    let (usual, cvars) = (usual_world(world)?, world.cvars());
    let changed = cvars.names().filter_map(|name| {
        let value = cvars.text(name.as_bytes())?;
        let is_changed = usual.cvars().text(name.as_bytes()) != Some(value);
        (is_changed || MODE_CVARS.contains(&name)).then_some((name, value))
    });
    Ok(changed.collect())
}

/// A new world with the game, the cvars, the protocol and the kinds of event of an old one.
pub(crate) fn with_settings(old: &World, settings: Settings) -> Result<World> {
    let mut world = World::new(old.game().clone(), settings)?;
    copy_cvars(old, &mut world);
    world.keep_events(old.kept_events());
    world.set_protocol(old.protocol())?;
    Ok(world)
}

pub(crate) fn copy_cvars(old: &World, world: &mut World) {
    for name in old.cvars().names() {
        let value = old.cvars().text(name.as_bytes());
        if value != world.cvars().text(name.as_bytes()) {
            world.define_cvar(name, value.unwrap_or_default());
        }
    }
}

/// The lines that have a scenario begin as this world would on a map.
pub(crate) fn scenario_lines(world: &World, map: &str) -> Result<Vec<String>> {
    let settings = world.settings();
    let mut lines = vec![
        format!("map {}", text::quoted(map.as_bytes())),
        format!("seed {}", settings.seed),
        format!("rate {}", settings.rate),
        format!("players {}", settings.players),
    ];
    let engine = world.game().profile().name;
    if engine != Engine::default().name() {
        lines.insert(1, format!("engine {engine}"));
    }
    if settings.slots > settings.players.max(1) {
        lines.push(format!("slots {}", settings.slots));
    }
    lines.extend(changed_cvars(world)?.into_iter().map(|(name, value)| {
        format!(
            "set {} {}",
            text::name(name.as_bytes()),
            text::quoted(value)
        )
    }));
    Ok(lines)
}
