//! Which builtins each extension has. An extension is here only if all of it is.

use qcvm_vm::Pure;
use qcvm_world::Builtin;

use super::effects::EffectArgument::*;
use super::effects::temporary;
use super::{
    Extension, buffers, effects, entities, files, format, maths, server, strings, surfaces, tokens,
};
use crate::profiles::pure;
use crate::standard::movement;

macro_rules! real {
    ($number:literal, $name:literal, $signature:literal, $function:path) => {
        pure!(
            $number,
            $name,
            $signature,
            Pure::Float(|value| maths::canonical($function(value.into())))
        )
    };
}

/// What `checkextension` says yes to under [`crate::Engine::Extended`].
#[rustfmt::skip]
pub const EXTENSIONS: &[Extension] = &[
    Extension { name: "DP_QC_SINCOSSQRTPOW", builtins: &[
        real!(60, "sin", "float(float radians)", libm::sin),
        real!(61, "cos", "float(float radians)", libm::cos),
        real!(62, "sqrt", "float(float f)", libm::sqrt),
        Builtin::new(97, "pow", "float(float base, float exponent)", |world| maths::apply(world, libm::pow)),
    ] },
    Extension { name: "DP_QC_ASINACOSATANATAN2TAN", builtins: &[
        real!(471, "asin", "float(float f)", libm::asin),
        real!(472, "acos", "float(float f)", libm::acos),
        real!(473, "atan", "float(float f)", libm::atan),
        Builtin::new(474, "atan2", "float(float y, float x)", |world| maths::apply(world, libm::atan2)),
        real!(475, "tan", "float(float radians)", libm::tan),
    ] },
    Extension { name: "DP_QC_LOG", builtins: &[
        Builtin::new(532, "log", "float(float f, ...)", maths::logarithm),
    ] },
    Extension { name: "DP_QC_MINMAXBOUND", builtins: &[
        Builtin::new(94, "min", "float(float a, float b, ...)", |world| maths::extreme(world, f32::lt)),
        Builtin::new(95, "max", "float(float a, float b, ...)", |world| maths::extreme(world, f32::gt)),
        Builtin::new(96, "bound", "float(float low, float f, float high)", maths::bound),
    ] },
    Extension { name: "DP_QC_RANDOMVEC", builtins: &[
        Builtin::new(91, "randomvec", "vector()", maths::random_vector),
    ] },
    Extension { name: "DP_QC_VECTORVECTORS", builtins: &[
        Builtin::new(432, "vectorvectors", "void(vector direction)", maths::vector_vectors),
    ] },
    Extension { name: "EXT_BITSHIFT", builtins: &[
        Builtin::new(218, "bitshift", "float(float f, float places)", maths::shift),
    ] },
    Extension { name: "FRIK_FILE", builtins: &[
        Builtin::new(81, "stof", "float(string text)", strings::to_float),
        Builtin::new(110, "fopen", "float(string name, float mode)", files::open),
        Builtin::new(111, "fclose", "void(float file)", files::close),
        Builtin::new(112, "fgets", "string(float file)", files::read_line),
        Builtin::new(113, "fputs", "void(float file, string text, ...)", files::write),
        Builtin::new(114, "strlen", "float(string text)", strings::length),
        Builtin::new(115, "strcat", "string(string text, ...)", strings::concatenate),
        Builtin::new(116, "substring", "string(string text, float start, float length)", strings::substring),
        Builtin::new(117, "stov", "vector(string text)", strings::to_vector),
        Builtin::new(118, "strzone", "string(string text, ...)", strings::keep),
        Builtin::new(119, "strunzone", "void(string text)", strings::release),
    ] },
    Extension { name: "FTE_STRINGS", builtins: &[
        Builtin::new(221, "strstrofs", "float(string text, string part, ...)", strings::position),
        Builtin::new(222, "str2chr", "float(string text, float index)", strings::character),
        Builtin::new(223, "chr2str", "string(float code, ...)", strings::from_characters),
        Builtin::new(224, "strconv", "string(float letters, float colour, float digits, string text, ...)", strings::convert),
        Builtin::new(225, "strpad", "string(float width, string text, ...)", strings::pad),
        Builtin::new(226, "infoadd", "string(string info, string key, string value, ...)", strings::info_add),
        Builtin::new(227, "infoget", "string(string info, string key)", strings::info_get),
        Builtin::new(228, "strncmp", "float(string a, string b, ...)", |world| strings::compare(world, u8::clone)),
        Builtin::new(0, "strcmp", "float(string a, string b)", |world| strings::compare(world, u8::clone)),
        Builtin::new(229, "strcasecmp", "float(string a, string b)", |world| strings::compare(world, u8::to_ascii_lowercase)),
        Builtin::new(230, "strncasecmp", "float(string a, string b, float length, ...)", |world| strings::compare(world, u8::to_ascii_lowercase)),
    ] },
    Extension { name: "DP_QC_ETOS", builtins: &[
        Builtin::new(65, "etos", "string(entity e)", strings::from_entity),
    ] },
    Extension { name: "DP_QC_SPRINTF", builtins: &[
        Builtin::new(627, "sprintf", "string(string format, ...)", |world| format::format(world, format::Dialect::DarkPlaces)),
    ] },
    Extension { name: "DP_QC_STRING_CASE_FUNCTIONS", builtins: &[
        Builtin::new(480, "strtolower", "string(string text)", |world| strings::change_case(world, <[u8]>::make_ascii_lowercase)),
        Builtin::new(481, "strtoupper", "string(string text)", |world| strings::change_case(world, <[u8]>::make_ascii_uppercase)),
    ] },
    Extension { name: "DP_QC_STRREPLACE", builtins: &[
        Builtin::new(484, "strreplace", "string(string old, string new, string text)", |world| strings::replace(world, |_| {})),
        Builtin::new(485, "strireplace", "string(string old, string new, string text)", |world| strings::replace(world, <[u8]>::make_ascii_lowercase)),
    ] },
    Extension { name: "DP_QC_CRC16", builtins: &[
        Builtin::new(494, "crc16", "float(float ignore_case, string text, ...)", strings::checksum),
    ] },
    Extension { name: "DP_QC_TOKENIZEBYSEPARATOR", builtins: &[
        Builtin::new(479, "tokenizebyseparator", "float(string text, string separator, ...)", tokens::split_by_separators),
    ] },
    Extension { name: "DP_QC_TOKENIZE_CONSOLE", builtins: &[
        Builtin::new(514, "tokenize_console", "float(string text)", |world| tokens::split(world, &tokens::CONSOLE)),
        Builtin::new(515, "argv_start_index", "float(float index)", tokens::start),
        Builtin::new(516, "argv_end_index", "float(float index)", tokens::end),
    ] },
    Extension { name: "DP_QC_STRINGBUFFERS", builtins: &[
        Builtin::new(460, "buf_create", "float()", buffers::create),
        Builtin::new(461, "buf_del", "void(float buffer)", buffers::delete),
        Builtin::new(462, "buf_getsize", "float(float buffer)", buffers::size),
        Builtin::new(463, "buf_copy", "void(float from, float to)", buffers::copy),
        Builtin::new(464, "buf_sort", "void(float buffer, float length, float backward)", buffers::sort),
        Builtin::new(465, "buf_implode", "string(float buffer, string glue)", buffers::implode),
        Builtin::new(466, "bufstr_get", "string(float buffer, float index)", buffers::get),
        Builtin::new(467, "bufstr_set", "void(float buffer, float index, string text)", buffers::set),
        Builtin::new(468, "bufstr_add", "float(float buffer, string text, float at_end)", buffers::add),
        Builtin::new(469, "bufstr_free", "void(float buffer, float index)", buffers::free),
    ] },
    Extension { name: "DP_SV_PRINT", builtins: &[
        Builtin::new(339, "print", "void(string text, ...)", server::print),
    ] },
    Extension { name: "DP_QC_CVAR_STRING", builtins: &[
        Builtin::new(448, "cvar_string", "string(string name)", server::cvar_string),
    ] },
    Extension { name: "DP_REGISTERCVAR", builtins: &[
        Builtin::new(93, "registercvar", "float(string name, string value)", server::register_cvar),
    ] },
    Extension { name: "FTE_CALLFUNCTION", builtins: &[
        Builtin::new(605, "callfunction", "void(...)", server::call_function),
        Builtin::new(607, "isfunction", "float(string name)", server::is_function),
    ] },
    Extension { name: "DP_QC_TRACEBOX", builtins: &[
        Builtin::new(90, "tracebox", "void(vector start, vector mins, vector maxs, vector end, float mode, entity ignore)", movement::trace_box),
    ] },
    Extension { name: "DP_QC_FINDFLOAT", builtins: &[
        Builtin::new(98, "findfloat", "entity(entity after, .float field, float value)", |world| entities::find(world, entities::same_float)),
        Builtin::new(0, "findentity", "entity(entity after, .entity field, entity value)", |world| entities::find(world, entities::same_float)),
    ] },
    Extension { name: "DP_QC_FINDFLAGS", builtins: &[
        Builtin::new(449, "findflags", "entity(entity after, .float field, float flags)", |world| entities::find(world, entities::shares_flag)),
    ] },
    Extension { name: "DP_QC_FINDCHAIN", builtins: &[
        Builtin::new(402, "findchain", "entity(.string field, string text, ...)", |world| entities::chain(world, entities::same_text)),
    ] },
    Extension { name: "DP_QC_FINDCHAINFLOAT", builtins: &[
        Builtin::new(403, "findchainfloat", "entity(.float field, float value, ...)", |world| entities::chain(world, entities::same_float)),
        Builtin::new(0, "findchainentity", "entity(.entity field, entity value, ...)", |world| entities::chain(world, entities::same_float)),
    ] },
    Extension { name: "DP_QC_FINDCHAINFLAGS", builtins: &[
        Builtin::new(450, "findchainflags", "entity(.float field, float flags, ...)", |world| entities::chain(world, entities::shares_flag)),
    ] },
    Extension { name: "DP_QC_COPYENTITY", builtins: &[
        Builtin::new(400, "copyentity", "void(entity from, entity to)", entities::copy),
    ] },
    Extension { name: "DP_QC_CHANGEPITCH", builtins: &[
        Builtin::new(63, "changepitch", "void(entity e)", entities::change_pitch),
    ] },
    Extension { name: "DP_QC_NUM_FOR_EDICT", builtins: &[
        Builtin::new(512, "num_for_edict", "float(entity e)", entities::number),
    ] },
    Extension { name: "DP_QC_EDICT_NUM", builtins: &[
        Builtin::new(353, "wasfreed", "float(entity e)", entities::was_freed),
        Builtin::new(459, "edict_num", "entity(float number)", entities::by_number),
    ] },
    Extension { name: "DP_QC_GETSURFACE", builtins: &[
        Builtin::new(434, "getsurfacenumpoints", "float(entity e, float surface)", surfaces::point_count),
        Builtin::new(435, "getsurfacepoint", "vector(entity e, float surface, float index)", surfaces::point),
        Builtin::new(436, "getsurfacenormal", "vector(entity e, float surface)", surfaces::normal),
        Builtin::new(437, "getsurfacetexture", "string(entity e, float surface)", surfaces::texture),
        Builtin::new(438, "getsurfacenearpoint", "float(entity e, vector point)", surfaces::nearest_face),
        Builtin::new(439, "getsurfaceclippedpoint", "vector(entity e, float surface, vector point)", surfaces::clipped_point),
    ] },
    Extension { name: "DP_TE_STANDARDEFFECTBUILTINS", builtins: &[
        Builtin::new(418, "te_gunshot", "void(vector origin)", |world| temporary(world, 2, &[Point])),
        Builtin::new(419, "te_spike", "void(vector origin)", |world| temporary(world, 0, &[Point])),
        Builtin::new(420, "te_superspike", "void(vector origin)", |world| temporary(world, 1, &[Point])),
        Builtin::new(421, "te_explosion", "void(vector origin)", |world| temporary(world, 3, &[Point])),
        Builtin::new(422, "te_tarexplosion", "void(vector origin)", |world| temporary(world, 4, &[Point])),
        Builtin::new(423, "te_wizspike", "void(vector origin)", |world| temporary(world, 7, &[Point])),
        Builtin::new(424, "te_knightspike", "void(vector origin)", |world| temporary(world, 8, &[Point])),
        Builtin::new(425, "te_lavasplash", "void(vector origin)", |world| temporary(world, 10, &[Point])),
        Builtin::new(426, "te_teleport", "void(vector origin)", |world| temporary(world, 11, &[Point])),
        Builtin::new(427, "te_explosion2", "void(vector origin, float colour, float colours)", |world| temporary(world, 12, &[Point, Byte, Byte])),
        Builtin::new(428, "te_lightning1", "void(entity owner, vector start, vector end)", |world| temporary(world, 5, &[Owner, Point, Point])),
        Builtin::new(429, "te_lightning2", "void(entity owner, vector start, vector end)", |world| temporary(world, 6, &[Owner, Point, Point])),
        Builtin::new(430, "te_lightning3", "void(entity owner, vector start, vector end)", |world| temporary(world, 9, &[Owner, Point, Point])),
        Builtin::new(431, "te_beam", "void(entity owner, vector start, vector end)", |world| temporary(world, 13, &[Owner, Point, Point])),
    ] },
    Extension { name: "DP_TE_BLOOD", builtins: &[
        Builtin::new(405, "te_blood", "void(vector origin, vector velocity, float count)", |world| temporary(world, 50, &[Point, Speed, Few])),
    ] },
    Extension { name: "DP_TE_BLOODSHOWER", builtins: &[
        Builtin::new(406, "te_bloodshower", "void(vector mins, vector maxs, float speed, float count)", |world| temporary(world, 52, &[Point, Point, Coordinate, Many])),
    ] },
    Extension { name: "DP_TE_EXPLOSIONRGB", builtins: &[
        Builtin::new(407, "te_explosionrgb", "void(vector origin, vector colour)", |world| temporary(world, 53, &[Point, Colour])),
    ] },
    Extension { name: "DP_TE_PARTICLECUBE", builtins: &[
        Builtin::new(408, "te_particlecube", "void(vector mins, vector maxs, vector velocity, float count, float colour, float falls, float jitter)", |world| temporary(world, 54, &[Point, Point, Point, Many, Byte, Truth, Coordinate])),
    ] },
    Extension { name: "DP_TE_PARTICLERAIN", builtins: &[
        Builtin::new(409, "te_particlerain", "void(vector mins, vector maxs, vector velocity, float count, float colour)", |world| temporary(world, 55, &[Point, Point, Point, Many, Byte])),
    ] },
    Extension { name: "DP_TE_PARTICLESNOW", builtins: &[
        Builtin::new(410, "te_particlesnow", "void(vector mins, vector maxs, vector velocity, float count, float colour)", |world| temporary(world, 56, &[Point, Point, Point, Many, Byte])),
    ] },
    Extension { name: "DP_TE_SPARK", builtins: &[
        Builtin::new(411, "te_spark", "void(vector origin, vector velocity, float count)", |world| temporary(world, 51, &[Point, Speed, Few])),
    ] },
    Extension { name: "DP_TE_QUADEFFECTS1", builtins: &[
        Builtin::new(412, "te_gunshotquad", "void(vector origin)", |world| temporary(world, 57, &[Point])),
        Builtin::new(413, "te_spikequad", "void(vector origin)", |world| temporary(world, 58, &[Point])),
        Builtin::new(414, "te_superspikequad", "void(vector origin)", |world| temporary(world, 59, &[Point])),
        Builtin::new(415, "te_explosionquad", "void(vector origin)", |world| temporary(world, 70, &[Point])),
    ] },
    Extension { name: "DP_TE_SMALLFLASH", builtins: &[
        Builtin::new(416, "te_smallflash", "void(vector origin)", |world| temporary(world, 72, &[Point])),
    ] },
    Extension { name: "DP_TE_CUSTOMFLASH", builtins: &[
        Builtin::new(417, "te_customflash", "void(vector origin, float radius, float seconds, vector colour)", |world| temporary(world, 73, &[Point, Steps(8.0), Steps(1.0 / 256.0), Colour])),
    ] },
    Extension { name: "DP_TE_PLASMABURN", builtins: &[
        Builtin::new(433, "te_plasmaburn", "void(vector origin)", |world| temporary(world, 75, &[Point])),
    ] },
    Extension { name: "DP_TE_FLAMEJET", builtins: &[
        Builtin::new(457, "te_flamejet", "void(vector origin, vector velocity, float count)", |world| temporary(world, 74, &[Point, Point, Byte])),
    ] },
    Extension { name: "FTE_SV_POINTPARTICLES", builtins: &[
        Builtin::new(335, "particleeffectnum", "float(string name)", effects::particle_effect_number),
        Builtin::new(336, "trailparticles", "void(float effect, entity owner, vector start, vector end)", effects::trail_particles),
        Builtin::new(337, "pointparticles", "void(float effect, vector origin, vector velocity, float count)", effects::point_particles),
    ] },
];

