//! Console variables: those that QuakeSpasm's server has, with its defaults.

use std::borrow::Cow;

use qcvm_vm::{StringId, Vm};

use crate::error::Result;
use crate::number;
use crate::work::Work;

const REMEMBERED_BITS: u32 = 4;

macro_rules! cvars {
    (read_by_engine { $($variant:ident $name:literal $default:literal,)* } others { $($other:literal $other_default:literal,)* }) => {
        /// The cvars that the engine itself reads.
        #[derive(Clone, Copy, Debug)]
        pub(crate) enum Cvar {
            $($variant,)*
        }

        const ENGINE_CVARS: usize = [$($name),*].len();
        pub(crate) const DEFAULTS: &[(&str, &str)] = &[$(($name, $default),)* $(($other, $other_default),)*];
    };
}

cvars! {
    read_by_engine {
        Skill "skill" "1",
        Deathmatch "deathmatch" "0",
        Coop "coop" "0",
        Teamplay "teamplay" "0",
        NoMonsters "nomonsters" "0",
        MaxEntities "max_edicts" "8192",
        Gravity "sv_gravity" "800",
        MaxVelocity "sv_maxvelocity" "2000",
        Friction "sv_friction" "4",
        EdgeFriction "edgefriction" "2",
        StopSpeed "sv_stopspeed" "100",
        MaxSpeed "sv_maxspeed" "320",
        Accelerate "sv_accelerate" "10",
        IdealPitchScale "sv_idealpitchscale" "0.8",
        Aim "sv_aim" "1",
        NoStep "sv_nostep" "0",
        FreezeNonClients "sv_freezenonclients" "0",
        AlternativeNoclip "sv_altnoclip" "1",
        RollSpeed "cl_rollspeed" "200",
        RollAngle "cl_rollangle" "2.0",
        ExternalEntities "external_ents" "1",
        ExternalVisibility "external_vis" "1",
    }
    others {
        "fraglimit" "0", "timelimit" "0", "samelevel" "0", "noexit" "0", "developer" "0",
        "registered" "1", "campaign" "0", "horde" "0", "sv_cheats" "0", "pausable" "1",
        "hostname" "UNNAMED", "temp1" "0", "gamecfg" "0", "savedgamecfg" "0",
        "scratch1" "0", "scratch2" "0", "scratch3" "0", "scratch4" "0",
        "saved1" "0", "saved2" "0", "saved3" "0", "saved4" "0",
        "host_framerate" "0", "host_maxfps" "72", "host_timescale" "0", "host_speeds" "0",
        "sys_ticrate" "0.05", "sys_throttle" "0.02", "serverprofile" "0", "devstats" "0",
        "external_textures" "1", "gl_subdivide_size" "128",
    }
}

/// A game cannot change this.
pub(super) const READ_ONLY: &[u8] = b"registered";

/// Players are told when one of these changes.
const ANNOUNCED: [&str; 7] = [
    "sv_gravity",
    "sv_friction",
    "sv_maxspeed",
    "fraglimit",
    "timelimit",
    "teamplay",
    "noexit",
];

#[derive(Clone, Debug)]
struct Variable {
    name: Cow<'static, str>,
    text: Cow<'static, [u8]>,
    value: f32,
}

/// A world's console variables.
#[derive(Clone, Debug)]
pub struct Cvars {
    /// Those of [`DEFAULTS`] first, in its order.
    variables: Vec<Variable>,
    /// Copies of the values that the engine reads, side by side.
    engine_values: [f32; ENGINE_CVARS],
    /// Where some names from the program's own strings lead. Games ask for a few on every tick.
    recent: [Option<(StringId, u32)>; 1 << REMEMBERED_BITS],
    revision: u64,
    /// Whether a level has bound the game's autocvars to them.
    pub(super) are_followed: bool,
}

impl Default for Cvars {
    fn default() -> Self {
        let variable = |&(name, text): &(&'static str, &'static str)| Variable {
            name: name.into(),
            text: text.as_bytes().into(),
            value: number::read_cvar(text.as_bytes()),
        };
        let variables: Vec<_> = DEFAULTS.iter().map(variable).collect();
        Self {
            engine_values: std::array::from_fn(|place| variables[place].value),
            variables,
            recent: Default::default(),
            revision: 0,
            are_followed: false,
        }
    }
}

