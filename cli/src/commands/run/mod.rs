//! `qcvm run`

mod audience;
mod summary;

use std::path::PathBuf;
use std::time::{Duration, Instant};

use clap::Args;
use qcvm_harness::playtest::Bot;
use qcvm_harness::{Error, OutputFile, Script};
use qcvm_world::{Protocol, World};

use super::debugging::profile::ProfileOptions;
use crate::failure::{Failure, Outcome};
use crate::options::{self, GameOptions};
use crate::outputs::create;
use audience::Audience;

/// Plays a level with no renderer, and shows what happened
#[derive(Args)]
#[command(after_help = "Examples:\n  qcvm run\n  qcvm run id1/progs.dat --map e1m1 --ticks 1000")]
pub struct Arguments {
    /// A progs.dat, or a game folder that has one [default: the sample game]
    game: Option<PathBuf>,
    /// How many ticks to play; 0 only spawns [default: up to the last input, or 10 seconds]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    /// Has the play-testing bot play, as `--seed` decides
    #[arg(long, conflicts_with = "input")]
    bot: bool,
    /// Writes what the bot did, as a file for `--input`
    #[arg(long, value_name = "FILE", requires = "bot")]
    record: Option<PathBuf>,
    /// Writes every event and every change, tick by tick
    #[arg(long, value_name = "FILE")]
    trace: Option<PathBuf>,
    /// Writes a web page that plays the run on the level, seen from above
    #[arg(long, value_name = "FILE.html")]
    report: Option<PathBuf>,
    /// Writes a saved game at the end, which any Quake engine can load
    #[arg(long, value_name = "FILE")]
    save: Option<PathBuf>,
    /// Records the first player's view as a demo, which any Quake engine can play
    #[arg(long, value_name = "FILE")]
    demo: Option<PathBuf>,
    /// The demo's protocol: 15, 666 or 999 [default: 666]
    #[arg(long, value_name = "N", requires = "demo", value_parser = parse_protocol)]
    protocol: Option<Protocol>,
    /// A folder for the files that the game writes, which otherwise stay in memory
    #[arg(long = "write-dir", value_name = "DIR")]
    write_directory: Option<PathBuf>,
    /// Prints the summary as one JSON object; the game's text goes to standard error
    #[arg(long)]
    json: bool,
    /// Prints no game text, warnings, progress or plain summary
    #[arg(long, short)]
    quiet: bool,
    #[command(flatten)]
    profile: ProfileOptions,
    #[command(flatten)]
    options: GameOptions,
}

impl Arguments {
    fn writes_files(&self) -> bool {
        let paths = [
            &self.record,
            &self.trace,
            &self.report,
            &self.save,
            &self.demo,
            &self.write_directory,
        ];
        paths.iter().any(|path| path.is_some()) || self.profile.is_wanted()
    }
}

/// Who has the players' controls.
enum Controls {
    Script(Script),
    /// With the file that keeps its input.
    Bot(Box<Bot>, Option<OutputFile>),
}

pub fn execute(arguments: &Arguments) -> Outcome {
    let options = &arguments.options;
    let setup = options::load(&options.sources(arguments.game.clone()))?;
    let mut world = options.world(&setup)?;
    let mut controls = if arguments.bot {
        let bot = Bot::new(world.settings().seed.into());
        Controls::Bot(Box::new(bot), create(arguments.record.as_deref())?)
    } else {
        Controls::Script(
            options
                .script()?
                .unwrap_or_else(|| setup.default_script(world.settings())),
        )
    };
    let ticks = options.run_length(arguments.ticks, controls.last_tick())?;
    let save_file = create(arguments.save.as_deref())?;
    if save_file.is_some() {
        world.check_can_save()?;
    }
    let demo_file = create(arguments.demo.as_deref())?;
    if demo_file.is_some() {
        world.record_demo(arguments.protocol.unwrap_or_default())?;
    }
    let mut audience = Audience::new(arguments, &mut world, ticks)?;

    arguments.profile.begin(&mut world)?;
    let played = play(&mut world, &setup.map, &mut controls, ticks, &mut audience);
    let is_worth_keeping = match &played {
        // What was cut short by the disk, the screen or a limit must not replace a whole file.
        Err(Failure::Output(_) | Failure::Harness(Error::Write { .. } | Error::Usage(_))) => false,
        // The trace of a game that failed is just what its author wants to see.
        Err(failure) => failure.is_game_failure() || world.current_tick() > 0,
        Ok(_) => true,
    };
    let mut printed = Ok(());
    if is_worth_keeping {
        printed = audience.finish(&world, &setup.map, played.as_ref().err())?;
        if let Controls::Bot(_, Some(file)) = controls {
            file.finish()?;
        }
        if let Some((mut file, demo)) = demo_file.zip(world.finish_demo()) {
            file.append(&demo)?;
            file.finish()?;
        }
        let shows_table = !arguments.json && !arguments.quiet;
        printed = printed.and(arguments.profile.finish(&mut world, shows_table)?);
    }
    if arguments.json && (is_worth_keeping || world.current_tick() > 0) {
        printed = printed.and(summary::print_json(&world, played.as_ref().err()));
    }
    let elapsed = played?;
    if let Some(folder) = &arguments.write_directory {
        qcvm_harness::write_game_files(&world, folder)?;
    }
    if let Some(mut file) = save_file {
        file.append(&world.save()?)?;
        file.finish()?;
    }
    if !arguments.json && !arguments.quiet {
        summary::print(&world, elapsed)?;
    }
    Ok(printed?)
}

fn parse_protocol(text: &str) -> Result<Protocol, &'static str> {
    let protocol = text.parse().ok().and_then(Protocol::from_number);
    protocol.ok_or("the protocols are 15, 666 and 999")
}

/// Returns how long the ticks took.
fn play(
    world: &mut World,
    map: &str,
    controls: &mut Controls,
    ticks: u64,
    audience: &mut Audience,
) -> Outcome<Duration> {
    let started = world.start(map);
    audience.follow(world)?;
    started?;
    let clock = Instant::now();
    let mut due = 0;
    while world.current_tick() < ticks && !world.has_ended() {
        if world.current_tick() + 1 >= due {
            due = controls.feed(world)?;
        }
        let played = world.tick();
        audience.follow(world)?;
        played?;
    }
    Ok(clock.elapsed())
}

impl Controls {
    fn last_tick(&self) -> Option<u64> {
        match self {
            Self::Script(script) => script.last_tick(),
            Self::Bot(..) => None,
        }
    }

    /// Gives the commands for the next tick, and says which later tick is the first to have more.
    fn feed(&mut self, world: &mut World) -> Outcome<u64> {
        let tick = world.current_tick() + 1;
        match self {
            Self::Script(script) => {
                script.feed(world)?;
                Ok(script.next_tick_after(tick).unwrap_or(u64::MAX))
            }
            Self::Bot(bot, record) => {
                for &(player, command) in bot.commands(world) {
                    world.command(player, command)?;
                    if let Some(file) = record {
                        file.append(Script::line(tick, player, command).as_bytes())?;
                    }
                }
                Ok(tick + 1)
            }
        }
    }
}
