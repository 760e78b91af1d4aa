//! What a program says about itself: names, lines and source text.
//!
//! Optimising compilers strip names and let functions share their locals, so a name is used only
//! where it is certain, and made up otherwise.

mod disassembly;
mod source_code;

use std::collections::BTreeMap;
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use qcvm_vm::{
    Body, Definition, Function, FunctionInfo, Global, Opcode, Operand, Program, Statement, Type, Vm,
};
use qcvm_world::{Game, text};

use crate::error::{Error, Result};
use crate::setup::Setup;
use crate::signature::{parameter_types, statements_of};
use source_code::SourceCode;

/// The null word, the result and the arguments.
const RESERVED_WORDS: u32 = Global::<u32>::argument(8).offset();

#[derive(Clone, Debug)]
pub(crate) struct Local {
    pub(crate) name: String,
    pub(crate) offset: u32,
    pub(crate) kind: Type,
}

/// What is known of one word among the globals.
#[derive(Clone, Copy, Debug, Default)]
struct Word {
    /// How many functions have it as a local.
    owners: u32,
    written: bool,
    /// The first definition that covers it, unless it is a local.
    definition: Option<usize>,
}

/// The names and the source of a program, for showing it to people.
#[derive(Debug)]
pub struct Symbols {
    game: Arc<Game>,
    words: Vec<Word>,
    globals: BTreeMap<String, usize>,
    /// Whether the compiler kept the names of locals.
    names_locals: bool,
    /// By function.
    locals: Vec<OnceLock<Vec<Local>>>,
    source: SourceCode,
}

fn is_named(definition: &Definition) -> bool {
    let first = definition.name.chars().next();
    first.is_some_and(|letter| letter.is_ascii_alphabetic() || letter == '_')
        && definition.name != "IMMEDIATE"
}

/// The function that a statement would call now, if it is a call.
pub(crate) fn callee_at(vm: &Vm, statement: usize) -> Option<Function> {
    let statement = vm.program().statements().get(statement)?;
    statement.opcode.argument_count()?;
    Some(vm.get(Global::at(statement.operands[0])))
}

/// Whether this is the jump over an `else`, to which fteqcc gives a line of the part that it skips.
pub(crate) fn skips_its_line(program: &Program, index: usize) -> bool {
    let is_goto = |statement: &Statement| statement.opcode == Opcode::Goto;
    program.statements().get(index).is_some_and(is_goto)
        && program
            .line(index)
            .is_some_and(|line| program.line(index + 1) == Some(line))
}

impl Symbols {
    /// Indexes a game's program. Source files are read when they are first shown.
    pub fn new(setup: &Setup) -> Self {
        let program = setup.game.program();
        let mut words = vec![Word::default(); program.initial_globals().len()];
        let mut mark = |start: u32, count: usize, change: &dyn Fn(&mut Word)| {
            let marked = words.get_mut(start as usize..).unwrap_or_default();
            marked.iter_mut().take(count).for_each(change);
        };
        for info in program.functions() {
            if matches!(info.body, Body::Statements(_)) {
                mark(info.locals.start, info.locals.len(), &|word| {
                    word.owners += 1
                });
                let parameter_words = info
                    .parameters
                    .iter()
                    .map(|&words| usize::from(words))
                    .sum();
                mark(info.locals.start, parameter_words, &|word| {
                    word.written = true
                });
            }
        }
        for statement in program.statements() {
            for (role, offset) in statement
                .opcode
                .operands()
                .into_iter()
                .zip(statement.operands)
            {
                if let Operand::Write(kind) = role {
                    mark(offset, kind.words(), &|word| word.written = true);
                }
            }
        }
        // Compilers put a constant wherever it is first used, even among a function's locals.
        for (word, &initial) in words.iter_mut().zip(program.initial_globals()) {
            if !word.written && initial != 0 {
                word.owners = 0;
            }
        }
        let mut names_locals = false;
        for (index, global) in program.globals().iter().enumerate() {
            for word in words
                .iter_mut()
                .skip(global.offset as usize)
                .take(global.kind.words())
            {
                names_locals |= word.owners > 0 && is_named(global);
                if word.owners == 0 && global.kind != Type::Void {
                    word.definition.get_or_insert(index);
                }
            }
        }
        let mut globals = BTreeMap::new();
        for (index, global) in program.globals().iter().enumerate() {
            let word = words.get(global.offset as usize);
            if is_named(global)
                && global.kind != Type::Void
                && word.is_some_and(|word| word.owners == 0)
            {
                globals.entry(global.name.clone()).or_insert(index);
            }
        }
        Self {
            game: setup.game.clone(),
            words,
            globals,
            names_locals,
            locals: vec![OnceLock::new(); program.functions().len()],
            source: SourceCode::new(setup),
        }
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        self.game.program()
    }

