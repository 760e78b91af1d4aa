//! One tick's changes in the order in which they were made, each with its statement.

use std::collections::BTreeSet;
use std::ops::Range;
use std::sync::Arc;

use qcvm_vm::{Body, Entity, Frame, Function, Opcode, Operand, Vm};
use qcvm_world::{Observer, World, text};

use super::difference::{Difference, Divergence, MAX_SHOWN};
use super::pairing::{complete_tracer, own_globals};
use super::ticks::{Key, SLOT, change_of};
use crate::excerpt::shortened;
use crate::run::{GLOBALS, Parts, Tracer};
use crate::symbols::layout::operands;
use crate::symbols::{Symbols, callee_at};

/// A tick that changes more than this is followed only so far.
const MAX_BYTES: usize = 64 << 20;
const LONGEST_QUOTED: usize = 100;

#[derive(Clone, Copy)]
enum Author {
    Engine,
    Statement(Frame),
    Builtin(Function, Frame),
}

pub(crate) struct Journal {
    symbols: Arc<Symbols>,
    tracer: Tracer,
    /// The words of the globals that are compared.
    globals: BTreeSet<u32>,
    /// Who has run since the world was last looked at, and whether that can have set a global.
    pending: Option<(Author, bool)>,
    /// Lines of a complete trace, and who made each stretch of them.
    text: String,
    entries: Vec<(Author, Range<usize>)>,
    written: Vec<Entity>,
    failed_in: Option<Frame>,
}

impl Observer for Journal {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        self.settle(world);
        self.pending = self.next_author(world.vm());
        Ok(())
    }
}

impl Journal {
    /// Attaches one to a world that is about to play a tick.
    pub(crate) fn begin(symbols: Arc<Symbols>, world: &mut World) {
        let mut tracer = complete_tracer(&symbols, None);
        _ = tracer.record(world, &[], &mut String::new());
        let standard = GLOBALS.map(|(name, _)| symbols.global(name).cloned());
        let globals = own_globals(&symbols)
            .into_iter()
            .chain(standard.into_iter().flatten());
        world.attach(Self {
            globals: globals
                .flat_map(|global| global.offset..global.offset + global.kind.words() as u32)
                .collect(),
            symbols,
            tracer,
            pending: Some((Author::Engine, true)),
            text: String::new(),
            entries: Vec::new(),
            written: Vec::new(),
            failed_in: None,
        });
    }

    pub(crate) fn finish(world: &mut World, has_failed: bool) -> Option<Self> {
        let mut journal: Self = world.detach()?;
        journal.settle(world);
        journal.failed_in = world.vm().frames().next_back().filter(|_| has_failed);
        Some(journal)
    }

    fn settle(&mut self, world: &mut World) {
        let Some((author, sets_globals)) = self.pending.take() else {
            return;
        };
        let (start, events) = (self.text.len(), world.take_events());
        if start > MAX_BYTES {
            return;
        }
        self.written.clear();
        world.take_written(&mut self.written);
        let parts = Parts::Some(&self.written, sets_globals);
        _ = self
            .tracer
            .record_parts(world, &events, parts, &mut self.text);
        if self.text.len() > start {
            self.entries.push((author, start..self.text.len()));
        }
    }

    /// Nothing, if the next statement can change nothing that is compared.
    fn next_author(&self, vm: &Vm) -> Option<(Author, bool)> {
        let builtin = |frame: Frame| {
            let callee = callee_at(vm, frame.statement)?;
            let body = vm.program().function(callee)?.body;
            matches!(body, Body::Builtin(_)).then_some((Author::Builtin(callee, frame), false))
        };
        let mut frames = vm.frames().rev();
        let frame = frames.next()?;
        let statement = vm.program().statements().get(frame.statement)?;
        let sets_global = operands(statement)
            .any(|(role, word)| matches!(role, Operand::Write(_)) && self.globals.contains(&word));
        let sets_field = statement.opcode.mnemonic().starts_with("STOREP");
        match statement.opcode {
            Opcode::Return | Opcode::Done => {
                frames.next().map_or(Some((Author::Engine, true)), builtin)
            }
            opcode if opcode.argument_count().is_some() => builtin(frame),
            Opcode::Extended(_) => Some((Author::Statement(frame), true)),
            opcode => (sets_global || sets_field || opcode == Opcode::State)
                .then_some((Author::Statement(frame), sets_global)),
        }
    }

    /// Each line with its author, and with its key unless it is an event.
    fn lines(&self) -> impl DoubleEndedIterator<Item = (Author, Option<Key<'_>>, &str)> {
        self.entries.iter().flat_map(|(author, range)| {
            let lines = self.text[range.clone()].lines();
            lines.map(|line| (*author, change_of(line).map(|(key, _)| key), line))
        })
    }

