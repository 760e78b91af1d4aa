//! id's engine of 1996.

use std::ops::RangeInclusive;

use qcvm_vm::{Limits, Temporaries};
use qcvm_world::{Builtin, ClientLimits, EngineProfile, Rules, SearchRules};

use super::{EngineDefinition, QUAKESPASM};
use crate::standard::console;

const NUMBERS: RangeInclusive<u32> = 1..=78;

pub(super) const DEFINITION: EngineDefinition = EngineDefinition {
    title: "id's engine",
    profile,
    builtins,
    extensions: &[],
    // It knows builtins only by number.
    select: |table, name, number| {
        Builtin::select(table, name, number)
            .filter(|_| number != 0)
            .copied()
    },
};

fn profile() -> EngineProfile {
    let mut limits = Limits::default();
    limits.call_depth = 32;
    limits.statements = Some(100_000);
    limits.temporaries = Temporaries::Buffers(1);
    EngineProfile {
        name: "id",
        limits,
        rules: Rules {
            max_entities: 600,
            max_models: 256,
            max_sounds: 256,
            // Its operands are signed.
            max_globals: 1 << 15,
            max_broadcast_bytes: 1024,
            max_client_bytes: 8000,
            max_signon_bytes: 8192,
            measures_models: false,
            runs_new_entities: true,
            loads_large_maps: false,
            ..Rules::default()
        },
        // Those of GLQuake, where it differs from the software renderer.
        client: ClientLimits {
            model_vertices: 1024,
            model_triangles: 2048,
            model_frames: 256,
            surface_extent: 512,
            static_entities: 128,
            ..ClientLimits::default()
        },
        search: SearchRules {
            own_archive: None,
            reads_rerelease_texts: false,
            ..SearchRules::default()
        },
        cvars: &[
            ("sv_aim", "0.93"),
            ("sv_altnoclip", "0"),
            ("external_ents", "0"),
            ("external_vis", "0"),
        ],
        missing_cvars: &[
            "campaign",
            "horde",
            "sv_cheats",
            "host_maxfps",
            "host_timescale",
            "sys_throttle",
            "devstats",
            "external_textures",
        ],
        commands: "",
        added_fields: &[],
    }
}

fn builtins() -> Vec<Builtin> {
    let mut table = QUAKESPASM.to_vec();
    table.retain(|builtin| NUMBERS.contains(&builtin.number));
    for builtin in table
        .iter_mut()
        .filter(|builtin| builtin.name == "objerror")
    {
        builtin.run = console::fatal_object_error;
    }
    table
}
