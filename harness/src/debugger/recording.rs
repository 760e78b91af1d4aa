//! `input`, with the settings that the file's header asks for.

use std::path::Path;
use std::sync::Arc;

use qcvm_world::{Settings, text};

use super::session::Session;
use super::timeline::{Change, Moment};
use crate::disk::shown;
use crate::error::{Error, Result};
use crate::language::ReplCommand;
use crate::language::command::{Action, Setting};
use crate::run::{Description, Script, header, map_name};

impl Session {
    /// Notes that a command has chosen a setting or a cvar, which no header may then change.
    pub(super) fn note_choice(&mut self, name: &str) {
        if !self.chosen.contains(name) {
            Arc::make_mut(&mut self.chosen).insert(name.to_owned());
        }
    }

    /// Plays the contents of an input file from now on, in the game that it was recorded in.
    pub(crate) fn play_recording(&mut self, contents: &[u8], path: &Path) -> Result {
        let header = header::read(&text::decode(contents), path)?;
        let refusal = |problem: String| {
            let problem = text::name(problem.as_bytes());
            Error::Usage(format!("{} was recorded with {problem}", shown(path)))
        };
        if let Some(option) = self.missing_option(&header) {
            return Err(refusal(format!(
                "another --{option} than this game has; see its header"
            )));
        }
        let (settings, has_spawned) = (*self.world.settings(), self.now != Moment::default());
        let recorded = Settings {
            players: header.players.unwrap_or(settings.players),
            slots: header.slots.unwrap_or(settings.slots),
            ..settings
        };
        let script = Script::parse(contents, &shown(path), recorded.slot_count())?;
        let map = (header.map.first()).and_then(|map| Path::new(map).file_name());
        let map = map.map(|map| map_name(&map.to_string_lossy()));
        let own_map = match has_spawned {
            true => self.world.map_name(),
            false => self.first_map().unwrap_or_default(),
        };
        let map = map.filter(|map| !map.eq_ignore_ascii_case(own_map));
        let seed = header.seed.filter(|&seed| seed != settings.seed);
        let rate = header.rate.filter(|&rate| rate != settings.rate);
        let players = header.players.filter(|&count| count != settings.players);
        let slots = header.slots.filter(|&count| {
            count
                != Settings {
                    slots: settings.slots,
                    ..recorded
                }
                .slot_count()
        });
        // A recording is for trying in other engines too, so its own is only a default.
        let is_chosen = self.setup.description().engine.is_some() || self.chosen.contains("engine");
        let engine = (header.engine).filter(|&engine| engine != self.setup.engine() && !is_chosen);
        let mut cvars = header.cvars();
        cvars.retain(|name, value| {
            self.world.cvars().text(name.as_bytes()) != Some(value.as_bytes())
        });
        let differing = [
            ("map", map.clone()),
            ("engine", engine.map(|engine| engine.to_string())),
            ("seed", seed.map(|seed| seed.to_string())),
            ("rate", rate.map(|rate| rate.to_string())),
            ("players", players.map(|count| count.to_string())),
            ("slots", slots.map(|count| count.to_string())),
        ];
        let mut differing = (differing
            .iter()
            .filter_map(|(name, value)| Some((*name, value.as_ref()?))))
        .chain(cvars.iter().map(|(name, value)| (name.as_str(), value)));
        if let Some((name, value)) =
            differing.find(|(name, _)| has_spawned || self.chosen.contains(*name))
        {
            return Err(refusal(match has_spawned {
                true => format!(
                    "{name} {value}, and the level has spawned with another; put `input` before the \
                     first line that needs the level"
                ),
                false => format!(
                    "{name} {value}, and an earlier line chose another; remove that line, or put it \
                     after `input` if that is meant"
                ),
            }));
        }
        if let Some(map) = map {
            let changes = self.timeline.history.changes.get(&self.now).cloned();
            let log = self.timeline.history.log.clone();
            self.start(&map)?;
            self.timeline.branch(self.now).log = log;
            for change in changes.into_iter().flatten() {
                self.change(change, &mut ())?;
            }
        }
        let settings = [
            engine.map(Setting::Engine),
            seed.map(Setting::Seed),
            rate.map(Setting::Rate),
            players.map(Setting::Players),
            slots.map(Setting::Slots),
        ];
        (settings.into_iter().flatten()).try_for_each(|setting| self.configure(setting))?;
        for (name, value) in cvars {
            let line = format!("set {name} {}", text::quoted(value.as_bytes()));
            self.change(Change::Cvar(name.clone(), value.clone().into()), &mut ())?;
            self.log(
                &ReplCommand::new(Action::Set(name, value.into()), &line),
                None,
            );
        }
        self.play_input(script)
    }

    /// An option that a header asks for, which no command can give a game that is loaded.
    fn missing_option(&self, header: &Description) -> Option<&'static str> {
        let own = self.setup.description();
        let has_save = own.load.is_some() || self.timeline.history.save.is_some();
        let options = [
            ("load", header.load.is_some() && !has_save),
            ("ent", header.ent.is_some() && own.ent.is_none()),
            ("replace", header.replace.is_some() && own.replace.is_none()),
            (
                "without",
                header.without.iter().any(|it| !own.without.contains(it)),
            ),
            (
                "builtin",
                header.builtin.iter().any(|it| !own.builtin.contains(it)),
            ),
        ];
        (options.into_iter()).find_map(|(option, differs)| differs.then_some(option))
    }
}
