//! One fault, and where it is.

use std::fmt;

use qcvm_builtins::Engine;
use qcvm_vm::Entity;
use qcvm_world::{EntityBlock, Map, Step, World, field, text};
use serde_json::{Value, json};

use super::keys::block_origin;
use super::rule::{Rule, Severity};
use crate::excerpt;
use crate::run::Float;
use crate::space::Bounds;

const SKILLS: usize = 4;

/// A fault. Its texts are safe to print.
#[derive(Clone, Debug, PartialEq)]
pub struct Finding {
    /// Its kind.
    pub rule: Rule,
    /// How much it matters.
    pub severity: Severity,
    /// The level that it was found in.
    pub map: String,
    /// What is wrong, and what to do.
    pub message: String,
    /// The entity concerned.
    pub entity: Option<Entity>,
    /// That entity's classname.
    pub classname: Option<String>,
    /// Where that entity was. For a brush entity, this is its middle.
    pub origin: Option<[f32; 3]>,
    /// The QuakeC source or the entity text to look at.
    pub file: Option<String>,
    /// The line there.
    pub line: Option<u32>,
    /// Where the entity's block starts in the entity text.
    pub entity_line: Option<u32>,
    /// When it happened.
    pub tick: Option<u64>,
    /// What was running, innermost first.
    pub backtrace: Vec<String>,
    /// The modes that it was found in, such as `skill 2`, where several were tried.
    pub modes: Vec<String>,
    /// The engines that it was found in, if others were tried and do not have it.
    pub engines: Vec<Engine>,
    /// The further levels that have the same fault, when it is the game's.
    pub other_maps: Vec<String>,
    /// What tells it from other faults of its rule.
    pub(super) identity: String,
}

impl Finding {
    pub(super) fn new(rule: Rule, map: &str, message: String) -> Self {
        Self {
            rule,
            severity: rule.severity(),
            map: text::name(map.as_bytes()),
            identity: message.clone(),
            message,
            entity: None,
            classname: None,
            origin: None,
            file: None,
            line: None,
            entity_line: None,
            tick: None,
            backtrace: Vec::new(),
            modes: Vec::new(),
            engines: Vec::new(),
            other_maps: Vec::new(),
        }
    }

    /// One that happens now, to this entity.
    pub(super) fn about(rule: Rule, world: &World, entity: Entity, message: String) -> Self {
        let origin = match world.text(world.get(entity, field::MODEL)) {
            Ok([b'*', ..]) => Bounds::of(world, entity).centre(),
            _ => world.get(entity, field::ORIGIN),
        };
        let is_placed = entity != Entity::WORLD && world.is_in_use(entity) && origin.is_finite();
        Self {
            entity: Some(entity),
            classname: Some(excerpt::name(world.classname(entity))).filter(|name| !name.is_empty()),
            origin: is_placed.then(|| origin.to_array()),
            tick: Some(world.current_tick()),
            ..Self::new(rule, world.map_name(), message)
        }
    }

    /// One in the entity text. The topic tells it from others of its rule in the same block.
    pub(super) fn in_block(
        rule: Rule,
        map: &Map<'_>,
        block: &EntityBlock,
        topic: &str,
        message: String,
    ) -> Self {
        Self {
            classname: Some(excerpt::name(block.classname())).filter(|name| !name.is_empty()),
            origin: block_origin(map, block),
            ..Self::new(rule, map.name(), message)
        }
        .placed(map, block, topic)
    }

    /// Blames a block of the entity text.
    pub(super) fn placed(mut self, map: &Map<'_>, block: &EntityBlock, topic: &str) -> Self {
        self.set_topic(map, block, topic);
        self.file = Some(map.entity_source().to_owned());
        self.entity_line = Some(block.line as u32);
        self.line = self.entity_line;
        self
    }

    /// Tells it from others of its rule in the same block.
    pub(super) fn set_topic(&mut self, map: &Map<'_>, block: &EntityBlock, topic: &str) {
        let index = map.entities().element_offset(block).unwrap_or_default();
        self.identity = format!("{}#{index} {topic}", self.map);
    }

