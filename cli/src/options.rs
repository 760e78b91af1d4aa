//! The options that say which game to play and how, which every command that plays one shares.

use std::path::{Path, PathBuf};

use clap::Args;
use qcvm_builtins::Engine;
use qcvm_harness::{Error, Script, Session, Setup, Sources, read_within};
use qcvm_world::{Event, Settings, World, text};

use crate::failure::{Outcome, complain};

const MOST_CONFIG_MEBIBYTES: usize = 16;
/// The longest run that an input file alone can ask for: 38 hours at the usual rate.
const MOST_IMPLIED_TICKS: u64 = 10_000_000;

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Game options")]
pub struct GameOptions {
    /// The map to play: a name such as e1m1, or the path of a .bsp [default: start]
    #[arg(long, value_name = "MAP")]
    pub map: Option<String>,
    /// A saved game to go on from, in place of a new one
    #[arg(long = "load", value_name = "FILE")]
    pub save_file: Option<PathBuf>,
    /// The folder that holds id1 [default: look beside the progs, then in the id1 next to that]
    #[arg(long = "basedir", value_name = "DIR")]
    pub base_directory: Option<PathBuf>,
    /// A game folder to put on top of id1; repeat it to stack several
    #[arg(long = "game", value_name = "DIR")]
    pub game_directories: Vec<PathBuf>,
    /// Entity text to use in place of the map's own
    #[arg(long = "ent", value_name = "FILE")]
    pub entity_file: Option<PathBuf>,
    /// Classnames to substitute in every level: lines of OLD NEW
    #[arg(long = "replace", value_name = "FILE")]
    pub replacement_file: Option<PathBuf>,
    /// A config file to run before the level spawns, on disk or in the game; repeat it for more
    #[arg(long = "exec", value_name = "FILE")]
    pub config_files: Vec<PathBuf>,
    /// What the players do: lines of TICK PLAYER COMMAND ARGUMENTS
    #[arg(long, value_name = "FILE")]
    pub input: Option<PathBuf>,
    /// Ticks in a second of game time [default: 72]
    #[arg(long, value_name = "HZ")]
    pub rate: Option<f64>,
    /// The first state of the random number generator [default: 0]
    #[arg(long, value_name = "S")]
    pub seed: Option<u32>,
    /// How many scripted players join, from 0 to 16 [default: 1]
    #[arg(long, value_name = "N")]
    pub players: Option<usize>,
    /// Sets a cvar before the level spawns; repeat it for more
    #[arg(long = "set", value_name = "CVAR=VALUE", value_parser = parse_assignment)]
    pub cvars: Vec<(String, String)>,
    /// Short for --set skill=N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=3))]
    pub skill: Option<u8>,
    /// Short for --set coop=1
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    pub coop: Option<u8>,
    /// Short for --set deathmatch=1, or the mode given
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    pub deathmatch: Option<u8>,
    #[command(flatten)]
    pub engine: EngineOptions,
}

#[derive(Args, Clone, Debug, Default)]
pub struct EngineOptions {
    /// Whose builtins and limits: quakespasm, id or extended [default: quakespasm, or extended for
    /// a program with extended opcodes]
    #[arg(long = "engine", value_name = "ENGINE")]
    pub engine: Option<Engine>,
    /// An extension that the extended engine should deny having; repeat it for more
    #[arg(long = "without", value_name = "EXTENSION")]
    pub hidden_extensions: Vec<String>,
    /// Makes a builtin number mean the builtin with that name, or `noop`; repeat it for more
    #[arg(long = "builtin", value_name = "NUMBER=NAME")]
    pub rebindings: Vec<String>,
    /// Statements that one call from the engine may run, or 0 for no limit [default: 16777216]
    #[arg(long, value_name = "N")]
    pub max_statements: Option<u64>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct SourceOption {
    /// A folder of .qc files; repeat it for more [default: beside the progs, and in src there]
    #[arg(long = "source", value_name = "DIR")]
    pub directories: Vec<PathBuf>,
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected CVAR=VALUE, such as skill=2")?;
    Ok((name.to_owned(), value.to_owned()))
}

impl EngineOptions {
    pub fn sources(&self, game: Option<PathBuf>) -> Sources {
        let mut sources = Sources::default();
        sources.game = game;
        sources.engine = self.engine;
        sources
            .hidden_extensions
            .clone_from(&self.hidden_extensions);
        sources.rebindings.clone_from(&self.rebindings);
        sources
    }

