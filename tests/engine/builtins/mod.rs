//! Every builtin, called by the number that `game.asm` declares it with.

/// Makes a test of each check, run once on a fresh stage for each builtin that it is listed with.
macro_rules! checks {
    ($($check:ident: $names:literal,)*) => {
        pub(super) const COVERED: &[&str] = &[$($names,)*];

        mod check {
            $(#[test]
            fn $check() {
                crate::builtins::probe_each($names, super::$check);
            })*
        }
    };
}

mod binding;
mod console;
mod entities;
mod maths;
mod messages;
mod movement;

use std::collections::BTreeSet;

use crate::support::stage::Stage;

/// One builtin under test, which notes whether it was really called.
struct Probe {
    name: &'static str,
    called: bool,
}

impl Probe {
    fn attempt(&mut self, stage: &mut Stage, arguments: &str) -> qcvm_harness::Result<String> {
        self.called = true;
        stage.try_call(self.name, arguments)
    }

    #[track_caller]
    fn call(&mut self, stage: &mut Stage, arguments: &str) -> String {
        self.attempt(stage, arguments).unwrap()
    }

    /// Checks arguments against results.
    #[track_caller]
    fn gives(&mut self, stage: &mut Stage, rows: &[(&str, &str)]) {
        for (arguments, expected) in rows {
            assert_eq!(
                self.call(stage, arguments),
                *expected,
                "{}({arguments})",
                self.name
            );
        }
    }
}

fn probe_each(names: &'static str, check: fn(&mut Probe, &mut Stage)) {
    for name in names.split_whitespace() {
        let mut probe = Probe {
            name,
            called: false,
        };
        check(&mut probe, &mut Stage::new(""));
        assert!(probe.called, "the check of {name} never calls it");
    }
}

#[test]
fn no_builtin_is_left_out() {
    let lists = [
        console::COVERED,
        entities::COVERED,
        maths::COVERED,
        messages::COVERED,
        movement::COVERED,
    ];
    let covered: BTreeSet<_> = lists
        .concat()
        .into_iter()
        .flat_map(str::split_whitespace)
        .collect();
    let offered = qcvm_builtins::QUAKESPASM.iter().map(|builtin| builtin.name);
    assert_eq!(covered, offered.collect());
}
