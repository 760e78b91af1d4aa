//! Follows a level as it spawns and settles, and keeps what the rules need to know.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Function, Global, Opcode, Statement};
use qcvm_world::number::read_float;
use qcvm_world::{Cause, Flags, Map, Observer, Step, World, field, global};

use super::assets::{Asset, Kind};
use super::finding::Finding;
use super::limits::{Peaks, Resource};
use super::logic::Counts;
use super::monitor::Monitor;
use super::operands::argument;
use super::placement;
use super::rule::Severity;
use crate::excerpt;

/// A game can go on making and losing items for as long as it runs.
const MAX_LOST: usize = 32_000;

/// By classname and spawnflags, the blocks of the entity text in order.
type Kinds = BTreeMap<(Vec<u8>, u32), Vec<usize>>;

/// A call from the engine that has not returned.
#[derive(Clone, Copy, Debug)]
struct Entry {
    depth: usize,
    function: Function,
    statements: u64,
}

/// A builtin whose result is wanted.
#[derive(Clone, Copy, Debug)]
enum Awaited {
    Spawn,
    Drop(Entity),
}

#[derive(Debug, Default)]
pub(super) struct Inspector {
    pub(super) monitor: Monitor,
    pub(super) peaks: Peaks,
    /// The blocks whose spawn functions ran.
    pub(super) spawned: BTreeSet<usize>,
    /// Each with the classname that first asked for it.
    pub(super) precached: BTreeMap<Asset, Vec<u8>>,
    /// The classname of each entity that was made static while the level spawned.
    pub(super) made_static: Vec<Vec<u8>>,
    /// By block, what its entity's own functions added to the level's totals.
    pub(super) counted: BTreeMap<usize, Counts>,
    /// The block whose entity the engine has called, and the totals before that call.
    counting: Option<(usize, Counts)>,
    lost: Vec<Finding>,
    /// Those that could not be dropped, and are still there.
    hanging: BTreeMap<Entity, Finding>,
    kinds: Option<Kinds>,
    entries: Vec<Entry>,
    /// The depth of the next statement, unless the engine makes a call first.
    expected_depth: usize,
    awaited: Option<Awaited>,
}

impl Observer for Inspector {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        use Opcode::*;
        let (vm, depth) = (world.vm(), world.vm().depth());
        if let Some(awaited) = self.awaited.take() {
            self.conclude(world, awaited);
        }
        if depth > self.expected_depth {
            self.enter(world);
        }
        self.monitor.observe(world);
        self.expected_depth = depth;
        if let Some(entry) = self.entries.last_mut() {
            entry.statements += 1;
        }
        let Some(statement) = vm.program().statements().get(vm.next_statement()) else {
            return Ok(());
        };
        match statement.opcode {
            Done | Return => {
                self.expected_depth = depth.saturating_sub(1);
                if self
                    .entries
                    .last()
                    .is_some_and(|entry| entry.depth == depth)
                {
                    self.leave(world);
                }
            }
            Call0 | Call1 | Call2 | Call3 | Call4 | Call5 | Call6 | Call7 | Call8 | Extended(_)
                if statement.opcode.argument_count().is_some() =>
            {
                self.call(world, statement);
            }
            _ => {}
        }
        Ok(())
    }
}

fn name(world: &World, function: Function) -> String {
    let info = world.game().program().function(function);
    format!("in {}", info.map_or("?", |info| &info.name))
}

fn kinds_of(map: &Map<'_>) -> Kinds {
    let mut kinds = Kinds::new();
    for (index, block) in map.entities().iter().enumerate() {
        let flags = block.value("spawnflags").map_or(0.0, read_float).to_bits();
        kinds
            .entry((block.classname().to_vec(), flags))
            .or_default()
            .push(index);
    }
    kinds
}

impl Inspector {
    /// Counts the calls that an error cut short.
    pub(super) fn finish(&mut self, world: &World) {
        while !self.entries.is_empty() {
            self.leave(world);
        }
    }

