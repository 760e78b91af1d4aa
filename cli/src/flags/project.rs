//! What a mod's folder adds to a command line.

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::{Args, CommandFactory, ValueHint};
use merge::Merge;
use qcvm_harness::disk::{path_from, shown};
use qcvm_harness::run::{Compiler, Layer, Project};
use qcvm_harness::symbols::uncompiled_source;
use qcvm_harness::world::text;
use qcvm_harness::{Description, Error, Result, Setup};
use serde::Deserialize;
use serde::de::DeserializeOwned;

use crate::CommandLine;
use crate::commands::TABLES;
use crate::failure::complain;
use crate::watch::Watcher;

#[derive(Args, Clone)]
#[command(next_help_heading = "Project options")]
pub struct ProjectFlags {
    /// Uses the sample game, whatever is in this folder
    #[arg(long, global = true)]
    sample: bool,
    /// Ignores qcvm.toml
    #[arg(long, global = true)]
    no_config: bool,
    /// What compiles a progs.src [default: $QCVM_COMPILER, or fteqcc on PATH]
    #[arg(long, global = true, value_name = "PROGRAM", value_hint = ValueHint::CommandName)]
    compiler: Option<PathBuf>,
    /// An argument for the compiler, such as -DFTE; repeat it for more
    #[arg(long, global = true, value_name = "TEXT", allow_hyphen_values = true)]
    compiler_arg: Vec<String>,
    /// Lets the sources read any file, and have their program written anywhere
    #[arg(long, global = true)]
    trust_sources: bool,
    #[arg(skip)]
    watcher: Option<Arc<Watcher>>,
}

/// A command's table in `qcvm.toml`, which has the keys of a description and those of its options.
pub struct Table {
    command: &'static str,
    keys: fn() -> &'static [&'static str],
    check: fn(&Project, &str) -> Result,
}

#[derive(Deserialize)]
pub struct NoOptions {}

/// A command in its project.
pub struct Context {
    pub project: Project,
    command: &'static str,
    flags: ProjectFlags,
}

impl Table {
    pub const fn of<Options: DeserializeOwned>(command: &'static str) -> Self {
        Self {
            command,
            keys: Layer::keys_of::<Options>,
            check: |project, command| project.options::<Options>(command).map(drop),
        }
    }
}

/// Checks the whole file, whichever command is to run, so that a mistake is found at once.
fn check(project: &Project) -> Result {
    for (command, key) in project.keys() {
        let tables = (TABLES.iter()).filter(|table| command.is_none_or(|own| own == table.command));
        let own_keys = tables.clone().flat_map(|table| (table.keys)());
        let known = own_keys.chain(Layer::keys_of::<Description>()).copied();
        if known.clone().any(|known| known == key) {
            continue;
        }
        let mut line = CommandLine::command();
        line.build();
        let commands = tables.filter_map(|table| line.find_subcommand(table.command));
        let mut flags = commands.flat_map(clap::Command::get_arguments);
        return Err(
            project.fault(&if flags.any(|flag| flag.get_long() == Some(key)) {
                format!("`{key}` cannot be set in a file; pass --{key}")
            } else {
                let names = TABLES.iter().map(|table| table.command);
                let suggestion =
                    text::suggestion(key, known.chain(names.filter(|_| command.is_none())));
                let owner = command.unwrap_or("any command");
                format!("`{key}` is not an option of {owner}{suggestion}")
            }),
        );
    }
    TABLES.iter().try_for_each(|table| {
        project.defaults(table.command)?;
        (table.check)(project, table.command)
    })
}

impl ProjectFlags {
    pub fn watched_by(&self, watcher: Arc<Watcher>) -> Self {
        Self {
            watcher: Some(watcher),
            ..self.clone()
        }
    }

    fn is_program_stale(&self) -> bool {
        (self.watcher.as_deref()).is_some_and(Watcher::is_program_stale)
    }

    pub fn compiler(&self) -> Compiler {
        Compiler {
            program: self.compiler.clone(),
            arguments: self.compiler_arg.clone(),
            trusts_sources: self.trust_sources,
            prefers_sources: self.is_program_stale(),
            writes_nothing: false,
        }
    }

    /// Reads the project of the working folder.
    pub fn context(&self, command: &'static str) -> Result<Context> {
        let project = match self.sample || self.no_config {
            true => Project::default(),
            false => Project::find(&Vec::from_iter(TABLES.iter().map(|table| table.command)))?,
        };
        if project.keys().next().is_some() {
            check(&project)?;
        }
        Ok(Context {
            project,
            command,
            flags: self.clone(),
        })
    }
}

