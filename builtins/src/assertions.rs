//! The builtins that tests written in QuakeC use, which no engine has.

use qcvm_world::Builtin;

/// Known only by their names, so that they collide with no engine's numbers.
pub const ASSERTIONS: &[Builtin] = &[];
