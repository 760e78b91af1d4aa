//! What `expect` can ask for, and why a claim about values does not hold.

use std::ops::RangeInclusive;

use qcvm_vm::{Entity, Type};
use qcvm_world::{World, text};

use super::expression::{Expression, Form, Node};
use super::operators::Operator;
use super::reader::Reader;
use super::scope::Scope;
use super::value::Value;
use crate::check::Rule;
use crate::error::{Error, Result};
use crate::run::Float;

const DEFAULT_TOLERANCE: f32 = 0.001;

#[derive(Clone, Debug)]
pub(crate) enum Expectation {
    Now(Claim),
    Always(Claim),
    /// With no text, any event of the kind counts.
    Event {
        kind: EventKind,
        text: Option<Vec<u8>>,
        times: RangeInclusive<usize>,
    },
    /// With no rule or function, any counts.
    NoFindings {
        rule: Option<Rule>,
        function: Option<String>,
    },
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum EventKind {
    Sound,
    Print,
    Level,
    Error,
}

#[derive(Clone, Debug)]
pub(crate) enum Claim {
    True(Expression),
    Near(Box<[Expression; 2]>, f32),
}

impl EventKind {
    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Sound => "sound",
            Self::Print => "print",
            Self::Level => "level",
            Self::Error => "error",
        }
    }
}

impl Reader<'_> {
    pub(super) fn expectation(&mut self) -> Result<Expectation> {
        // A game may have globals called `level`, `no` or `always`, so what follows decides.
        let mut ahead = self.clone();
        let wanted = !ahead.keyword("no");
        if !wanted && ahead.keyword("findings") {
            *self = ahead;
            return self.no_findings();
        }
        let kinds = [
            EventKind::Sound,
            EventKind::Print,
            EventKind::Level,
            EventKind::Error,
        ];
        if let Some(kind) = kinds.into_iter().find(|kind| ahead.keyword(kind.name()))
            && !(wanted && ahead.continues_a_value())
        {
            *self = ahead;
            let (text, times) = match wanted {
                true => (Some(self.quoted()?), self.times()?),
                false => (self.optional(|line| line.quoted())?, 0..=0),
            };
            return Ok(Expectation::Event { kind, text, times });
        }
        let mut ahead = self.clone();
        if ahead.keyword("always") && !ahead.continues_a_value() {
            *self = ahead;
            return Ok(Expectation::Always(self.claim()?));
        }
        Ok(Expectation::Now(self.claim()?))
    }

    fn times(&mut self) -> Result<RangeInclusive<usize>> {
        const WANTED: &str = "`N times`, `at least N times` or `at most N times`";
        if self.is_done() || self.rest() == ";" {
            return Ok(1..=usize::MAX);
        }
        let before = self.clone();
        let is_bound = self.keyword("at");
        let is_least = is_bound && self.keyword("least");
        let is_most = is_bound && !is_least && self.keyword("most");
        let count = self.parsed(WANTED)?;
        let has_unit = self.keyword("times") || self.keyword("time");
        match (is_bound, is_least, is_most) {
            (false, ..) if has_unit => Ok(count..=count),
            (_, true, _) if has_unit && count > 0 => Ok(count..=usize::MAX),
            (.., true) if has_unit => Ok(0..=count),
            _ => Err(before.expected(WANTED)),
        }
    }

    fn no_findings(&mut self) -> Result<Expectation> {
        let mut rule = None;
        if !self.is_done() && !self.clone().keyword("in") {
            let (start, word) = (self.position(), self.word());
            let unknown = |error: Error| self.mistake(self.since(start), error.to_string());
            rule = Some(word.parse().map_err(unknown)?);
        }
        let function = self
            .keyword("in")
            .then(|| self.text("a function"))
            .transpose()?;
        Ok(Expectation::NoFindings { rule, function })
    }

    pub(super) fn continues_a_value(&self) -> bool {
        let rest = self.rest();
        rest.starts_with("!=")
            || rest.starts_with(['=', '<', '>', '~', '&', '|', '+', '*', '/', '.'])
    }

    fn claim(&mut self) -> Result<Claim> {
        let left = self.expression()?;
        if self.rest().starts_with('=') {
            return Err(self.expected("`==`, which compares"));
        } else if !self.symbol("~=") {
            return Ok(Claim::True(left));
        }
        let sides = Box::new([left, self.expression()?]);
        if !self.keyword("within") {
            return Ok(Claim::Near(sides, DEFAULT_TOLERANCE));
        }
        const WANTED: &str = "a tolerance, such as 0.5";
        let before = self.clone();
        match self.parsed(WANTED)? {
            tolerance @ 0.0..=f32::MAX => Ok(Claim::Near(sides, tolerance)),
            _ => Err(before.expected(WANTED)),
        }
    }
}

