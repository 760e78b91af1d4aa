//! Which entities are linked where, and in what order the engine's area tree would meet them.
//!
//! The engine keeps a tree that halves the level four times, with a list of solids and a list of
//! triggers at each node, and appends an entity to one whenever it is linked. That order decides
//! ties between traces and the order of touches, so it is part of a game's state. Here the lists
//! are implicit: an entity's node follows from its box when it was linked, and its place in the
//! list from when that was. Finding candidates is left to [`BoxIndex`], and only the few that
//! matter are put in order.

use qcvm_vm::Entity;

use super::Bounds;
use super::box_index::{BoxIndex, Class};
use crate::bit_set::BitSet;
use crate::kinds::Solid;
use crate::work::{Work, steps};

const DEPTH: usize = 4;
const FORKS: usize = (1 << DEPTH) - 1;
/// Leaves 56 bits of a rank for counting links.
const NODE_SHIFT: u32 = 56;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
enum List {
    #[default]
    None,
    Solids,
    Triggers,
}

#[derive(Clone, Copy, Debug, Default)]
struct Link {
    linked: Bounds,
    serial: u64,
    list: List,
    /// A copy of `solid`, which the game can change without linking.
    solid: Solid,
}

#[derive(Clone, Copy, Debug, Default)]
struct Fork {
    along_y: bool,
    position: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Area {
    /// The fork at `n` has its high side at `2n + 1` and its low side at `2n + 2`.
    forks: [Fork; FORKS],
    links: Vec<Link>,
    /// By slot: a copy of `absmin` and `absmax`, which the game can change without linking.
    boxes: Vec<Bounds>,
    serial: u64,
    index: BoxIndex,
    /// Entities whose `solid` is not zero, linked or not.
    tangible: BitSet,
    /// Triggers that are still linked among the solids, which stop the engine when it meets them.
    misfiled: BitSet,
    misfiled_count: usize,
}

impl Area {
    #[doc(alias = "SV_ClearWorld")]
    pub(crate) fn new(level: Bounds) -> Self {
        let mut regions = [level; 2 * FORKS + 1];
        let forks = std::array::from_fn(|node| {
            let Bounds { min, max } = regions[node];
            let along_x = max.x - min.x > max.y - min.y;
            let axis = usize::from(!along_x);
            let position = 0.5 * (max[axis] + min[axis]);
            regions[2 * node + 1..=2 * node + 2].fill(Bounds { min, max });
            regions[2 * node + 1].min[axis] = position;
            regions[2 * node + 2].max[axis] = position;
            Fork {
                along_y: !along_x,
                position,
            }
        });
        Self {
            forks,
            links: Vec::new(),
            boxes: Vec::new(),
            serial: 0,
            index: BoxIndex::new(level),
            tangible: BitSet::default(),
            misfiled: BitSet::default(),
            misfiled_count: 0,
        }
    }

    /// Makes room for the next slot.
    pub(crate) fn grow(&mut self) {
        let entity = Entity(self.links.len() as u32);
        self.links.push(Link::default());
        self.boxes.push(Bounds::POINT);
        self.index.grow(entity);
        self.index.set_box(entity, &Bounds::POINT);
    }

    /// Moves an entity to the end of the list that its box and its solidity call for, and says
    /// whether there is one.
    #[inline(always)]
    pub(crate) fn link(&mut self, entity: Entity, bounds: Bounds) -> bool {
        let link = &mut self.links[entity.index()];
        self.serial += 1;
        (self.boxes[entity.index()], link.linked, link.serial) = (bounds, bounds, self.serial);
        let list = match link.solid {
            Solid::NOT => List::None,
            Solid::TRIGGER => List::Triggers,
            _ => List::Solids,
        };
        if std::mem::replace(&mut link.list, list) != list {
            self.classify(entity);
        }
        self.index.set_box(entity, &bounds);
        list != List::None
    }