    /// What could not be dropped, unless the game has kept it and it is in its place all the same.
    pub(super) fn failed_drops<'a>(
        &'a self,
        world: &'a World,
    ) -> impl Iterator<Item = &'a Finding> {
        let hanging = (self.hanging.iter())
            .filter(|&(&entity, _)| !placement::stands_on_floor(world, entity));
        self.lost.iter().chain(hanging.map(|(_, finding)| finding))
    }

    fn enter(&mut self, world: &World) {
        let (depth, frame) = (world.vm().depth(), world.vm().frames().next_back());
        let function = frame.map_or(Function::NULL, |frame| frame.function);
        self.entries.push(Entry {
            depth,
            function,
            statements: 0,
        });
        self.peaks
            .raise(Resource::CallDepth, depth as u64, || name(world, function));
        if depth == 1
            && world.current_tick() == 0
            && let Some(&Step::Engine(Cause::Spawn(entity))) = world.backtrace().last()
        {
            self.identify(world, entity);
        }
        if depth == 1 {
            let block = self.monitor.blocks.get(&world.global(global::SELF));
            self.counting = block.map(|&index| (index, Counts::totals(world)));
        }
    }

    fn leave(&mut self, world: &World) {
        if let Some((index, before)) = self.counting.take_if(|_| self.entries.len() == 1)
            && let after = Counts::totals(world)
            && after != before
        {
            let counted = self.counted.entry(index).or_default();
            counted.monsters += after.monsters - before.monsters;
            counted.secrets += after.secrets - before.secrets;
        }
        if let Some(entry) = self.entries.pop() {
            self.peaks
                .raise(Resource::Statements, entry.statements, || {
                    name(world, entry.function)
                });
        }
    }

    /// Blocks spawn in order, and one that is passed over differs in its class or its flags.
    fn identify(&mut self, world: &World, entity: Entity) {
        let Some(map) = world.map() else { return };
        let first = self.spawned.last().map_or(0, |last| last + 1);
        let flags = world.get(entity, field::SPAWN_FLAGS).to_bits();
        let kinds = self.kinds.get_or_insert_with(|| kinds_of(&map));
        let alike = kinds.get(&(world.classname(entity).to_vec(), flags));
        let found =
            alike.and_then(|blocks| blocks.get(blocks.partition_point(|&index| index < first)));
        self.monitor.blocks.remove(&entity);
        if let Some(&index) = found {
            self.spawned.insert(index);
            self.monitor.blocks.insert(entity, index);
        }
    }

    fn call(&mut self, world: &World, statement: &Statement) {
        let function = world.vm().get(Global::at(statement.operands[0]));
        let Some(builtin) = world.game().builtin(function) else {
            self.expected_depth += 1;
            let depth = self.expected_depth as u64;
            return self
                .peaks
                .raise(Resource::CallDepth, depth, || name(world, function));
        };
        let own = world.global(global::SELF);
        let kind = match builtin.name {
            "precache_model" | "precache_model2" => Kind::Model,
            "precache_sound" | "precache_sound2" => Kind::Sound,
            "spawn" => return self.awaited = Some(Awaited::Spawn),
            "droptofloor" => return self.awaited = Some(Awaited::Drop(own)),
            "remove" => return self.lose(world.vm().get(argument(statement, 0))),
            "makestatic" if world.current_tick() == 0 => {
                let classname = world.classname(world.vm().get(argument(statement, 0)));
                return self.made_static.push(excerpt::name(classname).into());
            }
            "objerror" => return self.lose(own),
            _ => return,
        };
        // The level's own models are counted apart.
        if let Ok(file @ [first, ..]) = world.text(world.vm().get(argument(statement, 0)))
            && *first != b'*'
        {
            let entry = self.precached.entry((kind, file.to_vec()));
            entry.or_insert_with(|| excerpt::name(world.classname(own)).into());
        }
    }

    fn lose(&mut self, entity: Entity) {
        if let Some(mut finding) = self.hanging.remove(&entity)
            && self.lost.len() < MAX_LOST
        {
            finding.severity = Severity::Error;
            finding
                .message
                .insert_str(0, "the game removes this entity: ");
            self.lost.push(finding);
        }
    }

    fn conclude(&mut self, world: &World, awaited: Awaited) {
        match awaited {
            Awaited::Spawn => _ = self.monitor.blocks.remove(&world.vm().get(Global::RESULT)),
            // Some games try again from another place.
            Awaited::Drop(entity) if world.vm().get::<f32>(Global::RESULT) != 0.0 => {
                self.hanging.remove(&entity);
            }
            Awaited::Drop(entity) => {
                let Some((map, mut finding)) =
                    world.map().zip(placement::not_dropped(world, entity))
                else {
                    return;
                };
                let index = self.monitor.blocks.get(&entity);
                match index.and_then(|&index| map.entities().get(index)) {
                    Some(block) => {
                        let written =
                            Finding::in_block(finding.rule, &map, block, "", String::new());
                        finding.origin = written.origin.or(finding.origin);
                        finding = finding.placed(&map, block, "");
                    }
                    None if world.get(entity, field::FLAGS).contains(Flags::ITEM) => {
                        finding = finding.within(&world.backtrace());
                    }
                    // Games drop entities of their own to feel for the floor.
                    None => return,
                }
                self.hanging.entry(entity).or_insert(finding);
            }
        }
    }
}
