//! The rules that apply while QuakeC runs.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Field, Global, Opcode, Statement, StringId, Type, Vec3};
use qcvm_world::{Error, ErrorKind, Event, Observer, Step, Warning, World, global, text};

use super::finding::Finding;
use super::messages::Sent;
use super::numbers::Numbers;
use super::operands::{self, argument};
use super::references::References;
use super::rule::{Rule, Severity};
use super::saves;
use super::temporaries::{Holder, Temporaries};
use crate::excerpt;

/// The globals below this pass arguments and results, and keep nothing.
pub(super) const FIRST_VARIABLE: u32 = Global::<u32>::argument(8).offset();
/// Bounds the memory that a game can take up by warning in a loop.
pub(super) const MAX_SCENES: usize = 4096;
pub(super) const OBJECT_ERROR: &str = "objerror removed the entity";
const LONGEST_DETAIL: usize = 4096;

/// Applies the rules about a running game, such as `use-after-remove` and `nan`. Attach it to a world
/// that keeps events, and ask [`Self::findings_in`] after each tick.
///
/// A clone goes with a clone of the world.
#[derive(Clone, Debug, Default)]
pub struct Monitor {
    findings: Vec<Finding>,
    /// The statements that those findings are about.
    blamed: BTreeSet<(Rule, usize)>,
    temporaries: Temporaries,
    /// The count of warnings before the sound that is being started, and whose it is.
    sounding: Option<(u64, Entity, usize)>,
    /// Where the game was at some warnings, each by the count of those before it.
    scenes: Vec<(u64, Finding)>,
    pub(super) references: References,
    pub(super) numbers: Numbers,
    pub(super) sent: Sent,
    /// The fields that have had a `bad-entity` finding, each with its entity's serial number.
    pub(super) faulty_fields: BTreeSet<(Entity, u32, &'static str)>,
    /// Which block of the entity text each entity came from, if someone keeps track.
    pub(super) blocks: BTreeMap<Entity, usize>,
}

impl Observer for Monitor {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        self.observe(world);
        Ok(())
    }
}

impl Monitor {
    /// Looks at the statement that is about to run.
    #[inline]
    pub(super) fn observe(&mut self, world: &World) {
        use Opcode::*;
        let vm = world.vm();
        self.temporaries.follow(vm.strings());
        if self.sounding.is_some() {
            self.after_sound(world);
        }
        let Some(statement) = vm.program().statements().get(vm.next_statement()) else {
            return;
        };
        let [a, b, c] = statement.operands;
        match statement.opcode {
            StorePointerFloat | StorePointerVector | StorePointerString | StorePointerEntity
            | StorePointerField | StorePointerFunction => {
                self.store_field(world, statement);
            }
            // Compilers pass strings with any of these.
            StoreFloat | StoreVector | StoreString => {
                self.references.copy_untyped(world, a, b);
                if let Some(string) = self.read_global(world, a) {
                    if statement.opcode == StoreString && b >= FIRST_VARIABLE {
                        self.temporaries.store(Holder::Global(b), string);
                    } else {
                        self.temporaries.forget(b..b + 1);
                    }
                }
            }
            StoreEntity => self.references.copy(world, a, Holder::Global(b)),
            LoadEntity => {
                let field = Holder::Field(vm.get(Global::at(a)), vm.get(Global::at(b)));
                self.references.load(world, field, c);
            }
            Address => self.check_reference(world, a, || {
                let field = Holder::Field(Entity::WORLD, vm.get(Global::at(b)));
                format!("{} is written", field.describe(world))
            }),
            Done | Return => self.references.leave(world),
            LoadFloat => self.numbers.load(world, statement.operands, 1),
            LoadVector => self.numbers.load(world, statement.operands, 3),
            Less | LessOrEqual | Greater | GreaterOrEqual => self.compare(world, [a, b]),
            EqualString | NotEqualString => {
                self.read_global(world, a);
                self.read_global(world, b);
            }
            LoadString => {
                let (entity, offset) = (vm.get(Global::at(a)), vm.get(Global::at(b)));
                let string = vm.entities().get(entity, Field::at(offset));
                if vm.strings().is_temporary(string) {
                    self.read(world, Holder::Field(entity, offset), string);
                    if c >= FIRST_VARIABLE {
                        self.temporaries.store(Holder::Global(c), string);
                    }
                }
            }
            State => self.check_in_use(world, world.global(global::SELF), || {
                "a frame is set".into()
            }),
            Call0 | Call1 | Call2 | Call3 | Call4 | Call5 | Call6 | Call7 | Call8 => {
                self.call(world, statement)
            }
            Extended(_) => match statement.opcode.argument_count() {
                Some(count) => {
                    // These were not stored anywhere first, which is when others are read.
                    for index in 0..count.min(2) {
                        self.read_global(world, argument::<u32>(statement, index).offset());
                    }
                    self.call(world, statement);
                }
                None => self.store_field(world, statement),
            },
            _ => {}
        }
    }

