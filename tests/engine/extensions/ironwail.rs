//! Ironwail's extension builtins, where they are not DarkPlaces'.

use qcvm_builtins::{Configuration, Engine};
use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Flags, field, global};

use super::Bench;

fn bench(builtins: &str) -> Bench {
    Bench::with(&Configuration::new(Engine::Ironwail), builtins, &[])
}

#[test]
fn one_extension_is_advertised_and_others_work_by_number_or_by_name() {
    let mut bench = bench("checkextension=99 root=62 sqrt strlen tracebox=90 fopen=110 read=45");
    let names = [
        "FTE_QC_CHECKCOMMAND",
        "fte_qc_checkcommand",
        "DP_QC_SINCOSSQRTPOW",
    ];
    let answers = names.map(|name| bench.float("checkextension", &[name]));
    assert_eq!(answers, [1.0, 0.0, 0.0]);
    assert_eq!(bench.float("read", &["pr_checkextension"]), 1.0);
    assert_eq!(["root", "sqrt"].map(|it| bench.float(it, &["9"])), [3.0; 2]);
    assert_eq!(bench.float("strlen", &["four"]), 4.0);
    bench.fails("fopen", &["a", "0"], "try `--engine extended`");
}

#[test]
fn checkcommand_tells_commands_aliases_and_cvars_apart() {
    let mut bench = bench("checkcommand=294");
    bench.0.queue_console_text(b"alias greet \"echo hello\"\n");
    bench.0.tick().unwrap();
    let names = ["CycleBack", "greet", "sv_gravity", "external_textures", ""];
    let kinds = names.map(|name| bench.float("checkcommand", &[name]));
    assert_eq!(kinds, [1.0, 2.0, 3.0, 0.0, 0.0]);
}

#[test]
fn maths_has_its_own_edge_cases() {
    let mut bench = bench("bound=96 vectorvectors=432");
    assert_eq!(bench.float("bound", &["5", "7", "3"]), 5.0);
    bench.call("vectorvectors", &["0,0,2"]).unwrap();
    let axes = [global::FORWARD, global::RIGHT, global::UP].map(|key| bench.0.global(key));
    assert_eq!(axes, [Vec3::Z, Vec3::NEG_Y, Vec3::NEG_X]);
}

#[test]
fn strings_have_their_own_edge_cases() {
    let mut bench = bench("substring=116 stov=117 str2chr=222 chr2str=223 tokenize=441 argv=442");
    for (start, length, part) in [("-2", "9", "ef"), ("1", "-2", "bcde"), ("-8", "3", "abc")] {
        assert_eq!(bench.text("substring", &["abcdef", start, length]), part);
    }
    let vectors = ["1 2 3", "'1 2 3'"].map(|text| bench.value::<Vec3>("stov", &[text]));
    assert_eq!(
        vectors,
        [Vec3::new(1.0, 2.0, 3.0), Vec3::new(0.0, 1.0, 2.0)]
    );
    assert_eq!(bench.float("str2chr", &["abc", "-1"]), 99.0);
    assert_eq!(bench.text("chr2str", &["65", "300", "0", "66"]), "A?");
    assert_eq!(bench.float("tokenize", &[&"word ".repeat(70)]), 64.0);
    assert_eq!(bench.text("argv", &["-1"]), "word");
}

#[test]
fn sprintf_has_32_bit_numbers_and_quotes() {
    let mut bench = bench("sprintf=627");
    for (format, argument, expected) in [
        ("%x", "-1", "ffffffff"),
        ("%d", "1e10", "-2147483648"),
        ("%S", "a b", "\"a b\""),
        ("%5.2f|", "1.5", " 1.50|"),
    ] {
        assert_eq!(bench.text("sprintf", &[format, argument]), expected);
    }
}

#[test]
fn clientcommand_runs_at_once_and_only_what_a_client_can_send() {
    let mut bench = bench("clientcommand=440");
    bench.call("clientcommand", &["#1", "god"]).unwrap();
    let flags = bench.0.get(Entity(1), field::FLAGS);
    assert!(flags.contains(Flags::GOD_MODE));
    bench.call("clientcommand", &["#1", "quit"]).unwrap();
    bench.warned("the server ignored `quit`");
    bench.0.tick().unwrap();
    assert!(!bench.0.has_ended());
}
