//! A suite of 1,000 scenarios that each play one second, from parsing to verdicts.
//!
//! They play the sample game, or `QCVM_GAME` with `QCVM_BASEDIR` and `QCVM_MAP` if those are set.

use std::env;

use criterion::{Criterion, criterion_group, criterion_main};
use qcvm_harness::testing::{Options, Scenario, Suite};
use qcvm_harness::{Session, Sources};
use qcvm_world::{Settings, World};

fn thousand_scenarios(criterion: &mut Criterion) {
    let mut sources = Sources::default();
    (sources.game, sources.base_directory) = ["QCVM_GAME", "QCVM_BASEDIR"]
        .map(|name| env::var_os(name).map(Into::into))
        .into();
    let setup = sources.load().unwrap();
    let session = Session::new(
        &setup,
        World::new(setup.game.clone(), Settings::default()).unwrap(),
    );
    let map = env::var("QCVM_MAP").unwrap_or(setup.map);
    let test = |number: usize| {
        format!(
            "test {number}\nplayer look 0 {number}\nplayer move 200 0 0\nwait 1s\nexpect player.health > 0\n"
        )
    };
    let mut group = criterion.benchmark_group("1,000 scenarios");
    group.sample_size(10);
    for (name, files) in [("in one file", 1), ("in a file each", 1000)] {
        let text = format!("map {map}\n") + &(0..1000 / files).map(test).collect::<String>();
        let run = || {
            let parse = |_| Scenario::parse(text.as_bytes(), "bench.qct".as_ref()).unwrap();
            let suite = Suite::new(
                &session,
                (0..files).map(parse).collect(),
                Options::default(),
            );
            let verdicts = suite.unwrap().run(&|| ()).verdicts;
            assert_eq!(
                verdicts
                    .iter()
                    .filter(|verdict| verdict.failure.is_none())
                    .count(),
                1000
            );
        };
        group.bench_function(name, |bencher| bencher.iter(run));
    }
}

criterion_group!(benches, thousand_scenarios);
criterion_main!(benches);
