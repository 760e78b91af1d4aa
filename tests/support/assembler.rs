//! Makes a version 6 `progs.dat` from text. Lines end at a line feed or a semicolon.
//!
//! | Line | Meaning |
//! |---|---|
//! | `float a b=1`, `vector v=1,2,3` | Globals, laid out in order |
//! | `.float health` | Fields; the operand `.health` holds the offset |
//! | `builtin vlen=12` | Builtins |
//! | `function NAME [FIRST_LOCAL WORDS [PARAMETER_WORDS...]]` | Starts a function |
//! | `ADD_F a 1 b` | A statement; a jump is a plain distance |
//! | `call NAME ARGUMENT...` | Passes the arguments and calls |
//! | `set ENTITY .FIELD VALUE` | Assigns to a field |
//!
//! An operand is a name, `name+1`, `result`, `argument0`, `_` for none, or a constant: `1.5`,
//! `1,2,3`, `'text'`, or `#7` for a word with those bits.

use std::collections::HashMap;

/// In the order of their numbers. The machine's own table is not used, since it is under test.
pub const MNEMONICS: &str = "DONE MUL_F MUL_V MUL_FV MUL_VF DIV_F ADD_F ADD_V SUB_F SUB_V \
    EQ_F EQ_V EQ_S EQ_E EQ_FNC NE_F NE_V NE_S NE_E NE_FNC LE GE LT GT \
    LOAD_F LOAD_V LOAD_S LOAD_ENT LOAD_FLD LOAD_FNC ADDRESS \
    STORE_F STORE_V STORE_S STORE_ENT STORE_FLD STORE_FNC \
    STOREP_F STOREP_V STOREP_S STOREP_ENT STOREP_FLD STOREP_FNC \
    RETURN NOT_F NOT_V NOT_S NOT_ENT NOT_FNC IF IFNOT \
    CALL0 CALL1 CALL2 CALL3 CALL4 CALL5 CALL6 CALL7 CALL8 STATE GOTO AND OR BITAND BITOR";
const TYPES: [&str; 8] = [
    "void", "string", "float", "vector", "entity", "field", "func", "pointer",
];
const VECTOR: usize = 3;
const FUNCTION: usize = 6;

/// The tables are open so that tests can damage them.
#[derive(Clone, Default)]
pub struct Assembler {
    pub crc: u32,
    pub statements: Vec<[u16; 4]>,
    pub globals: Vec<u32>,
    pub global_definitions: Vec<[u32; 2]>,
    pub field_definitions: Vec<[u32; 2]>,
    pub functions: Vec<[u32; 9]>,
    pub entity_words: u32,
    strings: Vec<u8>,
    texts: HashMap<String, u32>,
    names: HashMap<String, usize>,
    vector_fields: Vec<String>,
}

impl Assembler {
    pub fn new(source: &str) -> Self {
        let mut assembler = Self {
            statements: vec![[0; 4]],
            globals: vec![0; 28],
            functions: vec![[0; 9]],
            strings: vec![0],
            ..Self::default()
        };
        assembler
            .names
            .extend([("_".into(), 0), ("result".into(), 1)]);
        assembler
            .names
            .extend((0..8).map(|index| (format!("argument{index}"), 4 + 3 * index)));
        assembler.add(source);
        assembler
    }

    /// Adds declarations and whole functions.
    pub fn add(&mut self, source: &str) {
        for line in source.split(['\n', ';']) {
            if let [first, rest @ ..] = &words(line)[..] {
                self.add_line(first, rest);
            }
        }
        self.statements.push([0; 4]);
    }

    /// The words of a constant, or the first value of a name.
    pub fn constant(&mut self, text: &str) -> [u32; 3] {
        if let Some(&offset) = self.names.get(text) {
            return [self.globals[offset], 0, 0];
        }
        if let Some(bits) = text.strip_prefix('#') {
            return [bits.parse().unwrap(), 0, 0];
        }
        if text.starts_with('\'') {
            return [
                self.text(&text.trim_matches('\'').replace("\\n", "\n")),
                0,
                0,
            ];
        }
        let number = |part: &str| {
            part.parse::<f32>()
                .unwrap_or_else(|_| panic!("unknown `{text}`"))
        };
        let mut parts = text.split(',').map(|part| number(part).to_bits());
        [(); 3].map(|()| parts.next().unwrap_or(0))
    }

    pub fn bytes(&self) -> Vec<u8> {
        let flat = |words: &[u32]| words.iter().flat_map(|word| word.to_le_bytes()).collect();
        let halves = self.statements.as_flattened().iter();
        let sections: [(Vec<u8>, usize); 6] = [
            (halves.flat_map(|half| half.to_le_bytes()).collect(), 8),
            (flat(self.global_definitions.as_flattened()), 8),
            (flat(self.field_definitions.as_flattened()), 8),
            (flat(self.functions.as_flattened()), 36),
            (self.strings.clone(), 1),
            (flat(&self.globals), 4),
        ];
        let (mut header, mut body) = (vec![6, self.crc], Vec::new());
        for (bytes, entry_bytes) in sections {
            header.extend([60 + body.len() as u32, (bytes.len() / entry_bytes) as u32]);
            body.extend(bytes);
        }
        header.push(self.entity_words);
        [flat(&header), body].concat()
    }