    /// Blames the innermost QuakeC statement.
    pub(super) fn within(mut self, backtrace: &[Step]) -> Self {
        self.backtrace = backtrace.iter().map(Step::to_string).collect();
        for step in backtrace {
            if let Step::Function {
                name,
                file,
                line,
                statement,
                ..
            } = step
            {
                self.file = Some(file.clone()).filter(|file| !file.is_empty());
                self.line = *line;
                self.identity = match line {
                    Some(line) => format!("{name}:{line}"),
                    None => format!("{name}+{statement}"),
                };
                break;
            }
        }
        self
    }

    /// Two findings with the same key are the same fault. One in QuakeC has the same key on every
    /// map and for every entity.
    pub fn key(&self) -> (Rule, &str) {
        (self.rule, &self.identity)
    }

    /// The innermost QuakeC function of its backtrace.
    pub(crate) fn function(&self) -> Option<&str> {
        innermost_function(&self.backtrace)
    }

    /// The entity's classname and place, as far as they are known.
    fn subject(&self) -> Vec<String> {
        let place = self.origin.map(|origin| origin.map(Float));
        let place = place.map(|[x, y, z]| format!("at {x} {y} {z}"));
        self.classname.clone().into_iter().chain(place).collect()
    }

    fn only_in(&self) -> Option<String> {
        let names = Vec::from_iter(self.engines.iter().map(|engine| engine.name()));
        (!names.is_empty()).then(|| format!("only with --engine {}", names.join(", ")))
    }

    /// What is wrong, and in which map and entity, as one line. It names the modes unless every
    /// skill has the fault.
    pub fn sentence(&self) -> String {
        let subject = [vec![format!("{}:", self.map)], self.subject()].concat();
        let skills = self.modes.iter().filter(|mode| mode.starts_with("skill"));
        let modes = match self.modes.is_empty() || skills.count() == SKILLS {
            true => String::new(),
            false => format!(" (in {})", self.modes.join(", ")),
        };
        let subject = subject.join(" ");
        let engines = self
            .only_in()
            .map_or(String::new(), |engines| format!(" ({engines})"));
        format!(
            "{}: {}{modes}{engines}",
            subject.trim_end_matches(':'),
            self.message
        )
    }

    /// An object in which whatever is not known is null.
    pub fn to_json(&self) -> Value {
        json!({
            "rule": self.rule.name(),
            "severity": self.severity.to_string(),
            "map": self.map,
            "message": self.message,
            "modes": self.modes,
            "engines": Value::from_iter(self.engines.iter().map(|engine| engine.name())),
            "other_maps": self.other_maps,
            "entity": self.entity.map(|entity| entity.0),
            "classname": self.classname,
            "origin": self.origin,
            "entity_line": self.entity_line,
            "file": self.file,
            "line": self.line,
            "tick": self.tick,
            "backtrace": self.backtrace,
        })
    }
}

pub(super) fn innermost_function(backtrace: &[String]) -> Option<&str> {
    // Builtins and the engine are in brackets.
    let step = backtrace.iter().find(|step| !step.starts_with('['))?;
    step.split(' ').next()
}

impl fmt::Display for Finding {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (severity, rule) = (self.severity, self.rule);
        write!(
            formatter,
            "{severity}[{rule}] {}: {}",
            self.map, self.message
        )?;
        let mut subject = self.subject();
        if let Some(line) = self.entity_line.filter(|_| !self.backtrace.is_empty()) {
            subject.push(format!("(line {line} of the entity text)"));
        }
        if !subject.is_empty() {
            write!(formatter, "\n  {}", subject.join(" "))?;
        }
        if let (Some(file), Some(line), []) = (&self.file, self.line, &self.backtrace[..]) {
            write!(formatter, "\n  line {line} of {file}")?;
        }
        if !self.modes.is_empty() {
            write!(formatter, "\n  in {}", self.modes.join(", "))?;
        }
        if let Some(engines) = self.only_in() {
            write!(formatter, "\n  {engines}")?;
        }
        match self.other_maps.as_slice() {
            [] => {}
            [only] => write!(formatter, "\n  also on {only}")?,
            [first, rest @ ..] => write!(formatter, "\n  also on {first} and {} more", rest.len())?,
        }
        for run in self.backtrace.chunk_by(|first, second| first == second) {
            write!(formatter, "\n    {}", run[0])?;
            if run.len() > 1 {
                write!(formatter, ", {} times", run.len())?;
            }
        }
        Ok(())
    }
}
