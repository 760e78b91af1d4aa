//! A compiled program: its tables as the file gives them, and the form that the interpreter runs.
//!
//! Every index inside a `Program` has been verified. Indices that running code computes have not.

mod field_calls;
mod layout;
mod lines;
mod names;
mod read;
mod verify;

use std::ops::Range;
use std::sync::Arc;

use crate::error::LoadError;
use crate::interpreter::{Code, GLOBAL_POINTERS, Pure};
use crate::opcode::{Opcode, Operand};
use crate::value::{Field, Function, Global, Type, Value};
use names::NameIndex;

/// One statement, as the compiler wrote it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Statement {
    /// What it does.
    pub opcode: Opcode,
    /// Offsets of globals, or a jump's signed distance: see [`Opcode::operands`].
    pub operands: [u32; 3],
}

impl Statement {
    /// Where this statement may jump to, given its own index.
    pub fn jump_target(&self, index: usize) -> Option<usize> {
        let roles = self.opcode.operands();
        let place = roles.iter().position(|&role| role == Operand::Jump)?;
        Some(index.wrapping_add_signed(self.operands[place] as i32 as isize))
    }
}

/// A named global or field.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Definition {
    /// Its name, with unprintable bytes escaped. Optimising compilers leave some empty.
    pub name: String,
    /// Its type.
    pub kind: Type,
    /// Its first word, among the globals or in an entity.
    pub offset: u32,
    /// Whether a saved game keeps it.
    pub saved: bool,
}

/// What a call of a function runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Body {
    /// QuakeC, from this statement on.
    Statements(u32),
    /// The host's function with this number. Number 0 means that its name identifies it.
    Builtin(u32),
}

/// An entry of the function table.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FunctionInfo {
    /// Its name, with unprintable bytes escaped.
    pub name: String,
    /// The source file that defines it, with control characters escaped.
    pub file: String,
    /// What a call runs.
    pub body: Body,
    /// The globals that a call saves and a return restores. The parameters come first.
    pub locals: Range<u32>,
    /// How many words each parameter takes.
    pub parameters: Vec<u8>,
}

/// A verified program, ready to run.
#[derive(Clone, Debug, Default)]
pub struct Program {
    version: u32,
    header_crc: u32,
    statements: Vec<Statement>,
    is_extended: bool,
    functions: Vec<FunctionInfo>,
    globals: Vec<Definition>,
    fields: Vec<Definition>,
    initial_globals: Vec<u32>,
    entity_words: usize,
    lines: Vec<u32>,
    function_names: NameIndex,
    global_names: NameIndex,
    field_names: NameIndex,
    /// The sizes that a line table repeats, to show which program it belongs to.
    fingerprint: [usize; 4],
    string_bytes: usize,
    /// Followed by the zeros that [`crate::Strings`] needs.
    pub(crate) strings: Arc<[u8]>,
    pub(crate) code: Code,
}

impl Program {
    /// Reads and verifies the contents of a `progs.dat`.
    pub fn load(bytes: &[u8]) -> Result<Self, LoadError> {
        let mut program = read::program(bytes)?;
        verify::program(&program)?;
        if program.is_extended {
            program.relocate_pointers();
        }
        program.function_names = NameIndex::new(&program.functions, |entry| &entry.name);
        program.global_names = NameIndex::new(&program.globals, |entry| &entry.name);
        program.field_names = NameIndex::new(&program.fields, |entry| &entry.name);
        program.code = Code::lower(&program);
        Ok(program)
    }

    /// The compiler cannot know where the globals will be, so it gives a pointer to one as an offset
    /// in bytes with the top bit set.
    fn relocate_pointers(&mut self) {
        for global in (self.globals.iter()).filter(|global| global.kind == Type::Pointer) {
            let word = &mut self.initial_globals[global.offset as usize];
            if *word >> 31 == 1 {
                *word |= GLOBAL_POINTERS;
            }
        }
    }

    /// Adds the line numbers from the `.lno` file that the compiler wrote beside the program.
    pub fn load_lines(&mut self, bytes: &[u8]) -> Result<(), LoadError> {
        self.lines = lines::read(bytes, self.fingerprint)?;
        Ok(())
    }