    /// A `.lno` file in which statement N is on line 100 + N.
    pub fn line_table(&self) -> Vec<u8> {
        let counts = [
            1,
            self.global_definitions.len(),
            self.globals.len(),
            self.field_definitions.len(),
            self.statements.len(),
        ];
        let words = counts.into_iter().chain(100..100 + self.statements.len());
        let bytes = words.flat_map(|word| (word as u32).to_le_bytes());
        b"LNOF".iter().copied().chain(bytes).collect()
    }

    fn add_line(&mut self, first: &str, rest: &[&str]) {
        let kind = TYPES
            .iter()
            .position(|&name| name == first.trim_start_matches('.'));
        match (first, kind) {
            (_, Some(kind)) if first.starts_with('.') => {
                rest.iter().for_each(|name| self.add_field(name, kind));
            }
            (_, Some(kind)) => {
                for declaration in rest {
                    let (name, value) = declaration.split_once('=').unwrap_or((declaration, "0"));
                    let value = self.constant(value);
                    self.add_global(name, kind, &value[..if kind == VECTOR { 3 } else { 1 }]);
                }
            }
            ("builtin", _) => {
                for (name, number) in rest.iter().map(|entry| entry.split_once('=').unwrap()) {
                    self.add_function(name, -number.parse::<i32>().unwrap(), &[]);
                }
            }
            ("function", _) => {
                self.statements.push([0; 4]);
                self.add_function(rest[0], self.statements.len() as i32, &rest[1..]);
            }
            ("call", _) => {
                for (index, argument) in rest[1..].iter().enumerate() {
                    self.add_line("STORE_V", &[argument, &format!("argument{index}")]);
                }
                self.add_line(&format!("CALL{}", rest.len() - 1), &rest[..1]);
            }
            ("set", _) => {
                let wide = self.vector_fields.iter().any(|name| name == rest[1]);
                self.add_line("ADDRESS", &[rest[0], rest[1], "argument7"]);
                self.add_line(
                    if wide { "STOREP_V" } else { "STOREP_F" },
                    &[rest[2], "argument7"],
                );
            }
            _ => self.add_statement(first, rest),
        }
    }

    fn add_statement(&mut self, mnemonic: &str, operands: &[&str]) {
        let number = MNEMONICS.split(' ').position(|known| known == mnemonic);
        let mut statement = [number.expect(mnemonic) as u16, 0, 0, 0];
        for (place, operand) in operands.iter().enumerate() {
            statement[place + 1] = match (mnemonic, place) {
                ("GOTO", 0) | ("IF" | "IFNOT", 1) => operand.parse::<i16>().unwrap() as u16,
                _ => self.operand(operand) as u16,
            };
        }
        self.statements.push(statement);
    }

    fn operand(&mut self, text: &str) -> usize {
        let (name, shift) = text.split_once('+').unwrap_or((text, "0"));
        if let Some(offset) = self.names.get(name) {
            return offset + shift.parse::<usize>().unwrap();
        }
        let value = self.constant(text);
        self.globals.extend(value);
        self.globals.len() - 3
    }

    fn add_global(&mut self, name: &str, kind: usize, value: &[u32]) {
        let definition = [(kind | self.globals.len() << 16) as u32, self.text(name)];
        self.global_definitions.push(definition);
        self.names.insert(name.into(), self.globals.len());
        self.globals.extend(value);
    }

    fn add_field(&mut self, name: &str, kind: usize) {
        let definition = [kind as u32 | self.entity_words << 16, self.text(name)];
        self.field_definitions.push(definition);
        self.names.insert(format!(".{name}"), self.globals.len());
        self.globals.push(self.entity_words);
        self.entity_words += if kind == VECTOR { 3 } else { 1 };
        if kind == VECTOR {
            self.vector_fields.push(format!(".{name}"));
        }
    }

    /// A name that exists is given the new function, which is how a test replaces `StartFrame`.
    fn add_function(&mut self, name: &str, start: i32, layout: &[&str]) {
        let mut entry = [
            start as u32,
            0,
            0,
            0,
            self.text(name),
            self.text("test.qc"),
            0,
            0,
            0,
        ];
        if let [first_local, count, parameters @ ..] = layout {
            (entry[1], entry[2]) = (self.operand(first_local) as u32, count.parse().unwrap());
            entry[6] = parameters.len() as u32;
            for (index, size) in parameters.iter().enumerate() {
                entry[7 + index / 4] |= size.parse::<u32>().unwrap() << (index % 4 * 8);
            }
        }
        let number = self.functions.len() as u32;
        self.functions.push(entry);
        match self.names.get(name) {
            Some(&offset) => self.globals[offset] = number,
            None => self.add_global(name, FUNCTION, &[number]),
        }
    }

    fn text(&mut self, text: &str) -> u32 {
        *self.texts.entry(text.into()).or_insert_with(|| {
            let offset = self.strings.len();
            self.strings.extend(text.bytes().chain([0]));
            offset as u32
        })
    }
}

fn words(line: &str) -> Vec<&str> {
    let mut quoted = false;
    let ends_word = |letter: char| {
        quoted ^= letter == '\'';
        letter == ' ' && !quoted
    };
    line.split(ends_word)
        .filter(|word| !word.is_empty())
        .collect()
}
