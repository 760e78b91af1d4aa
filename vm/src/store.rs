//! Room for a host's own state, which is then part of every snapshot.

use std::any::Any;
use std::fmt;

use dyn_clone::DynClone;

trait Stored: Any + DynClone + Send + Sync {}

impl<T: Any + Clone + Send + Sync> Stored for T {}

dyn_clone::clone_trait_object!(Stored);

/// At most one value of each type. A clone has clones of them all.
#[derive(Clone, Default)]
pub struct Store(Vec<Box<dyn Stored>>);

impl Store {
    /// The value of this type, if there is one yet.
    pub fn get<T: Any>(&self) -> Option<&T> {
        self.0
            .iter()
            .find_map(|value| (&**value as &dyn Any).downcast_ref())
    }

    /// The value of this type, which starts as its default.
    pub fn get_mut<T: Any + Clone + Default + Send + Sync>(&mut self) -> &mut T {
        if self.get::<T>().is_none() {
            self.0.push(Box::<T>::default());
        }
        let mut values = self
            .0
            .iter_mut()
            .filter_map(|value| (&mut **value as &mut dyn Any).downcast_mut());
        values
            .next()
            .expect("one has just been added if there was none")
    }
}

impl fmt::Debug for Store {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "Store of {} values", self.0.len())
    }
}
