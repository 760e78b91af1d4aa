//! What a program says about itself: names, lines and source text.
//!
//! Optimising compilers strip names and let functions share their locals, so a name is used only
//! where it is certain, and made up otherwise.

mod call;
mod call_profile;
mod changes;
mod constants;
mod coverage;
mod disassembly;
mod inventory;
pub(crate) mod layout;
mod locals;
pub(crate) mod signature;
mod source_code;

use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;
use std::path::Path;
use std::sync::{Arc, OnceLock};

use qcvm_vm::{
    Body, Definition, Function, FunctionInfo, Global, Opcode, Operand, Program, Statement, Type, Vm,
};
use qcvm_world::{Game, text};

use crate::disk::shown;
use crate::error::{Error, Result};
use crate::run::Setup;
use crate::symbols::layout::{Layout, operands};
pub use call::call;
pub use call_profile::{CallProfile, FunctionCost};
pub use changes::{ChangedLine, CodeChanges, DeclarationChange, Edit, FunctionChange, Status};
pub use coverage::{Coverage, FileCoverage, FunctionCoverage, Tally};
pub use inventory::{BuiltinUse, Inventory};
use locals::LocalNames;
use source_code::SourceCode;
pub use source_code::uncompiled_source;

/// The null word, the result and the arguments.
const RESERVED_WORDS: u32 = Global::<u32>::argument(8).offset();

/// How many lines are searched for a `return`.
const LONGEST_GAP: usize = 1000;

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
    pub(crate) game: Arc<Game>,
    words: Vec<Word>,
    globals: BTreeMap<String, usize>,
    pub(crate) layout: Layout,
    local_names: LocalNames,
    /// A machine that never runs, from which constants are read.
    constants: OnceLock<Vm>,
    texts: OnceLock<BTreeSet<Vec<u8>>>,
    source: SourceCode,
}

fn is_named(definition: &Definition) -> bool {
    let first = definition.name.chars().next();
    first.is_some_and(|letter| letter.is_ascii_alphabetic() || letter == '_')
        && definition.name != "IMMEDIATE"
}

