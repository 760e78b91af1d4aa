//! `expect no findings`

use crate::check::{Finding, Rule};
use crate::debugger::Session;
use crate::error::{Error, Result};

/// Fails if the history so far has a finding, of this rule and in this function if they are given.
pub(super) fn expect_none(session: &Session, rule: Option<Rule>, function: Option<&str>) -> Result {
    if let Some(function) = function {
        // A misspelt name would otherwise pass for ever.
        session.symbols().function(function)?;
    }
    let is_meant = |finding: &Finding| {
        rule.is_none_or(|rule| rule == finding.rule)
            && function.is_none_or(|name| finding.function() == Some(name))
    };
    match session.first_finding(&is_meant)? {
        Some(finding) => Err(Error::Unmet(format!(
            "tick {} had a finding:\n{finding}",
            finding.tick.unwrap_or_default()
        ))),
        None => Ok(()),
    }
}
