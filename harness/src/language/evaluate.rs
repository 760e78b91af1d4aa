//! What expressions mean. Evaluating never changes the game: calls run in a copy of it.

use std::borrow::Cow;
use std::collections::BTreeMap;

use qcvm_vm::{Entity, Function, Type};
use qcvm_world::{World, text};

use super::expression::{Expression, Form, Node};
use super::operators::Operator;
use super::value::Value;
use crate::error::{Error, Result};
use crate::language::place::{Call, Home, Place};
use crate::symbols::signature::{builtin_parameters, parameter_types, result_type};
use crate::symbols::{Symbols, callee_at};

/// What `let` has named.
pub(crate) type Variables = BTreeMap<String, Value>;

/// Names that mean something in every game.
pub(crate) const OWN_NAMES: [&str; 5] = ["player", "tick", "world", "find", "count"];
const MAX_ARGUMENTS: usize = 8;

/// Everything that gives names their meaning.
#[derive(Clone, Copy)]
pub(crate) struct Scope<'a> {
    pub(crate) world: &'a World,
    pub(crate) symbols: &'a Symbols,
    pub(crate) variables: &'a Variables,
    /// The frame whose locals are in sight.
    pub(crate) depth: Option<usize>,
    /// The entity that `self` and bare field names stand for.
    pub(crate) subject: Option<Entity>,
}

enum Meaning {
    Place(Place),
    Value(Value),
}

struct Evaluation<'a> {
    scope: Scope<'a>,
    expression: &'a Expression,
    world: Cow<'a, World>,
}

/// `origin_z` as `origin` and 2. Optimising compilers drop the definitions of components.
fn split_component(name: &str) -> Option<(&str, u32)> {
    let (whole, axis) = name.rsplit_once('_')?;
    Some((whole, axis_of(axis)?))
}

fn axis_of(name: &str) -> Option<u32> {
    (0..)
        .zip(["x", "y", "z"])
        .find_map(|(axis, known)| (name == known).then_some(axis))
}

impl Meaning {
    fn component(self, axis: u32) -> Option<Self> {
        match self {
            Self::Place(place) if place.kind == Type::Vector => Some(Self::Place(Place {
                offset: place.offset + axis,
                kind: Type::Float,
                ..place
            })),
            Self::Value(Value::Vector(vector)) => {
                Some(Self::Value(Value::Float(vector[axis as usize])))
            }
            _ => None,
        }
    }
}

