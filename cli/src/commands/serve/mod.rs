//! `qcvm serve`

mod files;
mod game;
mod keyboard;

use std::net::IpAddr;
use std::path::PathBuf;

use clap::Args;
use merge::Merge;
use qcvm_harness::disk::OutputPath;
use qcvm_harness::live::{Server, ServerSettings};
use qcvm_harness::run::keep_higher;
use qcvm_harness::world::number::read_float;
use qcvm_harness::{Description, Result, Session, Setup};
use serde::Deserialize;

use crate::failure::Outcome;
use crate::flags::{Context, GAME_HELP, GameFlags, SourceFlags, protocol_numbered};
use files::GameFiles;
use game::Game;

/// As many as QuakeSpasm's dedicated server has.
const SLOTS_WHEN_SHARED: usize = 8;

/// Lets real Quake clients play a game, with the debugger attached and all of it recorded
///
/// It starts with no players, and has one slot, or eight in coop and deathmatch. The commands of
/// `qcvm repl` can be typed while it plays, such as `rewind 10s`, `reload` and `save-test FILE`.
#[derive(Args)]
#[command(
    after_help = "Examples:\n  qcvm serve id1 --map e1m1 --record live.input\n  qcvm serve mymod/src/progs.src --coop"
)]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// How many ticks to play [default: until you leave]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// The address to listen on, such as 0.0.0.0 to let other machines join [default: 127.0.0.1]
    #[arg(long, value_name = "ADDRESS")]
    listen: Option<IpAddr>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    source: SourceFlags,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// The UDP port, or 0 for any that is free [default: 26000]
    #[arg(long, value_name = "N")]
    port: Option<u16>,
    /// 15, which every client speaks, 666 or 999 [default: 666, or 999 for a level that goes beyond 4,096 units]
    #[arg(long, value_name = "N")]
    protocol: Option<u16>,
    /// Writes what the players did, and how the game began, as a file for `--input`
    #[arg(long, value_name = "FILE")]
    record: Option<OutputPath>,
    /// Writes every event and every change, tick by tick
    #[arg(long, value_name = "FILE")]
    trace: Option<OutputPath>,
}

impl Options {
    pub fn of(port: Option<u16>, protocol: Option<u16>) -> Self {
        Self {
            port,
            protocol,
            ..Self::default()
        }
    }

    /// These are always for loopback, since options may come from a stranger's file.
    pub fn settings(&self) -> Result<ServerSettings> {
        let mut settings = ServerSettings {
            protocol: protocol_numbered(self.protocol)?,
            ..ServerSettings::default()
        };
        (settings.address).set_port(self.port.unwrap_or(settings.address.port()));
        Ok(settings)
    }
}

/// The layers below what was typed, with the project's scripted players made into empty slots.
pub fn defaults(typed: &Description, context: &Context) -> Result<Description> {
    let mut defaults = context.defaults()?;
    let merged = typed.clone().over(defaults.clone());
    // An input file has players of its own, and so has a saved game.
    if merged.input.is_none() && merged.load.is_none() {
        let cvars = merged.cvars();
        let is_on = |name| {
            cvars
                .get(name)
                .is_some_and(|it| read_float(it.as_bytes()) != 0.0)
        };
        let shared = (is_on("coop") || is_on("deathmatch")).then_some(SLOTS_WHEN_SHARED);
        defaults.slots = defaults.slots.or(shared.max(defaults.players));
        defaults.players = Some(0);
    }
    Ok(defaults)
}

/// A session that is about to spawn its level, and the server of its clients.
pub fn start(setup: &Setup, settings: ServerSettings) -> Result<(Session, Server)> {
    let mut session = Session::new(setup)?;
    if !setup.names_level() {
        session.start(setup.map())?;
    }
    let server = Server::start(&mut session, settings)?;
    Ok((session, server))
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let typed = Description {
        source: arguments.source.source,
        ..arguments.game.describe(arguments.progs)
    };
    let options = context.options(arguments.options)?;
    let mut settings = ServerSettings {
        last_tick: arguments.ticks,
        ..options.settings()?
    };
    (settings.address).set_ip(arguments.listen.unwrap_or(settings.address.ip()));
    let defaults = defaults(&typed, context)?;
    let setup = context.load_over(typed, defaults)?;
    let files = GameFiles::open(options, &setup)?;
    let (session, server) = start(&setup, settings)?;
    Context::announce(&setup, true)?;
    Game::new(&setup, session, server, files, arguments.ticks).play()
}
