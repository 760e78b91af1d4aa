//! Where a value is kept in a world, and calls whose arguments are known.

use qcvm_vm::{Entity, Field, Function, Global, Type};
use qcvm_world::{Result, World, global};

use crate::language::Value;

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Home {
    Globals,
    /// The locals of this function, running at this depth.
    Frame(usize, Function),
    Entity(Entity),
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Place {
    pub(crate) home: Home,
    pub(crate) offset: u32,
    pub(crate) kind: Type,
}

impl Place {
    pub(crate) fn new(home: Home, offset: u32, kind: Type) -> Self {
        Self { home, offset, kind }
    }

    pub(crate) fn argument(index: usize, kind: Type) -> Self {
        Self::new(Home::Globals, Global::<u32>::argument(index).offset(), kind)
    }

    /// A local exists only while its function runs.
    pub(crate) fn exists(self, world: &World) -> bool {
        match self.home {
            Home::Frame(depth, function) => {
                (world.vm().frames().nth(depth)).is_some_and(|frame| frame.function == function)
            }
            _ => true,
        }
    }

    /// Whether a deeper call has saved this local away, to use its words.
    pub(crate) fn is_hidden(self, world: &World) -> bool {
        let (Home::Frame(depth, _), vm) = (self.home, world.vm()) else {
            return false;
        };
        let words = self.offset..self.offset + self.kind.words() as u32;
        (vm.frames().skip(depth + 1))
            .filter_map(|frame| vm.program().function(frame.function))
            .any(|info| words.clone().any(|word| info.locals.contains(&word)))
    }

    pub(crate) fn words(self, world: &World) -> [u32; 3] {
        let (vm, mut words) = (world.vm(), [0; 3]);
        for (word, offset) in words[..self.kind.words()]
            .iter_mut()
            .zip(self.offset..=u32::MAX)
        {
            *word = match self.home {
                Home::Globals => vm.get(Global::at(offset)),
                Home::Frame(depth, _) => vm.get_in_frame(depth, Global::at(offset)),
                Home::Entity(entity) => vm.entities().get(entity, Field::at(offset)),
            };
        }
        words
    }

    pub(crate) fn read(self, world: &World) -> Value {
        Value::from_words(world.vm(), self.kind, self.words(world))
    }

    pub(crate) fn write(self, world: &mut World, value: &Value) -> Result {
        let words = value.store(world)?;
        world.edit(|vm| {
            for (&word, offset) in words[..self.kind.words()]
                .iter()
                .zip(self.offset..=u32::MAX)
            {
                match self.home {
                    Home::Entity(entity) => vm.entities_mut().set(entity, Field::at(offset), word),
                    _ => vm.set(Global::at(offset), word),
                }
            }
        });
        Ok(())
    }
}

#[derive(Clone, Debug)]
pub(crate) struct Call {
    pub(crate) function: Function,
    pub(crate) arguments: Vec<Value>,
    pub(crate) result: Type,
    /// What `self` is for the length of the call.
    pub(crate) own: Option<Entity>,
    /// Who is using it, which is also `other`.
    pub(crate) activator: Option<Entity>,
}

impl Call {
    pub(crate) fn make(&self, world: &mut World) -> Result<Value> {
        for (index, value) in self.arguments.iter().enumerate() {
            Place::argument(index, Type::Vector).write(world, value)?;
        }
        world.edit(|vm| vm.set_argument_count(self.arguments.len()));
        let mut earlier = Vec::new();
        for (key, entity) in [(global::SELF, self.own), (global::OTHER, self.activator)] {
            if let Some(entity) = entity {
                earlier.push((key, world.global(key)));
                world.set_global(key, entity);
            }
        }
        let activator = world.vm().program().find_global("activator");
        if let Some((offset, entity)) = activator.map(|it| it.offset).zip(self.activator) {
            world.edit(|vm| vm.set(Global::at(offset), entity));
        }
        world.call(self.function)?;
        for (key, entity) in earlier {
            world.set_global(key, entity);
        }
        Ok(Place::new(Home::Globals, Global::<u32>::RESULT.offset(), self.result).read(world))
    }
}
