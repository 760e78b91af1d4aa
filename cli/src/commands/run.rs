//! `qcvm run`

use std::path::PathBuf;

use clap::Args;
use merge::Merge;
use qcvm_harness::disk::{OutputFile, OutputPath, Outputs};
use qcvm_harness::playtest::Bot;
use qcvm_harness::report::{Recording, Report};
use qcvm_harness::run::{Input, InputFile, TraceFile, keep_higher};
use qcvm_harness::symbols::CallProfile;
use qcvm_harness::world::{EventKinds, Protocol, Settings, World, text};
use qcvm_harness::{Audience, Description, Error, Runner, Script, Setup};
use serde::Deserialize;

use crate::failure::{Outcome, complain};
use crate::flags::{Context, GAME_HELP, GameFlags, protocol_numbered};
use crate::render::story::Story;
use crate::render::{call_profile, run};

/// Plays a level with no renderer, and shows what happened
#[derive(Args)]
#[command(after_help = "Examples:\n  qcvm run\n  qcvm run id1/progs.dat --map e1m1 --ticks 1000")]
pub struct Arguments {
    #[arg(value_name = "GAME", help = GAME_HELP)]
    progs: Option<PathBuf>,
    /// How many ticks to play; 0 only spawns [default: up to the last input, or 10 seconds]
    #[arg(long, value_name = "N")]
    ticks: Option<u64>,
    #[command(flatten)]
    options: Options,
    #[command(flatten)]
    game: GameFlags,
}

#[derive(Args, Default, Deserialize, Merge)]
#[merge(strategy = keep_higher)]
#[serde(default, rename_all = "kebab-case")]
pub struct Options {
    /// Has the play-testing bot play, as `--seed` decides
    #[arg(long, conflicts_with = "input")]
    bot: bool,
    /// Writes what the players did, and how the run began, as a file for `--input`
    #[arg(long, value_name = "FILE")]
    record: Option<OutputPath>,
    /// Writes every event and every change, tick by tick
    #[arg(long, value_name = "FILE")]
    trace: Option<OutputPath>,
    /// Writes a web page that plays the run on the level, seen from above
    #[arg(long, value_name = "FILE.html")]
    report: Option<OutputPath>,
    /// Writes a saved game at the end, which any Quake engine can load
    #[arg(long, value_name = "FILE")]
    save: Option<OutputPath>,
    /// Records the first player's view as a demo, which any Quake engine can play
    #[arg(long, value_name = "FILE")]
    demo: Option<OutputPath>,
    /// The demo's protocol: 15, 666 or 999 [default: 666, or 999 for a game that goes beyond 4,096 units]
    #[arg(long, value_name = "N", requires = "demo")]
    protocol: Option<u16>,
    /// A folder for the files that the game writes, which otherwise stay in memory
    #[arg(long, value_name = "DIR")]
    write_dir: Option<OutputPath>,
    /// Counts statements by function: prints a table, and writes folded stacks for flame graphs
    ///
    /// `own` is a function's statements, and `inclusive` adds all that ran under it. These are not
    /// times: a call of `traceline` is one statement.
    #[arg(long, value_name = "FILE")]
    profile: Option<OutputPath>,
    /// How many functions that table has, or 0 for all [default: 20]
    #[arg(long, value_name = "N", requires = "profile")]
    profile_rows: Option<u32>,
    /// Prints the summary as one JSON object; the game's text goes to standard error
    #[arg(long)]
    json: bool,
    /// Prints no game text, warnings, progress or plain summary
    #[arg(long, short)]
    quiet: bool,
}

/// The files of a run. They are opened before it, so that a bad path does not waste one.
struct RunFiles {
    outputs: Outputs,
    record: Option<InputFile>,
    trace: Option<TraceFile>,
    report: Option<(Recording, OutputFile)>,
    save: Option<OutputFile>,
    demo: Option<OutputFile>,
    profile: Option<OutputFile>,
}

/// Learns whether a run went beyond the places that the usual protocol can hold.
#[derive(Default)]
struct Reach {
    is_far: bool,
}

impl Audience for Reach {
    fn needs(&self) -> EventKinds {
        EventKinds::empty()
    }

    fn tick_ended(&mut self, world: &World) {
        self.is_far |= world.needs_long_coordinates();
    }
}

/// Plays the run again, in the protocol that holds every place.
fn long_demo(setup: &Setup, ticks: u64, input: &mut dyn Input) -> Outcome<Option<Vec<u8>>> {
    let mut world = setup.world();
    world.record_demo(Protocol::Rmq)?;
    // It ends as it did the first time, which is the one that is reported.
    _ = Runner::new(setup.map(), ticks).input(input).run(&mut world);
    Ok(world.finish_demo())
}

/// The demo of a script, in the usual protocol if that holds it.
pub fn demo_of(setup: &Setup, ticks: u64, script: &Script) -> Outcome<Option<Vec<u8>>> {
    let (mut world, mut input, mut reach) = (setup.world(), script.input(), Reach::default());
    world.record_demo(Protocol::default())?;
    let runner = Runner::new(setup.map(), ticks).input(&mut input);
    _ = runner.sink::<Reach>(&mut reach).run(&mut world);
    match reach.is_far {
        true => long_demo(setup, ticks, &mut script.input()),
        false => Ok(world.finish_demo()),
    }
}

