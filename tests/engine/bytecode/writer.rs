//! Writes a program of one function in each version of the file format, and runs it.

use std::sync::Arc;

use qcvm_vm::{Exit, Fault, Function, Global, Limits, Opcode, Program, Vm};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Format {
    QTest,
    Classic,
    Narrow,
    Wide,
}

/// The text at string offset 1 is `main`, and at 6, `maim`.
const STRINGS: &[u8] = b"\0main\0maim\0\0";
const ENTITY_WORDS: u32 = 8;

#[derive(Clone)]
pub struct Source {
    /// Each with its opcode's number. The function ends with a `DONE` after them.
    pub statements: Vec<[u32; 4]>,
    pub globals: Vec<u32>,
    /// The function's one parameter, a float, which is also its one local.
    pub local: u32,
}

pub fn number(mnemonic: &str) -> u32 {
    let named = |&number: &u32| Opcode::from_number(number).unwrap().mnemonic() == mnemonic;
    (0..).find(named).unwrap()
}

fn words(values: &[u32]) -> Vec<u8> {
    values
        .iter()
        .flat_map(|value| value.to_le_bytes())
        .collect()
}

impl Source {
    pub fn bytes(&self, format: Format) -> Vec<u8> {
        let halves =
            |[opcode, a, b, c]: [u32; 4]| words(&[opcode & 0xffff | a << 16, b & 0xffff | c << 16]);
        let statements = [&[[0; 4]], &self.statements[..], &[[0; 4]]].concat();
        let encode = |(line, &statement): (u32, &[u32; 4])| match format {
            Format::QTest => [words(&[line]), halves(statement)].concat(),
            Format::Wide => words(&statement),
            _ => halves(statement),
        };
        let code: Vec<u8> = (10..).zip(&statements).flat_map(encode).collect();
        let (definition, function) = match format {
            Format::QTest => (
                vec![2, 6, self.local],
                vec![1, 0, 1, 0, 1, 0, 1, self.local, 1, 0, 0, 0, 0, 0, 0, 0],
            ),
            Format::Wide => (
                vec![2, self.local, 6],
                vec![1, self.local, 1, 0, 1, 0, 1, 1, 0],
            ),
            _ => (
                vec![2 | self.local << 16, 6],
                vec![1, self.local, 1, 0, 1, 0, 1, 1, 0],
            ),
        };
        let sections = [
            (code, statements.len()),
            (words(&definition), 1),
            (Vec::new(), 0),
            ([vec![0; function.len() * 4], words(&function)].concat(), 2),
            (STRINGS.to_vec(), STRINGS.len()),
            (words(&self.globals), self.globals.len()),
        ];
        let (version, variant) = match format {
            Format::QTest => (3, b"\0\0\0\0"),
            Format::Classic => (6, b"\0\0\0\0"),
            Format::Narrow => (7, b"PROG"),
            Format::Wide => (7, b"32B "),
        };
        let (mut header, mut body) = (vec![version, 0], Vec::new());
        for (bytes, count) in sections {
            header.extend([92 + body.len() as u32, count as u32]);
            body.extend(bytes);
        }
        header.push(ENTITY_WORDS);
        header.resize(22, 0);
        header.push(u32::from_le_bytes(*b"1FTE") ^ u32::from_le_bytes(*variant));
        [words(&header), body].concat()
    }

    /// Runs it with an entity besides the world and 5 for its argument, fused and stepped.
    pub fn run(&self, format: Format) -> (Vm, Result<(), Fault>) {
        let program = Arc::new(Program::load(&self.bytes(format)).unwrap());
        let [fused, stepped] = [Vm::run, Vm::step].map(|advance| {
            let mut vm = Vm::new(program.clone(), Limits::default());
            vm.entities_mut().push().unwrap();
            vm.set(Global::argument(0), 5.0);
            vm.enter(Function(1)).unwrap();
            let mut exits = std::iter::repeat_with(|| advance(&mut vm));
            let outcome = exits.find(|exit| *exit != Ok(Exit::Paused)).unwrap();
            (vm, outcome.map(drop))
        });
        assert_eq!(
            (&fused.1, fused.0.statements_run()),
            (&stepped.1, stepped.0.statements_run())
        );
        fused
    }
}

pub fn read(vm: &Vm, offset: u32) -> [u32; 3] {
    [0, 1, 2].map(|place| vm.get(Global::at(offset + place)))
}
