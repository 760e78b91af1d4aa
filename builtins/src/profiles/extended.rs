//! QuakeSpasm with the common extensions and FTE's opcodes.

use std::ops::RangeInclusive;

use qcvm_vm::{Limits, Temporaries};
use qcvm_world::{Builtin, ClientLimits, EngineProfile, Rules, SearchRules};

use super::{EngineDefinition, QUAKESPASM};
use crate::extensions::{EXTENSIONS, UNADVERTISED};

/// The 2021 re-release took these, though other engines had already given them out.
const CONTESTED_NUMBERS: RangeInclusive<u32> = 79..=92;

pub(super) const DEFINITION: EngineDefinition = EngineDefinition {
    title: "the extended engine",
    profile,
    builtins,
    extensions: EXTENSIONS,
    select,
};

fn profile() -> EngineProfile {
    let mut limits = Limits::default();
    limits.call_depth = 1024;
    limits.local_words = 1 << 15;
    limits.temporaries = Temporaries::Packed;
    EngineProfile {
        name: "extended",
        limits,
        rules: Rules {
            runs_extended_opcodes: true,
            max_globals: usize::MAX,
            has_autocvars: true,
            offers_client_commands: true,
            has_spawn_prefix: true,
            precaches_late: true,
            loads_later_models: true,
            has_set_command: true,
            splits_comments: false,
            ..Rules::default()
        },
        // The engines that have these extensions size such tables as they need them.
        client: ClientLimits {
            model_vertices: usize::MAX,
            model_triangles: usize::MAX,
            model_frames: usize::MAX,
            surface_extent: usize::MAX,
            small_map_leaves: usize::MAX,
            static_entities: usize::MAX,
            sounds: usize::MAX,
            pak_files: usize::MAX,
            is_strict: false,
            ..ClientLimits::default()
        },
        // These are FTE's.
        search: SearchRules {
            opens_all_archives: true,
            prefers_loose_files: true,
            ignores_case: true,
            ..SearchRules::default()
        },
        cvars: &[("max_edicts", "32000"), ("pr_checkextension", "1")],
        ..EngineProfile::default()
    }
}

fn builtins() -> Vec<Builtin> {
    let mut table = QUAKESPASM.to_vec();
    for builtin in &mut table {
        if CONTESTED_NUMBERS.contains(&builtin.number) {
            *builtin = builtin.or_named_with(builtin.number);
            builtin.number = 0;
        }
    }
    table.extend(UNADVERTISED);
    table
}

fn select(table: &[Builtin], name: &str, number: u32) -> Option<Builtin> {
    // Programs that declare the re-release's builtins by number leave the prefix off.
    if CONTESTED_NUMBERS.contains(&number) {
        let prefixed = format!("ex_{name}");
        let found = Builtin::select(table, &prefixed, number);
        if found.is_some_and(|builtin| builtin.name == prefixed) {
            return found.copied();
        }
    }
    Builtin::select(table, name, number).copied()
}