pub fn execute(arguments: Arguments, context: &Context) -> Outcome {
    let typed = Description {
        ticks: arguments.ticks,
        ..arguments.game.describe(arguments.progs)
    };
    let (mut options, mut defaults) = (context.options(arguments.options)?, context.defaults()?);
    options.bot &= typed.input.is_none();
    defaults.input.take_if(|_| options.bot);
    let setup = context.load_over(typed, defaults)?;

    // The process ends with the run, and freeing a large program takes as long as many ticks.
    std::mem::forget(setup.game().clone());
    let (mut world, no_script) = (setup.world(), Script::default());
    let script = if options.bot {
        &no_script
    } else {
        setup.script()
    };
    let ticks = setup.ticks(script)?;
    let seed = world.settings().seed;
    let new_input = || -> Box<dyn Input> {
        match options.bot {
            true => Box::new(Bot::new(seed.into())),
            false => Box::new(script.input()),
        }
    };
    let mut input = new_input();
    let mut reach = options.demo.is_some().then(Reach::default);
    let mut files = RunFiles::open(&options, &setup, &mut world, ticks)?;
    let is_plain = !options.json && !options.quiet;
    let outlasts_reader = options.json || options.write_dir.is_some() || !files.outputs.is_empty();
    let mut story = (!options.quiet).then(|| Story::new(ticks, options.json, outlasts_reader));
    let mut printed = Context::announce(&setup, is_plain);

    let played = Runner::new(setup.map(), ticks)
        .input(&mut *input)
        .sink::<InputFile>(&mut files.record)
        .sink::<TraceFile>(&mut files.trace)
        .sink::<Recording>(files.report.as_mut().map(|(recording, _)| recording))
        .sink::<Reach>(&mut reach)
        .sink::<Story>(&mut story)
        .run(&mut world);
    // What was cut short by the disk, the screen or a limit must not replace a whole file. But the
    // trace of a game that failed is just what its author wants to see.
    let is_worth_keeping = match &played {
        Err(Error::World(error)) => error.is_game_failure() || world.current_tick() > 0,
        other => other.is_ok(),
    };
    let elapsed = story.as_ref().map(Story::elapsed).unwrap_or_default();
    if is_worth_keeping {
        printed = printed.and(story.map_or(Ok(()), |story| story.finish(&world)));
        let mut demo = world.finish_demo();
        match options.protocol {
            _ if reach.is_none_or(|reach| !reach.is_far) => {}
            None => demo = long_demo(&setup, ticks, &mut *new_input())?,
            Some(999) => {}
            Some(_) => complain(
                "warning",
                "the game goes beyond 4,096 units, where this protocol records wrong places; use --protocol 999",
            ),
        }
        let profile = files.finish(&options, &setup, &mut world, demo, played.is_ok())?;
        if let Some(profile) = profile.filter(|_| is_plain) {
            printed = printed.and(call_profile::print(&profile, options.profile_rows));
        }
    }
    if options.json && (is_worth_keeping || world.current_tick() > 0) {
        printed = printed.and(run::print_json(&world, played.as_ref().err()));
    }
    played?;
    if is_plain {
        run::print(&world, elapsed)?;
    }
    Ok(printed?)
}

impl RunFiles {
    fn open(options: &Options, setup: &Setup, world: &mut World, ticks: u64) -> Outcome<Self> {
        let mut outputs = setup.outputs();
        let record = outputs.file(&options.record)?;
        let files = Self {
            record: (record.map(|file| InputFile::new(file, setup, ticks))).transpose()?,
            trace: (outputs.file(&options.trace)?).map(|file| TraceFile::new(file, world)),
            report: (outputs.file(&options.report)?).map(|file| (Recording::of(world), file)),
            save: outputs.file(&options.save)?,
            demo: outputs.file(&options.demo)?,
            profile: outputs.file(&options.profile)?,
            outputs,
        };
        if files.save.is_some() {
            world.check_can_save()?;
        }
        if files.demo.is_some() {
            if world.players().next().is_none() && setup.description().input.is_none() {
                return Err(Error::Usage("a demo needs a player".into()).into());
            }
            world.record_demo(protocol_numbered(options.protocol)?.unwrap_or_default())?;
        }
        if files.profile.is_some() {
            world.attach(CallProfile::new(world.game().program()));
        }
        Ok(files)
    }

    /// Puts each file in its place, and gives any profile. A game that failed is not saved.
    fn finish(
        mut self,
        options: &Options,
        setup: &Setup,
        world: &mut World,
        demo: Option<Vec<u8>>,
        has_succeeded: bool,
    ) -> Outcome<Option<CallProfile>> {
        self.record.map(InputFile::finish).transpose()?;
        self.trace.map(TraceFile::finish).transpose()?;
        if let Some((mut recording, file)) = self.report {
            recording.catch_up(world);
            let mut report = Report::new(&text::name(setup.map().as_bytes()));
            let Settings { seed, rate, .. } = world.settings();
            report.add(&format!("seed {seed}, {rate} ticks a second"), recording);
            file.finish_with(report.html().as_bytes())?;
        }
        if let Some((file, demo)) = self.demo.zip(demo) {
            file.finish_with(&demo)?;
        }
        let profile = world.detach::<CallProfile>();
        if let Some((mut file, profile)) = self.profile.zip(profile.as_ref()) {
            (profile.folded_stacks()).try_for_each(|line| file.append((line + "\n").as_bytes()))?;
            file.finish()?;
        }
        if let Some(file) = self.save.filter(|_| has_succeeded) {
            file.finish_with(&world.save()?)?;
            if !options.quiet {
                warn_of_losses(world);
            }
        }
        if let Some(folder) = &options.write_dir {
            self.outputs.write_game_files(world, folder)?;
        }
        Ok(profile)
    }
}

fn warn_of_losses(world: &World) {
    match world.save_losses() {
        Ok(losses) => losses.iter().for_each(|loss| complain("warning", loss)),
        Err(error) => complain("warning", format!("the save cannot be loaded: {error}")),
    }
}
