//! The value of an expression. It holds its own text, so it outlives the world that it came from.

use qcvm_vm::{Entity, Function, StringId, Type, Value as _, Vec3, Vm};
use qcvm_world::{World, text};

use crate::run::Spelled;

/// A QuakeC value.
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// The result of a function that has none.
    Void,
    /// A number, or a truth: 0 or 1.
    Float(f32),
    /// Three numbers.
    Vector(Vec3),
    /// Bytes in Quake's character set.
    String(Vec<u8>),
    /// An entity, in use or not.
    Entity(Entity),
    /// A function, or none.
    Function(Function),
    /// A field's offset, and the type of what it holds.
    Field(u32, Type),
    /// A word of any other type, or a string that names no text.
    Other(Type, u32),
}

impl Value {
    pub(crate) fn from_words(vm: &Vm, kind: Type, words: [u32; 3]) -> Self {
        let word = words[0];
        match kind {
            Type::Void => Self::Void,
            Type::Float => Self::Float(f32::from_bits(word)),
            Type::Vector => Self::Vector(Vec3::from_words(&words)),
            Type::String => (vm.strings().get(StringId(word)))
                .map_or(Self::Other(kind, word), |text| Self::String(text.to_vec())),
            Type::Entity => Self::Entity(Entity(word)),
            Type::Function => Self::Function(Function(word)),
            Type::Field => {
                let mut fields = vm.program().fields().iter();
                let field = fields.find(|field| field.offset == word && field.kind != Type::Void);
                Self::Field(word, field.map_or(Type::Float, |field| field.kind))
            }
            _ => Self::Other(kind, word),
        }
    }

    /// The words that stand for it in this world, to which a text is added.
    pub(crate) fn store(&self, world: &mut World) -> qcvm_world::Result<[u32; 3]> {
        match self {
            Self::String(text) if !text.is_empty() => {
                Ok([world.edit(|vm| vm.strings_mut().add(text))?.0, 0, 0])
            }
            _ => Ok(self.words()),
        }
    }

    fn words(&self) -> [u32; 3] {
        let word = match *self {
            Self::Vector(vector) => return vector.to_array().map(f32::to_bits),
            Self::Void | Self::String(_) => 0,
            Self::Float(number) => number.to_bits(),
            Self::Entity(Entity(word))
            | Self::Function(Function(word))
            | Self::Field(word, _)
            | Self::Other(_, word) => word,
        };
        [word, 0, 0]
    }

    /// Unlike `==`, this tells -0 from 0, and finds a NaN the same as itself.
    pub(crate) fn is_identical(&self, other: &Self) -> bool {
        match self {
            Self::String(_) => self == other,
            _ => self.kind() == other.kind() && self.words() == other.words(),
        }
    }

    /// Makes an integer a float, or a whole float an integer, if that is wanted and loses nothing.
    pub(crate) fn converted_to(self, kind: Type) -> Self {
        let number = match self {
            Self::Float(number) => f64::from(number),
            Self::Other(Type::Integer, word) => (word as i32).into(),
            Self::Other(Type::Unsigned, word) => word.into(),
            _ => return self,
        };
        match kind {
            Type::Float if f64::from(number as f32) == number => Self::Float(number as f32),
            Type::Integer if f64::from(number as i32) == number => {
                Self::Other(kind, number as i32 as u32)
            }
            Type::Unsigned if f64::from(number as u32) == number => {
                Self::Other(kind, number as u32)
            }
            _ => self,
        }
    }

    /// Its type.
    pub fn kind(&self) -> Type {
        match self {
            Self::Void => Type::Void,
            Self::Float(_) => Type::Float,
            Self::Vector(_) => Type::Vector,
            Self::String(_) => Type::String,
            Self::Entity(_) => Type::Entity,
            Self::Function(_) => Type::Function,
            Self::Field(..) => Type::Field,
            Self::Other(kind, _) => *kind,
        }
    }

    /// The opposite of QuakeC's `!`: zero, the world and the empty string are false.
    pub fn is_true(&self) -> bool {
        match self {
            Self::Float(number) => *number != 0.0,
            Self::Vector(vector) => *vector != Vec3::ZERO,
            Self::String(text) => !text.is_empty(),
            _ => self.words()[0] != 0,
        }
    }

    /// As traces spell it.
    pub fn spelled(&self, world: &World) -> String {
        let (vm, kind, words) = (world.vm(), self.kind(), &self.words());
        match self {
            Self::String(bytes) => text::quoted(bytes),
            _ => Spelled { vm, kind, words }.to_string(),
        }
    }
}
