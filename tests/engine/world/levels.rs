//! Spawning a level, and what goes from one to the next.

use qcvm_vm::Entity;
use qcvm_world::{Event, Warning, field, global};

use crate::support::stage::{PLAYER, Plan, Stage};
use crate::support::{assert_fails, vector};

#[test]
fn spawn_flags_keep_entities_out_of_modes() {
    let entities = [256, 512, 1024, 2048]
        .map(|flag| format!(r#"{{ "classname" "thing" "spawnflags" "{flag}" }}"#))
        .concat();
    for (cvars, absent) in [
        (&[("skill", "0")][..], 256.0),
        (&[], 512.0),
        (&[("skill", "1.5")], 1024.0),
        (&[("skill", "9")], 1024.0),
        (&[("deathmatch", "1")], 2048.0),
        (&[("deathmatch", "1"), ("coop", "1")], 512.0),
    ] {
        let stage = Plan {
            entities: &entities,
            cvars,
            ..Plan::default()
        }
        .start();
        let flags: Vec<_> = stage
            .entities_after(PLAYER)
            .map(|entity| stage.get(entity, field::SPAWN_FLAGS))
            .collect();
        assert!(
            flags.len() == 3 && !flags.contains(&absent),
            "{cvars:?} left {flags:?}"
        );
    }
}

#[test]
fn keys_become_fields() {
    let entities = r#"// A comment.
        { "classname" "thing" "angle" "90" "_note" "x" "unknown" "x" "health " "7.5"
          "message" "a\nb" "origin" "1 2" }"#;
    let (stage, thing) = (
        Plan {
            entities,
            ..Plan::default()
        }
        .start(),
        Entity(2),
    );
    assert_eq!(
        [stage.get(thing, field::ANGLES), stage.origin(thing)],
        [vector(0, 90, 0), vector(1, 2, 0)]
    );
    assert_eq!(stage.get(thing, field::HEALTH), 7.5);
    assert_eq!(
        stage.text(stage.get(thing, field::MESSAGE)).unwrap(),
        b"a\nb"
    );
}

#[test]
fn entities_that_cannot_spawn_are_dropped_with_a_warning() {
    let entities = "{ \"classname\" \"ghost\" }\n{ \"health\" \"1\" }";
    let mut stage = Plan {
        entities,
        ..Plan::default()
    }
    .prepare();
    stage.start("first").unwrap();
    let events = stage.take_events();
    for warning in [
        Warning::NoSpawnFunction {
            classname: b"ghost".into(),
            line: 2,
        },
        Warning::NoClassname { line: 3 },
    ] {
        assert!(events.contains(&Event::Warning(warning)), "{events:?}");
    }
    assert_eq!(stage.entities().count(), 2);
}

#[test]
fn a_level_settles_for_two_frames_before_players_join() {
    let source = "function StartFrame; call ftos time; call dprint result
                  function ClientConnect; call dprint ' joined'";
    let mut stage = Plan {
        source,
        ..Plan::default()
    }
    .prepare();
    stage.start("first").unwrap();
    assert_eq!(
        (&*stage.printed(), stage.time()),
        ("1  1.1 joined", 1.0 + 0.1 + 0.1)
    );
}

#[test]
fn the_world_is_read_only_after_spawning() {
    let mut stage = Stage::new("function write; set world .health 1");
    assert_fails(stage.try_call("write", ""), "world entity");
}

#[test]
fn parms_and_server_flags_follow_the_way_that_a_level_is_left() {
    let mut stage = Stage::new("");
    // The game carries `frags` in its first parm, which is 7 for a new player.
    for (command, set_to, map, carried) in [
        ("changelevel second", 3.0, "second", (3.0, 3.0)),
        ("restart", 4.0, "second", (3.0, 3.0)),
        ("map first", 5.0, "first", (7.0, 0.0)),
    ] {
        stage.set(PLAYER, field::FRAGS, set_to);
        stage.set_global(global::SERVER_FLAGS, set_to);
        stage.add("health=1");
        stage.console(command).unwrap();
        assert_eq!(
            (
                stage.get(PLAYER, field::FRAGS),
                stage.global(global::SERVER_FLAGS)
            ),
            carried,
            "{command}"
        );
        assert_eq!((stage.map_name(), stage.entities().count()), (map, 2));
        assert_eq!(stage.time(), 1.0 + 0.1 + 0.1 + 0.125);
    }
}

#[test]
fn a_level_that_always_restarts_is_stopped() {
    let mut stage = Stage::new("function ClientConnect; call localcmd 'restart\\n'");
    assert_fails(stage.tick(), "times in one tick");
}

#[test]
fn a_snapshot_and_a_world_without_shortcuts_play_the_sample_alike() {
    let setup = qcvm_harness::Description::default().load().unwrap();
    let mut settings = qcvm_world::Settings::default();
    let script = setup.script().clone();
    let [quick, plain] = [true, false].map(|shortcuts| {
        settings.shortcuts = shortcuts;
        let mut world = qcvm_world::World::new(setup.game().clone(), settings).unwrap();
        let (mut tracer, mut trace) = (
            qcvm_harness::run::Tracer::new(setup.game().program()),
            String::new(),
        );
        world.start(setup.map()).unwrap();
        for tick in 0..2000 {
            if shortcuts && tick % 100 == 0 {
                world = world.clone();
            }
            qcvm_harness::Runner::new("", tick + 1)
                .input(&mut script.input())
                .run(&mut world)
                .unwrap();
            tracer.record(&world, &[], &mut trace).unwrap();
        }
        trace
    });
    assert!(quick.contains("global.killed_monsters 1"));
    assert_eq!(quick.lines().count(), plain.lines().count());
    assert_eq!(
        quick
            .lines()
            .zip(plain.lines())
            .find(|(left, right)| left != right),
        None
    );
}
