//! The grids, the patches, the single descent, and the test for a clear miss.

use std::sync::Arc;

use fastrand::Rng;
use glam::Vec3;

use super::plain::PlainHull;
use super::{movement, point, spelled};
use crate::collision::clearance::Line;
use crate::collision::patch::Patch;
use crate::collision::shape::clip_to_box;
use crate::collision::{Bounds, Brush, Hulls, Node, NodeBudget, Plane, Trace, cuboid};
use crate::entity::kinds::Contents;
use crate::formats::bsp::{self, Submodel};

/// The boxes that pick each of the three hulls, and that need no offset in it.
const MOVERS: [(Vec3, Vec3); 3] = [
    (Vec3::ZERO, Vec3::ZERO),
    (Vec3::new(-16.0, -16.0, -24.0), Vec3::new(16.0, 16.0, 32.0)),
    (Vec3::new(-32.0, -32.0, -24.0), Vec3::new(32.0, 32.0, 64.0)),
];

/// Compares grids that are all built, and grids that are built as they are asked, with no grid.
/// Returns how many traces hit something, how many started in solid, and how many places were
/// found open by a patch.
fn compare(
    random: &mut Rng,
    nodes: &[Node],
    level: &Submodel,
    traces: usize,
) -> (usize, usize, usize) {
    let hulls = Hulls::with_grids(nodes, level);
    (hulls.grids.iter()).for_each(|grid| grid.build_all(&hulls.forest));
    let (growing, mut growing_patch) = (Hulls::with_grids(nodes, level), Patch::NOWHERE);
    let (low, high) = (
        Vec3::from(level.bounds.min) - 80.0,
        Vec3::from(level.bounds.max) + 80.0,
    );
    let (mut hits, mut buried, mut open) = (0, 0, 0);
    let [mut level_patch, mut hull_patch] = [Patch::NOWHERE; 2];
    let mut start = Vec3::ZERO;
    for _ in 0..traces {
        let size = random.usize(..3);
        let plain = PlainHull {
            nodes,
            root: level.roots[size],
        };
        let (end, mover) = (
            start + movement(random),
            Bounds::new(MOVERS[size].0, MOVERS[size].1),
        );
        let [(mut trace, work), (early_trace, early_work)] = [&hulls, &growing].map(|hulls| {
            let mut trace = Trace::towards(end);
            let work = hulls.clip(start.into(), &mover, end.into(), &mut trace);
            (trace, work.unwrap())
        });
        assert_eq!((spelled(&early_trace), early_work), (spelled(&trace), work));
        trace.entity = None;
        assert_eq!(
            spelled(&trace),
            spelled(&plain.trace(Vec3::ZERO, start, end)),
            "{start} to {end}"
        );
        assert_eq!(
            hulls.contents(end.into()),
            plain.contents(0, end),
            "at {end}"
        );
        // A short walk, so that patches are used again and left by every face.
        let mut place = end;
        for _ in 0..4 {
            assert_eq!(
                hulls.contents_near(place.into(), &mut level_patch),
                plain.contents(0, place),
                "at {place}"
            );
            let is_open = hulls.is_open_for(&mover, place.into(), &mut hull_patch);
            assert_eq!(
                growing.is_open_for(&mover, place.into(), &mut growing_patch),
                is_open
            );
            if is_open {
                assert!(
                    !plain.trace(Vec3::ZERO, place, place).start_solid,
                    "at {place}"
                );
                open += 1;
            }
            place = point(random, place - 24.0, place + 24.0);
        }
        let across = (end + movement(random)).with_z(end.z);
        let corners = [end, end.with_y(across.y), across.with_y(end.y), across];
        assert_eq!(
            hulls.is_solid_at_corners(end.into(), across.into()),
            corners
                .iter()
                .all(|&corner| plain.contents(0, corner) == Contents::SOLID),
            "{end} to {across}"
        );
        hits += usize::from(trace.fraction < 1.0);
        buried += usize::from(trace.start_solid);
        // Going on from a wall is what games do, and where the close calls are.
        start = if trace.start_solid || random.u8(..8) == 0 {
            point(random, low, high)
        } else {
            trace.end
        };
    }
    (hits, buried, open)
}

