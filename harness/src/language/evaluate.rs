//! What expressions mean. Evaluating never changes the game: calls run in a copy of it.

use std::borrow::Cow;

use qcvm_vm::{Entity, Function, Type};
use qcvm_world::World;

use super::expression::{Expression, Form, Node};
use super::operators::Operator;
use super::place::{Call, Home, Place};
use super::scope::{Meaning, Scope, Variable, axis_of, unknown};
use super::value::Value;
use crate::error::{Error, Result};
use crate::symbols::signature::{parameter_types, result_type};

const MAX_ARGUMENTS: usize = 8;

pub(super) struct Evaluation<'a> {
    pub(super) scope: Scope<'a>,
    pub(super) expression: &'a Expression,
    pub(super) world: Cow<'a, World>,
}

impl<'a> Scope<'a> {
    fn begin(self, expression: &'a Expression) -> Evaluation<'a> {
        Evaluation {
            scope: self,
            expression,
            world: Cow::Borrowed(self.world),
        }
    }

    /// A value to show. That of a `find` that matched nothing is the world.
    pub(crate) fn evaluate(self, expression: &'a Expression) -> Result<Value> {
        let mut evaluation = self.begin(expression);
        match evaluation.meaning(&expression.root)? {
            Meaning::Unmatched(_) => Ok(Value::Entity(Entity::WORLD)),
            meaning => evaluation.read(&expression.root, &meaning),
        }
    }

    /// A value to use, which a `find` that matched nothing does not have.
    pub(crate) fn operand(self, expression: &'a Expression) -> Result<Value> {
        self.begin(expression).value(&expression.root)
    }

    pub(crate) fn holds(self, expression: &'a Expression) -> Result<bool> {
        self.begin(expression).truth(&expression.root)
    }

    /// A value to keep under a name.
    pub(crate) fn variable(self, expression: &'a Expression) -> Result<Variable> {
        let mut evaluation = self.begin(expression);
        Ok(match evaluation.meaning(&expression.root)? {
            Meaning::Unmatched(search) => Variable::Unmatched(search),
            meaning => Variable::new(evaluation.read(&expression.root, &meaning)?, self.world),
        })
    }

    pub(crate) fn entity(self, expression: &'a Expression) -> Result<Entity> {
        let mut evaluation = self.begin(expression);
        let value = evaluation.value(&expression.root)?;
        evaluation.entity(&expression.root, &value)
    }

    /// An entity that has not been removed.
    pub(crate) fn live_entity(self, expression: &'a Expression) -> Result<Entity> {
        let entity = self.entity(expression)?;
        match self.world.is_in_use(entity) {
            true => Ok(entity),
            false => Err(expression.mistake(&expression.root.span, "this entity has been removed")),
        }
    }

    /// Where the value is kept, unless it is only computed.
    pub(crate) fn place(self, expression: &'a Expression) -> Result<Option<Place>> {
        Ok(match self.begin(expression).meaning(&expression.root)? {
            Meaning::Place(place) => Some(place),
            _ => None,
        })
    }

    /// The function and the arguments of an expression that is a call, without making it.
    pub(crate) fn call(self, expression: &'a Expression) -> Result<Call> {
        let root = &expression.root;
        match &root.form {
            Form::Call(callee, arguments) => self.begin(expression).call(root, callee, arguments),
            _ => Err(expression.mistake(&root.span, "expected a call, such as `main()`")),
        }
    }
}

impl Evaluation<'_> {
    pub(super) fn mistake(&self, node: &Node, problem: impl Into<String>) -> Error {
        self.expression.mistake(&node.span, problem)
    }

    pub(super) fn mismatch(&self, node: &Node, wanted: Type, value: &Value) -> Error {
        let found = value.kind();
        self.mistake(
            node,
            format!("expected type {wanted}, but this has type {found}"),
        )
    }

