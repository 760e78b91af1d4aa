//! An error that points at a part of what was typed.

use std::fmt;
use std::ops::Range;

use crate::error::Error;

/// Bytes of a line.
pub(crate) type Span = Range<usize>;

/// What is wrong with a command or an expression, and where.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Mistake {
    /// What is wrong, and what to do.
    pub problem: String,
    /// The line, with no control characters.
    pub line: String,
    /// The bytes of the line that are at fault.
    pub span: Range<usize>,
}

impl Mistake {
    pub(crate) fn at(line: &str, span: Span, problem: impl Into<String>) -> Error {
        Error::Mistake(Box::new(Self {
            problem: problem.into(),
            line: line.to_owned(),
            span,
        }))
    }
}

impl fmt::Display for Mistake {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |span: Span| self.line.get(span).map_or(0, |part| part.chars().count());
        let indent = " ".repeat(width(0..self.span.start));
        let pointer = "^".repeat(width(self.span.clone()).max(1));
        let Self { problem, line, .. } = self;
        write!(formatter, "{problem}\n  {line}\n  {indent}{pointer}")
    }
}