impl Cvars {
    /// A cvar as a number, if it exists.
    #[inline]
    pub fn value(&self, name: &[u8]) -> Option<f32> {
        self.place(name).map(|place| self.variables[place].value)
    }

    /// A cvar's text, if it exists.
    pub fn text(&self, name: &[u8]) -> Option<&[u8]> {
        self.place(name).map(|place| &*self.variables[place].text)
    }

    /// Whether a name is that of a server's cvar whose text has no use but as a number.
    pub fn is_numeric(name: &str) -> bool {
        let mut read_by_engine = DEFAULTS[..ENGINE_CVARS].iter();
        read_by_engine.any(|&(known, _)| known == name) || ANNOUNCED.contains(&name)
    }

    /// A number that grows whenever one of them is changed.
    pub fn revision(&self) -> u64 {
        self.revision
    }

    /// Each name with its text.
    pub fn texts(&self) -> impl Iterator<Item = (&str, &[u8])> {
        (self.variables.iter()).map(|variable| (&*variable.name, &*variable.text))
    }

    /// The names of those that exist.
    pub fn names(&self) -> impl Iterator<Item = &str> {
        self.variables.iter().map(|variable| &*variable.name)
    }

    /// A cvar as a number, or zero.
    #[inline(always)]
    pub(crate) fn read(&mut self, vm: &Vm, work: &Work, name: StringId) -> Result<f32> {
        let bucket = (name.0.wrapping_mul(0x9e37_79b1) >> (32 - REMEMBERED_BITS)) as usize;
        let place = match self.recent[bucket] {
            Some((known, place)) if known == name => place,
            _ => self.look_up(vm, work, name, bucket)?,
        };
        Ok(self
            .variables
            .get(place as usize)
            .map_or(0.0, |variable| variable.value))
    }

    #[cold]
    fn look_up(&mut self, vm: &Vm, work: &Work, name: StringId, bucket: usize) -> Result<u32> {
        let text = vm.strings().get(name)?;
        work.add(text.len() + self.steps());
        let place = self.place(text).map_or(u32::MAX, |place| place as u32);
        let is_constant = name.index() < vm.program().string_table().len();
        self.recent[bucket] = is_constant.then_some((name, place));
        Ok(place)
    }

    /// Changes a cvar that exists, and says whether players should be told.
    pub(crate) fn set(&mut self, name: &[u8], text: &[u8]) -> Option<bool> {
        let place = self.place(name)?;
        let variable = &mut self.variables[place];
        if *variable.text == *text {
            return Some(false);
        }
        self.revision += 1;
        variable.value = number::read_cvar(text);
        if let Some(copy) = self.engine_values.get_mut(place) {
            *copy = variable.value;
        }
        let buffer = variable.text.to_mut();
        buffer.clear();
        buffer.extend_from_slice(text);
        Some(ANNOUNCED.contains(&&*variable.name))
    }

    /// Makes a cvar exist, as an empty one if it is new.
    pub(crate) fn declare(&mut self, name: &str) {
        if self.place(name.as_bytes()).is_none() {
            self.recent = Default::default();
            self.variables.push(Variable {
                name: name.to_owned().into(),
                text: Cow::default(),
                value: 0.0,
            });
        }
    }

    /// Drops those that an engine lacks. Any that a world reads for itself stay.
    pub(crate) fn remove(&mut self, names: &[&str]) {
        let mut places = 0..;
        (self.variables)
            .retain(|it| places.next() < Some(ENGINE_CVARS) || !names.contains(&&*it.name));
    }

    /// The most work that finding one by name can be.
    #[inline(always)]
    pub(crate) fn steps(&self) -> usize {
        self.variables.len()
    }

    #[inline]
    fn place(&self, name: &[u8]) -> Option<usize> {
        self.variables
            .iter()
            .position(|variable| variable.name.as_bytes() == name)
    }
}

impl std::ops::Index<Cvar> for Cvars {
    type Output = f32;

    #[inline(always)]
    fn index(&self, cvar: Cvar) -> &f32 {
        &self.engine_values[cvar as usize]
    }
}