impl Context {
    /// The options that `qcvm.toml` gives the command.
    pub fn file_options<T: DeserializeOwned + Merge>(&self) -> Result<T> {
        let [mut own, general]: [T; 2] = self.project.options(self.command)?;
        own.merge(general);
        Ok(own)
    }

    /// The options that were typed, over those of `qcvm.toml`.
    pub fn options<T: DeserializeOwned + Merge>(&self, mut typed: T) -> Result<T> {
        typed.merge(self.file_options()?);
        Ok(typed)
    }

    /// The layers below the command's flags.
    pub fn defaults(&self) -> Result<Description> {
        Ok(Description {
            sample: self.flags.sample,
            compiler: self.flags.compiler(),
            ..self.project.defaults(self.command)?
        })
    }

    /// Under `--watch`, has the command run again when these files or folders change.
    pub fn watch(&self, paths: impl IntoIterator<Item = impl AsRef<Path>>) {
        if let Some(watcher) = &self.flags.watcher {
            (paths.into_iter()).for_each(|path| watcher.add(path.as_ref()));
        }
    }

    /// Says so if the game does not have a source's last change.
    pub fn note_stale_program(&self, setup: &Setup) {
        let was_seen = self.flags.is_program_stale() && !setup.is_compiled();
        let source = uncompiled_source(setup).map(|path| path_from(".".as_ref(), &path));
        if let Some(source) = source.or(was_seen.then(|| "a source".into())) {
            let advice = "compile it, or name the progs.src as the game";
            let program = setup.program_location();
            complain(
                "warning",
                format!("{source} is newer than {program}; {advice}"),
            );
        }
    }

    /// Loads the game, and passes on any notes about it.
    pub fn load(&self, typed: Description) -> Result<Setup> {
        self.load_over(typed, self.defaults()?)
    }

    pub fn load_over(&self, typed: Description, defaults: Description) -> Result<Setup> {
        if let Some(progs) = typed.progs.as_ref().filter(|_| self.flags.sample) {
            let problem = format!("--sample and {} both name a game; give one", shown(progs));
            return Err(Error::Usage(problem));
        }
        if self.flags.watcher.is_some() {
            let merged = typed.clone().over(defaults.clone());
            let is_here = merged.project_file().is_some() || merged.progs.is_none();
            self.watch((is_here && !merged.sample).then(|| self.project.folder()));
            self.watch(merged.named_paths());
        }
        let setup = typed.load_over(defaults)?;
        self.watch(setup.folders());
        setup.notes().iter().for_each(|note| complain("note", note));
        Ok(setup)
    }

    /// For a command whose standard output is data. It says on standard error what it has loaded,
    /// unless the command line says all of that.
    pub fn load_and_note(&self, typed: Description) -> Result<Setup> {
        let is_named = typed.progs.is_some();
        let setup = self.load(typed)?;
        if setup.description().project_file().is_some() || !is_named && !setup.is_sample() {
            complain("note", format!("using {}", Self::in_use(&setup)));
        }
        Ok(setup)
    }

    /// The merged layers, for a command that looks at files and runs no program.
    pub fn describe_and_note(&self, typed: Description) -> Result<Description> {
        let description = typed.over(self.defaults()?);
        if let Some(file) = description.project_file() {
            complain("note", format!("using the options in {}", shown(file)));
        }
        Ok(description)
    }

    /// Starts a text report with the program that runs, and the `qcvm.toml` that applies.
    pub fn announce(setup: &Setup, is_wanted: bool) -> io::Result<()> {
        match is_wanted {
            true => writeln!(io::stdout(), "Using {}.", Self::in_use(setup)),
            false => Ok(()),
        }
    }

    pub fn in_use(setup: &Setup) -> String {
        let file = setup.description().project_file();
        let options = file.map(|file| format!(", with the options in {}", shown(file)));
        format!(
            "{}{}",
            setup.program_location(),
            options.unwrap_or_default()
        )
    }

    /// The flags that give another command this one's project.
    pub fn words(&self) -> Vec<String> {
        let ProjectFlags {
            sample,
            no_config,
            compiler,
            compiler_arg,
            trust_sources,
            watcher: _,
        } = &self.flags;
        let compiler = (compiler.iter()).map(|path| format!("--compiler={}", shown(path)));
        (sample.then(|| "--sample".into()).into_iter())
            .chain(no_config.then(|| "--no-config".into()))
            .chain(compiler)
            .chain(compiler_arg.iter().map(|it| format!("--compiler-arg={it}")))
            .chain(trust_sources.then(|| "--trust-sources".into()))
            .collect()
    }
}