    fn word(&self, offset: u32) -> Word {
        self.words.get(offset as usize).copied().unwrap_or_default()
    }

    fn definition_at(&self, offset: u32) -> Option<&Definition> {
        Some(&self.program().globals()[self.word(offset).definition?])
    }

    pub(crate) fn global(&self, name: &str) -> Option<&Definition> {
        Some(&self.program().globals()[*self.globals.get(name)?])
    }

    /// By name, constants and functions among them.
    pub(crate) fn globals(&self) -> impl Iterator<Item = &Definition> {
        self.globals
            .values()
            .map(|&index| &self.program().globals()[index])
    }

    /// The globals that can change, in the program's order, without the components of vectors.
    pub(crate) fn variables(&self) -> impl Iterator<Item = &Definition> {
        let globals = self.program().globals().iter().enumerate();
        globals.filter_map(|(index, global)| {
            let word = self.word(global.offset);
            let varies = word.written || global.saved;
            (varies && word.definition == Some(index) && is_named(global)).then_some(global)
        })
    }

    /// The words that hold arguments and half-finished results, which no call preserves.
    pub(crate) fn scratch_words(&self) -> impl Iterator<Item = Global<u32>> {
        let is_scratch = |&offset: &u32| {
            let named = self.definition_at(offset).is_some_and(is_named);
            offset < RESERVED_WORDS || self.word(offset).written && !named
        };
        (0..self.words.len() as u32)
            .filter(is_scratch)
            .map(Global::at)
    }

    /// The parameters, then the other locals.
    pub(crate) fn locals(&self, function: Function) -> &[Local] {
        match (
            self.locals.get(function.index()),
            self.program().function(function),
        ) {
            (Some(cell), Some(info)) => cell.get_or_init(|| self.find_locals(function, info)),
            _ => &[],
        }
    }

    fn shares_locals(&self, info: &FunctionInfo) -> bool {
        info.locals
            .clone()
            .any(|offset| self.word(offset).owners > 1)
    }

    fn local_definitions(&self, info: &FunctionInfo) -> Vec<&Definition> {
        let is_within = |global: &&Definition| info.locals.contains(&global.offset);
        let globals = self.program().globals().iter();
        if !self.shares_locals(info) {
            return globals.filter(is_within).collect();
        }
        // Among shared locals, a function's own are those defined straight after it.
        let later = globals
            .skip_while(|global| global.name != info.name)
            .skip(1);
        let mut reached = 0;
        let ascends =
            |global: &&Definition| std::mem::replace(&mut reached, global.offset) <= global.offset;
        later.take_while(is_within).take_while(ascends).collect()
    }

    fn find_locals(&self, function: Function, info: &FunctionInfo) -> Vec<Local> {
        let program = self.program();
        let mut definitions = self.local_definitions(info);
        definitions.retain(|local| is_named(local) && self.word(local.offset).owners > 0);
        // Where names were kept, a word that has none is only a half-finished result.
        let has_names = !definitions.is_empty() || self.names_locals && !self.shares_locals(info);
        let statements = &program.statements()[statements_of(program, function)];
        let written_as = |offset: u32| {
            let mut roles = (statements.iter()).flat_map(|statement| {
                statement
                    .opcode
                    .operands()
                    .into_iter()
                    .zip(statement.operands)
            });
            roles.find_map(|role| match role {
                (Operand::Write(kind), operand) if operand == offset => Some(kind),
                _ => None,
            })
        };
        let parameters = parameter_types(&self.game, function);
        let (mut locals, mut offset) = (Vec::new(), info.locals.start);
        while offset < info.locals.end && !statements.is_empty() {
            let named = (definitions.iter()).find(|local| local.offset == offset);
            let found = match (named, parameters.get(locals.len())) {
                (Some(local), _) => Some((local.name.clone(), local.kind)),
                (None, Some(kind)) => {
                    Some((format!("arg{}", locals.len()), kind.unwrap_or(Type::Float)))
                }
                (None, None) if has_names => None,
                (None, None) => written_as(offset)
                    .map(|kind| (format!("local{}", offset - info.locals.start), kind)),
            };
            let words = found.as_ref().map_or(1, |(_, kind)| kind.words());
            locals.extend(found.map(|(name, kind)| Local { name, offset, kind }));
            offset += words as u32;
        }
        locals
    }

