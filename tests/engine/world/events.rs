//! Touch, use and the end of a level, as events.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Builtin, Command, Event, EventKinds, Observer, Result, Warning, World};

use crate::support::stage::{BODY, PLAYER, Plan, Stage};

struct Idle;

impl Observer for Idle {
    fn statement(&mut self, _: &mut World) -> Result {
        Ok(())
    }
}

#[test]
fn a_trigger_and_an_obstacle_are_touched_even_if_their_functions_are_empty() {
    for kinds in [EventKinds::CONTACTS, EventKinds::STORY] {
        let mut stage = Stage::new("");
        stage.keep_events(kinds);
        let trigger = stage.add(&format!("origin=0 -800 24, {BODY}, solid=1, touch=thing"));
        let wall = stage.add(&format!(
            "origin=300 -800 100, {BODY}, solid=2, touch=thing"
        ));
        let shot = stage.add("origin=250 -800 100, solid=2, movetype=5, velocity=800 0 0");
        stage.play(1);
        let expected =
            [(trigger, PLAYER), (wall, shot)].map(|(entity, other)| Event::Touch { entity, other });
        match kinds {
            EventKinds::CONTACTS => assert_eq!(stage.take_events(), expected),
            _ => assert_eq!(stage.take_events(), []),
        }
    }
}

#[test]
fn only_calls_of_what_a_use_field_held_are_uses() {
    let source = "entity activator; func loaded copy
        function direct; LOAD_FNC self .use loaded; CALL0 loaded
        function copied; LOAD_FNC self .use loaded; STORE_FNC loaded copy; IFNOT copy 2; CALL0 copy
        function other_field; LOAD_FNC self .touch loaded; CALL0 loaded
        function replaced; LOAD_FNC self .use loaded; LOAD_FNC self .touch loaded; CALL0 loaded
        function activate; STORE_ENT other activator";
    for (function, count) in [
        ("direct", 1),
        ("copied", 1),
        ("other_field", 0),
        ("replaced", 0),
    ] {
        for is_observed in [false, true] {
            let mut stage = Stage::new(source);
            let door = stage.add("netname=door, use=note, touch=note");
            stage.keep_events(EventKinds::all());
            stage.set_global(qcvm_world::global::SELF, door);
            stage.set_global(qcvm_world::global::OTHER, PLAYER);
            if is_observed {
                stage.attach(Idle);
            }
            for name in ["activate", function] {
                let function = stage.game().program().find_function(name).unwrap();
                stage.call(function).unwrap();
            }
            let mut expected = vec![
                Event::Use {
                    entity: door,
                    activator: PLAYER
                };
                count
            ];
            expected.push(Event::DebugPrint(b"door/player ".into()));
            assert_eq!(stage.take_events(), expected, "{function}");
        }
    }
}

#[test]
fn the_end_of_a_level_is_announced_once_and_as_soon_as_it_is_asked_for() {
    let levels = |stage: &mut Stage| {
        let is_level = |event: &Event| matches!(event, Event::Level(_) | Event::LevelEnd { .. });
        Vec::from_iter(stage.take_events().into_iter().filter(is_level))
    };
    for (actions, next, is_early) in [
        (
            "call changelevel 'second'; call changelevel 'first'",
            "second",
            true,
        ),
        (
            "call localcmd 'map sec'; call localcmd 'ond.bsp'; call localcmd line",
            "second",
            true,
        ),
        ("call localcmd 'RESTART'; call localcmd line", "first", true),
        ("call localcmd 'again'; call localcmd line", "first", false),
    ] {
        let mut stage = Stage::new(&format!("string line; function leave; {actions}"));
        stage.console("alias again restart\n").unwrap();
        let line = stage.game().program().find_global("line").unwrap().offset;
        stage.edit(|vm| {
            let text = vm.strings_mut().add(b"\n").unwrap();
            vm.set(qcvm_vm::Global::at(line), text);
        });
        stage.invoke("leave", "");
        let early = levels(&mut stage);
        assert_eq!(early.len(), usize::from(is_early), "{actions}");
        stage.play(2);
        assert_eq!(
            [early, levels(&mut stage)].concat(),
            [
                Event::LevelEnd { next: next.into() },
                Event::Level(next.into())
            ]
        );
    }
}

#[test]
fn a_flood_of_events_is_cut_short_and_the_game_goes_on() {
    let flood = Builtin::new(0, "flood", "void()", |world| {
        (0..100).for_each(|_| world.emit(|_| Event::Console(vec![0; 1 << 20])));
        Ok(())
    });
    let plan = Plan {
        source: "builtin flood=0",
        builtins: &[flood],
        ..Plan::default()
    };
    let mut stage = plan.start();
    stage.add("nextthink=0.1, think=flood");
    stage.play(1);
    stage.console("echo next\n").unwrap();
    let events = stage.take_events();
    assert_eq!(events.len(), 64 + 2);
    assert!(matches!(&events[64], Event::Warning(Warning::Other(text)) if text.contains("64 MiB")));
    assert_eq!(events[65], Event::Console(b"next\n".into()));
}

#[test]
fn keeping_events_does_not_change_a_run() {
    let outcomes = [EventKinds::empty(), EventKinds::all()].map(|kinds| {
        let mut world = super::sample_world(qcvm_world::Settings::default());
        world.keep_events(kinds);
        world.start(qcvm_sample::MAP).unwrap();
        world
            .command(
                1,
                Command::Move {
                    forward: 320.0,
                    side: 0.0,
                    up: 0.0,
                },
            )
            .unwrap();
        (0..400).for_each(|_| world.tick().unwrap());
        let uses = world.take_events().into_iter().filter(|event| {
            matches!(
                event,
                Event::Use {
                    activator: Entity::WORLD,
                    ..
                }
            )
        });
        assert_eq!(uses.count() > 0, !kinds.is_empty());
        let origin: Vec3 = world.get(PLAYER, qcvm_world::field::ORIGIN);
        (
            world.vm().statements_run(),
            world.random_state(),
            origin,
            world.save().unwrap(),
        )
    });
    assert_eq!(outcomes[0], outcomes[1]);
}