    /// A world of the game's engine, with no level yet.
    pub fn world(&self, setup: &Setup, settings: Settings) -> Outcome<World> {
        let settings = Settings {
            max_statements: self.max_statements,
            ..settings
        };
        Ok(World::new(setup.game.clone(), settings)?)
    }
}

impl GameOptions {
    pub fn sources(&self, game: Option<PathBuf>) -> Sources {
        let mut sources = self.engine.sources(game);
        sources.map.clone_from(&self.map);
        sources.save_file.clone_from(&self.save_file);
        sources.base_directory.clone_from(&self.base_directory);
        sources.game_directories.clone_from(&self.game_directories);
        sources.replacement_file.clone_from(&self.replacement_file);
        sources.entity_file.clone_from(&self.entity_file);
        sources
    }

    pub fn settings(&self) -> Settings {
        let usual = Settings::default();
        Settings {
            rate: self.rate.unwrap_or(usual.rate),
            seed: self.seed.unwrap_or(usual.seed),
            players: self.players.unwrap_or(usual.players),
            ..usual
        }
    }

    /// Every cvar that the options set, short forms included.
    pub fn assignments(&self) -> impl Iterator<Item = (String, String)> {
        let short_forms = [
            ("skill", self.skill),
            ("coop", self.coop),
            ("deathmatch", self.deathmatch),
        ];
        let short_forms = short_forms
            .into_iter()
            .filter_map(|(name, value)| Some((name.to_owned(), value?.to_string())));
        short_forms.chain(self.cvars.iter().cloned())
    }

    /// A world with these settings and cvars, and no level yet.
    pub fn world(&self, setup: &Setup) -> Outcome<World> {
        let mut world = self.engine.world(setup, self.settings())?;
        for path in &self.config_files {
            run_config(&mut world, path)?;
        }
        for (name, value) in self.assignments() {
            if world.cvars().value(name.as_bytes()).is_none() {
                let suggestion = text::suggestion(&name, world.cvars().names());
                let name = text::name(name.as_bytes());
                complain(
                    "note",
                    format!(
                        "QuakeSpasm's server has no cvar `{name}`, so only the game can read it{suggestion}"
                    ),
                );
            }
            world.define_cvar(&name, value.as_bytes());
        }
        Ok(world)
    }

    /// A session whose level is about to spawn. A game of the user's has none without `--map`.
    pub fn session(&self, setup: &Setup) -> Outcome<Session> {
        let mut session = Session::new(setup, self.world(setup)?);
        if self.map.is_some() || setup.is_resumed || setup.is_sample {
            session.start(&setup.map)?;
        }
        match self.script()? {
            Some(script) => session.set_script(script)?,
            None => session.demonstrate(setup.default_script(&self.settings()))?,
        }
        Ok(session)
    }

    /// How long a run lasts: as long as was asked, or else up to the last input, or else 10 seconds.
    pub fn run_length(&self, asked: Option<u64>, last_input: Option<u64>) -> Outcome<u64> {
        const SECONDS_WITHOUT_INPUT: f64 = 10.0;
        match (asked, last_input) {
(None, Some(last)) if last > MOST_IMPLIED_TICKS => Err(Error::Usage(format!(
"the input goes on to tick {last}, past the limit of {MOST_IMPLIED_TICKS}; say with --ticks how many to play")).into()),
(Some(ticks), _) | (None, Some(ticks)) => Ok(ticks),
(None, None) => Ok((SECONDS_WITHOUT_INPUT * self.settings().rate).ceil() as u64),
}
    }

    /// Whether the options choose a skill, coop or deathmatch.
    pub fn sets_mode(&self) -> bool {
        self.assignments()
            .any(|(name, _)| matches!(&*name, "skill" | "coop" | "deathmatch"))
    }

    /// The input file, if one was given.
    pub fn script(&self) -> Outcome<Option<Script>> {
        let read = |path: &PathBuf| Script::read(path, self.settings().players);
        Ok(self.input.as_ref().map(read).transpose()?)
    }
}

/// Runs a file from disk, or else from the search path, and passes on what it says.
fn run_config(world: &mut World, path: &Path) -> Outcome {
    let name = path.to_string_lossy();
    let in_game = (!path.exists()).then(|| world.game().files().read(&name));
    let contents = match in_game.transpose()?.flatten() {
        Some((contents, _)) => contents,
        None => read_within(path, MOST_CONFIG_MEBIBYTES)?,
    };
    world.keep_events(qcvm_world::EventKinds::STORY);
    world.run_config(&contents)?;
    let name = text::name(name.as_bytes());
    for event in world.take_events() {
        match event {
            Event::Warning(warning) => complain("warning", format!("{name}: {warning}")),
            Event::Console(line) => complain(&name, text::readable(&line).trim_end()),
            _ => {}
        }
    }
    world.keep_events(qcvm_world::EventKinds::empty());
    Ok(())
}

/// Loads a game, and passes on any notes about it.
pub fn load(sources: &Sources) -> Outcome<Setup> {
    let setup = sources.load()?;
    setup.notes.iter().for_each(|note| complain("note", note));
    Ok(setup)
}