    /// The function with this name.
    pub fn function(&self, name: &str) -> Result<Function> {
        let program = self.program();
        let found = program
            .find_function(name)
            .filter(|&function| function != Function::NULL);
        found.ok_or_else(|| {
            let names = program.functions().iter().map(|info| info.name.as_str());
            let suggestion = text::suggestion(name, names);
            let name = text::name(name.as_bytes());
            Error::Usage(format!("the program has no function `{name}`{suggestion}"))
        })
    }

    /// Every function but the null one.
    pub fn functions(&self) -> impl Iterator<Item = (Function, &FunctionInfo)> {
        (0..).map(Function).zip(self.program().functions()).skip(1)
    }

    pub(crate) fn statements(&self, function: Function) -> Range<usize> {
        statements_of(self.program(), function)
    }

    /// The program's own name for a source file, given that, its end, or a longer path to it.
    pub(crate) fn file(&self, wanted: &str) -> Result<&str> {
        let normal = |name: &str| format!("/{}", name.replace('\\', "/").to_ascii_lowercase());
        let mut files: Vec<&str> = self
            .functions()
            .map(|(_, info)| info.file.as_str())
            .collect();
        files.retain(|file| !file.is_empty());
        files.sort_unstable();
        files.dedup();
        let (path, shown) = (normal(wanted), text::name(wanted.as_bytes()));
        let within = |file: &&&str| path.ends_with(&normal(file.trim_start_matches(['.', '/'])));
        if let Some(file) = files.iter().filter(within).max_by_key(|file| file.len()) {
            return Ok(file);
        }
        let ends = |file: &&str| normal(file).ends_with(&path);
        let problem = match files
            .iter()
            .copied()
            .filter(ends)
            .collect::<Vec<_>>()
            .as_slice()
        {
            [file] => return Ok(file),
            [] if files.is_empty() => {
                "the compiler left out the names of files; name a function instead".into()
            }
            [] => format!(
                "the program has no source file `{shown}`{}",
                text::suggestion(wanted, files)
            ),
            several => format!("`{shown}` could be `{}`", several.join("` or `")),
        };
        Err(Error::Usage(problem))
    }

    /// The lines of a source file that the program names, safe to show, if it can be found.
    pub fn source_lines(&self, file: &str) -> Option<&[String]> {
        Some(&self.source.file(file)?.lines)
    }

    /// Where that file is on disk. The sample's are not.
    pub fn source_path(&self, file: &str) -> Option<&Path> {
        self.source.file(file)?.path.as_deref()
    }

    /// The line of one of a function's statements. fteqcc gives a `return` the line of whatever
    /// follows it, which the source can put right.
    pub fn line(&self, function: Function, statement: usize) -> Option<u32> {
        let program = self.program();
        let given = program.line(statement)?;
        let earliest = program.line(statement.saturating_sub(1)).unwrap_or(given);
        if skips_its_line(program, statement) {
            return Some(earliest);
        }
        if program.statements()[statement].opcode != Opcode::Return {
            return Some(given);
        }
        let file = &program.function(function)?.file;

        let lines = self
            .source_lines(file)
            .unwrap_or_default()
            .iter()
            .zip(1..=given);
        let mut lines = lines.skip(earliest as usize - 1);
        let returns = |text: &str| {
            text.split("//")
                .next()
                .is_some_and(|code| code.contains("return"))
        };
        Some(
            lines
                .find(|(text, _)| returns(text))
                .map_or(given, |(_, line)| line),
        )
    }

    pub(crate) fn source_line(&self, file: &str, line: u32) -> Option<&str> {
        Some(
            self.source_lines(file)?
                .get((line as usize).checked_sub(1)?)?,
        )
    }
}
