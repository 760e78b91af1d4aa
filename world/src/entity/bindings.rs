//! The globals and fields that the engine shares with the game, found by name when it is loaded.
//!
//! A program that lacks one gets a nameless stand-in, so that the engine never has to ask whether
//! it is there, and builtins work for programs that are not games.

use std::marker::PhantomData;

use qcvm_vm::{Definition, Field, Global, Program, Type, Value, Vec3};

/// The header checksum of a program that declares the standard globals and fields, in order.
pub(crate) const GAME_CRC: u32 = 5927;
pub(crate) const QUAKEWORLD_CRC: u32 = 54730;
const FIRST_GLOBAL: u32 = 28;
pub(crate) const STANDARD_FIELD_WORDS: u32 = 105;

/// One of the engine's fields, for [`crate::World::get`] and [`crate::World::set`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FieldKey<T>(usize, PhantomData<T>);

/// One of the engine's globals, for [`crate::World::global`] and [`crate::World::set_global`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct GlobalKey<T>(usize, PhantomData<T>);

impl<T> FieldKey<T> {
    /// Whether the engine keeps an index that depends on this field.
    #[inline(always)]
    pub(crate) fn is_indexed(&self) -> bool {
        [
            field::ABSOLUTE_MIN.0,
            field::ABSOLUTE_MAX.0,
            field::SOLID.0,
            field::EFFECTS.0,
            field::GROUND_ENTITY.0,
        ]
        .contains(&self.0)
    }

    /// Whether this vector is often read just after it is written.
    #[inline(always)]
    pub(crate) fn is_read_after_write(&self) -> bool {
        [field::ORIGIN.0, field::VELOCITY.0, field::ANGLES.0].contains(&self.0)
    }
}

macro_rules! keys {
    ($key:ident { $($constant:ident: $type:ty = $name:literal,)* }) => {
        #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
        enum Place {
            $($constant,)*
        }

        pub(super) const NAMES_AND_WORDS: &[(&str, usize)] = &[$(($name, <$type>::WORDS),)*];

        $(
            #[doc = concat!("`", $name, "`")]
            pub const $constant: $key<$type> = $key(Place::$constant as usize, PhantomData);
        )*
    };
}

/// The engine's globals, in their standard order.
pub mod global {
    use qcvm_vm::{Entity, Function, StringId, Value, Vec3};

    use super::{GlobalKey, PhantomData};

    keys!(GlobalKey {
        SELF: Entity = "self",
        OTHER: Entity = "other",
        WORLD: Entity = "world",
        TIME: f32 = "time",
        FRAME_TIME: f32 = "frametime",
        FORCE_RETOUCH: f32 = "force_retouch",
        MAP_NAME: StringId = "mapname",
        DEATHMATCH: f32 = "deathmatch",
        COOP: f32 = "coop",
        TEAMPLAY: f32 = "teamplay",
        SERVER_FLAGS: f32 = "serverflags",
        TOTAL_SECRETS: f32 = "total_secrets",
        TOTAL_MONSTERS: f32 = "total_monsters",
        FOUND_SECRETS: f32 = "found_secrets",
        KILLED_MONSTERS: f32 = "killed_monsters",
        PARM_1: f32 = "parm1",
        PARM_2: f32 = "parm2",
        PARM_3: f32 = "parm3",
        PARM_4: f32 = "parm4",
        PARM_5: f32 = "parm5",
        PARM_6: f32 = "parm6",
        PARM_7: f32 = "parm7",
        PARM_8: f32 = "parm8",
        PARM_9: f32 = "parm9",
        PARM_10: f32 = "parm10",
        PARM_11: f32 = "parm11",
        PARM_12: f32 = "parm12",
        PARM_13: f32 = "parm13",
        PARM_14: f32 = "parm14",
        PARM_15: f32 = "parm15",
        PARM_16: f32 = "parm16",
        FORWARD: Vec3 = "v_forward",
        UP: Vec3 = "v_up",
        RIGHT: Vec3 = "v_right",
        TRACE_ALL_SOLID: f32 = "trace_allsolid",
        TRACE_START_SOLID: f32 = "trace_startsolid",
        TRACE_FRACTION: f32 = "trace_fraction",
        TRACE_END: Vec3 = "trace_endpos",
        TRACE_NORMAL: Vec3 = "trace_plane_normal",
        TRACE_DISTANCE: f32 = "trace_plane_dist",
        TRACE_ENTITY: Entity = "trace_ent",
        TRACE_IN_OPEN: f32 = "trace_inopen",
        TRACE_IN_WATER: f32 = "trace_inwater",
        MESSAGE_ENTITY: Entity = "msg_entity",
        MAIN: Function = "main",
        START_FRAME: Function = "StartFrame",
        PLAYER_PRE_THINK: Function = "PlayerPreThink",
        PLAYER_POST_THINK: Function = "PlayerPostThink",
        CLIENT_KILL: Function = "ClientKill",
        CLIENT_CONNECT: Function = "ClientConnect",
        PUT_CLIENT_IN_SERVER: Function = "PutClientInServer",
        CLIENT_DISCONNECT: Function = "ClientDisconnect",
        SET_NEW_PARMS: Function = "SetNewParms",
        SET_CHANGE_PARMS: Function = "SetChangeParms",
    });

