//! The syntax of expressions.

use std::fmt;
use std::sync::Arc;

use qcvm_vm::{Entity, Vec3};

use super::operators::{COMPARISON, OPERATORS, Operator, TIGHTEST};
use super::reader::Span;
use super::reader::{self, Reader, is_in_name};
use super::value::Value;
use crate::error::Mistake;
use crate::error::{Error, Result};

/// Parsing, evaluating and dropping all recurse.
const DEEPEST: usize = 100;

/// A parsed expression. Its names are looked up each time that it is evaluated.
#[derive(Clone, Debug)]
pub struct Expression {
    line: Arc<str>,
    pub(crate) root: Node,
}

#[derive(Clone, Debug)]
pub(crate) struct Node {
    pub(crate) span: Span,
    pub(crate) form: Form,
    height: usize,
}

#[derive(Clone, Debug)]
pub(crate) enum Form {
    Literal(Value),
    Name(String),
    /// The name is at the end of the node's span.
    Member(Box<Node>, String),
    Call(Box<Node>, Vec<Node>),
    Not(Box<Node>),
    Negate(Box<Node>),
    Binary(Operator, Box<[Node; 2]>),
    /// The last argument of `find`, `count` or `sum`.
    Where(Box<Node>),
}

impl Form {
    pub(crate) fn children(&self) -> Vec<&Node> {
        match self {
            Self::Literal(_) | Self::Name(_) => Vec::new(),
            Self::Member(node, _) | Self::Not(node) | Self::Negate(node) | Self::Where(node) => {
                vec![node]
            }
            Self::Call(callee, arguments) => [&**callee].into_iter().chain(arguments).collect(),
            Self::Binary(_, sides) => sides.iter().collect(),
        }
    }
}

impl Node {
    pub(crate) fn name(&self) -> Option<&str> {
        match &self.form {
            Form::Name(name) => Some(name),
            _ => None,
        }
    }

    /// The text, if it is one in quotes.
    pub(crate) fn quoted(&self) -> Option<&[u8]> {
        match &self.form {
            Form::Literal(Value::String(text)) => Some(text),
            _ => None,
        }
    }

    pub(super) fn is_world(&self) -> bool {
        self.name() == Some("world")
            || matches!(self.form, Form::Literal(Value::Entity(Entity::WORLD)))
    }

    /// Itself and all that it is made of, from left to right.
    pub(crate) fn descendants(&self) -> impl Iterator<Item = &Self> {
        let mut waiting = vec![self];
        std::iter::from_fn(move || {
            let node = waiting.pop()?;
            waiting.extend(node.form.children().into_iter().rev());
            Some(node)
        })
    }
}

impl Expression {
    /// Parses a text that is one expression.
    pub fn parse(text: &str) -> Result<Self> {
        let line = reader::clean(text)?;
        let mut reader = Reader::new(&line);
        let expression = reader.expression()?;
        match reader.is_done() {
            true => Ok(expression),
            false => Err(reader.expected("an operator, or the end")),
        }
    }

    pub(crate) fn mistake(&self, span: &Span, problem: impl Into<String>) -> Error {
        Mistake::at(&self.line, span.clone(), problem)
    }

    /// One of its nodes, as an expression of its own.
    pub(super) fn part(&self, node: &Node) -> Self {
        Self {
            line: self.line.clone(),
            root: node.clone(),
        }
    }

    pub(crate) fn text_of(&self, node: &Node) -> &str {
        &self.line[node.span.clone()]
    }
}

impl fmt::Display for Expression {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(self.text_of(&self.root))
    }
}

