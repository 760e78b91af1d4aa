//! Runs the binary in a folder of its own, and checks what it said.

use std::fs;
use std::io::{BufRead, BufReader};
use std::path::PathBuf;
use std::process::{Child, Command, Stdio};
use std::sync::mpsc::{self, Receiver};
use std::time::Duration;

use tempfile::TempDir;

/// Only a test that would otherwise hang takes this long.
pub const PATIENCE: Duration = Duration::from_secs(240);

/// A temporary working folder.
pub struct Sandbox(TempDir);

/// What one command did.
#[derive(Debug)]
pub struct Outcome {
    pub code: Option<i32>,
    pub output: String,
    pub errors: String,
}

/// A command that goes on until it ends or this is dropped.
pub struct Running {
    pub process: Child,
    /// The lines of standard output and standard error.
    pub lines: Receiver<String>,
}

impl Sandbox {
    pub fn empty() -> Self {
        Self(TempDir::new().unwrap())
    }

    /// With the sample game's compiled files in this subfolder.
    pub fn with_sample(folder: &str) -> Self {
        let sandbox = Self::empty();
        for (name, bytes) in qcvm_sample::FILES {
            sandbox.write(&format!("{folder}/{name}"), bytes);
        }
        sandbox
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, contents: impl AsRef<[u8]>) {
        let path = self.path(name);
        fs::create_dir_all(path.parent().unwrap()).unwrap();
        fs::write(path, contents).unwrap();
    }

    pub fn read(&self, name: &str) -> String {
        fs::read_to_string(self.path(name)).unwrap()
    }

    /// Runs `qcvm` with arguments parted by spaces.
    pub fn qcvm(&self, arguments: &str) -> Outcome {
        self.qcvm_with(&arguments.split_whitespace().collect::<Vec<_>>())
    }

    pub fn qcvm_with(&self, arguments: &[&str]) -> Outcome {
        Outcome::of(self.command("").args(arguments))
    }

    /// Starts `qcvm`, with a pipe for its standard input.
    pub fn start(&self, arguments: &str) -> Running {
        let (reader, writer) = std::io::pipe().unwrap();
        let mut command = self.command(arguments);
        command.stdout(writer.try_clone().unwrap()).stderr(writer);
        let (sender, lines) = mpsc::channel();
        let said = BufReader::new(reader).split(b'\n').map_while(Result::ok);
        let mut said = said.map(|line| String::from_utf8(line).unwrap());
        std::thread::spawn(move || said.try_for_each(|line| sender.send(line)));
        let process = command.stdin(Stdio::piped()).spawn().unwrap();
        Running { process, lines }
    }

    /// `qcvm` with arguments parted by spaces, not yet run.
    pub fn command(&self, arguments: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_qcvm"));
        (command.args(arguments.split_whitespace())).current_dir(self.0.path());
        command.env_remove("GITHUB_ACTIONS");
        command
    }
}

impl Drop for Running {
    fn drop(&mut self) {
        _ = self.process.kill().and_then(|()| self.process.wait());
    }
}

impl Outcome {
    pub fn of(command: &mut Command) -> Self {
        let done = command.stdin(Stdio::null()).output().unwrap();
        Self {
            code: done.status.code(),
            output: String::from_utf8(done.stdout).unwrap(),
            errors: String::from_utf8(done.stderr).unwrap(),
        }
    }

    /// Checks the exit code, and that standard output has these parts in order.
    #[track_caller]
    pub fn shows(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert_in_order(&self.output, parts);
        self
    }

    #[track_caller]
    pub fn succeeds(self) -> Self {
        self.fails(0, &[])
    }

    /// Checks the exit code, and that standard error has these parts in order.
    #[track_caller]
    pub fn fails(self, code: i32, parts: &[&str]) -> Self {
        assert_eq!(self.code, Some(code), "{self:#?}");
        assert_in_order(&self.errors, parts);
        self
    }

    /// Standard output, which must be one JSON value.
    #[track_caller]
    pub fn json(&self) -> serde_json::Value {
        serde_json::from_str(&self.output).unwrap()
    }
}

#[track_caller]
pub fn assert_in_order(text: &str, parts: &[&str]) {
    let mut rest = text;
    for part in parts {
        let Some((_, after)) = rest.split_once(part) else {
            panic!("no `{part}` in its place in:\n{text}")
        };
        rest = after;
    }
}

/// One of the sample game's compiled files.
pub fn sample_file(name: &str) -> &'static [u8] {
    let mut files = qcvm_sample::FILES.iter();
    files.find(|file| file.0 == name).unwrap().1
}

/// An archive that holds only this `progs.dat`.
pub fn pak_of_program(program: &[u8]) -> Vec<u8> {
    let [start, length, end] =
        [12, program.len(), 12 + program.len()].map(|it| (it as u32).to_le_bytes());
    let entry = [&b"progs.dat"[..], &[0; 47], &start, &length].concat();
    [b"PACK", &end[..], &[64, 0, 0, 0], program, &entry].concat()
}

/// A program with another value for one of its constants.
pub fn patch_constant(program: &[u8], constant: &str, value: f32) -> Vec<u8> {
    const GLOBALS_LUMP: usize = 48;
    let (loaded, mut bytes) = (qcvm_vm::Program::load(program).unwrap(), program.to_vec());
    let start = u32::from_le_bytes(bytes[GLOBALS_LUMP..][..4].try_into().unwrap());
    let at = start + 4 * loaded.find_global(constant).unwrap().offset;
    bytes[at as usize..][..4].copy_from_slice(&value.to_le_bytes());
    bytes
}

/// Writes the sample game with another value for one of its constants.
pub fn write_variant(sandbox: &Sandbox, folder: &str, constant: &str, value: f32) {
    for (name, bytes) in qcvm_sample::FILES {
        let patched = (*name == "progs.dat").then(|| patch_constant(bytes, constant, value));
        sandbox.write(
            &format!("{folder}/{name}"),
            patched.as_deref().unwrap_or(bytes),
        );
    }
}