    pub(super) fn value(&mut self, node: &Node) -> Result<Value> {
        let meaning = self.meaning(node)?;
        self.read(node, &meaning)
    }

    pub(super) fn truth(&mut self, node: &Node) -> Result<bool> {
        Ok(match self.meaning(node)? {
            Meaning::Unmatched(_) | Meaning::Gone(_) => false,
            meaning => self.read(node, &meaning)?.is_true(),
        })
    }

    fn read(&self, node: &Node, meaning: &Meaning) -> Result<Value> {
        let text = self.expression.text_of(node);
        match meaning {
            Meaning::Place(place) => Ok(place.read(&self.world)),
            Meaning::Value(value) => Ok(value.clone()),
            // This is no mistake in the line, since a later tick may have a match.
            Meaning::Unmatched(search) if search == text => {
                Err(Error::Unmet(format!("`{search}` matches nothing")))
            }
            Meaning::Unmatched(search) => Err(Error::Unmet(format!(
                "`{text}` is no entity: `{search}` matched nothing"
            ))),
            Meaning::Gone(entity) => Err(self.mistake(
                node,
                format!(
                    "this was {entity}, but its slot or its level is another's now; read it \
                     sooner, or `find` it again"
                ),
            )),
        }
    }

    fn meaning(&mut self, node: &Node) -> Result<Meaning> {
        Ok(Meaning::Value(match &node.form {
            Form::Literal(value) => value.clone(),
            Form::Name(name) => {
                let unknown = || unknown(self.expression, node, name, "name", self.scope.names());
                return self.scope.look_up(name).ok_or_else(unknown);
            }
            Form::Member(owner, name) => return self.member(node, owner, name),
            Form::Not(inner) => Value::Float((!self.truth(inner)?).into()),
            Form::Negate(inner) => match self.value(inner)? {
                Value::Float(number) => Value::Float(-number),
                Value::Vector(vector) => Value::Vector(-vector),
                other => return Err(self.mismatch(inner, Type::Float, &other)),
            },
            Form::Binary(operator, sides) => self.binary(node, *operator, sides)?,
            Form::Where(_) => return Err(self.mistake(node, "`where` does not belong here")),
            Form::Call(callee, arguments) => {
                if let Some(found) = self.search(node, callee, arguments)? {
                    return Ok(found);
                }
                let call = self.call(node, callee, arguments)?;
                let result = call.make(self.world.to_mut());
                let result =
                    result.map_err(|error| self.mistake(node, error.kind().to_string()))?;
                if callee.name() == Some("find") && !result.is_true() {
                    return Ok(Meaning::Unmatched(self.expression.text_of(node).into()));
                }
                result
            }
        }))
    }

    fn binary(&mut self, node: &Node, operator: Operator, sides: &[Node; 2]) -> Result<Value> {
        let truth = |holds: bool| Ok(Value::Float(holds.into()));
        let [left, right] = sides;
        match operator {
            Operator::And => return truth(self.truth(left)? && self.truth(right)?),
            Operator::Or => return truth(self.truth(left)? || self.truth(right)?),
            _ => {}
        }
        let (mut values, mut is_gone) = (Vec::new(), false);
        let compares = matches!(operator, Operator::Equal | Operator::NotEqual);
        for (side, other) in [(left, right), (right, left)] {
            values.push(match self.meaning(side)? {
                Meaning::Unmatched(_) if compares && other.is_world() => {
                    Value::Entity(Entity::WORLD)
                }
                Meaning::Gone(_) if compares => {
                    is_gone = true;
                    Value::Entity(Entity::WORLD)
                }
                meaning => self.read(side, &meaning)?.converted_to(Type::Float),
            });
        }
        match operator.apply(&values[0], &values[1]) {
            // An entity that is gone is none of those that are here.
            Some(_) if is_gone => truth(operator == Operator::NotEqual),
            Some(value) => Ok(value),
            None => {
                let (left, right) = (values[0].kind(), values[1].kind());
                let problem = format!("this operator does not take {left} and {right}");
                Err(self.mistake(node, problem))
            }
        }
    }