impl Reader<'_> {
    /// Reads as much as makes an expression.
    pub(crate) fn expression(&mut self) -> Result<Expression> {
        Ok(Expression {
            root: self.operation(0, 0)?,
            line: self.line().clone(),
        })
    }

    fn node(&self, start: usize, form: Form) -> Result<Node> {
        let heights = form.children().into_iter().map(|child| child.height + 1);
        let (span, height) = (self.since(start), heights.max().unwrap_or(0));
        self.check_depth(height)?;
        Ok(Node { span, form, height })
    }

    fn check_depth(&self, depth: usize) -> Result {
        if depth > DEEPEST {
            let problem = format!("this nests more than {DEEPEST} deep; split it up with `let`");
            return Err(self.mistake(self.since(self.position()), problem));
        }
        Ok(())
    }

    fn operation(&mut self, loosest: u8, depth: usize) -> Result<Node> {
        self.check_depth(depth)?;
        let start = self.position();
        let mut left = self.operand(depth)?;
        while let Some(&(symbol, operator, tightness)) =
            (OPERATORS.iter()).find(|(symbol, ..)| self.rest().starts_with(symbol))
            && tightness >= loosest
        {
            self.take(symbol.len());
            let right = self.operation(tightness + 1, depth + 1)?;
            left = self.node(start, Form::Binary(operator, Box::new([left, right])))?;
        }
        Ok(left)
    }

    fn operand(&mut self, depth: usize) -> Result<Node> {
        let start = self.position();
        if self.symbol("!") {
            let inner = self.operation(COMPARISON, depth + 1)?;
            return self.node(start, Form::Not(inner.into()));
        }
        if self.symbol("-") {
            let inner = self.operation(TIGHTEST, depth + 1)?;
            return self.node(start, Form::Negate(inner.into()));
        }
        let form = self.term(depth)?;
        let mut node = self.node(start, form)?;
        loop {
            let form = if self.symbol(".") {
                Form::Member(node.into(), self.name("the name of a field")?.into())
            } else if self.symbol("(") {
                Form::Call(node.into(), self.arguments(depth)?)
            } else {
                return Ok(node);
            };
            node = self.node(start, form)?;
        }
    }

    fn arguments(&mut self, depth: usize) -> Result<Vec<Node>> {
        let mut arguments = Vec::new();
        while !self.symbol(")") {
            let (start, mut ahead) = (self.position(), self.clone());
            // A game may have a variable called `where`.
            if ahead.keyword("where")
                && !ahead.continues_a_value()
                && !ahead.rest().starts_with([',', ')'])
            {
                *self = ahead;
                let condition = self.operation(0, depth + 1)?;
                arguments.push(self.node(start, Form::Where(condition.into()))?);
                continue;
            }
            if !arguments.is_empty() && !self.symbol(",") {
                return Err(self.expected("`,` or `)`"));
            }
            arguments.push(self.operation(0, depth + 1)?);
        }
        Ok(arguments)
    }

    fn term(&mut self, depth: usize) -> Result<Form> {
        let before = self.clone();
        let value = match self.rest().as_bytes() {
            [b'(', ..] => {
                self.take(1);
                let inner = self.operation(0, depth + 1)?;
                return match self.symbol(")") {
                    true => Ok(inner.form),
                    false => Err(self.expected("`)`")),
                };
            }
            [b'"', ..] => Value::String(self.quoted()?),
            [b'\'', ..] => Value::Vector(self.vector()?),
            [b'#', ..] => {
                self.take(1);
                let slot = self.take_while(is_in_name).parse();
                let slot = slot.map_err(|_| before.expected("an entity's number, such as #12"))?;
                Value::Entity(Entity(slot))
            }
            [b'0'..=b'9', ..] | [b'.', b'0'..=b'9', ..] => {
                Value::Float(self.number().ok_or_else(|| before.expected("a number"))?)
            }
            _ => return Ok(Form::Name(self.name("a value or a name")?.into())),
        };
        Ok(Form::Literal(value))
    }

    fn number(&mut self) -> Option<f32> {
        let rest = self.rest();
        if rest.starts_with("0x") {
            let digits = &self.take_while(is_in_name)[2..];
            return Some(u32::from_str_radix(digits, 16).ok()? as f32);
        }
        let ends = |&(at, letter): &(usize, char)| match letter {
            '+' | '-' => !rest[..at].ends_with(['e', 'E']),
            _ => !is_in_name(letter) && letter != '.',
        };
        let length = rest.char_indices().find(ends);
        let digits = self.take(length.map_or(rest.len(), |(at, _)| at));
        digits.parse().ok()
    }

    pub(super) fn vector(&mut self) -> Result<Vec3> {
        let (start, rest) = (self.position(), self.rest());
        let end = rest[1..].find('\'').map(|inside| inside + 2);
        let parts = self.take(end.unwrap_or(rest.len())).trim_matches('\'');
        let numbers = parts.split_whitespace().map(|part| part.parse().ok());
        let numbers: Option<Vec<f32>> = end.and_then(|_| numbers.collect());
        let numbers = numbers.and_then(|numbers| numbers.try_into().ok());
        numbers.map(Vec3::from_array).ok_or_else(|| {
            let problem = "a vector is three numbers in single quotes, such as '0 0 24'";
            self.mistake(self.since(start), problem)
        })
    }
}
