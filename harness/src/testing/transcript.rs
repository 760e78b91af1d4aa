//! What was typed at a prompt, to be written out as a scenario.

use std::path::{self, Path, PathBuf};

use qcvm_world::{Settings, text};

use super::scenario::Allowance;
use crate::debugger::Session;
use crate::error::{Error, Result, shown};
use crate::language::Command;
use crate::language::command::Order;
use crate::output::OutputFile;

#[derive(Clone, Debug)]
enum Entry {
    Line(String),
    /// Kept apart, since a scenario's paths start at its own folder.
    Input(PathBuf),
    Load(PathBuf),
}

#[derive(Clone, Debug)]
pub(super) struct Transcript {
    /// The commands that stand for the session's options.
    set_up: Vec<Entry>,
    typed: Vec<Entry>,
    /// How far the sample's walk has played.
    walked: u64,
    /// Past what a scenario may hold, nothing more is kept.
    allowance: Allowance,
}

/// The way from a folder to a file, with forward slashes so that it works everywhere.
fn path_from(folder: &Path, file: &Path) -> String {
    let whole = |path: &Path| {
        path.canonicalize()
            .or_else(|_| path::absolute(path))
            .unwrap_or_default()
    };
    let (folder, file) = (whole(&Path::new(".").join(folder)), whole(file));
    let shared = folder
        .iter()
        .zip(&file)
        .take_while(|(ours, its)| ours == its)
        .count();
    let up = folder.iter().skip(shared).map(|_| "..".into());
    let down = file.iter().skip(shared).map(|part| part.to_string_lossy());
    match shared {
        0 => file.to_string_lossy().into_owned(),
        _ => up.chain(down).collect::<Vec<_>>().join("/"),
    }
}

impl Transcript {
    pub(super) fn new(
        session: &Session,
        cvars: impl IntoIterator<Item = (String, String)>,
        input: Option<&Path>,
    ) -> Self {
        let (settings, usual) = (session.world().settings(), Settings::default());
        let start = match session.first_save() {
            Some(file) => Some(Entry::Load(file.to_owned())),
            None => session
                .first_map()
                .map(|map| Entry::Line(format!("map {}", text::quoted(map.as_bytes())))),
        };
        let lines = [
            (settings.seed != usual.seed).then(|| format!("seed {}", settings.seed)),
            (settings.rate != usual.rate).then(|| format!("rate {}", settings.rate)),
            (settings.players != usual.players).then(|| format!("players {}", settings.players)),
        ];
        let set = |(name, value): (String, String)| {
            format!("set {name} {}", text::quoted(value.as_bytes()))
        };
        let lines = lines
            .into_iter()
            .flatten()
            .chain(cvars.into_iter().map(set));
        let input = input.map(|path| Entry::Input(path.to_owned()));
        Self {
            set_up: start
                .into_iter()
                .chain(lines.map(Entry::Line))
                .chain(input)
                .collect(),
            typed: Vec::new(),
            walked: 0,
            allowance: Allowance::default(),
        }
    }

    /// `walked` is the tick, if the sample's walk had the controls.
    pub(super) fn add(&mut self, command: &Command, walked: Option<u64>) {
        self.walked = walked.unwrap_or(self.walked);
        self.allowance.spend(command.to_string().len(), 1);
        match &command.0 {
            _ if self.allowance.passed_limit().is_some() => {}
            Order::Help(_) | Order::Quit | Order::Save(_) | Order::SaveTest(_) => {}
            Order::Load(path) => self.typed.push(Entry::Load(path.into())),
            Order::Input(path) => self.add_input(path.into()),
            _ => self.typed.push(Entry::Line(command.to_string())),
        }
    }

    pub(super) fn add_input(&mut self, path: PathBuf) {
        self.typed.push(Entry::Input(path));
    }

    /// Writes a new file, and says so.
    pub(super) fn save(&self, path: &Path) -> Result<String> {
        let path = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("qct") => path.to_owned(),
            _ => path.with_added_extension("qct"),
        };
        let walk = (self.walked > 0).then(|| path.with_extension("input"));
        if let Some(taken) = [&path].into_iter().chain(&walk).find(|path| path.exists()) {
            return Err(Error::Usage(format!(
                "{} already exists; choose another name",
                shown(taken)
            )));
        } else if let Some(limit) = self.allowance.passed_limit() {
            return Err(Error::Usage(format!(
                "what was typed passes {limit} for a scenario"
            )));
        } else if self.typed.is_empty() {
            return Err(Error::Usage("there is nothing to save yet".into()));
        }
        let mut file = OutputFile::create(&path)?;
        if let Some(walk) = &walk {
            let was_played = |line: &&str| {
                let tick = line
                    .split(' ')
                    .next()
                    .and_then(|tick| tick.parse::<u64>().ok());
                tick.is_some_and(|tick| tick <= self.walked)
            };
            let cues = qcvm_sample::WALK.split_inclusive('\n').filter(was_played);
            OutputFile::write_whole(walk, cues.collect::<String>().as_bytes())?;
        }
        let folder = path.parent().unwrap_or(Path::new(""));
        let quoted = |file: &Path| text::quoted(path_from(folder, file).as_bytes());
        let spell = |entry: &Entry| match entry {
            Entry::Line(line) => format!("{line}\n"),
            Entry::Input(input) => format!("input {}\n", quoted(input)),
            Entry::Load(save) => format!("load {}\n", quoted(save)),
        };
        let walk = walk.map(Entry::Input);
        let mut text: String = self.set_up.iter().chain(&walk).map(spell).collect();
        text += &format!(
            "\ntest {}\n",
            shown(path.file_stem().unwrap_or_default().as_ref())
        );
        text.extend(
            self.typed
                .iter()
                .map(|entry| format!("    {}", spell(entry))),
        );
        file.append(text.trim_start().as_bytes())?;
        file.finish()?;
        Ok(format!(
            "Wrote {0}; run it with `qcvm test {0}`.",
            shown(&path)
        ))
    }
}