#[test]
fn grids_change_nothing_in_a_compiled_map() {
    let (_, bytes) = qcvm_sample::FILES
        .iter()
        .find(|(name, _)| name.ends_with(".bsp"))
        .unwrap();
    let map = bsp::parse(bytes).unwrap();
    let (hits, buried, open) = compare(
        &mut Rng::with_seed(1),
        &map.hull_nodes,
        &map.submodels[0],
        60_000,
    );
    assert!(
        hits > 3000 && buried > 3000 && open > 3000,
        "{hits} hits, {buried} buried, {open} open"
    );
}

fn grow_tree(random: &mut Rng, nodes: &mut Vec<Node>, depth: usize) -> i32 {
    if depth == 0 || depth < 6 && random.u8(..5) == 0 {
        return [-1, -1, -1, -2, -2, -3][random.usize(..6)];
    }
    let through = point(random, Vec3::splat(-400.0), Vec3::splat(400.0));
    let plane = match random.usize(..4) {
        axis @ 0..3 => Plane::new(Vec3::AXES[axis], through[axis], axis as i32),
        _ => {
            let (normal, _) = crate::math::direction_and_length(Vec3::from_array(
                [(); 3].map(|()| random.f32() - 0.5),
            ));
            Plane::new(normal, normal.dot(through), 3)
        }
    };
    let index = nodes.len();
    nodes.push(Node {
        plane,
        children: [0; 2],
    });
    nodes[index].children = [(); 2].map(|()| grow_tree(random, nodes, depth - 1));
    index as i32
}

#[test]
fn grids_change_nothing_in_random_trees() {
    let (random, mut total) = (&mut Rng::with_seed(2), 0);
    for _ in 0..20 {
        let mut nodes = Vec::new();
        let roots = [(); 3].map(|()| grow_tree(random, &mut nodes, 9));
        let level = Submodel {
            bounds: Bounds::cube(400.0),
            roots,
            visible_leaves: 0,
            depth: 9,
        };
        total += compare(random, &nodes, &level, 3000).0;
    }
    assert!(total > 3000, "{total} hits");
}

#[test]
fn a_trace_through_very_many_planes_counts_for_them_all() {
    let sheet = |index: i32| Node {
        plane: Plane::new(Vec3::X, index as f32 / 16.0, 0),
        children: [if index < 499 { index + 1 } else { -1 }, -1],
    };
    let nodes: Vec<_> = (0..500).map(sheet).collect();
    let level = Submodel {
        bounds: Bounds::cube(100.0),
        roots: [0; 3],
        visible_leaves: 0,
        depth: 500,
    };
    let (hulls, end) = (Hulls::with_grids(&nodes, &level), Vec3::X * 35.0);
    for _ in 0..100 {
        let trace = &mut Trace::towards(end);
        let work = hulls.clip(Vec3::NEG_X.into(), &Bounds::POINT, end.into(), trace);
        assert_eq!(work, Some(501 * hulls.steps));
    }
}

#[test]
fn threads_that_build_one_grid_agree_with_the_whole_tree() {
    let (_, bytes) = (qcvm_sample::FILES.iter())
        .find(|(name, _)| name.ends_with(".bsp"))
        .unwrap();
    let map = bsp::parse(bytes).unwrap();
    let (nodes, Bounds { min, max }) = (&map.hull_nodes, map.submodels[0].bounds);
    let hulls = Hulls::with_grids(nodes, &map.submodels[0]);
    let ask_around = || {
        // With one seed, the threads come to each cell together.
        let random = &mut Rng::with_seed(7);
        for place in (0..50_000).map(|_| point(random, min.into(), max.into())) {
            let expected = PlainHull { nodes, root: 0 }.contents(0, place);
            assert_eq!(hulls.contents(place.into()), expected, "at {place}");
        }
    };
    std::thread::scope(|scope| (0..4).for_each(|_| _ = scope.spawn(ask_around)));
}

