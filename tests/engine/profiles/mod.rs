//! The rules in which engines differ. Each test plays one scene in the engines on both sides.

mod clients;
mod extended;
mod id;
mod ironwail;

use qcvm_builtins::Engine;

use crate::support::stage::{Plan, Stage};

fn stage(engine: Engine, source: &str) -> Stage {
    let plan = Plan {
        source,
        ..Plan::default()
    };
    plan.start_in(engine)
}

/// A plan whose level has one entity, with the spawn function `prop`.
fn with_prop(source: &str) -> Plan<'_> {
    Plan {
        source,
        entities: r#"{ "classname" "prop" }"#,
        ..Plan::default()
    }
}