/// Those that replace QuakeSpasm's, belong to no extension, or belong to one that is not whole.
#[rustfmt::skip]
pub(crate) const UNADVERTISED: &[Builtin] = &[
    Builtin::new(72, "cvar_set", "void(string name, string value)", server::set_cvar),
    Builtin::new(80, "infokey", "string(entity e, string key)", server::info_key),
    Builtin::new(99, "checkextension", "float(string name)", |world| server::check_extension(world, <[u8]>::eq_ignore_ascii_case)),
    pure!(102, "anglemod", "float(float degrees)", Pure::Float(maths::wrap_degrees)),
    Builtin::new(232, "clientstat", "void(float stat, float type, .float field)", server::register_stat),
    Builtin::new(0, "addstat", "void(float stat, float type, .float field)", server::register_stat),
    Builtin::new(233, "globalstat", "void(float stat, float type, string name)", server::register_stat),
    Builtin::new(245, "mod", "float(float f, float divisor)", maths::remainder),
    Builtin::new(294, "checkcommand", "float(string name)", server::check_command),
    Builtin::new(440, "clientcommand", "void(entity player, string command)", server::client_command),
    Builtin::new(441, "tokenize", "float(string text)", |world| tokens::split(world, &tokens::QUAKEC)),
    Builtin::new(442, "argv", "string(float index)", tokens::token),
    Builtin::new(0, "argc", "float()", tokens::count),
    Builtin::new(0, "ftoi", "int(float f)", maths::float_to_integer),
    Builtin::new(0, "itof", "float(int i)", maths::integer_to_float),
];

/// One of all these, for an engine that has only some.
pub(crate) fn named(name: &str) -> Option<Builtin> {
    let advertised = EXTENSIONS.iter().flat_map(|extension| extension.builtins);
    (advertised.chain(UNADVERTISED).copied()).find(|builtin| builtin.name == name)
}
