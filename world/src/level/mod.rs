//! Loading a map, and starting a level on it.

pub(crate) mod assets;
pub(crate) mod caches;
pub(crate) mod map;
pub(crate) mod precache;
mod spawn;
pub(crate) mod visibility;

use std::sync::Arc;

use qcvm_vm::Vm;

use crate::collision::Area;
use crate::console::cvars::Cvar;
use crate::entity::bindings::field::*;
use crate::entity::sight::SightClient;
use crate::entity::slots::Slots;
use crate::game::Game;
use crate::net::effects::{LIGHT_STYLES, LightPattern};
use crate::net::messages::Messages;
use crate::profile::EngineProfile;
use crate::world::RunState;
use assets::LoadedMap;
use precache::Precache;

/// What each level starts afresh. A snapshot has other types for the two largest parts.
#[derive(Clone, Debug)]
pub(crate) struct LevelState<Machine = Vm, Links = Area> {
    pub(crate) vm: Machine,
    pub(crate) map: Arc<LoadedMap>,
    pub(crate) precache: Arc<Precache>,
    pub(crate) slots: Slots,
    /// It is no cache, since the order in which entities were linked decides ties.
    pub(crate) area: Links,
    pub(crate) sight_client: SightClient,
    pub(crate) messages: Messages,
    /// Spawn functions are running, so the game may precache, and assign to the world.
    pub(crate) loading: bool,
    /// A spawn function is running after the level has loaded, and may precache all the same.
    pub(crate) spawning_late: bool,
    /// The `changelevel` builtin counts only the first time in a level.
    pub(crate) change_requested: bool,
    /// Whether this level has had its [`crate::Event::LevelEnd`].
    pub(crate) end_announced: bool,
    /// What the level was spawned for, whatever has since become of the cvar.
    pub(crate) skill: u8,
    pub(crate) light_styles: Vec<Option<LightPattern>>,
    pub(crate) time: f64,
}

impl LevelState {
    /// A level with nothing in it yet, whose first slots are kept for the world and the clients.
    pub(crate) fn new(
        game: &Game,
        profile: &EngineProfile,
        run: &RunState,
        map: Arc<LoadedMap>,
        clients: usize,
    ) -> Self {
        let mut vm = Vm::new(game.program.clone(), profile.limits);
        let (entities, bindings) = (vm.entities_mut(), &game.bindings);
        entities.watch(bindings.field(ABSOLUTE_MIN));
        entities.watch(bindings.field(ABSOLUTE_MAX));
        entities.watch(bindings.field(SOLID));
        entities.watch(bindings.field(EFFECTS));
        entities.watch(bindings.field(GROUND_ENTITY));
        Self {
            vm,
            precache: Arc::default(),
            slots: Slots::new(1 + clients, run.cvars[Cvar::MaxEntities], &profile.rules),
            area: Area::new(map.models[0].bounds),
            sight_client: SightClient::default(),
            messages: Messages::new(run.players.len(), run.protocol),
            loading: true,
            spawning_late: false,
            change_requested: false,
            end_announced: false,
            skill: 0,
            light_styles: vec![None; LIGHT_STYLES],
            time: 1.0,
            map,
        }
    }
}
