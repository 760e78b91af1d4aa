//! The CI job. It has only what the repository holds, and it is written only if it passes with that.

use std::path::Path;
use std::process::{Command, Stdio};
use std::str::FromStr;

use qcvm_harness::disk::{is_inside, is_source_list, shown};
use qcvm_harness::run::{Compiler, PROGRAM};
use qcvm_harness::world::Files;
use qcvm_harness::{Description, Error, Result, Setup};

use super::{Log, SPARE_LEVEL, load, try_tests};
use crate::commands::test::tests_of_project;
use crate::failure::{Failure, Outcome, complain};
use crate::flags::{Context, words_of};

const WORKFLOW: &str = ".github/workflows/qcvm.yml";
/// The job can install only this compiler, which is too old for most mods. So it does that only if
/// the same package is here to try, and otherwise tests the committed program.
const PACKAGED_COMPILER: &str = "/usr/bin/fteqcc";
const PACKAGE_RECORD: &str = "/var/lib/dpkg/info/fteqcc.list";

/// Where the job gets qcvm. It has no character that means anything to YAML, GitHub or a shell.
#[derive(Clone)]
pub struct Address(String);

impl FromStr for Address {
    type Err = &'static str;

    fn from_str(text: &str) -> std::result::Result<Self, Self::Err> {
        let is_safe = |letter: char| letter.is_ascii_alphanumeric() || "-._~/:%+".contains(letter);
        let has_scheme = text.starts_with("https://") || text.starts_with("file://");
        (has_scheme && text.chars().all(is_safe))
            .then(|| Self(text.into()))
            .ok_or("expected an https:// or file:// address with no password or query; write %20 for a space")
    }
}

impl Address {
    /// The release workflow tells each build where it will put the archive for Linux.
    fn of_this_release() -> Option<Self> {
        option_env!("QCVM_LINUX_ARCHIVE")?.parse().ok()
    }

    fn installing(&self) -> String {
        match self.0.ends_with(".tar.gz") {
            true => format!("curl -fsSL {} | sudo tar -xzC /usr/local/bin qcvm", self.0),
            false => format!(
                "rustup update stable && cargo install --locked --git {} qcvm-cli",
                self.0
            ),
        }
    }
}

/// Writes the job, or says in a note why none could work. `local` is the project as it is here.
pub fn write(address: Option<Address>, local: &Setup, context: &Context, log: &mut Log) -> Result {
    if log.keeps(WORKFLOW) {
        return Ok(());
    }
    match workflow(address, local, context, log) {
        Ok(text) => log.write(WORKFLOW, text.as_bytes())?,
        Err(reason) => complain("note", format!("no CI job was written: {reason}")),
    }
    Ok(())
}

fn workflow(
    address: Option<Address>,
    local: &Setup,
    context: &Context,
    log: &mut Log,
) -> Outcome<String> {
    let refuse = |reason: &str| Failure::from(Error::Usage(reason.into()));
    let address = address.or_else(Address::of_this_release).ok_or_else(|| {
        refuse("this build of qcvm has no public address; run `qcvm init --install-from URL` with that of its repository")
    })?;
    if git(&["rev-parse", "--show-prefix"]).is_some_and(|prefix| !prefix.trim().is_empty()) {
        return Err(refuse(
            "GitHub looks for jobs only at the top of a repository; run `qcvm init --progs GAME` there",
        ));
    }
    let given = local.description();
    let mut flags = Description::default();
    if !given.basedir.as_deref().is_some_and(is_in_project) {
        (flags.basedir, flags.game) = (Some(".".into()), vec![".".into()]);
        if given
            .map
            .first()
            .is_some_and(|map| !is_committed_level(map))
        {
            log.write_spare_level()?;
            flags.map = vec![SPARE_LEVEL.into()];
        }
    }
    let has_source = given.progs.as_deref().is_some_and(is_source_list);
    let compiles = has_source && passes_when_compiled(&flags, context);
    if !compiles {
        if has_source {
            log.write(PROGRAM, local.program_bytes())?;
            flags.progs = Some(PROGRAM.into());
            complain(
                "note",
                format!(
                    "the job tests the committed {PROGRAM}, so commit that whenever the sources change"
                ),
            );
        } else if !local.is_sample() && !given.progs.as_deref().is_some_and(is_in_project) {
            return Err(refuse(
                "it would have no program; copy a progs.dat into this folder",
            ));
        }
        try_job(flags.clone(), context)?;
    }
    log.0 += "tried the job's tests with only this folder's files: they pass\n";
    let needed = [SPARE_LEVEL]
        .into_iter()
        .chain((!compiles).then_some(PROGRAM));
    for name in needed.filter(|name| Path::new(name).exists() && is_ignored(name)) {
        complain(
            "note",
            format!("the job needs {name}, which git ignores; run `git add --force {name}`"),
        );
    }
    let steps = match compiles {
        true => include_str!("templates/compiling.yml"),
        false => include_str!("templates/committed.yml"),
    };
    let program = flags.progs.as_ref().map(|_| "--progs".to_owned());
    let words = program.into_iter().chain(words_of(&flags));
    Ok(include_str!("templates/workflow.yml")
        .replace("      # {steps}\n", steps)
        .replace(
            " {flags}",
            &String::from_iter(words.map(|word| format!(" {word}"))),
        )
        .replace("{install}", &address.installing()))
}

fn passes_when_compiled(flags: &Description, context: &Context) -> bool {
    let compiler = Compiler {
        program: Some(PACKAGED_COMPILER.into()),
        writes_nothing: true,
        ..Compiler::default()
    };
    let flags = Description {
        compiler,
        ..flags.clone()
    };
    Path::new(PACKAGE_RECORD).exists() && try_job(flags, context).is_ok()
}

fn try_job(flags: Description, context: &Context) -> Outcome {
    let setup = load(flags, context)?;
    Ok(try_tests(&setup, tests_of_project(&setup, context)?)?)
}

fn is_in_project(path: &Path) -> bool {
    is_inside(path, ".".as_ref())
}

/// Many mods keep only the `.map` files, and have git ignore what is built from them.
fn is_committed_level(map: &str) -> bool {
    if Path::new(map).is_file() {
        return is_in_project(map.as_ref());
    }
    let level = Files::find_on_disk(".".as_ref(), &format!("maps/{map}.bsp"));
    level.is_some_and(|path| !is_ignored(&shown(&path)))
}

fn is_ignored(name: &str) -> bool {
    git(&["check-ignore", "--", name]).is_some()
}

/// What git prints, if it is installed and succeeds.
fn git(arguments: &[&str]) -> Option<String> {
    let mut command = Command::new("git");
    // A stranger's `.git/config` could otherwise name a program for git to run.
    command.args(["-c", "core.fsmonitor="]).args(arguments);
    let done = command.stdin(Stdio::null()).output().ok()?;
    (done.status.success()).then(|| String::from_utf8_lossy(&done.stdout).into())
}
