//! The contents of a `progs.dat`, as the file has them.

use std::collections::BTreeMap;
use std::sync::Arc;

use qcvm_vm::{Body, Definition, Function, Limits, Operand, Program, Type, Vm};
use qcvm_world::{Builtin, Game};

use crate::error::Result;
use crate::run::Setup;
use crate::symbols::layout::Layout;

/// A program file, opened to be looked at.
#[derive(Debug)]
pub struct Inventory {
    game: Arc<Game>,
    /// A game adds the globals and fields that its program lacks, so this has a copy without them.
    vm: Vm,
    layout: Layout,
    file_bytes: usize,
    file_crc: u16,
}

/// A builtin that a program declares, and what its statements do with it.
#[derive(Clone, Debug)]
pub struct BuiltinUse {
    /// The program's name for it.
    pub name: String,
    /// Its number, or 0 if its name identifies it.
    pub number: u32,
    /// What a call runs, or `None` if qcvm does not know it.
    pub bound: Option<Builtin>,
    /// How many statements call it.
    pub calls: usize,
    /// How many use it as a value, through which it may be called later.
    pub references: usize,
}

impl Inventory {
    /// For a set-up's program.
    pub fn new(setup: &Setup) -> Result<Self> {
        let (program, bytes) = (setup.program_file.load()?, &setup.program_file.bytes);
        Ok(Self {
            game: setup.game().clone(),
            layout: Layout::new(&program),
            vm: Vm::new(Arc::new(program), Limits::default()),
            file_bytes: bytes.len(),
            file_crc: checksum(bytes),
        })
    }

    /// The file's tables.
    pub fn program(&self) -> &Program {
        self.vm.program()
    }

    /// The file's size.
    pub fn file_bytes(&self) -> usize {
        self.file_bytes
    }

    /// The checksum of the whole file, by which engines tell one build of a game from another.
    pub fn file_crc(&self) -> u16 {
        self.file_crc
    }

    /// How many statements a function has.
    pub fn length(&self, function: Function) -> usize {
        self.layout.statements(function).len()
    }

    /// The value that a global starts with, as traces spell it. A string is cut at 4 KiB.
    pub fn initial_value(&self, global: &Definition) -> Option<String> {
        let words = (self.program().initial_globals()).get(global.offset as usize..)?;
        let (vm, kind) = (&self.vm, global.kind);
        (kind != Type::Void).then(|| self.layout.spell(vm, kind, words))
    }

    /// Each text of the string table that is not empty, with its offset.
    pub fn strings(&self) -> impl Iterator<Item = (usize, &[u8])> {
        let texts = self.program().string_table().split(|&byte| byte == 0);
        let placed = texts.scan(0, |next, text| {
            Some((std::mem::replace(next, *next + text.len() + 1), text))
        });
        placed.filter(|(_, text)| !text.is_empty())
    }

    /// The builtins that the program declares, in its order.
    pub fn builtins(&self) -> Vec<BuiltinUse> {
        let program = self.program();
        let mut builtins = BTreeMap::new();
        for (index, info) in (0..).zip(program.functions()).skip(1) {
            if let Body::Builtin(number) = info.body {
                let unused = BuiltinUse {
                    name: info.name.clone(),
                    number,
                    bound: self.game.builtin(Function(index)).copied(),
                    calls: 0,
                    references: 0,
                };
                builtins.insert(index, unused);
            }
        }
        for statement in program.statements() {
            let roles = statement.opcode.operands();
            for (role, offset) in roles.into_iter().zip(statement.operands) {
                if role == Operand::Read(Type::Function)
                    && let Some(function) = program.initial_globals().get(offset as usize)
                    && let Some(builtin) = builtins.get_mut(function)
                {
                    match statement.opcode.argument_count() {
                        Some(_) => builtin.calls += 1,
                        None => builtin.references += 1,
                    }
                }
            }
        }
        builtins.into_values().collect()
    }
}

fn checksum(bytes: &[u8]) -> u16 {
    crc::Crc::<u16>::new(&crc::CRC_16_IBM_3740).checksum(bytes)
}