    /// What the monitor that is attached to a world has found since it was last asked, given the
    /// events since then and any error that the world has stopped on.
    pub fn findings_in(world: &mut World, events: &[Event], error: Option<&Error>) -> Vec<Finding> {
        let attached = world.detach::<Self>();
        let (was_attached, mut monitor) = (attached.is_some(), attached.unwrap_or_default());
        monitor.hear(world, events, error.is_none());
        if let Some(error) = error {
            monitor.fail(world, error);
        }
        let findings = monitor.take_findings();
        if was_attached {
            world.attach(monitor);
        }
        findings
    }

    /// Takes in all the events of the tick that has just been played, to its end if it `is_whole`.
    pub(super) fn hear(&mut self, world: &World, events: &[Event], is_whole: bool) {
        let warnings = events.iter().filter_map(|event| match event {
            Event::Warning(warning) => Some(warning),
            _ => None,
        });
        let first = (world.warning_count()).saturating_sub(warnings.clone().count() as u64);
        for (number, warning) in (first..).zip(warnings) {
            let (rule, entity, detail) = match warning {
                Warning::ObjectError { entity, text, .. } => {
                    (Rule::RuntimeError, *entity, &text[..])
                }
                Warning::SoundNotPrecached(name) => (Rule::NotPrecached, Entity::WORLD, &name[..]),
                Warning::NotFinite { entity, field } if !self.numbers.has_found_any() => {
                    (Rule::Nan, *entity, field.as_bytes())
                }
                Warning::MessageOverflow { player, .. } => {
                    (Rule::BadMessage, Entity(*player as u32), &[][..])
                }
                Warning::OldSave(mismatch) => {
                    self.add(saves::mismatch(world, mismatch));
                    continue;
                }
                _ => continue,
            };
            if self.is_full() {
                break;
            }
            let later = &self.scenes[self.scenes.partition_point(|scene| scene.0 < number)..];
            let scene = later.first().filter(|scene| scene.0 == number);
            let mut finding = scene.map_or_else(
                || self.about(rule, world, entity, String::new()),
                |scene| scene.1.clone(),
            );
            let detail = text::name(&excerpt::start_of(detail, LONGEST_DETAIL));
            finding.message = match rule {
                Rule::RuntimeError => format!("{OBJECT_ERROR}: {}", detail.trim()),
                _ => excerpt::shortened(warning.to_string(), LONGEST_DETAIL),
            };
            // The engine plays some sounds by itself, and does not say for whom.
            if rule == Rule::NotPrecached && scene.is_none() {
                (finding.entity, finding.classname, finding.entity_line) = (None, None, None);
            }
            match rule {
                Rule::NotPrecached => finding.identity = detail,
                _ if scene.is_none() => finding.identity = detail,
                _ => {}
            }
            self.add(finding);
        }
        self.scenes.clear();
        self.references.end_tick();
        self.read_messages(world, events, is_whole);
        if is_whole && world.has_level() {
            self.check_state(world, events);
        }
    }

    /// Takes in the error that ended a run, and says whether it was the game's own failure.
    pub(super) fn fail(&mut self, world: &World, error: &Error) -> bool {
        if !error.is_game_failure() {
            return false;
        }
        let rule = match error.kind() {
            ErrorKind::Refused(reason)
                if reason.contains("is not precached") || reason.contains("precached too late") =>
            {
                Rule::NotPrecached
            }
            ErrorKind::Refused(reason) if reason.contains("engine cannot load") => Rule::BadFile,
            _ => Rule::RuntimeError,
        };
        let message = text::name(error.problem().trim_end().as_bytes());
        let mut finding = match error.scene() {
            Some(scene) => self
                .about(rule, world, scene.own, message)
                .within(&scene.backtrace),
            None => Finding::new(rule, world.map_name(), message),
        };
        let is_cause = |&entity: &Entity| {
            world
                .solidity_fault(entity)
                .is_some_and(|fault| fault.kind() == error.kind())
        };
        if let Some(entity) = world.entities().find(is_cause) {
            finding = self.about_solidity(world, entity, error);
        }
        finding.severity = Severity::Error;
        self.findings.push(finding);
        true
    }

    /// Whether findings are being left out, since there are so many.
    pub(super) fn is_full(&self) -> bool {
        self.findings.len() >= MAX_SCENES
    }

    /// The findings since they were last taken. A fault that recurs after this is found again.
    pub(super) fn take_findings(&mut self) -> Vec<Finding> {
        self.blamed.clear();
        std::mem::take(&mut self.findings)
    }

    pub(super) fn about(
        &self,
        rule: Rule,
        world: &World,
        entity: Entity,
        message: String,
    ) -> Finding {
        let mut finding = Finding::about(rule, world, entity, message);
        if let Some((map, &index)) = world.map().zip(self.blocks.get(&entity))
            && let Some(block) = map.entities().get(index)
        {
            finding.entity_line = Some(block.line as u32);
        }
        finding
    }