    /// `parm1` to `parm16`, which carry a player from one level to the next.
    pub(crate) fn parms() -> [GlobalKey<f32>; 16] {
        std::array::from_fn(|index| GlobalKey(PARM_1.0 + index, PhantomData))
    }
}

/// The engine's fields: the standard ones in their order, then those that a game may add.
pub mod field {
    use qcvm_vm::{Entity, Function, StringId, Value, Vec3};

    use super::{FieldKey, PhantomData};
    use crate::entity::kinds::{Flags, MoveType, Solid};

    keys!(FieldKey {
        MODEL_INDEX: f32 = "modelindex",
        ABSOLUTE_MIN: Vec3 = "absmin",
        ABSOLUTE_MAX: Vec3 = "absmax",
        LOCAL_TIME: f32 = "ltime",
        MOVE_TYPE: MoveType = "movetype",
        SOLID: Solid = "solid",
        ORIGIN: Vec3 = "origin",
        OLD_ORIGIN: Vec3 = "oldorigin",
        VELOCITY: Vec3 = "velocity",
        ANGLES: Vec3 = "angles",
        ANGULAR_VELOCITY: Vec3 = "avelocity",
        PUNCH_ANGLE: Vec3 = "punchangle",
        CLASSNAME: StringId = "classname",
        MODEL: StringId = "model",
        FRAME: f32 = "frame",
        SKIN: f32 = "skin",
        EFFECTS: f32 = "effects",
        MINS: Vec3 = "mins",
        MAXS: Vec3 = "maxs",
        SIZE: Vec3 = "size",
        TOUCH: Function = "touch",
        USE: Function = "use",
        THINK: Function = "think",
        BLOCKED: Function = "blocked",
        NEXT_THINK: f32 = "nextthink",
        GROUND_ENTITY: Entity = "groundentity",
        HEALTH: f32 = "health",
        FRAGS: f32 = "frags",
        WEAPON: f32 = "weapon",
        WEAPON_MODEL: StringId = "weaponmodel",
        WEAPON_FRAME: f32 = "weaponframe",
        CURRENT_AMMO: f32 = "currentammo",
        SHELLS: f32 = "ammo_shells",
        NAILS: f32 = "ammo_nails",
        ROCKETS: f32 = "ammo_rockets",
        CELLS: f32 = "ammo_cells",
        ITEMS: f32 = "items",
        TAKE_DAMAGE: f32 = "takedamage",
        CHAIN: Entity = "chain",
        DEAD_FLAG: f32 = "deadflag",
        VIEW_OFFSET: Vec3 = "view_ofs",
        BUTTON_0: f32 = "button0",
        BUTTON_1: f32 = "button1",
        BUTTON_2: f32 = "button2",
        IMPULSE: f32 = "impulse",
        FIX_ANGLE: f32 = "fixangle",
        VIEW_ANGLE: Vec3 = "v_angle",
        IDEAL_PITCH: f32 = "idealpitch",
        NET_NAME: StringId = "netname",
        ENEMY: Entity = "enemy",
        FLAGS: Flags = "flags",
        COLOR_MAP: f32 = "colormap",
        TEAM: f32 = "team",
        MAX_HEALTH: f32 = "max_health",
        TELEPORT_TIME: f32 = "teleport_time",
        ARMOR_TYPE: f32 = "armortype",
        ARMOR_VALUE: f32 = "armorvalue",
        WATER_LEVEL: f32 = "waterlevel",
        WATER_TYPE: f32 = "watertype",
        IDEAL_YAW: f32 = "ideal_yaw",
        YAW_SPEED: f32 = "yaw_speed",
        AIM_ENTITY: Entity = "aiment",
        GOAL_ENTITY: Entity = "goalentity",
        SPAWN_FLAGS: f32 = "spawnflags",
        TARGET: StringId = "target",
        TARGET_NAME: StringId = "targetname",
        DAMAGE_TAKEN: f32 = "dmg_take",
        DAMAGE_SAVED: f32 = "dmg_save",
        DAMAGE_INFLICTOR: Entity = "dmg_inflictor",
        OWNER: Entity = "owner",
        MOVE_DIRECTION: Vec3 = "movedir",
        MESSAGE: StringId = "message",
        SOUNDS: f32 = "sounds",
        NOISE: StringId = "noise",
        NOISE_1: StringId = "noise1",
        NOISE_2: StringId = "noise2",
        NOISE_3: StringId = "noise3",
        GRAVITY: f32 = "gravity",
    });
}

