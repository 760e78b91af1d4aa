//! What the user has the game and its players do: `call`, `use` and `player`.

use qcvm_vm::{Entity, Function, Type, Vec3};
use qcvm_world::{Command, field};

use super::session::Session;
use super::stepper::Goal;
use super::stop::Stop;
use super::timeline::Change;
use crate::error::{Error, Result};
use crate::language::command::{Action, Invocation};
use crate::language::place::Call;
use crate::language::{Expression, ReplCommand, Value};
use crate::run::{Audience, Presence};

impl Session {
    /// Makes a call in the game itself, on top of whatever is running, now and in every replay.
    /// It stops at breakpoints, and if `step_in`, at its first statement. Later history is dropped.
    pub fn call(
        &mut self,
        call: &Expression,
        step_in: bool,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        let invocation = Invocation {
            call: call.clone(),
            own: None,
            steps_in: step_in,
        };
        self.invoke(&invocation, audience)
    }

    pub(super) fn invoke(
        &mut self,
        invocation: &Invocation,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.leave_failure()?;
        if self.is_waiting_to_spawn() {
            return Err(Error::Usage("the level has not spawned yet".into()));
        }
        let mut call = self.scope().call(&invocation.call)?;
        if let Some(own) = &invocation.own {
            call.own = Some(self.scope().live_entity(own)?);
        }
        let goal = match invocation.steps_in {
            true => Goal::StatementWithin(usize::MAX),
            false => Goal::Run,
        };
        let own = invocation.own.as_ref().map(|own| format!(" as {own}"));
        let line = format!("call {}{}", invocation.call, own.unwrap_or_default());
        let whole = Action::Call(Invocation {
            steps_in: false,
            ..invocation.clone()
        });
        self.make_call(call, &ReplCommand::new(whole, &line), goal, audience)
    }

    /// Calls an entity's `use`, as a trigger that the first player touched would.
    pub(super) fn fire(
        &mut self,
        target: &Expression,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.leave_failure()?;
        let entity = self.scope().live_entity(target)?;
        let function = self.world.get(entity, field::USE);
        if function == Function::NULL {
            let problem = format!("{} has no `use` function", self.world.describe(entity));
            return Err(target.mistake(&target.root.span, problem));
        }
        let player = self
            .world
            .players()
            .next()
            .filter(|_| self.world.has_level());
        let call = Call {
            function,
            arguments: Vec::new(),
            result: Type::Void,
            own: Some(entity),
            activator: Some(player.unwrap_or(Entity::WORLD)),
        };
        let command = ReplCommand::new(Action::Use(target.clone()), &format!("use {target}"));
        self.make_call(call, &command, Goal::Run, audience)
    }

    fn make_call(
        &mut self,
        call: Call,
        command: &ReplCommand,
        goal: Goal,
        audience: &mut dyn Audience,
    ) -> Result<Stop> {
        self.give_texts(&call.arguments);
        self.timeline.branch(self.now).add_call(self.now, call);
        self.log(command, self.tick());
        self.advance(goal, true, audience)
    }

    /// Has a player act in the next tick. What the world would ignore is refused.
    pub(super) fn command_player(
        &mut self,
        player: usize,
        command: Command,
        audience: &mut dyn Audience,
    ) -> Result {
        command.check_player(player, self.world.settings().slot_count())?;
        if !Presence::of(&self.world).follow(player, &command) {
            return Err(Error::Usage(match command {
                Command::Join => format!("player {player} is already in the game"),
                _ => format!(
                    "player {player} is not in the game; `player {player} join` comes first"
                ),
            }));
        }
        if let Command::Client(text) = &command {
            // It may hold a name, which the game can then print.
            let words = text.split(|byte| b" \"".contains(byte)).chain([&**text]);
            self.give_texts(&Vec::from_iter(
                words.map(|word| Value::String(word.into())),
            ));
        }
        self.change(Change::Player(player, command), audience)
    }

    /// A vector, or the middle of an entity's box.
    pub(super) fn point(&self, expression: &Expression) -> Result<Vec3> {
        let point = match self.scope().operand(expression)? {
            Value::Vector(point) => Some(point),
            Value::Entity(_) => {
                let entity = self.scope().live_entity(expression)?;
                let [origin, mins, maxs] = [field::ORIGIN, field::MINS, field::MAXS]
                    .map(|key| self.world.get(entity, key));
                Some(origin + (mins + maxs) * 0.5)
            }
            _ => None,
        };
        point.filter(|point| point.is_finite()).ok_or_else(|| {
            expression.mistake(
                &expression.root.span,
                "expected an entity, a vector, or X Y Z",
            )
        })
    }
}
