//! The rule that a game should leave alone an entity that it has removed, and the slot that it had.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use qcvm_vm::{Entity, Field, Global, Program, Statement, Type};
use qcvm_world::World;

use super::monitor::{FIRST_VARIABLE, Monitor};
use super::operands::argument;
use super::rule::Rule;
use super::temporaries::Holder;
use crate::excerpt;

/// The engine and its builtins write these unseen, so what they refer to cannot be followed.
const ENGINE_GLOBALS: [&str; 3] = ["self", "other", "trace_ent"];
const ENGINE_FIELDS: [&str; 2] = ["groundentity", "chain"];

/// An entity as it was when a reference to it was stored.
#[derive(Clone, Copy, Debug)]
struct Reference {
    entity: Entity,
    serial_number: u32,
    /// That of the entity whose field it is in.
    holder_serial_number: u32,
    /// Where it was first kept, which is what the game should have cleared.
    kept_in: Holder,
}

/// The offsets of the globals that outlast a call, and of the fields that are not followed.
type Offsets = (BTreeSet<u32>, [Option<u32>; 2]);

/// Which entity each stored reference was meant for.
#[derive(Clone, Debug, Default)]
pub(super) struct References {
    offsets: Option<Arc<Offsets>>,
    stored: BTreeMap<Holder, Reference>,
    /// The other globals, where they hold a reference whose slot has gone to another entity.
    stale: BTreeMap<u32, Reference>,
    /// Those whose misuse in this tick needs no further finding.
    excused: BTreeSet<(Entity, u32)>,
}

fn holder_serial_number(world: &World, holder: Holder) -> u32 {
    match holder {
        Holder::Field(entity, _) => world.serial_number(entity),
        Holder::Global(_) => 0,
    }
}

impl References {
    /// Has the rest of this tick's misuse of an entity pass, and says whether it would not have.
    pub(super) fn excuse(&mut self, world: &World, entity: Entity) -> bool {
        self.excused.insert((entity, world.serial_number(entity)))
    }

    pub(super) fn end_tick(&mut self) {
        self.excused.clear();
    }

    fn is_followed(&mut self, program: &Program, holder: Holder) -> bool {
        let (globals, fields) = &**self.offsets.get_or_insert_with(|| {
            let lasting = program.globals().iter().filter(|global| {
                global.saved
                    && global.kind == Type::Entity
                    && !ENGINE_GLOBALS.contains(&&*global.name)
            });
            let mut globals = BTreeSet::from_iter(lasting.map(|global| global.offset));
            for function in program.functions() {
                globals
                    .extract_if(function.locals.clone(), |_| true)
                    .for_each(drop);
            }
            let fields = ENGINE_FIELDS.map(|name| program.find_field(name).map(|it| it.offset));
            Arc::new((globals, fields))
        });
        match holder {
            Holder::Global(offset) => globals.contains(&offset),
            Holder::Field(_, offset) => !fields.contains(&Some(offset)),
        }
    }

    /// The reference that a global or a field holds, if its slot has gone to another entity.
    fn stale_in(&self, world: &World, holder: Holder) -> Option<Reference> {
        let (entity, passing) = match holder {
            Holder::Global(offset) => (world.vm().get(Global::at(offset)), self.stale.get(&offset)),
            Holder::Field(owner, offset) => {
                (world.vm().entities().get(owner, Field::at(offset)), None)
            }
        };
        let serial_number = Some(world.serial_number(entity)).filter(|&number| number != 0)?;
        let is_own =
            |it: &&Reference| it.holder_serial_number == holder_serial_number(world, holder);
        let reference = passing.or_else(|| self.stored.get(&holder).filter(is_own))?;
        (reference.entity == entity && reference.serial_number != serial_number)
            .then_some(*reference)
    }

