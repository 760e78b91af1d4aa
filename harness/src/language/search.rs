//! `find`, `count` and `sum`, which go through the entities.

use qcvm_vm::{Entity, Type};

use super::evaluate::Evaluation;
use super::expression::{Form, Node};
use super::operators::Operator;
use super::place::{Home, Place};
use super::scope::Meaning;
use super::value::Value;
use crate::error::Result;

impl Evaluation<'_> {
    /// The result of a call, unless it is one of the program's own functions.
    pub(super) fn search(
        &mut self,
        node: &Node,
        callee: &Node,
        arguments: &[Node],
    ) -> Result<Option<Meaning>> {
        let (given, condition) = match arguments {
            [
                given @ ..,
                Node {
                    form: Form::Where(condition),
                    ..
                },
            ] => (given, Some(&**condition)),
            _ => (arguments, None),
        };
        let found = match (callee.name(), given, condition) {
            (Some("find" | "count"), [field, wanted], None) => self.with_value(field, wanted)?,
            (Some("find" | "count"), [], Some(_)) => self.meeting(node, condition)?,
            (Some("sum"), [term], _)
                if condition.is_some() || self.scope.look_up("sum").is_none() =>
            {
                return Ok(Some(Meaning::Value(self.sum(node, term, condition)?)));
            }
            _ => return Ok(None),
        };
        Ok(Some(match (callee.name(), found.first()) {
            (Some("count"), _) => Meaning::Value(Value::Float(found.len() as f32)),
            (_, Some(&first)) => Meaning::Value(Value::Entity(first)),
            (_, None) => Meaning::Unmatched(self.expression.text_of(node).into()),
        }))
    }

    fn with_value(&mut self, field: &Node, wanted: &Node) -> Result<Vec<Entity>> {
        let Some(name) = field.name() else {
            return Err(self.mistake(field, "expected the name of a field, such as `classname`"));
        };
        let ((offset, kind), value) = (self.field(field, name)?, self.value(wanted)?);
        if value.kind() != kind {
            return Err(self.mismatch(wanted, kind, &value));
        }
        let world = &*self.world;
        let read = |entity| Place::new(Home::Entity(entity), offset, kind).read(world);
        let entities = world.entities();
        Ok(entities.filter(|&entity| read(entity) == value).collect())
    }

    fn meeting(&mut self, node: &Node, condition: Option<&Node>) -> Result<Vec<Entity>> {
        // Each level of nesting would multiply the time by the number of entities.
        if self.scope.subject.is_some() {
            return Err(self.mistake(node, "this cannot be inside a `where`; name it with `let`"));
        }
        let mut found = Vec::new();
        for entity in Vec::from_iter(self.world.entities()) {
            let holds = |this: &mut Self| condition.map_or(Ok(true), |node| this.truth(node));
            if self.about(entity, holds)? {
                found.push(entity);
            }
        }
        Ok(found)
    }

    fn sum(&mut self, node: &Node, term: &Node, condition: Option<&Node>) -> Result<Value> {
        let mut total = Value::Float(0.0);
        for entity in self.meeting(node, condition)? {
            let value = self.about(entity, |this| this.value(term))?;
            let added = Operator::Add.apply(&total, &value);
            total = added.ok_or_else(|| self.mismatch(term, Type::Float, &value))?;
        }
        Ok(total)
    }

    /// Evaluates with `self` and bare field names standing for an entity.
    fn about<T>(&mut self, entity: Entity, evaluate: impl FnOnce(&mut Self) -> T) -> T {
        self.scope.subject = Some(entity);
        let result = evaluate(self);
        self.scope.subject = None;
        result
    }
}