pub(crate) fn no_function(program: &Program, name: &str) -> Error {
    let names = program.functions().iter().map(|info| info.name.as_str());
    let suggestion = text::suggestion(name, names);
    let name = text::name(name.as_bytes());
    Error::Usage(format!("the program has no function `{name}`{suggestion}"))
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
        let program = setup.game().program();
        let mut words = vec![Word::default(); program.initial_globals().len()];
        // Where ranges of locals start and end, since marking each word of each would be quadratic.
        let mut edges = vec![0i64; words.len() + 1];
        let mut mark = |start: u32, count: usize, change: &dyn Fn(&mut Word)| {
            let marked = words.get_mut(start as usize..).unwrap_or_default();
            marked.iter_mut().take(count).for_each(change);
        };
        for info in program.functions() {
            if matches!(info.body, Body::Statements(_)) {
                if !info.locals.is_empty() {
                    edges[info.locals.start as usize] += 1;
                    edges[info.locals.end as usize] -= 1;
                }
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
            for (role, offset) in operands(statement) {
                if let Operand::Write(kind) = role {
                    mark(offset, kind.words(), &|word| word.written = true);
                }
            }
        }
        // Compilers put a constant wherever it is first used, even among a function's locals.
        let mut owners = 0;
        for ((word, &initial), edge) in words.iter_mut().zip(program.initial_globals()).zip(edges) {
            owners += edge;
            if word.written || initial == 0 {
                word.owners = owners as u32;
            }
        }

        for (index, global) in program.globals().iter().enumerate() {
            for word in words
                .iter_mut()
                .skip(global.offset as usize)
                .take(global.kind.words())
            {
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
            game: setup.game().clone(),
            local_names: LocalNames::new(program, &words),
            words,
            globals,
            layout: Layout::new(program),
            constants: OnceLock::new(),
            texts: OnceLock::new(),
            source: SourceCode::new(setup),
        }
    }

    pub(crate) fn program(&self) -> &Arc<Program> {
        self.game.program()
    }

    fn constants(&self) -> &Vm {
        let machine = || Vm::new(self.program().clone(), qcvm_vm::Limits::default());
        self.constants.get_or_init(machine)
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
            let varies = self.varies(global);
            (varies && word.definition == Some(index) && is_named(global)).then_some(global)
        })
    }

    /// Some compilers mark every function as saved, though nothing assigns to it.
    fn varies(&self, global: &Definition) -> bool {
        let is_fixed_kind = matches!(global.kind, Type::Function | Type::Field);
        self.word(global.offset).written || global.saved && !is_fixed_kind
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

    /// The function with this name.
    pub fn function(&self, name: &str) -> Result<Function> {
        let program = self.program();
        let found = program
            .find_function(name)
            .filter(|&function| function != Function::NULL);
        found.ok_or_else(|| no_function(program, name))
    }

    /// Every function but the null one.
    pub fn functions(&self) -> impl Iterator<Item = (Function, &FunctionInfo)> {
        (0..).map(Function).zip(self.program().functions()).skip(1)
    }

    pub(crate) fn statements(&self, function: Function) -> Range<usize> {
        self.layout.statements(function)
    }

    /// Leaves out those that only repeat another's statements, so that no statement comes twice.
    pub(crate) fn distinct_functions(&self) -> impl Iterator<Item = (Function, &FunctionInfo)> {
        self.functions()
            .filter(|&(function, _)| self.layout.owner(function) == function)
    }

    fn files(&self) -> Vec<&str> {
        let files = self.functions().map(|(_, info)| info.file.as_str());
        let mut files: Vec<&str> = files.filter(|file| !file.is_empty()).collect();
        files.sort_unstable();
        files.dedup();
        files
    }

    /// The program's own name for a source file, given that, its end, or a longer path to it.
    /// An absolute path must lead to the very file, if the program's own has been found.
    pub(crate) fn file(&self, wanted: &str) -> Result<&str> {
        let path = Path::new(wanted);
        if !path.is_absolute() {
            return self.file_named(wanted);
        }
        let is_same = |own| same_file::is_same_file(own, path).unwrap_or(false);
        let is_wanted =
            |&file: &&str| file == wanted || self.source_path(file).is_some_and(is_same);
        if let Some(file) = self.files().into_iter().find(is_wanted) {
            return Ok(file);
        }
        let file = self.file_named(wanted)?;
        let Some(own) = self.source.file(file) else {
            return Ok(file);
        };
        let own = own.path.as_deref().map_or("the sample's".into(), shown);
        let path = shown(path);
        Err(Error::Usage(format!(
            "{path} is not a source of this program, whose {file} is {own}"
        )))
    }

    fn file_named(&self, wanted: &str) -> Result<&str> {
        let normal = |name: &str| format!("/{}", name.replace('\\', "/").to_ascii_lowercase());
        let files = self.files();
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
            .get(earliest as usize - 1..)
            .unwrap_or_default();
        let mut lines = lines.iter().zip(earliest..=given).take(LONGEST_GAP);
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

    /// A statement as messages name it.
    pub(crate) fn place_of(&self, function: Function, statement: usize) -> String {
        let (name, file) = self
            .program()
            .function(function)
            .map_or(("", ""), |info| (&info.name, &info.file));
        match self.line(function, statement) {
            Some(line) if !file.is_empty() => format!("{name} at {file}:{line}"),
            Some(line) => format!("{name} at line {line}"),
            None => format!("{name} at statement {statement}"),
        }
    }

    pub(crate) fn source_line(&self, file: &str, line: u32) -> Option<&str> {
        Some(
            self.source_lines(file)?
                .get((line as usize).checked_sub(1)?)?,
        )
    }
}
