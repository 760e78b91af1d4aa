//! The observer that counts statements, repeats the user's changes, and decides where to stop.
//!
//! What it decides at a moment depends only on the turn so far, which it always sees from the
//! start. So a search backwards finds exactly the places where a run forwards would stop.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};

use qcvm_vm::{Frame, Opcode, Vm};
use qcvm_world::{ErrorKind, Observer, Result, World};

use super::live::Live;
use super::stop::{Hit, Reason, Stop, Writer};
use super::stop_points::{Site, StopPoints};
use super::timeline::{History, Moment};
use crate::language::Value;
use crate::language::place::{Call, Home, Place};
use crate::language::scope::{Scope, Variables};
use crate::symbols::Coverage;
use crate::symbols::signature::result_type;
use crate::symbols::{Symbols, callee_at, skips_its_line};

/// Where to stop. A depth is a count of running functions.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) enum Goal {
    /// Exactly there.
    Reach(Moment),
    /// Nowhere, but at the end of a call that the user made.
    Run,
    /// A statement that is no deeper.
    StatementWithin(usize),
    Line,
    /// The start of a line that is no deeper.
    LineWithin(usize),
    /// After a return from this depth.
    Return(usize),
}

/// What a search has passed, of the places that going backwards can stop at.
#[derive(Clone, Debug, Default)]
pub(super) struct Trail {
    pub(super) statement: Option<Moment>,
    pub(super) line: Option<Moment>,
    /// By depth, the last line to start in each function that is running or has just returned.
    pub(super) lines: Vec<Option<Moment>>,
    /// By depth, the last statement of each of those functions.
    pub(super) statements: Vec<Option<Moment>>,
    pub(super) hits: Option<(Moment, Vec<Hit>)>,
}

#[derive(Clone)]
pub(super) struct Stepper {
    pub(super) symbols: Arc<Symbols>,
    pub(super) variables: Arc<Variables>,
    pub(super) history: Arc<History>,
    pub(super) stop_points: Arc<StopPoints>,
    pub(super) interrupt: Option<Arc<AtomicBool>>,
    /// Jumps and replays have none.
    pub(super) live: Option<Arc<dyn Live>>,
    pub(super) goal: Goal,
    /// Where the motion began. Up to there it only replays.
    pub(super) from: Moment,
    pub(super) now: Moment,
    /// A snapshot is wanted of the goal, so the changes made there are left out.
    pub(super) stops_before_changes: bool,
    /// While searching, stop_points are noted here and stop nothing.
    pub(super) trail: Option<Trail>,
    /// It must not count what is only replayed, and only the stepper knows what that is.
    pub(super) coverage: Option<Coverage>,
    pub(super) stop: Option<Stop>,
    pub(super) memory: Memory,
}

#[derive(Clone, Default)]
pub(super) struct Memory {
    watched: Vec<Option<Value>>,
    /// The last moment visited.
    moment: Moment,
    /// The frame that ran a statement there, and its caller.
    frames: [Option<Frame>; 2],
    /// By depth, the statement that each running function ran last.
    statements: Vec<usize>,
    returned: Option<Value>,
}

fn is_return(vm: &Vm, statement: usize) -> bool {
    let statement = vm.program().statements().get(statement);
    statement.is_some_and(|statement| matches!(statement.opcode, Opcode::Return | Opcode::Done))
}

impl Stepper {
    fn scope<'a>(&'a self, world: &'a World) -> Scope<'a> {
        Scope {
            world,
            symbols: &self.symbols,
            variables: &self.variables,
            depth: world.vm().depth().checked_sub(1),
            subject: None,
        }
    }

    pub(super) fn is_interrupted(&self) -> bool {
        (self.interrupt.as_ref()).is_some_and(|flag| flag.load(Ordering::Relaxed))
    }

    /// Whether this turn needs following statement by statement, which is several times slower.
    pub(super) fn is_needed(&self) -> bool {
        let stops_within = match self.goal {
            Goal::Reach(target) => target.turn == self.now.turn,
            Goal::Run => false,
            _ => true,
        };
        stops_within
            || self.now < self.from
            || self.trail.is_some()
            || !self.stop_points.is_empty()
            || self.history.intrudes_on(self.now.turn)
            || self.is_interrupted()
    }

