//! What was typed at a prompt, to be written out as a scenario.

use std::path::{Path, PathBuf};

use qcvm_world::{Settings, text};

use super::scenario::SizeBudget;
use super::stretch;
use crate::debugger::Session;
use crate::disk::shown;
use crate::disk::{OutputFile, command_line, folder_of, path_from};
use crate::error::{Error, Result};
use crate::language::ReplCommand;
use crate::language::command::{Action, Duration};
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
    /// After a `rewind` or a `reload`, typing the same again would not give the same game.
    pub(super) is_outdated: bool,
}

/// The line of a scenario that names a file, whose path starts at the scenario's folder.
pub(super) fn file_line(command: &str, file: &Path, scenario: &Path) -> String {
    let path = path_from(&folder_of(scenario), file);
    format!("{command} {}", text::quoted(path.as_bytes()))
}

pub(super) fn test_heading(scenario: &Path) -> String {
    format!(
        "test {}",
        shown(scenario.file_stem().unwrap_or_default().as_ref())
    )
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
            is_outdated: false,
        }
    }

    /// `walked` is the tick, if the sample's walk had the controls.
    pub(super) fn add(&mut self, command: &ReplCommand, walked: Option<u64>) {
        self.walked = walked.unwrap_or(self.walked);
        self.size_budget.spend(command.to_string().len(), 1);
        match &command.0 {
            Action::Rewind(_) | Action::Reload => self.is_outdated = true,
            _ if self.size_budget.passed_limit().is_some() => {}
            Action::Help(_)
            | Action::Quit
            | Action::Save(_)
            | Action::SaveTest(..)
            | Action::SaveInput(_) => {}
            Action::Load(path) => self.typed.push(Entry::Load(path.into())),
            Action::Input(path) => self.add_input(path.into()),
            _ => self.typed.push(Entry::Line(command.to_string())),
        }
    }

    pub(super) fn add_input(&mut self, path: PathBuf) {
        self.typed.push(Entry::Input(path));
    }

    /// Writes a new file, and says so. It has what was typed, unless that does not tell the game.
    pub(super) fn save(
        &self,
        session: &Session,
        path: &Path,
        length: Option<Duration>,
    ) -> Result<Vec<String>> {
        let path = match path.extension() {
            Some(extension) if extension.eq_ignore_ascii_case("qct") => path.to_owned(),
            _ => path.with_added_extension("qct"),
        };
        let is_from_history = self.is_outdated || length.is_some() || session.has_live_input();
        let input = path.with_extension("input");
        let walk = (self.walked > 0 || is_from_history).then(|| input.clone());
        if let Some(taken) = [&path].into_iter().chain(&walk).find(|path| path.exists()) {
            return Err(Error::Usage(format!(
                "{} already exists; choose another name",
                shown(taken)
            )));
        } else if is_from_history {
            return stretch::save(session, [&path, &input], length);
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
        let spell = |entry: &Entry| match entry {
            Entry::Line(line) => format!("{line}\n"),
            Entry::Input(input) => file_line("input", input, &path) + "\n",
            Entry::Load(save) => file_line("load", save, &path) + "\n",
        };
        let walk = walk.map(Entry::Input);
        let mut text: String = self.set_up.iter().chain(&walk).map(spell).collect();
        text += &format!("\n{}\n", test_heading(&path));
        text.extend(
            self.typed
                .iter()
                .map(|entry| format!("    {}", spell(entry))),
        );
        file.append(text.trim_start().as_bytes())?;
        file.finish()?;
        Ok(vec![format!(
            "Wrote {}; run it with `{}`.",
            shown(&path),
            command_line(&["test", &shown(&path)])
        )])
    }
}
