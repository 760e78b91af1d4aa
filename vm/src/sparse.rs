//! A compact copy of memory that is mostly as it began.

/// One mask covers this many items.
const GROUP: usize = u64::BITS as usize;

/// The items of a slice that differ from those of a base, which is zero past its end.
#[derive(Clone, Debug)]
pub(crate) struct Sparse<T> {
    /// A bit for each item that differs.
    masks: Box<[u64]>,
    values: Box<[T]>,
    length: usize,
}

impl<T: Copy + Default + Eq> Sparse<T> {
    pub(crate) fn new(items: &[T], base: &[T]) -> Self {
        let zeros = [T::default(); GROUP];
        let padded = |part: &[T]| {
            let mut group = zeros;
            group[..part.len()].copy_from_slice(part);
            group
        };
        let ((groups, rest), (bases, base_rest)) = (items.as_chunks(), base.as_chunks());
        let (last, last_base) = (padded(rest), padded(base_rest));
        let groups = || groups.iter().chain([&last]);
        let mut bases = bases.iter().chain([&last_base]);
        let mut masks: Box<[u64]> = groups()
            .map(|group| differences(group, bases.next().unwrap_or(&zeros)))
            .collect();
        masks[items.len() / GROUP] &= (1 << rest.len()) - 1;
        let count = masks.iter().map(|mask| mask.count_ones() as usize).sum();
        let mut values: Box<[T]> = vec![T::default(); count].into();
        let mut room = values.iter_mut();
        for (group, &mask) in groups().zip(&masks) {
            (places(mask).zip(&mut room)).for_each(|(place, value)| *value = group[place]);
        }
        Self {
            masks,
            values,
            length: items.len(),
        }
    }

    pub(crate) fn length(&self) -> usize {
        self.length
    }

    /// Writes the items over a slice that holds the base.
    pub(crate) fn apply(&self, items: &mut [T]) {
        let mut values = self.values.iter();
        for (group, &mask) in items.chunks_mut(GROUP).zip(&self.masks) {
            (places(mask).zip(&mut values)).for_each(|(place, value)| group[place] = *value);
        }
    }

    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.masks) + size_of_val(&*self.values)
    }
}

/// The compiler compares many at once if each outcome is a byte. A product then gathers the low
/// bits of eight bytes in its top one.
#[inline(always)]
fn differences<T: Eq>(items: &[T; GROUP], base: &[T; GROUP]) -> u64 {
    const GATHER: u64 = 0x0102_0408_1020_4080;
    let mut differs = [0; GROUP];
    for place in 0..GROUP {
        differs[place] = u8::from(items[place] != base[place]);
    }
    let eights = std::hint::black_box(&differs).as_chunks().0.iter();
    eights.rfold(0, |mask, &bytes| {
        mask << 8 | u64::from_le_bytes(bytes).wrapping_mul(GATHER) >> 56
    })
}

#[inline(always)]
fn places(mut mask: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let place = std::num::NonZeroU64::new(mask)?.trailing_zeros();
        mask &= mask - 1;
        Some(place as usize)
    })
}

#[cfg(test)]
mod tests {
    use proptest::collection::vec;
    use proptest::test_runner::{Config, RngSeed};

    use super::*;

    proptest::proptest! {
        #![proptest_config(Config {
            rng_seed: RngSeed::Fixed(1),
            failure_persistence: None,
            ..Config::default()
        })]

        #[test]
        fn only_differences_are_kept(items in vec(0..3u32, 0..200), mut base in vec(0..3u32, 0..200)) {
            let sparse = Sparse::new(&items, &base);
            base.resize(items.len(), 0);
            let differing = items.iter().zip(&base).filter(|(item, base)| item != base);
            assert_eq!(sparse.values.len(), differing.count());
            sparse.apply(&mut base);
            assert_eq!(base, items);
        }
    }
}