    /// Follows the copy of a global, which holds an entity, to a global or a field.
    pub(super) fn copy(&mut self, world: &World, source: u32, target: Holder) {
        let stale = self.stale_in(world, Holder::Global(source));
        if !self.is_followed(world.vm().program(), target) {
            if let Holder::Global(offset) = target {
                self.pass(offset, stale);
            }
            return;
        }
        let entity = world.vm().get(Global::at(source));
        let reference = Reference {
            entity,
            serial_number: stale.map_or(world.serial_number(entity), |it| it.serial_number),
            holder_serial_number: holder_serial_number(world, target),
            kept_in: stale.map_or(target, |it| it.kept_in),
        };
        self.stored.insert(target, reference);
    }

    /// Compilers pass entities with the stores of other types too.
    #[inline]
    pub(super) fn copy_untyped(&mut self, world: &World, source: u32, target: u32) {
        if target < FIRST_VARIABLE {
            self.pass(target, self.stale_in(world, Holder::Global(source)));
        }
    }

    /// Follows the load of an entity from a field.
    pub(super) fn load(&mut self, world: &World, field: Holder, target: u32) {
        self.stored.remove(&Holder::Global(target));
        self.pass(target, self.stale_in(world, field));
    }

    fn pass(&mut self, global: u32, stale: Option<Reference>) {
        match stale {
            Some(reference) => self.stale.insert(global, reference),
            None => self.stale.remove(&global),
        };
    }

    /// Follows the arguments of a call into the function's parameters.
    pub(super) fn enter(&mut self, world: &World, call: &Statement) {
        let (vm, function) = (world.vm(), Global::at(call.operands[0]));
        let Some(info) = vm
            .program()
            .function(vm.get(function))
            .filter(|_| !self.stale.is_empty())
        else {
            return;
        };
        let (mut offset, mut passed) = (info.locals.start, Vec::new());
        for (index, &words) in info.parameters.iter().enumerate() {
            let holder = Holder::Global(argument::<u32>(call, index).offset());
            passed.extend(self.stale_in(world, holder).map(|stale| (offset, stale)));
            offset += u32::from(words);
        }
        self.stale
            .retain(|offset, _| *offset >= FIRST_VARIABLE && !info.locals.contains(offset));
        self.stale.extend(passed);
    }

    /// Forgets the locals of the function that returns, and with the last return, all that passed.
    #[inline]
    pub(super) fn leave(&mut self, world: &World) {
        let vm = world.vm();
        if !self.stale.is_empty() {
            let info = vm
                .frames()
                .next_back()
                .and_then(|frame| vm.program().function(frame.function));
            let locals = info.map_or(0..0, |info| info.locals.clone());
            self.stale
                .retain(|offset, _| vm.depth() > 1 && !locals.contains(offset));
        }
    }
}

impl Monitor {
    /// Looks at something that is about to be done to an entity.
    #[inline]
    pub(super) fn check_in_use(
        &mut self,
        world: &World,
        entity: Entity,
        what: impl FnOnce() -> String,
    ) {
        // One missing `return` makes a fault of every line that follows it.
        if !world.is_in_use(entity)
            && entity.index() < world.entity_count()
            && self.references.excuse(world, entity)
        {
            self.blame(world, Rule::UseAfterRemove, entity, || {
                format!(
                    "{} after the entity was removed; return after remove() or makestatic(), and \
                     clear references to it, since its slot will be reused",
                    what()
                )
            });
        }
    }

    /// Looks at something that is about to be done to the entity that a global refers to.
    #[inline]
    pub(super) fn check_reference(
        &mut self,
        world: &World,
        global: u32,
        what: impl FnOnce() -> String,
    ) {
        if let Some(stale) = self.references.stale_in(world, Holder::Global(global))
            && world.is_in_use(stale.entity)
            && self.references.excuse(world, stale.entity)
        {
            self.blame(world, Rule::UseAfterRemove, stale.entity, || {
                let successor = match world.classname(stale.entity) {
                    [] => "another".into(),
                    classname => format!("a {}", excerpt::name(classname)),
                };
                format!(
                    "{} through {}, whose entity was removed; {successor} has its slot now and is \
                     changed instead, so clear the reference when the entity goes",
                    what(),
                    stale.kept_in.describe(world)
                )
            });
        }
    }
}
