//! The compact form of a world, for a history or a search that keeps many.

use std::sync::Arc;

use qcvm_vm::VmSnapshot;

use crate::collision::{PackedArea, Patches};
use crate::execute::Calls;
use crate::game::Game;
use crate::level::LevelState;
use crate::level::caches::Caches;
use crate::profile::EngineProfile;
use crate::work::Work;
use crate::world::{NotCloned, RunState, Settings, World};

/// The cvars, the light styles and the like, as a usual game has them.
const BYTES_OF_SMALL_PARTS: usize = 10 << 10;
/// Its slot, its alarm and the leaf of its eyes.
const BYTES_BY_ENTITY: usize = 32;

/// All that a clone of a [`World`] has, in about a tenth of the memory. It cannot be played or looked
/// into: [`World::restore_from`] gives it back.
#[derive(Clone, Debug)]
pub struct Snapshot {
    game: Arc<Game>,
    settings: Settings,
    profile: EngineProfile,
    run: RunState,
    level: LevelState<VmSnapshot, PackedArea>,
    /// They decide how much work is counted, so a world goes on exactly only with its own.
    caches: Caches,
    calls: Calls,
}

impl World {
    /// The world as it is now, without its observers and message streams.
    pub fn snapshot(&self) -> Snapshot {
        let level = &self.level;
        Snapshot {
            game: self.game.clone(),
            settings: self.settings,
            profile: self.profile,
            run: self.run.clone(),
            level: LevelState {
                vm: level.vm.snapshot(),
                map: level.map.clone(),
                precache: level.precache.clone(),
                slots: level.slots.clone(),
                area: level.area.pack(),
                sight_client: level.sight_client.clone(),
                messages: level.messages.clone(),
                loading: level.loading,
                spawning_late: level.spawning_late,
                change_requested: level.change_requested,
                end_announced: level.end_announced,
                skill: level.skill,
                light_styles: level.light_styles.clone(),
                time: level.time,
            },
            caches: self.caches.with_patches(Patches::default()),
            calls: self.calls.clone(),
        }
    }

    /// Becomes a clone of the world that a snapshot was taken of, whatever game this one had. Its
    /// observers and message streams are dropped, and its memory is used again.
    pub fn restore_from(&mut self, snapshot: &Snapshot) {
        // With every field named, one that is added cannot be forgotten.
        let Self {
            bindings,
            game,
            settings,
            profile,
            run,
            level,
            caches,
            calls,
            work,
            network,
        } = self;
        let LevelState {
            vm,
            map,
            precache,
            slots,
            area,
            sight_client,
            messages,
            loading,
            spawning_late,
            change_requested,
            end_announced,
            skill,
            light_styles,
            time,
        } = level;
        let kept = &snapshot.level;
        (*bindings, *game) = (snapshot.game.bindings, snapshot.game.clone());
        (*settings, *profile) = (snapshot.settings, snapshot.profile);
        (*run, *calls) = (snapshot.run.clone(), snapshot.calls.clone());
        (*work, *network) = (Work::default(), NotCloned::default());
        vm.restore(&kept.vm);
        area.restore(&kept.area);
        *caches = (snapshot.caches).with_patches(Patches::new(vm.entities().count()));
        (*map, *precache) = (kept.map.clone(), kept.precache.clone());
        (*slots, *sight_client) = (kept.slots.clone(), kept.sight_client.clone());
        (*messages, *light_styles) = (kept.messages.clone(), kept.light_styles.clone());
        (*loading, *spawning_late) = (kept.loading, kept.spawning_late);
        (*change_requested, *end_announced) = (kept.change_requested, kept.end_announced);
        (*skill, *time) = (kept.skill, kept.time);
    }
}

impl Snapshot {
    /// The world's [`World::current_tick`].
    pub fn tick(&self) -> u64 {
        self.run.tick
    }

    /// About how much memory it takes, without its level.
    pub fn bytes(&self) -> usize {
        let LevelState {
            vm, area, slots, ..
        } = &self.level;
        let small_parts =
            size_of::<Self>() + BYTES_OF_SMALL_PARTS + slots.count() * BYTES_BY_ENTITY;
        small_parts + vm.bytes() + area.bytes()
    }

    /// The memory of the levels that these snapshots keep loaded, counting each level once.
    pub fn level_bytes<'a>(snapshots: impl IntoIterator<Item = &'a Self>) -> usize {
        let mut seen = hashbrown::HashSet::new();
        (snapshots.into_iter())
            .filter(|snapshot| seen.insert(Arc::as_ptr(&snapshot.level.map)))
            .map(|snapshot| snapshot.level.map.bytes)
            .sum()
    }
}
