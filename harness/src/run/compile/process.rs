//! The compiler as a process: confined where the system can do that, and never left running.

use std::fs::{self, File};
use std::io;
use std::path::Path;
use std::process::{Command, ExitStatus, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const MAX_PRINTED_BYTES: u64 = 16 << 20;
const TIME_BETWEEN_LOOKS: Duration = Duration::from_millis(2);

#[derive(Debug, PartialEq)]
pub(super) enum Ending {
    Exited(ExitStatus),
    TookTooLong,
    PrintedTooMuch,
}

/// Runs a command with its output going to `log`. With a `scratch` folder, that is all that it may
/// change, and all of the user's that it may read.
pub(super) fn run(
    mut command: Command,
    log: &Path,
    scratch: Option<&Path>,
    limit: Duration,
) -> io::Result<Ending> {
    let printed = File::create(log)?;
    command
        .stdin(Stdio::null())
        .stdout(printed.try_clone()?)
        .stderr(printed);
    #[cfg(unix)]
    let _group = ProcessGroup::for_command(&mut command)?;
    // Confinement holds for a thread and the processes that it starts, so it gets a thread of its own.
    let start = || {
        scratch.map_or(Ok(()), |scratch| {
            confine(command.get_program().as_ref(), scratch)
        })?;
        command.spawn()
    };
    let started = thread::scope(|scope| {
        let thread = thread::Builder::new().spawn_scoped(scope, start)?;
        thread
            .join()
            .unwrap_or_else(|_| Err(io::Error::other("it could not be started")))
    });
    let (mut child, deadline) = (started?, Instant::now() + limit);
    let ending = loop {
        if let Some(status) = child.try_wait()? {
            return Ok(Ending::Exited(status));
        } else if Instant::now() > deadline {
            break Ending::TookTooLong;
        } else if fs::metadata(log).is_ok_and(|log| log.len() > MAX_PRINTED_BYTES) {
            break Ending::PrintedTooMuch;
        }
        thread::sleep(TIME_BETWEEN_LOOKS);
    };
    child.kill()?;
    child.wait().map(|_| ending)
}

/// Its leader is a shell that kills the group when its input closes. That happens when this is
/// dropped, and however this process ends.
#[cfg(unix)]
struct ProcessGroup(std::process::Child);

#[cfg(unix)]
impl ProcessGroup {
    fn for_command(command: &mut Command) -> io::Result<Self> {
        use std::os::unix::process::CommandExt;

        let mut shell = Command::new("/bin/sh");
        shell
            .args(["-c", "read line; kill -s KILL 0"])
            .process_group(0);
        let leader = shell
            .stdin(Stdio::piped())
            .stdout(Stdio::null())
            .stderr(Stdio::null())
            .spawn()?;
        command.process_group(leader.id() as i32);
        Ok(Self(leader))
    }
}

#[cfg(unix)]
impl Drop for ProcessGroup {
    fn drop(&mut self) {
        // Waiting closes its input first.
        _ = self.0.wait();
    }
}

/// On a kernel without Landlock this does nothing.
#[cfg(target_os = "linux")]
fn confine(compiler: &Path, scratch: &Path) -> io::Result<()> {
    use landlock::{
        ABI, Access, AccessFs, Ruleset, RulesetAttr, RulesetCreatedAttr, path_beneath_rules,
    };

    const SYSTEM: [&str; 8] = [
        "/usr",
        "/bin",
        "/lib",
        "/lib32",
        "/lib64",
        "/nix/store",
        "/gnu/store",
        "/etc/ld.so.cache",
    ];
    // A package may keep libraries beside its `bin`, and a script may stand for the usual compiler.
    let whole = compiler.canonicalize()?;
    let libraries = (whole.parent().filter(|folder| folder.ends_with("bin")))
        .map(|bin| bin.with_file_name("lib"));
    let readable = (SYSTEM.into_iter().map(Into::into))
        .chain([whole])
        .chain(libraries);
    let readable = readable.chain(super::on_path(super::USUAL_COMPILER.as_ref()));
    let (read, all) = (AccessFs::from_read(ABI::V3), AccessFs::from_all(ABI::V3));
    let restrict = || {
        (Ruleset::default().handle_access(all)?.create()?)
            .add_rules(path_beneath_rules(readable, read))?
            .add_rules(path_beneath_rules([scratch, "/dev/null".as_ref()], all))?
            .restrict_self()
    };
    restrict().map(drop).map_err(io::Error::other)
}

#[cfg(not(target_os = "linux"))]
fn confine(_: &Path, _: &Path) -> io::Result<()> {
    Ok(())
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_compiler_that_never_ends_is_stopped() {
        let folder = tempfile::tempdir().unwrap();
        for (script, limit, expected) in [
            ("sleep 1000", Duration::ZERO, Ending::TookTooLong),
            ("yes", Duration::from_secs(1000), Ending::PrintedTooMuch),
        ] {
            let mut command = Command::new("/bin/sh");
            command.args(["-c", script]);
            assert_eq!(
                run(command, &folder.path().join("log"), None, limit).unwrap(),
                expected
            );
        }
    }
}