    /// Takes the watched values as they are now to be the old ones.
    pub(super) fn begin(&mut self, world: &World) {
        let watches = self.stop_points.watches.values();
        self.memory.watched = watches.map(|watch| watch.read(self.scope(world))).collect();
        self.memory.moment = self.now;
    }

    /// Notes that a call has returned, which ends a motion that began at it or inside it.
    pub(super) fn call_returned(&mut self, made: Moment, result: Value) {
        let ends = match self.goal {
            Goal::Reach(_) => false,
            Goal::Return(_) => self.memory.returned.is_some(),
            _ => made <= self.from,
        };
        if ends && self.now >= self.from {
            self.memory.returned = Some(result);
        }
    }

    /// Deals with the moment between two turns.
    pub(super) fn rest(&mut self, world: &mut World) -> Result {
        let hits = self.arrive(world)?;
        self.memory.statements.clear();
        self.memory.frames = [None; 2];
        self.conclude(hits, self.goal == Goal::Reach(self.now));
        Ok(())
    }

    /// Looks for writes since the last moment, and makes this one's changes.
    pub(super) fn arrive(&mut self, world: &mut World) -> Result<Vec<Hit>> {
        let mut hits = self.changed_watches(world, None);
        self.note(self.memory.moment, &mut hits);
        if self.history.apply_changes(self.now, world)? {
            hits.extend(self.changed_watches(world, Some(Writer::User)));
            self.note(self.now, &mut hits);
        }
        self.memory.moment = self.now;
        Ok(hits)
    }

    /// In a search, moves hits to the trail.
    fn note(&mut self, moment: Moment, hits: &mut Vec<Hit>) {
        if let Some(trail) = self.trail.as_mut().filter(|_| !hits.is_empty()) {
            let hits = std::mem::take(hits);
            match &mut trail.hits {
                _ if moment >= self.from => {}
                Some((last, earlier)) if *last == moment => earlier.extend(hits),
                _ => trail.hits = Some((moment, hits)),
            }
        }
    }

    fn conclude(&mut self, hits: Vec<Hit>, arrived: bool) {
        let returned = self.memory.returned.take();
        let reason = if !hits.is_empty() {
            Reason::Hit
        } else if arrived || returned.is_some() {
            Reason::Arrived
        } else if !self.now.is_at_rest() && self.is_interrupted() {
            Reason::Interrupted
        } else {
            return;
        };
        self.stop = Some(Stop {
            reason,
            hits,
            returned,
        });
    }

    fn changed_watches(&mut self, world: &World, writer: Option<Writer>) -> Vec<Hit> {
        let mut hits = Vec::new();
        if self.memory.watched.is_empty() {
            return hits;
        }
        let mut watched = std::mem::take(&mut self.memory.watched);
        for ((&number, watch), last) in self.stop_points.watches.iter().zip(&mut watched) {
            let old = std::mem::replace(last, watch.read(self.scope(world)));
            if let (Some(old), Some(new)) = (old, last)
                && !old.is_identical(new)
            {
                hits.push(Hit::Watch {
                    number,
                    old,
                    new: new.clone(),
                    writer: writer.unwrap_or_else(|| self.last_writer(world)),
                    tick: world.current_tick(),
                });
            }
        }
        self.memory.watched = watched;
        hits
    }

    /// A return writes nothing that can be watched, so what follows one is its caller's doing.
    fn last_writer(&self, world: &World) -> Writer {
        let acting = match self.memory.frames {
            [Some(frame), caller] if is_return(world.vm(), frame.statement) => caller,
            [frame, _] => frame,
        };
        let Some(frame) = acting else {
            return Writer::Engine;
        };
        match callee_at(world.vm(), frame.statement) {
            Some(callee) if world.game().builtin(callee).is_some() => {
                Writer::Builtin(callee, frame)
            }
            _ => Writer::Statement(frame),
        }
    }

    fn breakpoint_hits(&self, world: &World, is_entry: bool, hits: &mut Vec<Hit>) {
        let statement = world.vm().next_statement();
        for (&number, breakpoint) in &self.stop_points.breakpoints {
            let is_here = match &breakpoint.site {
                Site::Entry(_) if !is_entry => false,
                Site::Entry(places) | Site::Line(places) => {
                    places.iter().any(|place| place.1 == statement)
                }
                Site::Builtin(builtin) => callee_at(world.vm(), statement) == Some(*builtin),
            };
            let condition = breakpoint.condition.as_ref().filter(|_| is_here);
            let problem = match condition.map(|condition| self.scope(world).evaluate(condition)) {
                _ if !is_here => continue,
                Some(Ok(value)) if !value.is_true() => continue,
                Some(Err(error)) => Some(error.to_string()),
                _ => None,
            };
            hits.push(Hit::Breakpoint { number, problem });
        }
    }

