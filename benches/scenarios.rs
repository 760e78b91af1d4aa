//! A suite of 1,000 scenarios that each play one second, from parsing to verdicts.

mod support;

use criterion::{Criterion, criterion_group, criterion_main};
use qcvm_harness::testing::{Scenario, Suite, SuiteOptions};

fn thousand_scenarios(criterion: &mut Criterion) {
    let setup = support::chosen_game().load().unwrap();
    let map = setup.map();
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
                &setup,
                (0..files).map(parse).collect(),
                SuiteOptions::default(),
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
