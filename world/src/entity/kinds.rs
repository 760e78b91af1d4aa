//! Names for the numbers that the engine and the game agree on.

use qcvm_vm::truncate;

/// What a point of the level is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Contents(pub i32);

impl Contents {
    /// Open air.
    pub const EMPTY: Self = Self(-1);
    /// A wall, or the void outside the level.
    pub const SOLID: Self = Self(-2);
    /// Water.
    pub const WATER: Self = Self(-3);
    /// Slime.
    pub const SLIME: Self = Self(-4);
    /// Lava.
    pub const LAVA: Self = Self(-5);
    /// The sky.
    pub const SKY: Self = Self(-6);

    /// Whether things swim in it. The engine counts the sky too.
    pub fn is_liquid(self) -> bool {
        self.0 <= Self::WATER.0
    }

    /// The number that QuakeC sees.
    pub fn to_float(self) -> f32 {
        self.0 as f32
    }

    /// The six kinds of current are plain water to the game.
    pub(crate) fn without_current(self) -> Self {
        if (-14..=-9).contains(&self.0) {
            Self::WATER
        } else {
            self
        }
    }
}

macro_rules! float_names {
    ($(#[$doc:meta])* $name:ident { $($(#[$item_doc:meta])* $item:ident = $value:literal,)* }) => {
        $(#[$doc])*
        ///
        /// QuakeC keeps it in a float, which may hold any other value too.
        #[derive(Clone, Copy, Debug, Default, PartialEq)]
        pub struct $name(pub f32);

        impl $name {
            $($(#[$item_doc])* pub const $item: Self = Self($value);)*
        }

        impl qcvm_vm::Value for $name {
            const WORDS: usize = 1;

            #[inline(always)]
            fn from_words(words: &[u32]) -> Self {
                Self(f32::from_words(words))
            }

            #[inline(always)]
            fn to_words(self, words: &mut [u32]) {
                self.0.to_words(words);
            }
        }
    };
}

float_names! {
    /// How the engine moves an entity.
    MoveType {
        /// It only thinks.
        NONE = 0.0,
        /// A player on foot.
        WALK = 3.0,
        /// A monster: it falls, and otherwise moves only when the game says so.
        STEP = 4.0,
        /// No gravity.
        FLY = 5.0,
        /// Gravity, and it stops where it lands.
        TOSS = 6.0,
        /// A door or a lift: nothing in the level stops it, and it shoves what it meets.
        PUSH = 7.0,
        /// It passes through everything.
        NOCLIP = 8.0,
        /// No gravity, and it is larger when it meets monsters.
        MISSILE = 9.0,
        /// Gravity, and it bounces.
        BOUNCE = 10.0,
        /// The 2021 re-release's gibs, which move as [`Self::TOSS`].
        GIB = 11.0,
    }
}

float_names! {
    /// How an entity meets others.
    Solid {
        /// Not at all.
        NOT = 0.0,
        /// It is touched, and stops nothing.
        TRIGGER = 1.0,
        /// As a box.
        BOX = 2.0,
        /// As a box; for players and monsters.
        SLIDE_BOX = 3.0,
        /// With the shape of its brush model.
        BRUSH = 4.0,
    }
}

bitflags::bitflags! {
    /// The bits of the `flags` field that the engine reads or writes.
    #[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
    pub struct Flags: i32 {
        /// A monster that flies.
        const FLY = 1;
        /// A monster that swims.
        const SWIM = 2;
        /// Missiles hit it from further away.
        const MONSTER = 32;
        /// The game does it no damage.
        const GOD_MODE = 64;
        /// Monsters do not see it.
        const NO_TARGET = 128;
        /// It is touched from further away.
        const ITEM = 256;
        /// It stands on something.
        const ON_GROUND = 512;
        /// Not all its corners have floor under them.
        const PARTIAL_GROUND = 1024;
        /// A player jumping out of water.
        const WATER_JUMP = 2048;
        // The game keeps bits of its own there.
        const _ = !0;
    }
}

impl Flags {
    /// With any of these, a monster does not fall.
    pub(crate) const SUPPORTED: Self = Self::ON_GROUND.union(Self::FLY).union(Self::SWIM);
}

impl qcvm_vm::Value for Flags {
    const WORDS: usize = 1;

    #[inline(always)]
    fn from_words(words: &[u32]) -> Self {
        Self::from_bits_retain(truncate(f32::from_words(words)))
    }

    #[inline(always)]
    fn to_words(self, words: &mut [u32]) {
        (self.bits() as f32).to_words(words);
    }
}