    /// Deals with the moment before a statement.
    fn visit(&mut self, world: &mut World) -> Result {
        self.now.statement += 1;
        let mut hits = self.arrive(world)?;
        let (vm, now) = (world.vm(), self.now);
        let (statement, depth, program) = (vm.next_statement(), vm.depth(), vm.program());
        let last = self.memory.statements.get(depth - 1).copied();
        let line = program.line(statement);
        let starts_line = last.is_none_or(|last| {
            (line.is_none() || last > statement || program.line(last) != line)
                && !skips_its_line(program, statement)
        });
        let is_target = self.goal == Goal::Reach(now);

        // After the user's call the same statement comes round again, and should not stop twice.
        if last != Some(statement)
            || program.statements()[statement]
                .jump_target(statement)
                .is_some()
        {
            self.breakpoint_hits(world, last.is_none(), &mut hits);
        }
        self.note(now, &mut hits);
        if let Some(trail) = &mut self.trail {
            trail.lines.resize(depth, None);
            trail.statements.resize(depth, None);
            if !is_target {
                (trail.statement, trail.statements[depth - 1]) = (Some(now), Some(now));
                if starts_line {
                    (trail.line, trail.lines[depth - 1]) = (Some(now), Some(now));
                }
            }
            self.conclude(hits, is_target);
        } else if now > self.from {
            let arrived = match &mut self.goal {
                Goal::StatementWithin(deepest) => depth <= *deepest,
                Goal::Line => starts_line,
                Goal::LineWithin(deepest) => {
                    *deepest = depth.min(*deepest);
                    starts_line && depth == *deepest
                }
                _ => is_target,
            };
            self.conclude(hits, arrived);
        }
        if self.stop.is_some() {
            return Err(ErrorKind::Halted.into());
        }
        self.leave(world, statement, depth);
        Ok(())
    }

    fn leave(&mut self, world: &mut World, statement: usize, depth: usize) {
        if self.now == self.from {
            // The audience has had these.
            world.take_events();
        }
        if let Some(coverage) = self.coverage.as_mut().filter(|_| self.now >= self.from) {
            coverage.count(world.vm());
        }
        let (vm, memory) = (world.vm(), &mut self.memory);
        let mut frames = vm.frames().rev();
        memory.frames = [frames.next(), frames.next()];
        memory.statements.resize(depth, statement);
        memory.statements[depth - 1] = statement;
        if is_return(vm, statement) && !self.history.calls.contains_key(&self.now) {
            memory.statements.pop();
            if let Some(frame) = memory.frames[0]
                && self.goal == Goal::Return(depth)
                && self.now >= self.from
            {
                let offset = vm.program().statements()[statement].operands[0];
                let kind = result_type(world.game(), &self.symbols.layout, frame.function);
                memory.returned = Some(Place::new(Home::Globals, offset, kind).read(world));
            }
        }
    }

    /// Makes the user's call on top of the running functions, without disturbing them.
    fn call_within(&mut self, world: &mut World, call: &Call) -> Result {
        let made = self.now;
        let scratch = self
            .symbols
            .scratch_words()
            .map(|word| (word, world.vm().get(word)));
        let scratch: Vec<_> = scratch.collect();
        // The world has handed its observer over for now, so a copy follows the call.
        world.attach(self.clone());
        let result = call.make(world);
        if let Some(stepper) = world.detach() {
            *self = stepper;
        }
        self.call_returned(made, result?);
        world.edit(|vm| {
            scratch
                .into_iter()
                .for_each(|(word, value)| vm.set(word, value))
        });
        Ok(())
    }
}

impl Observer for Stepper {
    fn statement(&mut self, world: &mut World) -> Result {
        self.visit(world)?;
        while let Some(call) = self.history.calls.get(&self.now).cloned() {
            self.call_within(world, &call)?;
            self.visit(world)?;
        }
        Ok(())
    }
}