impl<'a> Scope<'a> {
    fn begin(self, expression: &'a Expression) -> Evaluation<'a> {
        Evaluation {
            scope: self,
            expression,
            world: Cow::Borrowed(self.world),
        }
    }

    pub(crate) fn evaluate(self, expression: &'a Expression) -> Result<Value> {
        self.begin(expression).value(&expression.root)
    }

    pub(crate) fn entity(self, expression: &'a Expression) -> Result<Entity> {
        let mut evaluation = self.begin(expression);
        let value = evaluation.value(&expression.root)?;
        evaluation.entity(&expression.root, &value)
    }

    /// Where the value is kept, unless it is only computed.
    pub(crate) fn place(self, expression: &'a Expression) -> Result<Option<Place>> {
        Ok(match self.begin(expression).meaning(&expression.root)? {
            Meaning::Place(place) => Some(place),
            Meaning::Value(_) => None,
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

    /// Looks for a name that would mean nothing here, even with these locals.
    pub(crate) fn check_names(self, expression: &'a Expression, locals: &[&str]) -> Result {
        let is_local = |name: &str| {
            let whole = split_component(name).map(|(whole, _)| whole);
            locals.contains(&name) || whole.is_some_and(|whole| locals.contains(&whole))
        };
        let mut nodes = vec![&expression.root];
        while let Some(node) = nodes.pop() {
            if let Form::Name(name) | Form::Member(_, name) = &node.form
                && !is_local(name)
                && !OWN_NAMES.contains(&name.as_str())
                && axis_of(name).is_none()
                && self.look_up(name).is_none()
            {
                let names = self.names().chain(locals.iter().copied());
                return Err(unknown(expression, node, name, "name", names));
            }
            nodes.extend(node.form.children());
        }
        Ok(())
    }

    /// Those of the frame in sight.
    pub(crate) fn locals(self) -> impl Iterator<Item = (&'a str, Place)> {
        let vm = self.world.vm();
        let frame = self
            .depth
            .and_then(|depth| Some((depth, vm.frames().nth(depth)?)));
        frame.into_iter().flat_map(move |(depth, frame)| {
            let home = Home::Frame(depth, frame.function);
            let locals = self.symbols.locals(frame.function).iter();
            locals.map(move |local| (&*local.name, Place::new(home, local.offset, local.kind)))
        })
    }

    /// Those of the builtin that the innermost frame is about to call.
    pub(crate) fn arguments(self) -> impl Iterator<Item = (&'a str, Place)> {
        let vm = self.world.vm();
        let frame = vm
            .frames()
            .next_back()
            .filter(|_| self.depth == vm.depth().checked_sub(1));
        let callee = frame.and_then(|frame| callee_at(vm, frame.statement));
        let parameters = callee.map(|callee| builtin_parameters(self.world.game(), callee));
        (parameters.into_iter().flatten().enumerate())
            .map(|(index, (name, kind))| (name, Place::argument(index, kind)))
    }

    pub(crate) fn names(self) -> impl Iterator<Item = &'a str> {
        let program = self.world.vm().program();
        (self.locals().chain(self.arguments()).map(|(name, _)| name))
            .chain(self.variables.keys().map(String::as_str))
            .chain(OWN_NAMES)
            .chain(self.symbols.globals().map(|global| global.name.as_str()))
            .chain(program.functions().iter().map(|info| info.name.as_str()))
            .chain(self.field_names())
    }

    pub(crate) fn field_names(self) -> impl Iterator<Item = &'a str> {
        let fields = self.world.vm().program().fields().iter();
        fields.map(|field| field.name.as_str())
    }

    fn field(self, name: &str) -> Option<(u32, Type)> {
        let program = self.world.vm().program();
        let whole = program
            .find_field(name)
            .map(|field| (field.offset, field.kind));
        whole.or_else(|| {
            let (whole, axis) = split_component(name)?;
            let field = program.find_field(whole)?;
            (field.kind == Type::Vector).then_some((field.offset + axis, Type::Float))
        })
    }

    fn look_up(self, name: &str) -> Option<Meaning> {
        let component = |find: fn(Self, &str) -> Option<Meaning>| {
            let (whole, axis) = split_component(name)?;
            find(self, whole)?.component(axis)
        };
        (self.look_nearby(name))
            .or_else(|| component(Self::look_nearby))
            .or_else(|| self.look_in_program(name))
            .or_else(|| component(Self::look_in_program))
    }

    fn look_nearby(self, name: &str) -> Option<Meaning> {
        if let Some(subject) = self.subject {
            if name == "self" {
                return Some(Meaning::Value(Value::Entity(subject)));
            }
            if let Some((offset, kind)) = self.field(name) {
                return Some(Meaning::Place(Place::new(
                    Home::Entity(subject),
                    offset,
                    kind,
                )));
            }
        }
        match self.locals().find(|(local, _)| *local == name) {
            Some((_, place)) => Some(Meaning::Place(place)),
            None => self.variables.get(name).cloned().map(Meaning::Value),
        }
    }

    fn look_in_program(self, name: &str) -> Option<Meaning> {
        let player = name.strip_prefix("player").and_then(|number| match number {
            "" => Some(1),
            _ => number.parse().ok(),
        });
        let players = 1..=self.world.settings().players as u32;
        let value = if let Some(player) = player.filter(|player| players.contains(player)) {
            Value::Entity(Entity(player))
        } else if name == "tick" {
            Value::Float(self.world.current_tick() as f32)
        } else if name == "world" {
            Value::Entity(Entity::WORLD)
        } else if let Some(global) = self.symbols.global(name)
            && (global.kind != Type::Field || self.field(name).is_none())
        {
            return Some(Meaning::Place(Place::new(
                Home::Globals,
                global.offset,
                global.kind,
            )));
        } else if let Some(function) = self.world.vm().program().find_function(name) {
            Value::Function(function)
        } else if let Some((_, place)) = self.arguments().find(|(known, _)| *known == name) {
            return Some(Meaning::Place(place));
        } else {
            let (offset, kind) = self.field(name)?;
            Value::Field(offset, kind)
        };
        Some(Meaning::Value(value))
    }
}

fn unknown<'a>(
    expression: &Expression,
    node: &Node,
    name: &str,
    what: &str,
    candidates: impl Iterator<Item = &'a str>,
) -> Error {
    let start = node.span.start + expression.text_of(node).rfind(name).unwrap_or(0);
    let suggestion = text::suggestion(name, candidates.filter(|known| *known != name));
    let problem = format!("there is no {what} `{name}` here{suggestion}");
    expression.mistake(&(start..start + name.len()), problem)
}

impl Evaluation<'_> {
    fn mistake(&self, node: &Node, problem: impl Into<String>) -> Error {
        self.expression.mistake(&node.span, problem)
    }

