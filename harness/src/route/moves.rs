//! The steps, drops, jumps and strokes that traces say a player could make from a spot.
//!
//! These are only proposals. A route holds nothing that the game itself has not played.

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Clipping, Contents, STEP_HEIGHT, Trace, World};

use super::space::{Bounds, flat, length};

/// A surface whose normal points up less than this cannot be stood on.
const FLOOR_NORMAL: f32 = 0.7;
const DEEPEST_FALL: f32 = 4096.0;
/// A drop of more than this cannot be undone by a jump.
const LEDGE_HEIGHT: f32 = 40.0;
/// The distance between the depths at which a swimmer's spots lie.
const SWIMMING_LAYER: f32 = 32.0;
/// Maps are built on a grid, so a swimmer at this height is just clear of most floors.
const FIRST_LAYER: f32 = 25.0;
/// How far above the surface the origin of a player who climbs out of water can rise.
const WATER_EXIT_HEIGHT: f32 = 52.0;
/// The share of top speed that a jump is counted on to have.
const TAKE_OFF_SHARE: f32 = 0.95;
const MAX_STEPS_IN_A_JUMP: f32 = 96.0;
const DIRECTIONS: [[i8; 2]; 8] = [
    [1, 0],
    [0, 1],
    [-1, 0],
    [0, -1],
    [1, 1],
    [-1, 1],
    [-1, -1],
    [1, -1],
];

/// A player's size and abilities in one game.
#[derive(Clone, Copy, Debug)]
pub(super) struct Body {
    pub(super) entity: Entity,
    /// Around its origin.
    pub(super) bounds: Bounds,
    pub(super) speed: f32,
    pub(super) jump_speed: f32,
    pub(super) gravity: f32,
}

impl Body {
    pub(super) fn jump_height(&self) -> f32 {
        self.jump_speed * self.jump_speed / (2.0 * self.gravity)
    }

    /// How far a jump is followed, which allows for landing well below its start.
    pub(super) fn jump_range(&self, spacing: f32) -> f32 {
        let seconds = 4.0 * self.jump_speed / self.gravity;
        (seconds * self.speed).min(MAX_STEPS_IN_A_JUMP * spacing)
    }

    /// Moves the body, unless it starts in something.
    pub(super) fn sweep(
        &self,
        world: &World,
        from: Vec3,
        to: Vec3,
        clipping: Clipping,
    ) -> Option<Trace> {
        let Bounds { min, max } = self.bounds;
        let trace = world.trace(from, min, max, to, clipping, self.entity);
        trace.ok().filter(|trace| !trace.start_solid)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Footing {
    Floor,
    /// The player slides off it.
    Slope,
    Liquid,
}

/// A place where a player's origin can come to rest.
#[derive(Clone, Copy, Debug)]
pub(super) struct Spot {
    pub(super) position: Vec3,
    pub(super) footing: Footing,
}

/// The moves from one spot.
#[derive(Debug, Default)]
pub(super) struct Moves {
    /// Where each ends, and whether it is a jump.
    pub(super) ends: Vec<(Spot, bool)>,
    pub(super) is_by_wall: bool,
    pub(super) is_by_ledge: bool,
}

/// Makes traces through the level and its brush entities, and remembers where they went.
pub(super) struct Probe<'a> {
    world: &'a World,
    body: &'a Body,
    /// Around every place that the body's origin has been in.
    pub(super) swept: Bounds,
    pub(super) traces: u64,
}

impl<'a> Probe<'a> {
    pub(super) fn new(world: &'a World, body: &'a Body, start: Vec3) -> Self {
        Self {
            world,
            body,
            swept: Bounds::point(start),
            traces: 0,
        }
    }

    fn sweep(&mut self, from: Vec3, to: Vec3) -> Option<Trace> {
        self.traces += 1;
        let trace = self.body.sweep(self.world, from, to, Clipping::Brushes)?;
        self.swept = self.swept.including(trace.end);
        Some(trace)
    }

