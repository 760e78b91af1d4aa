//! `qcvm init`

mod job;
mod settings;

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_harness::disk::{OutputFile, command_line, folder_of, is_inside, shown};
use qcvm_harness::run::PROJECT_FILE;
use qcvm_harness::testing::{Scenario, Suite, SuiteOptions};
use qcvm_harness::{Description, Error, Result, Setup};

use crate::failure::{Outcome, complain};
use crate::flags::{Context, ProjectFlags};
use job::Address;

const FIRST_SCENARIO: &str = "tests/first.qct";
/// Where a copy of the sample's level goes, for tests that would otherwise have none.
const SPARE_LEVEL: &str = "tests/sample.bsp";

/// Writes a qcvm.toml, a first scenario, a header of assertions and a CI job, and tries them; overwrites nothing
#[derive(Args)]
#[command(after_help = "Example:\n  qcvm init --basedir ../quake --map e1m1")]
pub struct Arguments {
    /// A progs.src, a progs.dat or a game folder [default: look in this folder]
    #[arg(long = "progs", value_name = "GAME")]
    program: Option<PathBuf>,
    /// The folder that holds id1
    #[arg(long = "basedir", value_name = "DIR")]
    base_directory: Option<PathBuf>,
    /// The map for the first scenario [default: one of the mod's, or of id1, or the sample's]
    #[arg(long, value_name = "MAP")]
    map: Option<String>,
    /// Where the CI job gets qcvm: a git repository, or a release's .tar.gz for Linux [default: the release that this build is from]
    #[arg(long, value_name = "URL")]
    install_from: Option<Address>,
}

/// What has been done to each file. It is printed at the end, so that a closed pipe costs no file.
#[derive(Default)]
struct Log(String);

pub fn execute(arguments: &Arguments, flags: &ProjectFlags) -> Outcome {
    let paths = [&arguments.program, &arguments.base_directory];
    if let Some(missing) = paths.into_iter().flatten().find(|path| !path.exists()) {
        return Err(Error::Usage(format!("cannot find {}", shown(missing))).into());
    }
    let mut log = Log::default();
    let outcome = write_and_try(arguments, flags, &mut log);
    let printed = io::stdout().write_all(log.0.as_bytes());
    Ok(outcome.map(|()| printed)??)
}

fn write_and_try(arguments: &Arguments, flags: &ProjectFlags, log: &mut Log) -> Result {
    let has_level = settings::write(arguments, flags, log)?;
    let scenario = match has_level {
        true => include_str!("templates/first.qct"),
        false => include_str!("templates/no_level.qct"),
    };
    log.write(FIRST_SCENARIO, scenario.as_bytes())?;
    log.write("tests/assert.qc", include_bytes!("templates/assert.qc"))?;

    let context = flags.context("test")?;
    let setup = load(Description::default(), &context)?;
    try_tests(&setup, Scenario::find(&[FIRST_SCENARIO.into()])?)?;
    log.0 += &format!("tried {FIRST_SCENARIO}: it passes\n");
    if setup.is_sample() {
        let note = "there is no progs.src or progs.dat here, so the sample game stands in";
        complain("note", format!("{note}; set `progs` in {PROJECT_FILE}"));
    }
    job::write(arguments.install_from.clone(), &setup, &context, log)?;
    let next = command_line(&[vec!["test".into()], context.words()].concat());
    log.0 += &format!("Now run `{next}`.\n");
    Ok(())
}

/// Loads the project as `qcvm test` would with these flags, but leaves any `progs.dat` as it is.
fn load(flags: Description, context: &Context) -> Result<Setup> {
    let mut defaults = context.defaults()?;
    defaults.compiler.writes_nothing = true;
    flags.load_over(defaults)
}

fn try_tests(setup: &Setup, scenarios: Vec<Scenario>) -> Result {
    let result = Suite::new(setup, scenarios, SuiteOptions::default())?.run(&|| {});
    result.failures().next().map_or(Ok(()), |(case, failure)| {
        let (file, line, message) = (&case.file, failure.line, &failure.message);
        Err(Error::Unmet(format!("{file}:{line} fails: {message}")))
    })
}

impl Log {
    /// Whether something is there already, which is then noted as kept.
    fn keeps(&mut self, name: &str) -> bool {
        let exists = Path::new(name).symlink_metadata().is_ok();
        if exists {
            self.0 += &format!("kept  {name}\n");
        }
        exists
    }

    fn write(&mut self, name: &str, contents: &[u8]) -> Result {
        if self.keeps(name) {
            return Ok(());
        }
        let path = Path::new(name);
        let leads_out = |part: &&Path| part.is_symlink() && !is_inside(part, Path::new("."));
        if let Some(link) = path.ancestors().find(leads_out) {
            let link = shown(link);
            let problem = format!("cannot write {name}: {link} is a link out of the project");
            return Err(Error::Usage(problem));
        }
        std::fs::create_dir_all(folder_of(path)).map_err(|cause| Error::Write {
            file: name.into(),
            cause,
        })?;
        OutputFile::write_whole(path, contents)?;
        self.0 += &format!("wrote {name}\n");
        Ok(())
    }

    fn write_spare_level(&mut self) -> Result {
        let sample = Description::default().load()?;
        let name = format!("maps/{}.bsp", sample.map());
        let (level, _) = sample.game().files().read(&name)?.unwrap_or_default();
        self.write(SPARE_LEVEL, &level)
    }
}
