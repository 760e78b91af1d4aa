//! A graph of the spots that a player can get between, which grows as it is searched.

use std::cmp::Reverse;
use std::collections::{BTreeSet, BinaryHeap};

use hashbrown::HashMap;
use qcvm_vm::Vec3;
use qcvm_world::field::{ORIGIN, SOLID};
use qcvm_world::{Solid, World};

use super::moves::{Body, Footing, Probe, Spot};
use super::space::{Bounds, Nearby, flat, length, whole};

/// The distance between columns of spots. Maps have ledges and gaps that leave no more room.
pub(super) const SPACING: f32 = 16.0;
/// About what a spot takes, with its links and its key.
const BYTES_BY_SPOT: usize = 200;
/// Past this the graph starts again, and one search of it ends.
const MAX_BYTES: usize = 96 << 20;
/// How many spots are visited, and how many traces made, in the time that a tick takes.
const VISITS_IN_A_TICK: u64 = 40;
const TRACES_IN_A_TICK: u64 = 25;

// Costs are in units of distance.
const JUMP_COST: f32 = 160.0;
const SAFE_JUMP: f32 = 32.0;
const WALL_COST: u32 = 6;
const LEDGE_COST: u32 = 16;
const FAILURE_COST: u32 = 200;

/// The number of a spot in a [`Ground`].
pub(super) type SpotNumber = u32;

#[derive(Clone, Copy, Debug)]
struct Link {
    to: SpotNumber,
    cost: u16,
    is_jump: bool,
}

/// The moves from a spot, which hold while the brush entities that they passed stay where they are.
#[derive(Debug)]
struct Links {
    all: Box<[Link]>,
    swept: Bounds,
    brushes: u64,
    is_by_ledge: bool,
}

#[derive(Debug)]
struct Node {
    spot: Spot,
    area: u32,
    links: Option<Links>,
    /// What failures to get to it have added to the cost.
    penalty: u32,
    /// The last search that came to it, and how.
    search: u32,
    cost: u32,
    previous: Option<SpotNumber>,
    is_jumped_to: bool,
}

/// A spot that a search has found the cheapest way to.
#[derive(Clone, Copy, Debug)]
pub(super) struct Visit {
    pub(super) number: SpotNumber,
    pub(super) spot: Spot,
    /// For [`Nearby::around`].
    pub(super) area: usize,
    pub(super) cost: u32,
    /// Around the places that the player's origin passes as it drops to the spot.
    pub(super) column: Bounds,
}

/// What a search does after a visit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Next {
    GoOn,
    /// It goes on, but not through this spot.
    GoRound,
    Stop,
}

/// A point of a path.
#[derive(Clone, Copy, Debug)]
pub(super) struct Waypoint {
    pub(super) number: SpotNumber,
    pub(super) position: Vec3,
    pub(super) is_jumped_to: bool,
    pub(super) is_by_ledge: bool,
}

#[derive(Debug)]
pub(super) struct Ground {
    body: Body,
    /// Where the columns lie between multiples of the spacing.
    offset: Vec3,
    nodes: Vec<Node>,
    numbers: HashMap<[i32; 3], SpotNumber>,
    areas: HashMap<[i32; 2], u32>,
    searches: u32,
    visits: u64,
    traces: u64,
}

impl Ground {
    pub(super) fn new(body: Body, offset: Vec3) -> Self {
        Self {
            body,
            offset,
            nodes: Vec::new(),
            numbers: HashMap::new(),
            areas: HashMap::new(),
            searches: 0,
            visits: 0,
            traces: 0,
        }
    }

    /// The work done so far, as a number of ticks.
    pub(super) fn work(&self) -> u64 {
        self.visits / VISITS_IN_A_TICK + self.traces / TRACES_IN_A_TICK
    }

    fn is_full(&self) -> bool {
        self.nodes.len() * BYTES_BY_SPOT > MAX_BYTES
    }

