//! How values are written, in traces and everywhere else that a user reads them.

use std::borrow::Borrow;
use std::fmt::{self, Display, Formatter};

use qcvm_vm::{Entity, Function, StringId, Type, Vm};
use qcvm_world::text;

/// The shortest digits that read back as the same float.
pub(crate) struct Float(pub(crate) f32);

impl Display for Float {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let Self(value) = *self;
        if value.is_nan() {
            return formatter.write_str("nan");
        }
        if value == 0.0 || value.is_infinite() || (1e-4..1e9).contains(&value.abs()) {
            return write!(formatter, "{value}");
        }
        let scientific = format!("{value:e}");
        let (digits, exponent) = scientific.split_once('e').ok_or(fmt::Error)?;
        write!(
            formatter,
            "{digits}e{:+03}",
            exponent.parse::<i32>().map_err(|_| fmt::Error)?
        )
    }
}

/// The words of a value, with what is needed to spell them.
pub(crate) struct Spelled<'a> {
    pub(crate) vm: &'a Vm,
    pub(crate) kind: Type,
    pub(crate) words: &'a [u32],
}

impl Display for Spelled<'_> {
    fn fmt(&self, formatter: &mut Formatter<'_>) -> fmt::Result {
        let word = |index: usize| self.words.get(index).copied().unwrap_or(0);
        let float = |index: usize| Float(f32::from_bits(word(index)));
        let wide = || u64::from(word(0)) | u64::from(word(1)) << 32;
        let program = self.vm.program();
        match self.kind {
            Type::Float => float(0).fmt(formatter),
            Type::Vector => write!(formatter, "{} {} {}", float(0), float(1), float(2)),
            Type::Entity => Entity(word(0)).fmt(formatter),
            Type::String => match self.vm.strings().get(StringId(word(0))) {
                Ok(bytes) => formatter.write_str(&text::quoted(bytes)),
                Err(_) => write!(formatter, "<string {}>", word(0) as i32),
            },
            Type::Function if word(0) == 0 => formatter.write_str("()"),
            Type::Function => match program.function(Function(word(0))) {
                Some(function) => write!(formatter, "{}()", function.name),
                None => write!(formatter, "<function {}>", word(0) as i32),
            },
            Type::Field => match program
                .fields()
                .iter()
                .find(|field| field.offset == word(0) && field.kind != Type::Void)
            {
                Some(field) => write!(formatter, ".{}", field.name),
                None => write!(formatter, "<field {}>", word(0) as i32),
            },
            Type::Integer => (word(0) as i32).fmt(formatter),
            Type::Unsigned => word(0).fmt(formatter),
            Type::Long if self.words.len() == 2 => (wide() as i64).fmt(formatter),
            Type::UnsignedLong if self.words.len() == 2 => wide().fmt(formatter),
            Type::Double if self.words.len() == 2 => {
                write!(formatter, "{:?}", f64::from_bits(wide()))
            }
            Type::Void => formatter.write_str("void"),
            kind => write!(formatter, "<{kind} {:#x}>", word(0)),
        }
    }
}

/// Such as "a, b and c". It is `None` of an empty list.
pub(crate) fn listed<T: Borrow<str>>(items: &[T], conjunction: &str) -> Option<String> {
    Some(match items.split_last()? {
        (only, []) => only.borrow().to_owned(),
        (last, others) => format!("{} {conjunction} {}", others.join(", "), last.borrow()),
    })
}
