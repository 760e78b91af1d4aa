//! The ways in which what a client is told depends on the game.

use qcvm_vm::Field;

use crate::game::Game;

/// The effects that the 2021 release added, whose bits older mods use for other things.
const NEW_EFFECTS: i32 = 16 | 32 | 64;
/// Clients of these games expect a weapon's number in place of its bit.
const MISSION_PACKS: [&str; 3] = ["hipnotic", "rogue", "quoth"];

pub(super) struct Dialect {
    pub(super) alpha: Option<Field<f32>>,
    pub(super) scale: Option<Field<f32>>,
    pub(super) more_items: Option<Field<f32>>,
    pub(super) known_effects: i32,
    pub(super) numbers_weapons: bool,
}

impl Dialect {
    pub(super) fn of(game: &Game) -> Self {
        let program = game.program();
        let field = |name| Some(Field::at(program.find_field(name)?.offset));
        let has_constant = |name, value: f32| {
            let global = program.find_global(name);
            global.and_then(|global| program.initial_globals().get(global.offset as usize))
                == Some(&value.to_bits())
        };
        let has_new_effects = has_constant("EF_QUADLIGHT", 16.0)
            && (has_constant("EF_PENTLIGHT", 32.0) || has_constant("EF_PENTALIGHT", 32.0));
        Self {
            alpha: field("alpha"),
            scale: field("scale"),
            more_items: field("items2"),
            known_effects: if has_new_effects { !0 } else { !NEW_EFFECTS },
            numbers_weapons: MISSION_PACKS.iter().any(|name| {
                game.files()
                    .folder_names()
                    .any(|own| own.eq_ignore_ascii_case(name))
            }),
        }
    }
}
