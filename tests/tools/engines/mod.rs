//! One game in several engines: `diff`, `test` and `check` with `--engines`.

mod check;
mod diff;
mod scenarios;

use qcvm_test_support::assembler::Assembler;
use qcvm_test_support::map::{Format, level};

use crate::support::Sandbox;

/// A player who stands exactly on the sample's lift, and so sinks into it by rounding.
const ONTO_THE_LIFT: &str = "teleport 736 960 88";

/// A folder `mod` with the map `start`. `entities` follow its worldspawn and its player start.
pub fn game(source: &str, entities: &str) -> Sandbox {
    let mut program = Assembler::new(qcvm_test_support::GAME);
    program.crc = 5927;
    // Compilers start with a null field, which a save passes over.
    program.field_definitions.insert(0, [0, 0]);
    program.add("function info_player_start; call precache_model 'progs/player.mdl'");
    program.add(source);
    let text = format!(
        r#"{{ "classname" "worldspawn" }} {{ "classname" "info_player_start" "origin" "0 -800 25" }} {entities}"#
    );
    let sandbox = Sandbox::empty();
    sandbox.write("mod/progs.dat", program.bytes());
    sandbox.write("mod/maps/start.bsp", level(Format::Bsp29, &text));
    sandbox
}

/// A game with one more entity, whose spawn function is `prop`.
fn with_prop(source: &str) -> Sandbox {
    game(source, r#"{ "classname" "prop" }"#)
}