    /// The version of the file format.
    pub fn version(&self) -> u32 {
        self.version
    }

    /// Whether it has opcodes that only FTE and engines like it run.
    pub fn is_extended(&self) -> bool {
        self.is_extended
    }

    /// The checksum of the globals and fields that the program shares with its engine.
    pub fn header_crc(&self) -> u32 {
        self.header_crc
    }

    /// Every statement, in file order.
    pub fn statements(&self) -> &[Statement] {
        &self.statements
    }

    /// Every function, indexed by [`Function`]. The first is the null function.
    pub fn functions(&self) -> &[FunctionInfo] {
        &self.functions
    }

    /// The definitions of globals, locals and constants, in file order.
    pub fn globals(&self) -> &[Definition] {
        &self.globals
    }

    /// The definitions of fields, in file order.
    pub fn fields(&self) -> &[Definition] {
        &self.fields
    }

    /// The values that the globals start with.
    pub fn initial_globals(&self) -> &[u32] {
        &self.initial_globals
    }

    /// The string table: texts that each end in a zero byte.
    pub fn string_table(&self) -> &[u8] {
        &self.strings[..self.string_bytes]
    }

    /// How many words an entity has.
    pub fn entity_words(&self) -> usize {
        self.entity_words
    }

    /// A function's entry, if it is in range.
    pub fn function(&self, function: Function) -> Option<&FunctionInfo> {
        self.functions.get(function.index())
    }

    /// The first function with this name.
    pub fn find_function(&self, name: impl AsRef<[u8]>) -> Option<Function> {
        let index = (self.function_names).find(name.as_ref(), |at| &self.functions[at].name)?;
        Some(Function(index as u32))
    }

    /// The first global with this name.
    pub fn find_global(&self, name: impl AsRef<[u8]>) -> Option<&Definition> {
        let index = (self.global_names).find(name.as_ref(), |at| &self.globals[at].name)?;
        Some(&self.globals[index])
    }

    /// The first field with this name.
    pub fn find_field(&self, name: impl AsRef<[u8]>) -> Option<&Definition> {
        let index = (self.field_names).find(name.as_ref(), |at| &self.fields[at].name)?;
        Some(&self.fields[index])
    }

    /// The source line of a statement, if a line table was loaded and knows it.
    pub fn line(&self, statement: usize) -> Option<u32> {
        self.lines.get(statement).copied().filter(|&line| line > 0)
    }

    /// Lets the machine call a builtin by itself when it sees fit. When it does return
    /// [`crate::Exit::Builtin`] for it, the host calls [`crate::Vm::apply`].
    pub fn bind_pure(&mut self, builtin: Function, pure: Pure) {
        self.code.bind_pure(builtin, pure);
    }

    /// Adds a nameless global, for a host that needs one which the program does not declare.
    pub fn reserve_global<T: Value>(&mut self) -> Global<T> {
        let offset = self.initial_globals.len();
        self.initial_globals.resize(offset + T::WORDS, 0);
        Global::at(offset as u32)
    }

    /// Adds a field unless there is one of that name. A vector gets its three components too.
    pub fn add_field(&mut self, name: &str, kind: Type) {
        if self.find_field(name).is_some() {
            return;
        }
        let offset = self.entity_words as u32;
        let field = |name, kind, offset| Definition {
            name,
            kind,
            offset,
            saved: false,
        };
        self.fields.push(field(name.to_owned(), kind, offset));
        if kind == Type::Vector {
            let components = ['x', 'y', 'z'].into_iter().zip(offset..);
            (self.fields).extend(
                components.map(|(axis, at)| field(format!("{name}_{axis}"), Type::Float, at)),
            );
        }
        self.entity_words += kind.words();
        self.field_names = NameIndex::new(&self.fields, |entry| &entry.name);
    }

    /// Adds a nameless field, for a host that needs one which the program does not declare.
    pub fn reserve_field<T: Value>(&mut self) -> Field<T> {
        let offset = self.entity_words;
        self.entity_words += T::WORDS;
        Field::at(offset as u32)
    }
}