/// Where one program keeps each of them.
#[derive(Clone, Copy, Debug)]
#[repr(C)]
pub(crate) struct Bindings {
    fields: [u16; field::NAMES_AND_WORDS.len()],
    globals: [u32; global::NAMES_AND_WORDS.len()],
}

impl Bindings {
    pub(crate) fn new(program: &mut Program) -> Self {
        // An optimiser may strip names, but then the checksum still vouches for the order.
        let standard = program.header_crc() == GAME_CRC;
        let global_words = if standard {
            program.initial_globals().len() as u32
        } else {
            0
        };
        let field_words = if standard {
            program.entity_words() as u32
        } else {
            0
        };
        let globals = locate(
            global::NAMES_AND_WORDS,
            FIRST_GLOBAL..global_words,
            |name| program.find_global(name),
        );
        let fields = locate(
            field::NAMES_AND_WORDS,
            0..field_words.min(STANDARD_FIELD_WORDS),
            |name| program.find_field(name),
        );
        Self {
            globals: std::array::from_fn(|index| {
                globals[index].unwrap_or_else(|| program.reserve_global::<Vec3>().offset())
            }),
            fields: std::array::from_fn(|index| {
                let reserve = || match field::NAMES_AND_WORDS[index].1 {
                    1 => program.reserve_field::<u32>().offset(),
                    _ => program.reserve_field::<Vec3>().offset(),
                };
                fields[index].unwrap_or_else(reserve) as u16
            }),
        }
    }

    #[inline(always)]
    pub(crate) fn global<T: Value>(&self, key: GlobalKey<T>) -> Global<T> {
        Global::at(self.globals[key.0])
    }

    #[inline(always)]
    pub(crate) fn field<T: Value>(&self, key: FieldKey<T>) -> Field<T> {
        Field::at(self.fields[key.0].into())
    }
}

/// Finds each name, or else gives it its place in the standard order if that is within `standard`.
fn locate<'a>(
    wanted: &[(&str, usize)],
    standard: std::ops::Range<u32>,
    find: impl Fn(&str) -> Option<&'a Definition>,
) -> Vec<Option<u32>> {
    let mut next = standard.start;
    let place = |&(name, words): &(&str, usize)| {
        let usual = next;
        next += words as u32;
        let named =
            find(name).filter(|found| found.kind != Type::Void && found.kind.words() == words);
        named
            .map(|found| found.offset)
            .or((next <= standard.end).then_some(usual))
    };
    wanted.iter().map(place).collect()
}