    pub(crate) fn unlink(&mut self, entity: Entity) {
        self.links[entity.index()].list = List::None;
        self.classify(entity);
    }

    /// Takes note of fields that changed without a link.
    pub(crate) fn update(&mut self, entity: Entity, bounds: Bounds, solid: Solid) {
        let link = &mut self.links[entity.index()];
        (self.boxes[entity.index()], link.solid) = (bounds, solid);
        self.index.set_box(entity, &bounds);
        self.tangible.set(entity, solid != Solid::NOT);
        self.classify(entity);
    }

    #[inline(always)]
    pub(crate) fn set_pushable(&mut self, entity: Entity, pushable: bool) {
        self.index.set_class(entity, Class::Pushable, pushable);
    }

    pub(crate) fn tangible(&self) -> &BitSet {
        &self.tangible
    }

    #[inline(always)]
    pub(crate) fn bounds(&self, entity: Entity) -> &Bounds {
        &self.boxes[entity.index()]
    }

    /// Visits, in slot order, the members of a class whose boxes touch `bounds`. Says how many
    /// steps of work that was.
    #[inline(always)]
    pub(crate) fn each_touching(
        &self,
        class: Class,
        bounds: &Bounds,
        except: Entity,
        mut visit: impl FnMut(Entity),
    ) -> usize {
        let mut steps = self.links.len() / 64;
        self.index.each_near(
            class,
            bounds,
            except,
            #[inline(always)]
            |entity| {
                steps += 1;
                if self.bounds(entity).touches(bounds) {
                    visit(entity);
                }
            },
        );
        steps
    }

    /// A number that orders entities as a search of the tree for `bounds` meets them, or `None` if
    /// that search never reaches the entity's node.
    pub(crate) fn rank(&self, entity: Entity, bounds: &Bounds) -> Option<u64> {
        let link = &self.links[entity.index()];
        let (mut node, mut order) = (0, 0);
        for depth in 0..DEPTH {
            let Fork { along_y, position } = self.forks[node];
            let span = |of: &Bounds| {
                if along_y {
                    (of.min.y, of.max.y)
                } else {
                    (of.min.x, of.max.x)
                }
            };
            let ((low, high), (search_low, search_high)) = (span(&link.linked), span(bounds));
            // A search takes a node's own list, then all of its high side, then its low side.
            let reached = if low > position {
                (node, order) = (2 * node + 1, order + 1);
                search_high > position
            } else if high < position {
                (node, order) = (2 * node + 2, order + (1 << (DEPTH - depth)));
                search_low < position
            } else {
                break;
            };
            if !reached {
                return None;
            }
        }
        Some(order << NODE_SHIFT | link.serial)
    }

    /// A trigger that a search among the solids would meet.
    #[inline(always)]
    pub(crate) fn misfiled_trigger(
        &self,
        bounds: &Bounds,
        except: Entity,
        work: &Work,
    ) -> Option<Entity> {
        if self.misfiled_count == 0 {
            return None;
        }
        std::hint::cold_path();
        work.add(self.links.len() / 64 + self.misfiled_count * steps::CANDIDATE);
        let met = |&entity: &Entity| entity != except && self.rank(entity, bounds).is_some();
        self.misfiled.iter_from(0).find(met)
    }

    fn classify(&mut self, entity: Entity) {
        let Link { list, solid, .. } = self.links[entity.index()];
        let (among_solids, trigger) = (list == List::Solids, solid == Solid::TRIGGER);
        self.index.set_class(
            entity,
            Class::Solid,
            among_solids && solid != Solid::NOT && !trigger,
        );
        self.index
            .set_class(entity, Class::Brush, among_solids && solid == Solid::BRUSH);
        self.index
            .set_class(entity, Class::Trigger, list == List::Triggers && trigger);
        self.misfiled_count -= usize::from(self.misfiled.contains(entity));
        self.misfiled_count += usize::from(among_solids && trigger);
        self.misfiled.set(entity, among_solids && trigger);
    }
}
