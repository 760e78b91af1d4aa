//! What the user has the game and its players do: `call`, `use` and `player`.

use qcvm_vm::{Entity, Function, Type, Vec3};
use qcvm_world::field;

use super::session::Session;
use super::stepper::Goal;
use super::stop::Stop;
use crate::error::{Error, Result};
use crate::language::command::Invocation;
use crate::language::place::Call;
use crate::language::{Expression, Value};
use crate::run::Audience;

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
        self.make_call(call, goal, audience)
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
        self.make_call(call, Goal::Run, audience)
    }

    fn make_call(&mut self, call: Call, goal: Goal, audience: &mut dyn Audience) -> Result<Stop> {
        self.give_texts(&call.arguments);
        self.timeline.branch(self.now).add_call(self.now, call);
        self.advance(goal, true, audience)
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
