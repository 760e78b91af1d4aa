//! The bytes that builtins put in network messages, and the events that they leave.

use qcvm_world::Destination::{All, Broadcast, Client, Signon};
use qcvm_world::{Event, Warning, global};

use super::Probe;
use crate::support::assert_fails;
use crate::support::stage::{PLAYER, Stage};

checks! {
    parts: "WriteByte WriteChar WriteShort WriteLong WriteCoord WriteAngle WriteString WriteEntity",
    overflow: "WriteString",
    broadcast: "bprint ex_bprint",
    to_one_player: "sprint ex_sprint centerprint ex_centerprint stuffcmd",
    sound: "sound",
    local_sound: "ex_localsound",
    ambient_sound: "ambientsound",
    particles: "particle",
    light_style: "lightstyle",
    scenery: "makestatic",
}

fn parts(probe: &mut Probe, stage: &mut Stage) {
    let (value, bytes): (_, &[u8]) = match probe.name {
        "WriteByte" => ("200.9", &[200]),
        "WriteChar" => ("-2", &[254]),
        "WriteShort" => ("-259", &[0xfd, 0xfe]),
        "WriteLong" => ("66051", &[3, 2, 1, 0]),
        // Eighths of a unit and 256ths of a turn, both rounded.
        "WriteCoord" => ("32.1", &[1, 1]),
        "WriteAngle" => ("-91", &[191]),
        "WriteString" => ("hi", b"hi\0"),
        _ => ("#1", &[1, 0]),
    };
    assert_fails(probe.attempt(stage, &format!("1, {value}")), "not a player");
    assert_fails(probe.attempt(stage, &format!("4, {value}")), "destination");
    stage.set_global(global::MESSAGE_ENTITY, PLAYER);
    for (number, destination) in [Broadcast, Client(PLAYER), All, Signon]
        .into_iter()
        .enumerate()
    {
        probe.call(stage, &format!("{number}, {value}"));
        assert_eq!(
            stage.message(destination),
            bytes,
            "{} to {number}",
            probe.name
        );
    }
    stage.play(1);
    assert_eq!([stage.message(All), stage.message(Signon)], [&[], bytes]);
}

fn overflow(probe: &mut Probe, stage: &mut Stage) {
    for _ in 0..64 {
        probe.call(stage, &format!("2, {}", "x".repeat(999)));
    }
    assert_fails(probe.attempt(stage, "2, x"), "64000 bytes");
}

fn broadcast(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "hi");
    assert_eq!(stage.take_events(), [Event::Broadcast(b"hi".into())]);
    assert_eq!(stage.message(Client(PLAYER)), b"\x08hi\0");
}

fn to_one_player(probe: &mut Probe, stage: &mut Stage) {
    let (entity, text) = (PLAYER, b"hi".to_vec());
    let (service, event) = match probe.name.trim_start_matches("ex_") {
        "sprint" => (8, Event::Print { entity, text }),
        "stuffcmd" => (9, Event::ClientCommand { entity, text }),
        _ => (26, Event::CenterPrint { entity, text }),
    };
    probe.call(stage, "#1, hi");
    assert_eq!(stage.take_events(), [event]);
    // Only a command for something that is no player stops the game.
    assert_eq!(
        probe.attempt(stage, "#0, hi").is_err(),
        probe.name == "stuffcmd"
    );
    assert_eq!(stage.message(Client(PLAYER)), [service, b'h', b'i', 0]);
}

fn sound(probe: &mut Probe, stage: &mut Stage) {
    stage.add("origin=1 2 0, maxs=0 0 6");
    probe.call(stage, "#2, 3, ping.wav, 1, 1");
    probe.call(stage, "#2, 3, ping.wav, 0.5, 2");
    let rest = [2 << 3 | 3, 0, 1, 8, 0, 16, 0, 24, 0];
    assert_eq!(
        stage.message(Broadcast),
        [&[6, 0], &rest[..], &[6, 3, 127, 128], &rest].concat()
    );
    assert_eq!(stage.sounds(), ["ping.wav"; 2]);
    probe.call(stage, "#2, 0, other.wav, 1, 1");
    assert!(
        stage
            .take_events()
            .contains(&Event::Warning(Warning::SoundNotPrecached(
                b"other.wav".into()
            )))
    );
    for arguments in [
        "8, ping.wav, 1, 1",
        "0, ping.wav, 2, 1",
        "0, ping.wav, 1, 5",
    ] {
        assert_fails(
            probe.attempt(stage, &format!("#2, {arguments}")),
            "a sound needs",
        );
    }
}

fn local_sound(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "#1, ping.wav");
    assert_eq!(stage.message(Client(PLAYER)), [56, 0, 1]);
}

fn ambient_sound(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "1 2 3, ping.wav, 0.5, 3");
    assert_eq!(stage.message(Signon), [29, 8, 0, 16, 0, 24, 0, 1, 127, 192]);
}

fn particles(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "1 2 3, 1 100 -100, 73, 20");
    assert_eq!(
        stage.message(Broadcast),
        [18, 8, 0, 16, 0, 24, 0, 16, 127, 128, 20, 73]
    );
}

fn light_style(probe: &mut Probe, stage: &mut Stage) {
    probe.call(stage, "5, az");
    assert_eq!(
        stage.take_events(),
        [Event::LightStyle {
            style: 5,
            pattern: b"az".into()
        }]
    );
    probe.call(stage, "64, az");
    assert_eq!(stage.message(Client(PLAYER)), b"\x0c\x05az\0");
}

fn scenery(probe: &mut Probe, stage: &mut Stage) {
    let entity = stage.add("model=absent.mdl, frame=4, skin=5, origin=1 2 3, angles=0 90 0");
    probe.call(stage, "#2");
    assert_eq!(
        stage.message(Signon),
        [20, 3, 4, 0, 5, 8, 0, 0, 16, 0, 64, 24, 0, 0]
    );
    assert!(!stage.is_in_use(entity));
}