    fn number(&mut self, spot: Spot) -> SpotNumber {
        let key = whole(spot.position);
        *self.numbers.entry(key).or_insert_with(|| {
            let [x, y, _] = whole((spot.position / Nearby::AREA).floor());
            let areas = self.areas.len() as u32;
            self.nodes.push(Node {
                spot,
                area: *self.areas.entry([x, y]).or_insert(areas),
                links: None,
                penalty: 0,
                search: 0,
                cost: 0,
                previous: None,
                is_jumped_to: false,
            });
            self.nodes.len() as SpotNumber - 1
        })
    }

    /// Has later paths keep away from a spot that the player failed to get to, and from those
    /// around it, which would fail alike.
    pub(super) fn penalise(&mut self, number: SpotNumber) {
        let mut around = BTreeSet::from([number]);
        for _ in 0..2 {
            let nodes = around.iter().filter_map(|&it| self.nodes.get(it as usize));
            let links = nodes.flat_map(|node| node.links.iter().flat_map(|links| &links.all));
            let steps = Vec::from_iter(links.filter(|link| !link.is_jump).map(|link| link.to));
            around.extend(steps);
        }
        for other in around {
            if let Some(node) = self.nodes.get_mut(other as usize) {
                let added = if other == number {
                    FAILURE_COST + node.penalty
                } else {
                    FAILURE_COST / 4
                };
                node.penalty = (node.penalty + added).min(FAILURE_COST << 5);
            }
        }
    }

    /// The spots around the player, who stands anywhere between them.
    fn first_spots(&mut self, world: &World) -> Vec<(SpotNumber, u32)> {
        let (body, origin) = (self.body, world.get(self.body.entity, ORIGIN));
        let mut probe = Probe::new(world, &body, origin);
        let Some(mut start) = probe.land(origin).filter(|_| origin.is_finite()) else {
            return Vec::new();
        };
        if start.footing == Footing::Liquid {
            start.position = origin;
        }
        let corner = ((origin - self.offset) / SPACING).floor() * SPACING + self.offset;
        let offsets = (-1..=2i8).flat_map(|x| (-1..=2i8).map(move |y| [x, y, 0]));
        let columns = offsets.map(|offset| corner + Vec3::from(offset.map(f32::from)) * SPACING);
        let spots = columns.filter_map(|column| probe.step(start, column));
        let cost = |spot: Spot| (length(spot.position - origin) * 1.5) as u32;
        spots.map(|spot| (self.number(spot), cost(spot))).collect()
    }

    /// Makes a spot's links true of the brush entities as they are now.
    fn update_links(&mut self, world: &World, number: SpotNumber, brushes: &mut Brushes) {
        let (body, node) = (self.body, &self.nodes[number as usize]);
        let (spot, area) = (node.spot, node.area as usize);
        let mut near = |swept: &Bounds| brushes.fingerprint(area, spot.position, swept);
        if (node.links.as_ref()).is_some_and(|links| links.brushes == near(&links.swept)) {
            return;
        }
        let mut probe = Probe::new(world, &body, spot.position);
        let moves = probe.moves(spot, SPACING);
        self.traces += probe.traces;
        let care =
            u32::from(moves.is_by_wall) * WALL_COST + u32::from(moves.is_by_ledge) * LEDGE_COST;
        let link = |&(end, is_jump): &(Spot, bool)| {
            let way = end.position - spot.position;
            let distance = length(flat(way)) + way.z.abs() * 0.5;
            let cost = match end.footing {
                // A long jump needs a run-up, for which there may be no room.
                _ if is_jump => distance * (1.0 + length(flat(way)) / SAFE_JUMP) + JUMP_COST,
                Footing::Floor => distance,
                Footing::Slope | Footing::Liquid => distance * 2.0,
            };
            Link {
                to: self.number(end),
                cost: (cost + care as f32) as u16,
                is_jump,
            }
        };
        let all = moves.ends.iter().map(link).collect();
        self.nodes[number as usize].links = Some(Links {
            all,
            swept: probe.swept,
            brushes: near(&probe.swept),
            is_by_ledge: moves.is_by_ledge,
        });
    }

