//! The implicit area tree and its index of boxes.

use fastrand::Rng;
use glam::Vec3;
use qcvm_vm::Entity;

use super::plain::PlainArea;
use super::{movement, point};
use crate::collision::{Area, Bounds, Class};
use crate::entity::kinds::Solid;

/// More than one block of the index.
const ENTITIES: u32 = 400;

fn random_box(random: &mut Rng) -> Bounds {
    let corner = point(
        random,
        Vec3::new(-600.0, -400.0, -50.0),
        Vec3::new(600.0, 400.0, 50.0),
    );
    let mut bounds = Bounds::new(corner, corner + movement(random).abs());
    match random.u8(..100) {
        0 => bounds.min[random.usize(..3)] = f32::NAN,
        1 => bounds.max[random.usize(..3)] = [f32::NAN, f32::INFINITY, -1e30][random.usize(..3)],
        _ => {}
    }
    bounds
}

#[test]
fn searches_meet_the_same_entities_in_the_same_order() {
    let (random, mut met) = (&mut Rng::with_seed(4), 0);
    let level = Bounds::new(
        Vec3::new(-512.0, -320.0, -64.0),
        Vec3::new(512.0, 320.0, 64.0),
    );
    let (mut area, mut plain) = (Area::new(level), PlainArea::new(level, 0));
    (0..ENTITIES).for_each(|_| area.grow());
    let mut fields = vec![(Bounds::POINT, Solid::NOT); ENTITIES as usize];

    for round in 0..10_000 {
        if round % 100 == 99 {
            let packed = area.pack();
            area.link(Entity(0), &level);
            area.restore(&packed);
        }
        let (entity, bounds) = (Entity(random.u32(..ENTITIES)), random_box(random));
        let solid = [Solid::NOT, Solid::TRIGGER, Solid::BOX, Solid::BRUSH][random.usize(..4)];
        // The game writes the fields, and usually links afterwards.
        fields[entity.index()] = (bounds, solid);
        area.update(entity, &bounds, solid);
        match random.u8(..10) {
            0 => {}
            1 => {
                area.unlink(entity, &bounds);
                plain.unlink(entity);
            }
            _ => {
                plain.unlink(entity);
                if area.link(entity, &bounds) {
                    plain.link(entity, &bounds, solid == Solid::TRIGGER);
                }
            }
        }

        let (search, except) = (random_box(random), Entity(random.u32(..ENTITIES)));
        let mut reached = Vec::new();
        plain.search(&search, &mut reached);
        reached.retain(|&(entity, _)| entity != except);
        let is_misfiled = |&(entity, trigger): &(Entity, bool)| {
            !trigger && fields[entity.index()].1 == Solid::TRIGGER
        };
        assert_eq!(
            area.misfiled_trigger(&search, except, &Default::default())
                .is_some(),
            reached.iter().any(is_misfiled)
        );

        for (class, list, kinds) in [
            (Class::Solid, false, &[Solid::BOX, Solid::BRUSH][..]),
            (Class::Brush, false, &[Solid::BRUSH]),
            (Class::Trigger, true, &[Solid::TRIGGER]),
        ] {
            let counts = |&&(entity, trigger): &&(Entity, bool)| {
                let (bounds, solid) = fields[entity.index()];
                trigger == list && kinds.contains(&solid) && bounds.touches(&search)
            };
            let expected: Vec<_> = reached
                .iter()
                .filter(counts)
                .map(|&(entity, _)| entity)
                .collect();
            let mut found = Vec::new();
            area.each_found(
                area.find(class, &search, except).0,
                class,
                &search,
                except,
                |entity| {
                    let rank = area.rank(entity, &search);
                    assert_eq!(
                        area.rank_among(entity, &search, true).is_some(),
                        rank.is_some()
                    );
                    found.extend(rank.map(|rank| (rank, entity)));
                },
            );
            found.sort_unstable();
            assert_eq!(
                found.iter().map(|&(_, entity)| entity).collect::<Vec<_>>(),
                expected
            );
            met += expected.len();
        }

        let mut everyone = Vec::new();
        for class in Class::EVERYONE {
            area.each_found(
                area.find(class, &search, except).0,
                class,
                &search,
                except,
                |entity| everyone.push(entity),
            );
        }
        everyone.sort_unstable();
        let touches =
            |entity: &Entity| *entity != except && fields[entity.index()].0.touches(&search);
        assert_eq!(
            everyone,
            (0..ENTITIES)
                .map(Entity)
                .filter(touches)
                .collect::<Vec<_>>()
        );
    }
    assert!(met > 30_000, "only {met} were met");
}