    fn rise(&mut self, from: Vec3, height: f32) -> Option<Trace> {
        self.sweep(from, from + Vec3::Z * height)
    }

    /// Where a level move to a column ends, if nothing is in its way.
    fn cross(&mut self, from: Vec3, column: Vec3) -> Option<Vec3> {
        let trace = self.sweep(from, column.with_z(from.z))?;
        (trace.fraction == 1.0).then_some(trace.end)
    }

    /// Whether a player here is in up to the waist, and so swims.
    fn swims_at(&self, point: Vec3) -> bool {
        let contents = self.world.contents(point + self.body.bounds.centre());
        contents.is_liquid() && contents != Contents::SKY
    }

    /// The highest place in the liquid between one that is in it and one above that is not.
    fn surface(&self, mut below: Vec3, mut above: Vec3) -> Vec3 {
        // Far from the origin, two floats can be more than a unit apart with none between them.
        for _ in 0..f32::MANTISSA_DIGITS {
            if above.z - below.z <= 1.0 {
                break;
            }
            let middle = (below + above) * 0.5;
            *match self.swims_at(middle) {
                true => &mut below,
                false => &mut above,
            } = middle;
        }
        below
    }

    /// Where a player who is let go here comes to rest.
    pub(super) fn land(&mut self, mut from: Vec3) -> Option<Spot> {
        if !self.swims_at(from) {
            let fall = self.rise(from, -DEEPEST_FALL)?;
            if !self.swims_at(fall.end) {
                let footing = match fall.normal.z >= FLOOR_NORMAL {
                    true => Footing::Floor,
                    false => Footing::Slope,
                };
                let position = fall.end;
                return (fall.fraction < 1.0).then_some(Spot { position, footing });
            }
            from = self.surface(fall.end, from);
        }
        let position = self.sweep(from, from.with_z(layer_below(from.z)))?.end;
        let footing = Footing::Liquid;
        Some(Spot { position, footing })
    }

    /// Walks to a column, up any stairs, and gives the place above it before any drop.
    fn stride(&mut self, from: Vec3, column: Vec3) -> Option<Vec3> {
        let level = self.sweep(from, column.with_z(from.z))?;
        let mut place = level.end;
        if level.fraction == 1.0 {
            return Some(place);
        }
        for _ in 0..3 {
            let raised = self.rise(place, STEP_HEIGHT)?.end;
            let onward = self.sweep(raised, column.with_z(raised.z))?;
            if onward.fraction == 1.0 {
                return Some(onward.end);
            } else if length(flat(onward.end - place)) < 2.0 {
                return None;
            }
            let tread = self.rise(onward.end, -STEP_HEIGHT)?;
            place = (tread.normal.z >= FLOOR_NORMAL).then_some(tread.end)?;
        }
        None
    }

    /// The end of a step, a drop or a stroke to a column nearby.
    pub(super) fn step(&mut self, from: Spot, column: Vec3) -> Option<Spot> {
        let start = from.position;
        let above = match from.footing {
            Footing::Floor => self.stride(start, column),
            Footing::Slope => self.cross(start, column),
            // An opening under water may be at any height between two layers.
            Footing::Liquid => self.cross(start, column).or_else(|| {
                let top = self.rise(start, SWIMMING_LAYER)?.end.z;
                let heights = [8.0, 16.0, 24.0].map(|height| (start.z + height).min(top));
                (heights.into_iter()).find_map(|z| self.cross(start.with_z(z), column))
            }),
        };
        let end = self.land(above?)?;
        (end.footing != Footing::Slope || end.position.z < start.z).then_some(end)
    }