    fn entity(&self, node: &Node, value: &Value) -> Result<Entity> {
        let &Value::Entity(entity) = value else {
            return Err(self.mismatch(node, Type::Entity, value));
        };
        let checked = self.world.vm().entities().check(entity);
        checked.map_err(|fault| self.mistake(node, fault.to_string()))
    }

    fn member(&mut self, node: &Node, owner: &Node, name: &str) -> Result<Meaning> {
        let meaning = self.meaning(owner)?;
        let value = self.read(owner, &meaning)?;
        if let Some(component) = axis_of(name).and_then(|axis| meaning.component(axis)) {
            return Ok(component);
        }
        let entity = self.entity(owner, &value)?;
        let (offset, kind) = self.field(node, name)?;
        Ok(Meaning::Place(Place::new(
            Home::Entity(entity),
            offset,
            kind,
        )))
    }

    /// A field by its own name, or by that of a variable that holds one.
    pub(super) fn field(&self, node: &Node, name: &str) -> Result<(u32, Type)> {
        let held = || match self.read(node, &self.scope.look_up(name)?).ok()? {
            Value::Field(offset, kind) => Some((offset, kind)),
            _ => None,
        };
        let unknown = || {
            unknown(
                self.expression,
                node,
                name,
                "field",
                self.scope.field_names(),
            )
        };
        self.scope.field(name).or_else(held).ok_or_else(unknown)
    }

    fn call(&mut self, node: &Node, callee: &Node, arguments: &[Node]) -> Result<Call> {
        let game = self.scope.world.game();
        let name = self.expression.text_of(callee);
        let is_search = |error| match name {
            "find" | "count" => self.expression.mistake(
                &node.span,
                format!("expected `{name}(FIELD, VALUE)` or `{name}(where EXPR)`"),
            ),
            "sum" => (self.expression).mistake(&node.span, "expected `sum(EXPR where EXPR)`"),
            _ => error,
        };
        let meaning = self.meaning(callee).map_err(is_search)?;
        // The engine calls a function in a field with that field's entity as `self`.
        let own = match meaning {
            Meaning::Place(Place {
                home: Home::Entity(entity),
                ..
            }) => Some(entity),
            _ => None,
        };
        let function = match self.read(callee, &meaning)? {
            Value::Function(Function::NULL) => {
                return Err(self.mistake(callee, "this is the null function"));
            }
            Value::Function(function) => function,
            other => return Err(self.mismatch(callee, Type::Function, &other)),
        };
        let layout = &self.scope.symbols.layout;
        let parameters = parameter_types(game, layout, function);
        let takes_more = game
            .builtin(function)
            .is_some_and(|builtin| builtin.signature.contains("..."));
        let most = if takes_more {
            MAX_ARGUMENTS
        } else {
            parameters.len()
        };
        if !(parameters.len()..=most).contains(&arguments.len()) {
            let spell = |kind: &Option<Type>| kind.map_or("value".into(), |kind| kind.to_string());
            let kinds: Vec<String> = parameters.iter().map(spell).collect();
            let (kinds, given) = (kinds.join(", "), arguments.len());
            return Err(self.mistake(
                node,
                format!("expected `{name}({kinds})`, but the number of arguments is {given}"),
            ));
        }
        let mut values = Vec::new();
        for (index, argument) in arguments.iter().enumerate() {
            let mut value = self.value(argument)?;
            if let Some(&Some(kind)) = parameters.get(index) {
                value = value.converted_to(kind);
                if kind != value.kind() {
                    return Err(self.mismatch(argument, kind, &value));
                }
            }
            values.push(value);
        }
        Ok(Call {
            function,
            arguments: values,
            result: result_type(game, layout, function),
            own,
            activator: None,
        })
    }
}
