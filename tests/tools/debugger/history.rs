//! Going back and forth is the same as playing once.

use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use qcvm_harness::{Audience, Motion, run::Tracer};
use qcvm_vm::{Entity, Frame, Global};
use qcvm_world::{ErrorKind, Event, Observer, World};

use super::{ask, assert_has, sample, session};

/// Before the walk's level change, which restarts the machine's count of statements.
const LATEST_TICK: u64 = 1700;

fn state(world: &World) -> (Vec<u32>, Vec<Frame>, u32) {
    let vm = world.vm();
    let globals =
        (0..vm.program().initial_globals().len() as u32).map(|word| vm.get(Global::at(word)));
    let fields =
        (0..world.entity_count() as u32).flat_map(|slot| vm.entities().words(Entity(slot)));
    (
        globals.chain(fields.copied()).collect(),
        vm.frames().collect(),
        world.random_state(),
    )
}

struct HaltAfter(u64);

impl Observer for HaltAfter {
    fn statement(&mut self, world: &mut World) -> qcvm_world::Result {
        match world.vm().statements_run() == self.0 {
            true => Err(ErrorKind::Halted.into()),
            false => Ok(()),
        }
    }
}

/// Plays straight to the same tick and count of statements, with none of the debugger's machinery.
fn plain_run_to(place: &World) -> World {
    let (setup, mut world, script) = sample();
    for tick in (0..=place.current_tick()).filter(|_| place.has_level()) {
        if tick == place.current_tick() && place.vm().depth() > 0 {
            world.attach(HaltAfter(place.vm().statements_run()));
        }
        _ = qcvm_harness::Runner::new(setup.map(), tick)
            .input(&mut script.input())
            .run(&mut world);
    }
    world
}

fn forwards() -> impl Strategy<Value = Motion> {
    use Motion::*;
    prop_oneof![
        (0..40u64).prop_map(Ticks),
        prop::sample::select(&[Step, Next, Finish, StepStatement, NextStatement][..])
    ]
}

fn any_motion() -> impl Strategy<Value = Motion> {
    use Motion::*;
    let backwards = &[
        ReverseStep,
        ReverseNext,
        ReverseStatement,
        ReverseNextStatement,
        ReverseContinue,
    ][..];
    prop_oneof![3 => forwards(), 3 => prop::sample::select(backwards), 1 => (0..LATEST_TICK - 200).prop_map(Goto)]
}

struct Recorder {
    tracer: Tracer,
    events: Vec<Event>,
    trace: String,
}

impl Recorder {
    fn new(world: &World) -> Self {
        Self {
            tracer: Tracer::new(world.game().program()),
            events: Vec::new(),
            trace: String::new(),
        }
    }
}

impl Audience for Recorder {
    fn events(&mut self, _: &World, events: &[Event]) {
        self.events.extend_from_slice(events);
    }

    fn tick_ended(&mut self, world: &World) {
        self.tracer
            .record(world, &std::mem::take(&mut self.events), &mut self.trace)
            .unwrap();
    }
}

const TRAPS: &str = "break play_sound\nbreak bprint\nbreak mover_start if offset_z > 0";

