//! QuakeSpasm 0.97, on which the other engines are based.

use qcvm_vm::{Body, Pure};
use qcvm_world::{Builtin, EngineProfile, Error, Result, World};

use super::{Engine, EngineDefinition};
use crate::standard::{console, effects, entities, maths, messages, movement, strings};

pub(super) const DEFINITION: EngineDefinition = EngineDefinition {
    title: "QuakeSpasm",
    profile: EngineProfile::default,
    builtins: || QUAKESPASM.to_vec(),
    extensions: &[],
    select: |table, name, number| Builtin::select(table, name, number).copied(),
};

macro_rules! pure {
    ($number:literal, $name:literal, $signature:literal, $pure:expr) => {
        Builtin::new($number, $name, $signature, |world| {
            world.edit(|vm| vm.apply($pure));
            Ok(())
        })
        .same_as($pure)
    };
}
pub(crate) use pure;

/// The builtins of QuakeSpasm 0.97. The first release of the 2021 re-release numbered its print
/// builtins 90 to 92, and they are known there by their names.
#[rustfmt::skip]
pub const QUAKESPASM: &[Builtin] = &[
    Builtin::new(1, "makevectors", "void(vector angles)", maths::make_vectors),
    Builtin::new(2, "setorigin", "void(entity e, vector origin)", entities::set_origin),
    Builtin::new(3, "setmodel", "void(entity e, string model)", entities::set_model),
    Builtin::new(4, "setsize", "void(entity e, vector mins, vector maxs)", entities::set_size),
    Builtin::new(6, "break", "void()", console::break_statement),
    Builtin::new(7, "random", "float()", maths::random),
    Builtin::new(8, "sound", "void(entity e, float channel, string name, float volume, float attenuation)", effects::sound),
    pure!(9, "normalize", "vector(vector v)", Pure::Vector(maths::normalize)),
    Builtin::new(10, "error", "void(string text, ...)", console::error),
    Builtin::new(11, "objerror", "void(string text, ...)", console::object_error),
    pure!(12, "vlen", "float(vector v)", Pure::Measure(maths::length)),
    pure!(13, "vectoyaw", "float(vector v)", Pure::Measure(maths::vector_to_yaw)),
    Builtin::new(14, "spawn", "entity()", entities::spawn),
    Builtin::new(15, "remove", "void(entity e)", entities::remove),
    Builtin::new(16, "traceline", "void(vector start, vector end, float mode, entity ignore)", movement::trace_line),
    Builtin::new(17, "checkclient", "entity()", movement::check_client),
    Builtin::new(18, "find", "entity(entity after, .string field, string text)", entities::find),
    Builtin::new(19, "precache_sound", "string(string name)", entities::precache_sound),
    Builtin::new(20, "precache_model", "string(string name)", entities::precache_model),
    Builtin::new(21, "stuffcmd", "void(entity player, string text)", effects::client_command),
    Builtin::new(22, "findradius", "entity(vector point, float radius)", entities::find_radius),
    Builtin::new(23, "bprint", "void(string text, ...)", effects::broadcast).or_named_with(91),
    Builtin::new(24, "sprint", "void(entity player, string text, ...)", effects::print).or_named_with(92),
    Builtin::new(25, "dprint", "void(string text, ...)", console::debug_print),
    Builtin::new(26, "ftos", "string(float f)", strings::float_to_string),
    Builtin::new(27, "vtos", "string(vector v)", strings::vector_to_string),
    Builtin::new(28, "coredump", "void()", console::print_all_entities),
    Builtin::new(29, "traceon", "void()", console::trace_on),
    Builtin::new(30, "traceoff", "void()", console::trace_off),
    Builtin::new(31, "eprint", "void(entity e)", console::print_entity),
    Builtin::new(32, "walkmove", "float(float yaw, float distance)", movement::walk_move),
    Builtin::new(34, "droptofloor", "float()", movement::drop_to_floor),
    Builtin::new(35, "lightstyle", "void(float style, string pattern)", effects::light_style),
    pure!(36, "rint", "float(float f)", Pure::Float(maths::round)),
    pure!(37, "floor", "float(float f)", Pure::Float(f32::floor)),
    pure!(38, "ceil", "float(float f)", Pure::Float(f32::ceil)),
    Builtin::new(40, "checkbottom", "float(entity e)", movement::check_bottom),
    Builtin::new(41, "pointcontents", "float(vector point)", movement::point_contents),
    pure!(43, "fabs", "float(float f)", Pure::Float(f32::abs)),
    Builtin::new(44, "aim", "vector(entity shooter, float speed)", movement::aim),
    Builtin::new(45, "cvar", "float(string name)", console::cvar),
    Builtin::new(46, "localcmd", "void(string text)", console::server_command),
    Builtin::new(47, "nextent", "entity(entity after)", entities::next),
    Builtin::new(48, "particle", "void(vector origin, vector direction, float colour, float count)", effects::particle),
    Builtin::new(49, "ChangeYaw", "void()", movement::change_yaw),
    pure!(51, "vectoangles", "vector(vector v)", Pure::Vector(maths::vector_to_angles)),
    Builtin::new(52, "WriteByte", "void(float to, float f)", messages::byte),
    Builtin::new(53, "WriteChar", "void(float to, float f)", messages::byte),
    Builtin::new(54, "WriteShort", "void(float to, float f)", messages::short),
    Builtin::new(55, "WriteLong", "void(float to, float f)", messages::long),
    Builtin::new(56, "WriteCoord", "void(float to, float f)", messages::coordinate),
    Builtin::new(57, "WriteAngle", "void(float to, float f)", messages::angle),
    Builtin::new(58, "WriteString", "void(float to, string text)", messages::string),
    Builtin::new(59, "WriteEntity", "void(float to, entity e)", messages::entity_number),
    Builtin::new(67, "movetogoal", "void(float distance)", movement::move_to_goal),
    Builtin::new(68, "precache_file", "string(string name)", entities::precache_file),
    Builtin::new(69, "makestatic", "void(entity e)", entities::make_static),
    Builtin::new(70, "changelevel", "void(string map)", console::change_level),
    Builtin::new(72, "cvar_set", "void(string name, string value)", console::set_cvar),
    Builtin::new(73, "centerprint", "void(entity player, string text, ...)", effects::center_print).or_named_with(90),
    Builtin::new(74, "ambientsound", "void(vector origin, string name, float volume, float attenuation)", effects::ambient_sound),
    Builtin::new(75, "precache_model2", "string(string name)", entities::precache_model),
    Builtin::new(76, "precache_sound2", "string(string name)", entities::precache_sound),
    Builtin::new(77, "precache_file2", "string(string name)", entities::precache_file),
    Builtin::new(78, "setspawnparms", "void(entity player)", entities::set_spawn_parms),
    // The 2021 re-release's, and other names.
    Builtin::new(79, "ex_finaleFinished", "float()", maths::zero),
    Builtin::new(80, "ex_localsound", "void(entity player, string name)", effects::local_sound),
    Builtin::new(90, "ex_CheckPlayerEXFlags", "float(entity player)", maths::zero),
    Builtin::new(91, "ex_walkpathtogoal", "float(float distance, vector goal)", maths::zero),
    Builtin::new(0, "ex_bprint", "void(string text, ...)", effects::broadcast),
    Builtin::new(0, "ex_sprint", "void(entity player, string text, ...)", effects::print),
    Builtin::new(0, "ex_centerprint", "void(entity player, string text, ...)", effects::center_print),
    Builtin::new(0, "changeyaw", "void()", movement::change_yaw),
    // The re-release's drawing and bots, at which QuakeSpasm stops.
    Builtin::new(81, "ex_draw_point", "void(...)", only_in_rerelease),
    Builtin::new(82, "ex_draw_line", "void(...)", only_in_rerelease),
    Builtin::new(83, "ex_draw_arrow", "void(...)", only_in_rerelease),
    Builtin::new(84, "ex_draw_ray", "void(...)", only_in_rerelease),
    Builtin::new(85, "ex_draw_circle", "void(...)", only_in_rerelease),
    Builtin::new(86, "ex_draw_bounds", "void(...)", only_in_rerelease),
    Builtin::new(87, "ex_draw_worldtext", "void(...)", only_in_rerelease),
    Builtin::new(88, "ex_draw_sphere", "void(...)", only_in_rerelease),
    Builtin::new(89, "ex_draw_cylinder", "void(...)", only_in_rerelease),
    Builtin::new(92, "ex_bot_movetopoint", "float(entity bot, vector point)", only_in_rerelease),
    Builtin::new(0, "ex_bot_followentity", "float(entity bot, entity goal)", only_in_rerelease),
];

fn only_in_rerelease(world: &mut World) -> Result {
    let mut message = "unimplemented builtin: only the 2021 re-release's own engine has it, and \
        QuakeSpasm stops here too"
        .to_owned();
    if let Some(function) = world.vm().program().function(world.current_builtin())
        && let Body::Builtin(number) = function.body
        && let Some(meant) =
            Engine::FULLEST.select(&Engine::FULLEST.builtins(), &function.name, number)
        && !meant.name.starts_with("ex_")
    {
        message += &format!(
            ". To other engines #{number} is `{}`; {}",
            meant.name,
            Engine::those_with(&meant, number)
        );
    }
    Err(Error::refused(message))
}
