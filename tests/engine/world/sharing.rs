//! What a game gives each of its worlds: its engine's profile, and its levels.

use std::sync::Arc;

use qcvm_builtins::{Configuration, Engine, QUAKESPASM};
use qcvm_test_support::map::{Format, level};
use qcvm_vm::Program;
use qcvm_world::{Assets, DemoReader, Files, Game, Protocol, Save, Settings, World};

use super::{sample_files, sample_program};
use crate::support::assert_fails;
use crate::support::stage::{Plan, WORLDSPAWN, game_program};

#[test]
fn a_world_has_the_cvars_and_limits_of_its_engine() {
    let game = Configuration::new(Engine::Id).build(sample_program(), sample_files());
    let world = World::new(Arc::new(game.unwrap()), Settings::default()).unwrap();
    assert_eq!(world.game().profile().name, "id");
    assert_eq!(world.cvars().value(b"sv_aim"), Some(0.93));

    let source = "float left; function long; STORE_F 60000 left; SUB_F left 1 left; IF left -1";
    let call = |engine, max_statements| {
        let program = Program::load(&game_program(source).bytes()).unwrap();
        let long = program.find_function("long").unwrap();
        let game = Configuration::new(engine).build(program, Files::default());
        let settings = Settings {
            max_statements,
            ..Settings::default()
        };
        World::new(Arc::new(game.unwrap()), settings)?.call(long)
    };
    assert_fails(call(Engine::Id, None), "100000");
    assert_eq!(call(Engine::Id, Some(0)), Ok(()));
    assert_eq!(call(Engine::QuakeSpasm, None), Ok(()));
    assert_fails(call(Engine::QuakeSpasm, Some(5000)), "5000");
}

fn started(assets: &Assets, map: &str) -> World {
    let program = Program::load(&game_program("").bytes()).unwrap();
    let game = Game::new(program, QUAKESPASM, assets.clone());
    let mut world = World::new(Arc::new(game), Settings::default()).unwrap();
    world.start(map).unwrap();
    world
}

#[test]
fn a_level_is_shared_while_a_world_holds_it_and_is_dropped_afterwards() {
    let folder = tempfile::tempdir().unwrap();
    let path = |number| folder.path().join(format!("maps/m{number}.bsp"));
    std::fs::create_dir(folder.path().join("maps")).unwrap();
    (0..10)
        .for_each(|number| std::fs::write(path(number), level(Format::Bsp29, WORLDSPAWN)).unwrap());
    let mut files = Files::default();
    files.add_folder(folder.path()).unwrap();
    let assets = Assets::from(files);

    let held = started(&assets, "m0");
    (1..10).for_each(|number| _ = started(&assets, &format!("m{number}")));
    // With the files gone, only a level that is still loaded can start.
    (0..10).for_each(|number| std::fs::remove_file(path(number)).unwrap());
    let (again, recent) = (started(held.game().assets(), "m0"), started(&assets, "m9"));
    assert_fails(again.clone().start("m1"), "m1");

    let level_bytes = |worlds: &[&World]| {
        qcvm_world::Snapshot::level_bytes(&Vec::from_iter(worlds.iter().map(|it| it.snapshot())))
    };
    let one = level_bytes(&[&held]);
    assert!(one > 1000, "{one}");
    assert_eq!(level_bytes(&[&held, &again, &held.clone()]), one);
    assert_eq!(level_bytes(&[&held, &again, &recent]), 2 * one);
}

#[test]
fn other_entity_text_reaches_only_the_assets_that_were_given_it() {
    let plain = Plan::default().start().game().assets().clone();
    let mut changed = plain.clone();
    let text = format!("{WORLDSPAWN} {{ \"classname\" \"thing\" }}");
    changed.override_entities("first", "text", text.into_bytes());
    assert_eq!(started(&changed, "first").entity_count(), 3);
    assert_eq!(started(&plain, "first").entity_count(), 2);
}

#[test]
fn a_save_and_a_demo_name_the_map_as_its_file_does() {
    let (map, folder) = (
        level(Format::Bsp29, WORLDSPAWN),
        tempfile::tempdir().unwrap(),
    );
    std::fs::create_dir_all(folder.path().join("maps/Hub")).unwrap();
    std::fs::write(folder.path().join("maps/Hub/Keep.bsp"), &map).unwrap();
    let (mut loose, mut packed) = (Files::default(), Files::default());
    loose.add_folder(folder.path()).unwrap();
    packed.add_memory("memory", [("maps/Hub/Keep.bsp", &*map)]);
    for files in [loose, packed] {
        let mut stage = Plan::default().prepare_with(files);
        stage.record_demo(Protocol::default()).unwrap();
        stage.start("hub/keep").unwrap();
        let save = stage.save().unwrap();
        assert!(String::from_utf8_lossy(&save).contains("\nHub/Keep\n"));
        let demo = stage.finish_demo().unwrap();
        assert!(String::from_utf8_lossy(&demo).contains("maps/Hub/Keep.bsp"));
        assert!(
            DemoReader::new(&demo, "demo")
                .unwrap()
                .all(|message| message.is_ok())
        );
        stage
            .start_from_save(&Save::parse(&save, "save").unwrap())
            .unwrap();
    }
}
