//! Everything that differs between engines, apart from their builtins.

use qcvm_vm::{Limits, Program, Type};

use crate::console::cvars::DEFAULTS;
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
    /// Those of QuakeSpasm's cvars that it lacks.
    pub missing_cvars: &'static [&'static str],
    /// The console commands that it has besides those of id's dedicated server, parted by spaces.
    pub commands: &'static str,
    /// The fields that it gives to a program that lacks them.
    pub added_fields: &'static [(&'static str, Type)],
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
            missing_cvars: &[],
            commands: "apropos cmdlist cvarlist cycle find game games inc mapname maps mods randmap \
                reset resetall resetcfg setpos sv_protocol toggle unalias unaliasall",
            added_fields: &[],
        }
    }
}

impl EngineProfile {
    /// What a program has that keeps the real engine from running it, and what to do instead. A
    /// world runs any program, so this is for tools to check.
    pub fn program_refusal(&self, program: &Program) -> Option<String> {
        let (globals, most) = (program.initial_globals().len(), self.rules.max_globals);
        let (what, remedy) = match self.rules.runs_extended_opcodes {
            false if program.is_extended() => ("FTE's extended opcodes".into(), STANDARD_TARGET),
            false if program.version() == 7 => ("FTE's version 7".into(), STANDARD_TARGET),
            _ if globals > most => (
                format!("{globals} words of globals where the limit is {most}"),
                "compile it with -O2",
            ),
            _ => return None,
        };
        Some(format!(
            "the program has {what}, which the `{}` engine cannot run; {remedy}",
            self.name
        ))
    }

    /// The text that one of its own cvars starts with.
    pub fn cvar_default(&self, name: &[u8]) -> Option<&'static str> {
        let mut defaults = self.cvars.iter().chain(DEFAULTS);
        let &(name, text) = defaults.find(|(known, _)| known.as_bytes() == name)?;
        (!self.missing_cvars.contains(&name)).then_some(text)
    }

    /// How many entities a level can have unless the user changes `max_edicts`.
    pub fn usual_entities(&self) -> usize {
        let usual = (self.cvar_default(b"max_edicts")).and_then(|count| count.parse().ok());
        usual.unwrap_or(usize::MAX).min(self.rules.max_entities)
    }

    /// Whether its server's console has a command, in any letter case.
    #[doc(alias = "Cmd_Exists")]
    pub fn has_command(&self, name: &[u8]) -> bool {
        let mut known = (ID_COMMANDS.split(' ')).chain(self.commands.split(' '));
        !name.is_empty() && known.any(|known| known.as_bytes().eq_ignore_ascii_case(name))
    }
}

const STANDARD_TARGET: &str = "compile it for the standard target";
const ID_COMMANDS: &str = "alias ban begin changelevel cmd color connect demos echo edict \
    edictcount edicts exec flush fly give god kick kill listen load map maxplayers mcache name \
    net_stats noclip notarget path pause ping port prespawn profile quit reconnect restart save \
    say say_team slist spawn startdemos status stopdemo stuffcmds tell test test2 version \
    viewframe viewmodel viewnext viewprev wait";

/// The ways in which servers differ. The defaults are QuakeSpasm's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rules {
    /// The most that the cvar `max_edicts` can allow.
    pub max_entities: usize,
    /// How many models can be precached, the null one and the level's own among them.
    pub max_models: usize,
    /// How many sounds can be precached, the null one among them.
    pub max_sounds: usize,
    /// How many words of globals the real engine's operands can reach.
    pub max_globals: usize,
    /// How many bytes one tick can write to every client, reliably or not.
    pub max_broadcast_bytes: usize,
    /// How many bytes one tick can write to one client.
    pub max_client_bytes: usize,
    /// How many bytes a joining client can be sent of static entities, ambient sounds and baselines.
    pub max_signon_bytes: usize,
    /// Whether an MDL model's box is that of its vertices, rather than -16..16.
    pub measures_models: bool,
    /// Whether an entity in a slot that is added during a frame is run in that frame.
    pub runs_new_entities: bool,
    /// Whether freed slots are used again in the order in which they were freed, not lowest first.
    pub queues_free_slots: bool,
    /// Whether a rider that is stuck in its pusher is tried a little higher, as far as the cvar
    /// `sv_gameplayfix_elevators` allows.
    pub nudges_riders: bool,
    /// Whether a pusher drops the fraction of a `movetype` before it tests that, and never takes a
    /// box with a NaN to be in its way.
    pub truncates_pushed_move_types: bool,
    /// Whether a global `autocvar_NAME` makes the cvar `NAME` and follows it, unless the cvar
    /// `pr_checkextension` is 0.
    pub has_autocvars: bool,
    /// Whether players' commands go to the game's `SV_ParseClientCommand`, on the same condition.
    pub offers_client_commands: bool,
    /// Whether `setpos` takes its numbers in round brackets too, as `viewpos` prints them.
    pub skips_setpos_brackets: bool,
    /// Whether `spawnfunc_NAME` is the spawn function of the class `NAME`.
    pub has_spawn_prefix: bool,
    /// Whether a game can precache at any time, and `setmodel` does so if need be.
    pub precaches_late: bool,
    /// Whether `cycle` takes anything that starts with a number for that number.
    pub cycles_by_number: bool,
    /// Whether its console has `set` and `seta`. A user's config always has them.
    pub has_set_command: bool,
    /// Whether a semicolon ends a console command even after `//`.
    pub splits_comments: bool,
    /// Whether it loads BSP2 and 2PSB maps.
    pub loads_large_maps: bool,
    /// Whether it loads MD2, MD3 and IQM models.
    pub loads_later_models: bool,
    /// Whether it runs FTE's extended opcodes, and has their integers and doubles in maps and saves.
    pub runs_extended_opcodes: bool,
}

impl Default for Rules {
    fn default() -> Self {
        Self {
            max_entities: 32_000,
            max_models: 4096,
            max_sounds: 2048,
            max_globals: 1 << 16,
            max_broadcast_bytes: 64_000,
            max_client_bytes: 64_000,
            max_signon_bytes: 256 * 31_500,
            measures_models: true,
            runs_new_entities: false,
            queues_free_slots: false,
            nudges_riders: false,
            truncates_pushed_move_types: false,
            has_autocvars: false,
            offers_client_commands: false,
            skips_setpos_brackets: false,
            has_spawn_prefix: false,
            precaches_late: false,
            cycles_by_number: false,
            has_set_command: false,
            splits_comments: true,
            loads_large_maps: true,
            loads_later_models: false,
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