    /// Visits the spots that the player could get to if nothing moved, cheapest first.
    pub(super) fn search(&mut self, world: &World, mut visit: impl FnMut(Visit) -> Next) {
        if self.is_full() {
            (self.nodes, self.numbers) = Default::default();
        }
        self.searches += 1;
        let mut brushes = Brushes::of(world, &self.body);
        let mut pending = BinaryHeap::new();
        for (number, cost) in self.first_spots(world) {
            let node = &mut self.nodes[number as usize];
            (node.search, node.cost) = (self.searches, cost);
            (node.previous, node.is_jumped_to) = (None, false);
            pending.push(Reverse((cost, number)));
        }
        while let Some(Reverse((cost, number))) = pending.pop() {
            let node = &self.nodes[number as usize];
            if cost > node.cost {
                continue;
            }
            self.visits += 1;
            let (spot, is_first) = (node.spot, node.previous.is_none());
            let previous = &self.nodes[node.previous.unwrap_or(number) as usize];
            let top = spot
                .position
                .with_z(spot.position.z.max(previous.spot.position.z));
            match visit(Visit {
                number,
                spot,
                area: node.area as usize,
                cost,
                column: Bounds::point(spot.position).including(top),
            }) {
                Next::Stop => return,
                Next::GoRound if !is_first => continue,
                _ if self.is_full() => return,
                _ => self.update_links(world, number, &mut brushes),
            }
            let links = self.nodes[number as usize].links.take();
            for link in links.iter().flat_map(|links| &links.all) {
                let next = &mut self.nodes[link.to as usize];
                let cost = cost + u32::from(link.cost) + next.penalty;
                if next.search != self.searches || cost < next.cost {
                    (next.search, next.cost) = (self.searches, cost);
                    (next.previous, next.is_jumped_to) = (Some(number), link.is_jump);
                    pending.push(Reverse((cost, link.to)));
                }
            }
            self.nodes[number as usize].links = links;
        }
    }

    /// The way to a spot that the last search visited.
    pub(super) fn path_to(&self, end: SpotNumber) -> Vec<Waypoint> {
        let previous = |&number: &SpotNumber| self.nodes[number as usize].previous;
        let waypoint = |number: SpotNumber| {
            let node = &self.nodes[number as usize];
            Waypoint {
                number,
                position: node.spot.position,
                is_jumped_to: node.is_jumped_to,
                is_by_ledge: node.links.as_ref().is_some_and(|links| links.is_by_ledge),
            }
        };
        let mut path = Vec::from_iter(std::iter::successors(Some(end), previous).map(waypoint));
        path.reverse();
        path
    }
}

/// The solid brush entities of a world.
struct Brushes {
    nearby: Nearby,
    /// For each, a number that stands for it and its place.
    fingerprints: Vec<u64>,
}

impl Brushes {
    fn of(world: &World, body: &Body) -> Self {
        let is_brush = |&entity: &_| world.get(entity, SOLID) == Solid::BRUSH;
        let describe = |entity| {
            let bounds = Bounds::of(world, entity);
            let words = bounds.min.to_array().map(f32::to_bits);
            (bounds.touched_by(body.bounds), fingerprint(entity.0, words))
        };
        let entities = world.entities_after(body.entity).filter(is_brush);
        let (boxes, fingerprints) = entities.map(describe).unzip();
        Self {
            nearby: Nearby::new(boxes, body.jump_range(SPACING) + SPACING),
            fingerprints,
        }
    }

    fn fingerprint(&mut self, area: usize, point: Vec3, swept: &Bounds) -> u64 {
        let near = self.nearby.around(area, point);
        let passed = near.filter(|(_, bounds)| bounds.overlaps(swept));
        passed.fold(0, |all, (index, _)| all ^ self.fingerprints[index])
    }
}

/// A number for an entity and a place, which is the same on every platform. Those of several
/// entities can be combined with `^`.
pub(super) fn fingerprint(entity: u32, place: [u32; 3]) -> u64 {
    let mix = |seed: u64, word: u32| fastrand::Rng::with_seed(seed ^ u64::from(word)).u64(..);
    place.into_iter().fold(mix(0, entity), mix)
}