#[test]
fn a_clear_miss_is_never_a_hit() {
    let (random, mut cleared) = (&mut Rng::with_seed(3), 0);
    for _ in 0..200_000 {
        let bounds = Bounds::new(
            point(random, Vec3::splat(-48.0), Vec3::ZERO),
            point(random, Vec3::ZERO, Vec3::splat(48.0)),
        );
        // Through a point beside a corner, so that most of them graze it.
        let beside =
            Vec3::from(bounds.max) + Vec3::from_array([(); 3].map(|()| random.f32() * 1.2 - 0.4));
        let along = movement(random) * [1.0, 10.0][random.usize(..2)];
        let (start, end) = (beside - along * random.f32(), beside + along * random.f32());
        if Line::new(start.into(), end.into()).misses(&bounds, Vec3::ZERO.into()) {
            let mut trace = Trace::towards(end);
            clip_to_box(
                &bounds,
                Vec3::ZERO.into(),
                start.into(),
                end.into(),
                &mut trace,
            );
            assert!(
                trace.fraction == 1.0 && !trace.start_solid,
                "{bounds:?}, {start} to {end}"
            );
            cleared += 1;
        }
    }
    assert!(cleared > 50_000, "only {cleared} were cleared");
}

#[test]
fn a_clear_miss_of_a_brush_model_is_never_a_hit() {
    let (random, mut cleared, mut met) = (&mut Rng::with_seed(6), 0, 0);
    for _ in 0..200 {
        // A random tree within a box, as a door is.
        let outline = Bounds::new(
            point(random, Vec3::splat(-300.0), Vec3::ZERO),
            point(random, Vec3::ZERO, Vec3::splat(300.0)),
        );
        let mut nodes = cuboid::nodes(&outline).to_vec();
        nodes[5].children[0] = grow_tree(random, &mut nodes, 4);
        let level = Submodel {
            bounds: Bounds::POINT,
            roots: [0; 3],
            visible_leaves: 0,
            depth: 10,
        };
        let brush = Brush::new(
            Arc::new(Hulls::plain(&nodes, &level)),
            level.roots,
            &mut NodeBudget::default(),
        );
        for _ in 0..500 {
            let mover = Bounds::new(
                point(random, Vec3::splat(-40.0), Vec3::ZERO),
                point(random, Vec3::ZERO, Vec3::splat(40.0)),
            );
            let origin = point(random, Vec3::splat(-3000.0), Vec3::splat(3000.0));
            let (bounds, offset) = brush.solid_bounds(origin.into(), &mover);
            let beside = point(
                random,
                Vec3::from(bounds.max) - 6.0,
                Vec3::from(bounds.max) + 2.0,
            ) + Vec3::from(offset);
            let along = movement(random);
            let (start, end) = (beside - along * random.f32(), beside + along * random.f32());
            let mut trace = Trace::towards(end);
            brush.clip(
                origin.into(),
                start.into(),
                &mover,
                end.into(),
                &mut trace,
                &Default::default(),
            );
            let is_met = trace.fraction != 1.0 || trace.start_solid;
            let is_cleared = Line::new(start.into(), end.into()).misses(&bounds, offset);
            assert!(
                !(is_met && is_cleared),
                "{bounds:?} at {offset}, {start} to {end}"
            );
            (cleared, met) = (cleared + usize::from(is_cleared), met + usize::from(is_met));
        }
    }
    assert!(
        cleared > 10_000 && met > 5000,
        "{cleared} cleared, {met} met"
    );
}

#[test]
fn a_box_is_met_as_its_hull_would_be() {
    let (random, mut hits, mut buried) = (&mut Rng::with_seed(5), 0, 0);
    for _ in 0..100_000 {
        // Far out, floats are coarser than the gap that a trace leaves.
        let scale = [1.0, 1.0, 1.0, 30_000.0][random.usize(..4)];
        let mut around =
            |low: f32, high: f32| point(random, Vec3::splat(low), Vec3::splat(high)) * scale;
        let bounds = Bounds::new(around(-48.0, 4.0), around(-4.0, 48.0));
        let (origin, start) = (around(-8.0, 8.0), around(-60.0, 60.0));
        let end = match random.bool() {
            true => start + movement(random) * scale,
            false => movement(random) - start,
        };
        let mut trace = Trace::towards(end);
        clip_to_box(&bounds, origin.into(), start.into(), end.into(), &mut trace);
        let plain = PlainHull {
            nodes: &cuboid::nodes(&bounds),
            root: 0,
        };
        assert_eq!(
            spelled(&trace),
            spelled(&plain.trace(origin, start, end)),
            "{bounds:?}, {start} to {end}"
        );
        hits += usize::from(trace.fraction < 1.0);
        buried += usize::from(trace.start_solid);
    }
    assert!(
        hits > 10_000 && buried > 3000,
        "{hits} hits, {buried} buried"
    );
}
