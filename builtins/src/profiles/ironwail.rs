//! Ironwail 0.8.3.

use qcvm_vm::{Limits, Temporaries, Type};
use qcvm_world::{Builtin, ClientLimits, EngineProfile, Rules, SearchRules};

use super::{EngineDefinition, QUAKESPASM};
use crate::Extension;
use crate::extensions::format::{Dialect, format};
use crate::extensions::{ironwail, named, server};
use crate::standard::{effects, maths};

pub(super) const DEFINITION: EngineDefinition = EngineDefinition {
    title: "Ironwail",
    profile,
    builtins,
    // The others work too, but it admits only to this one.
    extensions: &[Extension {
        name: "FTE_QC_CHECKCOMMAND",
        builtins: &[Builtin::new(
            294,
            "checkcommand",
            "float(string name)",
            server::check_command,
        )],
    }],
    select: |table, name, number| Builtin::select(table, name, number).copied(),
};

fn profile() -> EngineProfile {
    let mut limits = Limits::default();
    limits.call_depth = 1024;
    limits.local_words = 16_384;
    limits.temporaries = Temporaries::Buffers(256);
    EngineProfile {
        name: "ironwail",
        limits,
        rules: Rules {
            queues_free_slots: true,
            nudges_riders: true,
            truncates_pushed_move_types: true,
            has_autocvars: true,
            offers_client_commands: true,
            skips_setpos_brackets: true,
            cycles_by_number: true,
            splits_comments: false,
            ..Rules::default()
        },
        client: ClientLimits {
            model_vertices: 32_767,
            model_triangles: usize::MAX,
            ..ClientLimits::default()
        },
        search: SearchRules {
            own_archive: Some("ironwail.pak"),
            ..SearchRules::default()
        },
        cvars: &[
            ("max_edicts", "16384"),
            ("host_maxfps", "250"),
            ("pr_checkextension", "1"),
            ("sv_gameplayfix_random", "1"),
            ("sv_gameplayfix_elevators", "2"),
            ("sv_netsort", "1"),
            // A run writes no file that it was not asked for.
            ("sv_autosave", "0"),
            ("sv_autoload", "0"),
            ("sv_autosave_interval", "30"),
            ("map_checks", "0"),
            ("cl_nocsqc", "0"),
            ("cl_titlestats", "1"),
            ("language", "auto"),
            ("r_enhancedmodels", "1"),
            ("r_enhancedmodels_priority", "md3,md5"),
        ],
        missing_cvars: &["external_textures", "gl_subdivide_size", "sys_throttle"],
        commands: "apropos cmdlist cvarlist cycle cycleback find game games hunk_print inc mapname \
            maps mods randmap reset resetall resetcfg setpos skies sv_protocol toggle unalias \
            unaliasall writeconfig",
        added_fields: &[
            ("alpha", Type::Float),
            ("scale", Type::Float),
            ("emiteffectnum", Type::Float),
            ("traileffectnum", Type::Float),
            ("tag_entity", Type::Float),
            ("tag_index", Type::Float),
            ("modelflags", Type::Float),
            ("colormod", Type::Vector),
        ],
    }
}

/// The extension builtins that are as in DarkPlaces.
const SHARED: &str = "sin cos sqrt pow asin acos atan atan2 tan min max mod ftoi itof etos strlen \
    strcat strunzone strconv argv argc clientstat";

/// It has none of the re-release's drawing and bots, and spells some of the rest its own way.
#[rustfmt::skip]
const OWN: &[Builtin] = &[
    Builtin::new(7, "random", "float()", ironwail::random),
    Builtin::new(79, "finaleFinished", "float()", maths::zero),
    Builtin::new(80, "localsound", "void(entity player, string name)", effects::local_sound),
    Builtin::new(81, "stof", "float(string text)", ironwail::to_float),
    Builtin::new(96, "bound", "float(float low, float f, float high)", ironwail::bound),
    Builtin::new(99, "checkextension", "float(string name)", |world| server::check_extension(world, <[u8]>::eq)),
    Builtin::new(116, "substring", "string(string text, float start, float length)", ironwail::substring),
    Builtin::new(117, "stov", "vector(string text)", ironwail::to_vector),
    Builtin::new(118, "strzone", "string(string text, ...)", ironwail::keep),
    Builtin::new(222, "str2chr", "float(string text, float index)", ironwail::character),
    Builtin::new(223, "chr2str", "string(float code, ...)", ironwail::from_characters),
    Builtin::new(432, "vectorvectors", "void(vector direction)", ironwail::vector_vectors),
    Builtin::new(440, "clientcommand", "void(entity player, string command)", ironwail::client_command),
    Builtin::new(441, "tokenize", "float(string text)", ironwail::split),
    Builtin::new(514, "tokenize_console", "float(string text)", ironwail::split),
    Builtin::new(627, "sprintf", "string(string format, ...)", |world| format(world, Dialect::Ironwail)),
    Builtin::new(0, "ex_finalefinished", "float()", maths::zero),
    Builtin::new(0, "ex_CheckPlayerEXFlags", "float(entity player)", maths::zero),
    Builtin::new(0, "ex_walkpathtogoal", "float(float distance, vector goal)", maths::zero),
    Builtin::new(0, "ex_localsound", "void(entity player, string name)", effects::local_sound),
];

fn builtins() -> Vec<Builtin> {
    let is_inherited =
        |builtin: &&Builtin| (1..=78).contains(&builtin.number) || builtin.name.ends_with("print");
    let inherited = QUAKESPASM.iter().filter(is_inherited).copied();
    (inherited.chain(SHARED.split(' ').filter_map(named)))
        .chain(OWN.iter().copied())
        .collect()
}
