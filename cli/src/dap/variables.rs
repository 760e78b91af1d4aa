//! Scopes, and the tree of values under them.

use std::collections::HashMap;

use qcvm_harness::vm::Entity;
use qcvm_harness::world::global;
use qcvm_harness::{Expression, Value};

use super::Debuggee;
use super::client::Client;
use super::request::{ScopesArguments, SetVariableArguments, VariablesArguments};
use super::response::{Answer, Body, Scope, Shape, Variable};

const AXES: [&str; 3] = ["x", "y", "z"];

/// Something that opens to show named values. It is read afresh each time.
#[derive(Clone, PartialEq, Eq, Hash)]
pub enum Container {
    Locals(usize),
    Globals,
    Entities,
    Entity(u32),
    /// The vector with this name in another container.
    Vector(Box<Container>, String),
    /// The bits of a vector that an expression gave.
    Computed([u32; 3]),
}

/// The numbers by which the editor knows containers, until the game moves.
#[derive(Default)]
pub struct Handles {
    containers: Vec<Container>,
    references: HashMap<Container, usize>,
}

impl Handles {
    pub fn clear(&mut self) {
        *self = Self::default();
    }

    fn reference(&mut self, container: Container) -> usize {
        *self.references.entry(container).or_insert_with_key(|new| {
            self.containers.push(new.clone());
            self.containers.len()
        })
    }

    fn get(&self, reference: usize) -> Answer<Container> {
        let container = self.containers.get(reference.wrapping_sub(1)).cloned();
        Ok(container.ok_or("that value is out of date, since the game has moved")?)
    }
}

fn components(vector: [f32; 3]) -> Vec<(String, Value)> {
    let named = AXES.into_iter().zip(vector);
    (named.map(|(axis, number)| (axis.to_owned(), Value::Float(number)))).collect()
}

/// An editor offers the value as it is shown for editing, so that spelling must be accepted.
fn as_expression(old: &Value, typed: &str) -> String {
    let typed = typed.trim();
    let is_number = |word: &str| word.parse::<f32>().is_ok();
    match old {
        Value::Vector(_) if typed.split_whitespace().all(is_number) => format!("'{typed}'"),
        Value::Function(_) => typed.trim_end_matches("()").to_owned(),
        Value::Entity(_) if typed.starts_with('#') => {
            (typed.split_once(" (").map_or(typed, |(number, _)| number)).to_owned()
        }
        _ => typed.to_owned(),
    }
}

impl Debuggee {
    pub fn scopes(&mut self, arguments: ScopesArguments) -> Answer {
        let mut containers = Vec::new();
        if let Some(frame) = self.frame_with_id(arguments.frame_id)? {
            containers.push(("Locals", Container::Locals(frame)));
            let own = self.session.world().global(global::SELF);
            containers.push(("self", Container::Entity(own.0)));
        }
        containers.push(("Globals", Container::Globals));
        containers.push(("Entities", Container::Entities));
        let scope = |(name, container)| Scope {
            name,
            expensive: container == Container::Entities,
            variables_reference: self.handles.reference(container),
        };
        let scopes = containers.into_iter().map(scope).collect();
        Ok(Body::Scopes { scopes })
    }

    fn contents(&mut self, container: &Container) -> Answer<Vec<(String, Value)>> {
        Ok(match container {
            Container::Locals(frame) => {
                self.session.select_frame(*frame)?;
                self.session.locals()
            }
            Container::Globals => self.session.globals(),
            Container::Entities => (self.session.world().entities())
                .map(|entity| (format!("#{}", entity.0), Value::Entity(entity)))
                .collect(),
            Container::Entity(number) => {
                let mut fields = self.session.fields(Entity(*number));
                // Most fields of most entities are zero, and would bury the rest.
                fields.sort_by_key(|(_, value)| !value.is_true());
                fields
            }
            Container::Vector(owner, name) => match self.member(owner, name)? {
                Value::Vector(vector) => components(vector.to_array()),
                _ => Vec::new(),
            },
            Container::Computed(bits) => components(bits.map(f32::from_bits)),
        })
    }

    fn member(&mut self, container: &Container, name: &str) -> Answer<Value> {
        let found = (self.contents(container)?.into_iter()).find(|(known, _)| known == name);
        Ok(found.ok_or_else(|| format!("there is no `{name}` here"))?.1)
    }

    /// A value's text and shape. `home` is where it is kept, if anywhere.
    pub fn present(&mut self, value: &Value, home: Option<(&Container, &str)>) -> (String, Shape) {
        let world = self.session.world();
        let text = match value {
            Value::Entity(entity) if *entity != Entity::WORLD => world.describe(*entity),
            _ => value.spelled(world),
        };
        let inside = match (value, home) {
            (Value::Entity(entity), _) => Some(Container::Entity(entity.0)),
            (Value::Vector(_), Some((owner, name))) => {
                Some(Container::Vector(owner.clone().into(), name.to_owned()))
            }
            (Value::Vector(vector), None) => {
                Some(Container::Computed(vector.to_array().map(f32::to_bits)))
            }
            _ => None,
        };
        let shape = Shape {
            kind: Some(value.kind().to_string()),
            variables_reference: inside.map_or(0, |inside| self.handles.reference(inside)),
        };
        (text, shape)
    }

    pub fn variables(&mut self, arguments: VariablesArguments) -> Answer {
        let container = self.handles.get(arguments.variables_reference)?;
        let mut variables = Vec::new();
        for (name, value) in self.contents(&container)? {
            let (value, shape) = self.present(&value, Some((&container, &name)));
            variables.push(Variable {
                evaluate_name: container.expression(&name),
                name,
                value,
                shape,
            });
        }
        Ok(Body::Variables { variables })
    }

    /// An expression for where a container's member is kept, and the frame that it needs, if any.
    pub fn target_in(&mut self, reference: usize, name: &str) -> Answer<(Option<usize>, String)> {
        let container = self.handles.get(reference)?;
        self.member(&container, name)?;
        let expression = (container.expression(name))
            .filter(|_| container != Container::Entities)
            .ok_or("this is not a local, a global or a field")?;
        let (owner, name) = match &container {
            Container::Vector(owner, name) => (&**owner, name.as_str()),
            _ => (&container, name),
        };
        match owner {
            Container::Locals(frame) => Ok((Some(*frame), expression)),
            Container::Globals if self.member(&Container::Locals(0), name).is_ok() => {
                Err(format!("a local of the running function hides the global `{name}`").into())
            }
            _ => Ok((None, expression)),
        }
    }

    pub fn set_variable(&mut self, arguments: SetVariableArguments, client: &mut Client) -> Answer {
        let (reference, name) = (arguments.variables_reference, &*arguments.name);
        let (frame, target) = self.target_in(reference, name)?;
        let container = self.handles.get(reference)?;
        let source = as_expression(&self.member(&container, name)?, &arguments.value);
        self.select(frame)?;
        let value =
            (self.session).assign(&Expression::parse(&target)?, &Expression::parse(&source)?)?;
        client.invalidate();
        let (value, shape) = self.present(&value, Some((&container, name)));
        Ok(Body::SetVariable { value, shape })
    }
}

impl Container {
    fn expression(&self, member: &str) -> Option<String> {
        match self {
            Self::Locals(_) | Self::Globals | Self::Entities => Some(member.to_owned()),
            Self::Entity(number) => Some(format!("#{number}.{member}")),
            Self::Vector(owner, name) => Some(format!("{}_{member}", owner.expression(name)?)),
            Self::Computed(_) => None,
        }
    }
}