    fn who(&self, author: Author) -> String {
        let place = |frame: Frame| self.symbols.place_of(frame.function, frame.statement);
        match author {
            Author::Engine => "the engine".into(),
            Author::Statement(frame) => place(frame),
            Author::Builtin(builtin, frame) => {
                let info = self.symbols.program().function(builtin);
                format!(
                    "{}() in {}",
                    info.map_or("", |info| &info.name),
                    place(frame)
                )
            }
        }
    }

    /// The name of each function that draws, the state after its draw, and the statement.
    fn draws(&self) -> impl Iterator<Item = ((&str, &str), Author)> {
        let draws = self
            .lines()
            .filter(|(_, key, _)| *key == Some((None, "rng")));
        draws.map(|(author, _, state)| {
            let function = match author {
                Author::Engine => None,
                Author::Statement(frame) | Author::Builtin(_, frame) => {
                    self.symbols.program().function(frame.function)
                }
            };
            ((function.map_or("", |info| &info.name), state), author)
        })
    }

    fn draw(&self, other: Option<&Self>) -> String {
        let agreed = other.map_or(self.draws().count().saturating_sub(1), |other| {
            let pairs = self.draws().zip(other.draws());
            pairs.take_while(|(own, other)| own.0 == other.0).count()
        });
        match self.draws().nth(agreed) {
            Some((_, author)) => format!(
                "draw {} of this tick is by {}",
                agreed + 1,
                self.who(author)
            ),
            None => format!("this tick has no draw {}", agreed + 1),
        }
    }

    fn event(&self, line: &str, position: usize) -> Option<String> {
        if line.starts_with("error ") {
            return Some(format!(
                "in {}",
                self.who(Author::Statement(self.failed_in?))
            ));
        }
        let events = self.lines().filter(|(_, key, _)| key.is_none()).enumerate();
        let alike = events.filter(|(_, (.., own))| text::name(own.as_bytes()) == line);
        let (_, (author, ..)) = alike.min_by_key(|(index, _)| index.abs_diff(position))?;
        Some(format!("from {}", self.who(author)))
    }

    /// What the game did that the engine then worked from: a change that the other side did not
    /// make, to this entity if there is one. With no other side, its last change to this entity.
    fn cause(&self, entity: Option<u32>, other: Option<&Self>) -> Option<String> {
        let shared = BTreeSet::from_iter(
            other
                .iter()
                .flat_map(|it| it.lines())
                .map(|(.., line)| line),
        );
        let own = || {
            self.lines().filter(|(author, key, line)| {
                key.is_some() && !matches!(author, Author::Engine) && !shared.contains(line)
            })
        };
        let is_its = |(_, key, _): &(_, Option<Key<'_>>, _)| key.is_some_and(|key| key.0 == entity);
        let (author, _, line) = match other {
            Some(_) => own().find(is_its).or_else(|| own().next())?,
            None => own().rfind(is_its)?,
        };
        let line = shortened(text::name(line.as_bytes()), LONGEST_QUOTED);
        Some(format!("after {} set `{line}`", self.who(author)))
    }

    fn writer(
        &self,
        difference: &Difference,
        side: usize,
        other: Option<&Self>,
        tick: u64,
    ) -> Option<String> {
        let (entity, field) = (difference.entity, difference.field.as_str());
        match (entity, field) {
            (None, "rng") => return Some(self.draw(other)),
            (None, "event") => return self.event(&difference.values[side], difference.position),
            (None, "tick") => return None,
            _ => {}
        }
        let is_meant = |(_, key, _): &(_, Option<Key<'_>>, _)| {
            key.is_some_and(|key| key.0 == entity && text::name(key.1.as_bytes()) == field)
        };
        let verb = if field == SLOT { "made so" } else { "set" };
        let start = match self.lines().rfind(is_meant) {
            Some((Author::Engine, ..)) if tick == 0 => format!("{verb} by the map or the engine"),
            Some((Author::Engine, ..)) => format!("{verb} by the engine"),
            Some((author, ..)) => {
                return Some(format!("{verb} by {}, in tick {tick}", self.who(author)));
            }
            None => "not changed in this tick".to_owned(),
        };
        let cause = self.cause(entity, other).map(|cause| format!(", {cause}"));
        Some(start + &cause.unwrap_or_default())
    }
}

/// Says who wrote the differences that are shown, on each side that has a journal of their tick.
pub(crate) fn name_writers(divergence: &mut Divergence, journals: [Option<&Journal>; 2]) {
    for difference in divergence.differences.iter_mut().take(MAX_SHOWN) {
        difference.writers = [0, 1].map(|side| {
            journals[side]?.writer(difference, side, journals[1 - side], divergence.tick)
        });
    }
}
