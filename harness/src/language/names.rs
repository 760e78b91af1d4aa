//! Mistakes that evaluating would not show: unknown names in parts that do not run, and
//! conditions that cannot be false.

use qcvm_vm::Type;

use super::expression::{Expression, Form, Node};
use super::operators::Operator;
use super::scope::{OWN_NAMES, Scope, axis_of, split_component, unknown};
use super::value::Value;
use crate::error::Result;

impl<'a> Scope<'a> {
    /// Looks for a name that would mean nothing here, even with these locals.
    pub(crate) fn check_names(self, expression: &'a Expression, locals: &[&str]) -> Result {
        let is_local = |name: &str| {
            let whole = split_component(name).map(|(whole, _)| whole);
            locals.contains(&name) || whole.is_some_and(|whole| locals.contains(&whole))
        };
        for node in expression.root.descendants() {
            match &node.form {
                Form::Name(name) | Form::Member(_, name) if is_local(name) => {}
                Form::Name(name)
                    if !OWN_NAMES.contains(&name.as_str()) && self.look_up(name).is_none() =>
                {
                    let names = self.names().chain(locals.iter().copied());
                    return Err(unknown(expression, node, name, "name", names));
                }
                Form::Member(_, name) if axis_of(name).is_none() && !self.is_field(name) => {
                    return Err(unknown(expression, node, name, "field", self.field_names()));
                }
                _ => {}
            }
        }
        Ok(())
    }

    /// Refuses a condition, or a part of one, whose truth does not depend on the game.
    pub(crate) fn check_can_fail(self, expression: &'a Expression) -> Result {
        let mut conditions = vec![&expression.root];
        while let Some(node) = conditions.pop() {
            if let Some(reason) = self.why_fixed(expression, node) {
                let problem = format!("this checks nothing: {reason}");
                return Err(expression.mistake(&node.span, problem));
            }
            if let Form::Not(_) | Form::Binary(Operator::And | Operator::Or, _) = node.form {
                conditions.extend(node.form.children());
            }
        }
        Ok(())
    }

    fn why_fixed(self, expression: &Expression, node: &Node) -> Option<&'static str> {
        let value = |node: &Node| self.evaluate(&expression.part(node)).ok();
        let is_own = |name: &str| {
            self.variables.contains_key(name) || self.locals().any(|(local, _)| local == name)
        };
        let is_true_constant = |node: &Node| {
            let is_constant = match &node.form {
                Form::Name(name) => !is_own(name) && self.symbols.is_constant(name),
                form => matches!(form, Form::Literal(_)),
            };
            is_constant && value(node).is_some_and(|value| value.is_true())
        };
        let is_bare_comparison = |node: &Node| {
            let text = expression.text_of(node);
            matches!(node.form, Form::Binary(operator, _) if operator.compares())
                && !(text.starts_with('(') && text.ends_with(')'))
        };
        match &node.form {
            Form::Literal(Value::String(_)) => {
                Some("it is only a text; put `sound`, `print`, `level` or `error` before it")
            }
            Form::Name(name) if !is_own(name) => match value(node)?.kind() {
                Type::Function if self.symbols.function(name).is_ok() => {
                    Some("it only names a function; call it, with `()`")
                }
                Type::Field => Some("it only names a field; say whose, as in `player.health`"),
                Type::Entity
                    if name.starts_with("player") && self.symbols.global(name).is_none() =>
                {
                    Some("a player's entity is always there")
                }
                _ => None,
            },
            Form::Binary(Operator::Or, sides) if sides.iter().any(is_true_constant) => {
                Some("one side of `||` is a constant; write the whole comparison on each")
            }
            Form::Binary(Operator::BitOr, sides) if sides.iter().any(is_true_constant) => {
                Some("`|` sets bits; test them with `&`, as in `flags & (A | B)`")
            }
            Form::Binary(operator, sides) if operator.compares() => {
                let [left, right] = &**sides;
                if is_bare_comparison(left) {
                    return Some("comparisons do not chain; write `a < b && b < c`");
                }
                // `x != x` is how QuakeC asks for a NaN.
                (expression.text_of(left) == expression.text_of(right)
                    && *operator != Operator::NotEqual)
                    .then_some("its two sides are the same; keep the earlier value with `let`")
            }
            _ => None,
        }
    }
}
