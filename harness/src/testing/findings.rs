//! `expect no findings`

use qcvm_vm::Entity;

use crate::check::Rule;
use crate::debugger::Session;
use crate::error::{Error, Result};

/// Fails if the history so far has a finding, of this rule and in this function if they are given,
/// and then sets `subject` to its entity.
pub(super) fn expect_none(
    session: &mut Session,
    rule: Option<Rule>,
    function: Option<&str>,
    subject: &mut Option<Entity>,
) -> Result {
    // Each of these would otherwise pass for ever.
    if let Some(name) = function {
        let symbols = session.symbols();
        if symbols.statements(symbols.function(name)?).is_empty() {
            return Err(Error::Usage(format!(
                "`{name}` is a builtin; name the function that calls it"
            )));
        } else if let Some(rule) = rule.filter(|rule| !rule.is_run_time()) {
            return Err(Error::Usage(format!(
                "`{rule}` is about a level and not a function; leave out `in {name}`"
            )));
        }
    }
    if rule.is_some_and(|rule| !rule.is_run_time()) && !session.world().has_level() {
        return Err(Error::Usage(
            "that rule is about a level; start one with `map NAME`".into(),
        ));
    }
    let Some(finding) = session.first_finding(rule, function)? else {
        return Ok(());
    };
    *subject = finding.entity;
    let tick = finding.tick.unwrap_or_default();
    Err(Error::Unmet(format!(
        "tick {tick} had a finding:\n{finding}"
    )))
}
