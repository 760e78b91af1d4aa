//! Which use of its buffer each stored temporary string came from.

use std::collections::BTreeMap;
use std::ops::Range;

use qcvm_vm::{Entity, StringId, Strings, Type};
use qcvm_world::World;

/// Where a value is kept.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Holder {
    Global(u32),
    Field(Entity, u32),
}

impl Holder {
    /// Its name, for a message.
    pub(super) fn describe(self, world: &World) -> String {
        let program = world.vm().program();
        let (definitions, offset, dot, unnamed) = match self {
            Holder::Global(offset) => (program.globals(), offset, "", "a variable"),
            Holder::Field(_, offset) => (program.fields(), offset, ".", "a field"),
        };
        let mut named = definitions.iter().filter(|definition| {
            definition.offset == offset
                && definition.kind != Type::Void
                && !definition.name.is_empty()
        });
        match (named.next(), named.next(), self) {
            // Functions may share their locals, and then any of the names could be wrong.
            (Some(_), Some(_), Holder::Global(_)) | (None, ..) => unnamed.into(),
            (Some(definition), ..) => format!("`{dot}{}`", definition.name),
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Temporaries {
    made: u64,
    /// By buffer: the count of temporary strings when it was last filled.
    filled: BTreeMap<u32, u64>,
    /// Each with that count for its buffer, when it was stored.
    stored: BTreeMap<Holder, (StringId, u64)>,
}

impl Temporaries {
    /// Notes what the last builtin made.
    #[inline]
    pub(super) fn follow(&mut self, strings: &Strings) {
        let (made, latest) = strings.latest_temporary();
        if made != self.made {
            // A new level counts from zero.
            if made < self.made {
                *self = Self::default();
            }
            self.made = made;
            self.filled.insert(latest.0, made);
        }
    }

    pub(super) fn store(&mut self, holder: Holder, string: StringId) {
        match self.filled.get(&string.0) {
            Some(&filled) => self.stored.insert(holder, (string, filled)),
            None => self.stored.remove(&holder),
        };
    }

    /// For globals that are written in a way that is not followed.
    pub(super) fn forget(&mut self, globals: Range<u32>) {
        let holders = Holder::Global(globals.start)..Holder::Global(globals.end);
        self.stored.extract_if(holders, |_, _| true).for_each(drop);
    }

    pub(super) fn is_stale(&self, holder: Holder, string: StringId) -> bool {
        self.stored.get(&holder).is_some_and(|&(stored, filled)| {
            stored == string && self.filled.get(&string.0) != Some(&filled)
        })
    }
}