fn shown(value: &Value, world: &World) -> String {
    match value {
        Value::Entity(entity) if world.vm().entities().check(*entity).is_ok() => {
            world.describe(*entity)
        }
        Value::Vector(_) => format!("'{}'", value.spelled(world)),
        Value::String(bytes) => text::quoted(bytes),
        _ => value.spelled(world),
    }
}

fn both_sides(scope: Scope<'_>, [left, right]: &[Value; 2]) -> String {
    let (left, right) = (shown(left, scope.world), shown(right, scope.world));
    format!("\n   left: {left}\n  right: {right}")
}

/// Goes down to the part of a false expression that makes it so.
fn explain(scope: Scope<'_>, expression: &Expression) -> Result<String> {
    let value = |node| scope.evaluate(&expression.part(node));
    let detail = match &expression.root.form {
        Form::Binary(Operator::And, sides) => {
            let false_side = &sides[usize::from(scope.holds(&expression.part(&sides[0]))?)];
            return explain(scope, &expression.part(false_side));
        }
        Form::Binary(Operator::Or, sides) => {
            let [left, right] = sides
                .each_ref()
                .map(|side| explain(scope, &expression.part(side)));
            return Ok(format!("{}\nand {}", left?, right?));
        }
        Form::Binary(_, sides) => both_sides(scope, &[value(&sides[0])?, value(&sides[1])?]),
        Form::Not(inner) => {
            let (text, value) = (expression.text_of(inner), value(inner)?);
            format!("\n  {text} is {}", shown(&value, scope.world))
        }
        _ => format!(
            "\n  it is {}",
            shown(&value(&expression.root)?, scope.world)
        ),
    };
    Ok(format!("`{expression}` is false{detail}"))
}

/// Adds the entities that a false expression names, leaving out the parts of it that hold.
fn entities_in(scope: Scope<'_>, expression: &Expression, node: &Node, found: &mut Vec<Entity>) {
    let value = |node| scope.evaluate(&expression.part(node));
    let mut parts = node.form.children();
    match &node.form {
        Form::Binary(Operator::And, _) => {
            parts.retain(|side| !value(side).is_ok_and(|value| value.is_true()));
        }
        _ => {
            // `dog.enemy == player` is about the dog.
            if let (Form::Name(_) | Form::Literal(_) | Form::Call(..), Ok(Value::Entity(entity))) =
                (&node.form, value(node))
            {
                return found.push(entity);
            }
        }
    }
    (parts.into_iter()).for_each(|part| entities_in(scope, expression, part, found));
}

impl Claim {
    pub(crate) fn expressions(&self) -> &[Expression] {
        match self {
            Self::True(expression) => std::slice::from_ref(expression),
            Self::Near(sides, _) => &**sides,
        }
    }

    /// The entity that a false claim is about: the first that it names, players last.
    pub(crate) fn subject(&self, scope: Scope<'_>) -> Option<Entity> {
        let mut found = Vec::new();
        for expression in self.expressions() {
            entities_in(scope, expression, &expression.root, &mut found);
        }
        found.retain(|&entity| {
            entity != Entity::WORLD && entity.index() < scope.world.entity_count()
        });
        let players = scope.world.settings().slot_count();
        found
            .into_iter()
            .min_by_key(|entity| entity.index() <= players)
    }

    /// Fails with [`Error::Unmet`] and the values, if it does not hold.
    pub(crate) fn check(&self, scope: Scope<'_>) -> Result {
        let (sides, tolerance) = match self {
            Self::True(expression) if scope.holds(expression)? => return Ok(()),
            Self::True(expression) => return Err(Error::Unmet(explain(scope, expression)?)),
            Self::Near(sides, tolerance) => (&**sides, *tolerance),
        };
        let [left, right] = sides;
        let values = [scope.operand(left)?, scope.operand(right)?];
        let is_near = |left: f32, right: f32| left == right || (left - right).abs() <= tolerance;
        let holds = match &values {
            [Value::Float(left), Value::Float(right)] => is_near(*left, *right),
            [Value::Vector(left), Value::Vector(right)] => {
                (0..3).all(|axis| is_near(left[axis], right[axis]))
            }
            _ => {
                let [first, second]: [Type; 2] = values.each_ref().map(Value::kind);
                let problem =
                    format!("`~=` takes two floats or two vectors, not {first} and {second}");
                return Err(left.mistake(&(left.root.span.start..right.root.span.end), problem));
            }
        };
        if holds {
            return Ok(());
        }
        let (tolerance, values) = (Float(tolerance), both_sides(scope, &values));
        Err(Error::Unmet(format!(
            "`{left}` is not within {tolerance} of `{right}`{values}"
        )))
    }
}
