//! An `objerror` lets the game go on, but fails a test that does not expect it.

use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{Event, Warning, text};

use super::scenario::Line;
use crate::error::Error;
use crate::language::command::Action;
use crate::language::expectation::{EventKind, Expectation};

#[derive(Clone, Debug, Default)]
pub(super) struct ObjectErrors {
    /// The texts of those that are allowed. With `None`, all are.
    pub(super) expected: Option<Arc<[String]>>,
    /// The first of any other, and what to say of it.
    unexpected: Option<(Entity, String)>,
}

/// The text of the error that a line expects, if it does.
pub(super) fn expected_by(line: &Line) -> Option<&[u8]> {
    match &line.command.0 {
        Action::Expect(Expectation::Event {
            kind: EventKind::Error,
            text,
            times,
        }) if *times.end() > 0 => text.as_deref(),
        _ => None,
    }
}

impl ObjectErrors {
    /// What these lines allow. Those that look only for one rule's findings, as a play test's do,
    /// are not about the level's other faults.
    pub(super) fn allowed_by(lines: &[Line]) -> Option<Arc<[String]>> {
        let mut is_for_one_rule = (lines.iter())
            .filter_map(|line| match &line.command.0 {
                Action::Expect(it) => {
                    Some(matches!(it, Expectation::NoFindings { rule: Some(_), .. }))
                }
                _ => None,
            })
            .peekable();
        let allows_all = is_for_one_rule.peek().is_some() && is_for_one_rule.all(|is| is);
        (!allows_all).then(|| {
            lines
                .iter()
                .filter_map(expected_by)
                .map(text::readable)
                .collect()
        })
    }

    /// Takes in the events of one tick or one command. A level's spawn is no test's doing.
    pub(super) fn hear(&mut self, tick: u64, events: &[Event]) {
        let (Some(expected), None) = (&self.expected, &self.unexpected) else {
            return;
        };
        let mut events = events
            .iter()
            .take_while(|event| !matches!(event, Event::Level(_)));
        self.unexpected = events.find_map(|event| {
            let Event::Warning(warning @ Warning::ObjectError { entity, text, .. }) = event else {
                return None;
            };
            let said = text::readable(text);
            (!expected.iter().any(|part| said.contains(part))).then(|| {
                let advice = "If that is meant, add `expect error \"TEXT\"`.";
                (*entity, format!("in tick {tick}, {warning}\n{advice}"))
            })
        });
    }

    pub(super) fn take_unexpected(&mut self) -> Option<(Entity, Error)> {
        let (entity, message) = self.unexpected.take()?;
        Some((entity, Error::Unmet(message)))
    }
}
