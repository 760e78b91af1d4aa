//! A set of entities that is quick to walk in slot order.

use qcvm_vm::Entity;

#[derive(Clone, Debug, Default)]
pub(crate) struct BitSet(Vec<u64>);

impl BitSet {
    #[inline(always)]
    pub(crate) fn contains(&self, entity: Entity) -> bool {
        self.word(entity.index() / 64) >> (entity.index() % 64) & 1 != 0
    }

    #[inline]
    pub(crate) fn set(&mut self, entity: Entity, member: bool) {
        let (word, bit) = (entity.index() / 64, entity.index() % 64);
        if word >= self.0.len() {
            self.0.resize(word + 1, 0);
        }
        self.0[word] = self.0[word] & !(1 << bit) | u64::from(member) << bit;
    }

    /// The members among 64 slots.
    #[inline(always)]
    pub(crate) fn word(&self, index: usize) -> u64 {
        self.0.get(index).copied().unwrap_or(0)
    }

    /// The members from slot `first` on.
    #[inline]
    pub(crate) fn iter_from(&self, first: usize) -> impl Iterator<Item = Entity> {
        members_from(first, self.0.len(), |index| self.0[index])
    }
}

/// The members from slot `first` on, of a set that is given a word at a time.
#[inline(always)]
pub(crate) fn members_from(
    first: usize,
    words: usize,
    word: impl Fn(usize) -> u64,
) -> impl Iterator<Item = Entity> {
    let mut index = first / 64;
    let mut rest = if index < words {
        word(index) & u64::MAX << (first % 64)
    } else {
        0
    };
    std::iter::from_fn(move || {
        while rest == 0 {
            index += 1;
            if index >= words {
                return None;
            }
            rest = word(index);
        }
        let bit = rest.trailing_zeros();
        rest &= rest - 1;
        Some(Entity(index as u32 * 64 + bit))
    })
}