    /// Follows a running jump, and adds its first landing on each surface below it. A player can
    /// brake in the air, and so come down anywhere under the arc.
    fn jump(
        &mut self,
        from: Vec3,
        step: Vec3,
        mut last_floor: f32,
        moves: &mut Moves,
    ) -> Option<()> {
        let (body, mut place) = (self.body, from);
        let seconds = length(step) / (body.speed * TAKE_OFF_SHARE);
        let mut climb = body.jump_speed;
        let range = body.jump_range(step.abs().max_element());
        for _ in 0..(range / length(step)) as usize {
            let height = (climb - body.gravity * seconds * 0.5) * seconds;
            let lifted = self.rise(place, height)?;
            climb -= body.gravity * seconds;
            match lifted.fraction < 1.0 {
                true if height < 0.0 => break,
                true => climb = 0.0,
                false => {}
            }
            let ahead = self.cross(lifted.end, place + step);
            // A player who meets a wall slides up and down it, and may get over it or through it.
            place = ahead.or_else(|| {
                let rest = (climb.max(0.0) * climb / (2.0 * body.gravity) - 2.0).max(0.0);
                [rest, -16.0, -32.0]
                    .into_iter()
                    .filter(|&slide| slide != 0.0)
                    .find_map(|slide| {
                        let end = self.rise(lifted.end, slide)?.end;
                        self.cross(end, place + step)
                    })
            })?;
            let landing = self.land(place);
            let floor = landing.map_or(f32::MIN, |spot| spot.position.z);
            if let Some(spot) = landing.filter(|spot| spot.footing != Footing::Slope) {
                if (floor - last_floor).abs() > STEP_HEIGHT {
                    moves.ends.push((spot, true));
                }
                last_floor = floor;
            } else {
                last_floor = f32::MIN;
            }
            if ahead.is_none() || self.swims_at(place) {
                break;
            }
        }
        Some(())
    }

    /// Adds the strokes up and down, and gives the highest place from which to leave the liquid, if
    /// the surface is near.
    fn swim_vertically(&mut self, from: Vec3, moves: &mut Moves) -> Option<Vec3> {
        let mut exit = None;
        for z in [
            layer_below(from.z - 1.0),
            layer_below(from.z) + SWIMMING_LAYER,
        ] {
            let position = self.sweep(from, from.with_z(z))?.end;
            if position.z > from.z && !self.swims_at(position) {
                let surface = self.surface(from, position);
                exit = Some(self.rise(surface, WATER_EXIT_HEIGHT)?.end);
            } else if (position.z - from.z).abs() > 1.0 {
                moves.ends.extend(match self.swims_at(position) {
                    true => Some((
                        Spot {
                            position,
                            footing: Footing::Liquid,
                        },
                        false,
                    )),
                    false => self.land(position).map(|spot| (spot, false)),
                });
            }
        }
        exit
    }

    /// The moves to the eight columns around a spot, and the jumps beyond them.
    pub(super) fn moves(&mut self, from: Spot, spacing: f32) -> Moves {
        let (mut moves, start) = (Moves::default(), from.position);
        let is_swimming = from.footing == Footing::Liquid;
        let exit = (is_swimming.then(|| self.swim_vertically(start, &mut moves))).flatten();
        for [x, y] in DIRECTIONS {
            let step = Vec3::new(x.into(), y.into(), 0.0) * spacing;
            let end = self.step(from, start + step).or_else(|| {
                let bank = self.cross(exit?, start + step)?;
                self.land(bank)
            });
            moves.ends.extend(end.map(|spot| (spot, false)));
            let floor = end.map_or(start.z, |spot| spot.position.z);
            moves.is_by_wall |= end.is_none();
            moves.is_by_ledge |= !is_swimming && floor < start.z - LEDGE_HEIGHT;
            if from.footing == Footing::Floor && (end.is_none() || floor < start.z - STEP_HEIGHT) {
                self.jump(start, step, floor, &mut moves);
            }
        }
        moves
    }
}

fn layer_below(height: f32) -> f32 {
    ((height - FIRST_LAYER + 0.01) / SWIMMING_LAYER).floor() * SWIMMING_LAYER + FIRST_LAYER
}
