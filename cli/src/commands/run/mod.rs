//! `qcvm run`

use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use clap::Args;
use qcvm_harness::playtest::Bot;
use qcvm_harness::report::{Recording, Report};
use qcvm_harness::{OutputFile, Script, Summary, Tracer};
use qcvm_world::{Protocol, Settings, World, text};
use serde_json::json;

use super::debugging::profile::ProfileOptions;
use crate::failure::{Failure, Outcome};
use crate::narrator::Narrator;
use crate::options::{self, GameOptions};
use crate::progress::Progress;

/// Looking at the clock costs a fair part of a tick.
const TICKS_BETWEEN_PROGRESS: u64 = 256;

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

/// Who has the players' controls.
enum Controls {
    Script(Script),
    /// With the file that keeps its input.
    Bot(Box<Bot>, Option<OutputFile>),
}

/// Everything that follows a run as it goes.
struct Audience {
    narration: Option<(Narrator, Box<dyn Write>)>,
    trace: Option<(Tracer, OutputFile)>,
    report: Option<(Recording, OutputFile)>,
    progress: Progress,
    /// Kept between ticks for its room.
    trace_text: String,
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
    let idle_ticks = options.idle_ticks();
    let ticks = arguments
        .ticks
        .or(controls.last_tick())
        .unwrap_or(idle_ticks);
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
    // The trace of a game that failed is just what its author wants to see.
    if played.as_ref().err().is_none_or(Failure::is_game_failure) || world.current_tick() > 0 {
        audience.finish(&world, &setup.map, played.as_ref().err())?;
        if let Controls::Bot(_, Some(file)) = controls {
            file.finish()?;
        }
        if let Some((mut file, demo)) = demo_file.zip(world.finish_demo()) {
            file.append(&demo)?;
            file.finish()?;
        }
        arguments
            .profile
            .finish(&mut world, !arguments.json && !arguments.quiet)?;
        if arguments.json {
            print_json(&world, played.as_ref().err())?;
        }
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
        print_summary(&world, elapsed)?;
    }
    Ok(())
}

fn parse_protocol(text: &str) -> Result<Protocol, &'static str> {
    let protocol = text.parse().ok().and_then(Protocol::from_number);
    protocol.ok_or("the protocols are 15, 666 and 999")
}

/// Files are started before the run, so that one that cannot be written wastes no time.
fn create(path: Option<&Path>) -> Outcome<Option<OutputFile>> {
    Ok(path.map(OutputFile::create).transpose()?)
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
    while world.current_tick() < ticks && !world.has_ended() {
        controls.feed(world)?;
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

    fn feed(&mut self, world: &mut World) -> Outcome {
        match self {
            Self::Script(script) => script.feed(world)?,
            Self::Bot(bot, record) => {
                let tick = world.current_tick() + 1;
                for &(player, command) in bot.commands(world) {
                    world.command(player, command)?;
                    if let Some(file) = record {
                        file.append(Script::line(tick, player, command).as_bytes())?;
                    }
                }
            }
        }
        Ok(())
    }
}

impl Audience {
    fn new(arguments: &Arguments, world: &mut World, ticks: u64) -> Outcome<Self> {
        let output: Box<dyn Write> = if arguments.json {
            Box::new(io::stderr())
        } else {
            Box::new(io::stdout())
        };
        let trace_file = create(arguments.trace.as_deref())?;
        let report_file = create(arguments.report.as_deref())?;
        world.keep_events(!arguments.quiet || trace_file.is_some() || report_file.is_some());
        Ok(Self {
            narration: (!arguments.quiet).then(|| (Narrator::default(), output)),
            trace: trace_file.map(|file| (Tracer::new(world.game().program()), file)),
            report: report_file.map(|file| (Recording::of(world), file)),
            progress: Progress::new(ticks, "ticks", !arguments.quiet),
            trace_text: String::new(),
        })
    }

    fn follow(&mut self, world: &mut World) -> Outcome {
        let events = world.take_events();
        if let Some((tracer, file)) = &mut self.trace {
            self.trace_text.clear();
            tracer.record(world, &events, &mut self.trace_text);
            file.append(self.trace_text.as_bytes())?;
        }
        if let Some((recording, _)) = &mut self.report {
            recording.record(world, &events);
        }
        if let Some((narrator, output)) = &mut self.narration {
            if events.iter().any(Narrator::cares_about) {
                self.progress.aside(|| {
                    events
                        .iter()
                        .try_for_each(|event| narrator.tell(world, event, output))
                })?;
            }
            if world.current_tick().is_multiple_of(TICKS_BETWEEN_PROGRESS) {
                self.progress.show(world.current_tick());
            }
        }
        Ok(())
    }

    fn finish(self, world: &World, map: &str, failure: Option<&Failure>) -> Outcome {
        drop(self.progress);
        if let Some((_, file)) = self.trace {
            file.finish()?;
        }
        if let Some((mut recording, mut file)) = self.report {
            match failure {
                Some(Failure::Harness(qcvm_harness::Error::World(error))) => {
                    recording.fail(world, error)
                }
                _ => recording.catch_up(world),
            }
            let mut report = Report::new(&text::name(map.as_bytes()));
            let Settings { seed, rate, .. } = world.settings();
            report.add(&format!("seed {seed}, {rate} ticks a second"), recording);
            file.append(report.html().as_bytes())?;
            file.finish()?;
        }
        if let Some((mut narrator, mut output)) = self.narration {
            narrator.finish(world, &mut output)?;
        }
        Ok(())
    }
}

fn print_json(world: &World, failure: Option<&Failure>) -> io::Result<()> {
    let summary = Summary::of(world);
    let object = json!({
        "map": summary.map,
        "ticks": summary.ticks,
        "time": summary.time,
        "entities": summary.entities,
        "killed_monsters": summary.killed_monsters,
        "total_monsters": summary.total_monsters,
        "found_secrets": summary.found_secrets,
        "total_secrets": summary.total_secrets,
        "warnings": summary.warnings,
        "rng": summary.random_state,
        "error": failure.map(Failure::to_string),
    });
    writeln!(io::stdout(), "{object}")
}

fn print_summary(world: &World, elapsed: Duration) -> io::Result<()> {
    let summary = Summary::of(world);
    let played = summary.ticks as f64 / world.settings().rate;
    let mut output = io::stdout().lock();
    writeln!(output)?;
    if world.has_ended() {
        writeln!(output, "The game ended the run.")?;
    }
    writeln!(output, "map        {}", text::name(summary.map.as_bytes()))?;
    writeln!(
        output,
        "game time  {played:.2} s in {} ticks",
        summary.ticks
    )?;
    writeln!(output, "entities   {}", summary.entities)?;
    writeln!(
        output,
        "kills      {} of {}",
        summary.killed_monsters, summary.total_monsters
    )?;
    writeln!(
        output,
        "secrets    {} of {}",
        summary.found_secrets, summary.total_secrets
    )?;
    writeln!(output, "warnings   {}", summary.warnings)?;
    if summary.ticks > 0 {
        let seconds = elapsed.as_secs_f64().max(1e-9);
        let microseconds = seconds * 1e6 / summary.ticks as f64;
        writeln!(
            output,
            "speed      {microseconds:.1} us a tick, {:.0} times real time",
            played / seconds
        )?;
    }
    Ok(())
}
