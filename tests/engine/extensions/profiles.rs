//! Which builtins each engine binds, and what it says of the others.

use std::collections::HashSet;

use qcvm_builtins::{Configuration, EXTENSIONS, Engine};
use qcvm_vm::{Program, Vec3};
use qcvm_world::{Event, Files};

use super::Bench;

fn bound(bench: &Bench, name: &str) -> Option<&'static str> {
    let game = bench.0.game();
    let last = game
        .program()
        .functions()
        .iter()
        .rposition(|function| function.name == name);
    Some(game.builtin(qcvm_vm::Function(last.unwrap() as u32))?.name)
}

#[test]
fn quakespasm_refuses_extensions_and_points_to_the_flag() {
    let mut bench = Bench::with(
        &Configuration::default(),
        "strlen=114 sqrt stof=81 odd=9000",
        &[],
    );
    assert_eq!([bound(&bench, "strlen"), bound(&bench, "sqrt")], [None; 2]);
    bench.fails(
        "strlen",
        &["a"],
        "#114 (`strlen`): QuakeSpasm does not implement it; try `--engine ironwail` or `--engine extended`",
    );
    bench.fails(
        "stof",
        &["a"],
        "#81 is `stof`; try `--engine ironwail` or `--engine extended`",
    );
    bench.fails("odd", &[], "`--builtin 9000=noop`");
    assert_eq!(bench.float("sqrt", &["4"]), 0.0);
    bench.warned(
        "`sqrt` (#0) did nothing: QuakeSpasm does not implement it; try `--engine ironwail` or `--engine extended`",
    );
}

#[test]
fn id_has_only_its_own_numbers_and_a_fatal_objerror() {
    let mut bench = Bench::with(
        &Configuration::new(Engine::Id),
        "give_up=11 localsound=80 ex_bprint changeyaw",
        &[],
    );
    for name in ["localsound", "ex_bprint", "changeyaw"] {
        assert_eq!(bound(&bench, name), None);
    }
    bench.fails("give_up", &["no target"], "stops id's engine: no target");
}

#[test]
fn contested_numbers_go_by_name() {
    for (declaration, meant) in [
        ("tracebox=90", Some("tracebox")),
        ("renamed=90", Some("tracebox")),
        ("centerprint=90", Some("centerprint")),
        ("CheckPlayerEXFlags=90", Some("ex_CheckPlayerEXFlags")),
        ("ex_walkpathtogoal=91", Some("ex_walkpathtogoal")),
        ("randomvec=91", Some("randomvec")),
        ("bprint=91", Some("bprint")),
        ("stof=81", Some("stof")),
        ("draw_point=81", Some("ex_draw_point")),
        ("localsound=80", Some("ex_localsound")),
        ("infokey=80", Some("infokey")),
        ("ex_finaleFinished=0", Some("ex_finaleFinished")),
    ] {
        let name = declaration.split('=').next().unwrap();
        assert_eq!(
            bound(&Bench::new(declaration), name),
            meant,
            "{declaration}"
        );
    }
}

#[test]
fn no_two_extension_builtins_share_a_name_or_a_number() {
    let (mut names, mut numbers) = (HashSet::new(), HashSet::new());
    for builtin in EXTENSIONS.iter().flat_map(|extension| extension.builtins) {
        assert!(
            names.insert(builtin.name) && (builtin.number == 0 || numbers.insert(builtin.number)),
            "{builtin:?}"
        );
    }
}

#[test]
fn what_is_hidden_or_rebound_is_not_advertised() {
    let mut configuration = Configuration::new(Engine::Extended);
    configuration.hidden.push("frik_file".into());
    for rebinding in ["60=noop", "#700 = sqrt", "91=sqrt"] {
        configuration.rebind(rebinding).unwrap();
    }
    let mut bench = Bench::with(
        &configuration,
        "checkextension=99 strlen=114 sin=60 root=700 bprint=91",
        &[],
    );
    let answers = ["FRIK_FILE", "DP_QC_SINCOSSQRTPOW", "DP_QC_LOG"]
        .map(|name| bench.float("checkextension", &[name]));
    assert_eq!(answers, [0.0, 0.0, 1.0]);
    bench.fails("strlen", &["a"], "FRIK_FILE, which `--without` hides");
    assert_eq!(bench.float("root", &["9"]), 3.0);
    assert_eq!(bench.value::<Vec3>("sin", &["1"]), Vec3::ZERO);
    assert_eq!(bound(&bench, "bprint"), Some("sqrt"));
}

#[test]
fn mistakes_get_suggestions() {
    let problem = |configuration: &Configuration| {
        let program = Program::load(qcvm_sample::FILES[0].1).unwrap();
        configuration
            .build(program, Files::default())
            .unwrap_err()
            .to_string()
    };
    let mut configuration = Configuration::default();
    for rebinding in ["90", "0=sin", "x=sin", "90="] {
        assert!(configuration.rebind(rebinding).is_err(), "{rebinding}");
    }
    configuration.rebind("90=tracbox").unwrap();
    assert!(problem(&configuration).contains("did you mean `tracebox`"));
    configuration.hidden.push("FRIK_FILES".into());
    assert!(problem(&configuration).contains("did you mean `FRIK_FILE`"));
    assert_eq!("QuakeSpasm".parse(), Ok(Engine::QuakeSpasm));
    assert!("fte".parse::<Engine>().is_err());
}

#[test]
fn only_the_extended_engine_makes_cvars() {
    for (engine, expected) in [
        (Engine::QuakeSpasm, [0.0; 2]),
        (Engine::Extended, [1.0, 7.0]),
    ] {
        let mut bench = Bench::with(&Configuration::new(engine), "read=45 write=72", &[]);
        bench.call("write", &["fresh", "7 up"]).unwrap();
        assert_eq!(
            ["pr_checkextension", "fresh"].map(|name| bench.float("read", &[name])),
            expected
        );
    }
}

#[test]
fn the_sample_plays_the_same_with_extensions() {
    let play = |engine| -> Vec<Event> {
        let mut world = super::prepare(&Configuration::new(engine), qcvm_sample::FILES[0].1, &[]);
        world.start(qcvm_sample::MAP).unwrap();
        (0..200).for_each(|_| world.tick().unwrap());
        world.take_events()
    };
    assert_eq!(play(Engine::Extended), play(Engine::QuakeSpasm));
}
