//! Whatever a game passes, builtins stay within their bounds.

use qcvm_builtins::Engine;

use super::Bench;

#[test]
fn texts_are_cut() {
    let mut bench = Bench::new("strcat strpad sprintf strreplace");
    let long = "x".repeat(40_000);
    for (name, arguments) in [
        ("strcat", [&*long, &long, &long]),
        ("strpad", ["-1e9", "a", "b"]),
        ("sprintf", ["%99999999999999999999d%.999999d", "1", "2"]),
        ("sprintf", ["%*s", "1e9", "a"]),
        ("strreplace", ["x", &long, &long]),
    ] {
        assert_eq!(bench.text(name, &arguments).len(), 16_383, "{name}");
    }
    assert_eq!(bench.text("sprintf", &["a%nb"]), "a");
    bench.warned("bad directive");
}

#[test]
fn cvars_and_buffers_run_out() {
    let mut bench = Bench::new("registercvar buf_create bufstr_set");
    assert!((0..2000).any(|number| {
        bench
            .call("registercvar", &[&format!("c{number}"), "x"])
            .is_err()
    }));
    assert_eq!(bench.0.cvars().names().count(), 1024);
    assert_eq!(
        (0..2000)
            .filter(|_| bench.float("buf_create", &[]) >= 0.0)
            .count(),
        1024
    );
    bench.fails("bufstr_set", &["0", "2e9", "x"], "16 MiB");
}

#[test]
fn a_string_is_freed_only_once() {
    let mut bench = Bench::new("strzone strunzone");
    let string = format!("#{}", bench.value::<u32>("strzone", &["kept"]));
    bench.call("strunzone", &[&string]).unwrap();
    assert_eq!(bench.0.take_events(), []);
    bench.call("strunzone", &[&string]).unwrap();
    bench.warned("freed already");
}

#[test]
fn odd_arguments_give_a_result_or_a_game_error() {
    const ODD: [&str; 14] = [
        "0",
        "1",
        "-1",
        "2",
        "3e9,-3e9,1",
        "nan,nan,nan",
        "inf,0,0",
        "#1",
        "#3",
        "#4294967295",
        "",
        "%*3$.*v \"\\",
        "a/b",
        "callfunction",
    ];
    let standard = Engine::QuakeSpasm.builtins();
    let mut names: Vec<_> = Engine::Extended
        .builtins()
        .iter()
        .map(|builtin| builtin.name)
        .collect();
    names.retain(|name| standard.iter().all(|builtin| builtin.name != *name));
    let mut bench = Bench::new(&names.join(" "));
    bench.0.keep_events(qcvm_world::EventKinds::empty());
    let mut state = 1u32;
    for round in 0..200 {
        for name in &names {
            let arguments = [(); 8].map(|()| {
                state = state.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
                ODD[(state >> 16) as usize % ODD.len()]
            });
            if let Err(error) = bench.call(name, &arguments[..round % 9]) {
                assert!(error.is_game_failure(), "{name} {arguments:?}: {error}");
            }
        }
    }
}
