//! Everything that differs between engines, apart from their builtins.

use qcvm_vm::Limits;

use crate::files::SearchRules;

/// An engine's limits and behaviour. A [`crate::Game`] carries one, and every [`crate::World`]
/// made from that game follows it. The default is QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct EngineProfile {
    /// Its name as an option's value, such as `quakespasm`.
    pub name: &'static str,
    /// What a program may use before the machine stops it.
    pub limits: Limits,
    /// The limits and behaviour of its server.
    pub rules: Rules,
    /// What its loaders and its client can take.
    pub client: ClientLimits,
    /// How it finds files.
    pub search: SearchRules,
    /// The cvars that it adds to QuakeSpasm's, or starts with another value.
    pub cvars: &'static [(&'static str, &'static str)],
}

impl Default for EngineProfile {
    fn default() -> Self {
        Self {
            name: "quakespasm",
            limits: Limits::default(),
            rules: Rules::default(),
            client: ClientLimits::default(),
            search: SearchRules::default(),
            cvars: &[],
        }
    }
}

/// The ways in which servers differ. The defaults are QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The most that the cvar `max_edicts` can allow.
    pub max_entities: usize,
    /// How many models can be precached, the null one and the level's own among them.
    pub max_models: usize,
    /// How many sounds can be precached, the null one among them.
    pub max_sounds: usize,
    /// Whether an MDL model's box is that of its vertices, rather than -16..16.
    pub measures_models: bool,
    /// Whether an entity in a slot that is added during a frame is run in that frame.
    pub runs_new_entities: bool,
    /// Whether its console has `set` and `seta`. A user's config always has them.
    pub has_set_command: bool,
    /// Whether a semicolon ends a console command even after `//`.
    pub splits_comments: bool,
    /// Whether the real engine loads BSP2 maps. A world always does, so this is for tools to check.
    pub loads_large_maps: bool,
    /// Whether the real engine runs FTE's extended opcodes. A world always does, so this is for
    /// tools to check.
    pub runs_extended_opcodes: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            max_entities: 32_000,
            max_models: 4096,
            max_sounds: 2048,
            measures_models: true,
            runs_new_entities: false,
            has_set_command: false,
            splits_comments: true,
            loads_large_maps: true,
            runs_extended_opcodes: false,
        }
    }
}

/// The most that a real engine can load, draw and play. A world needs none of that and goes on past
/// these, so they are for tools to check. The defaults are QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ClientLimits {
    /// Vertices in an MDL model.
    pub model_vertices: usize,
    /// Triangles in an MDL model.
    pub model_triangles: usize,
    /// Frames in an MDL model, with each of a group counted.
    pub model_frames: usize,
    /// Texels across a face that has a light map.
    pub surface_extent: usize,
    /// Leaves in a BSP29 map.
    pub small_map_leaves: usize,
    /// Static entities in a level.
    pub static_entities: usize,
    /// Different sounds that the client can hold.
    pub sounds: usize,
    /// Files in a PAK.
    pub pak_files: usize,
    /// Bytes in the name of a model or a sound.
    pub name_bytes: usize,
    /// Bytes in a key or a value of entity text.
    pub value_bytes: usize,
    /// Whether the client stops at any message, or `colormap`, that QuakeSpasm's would stop at.
    pub is_strict: bool,
}

impl Default for ClientLimits {
    fn default() -> Self {
        Self {
            model_vertices: 2000,
            model_triangles: 4096,
            model_frames: 1024,
            surface_extent: 2000,
            small_map_leaves: 32_767,
            static_entities: 4096,
            sounds: 1024,
            pak_files: 2048,
            name_bytes: 63,
            value_bytes: 1023,
            is_strict: true,
        }
    }
}
