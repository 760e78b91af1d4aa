//! One part of some work that several machines share.

use std::str::FromStr;

use crate::error::{Error, Result};

/// Every N-th item, from the I-th. It is written `I/N`, and counts from 1.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shard {
    skipped: usize,
    count: usize,
}

impl Shard {
    /// The I-th of N.
    pub fn new(index: usize, count: usize) -> Result<Self> {
        match index.checked_sub(1).filter(|_| index <= count) {
            Some(skipped) => Ok(Self { skipped, count }),
            None => Err(Error::Usage(format!(
                "there is no shard {index} of {count}; they count from 1"
            ))),
        }
    }

    /// A shard's items, or all of them if there is none.
    pub fn select<T>(
        shard: Option<Self>,
        items: impl IntoIterator<Item = T>,
    ) -> impl Iterator<Item = T> {
        let (skipped, count) = shard.map_or((0, 1), |shard| (shard.skipped, shard.count));
        items.into_iter().skip(skipped).step_by(count)
    }
}

impl FromStr for Shard {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let numbers = text.split_once('/');
        match numbers.map(|(index, count)| (index.parse(), count.parse())) {
            Some((Ok(index), Ok(count))) => Self::new(index, count),
            _ => Err(Error::Usage("expected I/N, such as 1/4".into())),
        }
    }
}
