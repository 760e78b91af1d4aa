//! Targets that load a file into the sample game, and play.

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, LazyLock};

use qcvm_builtins::{Configuration, Engine};
use qcvm_harness::testing::Scenario;
use qcvm_harness::{
    Audience, Description, Expression, Script, Session, Setup, formats, run::Tracer,
};
use qcvm_sample::MAP;
use qcvm_vm::{Body, Entity, Function, Program};
use qcvm_world::{Command, Files, Game, Protocol, Save, Settings, World};

use super::{Outcome, seeds};

static SAMPLE: LazyLock<Setup> = LazyLock::new(|| {
    let description = Description {
        rate: Some(4.0),
        max_statements: Some(10_000),
        set: [("max_edicts".into(), "600".into())].into(),
        ..Description::default()
    };
    description.load().unwrap()
});
static STARTED: LazyLock<World> = LazyLock::new(|| {
    let mut world = new_world(SAMPLE.game().clone()).unwrap();
    world.start(MAP).unwrap();
    world
});
static SESSION: LazyLock<Session> = LazyLock::new(|| {
    let mut session = Session::new(&SAMPLE).unwrap();
    session.spawn_level(&mut ()).unwrap();
    session
});

/// The sample game, with one file added or replaced.
pub fn sample_with(name: &str, bytes: &[u8]) -> Outcome<Game> {
    let mut files = Files::default();
    files.add_memory("sample", qcvm_sample::FILES.iter().copied());
    files.add_memory("input", [(name, bytes)]);
    let (program, _) = files.read("progs.dat")?.ok_or("no program")?;
    let program = Program::load(&program)?;
    let engine = match name {
        "progs.dat" | "prop" => Engine::Extended,
        _ => Engine::QuakeSpasm,
    };
    Ok(Configuration::new(engine).build(program, files)?)
}

/// Long ticks and a short leash, so that much happens in little time.
fn new_world(game: Arc<Game>) -> Outcome<World> {
    let mut settings = Settings::default();
    (settings.rate, settings.max_statements) = (4.0, Some(10_000));
    let mut world = World::new(game, settings)?;
    world.define_cvar("max_edicts", b"600");
    world.keep_events(qcvm_world::EventKinds::STORY);
    Ok(world)
}

/// Runs and shoots, and then writes the result in each format.
fn play(mut world: World) -> Outcome {
    let (forward, side, up) = (400.0, -100.0, 0.0);
    world.command(1, Command::Move { forward, side, up })?;
    world.command(1, Command::Attack(true))?;
    (0..6).try_for_each(|_| world.tick())?;
    let events = world.take_events();
    Tracer::new(world.game().program()).record(&world, &events, &mut String::new())?;
    world.finish_demo();
    world.save()?;
    Ok(())
}

fn start_and_play(game: Game) -> Outcome {
    let mut world = new_world(Arc::new(game))?;
    world.record_demo(Protocol::FitzQuake)?;
    world.start(MAP)?;
    play(world)
}

/// What is not a game has its functions called instead, and passes if any of them runs to its end.
pub fn program(bytes: &[u8]) -> Outcome {
    let game = sample_with("progs.dat", bytes)?;
    if game.program().header_crc() == SAMPLE.game().program().header_crc() {
        return start_and_play(game);
    }
    let functions = (0..).map(Function).zip(game.program().functions());
    let functions = functions.filter(|(_, info)| matches!(info.body, Body::Statements(_)));
    let functions: Vec<_> = functions.map(|(function, _)| function).take(64).collect();
    let (mut world, mut outcome) = (new_world(Arc::new(game))?, Err("no function ran".into()));
    for function in functions {
        outcome = outcome.or(world.call(function).map_err(Into::into));
        world.unwind();
    }
    outcome
}

pub fn map(bytes: &[u8]) -> Outcome {
    start_and_play(sample_with("maps/sample.bsp", bytes)?)
}

pub fn entity_text(bytes: &[u8]) -> Outcome {
    let game = sample_with("maps/sample.ent", bytes)?;
    let map = game.map(MAP)?;
    formats::entity_json(&map);
    formats::trigger_graph(&map);
    start_and_play(game)
}

pub fn model(bytes: &[u8]) -> Outcome {
    let mut world = new_world(Arc::new(sample_with("prop", bytes)?))?;
    let name = world.edit(|vm| vm.strings_mut().add(b"prop"))?;
    world.precache_model(name)?;
    Ok(world.set_model(Entity::WORLD, name)?)
}

pub fn save(bytes: &[u8]) -> Outcome {
    let mut world = new_world(SAMPLE.game().clone())?;
    world.start_from_save(&Save::parse(bytes, "save")?)?;
    play(world)
}

pub fn config(bytes: &[u8]) -> Outcome {
    let mut world = STARTED.clone();
    world.run_config(bytes)?;
    play(world)
}

pub fn input(bytes: &[u8]) -> Outcome {
    let (script, mut world) = (Script::parse(bytes, "input", 1)?, STARTED.clone());
    qcvm_harness::Runner::new("", 12)
        .input(&mut script.input())
        .run(&mut world)?;
    Ok(())
}

/// Stands for a user who presses Ctrl-C, since a command may ask to wait for years.
struct Impatient {
    interrupt: Arc<AtomicBool>,
    ticks: u32,
}

impl Audience for Impatient {
    fn tick_ended(&mut self, _world: &World) {
        self.ticks += 1;
        self.interrupt.store(self.ticks > 20, Ordering::Relaxed);
    }
}

pub fn scenario(bytes: &[u8]) -> Outcome {
    let parsed = Scenario::parse(bytes, "scenario.qct".as_ref());
    let (mut session, interrupt) = (SESSION.clone(), Arc::<AtomicBool>::default());
    session.set_interrupt(interrupt.clone());
    let mut user = Impatient {
        interrupt,
        ticks: 0,
    };
    for line in String::from_utf8_lossy(bytes).lines().take(24) {
        // These commands name files, and a fuzzer must not choose which.
        let lower = line.to_lowercase();
        if !seeds::FILE_COMMANDS.iter().any(|name| lower.contains(name))
            && let Ok(Some(command)) = qcvm_harness::ReplCommand::parse(line)
        {
            _ = session.execute(&command, &mut user);
        }
    }
    parsed?;
    Ok(())
}

pub fn expression(bytes: &[u8]) -> Outcome {
    let expression = Expression::parse(&String::from_utf8_lossy(bytes))?;
    SESSION.evaluate(&expression)?.spelled(SESSION.world());
    Ok(())
}

/// A world that has played a little, for the seeds that are qcvm's own output.
pub fn played(protocol: Protocol) -> Outcome<World> {
    let mut world = new_world(SAMPLE.game().clone())?;
    world.record_demo(protocol)?;
    world.start(MAP)?;
    world.command(1, Command::Attack(true))?;
    (0..3).try_for_each(|_| world.tick())?;
    Ok(world)
}
