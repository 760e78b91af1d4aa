//! Finding a map's and a mod's faults by rule.
//!
//! # What is no finding
//!
//! - Keys and classes for editors, compilers and renderers, such as `wad`, `fog`, `func_group`, a light's
//!   `target`, `minlight`, and any key that starts with `_`.
//! - A target that some mode leaves out, if it is a monster or a `killtarget`, or if an unseen trigger
//!   points to it in deathmatch.
//! - A `target` that the game itself searches for by name.
//! - An item or a box that cannot be dropped, if the game keeps it and it stands on a floor.
//! - A monster that waits in a `trigger_teleport`, and a start from which the engine nudges a player free.
//! - Missing models, or missing sounds, when the game has none at all; and Quake's own files, unless
//!   `gfx/pop.lmp` shows that it is installed. One note says so.
//! - What only follows from another finding, such as the target of an entity that could not spawn.
//!
//! # What stops QuakeSpasm
//!
//! Every fatal error and disconnection in version 0.97 that a mod, a map, a model or a save can bring
//! about. "Unreadable" means that qcvm refuses the file too, and exits with 2.
//!
//! | The engine's words, or the cause | Rule |
//! |---|---|
//! | **Program** | |
//! | `progs.dat` is missing, or has a wrong version, CRC, string table or opcode | Unreadable |
//! | `error`, `break`, NULL function, runaway loop, stack overflow, assignment to world, bad builtin, entity or string | `runtime-error` |
//! | Backwards mins/maxs, bad string in a precache, a sound's volume, attenuation or channel | `runtime-error` |
//! | "Not a client" in `stuffcmd`, `setspawnparms` or a write; bad destination | `runtime-error` |
//! | No free edicts; precache, signon or `SZ_GetSpace` overflow; bad movetype | `runtime-error` |
//! | `quit` or `disconnect` from `localcmd` | `runtime-error` |
//! | No precache for `setmodel` or `makestatic`; a precache outside a spawn function | `not-precached` |
//! | `SV_ModelIndex`: `progs/player.mdl`, a `model` once the level has loaded, a `weaponmodel` | `not-precached` |
//! | `SOLID_BSP` without `MOVETYPE_PUSH` or a brush model; trigger in clipping list; `colormap` past `maxclients` | `bad-entity` |
//! | Illegible or bad server message; bad temporary entity; a stat, light style or player out of range; a client's buffer overflows | `bad-message` |
//! | Too many static entities; out of `sfx_t` | `limit` |
//! | **Entity text and saves** | |
//! | A missing brace or value; a save of another version | Unreadable |
//! | A key or value over 1,023 bytes or starting with `}`; no such function, field or entity; worldspawn left out | `bad-value` |
//! | A save names a function that is gone; it would hold a `"` or a nameless function | `old-save`; `lost-in-save` |
//! | **Files** | |
//! | Model not found; cannot find an exit's map | `missing-asset`, `unreachable-file` |
//! | Not a PAK; a map's or model's version; a bad plane, node or lump size in a hull; no vertices or frames | Unreadable |
//! | Other funny lump sizes; bad surface number or extents; over 32,767 leaves; a liquid face of over 60 corners | `bad-file` |
//! | Bad animating texture; missing frame | `bad-file` |
//! | A model's skins, vertices, triangles or frames; a sprite's frames or intervals | `bad-file` |
//! | A name over 63 bytes; a sound's bad loop length; a PAK of over 2,048 files | `bad-file` |
//!
//! | Left out | Why |
//! |---|---|
//! | Out of memory, textures or light maps; too many models or sounds over several levels | It depends on `-heapsize`, on replacement textures, and on what was played before |
//! | Precache names of over 64,000 bytes in all | Not checked |
//! | A model that only the client loads, such as a beam's; a missing palette; "you must have the registered version" | They come with Quake |
//! | A hand-written message that is well formed but is the engine's to send: a sound, an update, a signon stage, a version, a disconnection | Its numbers are not checked |
//! | What `stuffcmd` has a client do; `kick`; a lost connection | No client is run |
//! | "Packet overflow" | It is not fatal. `run --demo` warns of it |

mod assets;
mod baseline;
mod engines;
mod finding;
mod hints;
mod inspector;
mod keys;
mod limits;
mod location;
pub(crate) mod logic;
mod messages;
mod monitor;
mod numbers;
mod operands;
mod placement;
mod references;
mod release;
mod replay;
mod retail;
mod rule;
mod saves;
pub(crate) mod standing;
mod state;
mod survey;
mod targets;
mod temporaries;
mod trial;

pub use baseline::Baseline;
pub use engines::EngineVerdict;
pub use finding::Finding;
pub use location::{Locator, SourceLine};
pub use monitor::Monitor;
pub use release::{NeededFile, Release};
pub(crate) use replay::spawn_noting_lines;
pub use rule::{Rule, Severity};
pub use survey::{CheckPlan, CheckResult};
