//! What was typed at a prompt, to be written out as a scenario.

use std::path::{Path, PathBuf};

use qcvm_world::{Settings, text};

use super::scenario::SizeBudget;
use crate::debugger::Session;
use crate::disk::shown;
use crate::disk::{OutputFile, folder_of, path_from};
use crate::error::{Error, Result};
use crate::language::ReplCommand;
use crate::language::command::Action;
use crate::run::{Setup, changed_cvars};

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
    size_budget: SizeBudget,
}

impl Transcript {
    pub(super) fn new(session: &Session, setup: &Setup) -> Self {
        let (settings, usual) = (session.world().settings(), Settings::default());
        let start = match session.first_save() {
            Some(file) => Some(Entry::Load(file.to_owned())),
            None => session
                .first_map()
                .map(|map| Entry::Line(format!("map {}", text::quoted(map.as_bytes())))),
        };
        // An input's header would fill in whatever no later line says.
        let input = setup.description().input.clone().map(Entry::Input);
        let players =
            (settings.players != usual.players).then(|| format!("players {}", settings.players));
        let slots = (settings.slots != usual.slots).then(|| format!("slots {}", settings.slots));
        let lines = [
            (input.is_some() || settings.seed != usual.seed)
                .then(|| format!("seed {}", settings.seed)),
            (input.is_some() || settings.rate != usual.rate)
                .then(|| format!("rate {}", settings.rate)),
        ];
        let cvars = changed_cvars(session.world()).unwrap_or_default();
        let set = |(name, value)| format!("set {name} {}", text::quoted(value));
        let lines = (lines.into_iter().flatten()).chain(cvars.into_iter().map(set));
        Self {
            set_up: (start
                .into_iter()
                .chain(players.into_iter().chain(slots).map(Entry::Line)))
            .chain(input)
            .chain(lines.map(Entry::Line))
            .collect(),
            typed: Vec::new(),
            walked: 0,
            size_budget: SizeBudget::default(),
        }
    }

    /// `walked` is the tick, if the sample's walk had the controls.
    pub(super) fn add(&mut self, command: &ReplCommand, walked: Option<u64>) {
        self.walked = walked.unwrap_or(self.walked);
        self.size_budget.spend(command.to_string().len(), 1);
        match &command.0 {
            _ if self.size_budget.passed_limit().is_some() => {}
            Action::Help(_) | Action::Quit | Action::Save(_) | Action::SaveTest(_) => {}
            Action::Load(path) => self.typed.push(Entry::Load(path.into())),
            Action::Input(path) => self.add_input(path.into()),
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
        } else if let Some(limit) = self.size_budget.passed_limit() {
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
            let lines = qcvm_sample::WALK.split_inclusive('\n').filter(was_played);
            OutputFile::write_whole(walk, lines.collect::<String>().as_bytes())?;
        }
        let folder = &folder_of(&path);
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
