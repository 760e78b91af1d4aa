//! The flags that say which game to play and how. They fill the highest layer of a description.

use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Args};
use qcvm_harness::builtins::Engine;
use qcvm_harness::world::Protocol;
use qcvm_harness::{Description, Error};

#[derive(Args, Clone, Debug, Default)]
#[command(next_help_heading = "Game options")]
pub struct GameFlags {
    /// The map to play: a name such as e1m1, or the path of a .bsp [default: start]
    #[arg(long, value_name = "MAP", action = ArgAction::Set, num_args = 1)]
    map: Vec<String>,
    /// A saved game to go on from, in place of a new one
    #[arg(long, value_name = "FILE")]
    load: Option<PathBuf>,
    #[command(flatten)]
    search: SearchFlags,
    /// Entity text to use in place of the map's own
    #[arg(long, value_name = "FILE")]
    ent: Option<PathBuf>,
    /// Classnames to substitute in every level: lines of OLD NEW
    #[arg(long, value_name = "FILE")]
    replace: Option<PathBuf>,
    /// A config file to run before the level spawns, on disk or in the game; repeat it for more
    #[arg(long, value_name = "FILE")]
    exec: Vec<PathBuf>,
    /// What the players do: lines of TICK PLAYER COMMAND ARGUMENTS, after any header of options
    #[arg(long, value_name = "FILE")]
    input: Option<PathBuf>,
    /// Ticks in a second of game time [default: 72]
    #[arg(long, value_name = "HZ")]
    rate: Option<f64>,
    /// The first state of the random number generator [default: 0]
    #[arg(long, value_name = "S")]
    seed: Option<u32>,
    /// How many scripted players join, from 0 to 16 [default: 1]
    #[arg(long, value_name = "N")]
    players: Option<usize>,
    /// Room for this many, so that the input can have more join [default: the players]
    #[arg(long, value_name = "N")]
    slots: Option<usize>,
    /// Sets a cvar before the level spawns; repeat it for more
    #[arg(long, value_name = "CVAR=VALUE", value_parser = parse_assignment)]
    set: Vec<(String, String)>,
    /// Short for --set skill=N
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u8).range(0..=3))]
    skill: Option<u8>,
    /// Short for --set coop=1
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    coop: Option<u8>,
    /// Short for --set deathmatch=1, or the mode given
    #[arg(long, value_name = "N", num_args = 0..=1, default_missing_value = "1")]
    deathmatch: Option<u8>,
    #[command(flatten)]
    engine: EngineFlags,
}

#[derive(Args, Clone, Debug, Default)]
pub struct SearchFlags {
    /// The folder that holds id1 [default: the folder above the game's]
    #[arg(long, value_name = "DIR")]
    basedir: Option<PathBuf>,
    /// A game folder to put on top of id1; repeat it to stack several
    #[arg(long, value_name = "DIR")]
    game: Vec<PathBuf>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct EngineFlags {
    /// Whose builtins and limits: quakespasm, ironwail, id or extended [default: quakespasm, or extended for
    /// a program with extended opcodes]
    #[arg(long, value_name = "ENGINE")]
    engine: Option<Engine>,
    /// An extension that the extended engine should deny having; repeat it for more
    #[arg(long, value_name = "EXTENSION")]
    without: Vec<String>,
    /// Makes a builtin number mean the builtin with that name, or `noop`; repeat it for more
    #[arg(long, value_name = "NUMBER=NAME")]
    builtin: Vec<String>,
    /// Statements that one call from the engine may run, or 0 for no limit [default: 16777216]
    #[arg(long, value_name = "N")]
    max_statements: Option<u64>,
}

#[derive(Args, Clone, Debug, Default)]
pub struct SourceFlags {
    /// A folder of .qc files; repeat it for more [default: beside the progs, and in src, qc or the like there]
    #[arg(long, value_name = "DIR")]
    pub source: Vec<PathBuf>,
}

fn parse_assignment(text: &str) -> Result<(String, String), String> {
    let (name, value) = text
        .split_once('=')
        .filter(|(name, _)| !name.is_empty())
        .ok_or("expected CVAR=VALUE, such as skill=2")?;
    Ok((name.to_owned(), value.to_owned()))
}

/// The protocol that `--protocol` names, if it was given.
pub fn protocol_numbered(number: Option<u16>) -> Result<Option<Protocol>, Error> {
    let unknown = || Error::Usage("the protocols are 15, 666 and 999".into());
    let known = |number: u16| Protocol::from_number(number.into()).ok_or_else(unknown);
    number.map(known).transpose()
}

/// The engines in the order given, each once.
pub fn distinct(engines: &[Engine]) -> Vec<Engine> {
    let mut seen = std::collections::BTreeSet::new();
    (engines
        .iter()
        .copied()
        .filter(|&engine| seen.insert(engine)))
    .collect()
}

/// Turns `--map` into a list.
pub fn several_maps(map: Arg) -> Arg {
    let help = "The maps: names such as e1m1, or paths of .bsp files [default: start]";
    map.action(ArgAction::Append).num_args(1..).help(help)
}

/// Takes the game from the front of a command's words, unless the first is a function's name.
pub fn split_game(words: &mut Vec<String>) -> Option<PathBuf> {
    let first = Path::new(words.first()?);
    let is_name = (words[0].chars()).all(|letter| letter.is_ascii_alphanumeric() || letter == '_');
    let has_program = || {
        let description = Description {
            progs: Some(first.to_owned()),
            ..Description::default()
        };
        (description.search_path()).is_ok_and(|files| files.contains(b"progs.dat"))
    };
    let is_game =
        !is_name && !words[0].contains("::") || first.is_file() || first.is_dir() && has_program();
    is_game.then(|| words.remove(0).into())
}

impl SearchFlags {
    pub fn describe(self) -> Description {
        Description {
            basedir: self.basedir,
            game: self.game,
            ..Description::default()
        }
    }
}

impl EngineFlags {
    pub fn describe(self, progs: Option<PathBuf>) -> Description {
        Description {
            progs,
            engine: self.engine,
            without: self.without,
            builtin: self.builtin,
            max_statements: self.max_statements,
            ..Description::default()
        }
    }
}

impl GameFlags {
    pub fn describe(self, progs: Option<PathBuf>) -> Description {
        Description {
            map: self.map,
            load: self.load,
            basedir: self.search.basedir,
            game: self.search.game,
            ent: self.ent,
            replace: self.replace,
            exec: self.exec,
            input: self.input,
            rate: self.rate,
            seed: self.seed,
            players: self.players,
            slots: self.slots,
            set: self.set.into_iter().collect(),
            skill: self.skill,
            coop: self.coop,
            deathmatch: self.deathmatch,
            ..self.engine.describe(progs)
        }
    }
}
