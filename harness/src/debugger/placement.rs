//! `spawn`

use std::sync::Arc;

use qcvm_vm::{Entity, Type};
use qcvm_world::{ErrorKind, World, field, global, text};

use super::session::Session;
use super::timeline::Change;
use crate::error::{Error, Result};
use crate::language::command::SpawnKey;
use crate::language::expression::Form;
use crate::language::scope::Variable;
use crate::language::{Expression, Value};
use crate::run::Audience;

const FILE_EXTENSIONS: [&str; 6] = ["mdl", "spr", "bsp", "wav", "ogg", "mp3"];

/// An entity as a map would have it.
#[derive(Clone, Debug)]
pub(crate) struct Placement {
    classname: String,
    pairs: Vec<(String, Vec<u8>)>,
}

impl Placement {
    fn has(&self, key: &str) -> bool {
        self.pairs.iter().any(|(name, _)| name == key)
    }

    pub(super) fn make(&self, world: &mut World) -> qcvm_world::Result<Entity> {
        let (own, entity) = (world.global(global::SELF), world.spawn()?);
        world.set_key(entity, b"classname", self.classname.as_bytes())?;
        for (key, value) in &self.pairs {
            if !world.set_key(entity, key.as_bytes(), value)? {
                let fields = world.game().program().fields().iter();
                let suggestion = text::suggestion(key, fields.map(|field| field.name.as_str()));
                let key = text::name(key.as_bytes());
                return Err(ErrorKind::Invalid(format!(
                    "the game has no field `{key}`{suggestion}"
                ))
                .into());
            }
        }
        let size = (self.has("mins"))
            .then(|| [field::MINS, field::MAXS].map(|key| world.get(entity, key)));
        world.run_late_spawn_function(entity)?;
        // A brush entity's spawn function takes its box from a model, which this one lacks.
        if let Some([mins, maxs]) = size.filter(|_| world.is_in_use(entity)) {
            world.set_size(entity, mins, maxs)?;
        }
        world.set_global(global::SELF, own);
        Ok(entity)
    }
}

impl Session {
    /// Adds an entity and names it `spawned`. If that fails, the game is as it was.
    pub(super) fn place(
        &mut self,
        classname: &str,
        keys: &[SpawnKey],
        audience: &mut dyn Audience,
    ) -> Result<Entity> {
        self.leave_failure()?;
        self.symbols.function(classname)?;
        let mut pairs = Vec::new();
        for key in keys {
            // A map spells a line feed as an escape.
            let value = self.value_of(key)?;
            let lines: Vec<&[u8]> = value.split(|&byte| byte == b'\n').collect();
            pairs.push((key.name.clone(), lines.join(&b"\\n"[..])));
            Arc::make_mut(&mut self.given_texts).insert(value);
        }
        let placement = Placement {
            classname: classname.to_owned(),
            pairs,
        };
        if placement.has("mins") != placement.has("maxs") {
            return Err(Error::Usage("a box needs both `mins` and `maxs`".into()));
        }
        let change = Change::Spawn(placement.clone());
        let entity = self.change_between_ticks(change, |world| placement.make(world), audience)?;
        let spawned = Variable::new(Value::Entity(entity), &self.world);
        Arc::make_mut(&mut self.variables).insert("spawned".into(), spawned);
        Ok(entity)
    }

    /// The text that a map would have for a key.
    fn value_of(&self, key: &SpawnKey) -> Result<Vec<u8>> {
        let kind = match key.name.as_str() {
            "angle" | "light" => Some(Type::Float),
            name => self.scope().field(name).map(|(_, kind)| kind),
        };
        let written = text::decode(&key.text);
        let numbers: Option<Vec<f64>> = written
            .split_whitespace()
            .map(|it| it.parse().ok())
            .collect();
        let (expression, kind) = match (&key.expression, kind) {
            (Some(expression), Some(Type::String)) if self.is_computed(expression) => {
                (expression, Type::String)
            }
            (_, None | Some(Type::String)) => return Ok(key.text.clone()),
            (_, Some(kind)) if numbers.is_some_and(|numbers| numbers.len() == kind.words()) => {
                return Ok(Vec::from_iter(written.split_whitespace()).join(" ").into());
            }
            (Some(expression), Some(kind)) => (expression, kind),
            (None, Some(Type::Function | Type::Field)) => return Ok(key.text.clone()),
            (None, Some(kind)) => {
                let (name, value) = (&key.name, text::quoted(&key.text));
                return Err(Error::Usage(format!(
                    "`{name}` has type {kind}, and {value} is not one"
                )));
            }
        };
        self.check_expression(expression)?;
        Ok(match self.scope().operand(expression)? {
            value if value.kind() != kind => {
                let (name, found) = (&key.name, value.kind());
                let problem = format!("`{name}` has type {kind}, but this has type {found}");
                return Err(expression.mistake(&expression.root.span, problem));
            }
            Value::String(text) => text,
            Value::Float(number) => number.to_string().into(),
            Value::Vector(at) => format!("{} {} {}", at.x, at.y, at.z).into(),
            other => (other
                .spelled(&self.world)
                .trim_matches(['#', '.', '(', ')']))
            .into(),
        })
    }

    /// Whether a value for a text is more than a word such as `gate` or `progs/key.mdl`.
    fn is_computed(&self, expression: &Expression) -> bool {
        let mut node = &expression.root;
        while let Form::Member(owner, _) = &node.form {
            node = owner;
        }
        let (scope, first) = (self.scope(), node.name().unwrap_or_default());
        match (&node.form, self.variables.get(first), &expression.root.form) {
            (Form::Call(..), ..) | (_, Some(Variable::Value(Value::String(_))), _) => true,
            (_, Some(_), Form::Member(..)) => true,
            // `player.mdl` is a file. Otherwise one known name is enough, since the other may be misspelt.
            (_, None, Form::Member(_, last)) if !FILE_EXTENSIONS.contains(&last.as_str()) => {
                scope.field(last).is_some() || scope.names().any(|name| name == first)
            }
            _ => false,
        }
    }
}
