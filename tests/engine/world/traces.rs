//! Hulls, and boxes moved through them and through entities.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Clipping, Contents, Trace};

use crate::support::stage::{BODY, PLAYER, Plan, Stage, WORLDSPAWN};
use crate::support::{GAP, assert_fails, assert_near, vector};
use qcvm_test_support::map::{Format, level};

fn shoot_east(stage: &Stage, clipping: Clipping, ignored: Entity) -> Trace {
    stage
        .trace_line(vector(0, 0, 30), vector(600, 0, 30), clipping, ignored)
        .unwrap()
}

#[test]
fn the_width_of_a_box_picks_its_hull_in_every_format() {
    for format in [Format::Bsp29, Format::Psb2, Format::Bsp2] {
        let map = level(format, WORLDSPAWN);
        let stage = Plan {
            files: &[("maps/first.bsp", &map)],
            ..Plan::default()
        }
        .start();
        assert_eq!(stage.contents(vector(-400, 0, 8)), Contents::WATER);
        // A hull's low corner is put on the box's, whatever the size of the box.
        for (radius, reach) in [
            (0.0, 0.0),
            (1.0, -1.0),
            (8.0, 24.0),
            (16.0, 16.0),
            (17.0, 47.0),
            (32.0, 32.0),
        ] {
            let (start, end, maxs) = (vector(0, 0, 100), vector(600, 0, 100), Vec3::splat(radius));
            let trace = stage
                .trace(start, -maxs, maxs, end, Clipping::Everything, PLAYER)
                .unwrap();
            assert_near(trace.end, vector(512.0 - reach - GAP, 0, 100));
            assert_eq!(
                (trace.normal, trace.entity),
                (vector(-1, 0, 0), Some(Entity::WORLD))
            );
        }
    }
}

#[test]
fn a_slanted_plane_stops_a_move_along_its_normal() {
    let stage = Stage::new("");
    let (start, end) = (vector(200, -250, 200), vector(200, -250, 0));
    let point = stage
        .trace_line(start, end, Clipping::Everything, PLAYER)
        .unwrap();
    assert_eq!(point.normal, vector(-0.6, 0, 0.8));
    assert_near(point.end, vector(200, -250, 75.0 + GAP / 0.8));
    // A box rests on its uphill edge, 16 units east, where the ramp is 12 higher.
    let (mins, maxs) = (vector(-16, -16, -24), vector(16, 16, 32));
    let body = stage
        .trace(start, mins, maxs, end, Clipping::Everything, PLAYER)
        .unwrap();
    assert_near(body.end, point.end + vector(0, 0, 12 + 24));
}

#[test]
fn a_trace_tells_how_much_of_it_was_in_a_wall() {
    let stage = Stage::new("");
    for (from, to, expected) in [
        (8, 90, (false, false)),
        (-8, 90, (true, false)),
        (-8, -9, (true, true)),
    ] {
        let trace = stage
            .trace_line(
                vector(0, 0, from),
                vector(0, 0, to),
                Clipping::Everything,
                PLAYER,
            )
            .unwrap();
        assert_eq!(
            ((trace.start_solid, trace.all_solid), trace.fraction),
            (expected, 1.0)
        );
    }
}

#[test]
fn the_nearest_solid_is_hit_unless_it_is_kin() {
    let mut stage = Stage::new("");
    stage.add(&format!("{BODY}, solid=1, origin=50 0 30"));
    let far = stage.add(&format!("{BODY}, solid=2, origin=200 0 30"));
    let near = stage.add(&format!("{BODY}, solid=2, origin=100 0 30"));
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(near)
    );
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, near).entity,
        Some(far)
    );
    stage.change(near, "owner=1");
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(far)
    );
    stage.change(PLAYER, &format!("owner={}", far.0));
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(Entity::WORLD)
    );
}

#[test]
fn a_tie_goes_to_the_entity_linked_first() {
    let mut stage = Stage::new("");
    let [first, second] = [(); 2].map(|()| stage.add(&format!("{BODY}, solid=2, origin=100 0 30")));
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(first)
    );
    stage.link(first);
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(second)
    );
}

#[test]
fn missiles_hit_monsters_from_further_away() {
    let mut stage = Stage::new("");
    let monster = stage.add(&format!("{BODY}, solid=3, flags=32, origin=100 30 30"));
    assert_eq!(
        shoot_east(&stage, Clipping::Everything, PLAYER).entity,
        Some(Entity::WORLD)
    );
    assert_eq!(
        shoot_east(&stage, Clipping::Missile, PLAYER).entity,
        Some(monster)
    );
}

#[test]
fn a_brush_model_collides_where_its_entity_is() {
    let mut stage = Stage::new("");
    let slab = stage.add_slab("origin=200 0 34");
    assert_near(
        shoot_east(&stage, Clipping::Brushes, PLAYER).end,
        vector(168.0 - GAP, 0, 30),
    );
    stage.change(slab, "movetype=0");
    let trace = stage.trace_line(
        vector(0, 0, 30),
        vector(600, 0, 30),
        Clipping::Brushes,
        PLAYER,
    );
    assert_fails(trace, "without MOVETYPE_PUSH");
}

#[test]
fn writes_count_without_a_relink() {
    for write in [".solid 0", ".absmin 900,900,900", ".origin 100,90,30"] {
        let mut stage = Stage::new(&format!("function write; set #2 {write}"));
        let entity = stage.add(&format!("{BODY}, solid=2, origin=100 0 30"));
        assert_eq!(
            shoot_east(&stage, Clipping::Everything, PLAYER).entity,
            Some(entity)
        );
        stage.invoke("write", "");
        assert_eq!(
            shoot_east(&stage, Clipping::Everything, PLAYER).entity,
            Some(Entity::WORLD),
            "{write}"
        );
    }
}
