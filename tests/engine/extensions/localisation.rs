//! Showing the re-release's keys as text.

use qcvm_builtins::{Configuration, Localisation};
use qcvm_world::Event;

use super::Bench;

const FILE: &str = "\u{feff}// qc_gone = \"no\"\r\n\
    qc_entered = \"{} entered the game\\n\"\r\n\
    qc_got = \"You got {0}\"\n\
    qc_got_axe = \"an \\\"axe\\\" \u{e9}\u{1b}\"\n\
    qc_killed = \"{1} killed {0} {x}\"\n\
    nonsense\n";

fn prepare() -> (Bench, Localisation) {
    let files = [("localization/loc_english.txt", FILE.as_bytes())];
    let bench = Bench::with(&Configuration::default(), "tell=23", &files);
    let localisation = Localisation::load(bench.0.game().files()).unwrap();
    (bench, localisation)
}

#[test]
fn keys_are_found_in_joined_text() {
    let (_, localisation) = prepare();
    for (printed, shown) in [
        ("$qc_enteredplayer", "player entered the game\n"),
        ("$qc_got$qc_got_axe", "You got an \"axe\" \u{e9} "),
        ("$qc_gone for $5", "$qc_gone for $5"),
        ("plain {}", "plain {}"),
    ] {
        assert_eq!(localisation.translate(printed.as_bytes(), None), shown);
    }
}

#[test]
fn the_world_knows_where_arguments_begin_and_events_stay_raw() {
    let (mut bench, localisation) = prepare();
    bench.call("tell", &["$qc_killed", "ann", "bob"]).unwrap();
    let raw = b"$qc_killedannbob";
    assert_eq!(bench.0.take_events(), [Event::Broadcast(raw.into())]);
    assert_eq!(
        localisation.translate(raw, Some(&bench.0)),
        "bob killed ann {x}"
    );
}