    fn mismatch(&self, node: &Node, wanted: Type, value: &Value) -> Error {
        let found = value.kind();
        self.mistake(
            node,
            format!("expected type {wanted}, but this has type {found}"),
        )
    }

    fn value(&mut self, node: &Node) -> Result<Value> {
        let meaning = self.meaning(node)?;
        Ok(self.read(meaning))
    }

    fn read(&self, meaning: Meaning) -> Value {
        match meaning {
            Meaning::Place(place) => place.read(&self.world),
            Meaning::Value(value) => value,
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
            Form::Not(inner) => Value::Float((!self.value(inner)?.is_true()).into()),
            Form::Negate(inner) => match self.value(inner)? {
                Value::Float(number) => Value::Float(-number),
                Value::Vector(vector) => Value::Vector(-vector),
                other => return Err(self.mismatch(inner, Type::Float, &other)),
            },
            Form::Binary(operator, sides) => self.binary(node, *operator, sides)?,
            Form::Call(callee, arguments) => match (&callee.form, arguments.as_slice()) {
                (Form::Name(name), [field, wanted]) if name == "find" => {
                    let first = self.search(field, wanted)?.first().copied();
                    Value::Entity(first.unwrap_or(Entity::WORLD))
                }
                (Form::Name(name), [field, wanted]) if name == "count" => {
                    Value::Float(self.search(field, wanted)?.len() as f32)
                }
                _ => {
                    let call = self.call(node, callee, arguments)?;
                    let result = call.make(self.world.to_mut());
                    result.map_err(|error| self.mistake(node, error.kind().to_string()))?
                }
            },
        }))
    }

    fn binary(&mut self, node: &Node, operator: Operator, sides: &[Node; 2]) -> Result<Value> {
        let left = self.value(&sides[0])?;
        if let (Operator::And, false) | (Operator::Or, true) = (operator, left.is_true()) {
            return Ok(Value::Float(left.is_true().into()));
        }
        let right = self.value(&sides[1])?;
        operator.apply(&left, &right).ok_or_else(|| {
            let (left, right) = (left.kind(), right.kind());
            self.mistake(
                node,
                format!("this operator does not take {left} and {right}"),
            )
        })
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
        let value = match &meaning {
            Meaning::Place(place) => place.read(&self.world),
            Meaning::Value(value) => value.clone(),
        };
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
    fn field(&self, node: &Node, name: &str) -> Result<(u32, Type)> {
        let held = || match self.read(self.scope.look_up(name)?) {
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

    fn search(&mut self, field: &Node, wanted: &Node) -> Result<Vec<Entity>> {
        let Form::Name(name) = &field.form else {
            return Err(self.mistake(field, "expected the name of a field, such as `classname`"));
        };
        let ((offset, kind), value) = (self.field(field, name)?, self.value(wanted)?);
        if value.kind() != kind {
            return Err(self.mismatch(wanted, kind, &value));
        }
        let world = &*self.world;
        let read = |entity| Place::new(Home::Entity(entity), offset, kind).read(world);
        Ok(world
            .entities()
            .filter(|&entity| read(entity) == value)
            .collect())
    }

    fn call(&mut self, node: &Node, callee: &Node, arguments: &[Node]) -> Result<Call> {
        let game = self.scope.world.game();
        let name = self.expression.text_of(callee);
        let is_search = |error| match name {
            "find" | "count" => self
                .expression
                .mistake(&node.span, format!("expected `{name}(FIELD, VALUE)`")),
            _ => error,
        };
        let function = match self.value(callee).map_err(is_search)? {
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
            let value = self.value(argument)?;
            if let Some(&Some(kind)) = parameters.get(index)
                && kind != value.kind()
            {
                return Err(self.mismatch(argument, kind, &value));
            }
            values.push(value);
        }
        Ok(Call {
            function,
            arguments: values,
            result: result_type(game, layout, function),
        })
    }
}
