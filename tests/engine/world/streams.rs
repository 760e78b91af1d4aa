//! The stream of packets for each client, and the sinks that take them.

use qcvm_vm::Entity;
use qcvm_world::{
    Command, DemoReader, DemoWriter, Event, MessageSink, MessageValue, Packet, PacketKind,
    Protocol, Warning,
};

use crate::support::assert_fails;
use crate::support::stage::{Plan, Stage};

/// It takes this many packets, and then fails.
struct Kinds(Vec<PacketKind>, usize);

impl MessageSink for Kinds {
    fn send(&mut self, packet: Packet<'_>) -> Result<(), String> {
        if self.0.len() == self.1 {
            return Err("the sink is full".into());
        }
        self.0.push(packet.kind);
        Ok(())
    }
}

fn two_players(source: &str) -> Stage {
    Plan {
        source,
        players: 2,
        ..Plan::default()
    }
    .prepare()
}

#[test]
fn each_client_gets_its_own_view_and_messages() {
    let mut stage = two_players("");
    for player in [2, 1] {
        stage
            .add_sink(player, Protocol::Rmq, DemoWriter::default())
            .unwrap();
    }
    stage.start("first").unwrap();
    stage.print(Entity(1), b"one");
    stage.print(Entity(2), b"two");
    stage.broadcast(b"all");
    stage.play(3);
    for (player, own) in [(1, "one"), (2, "two")] {
        let demo = stage
            .take_sink::<DemoWriter>(player)
            .unwrap()
            .finish()
            .unwrap();
        let values = |kind: &str, name| {
            let messages = DemoReader::new(&demo, "demo").unwrap().map(Result::unwrap);
            let of_kind = messages.filter(|message| message.kind == kind);
            Vec::from_iter(of_kind.map(|message| message.field(name).unwrap().clone()))
        };
        assert_eq!(
            values("setview", "entity"),
            [MessageValue::Integer(player as i32)]
        );
        assert_eq!(
            values("print", "text")[1..],
            [own, "all"].map(|text| MessageValue::Text(text.into()))
        );
    }
}

#[test]
fn packets_come_in_the_order_of_the_protocol_and_not_from_a_snapshot() {
    use PacketKind::*;
    let mut stage = two_players("function late; call precache_model 'late.mdl'");
    stage
        .add_sink(2, Protocol::default(), Kinds(Vec::new(), usize::MAX))
        .unwrap();
    stage.start("first").unwrap();
    stage.broadcast(b"hello");
    let mut snapshot = stage.clone();
    snapshot.tick().unwrap();
    assert!(snapshot.sink_mut::<Kinds>(2).is_none());
    stage.play(2);
    let late = stage.add("classname=late");
    stage.run_late_spawn_function(late).unwrap();
    assert_eq!(
        stage.sink_mut::<Kinds>(2).unwrap().0,
        [
            ServerInfo,
            Signon,
            Signon,
            Spawn,
            Update,
            Reliable,
            Update,
            RevisedServerInfo
        ]
    );
}

#[test]
fn a_sink_that_fails_is_reported_once_and_the_others_go_on() {
    let mut stage = two_players("");
    stage
        .add_sink(1, Protocol::default(), Kinds(Vec::new(), 5))
        .unwrap();
    stage.record_demo(Protocol::default()).unwrap();
    stage.start("first").unwrap();
    stage.take_events();
    stage.play(4);
    assert_eq!(
        stage.take_events(),
        [Event::Warning(Warning::Other("the sink is full".into()))]
    );
    let demo = stage.finish_demo().unwrap();
    let messages = DemoReader::new(&demo, "demo").unwrap().map(Result::unwrap);
    assert_eq!(
        messages.filter(|message| message.kind == "time").count(),
        1 + 4
    );
}

#[test]
fn a_sink_needs_a_player_and_the_same_protocol() {
    let mut stage = two_players("");
    assert_fails(
        stage.add_sink(3, Protocol::Rmq, DemoWriter::default()),
        "needs a player",
    );
    stage.record_demo(Protocol::NetQuake).unwrap();
    assert_fails(
        stage.record_demo(Protocol::Rmq),
        "already sent in protocol 15",
    );
}

#[test]
fn a_sink_that_joins_in_mid_level_is_sent_the_signon_and_the_others_are_not() {
    use PacketKind::*;
    let mut stage = two_players("");
    let kinds = || Kinds(Vec::new(), usize::MAX);
    stage.start("first").unwrap();
    stage.play(2);
    stage.add_sink(1, Protocol::default(), kinds()).unwrap();
    stage.add_sink(2, Protocol::default(), kinds()).unwrap();
    stage.play(1);
    for player in [1, 2] {
        assert_eq!(
            stage.sink_mut::<Kinds>(player).unwrap().0,
            [ServerInfo, Signon, Signon, Spawn, Update, Update]
        );
    }
}

#[test]
fn streams_go_on_in_a_copy_of_their_world_and_start_again_in_an_earlier_one() {
    let mut stage = two_players("");
    stage.record_demo(Protocol::default()).unwrap();
    stage.start("first").unwrap();
    let mut earlier = stage.clone();
    stage.play(2);
    stage.broadcast(b"once");
    stage.send_views();

    let mut copy = stage.clone();
    copy.restore_streams(stage.take_streams());
    copy.tick().unwrap();
    earlier.restore_streams(copy.take_streams());
    let demo = earlier.finish_demo().unwrap();
    assert_eq!(count(&demo, "serverinfo"), 2);
    // The banner of each server info, and the broadcast.
    assert_eq!(count(&demo, "print"), 3);
}

#[test]
fn a_player_who_joins_again_is_not_sent_a_stage_of_the_signon_again() {
    let mut stage = two_players("function ClientDisconnect");
    stage.record_demo(Protocol::default()).unwrap();
    stage.start("first").unwrap();
    for command in [Command::Leave, Command::Join] {
        stage.command(1, command).unwrap();
        stage.play(2);
    }
    let demo = stage.finish_demo().unwrap();
    assert_eq!(count(&demo, "signonnum"), 3);
    assert_eq!(count(&demo, "setangle"), 2);
}

fn count(demo: &[u8], kind: &str) -> usize {
    let messages = DemoReader::new(demo, "demo").unwrap().map(Result::unwrap);
    messages.filter(|message| message.kind == kind).count()
}
