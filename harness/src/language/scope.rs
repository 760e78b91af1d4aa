//! What names mean.

use std::collections::BTreeMap;

use qcvm_vm::{Entity, Type};
use qcvm_world::{World, text};

use super::expression::{Expression, Node};
use super::place::{Home, Place};
use super::value::Value;
use crate::error::Error;
use crate::excerpt;
use crate::symbols::signature::builtin_parameters;
use crate::symbols::{Symbols, callee_at};

/// What `let` has named.
pub(crate) type Variables = BTreeMap<String, Variable>;

/// Names that mean something in every game.
pub(super) const OWN_NAMES: [&str; 6] = ["player", "tick", "world", "find", "count", "sum"];

#[derive(Clone, Debug)]
pub(crate) enum Variable {
    Value(Value),
    /// One entity, and not whichever has its slot later.
    Entity {
        entity: Entity,
        serial_number: u32,
        map: String,
        description: String,
    },
    /// The text of a `find` that matched nothing.
    Unmatched(String),
}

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

pub(super) enum Meaning {
    Place(Place),
    Value(Value),
    /// The text of a `find` that matched nothing. QuakeC would go on to use the world.
    Unmatched(String),
    /// The description of an entity whose slot or level is no longer its own.
    Gone(String),
}

impl Variable {
    pub(crate) fn new(value: Value, world: &World) -> Self {
        let Value::Entity(entity) = value else {
            return Self::Value(value);
        };
        let serial_number = world.serial_number(entity);
        let is_reserved = serial_number == 0 && entity.index() <= world.settings().slot_count();
        if is_reserved || entity.index() >= world.entity_count() {
            return Self::Value(value);
        }
        Self::Entity {
            entity,
            serial_number,
            map: world.map_name().to_owned(),
            description: excerpt::name(world.describe(entity).as_bytes()),
        }
    }

    fn meaning(&self, world: &World) -> Meaning {
        match self {
            Self::Value(value) => Meaning::Value(value.clone()),
            Self::Unmatched(search) => Meaning::Unmatched(search.clone()),
            Self::Entity {
                entity,
                serial_number,
                map,
                ..
            } if world.serial_number(*entity) == *serial_number && world.map_name() == map => {
                Meaning::Value(Value::Entity(*entity))
            }
            Self::Entity {
                description, map, ..
            } => Meaning::Gone(format!(
                "{description} of {}",
                excerpt::name(map.as_bytes())
            )),
        }
    }
}

/// `origin_z` as `origin` and 2. Optimising compilers drop the definitions of components.
pub(super) fn split_component(name: &str) -> Option<(&str, u32)> {
    let (whole, axis) = name.rsplit_once('_')?;
    Some((whole, axis_of(axis)?))
}

pub(super) fn axis_of(name: &str) -> Option<u32> {
    (0..)
        .zip(["x", "y", "z"])
        .find_map(|(axis, known)| (name == known).then_some(axis))
}

impl Meaning {
    pub(super) fn component(self, axis: u32) -> Option<Self> {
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

    pub(crate) fn field(self, name: &str) -> Option<(u32, Type)> {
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

    /// Whether it names a field, or a variable that holds one.
    pub(super) fn is_field(self, name: &str) -> bool {
        self.field(name).is_some()
            || matches!(
                self.look_up(name),
                Some(
                    Meaning::Value(Value::Field(..))
                        | Meaning::Place(Place {
                            kind: Type::Field,
                            ..
                        })
                )
            )
    }

    pub(super) fn look_up(self, name: &str) -> Option<Meaning> {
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
            None => Some(self.variables.get(name)?.meaning(self.world)),
        }
    }

    fn look_in_program(self, name: &str) -> Option<Meaning> {
        let player = name.strip_prefix("player").and_then(|number| match number {
            "" => Some(1),
            _ => number.parse().ok(),
        });
        let players = 1..=self.world.settings().slot_count() as u32;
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

pub(super) fn unknown<'a>(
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