    /// A fault in a map can be in many entities, so each that `objerror` removes is kept.
    pub(super) fn add(&mut self, finding: Finding) {
        let is_same = |known: &Finding| {
            known.key() == finding.key()
                && (known.rule != Rule::RuntimeError
                    || (known.origin, known.entity_line) == (finding.origin, finding.entity_line))
        };
        if !self.is_full() && !self.findings.iter().any(is_same) {
            self.findings.push(finding);
        }
    }

    #[cold]
    pub(super) fn blame(
        &mut self,
        world: &World,
        rule: Rule,
        entity: Entity,
        say: impl FnOnce() -> String,
    ) {
        if !self.is_full() && self.blamed.insert((rule, world.vm().next_statement())) {
            self.add(
                self.about(rule, world, entity, say())
                    .within(&world.backtrace()),
            );
        }
    }

    #[inline]
    fn store_field(&mut self, world: &World, statement: &Statement) {
        let vm = world.vm();
        let Some(store) = operands::field_store(vm, statement) else {
            return;
        };
        let (entity, offset) = (store.entity, store.offset);
        let field = Holder::Field(entity, offset);
        let what = || format!("{} is written", field.describe(world));
        self.check_in_use(world, entity, what);
        if let Some(global) = store.reference {
            self.check_reference(world, global, what);
        }
        // FTE stores an entity as an integer.
        if let (source, Type::Entity | Type::Integer) = store.source {
            self.references.copy(world, source, field);
        }
        if let (source, Type::String) = store.source
            && let Some(string) = self.read_global(world, source)
        {
            self.temporaries.store(field, string);
        }
        if let Some((place, value)) = store.not_finite {
            self.store_not_finite(world, &store, place, value);
        }
    }

    /// Gives the global's value if that looks like a temporary string.
    #[inline]
    fn read_global(&mut self, world: &World, offset: u32) -> Option<StringId> {
        let string = world.vm().get(Global::at(offset));
        world.vm().strings().is_temporary(string).then(|| {
            self.read(world, Holder::Global(offset), string);
            string
        })
    }

    fn read(&mut self, world: &World, holder: Holder, string: StringId) {
        if self.temporaries.is_stale(holder, string) {
            let entity = match holder {
                Holder::Field(entity, _) => entity,
                Holder::Global(_) => world.global(global::SELF),
            };
            self.blame(world, Rule::StaleTempString, entity, || {
                format!(
                    "{} holds a temporary string whose buffer has been reused; keep the value \
                     that it was made from, and make the string when it is needed",
                    holder.describe(world)
                )
            });
        }
    }

    fn call(&mut self, world: &World, statement: &Statement) {
        let function = world.vm().get(Global::at(statement.operands[0]));
        let Some(builtin) = world.game().builtin(function) else {
            self.references.enter(world, statement);
            // Its parameters are about to be filled.
            let info = world.vm().program().function(function);
            return self
                .temporaries
                .forget(info.map_or(0..0, |info| info.locals.clone()));
        };
        let own = world.global(global::SELF);
        self.send(world, builtin.name, statement);
        match builtin.name {
            name @ ("setorigin" | "setmodel" | "setsize") => {
                let (first, what) = (argument(statement, 0), || format!("{name}() is called"));
                let entity = world.vm().get(first);
                self.check_in_use(world, entity, what);
                self.check_reference(world, first.offset(), what);
                if name == "setorigin"
                    && !world.vm().get::<Vec3>(argument(statement, 1)).is_finite()
                {
                    self.not_finite(world, entity, "origin");
                }
            }
            "remove" => {
                let first = argument::<Entity>(statement, 0).offset();
                self.check_reference(world, first, || "remove() is called".into());
            }
            "sound" | "ambientsound" | "ex_localsound" => {
                self.sounding = Some((world.warning_count(), own, world.vm().next_statement()));
            }
            "objerror" => {
                // Its function goes on, through no fault of its own.
                self.references.excuse(world, own);
                let number = world.warning_count();
                self.keep_scene(world, number, Rule::RuntimeError, own, &world.backtrace());
            }
            _ => {}
        }
    }

    fn after_sound(&mut self, world: &World) {
        let sounding = self.sounding.take();
        let Some((number, own, call)) = sounding.filter(|was| was.0 < world.warning_count()) else {
            return;
        };
        let mut backtrace = world.backtrace();
        if let Some(Step::Function {
            line, statement, ..
        }) = backtrace.first_mut()
        {
            (*line, *statement) = (world.vm().program().line(call), call);
        }
        self.keep_scene(world, number, Rule::NotPrecached, own, &backtrace);
    }

    fn keep_scene(&mut self, world: &World, number: u64, rule: Rule, own: Entity, steps: &[Step]) {
        if self.scenes.len() < MAX_SCENES {
            let scene = self.about(rule, world, own, String::new()).within(steps);
            self.scenes.push((number, scene));
        }
    }
}
