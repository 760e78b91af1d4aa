//! What a demo makes of particular entities and messages.

use qcvm_world::{DemoMessage, DemoReader, Event, MessageValue, Protocol, Warning};

use crate::support::stage::{Plan, Stage};

fn recording(source: &str, entities: &str, protocol: Protocol) -> Stage {
    let mut stage = Plan {
        source,
        entities,
        ..Plan::default()
    }
    .prepare();
    stage.record_demo(protocol).unwrap();
    stage.start("first").unwrap();
    stage
}

fn messages(stage: &mut Stage, kind: &str) -> Vec<DemoMessage> {
    let demo = stage.finish_demo().unwrap();
    let all = DemoReader::new(&demo, "demo").unwrap().map(Result::unwrap);
    all.filter(|message| message.kind == kind).collect()
}

#[test]
fn only_later_protocols_carry_alpha_large_frames_and_far_places() {
    let source = "function prop; call precache_model 'prop'; call setmodel self 'prop'; call makestatic self";
    let entities = r#"{ "classname" "prop" "alpha" "0.5" "frame" "300" "origin" "5000 0 0" }"#;
    let statics = |protocol| messages(&mut recording(source, entities, protocol), "spawnstatic");
    assert_eq!(statics(Protocol::NetQuake), []);
    for (protocol, east) in [
        (Protocol::FitzQuake, 5000.0 - 8192.0),
        (Protocol::Rmq, 5000.0),
    ] {
        let prop = &statics(protocol)[0];
        assert_eq!(prop.field("alpha"), Some(&MessageValue::Integer(128)));
        assert_eq!(prop.field("frame"), Some(&MessageValue::Integer(300)));
        assert_eq!(
            prop.field("origin"),
            Some(&MessageValue::Vector([east, 0.0, 0.0].into()))
        );
    }
}

#[test]
fn a_demo_goes_on_through_a_change_of_level() {
    let mut stage = recording("", "", Protocol::default());
    stage.console("changelevel second\n").unwrap();
    stage.broadcast(b"between ticks");
    stage.tick().unwrap();
    stage.tick().unwrap();
    let demo = stage.finish_demo().unwrap();
    let kinds = DemoReader::new(&demo, "demo")
        .unwrap()
        .map(|message| message.unwrap().kind);
    let landmarks = kinds.filter(|kind| ["serverinfo", "stufftext", "print"].contains(kind));
    let expected = [
        "print",
        "serverinfo",
        "stufftext",
        "print",
        "serverinfo",
        "print",
    ];
    assert_eq!(Vec::from_iter(landmarks), expected);
}

#[test]
fn a_message_with_a_part_missing_is_blamed_on_its_own_function() {
    let start = "call WriteByte 0 23; call WriteByte 0 2; call WriteCoord 0 1; call WriteCoord 0 9";
    let source = format!("function short; {start}\nfunction whole; {start}; call WriteCoord 0 9");
    for (calls, expected) in [
        (["whole", "whole"], 0),
        (["short", "whole"], 1),
        (["whole", "short"], 1),
    ] {
        let mut stage = recording(&source, "", Protocol::default());
        for name in calls {
            let function = stage.game().program().find_function(name).unwrap();
            std::ops::DerefMut::deref_mut(&mut stage)
                .call(function)
                .unwrap();
        }
        stage.tick().unwrap();
        let writers = stage
            .take_events()
            .into_iter()
            .filter_map(|event| match event {
                Event::Warning(Warning::MalformedMessage { writer, .. }) => {
                    Some(writer[..5].to_owned())
                }
                _ => None,
            });
        assert_eq!(Vec::from_iter(writers), vec!["short"; expected]);
    }
}
