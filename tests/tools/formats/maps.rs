use qcvm_vm::Vec3;

use super::sample_world;
use crate::support::{Sandbox, assert_in_order};

const ENTITIES: &str = r#"{ "classname" "worldspawn" "message" "Keep" }
{ "classname" "monster_guard" "spawnflags" "256" "target" "gate" "killtarget" "gone\" }
{ "classname" "func_door" "model" "*1" "targetname" "gate" }
{ "classname" "trigger_secret" "spawnflags" "1024" }"#;

#[test]
fn faces_are_flat_and_go_clockwise_round_their_normals() {
    let world = sample_world();
    let geometry = world.game().map("sample").unwrap().geometry().unwrap();
    assert!(geometry.models.len() > 1 && geometry.models[0].faces.len() > 20);
    for face in geometry.models.iter().flat_map(|model| &model.faces) {
        let spokes = Vec::from_iter(
            face.vertices
                .iter()
                .map(|&corner| corner - face.vertices[0]),
        );
        assert!(
            spokes
                .iter()
                .all(|spoke| spoke.dot(face.normal).abs() < 0.1)
        );
        let area: Vec3 = spokes.windows(2).map(|pair| pair[0].cross(pair[1])).sum();
        assert!(area.dot(face.normal) < 0.0);
    }
    let obj = Sandbox::empty().qcvm("map sample --obj").succeeds().output;
    let count = |start| obj.lines().filter(|line| line.starts_with(start)).count();
    assert_eq!(count("o "), geometry.models.len());
    assert_eq!(
        count("f "),
        geometry
            .models
            .iter()
            .map(|model| model.faces.len())
            .sum::<usize>()
    );
}

#[test]
fn the_summary_and_the_graph_follow_the_entities() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.ent", ENTITIES);
    let summary = sandbox.qcvm("map sample --ent a.ent --json").json();
    assert_eq!([&summary["format"], &summary["title"]], ["BSP29", "Keep"]);
    let skills = &summary["skills"];
    assert_eq!(
        [&skills["easy"]["monsters"], &skills["hard"]["monsters"]],
        [0, 1]
    );
    assert_eq!(
        [&skills["easy"]["secrets"], &skills["hard"]["secrets"]],
        [1, 0]
    );
    let graph = sandbox
        .qcvm("map sample --ent a.ent --graph")
        .succeeds()
        .output;
    assert_in_order(
        &graph,
        &[
            "line 3",
            "e1 -> e2",
            r#""gone\\""#,
            "red",
            "e1 -> n1",
            "dashed",
        ],
    );
}

#[test]
fn exported_entities_play_as_the_map_does() {
    let sandbox = Sandbox::empty();
    sandbox.qcvm("map sample --entities a.ent").succeeds();
    assert_eq!(
        sandbox.qcvm("run --json --ent a.ent").json(),
        sandbox.qcvm("run --json").json()
    );
    assert_eq!(
        sandbox.qcvm("map sample --entities --json").json()[0]["classname"],
        "worldspawn"
    );
}

#[test]
fn classes_are_replaced_once_or_dropped() {
    let sandbox = Sandbox::empty();
    sandbox.write("a.ent", ENTITIES);
    sandbox.write("swap", "\u{feff}# Swap\r\nmonster_guard -> func_door\r\nfunc_door\tmonster_guard\r\ntrigger_secret -");
    let entities = sandbox
        .qcvm("map sample --ent a.ent --replace swap --entities --json")
        .json();
    let classes = entities
        .as_array()
        .unwrap()
        .iter()
        .map(|entity| &entity["classname"]);
    assert_eq!(
        Vec::from_iter(classes),
        ["worldspawn", "func_door", "monster_guard"]
    );
    sandbox.write("typo", "monster_guard monster_gaurd");
    let run = sandbox.qcvm("run --ticks 0 --json --replace typo");
    assert_eq!(
        run.fails(0, &["typo:1", "did you mean"]).json()["total_monsters"],
        0
    );
    sandbox.write("bad", "\nlonely");
    sandbox
        .qcvm("run --replace bad")
        .fails(2, &["bad:2", "two classnames"]);
}

#[test]
fn damaged_faces_stop_an_export_but_not_a_run() {
    let sandbox = Sandbox::with_sample("id1");
    let mut map = std::fs::read(sandbox.path("id1/maps/sample.bsp")).unwrap();
    // The length of the lump of vertices.
    map[32..36].fill(0);
    sandbox.write("id1/maps/sample.bsp", map);
    sandbox.write("old.obj", "old");
    sandbox
        .qcvm("map sample --obj old.obj")
        .fails(2, &["sample.bsp", "out of range"]);
    assert_eq!(sandbox.read("old.obj"), "old");
    sandbox.qcvm("run id1 --map sample --ticks 1").succeeds();
}