proptest! {
    #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), failure_persistence: None, cases: 32, ..Default::default() })]

    #[test]
    fn any_mix_of_moves_ends_as_a_plain_run_does(motions in prop::collection::vec(any_motion(), 1..30)) {
        let mut session = session();
        ask(&mut session, &format!("watch player.health\n{TRAPS}"));
        for motion in motions {
            let can_move = motion != Motion::Finish || session.world().vm().depth() > 0;
            prop_assert_eq!(session.go(motion, &mut ()).is_ok(), can_move);
            prop_assert!(state(session.world()) == state(&plain_run_to(session.world())), "{motion:?}");
        }
    }

    #[test]
    fn a_debugged_run_has_the_plain_trace(
        moves in prop::collection::vec((forwards(), any_motion()), 1..30),
    ) {
        let (setup, mut world, script) = sample();
        let (mut plain, mut debugged, mut session) = (Recorder::new(&world), Recorder::new(&world), session());
        ask(&mut session, TRAPS);
        for (motion, excursion) in moves {
            _ = session.go(motion, &mut debugged);
            let here = session.now();
            _ = session.go(excursion, &mut ());
            session.go_to(here, &mut ()).unwrap();
        }
        while session.world().current_tick() < 2000 || session.world().vm().depth() > 0 {
            session.go(Motion::Ticks(1), &mut debugged).unwrap();
        }
        world.keep_events(qcvm_world::EventKinds::STORY);
        let mut walk = script.input();
        qcvm_harness::Runner::new(setup.map(), 2000).input(&mut walk).sink(&mut plain).run(&mut world).unwrap();

        prop_assert!(plain.trace == debugged.trace);
    }

    #[test]
    fn reverse_steps_retrace_steps(tick in 0..LATEST_TICK) {
        let mut session = session();
        session.go(Motion::Goto(tick), &mut ()).unwrap();
        let mut places = Vec::new();
        for _ in 0..40 {
            session.go(Motion::Step, &mut ()).unwrap();
            places.push(session.now());
        }
        for place in places.into_iter().rev() {
            prop_assert_eq!(session.now(), place);
            session.go(Motion::ReverseStep, &mut ()).unwrap();
        }
    }
}

#[test]
fn replay_repeats_a_change_until_an_earlier_one_drops_it() {
    let mut session = session();
    ask(
        &mut session,
        "break hurt\ncontinue\namount = 50\ndelete\ngoto 1470\ncall hurt(player, 5)",
    );
    assert_eq!(ask(&mut session, "goto 10\nprint player.health"), "100");
    assert_eq!(ask(&mut session, "goto 1471\nprint player.health"), "70");
    ask(
        &mut session,
        "goto 10\nplayer.netname = \"Ranger\"\ngoto 1471",
    );
    assert_eq!(ask(&mut session, "print player.health"), "117");
    assert_has(
        &ask(&mut session, "watch player.netname\nreverse-continue"),
        "in tick 10 by a command of yours",
    );
}

#[test]
fn a_clone_goes_its_own_way() {
    let mut first = session();
    ask(&mut first, "tick 600");
    let mut second = first.clone();
    let changed = std::thread::spawn(move || {
        ask(
            &mut second,
            "goto 5\nfound_secrets = 7\ngoto 600\nprint found_secrets",
        )
    });
    assert_eq!(changed.join().unwrap(), "8");
    assert_eq!(ask(&mut first, "goto 599\nprint found_secrets"), "1");
}

#[test]
fn a_long_history_is_thinned_but_whole() {
    let mut session = session();
    let early = ask(&mut session, "goto 1600\nentity player");
    // With these texts in each, all the snapshots would take about 200 MB. They are made after the
    // sample's walk, which starts the level afresh.
    ask(&mut session, "goto 5000");
    let text = "a".repeat(1000);
    for number in 0..250 {
        ask(
            &mut session,
            &format!("player.netname = \"{text}{number}\""),
        );
    }
    ask(&mut session, "goto 400000");
    let bytes = session.history_bytes();
    assert!((64 << 20..=128 << 20).contains(&bytes), "{bytes}");
    assert_eq!(ask(&mut session, "goto 1600\nentity player"), early);
}

#[test]
fn a_loaded_game_starts_a_history_of_its_own() {
    let folder = tempfile::tempdir().unwrap();
    let path = folder.path().join("s0.sav");
    let path = qcvm_world::text::quoted(path.to_str().unwrap().as_bytes());
    let mut session = session();
    ask(
        &mut session,
        &format!("tick 10\nplayer.health = 42\nsave {path}\nplayer.health = 7"),
    );
    assert_has(
        &ask(
            &mut session,
            &format!("load {path}\ntick 5\ngoto 2\nprint player.health"),
        ),
        "42",
    );
    assert_has(&ask(&mut session, "map sample\nprint player.health"), "100");
    let stopped = format!("break StartFrame\ncontinue\nsave {path}");
    assert_has(&super::refusal(&mut session, &stopped), "running QuakeC");
}
