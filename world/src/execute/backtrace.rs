//! Where a game is: its QuakeC frames, with the engine's reasons for calling them in between.

use std::fmt;

use qcvm_vm::{Body, Entity, Fault, Function};

use crate::entity::bindings::global;
use crate::error::{Error, ErrorKind, Scene, Step};
use crate::world::World;

/// Why the engine calls QuakeC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[allow(missing_docs, reason = "the messages document the fields")]
pub enum Cause {
    /// [`World::call`]
    Host,
    /// An entity of the level is being set up.
    Spawn(Entity),
    /// Physics is about to run.
    StartFrame,
    /// An entity's `nextthink` has come.
    Think(Entity),
    /// Something was linked inside a trigger.
    Touch { trigger: Entity, by: Entity },
    /// One entity ran into another.
    Impact { mover: Entity, obstacle: Entity },
    /// A door or a lift could not move.
    Blocked { pusher: Entity, by: Entity },
    /// A player is about to move, or has moved.
    PlayerMove(Entity),
    /// A player joins a level.
    Join(Entity),
    /// A player leaves a level for the next.
    Leave(Entity),
    /// A player leaves the game.
    Disconnect(Entity),
    /// A player has typed `kill`.
    Kill(Entity),
    /// A player has typed a command, which the game may handle itself.
    Command(Entity),
}

impl fmt::Display for Cause {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Host => write!(formatter, "direct call"),
            Self::Spawn(entity) => write!(formatter, "spawning {entity}"),
            Self::StartFrame => write!(formatter, "start of the frame"),
            Self::Think(entity) => write!(formatter, "{entity} thinks"),
            Self::Touch { trigger, by } => write!(formatter, "{by} moved into trigger {trigger}"),
            Self::Impact { mover, obstacle } => write!(formatter, "{mover} ran into {obstacle}"),
            Self::Blocked { pusher, by } => write!(formatter, "{pusher} is blocked by {by}"),
            Self::PlayerMove(entity) => write!(formatter, "moving player {entity}"),
            Self::Join(entity) => write!(formatter, "player {entity} joins"),
            Self::Leave(entity) => write!(formatter, "player {entity} leaves the level"),
            Self::Command(entity) => write!(formatter, "player {entity} types a command"),
            Self::Disconnect(entity) => write!(formatter, "player {entity} disconnects"),
            Self::Kill(entity) => write!(formatter, "player {entity} types `kill`"),
        }
    }
}

impl World {
    /// What is running, innermost first.
    pub fn backtrace(&self) -> Vec<Step> {
        let program = &self.game.program;
        let builtin = |function: Function| {
            let info = program
                .function(function)
                .filter(|_| function != Function::NULL)?;
            // An optimising compiler drops the name.
            Some(Step::Builtin(
                match (self.game.builtin(function), info.body) {
                    (Some(builtin), _) if info.name.is_empty() => builtin.name.into(),
                    (_, Body::Builtin(number)) if info.name.is_empty() => format!("#{number}"),
                    _ => info.name.clone(),
                },
            ))
        };
        let mut frames = self.level.vm.frames().enumerate().rev().peekable();
        let mut steps = Vec::from_iter(builtin(self.calls.builtin));
        for entry in self.calls.entries.iter().rev() {
            while let Some((depth, frame)) = frames.next_if(|&(depth, _)| depth >= entry.depth) {
                steps.extend(program.function(frame.function).map(|info| Step::Function {
                    function: frame.function,
                    name: info.name.clone(),
                    file: info.file.clone(),
                    line: program.line(frame.statement),
                    statement: frame.statement,
                    depth,
                }));
            }
            if entry.cause != Cause::Host {
                steps.push(Step::Engine(entry.cause));
            }
            steps.extend(builtin(entry.within));
        }
        steps
    }

    /// Adds where the game was to an error that it caused.
    #[cold]
    pub(crate) fn with_scene(&self, mut error: Error) -> Error {
        if error.is_game_failure() || !self.calls.entries.is_empty() {
            let own = self.global(global::SELF);
            error.set_scene(Scene {
                tick: self.has_level().then_some(self.run.tick),
                own,
                classname: crate::text::name(self.classname(own)),
                backtrace: self.backtrace(),
            });
        }
        let advice = match error.kind() {
            ErrorKind::Fault(Fault::CallDepth(depth))
                if *depth == self.profile.limits.call_depth =>
            {
                self.game.limit_advice(|it| it.limits.call_depth)
            }
            ErrorKind::Fault(Fault::LocalsOverflow(_)) => {
                self.game.limit_advice(|it| it.limits.local_words)
            }
            ErrorKind::Fault(Fault::Runaway(_)) if self.settings.max_statements.is_none() => {
                self.game.limit_advice(|it| it.limits.statements)
            }
            _ => None,
        };
        error.with_advice(advice)
    }
}
