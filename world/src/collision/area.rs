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
use super::box_index::{BoxIndex, BoxMatches, PackedIndex, Position};
use crate::entity::bit_set::BitSet;
use crate::entity::kinds::Solid;
use crate::work::{Work, steps};

const DEPTH: usize = 4;
const FORKS: usize = (1 << DEPTH) - 1;
/// Leaves 56 bits of a rank for counting links.
const NODE_SHIFT: u32 = 56;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum List {
    None,
    Solids,
    Triggers,
}

/// What a search is for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Class {
    /// Linked among the solids, and not since made non-solid.
    Solid,
    /// Those of them that have brush models.
    Brush,
    /// Linked among the triggers, and still one.
    Trigger,
    /// The rest, which only a door or a lift looks for.
    Loose,
}

impl Class {
    /// Between them, these have each entity once.
    pub(crate) const EVERYONE: [Self; 3] = [Self::Solid, Self::Trigger, Self::Loose];
}

#[derive(Clone, Copy, Debug)]
#[repr(align(64))]
struct Link {
    linked: Bounds,
    serial: u64,
    list: List,
    /// The list that its `solid` calls for, which the game can change without linking.
    proper_list: List,
    is_brush: bool,
    /// It is [`Class::Brush`] for one that is among the solids too.
    class: Class,
    positions: [Position; 4],
}

#[derive(Clone, Copy, Debug, Default)]
struct AreaNode {
    along_y: bool,
    position: f32,
}

#[derive(Clone, Debug)]
pub(crate) struct Area<Index = BoxIndex> {
    /// The fork at `n` has its high side at `2n + 1` and its low side at `2n + 2`.
    forks: [AreaNode; FORKS],
    links: Vec<Link>,
    serial: u64,
    /// By class: copies of `absmin` and `absmax`, which the game can change without linking.
    indexes: [Index; 4],
    /// Entities whose `solid` is not zero, linked or not.
    tangible: BitSet,
    /// Triggers that are still linked among the solids, which stop the engine when it meets them.
    misfiled: BitSet,
    misfiled_count: usize,
}

/// An [`Area`] as a snapshot keeps it.
pub(crate) type PackedArea = Area<PackedIndex>;

impl<Index> Area<Index> {
    fn with_indexes<Other>(&self, indexes: [Other; 4]) -> Area<Other> {
        Area {
            forks: self.forks,
            links: self.links.clone(),
            serial: self.serial,
            indexes,
            tangible: self.tangible.clone(),
            misfiled: self.misfiled.clone(),
            misfiled_count: self.misfiled_count,
        }
    }
}

impl PackedArea {
    pub(crate) fn bytes(&self) -> usize {
        size_of_val(&*self.links) + self.indexes.iter().map(PackedIndex::bytes).sum::<usize>()
    }
}

impl Area {
    pub(crate) fn pack(&self) -> PackedArea {
        self.with_indexes(self.indexes.each_ref().map(PackedIndex::new))
    }

    pub(crate) fn restore(&mut self, packed: &PackedArea) {
        let unpack = |class: usize| packed.indexes[class].unpack(&mut self.indexes[class]);
        *self = packed.with_indexes(std::array::from_fn(unpack));
    }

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
            AreaNode {
                along_y: !along_x,
                position,
            }
        });
        Self {
            forks,
            links: Vec::new(),
            serial: 0,
            indexes: std::array::from_fn(|_| BoxIndex::new(level)),
            tangible: BitSet::default(),
            misfiled: BitSet::default(),
            misfiled_count: 0,
        }
    }

    /// Makes room for the next slot.
    pub(crate) fn grow(&mut self) {
        let entity = Entity(self.links.len() as u32);
        self.links.push(Link {
            linked: Bounds::POINT,
            serial: 0,
            list: List::None,
            proper_list: List::None,
            is_brush: false,
            class: Class::Loose,
            positions: [Position::NONE; 4],
        });
        self.classify(entity, &Bounds::POINT);
    }

    /// Moves an entity to the end of the list that its box and its solidity call for, and says
    /// whether there is one.
    #[inline(always)]
    pub(crate) fn link(&mut self, entity: Entity, bounds: &Bounds) -> bool {
        let link = &mut self.links[entity.index()];
        self.serial += 1;
        (link.linked, link.serial) = (*bounds, self.serial);
        let (list, class) = (link.proper_list, link.class);
        if std::mem::replace(&mut link.list, list) == list && class != Class::Brush {
            self.indexes[class as usize].set_box(link.positions[class as usize], bounds);
        } else {
            self.classify(entity, bounds);
        }
        list != List::None
    }

    pub(crate) fn unlink(&mut self, entity: Entity, bounds: &Bounds) {
        self.links[entity.index()].list = List::None;
        self.classify(entity, bounds);
    }

    /// Takes note of fields that changed without a link.
    pub(crate) fn update(&mut self, entity: Entity, bounds: &Bounds, solid: Solid) {
        let link = &mut self.links[entity.index()];
        link.is_brush = solid == Solid::BRUSH;
        link.proper_list = match solid {
            Solid::NOT => List::None,
            Solid::TRIGGER => List::Triggers,
            _ => List::Solids,
        };
        self.tangible.set(entity, solid != Solid::NOT);
        self.classify(entity, bounds);
    }

    pub(crate) fn solid_entities(&self) -> &BitSet {
        &self.tangible
    }

    /// The members of a class whose boxes touch `bounds`, but for one, and the work of finding and
    /// trying them.
    #[inline(always)]
    pub(crate) fn find(
        &self,
        class: Class,
        bounds: &Bounds,
        except: Entity,
    ) -> (BoxMatches, usize) {
        let found = self.indexes[class as usize].find(bounds, self.position(class, except));
        (
            found,
            self.links.len() / 64 + found.tested_count() + found.count() * steps::CANDIDATE,
        )
    }

    /// Visits the members that were found, in no useful order.
    #[inline(always)]
    pub(crate) fn each_found(
        &self,
        found: BoxMatches,
        class: Class,
        bounds: &Bounds,
        except: Entity,
        mut visit: impl FnMut(Entity),
    ) {
        match found.few() {
            Some(entities) => entities.for_each(visit),
            None => self.each_touching(class, bounds, except, &mut visit),
        }
    }

    #[inline(never)]
    fn each_touching(
        &self,
        class: Class,
        bounds: &Bounds,
        except: Entity,
        visit: &mut impl FnMut(Entity),
    ) {
        self.indexes[class as usize].each_touching(bounds, self.position(class, except), visit);
    }

    #[inline(always)]
    fn position(&self, class: Class, entity: Entity) -> Position {
        self.links
            .get(entity.index())
            .map_or(Position::NONE, |link| link.positions[class as usize])
    }

    /// Whether no member of a class but one touches `bounds`.
    #[inline(always)]
    pub(crate) fn is_clear(
        &self,
        class: Class,
        bounds: &Bounds,
        except: Entity,
        work: &Work,
    ) -> bool {
        let (found, steps) = self.find(class, bounds, except);
        work.add(steps);
        found.count() == 0
    }

    /// Its [rank](Self::rank), or any number if it is alone. One that was linked where the search
    /// looks is sure to have one.
    #[inline(always)]
    pub(crate) fn rank_among(
        &self,
        entity: Entity,
        bounds: &Bounds,
        is_alone: bool,
    ) -> Option<u64> {
        let Bounds { min, max } = &self.links[entity.index()].linked;
        match is_alone && (min.cmple(bounds.max) & max.cmpge(bounds.min)).all() {
            true => Some(0),
            false => self.rank(entity, bounds),
        }
    }

    /// A number that orders entities as a search of the tree for `bounds` meets them, or `None` if
    /// that search never reaches the entity's node.
    #[inline(never)]
    pub(crate) fn rank(&self, entity: Entity, bounds: &Bounds) -> Option<u64> {
        let link = &self.links[entity.index()];
        let (mut node, mut order) = (0, 0);
        for depth in 0..DEPTH {
            let AreaNode { along_y, position } = self.forks[node];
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

    #[inline(always)]
    pub(crate) fn has_misfiled_triggers(&self) -> bool {
        self.misfiled_count != 0
    }

    pub(crate) fn is_misfiled(&self, entity: Entity) -> bool {
        self.has_misfiled_triggers() && self.misfiled.contains(entity)
    }

    pub(crate) fn is_linked_as_brush(&self, entity: Entity) -> bool {
        (self.links.get(entity.index())).is_some_and(|link| matches!(link.class, Class::Brush))
    }

    /// A trigger that a search among the solids would meet.
    #[inline(always)]
    pub(crate) fn misfiled_trigger(
        &self,
        bounds: &Bounds,
        except: Entity,
        work: &Work,
    ) -> Option<Entity> {
        if !self.has_misfiled_triggers() {
            return None;
        }
        std::hint::cold_path();
        work.add(self.links.len() / 64 + self.misfiled_count * steps::CANDIDATE);
        let met = |&entity: &Entity| entity != except && self.rank(entity, bounds).is_some();
        self.misfiled.iter_from(0).find(met)
    }

    #[inline(never)]
    fn classify(&mut self, entity: Entity, bounds: &Bounds) {
        let link = &mut self.links[entity.index()];
        let class = match (link.list, link.proper_list) {
            (List::Solids, List::Solids) if link.is_brush => Class::Brush,
            (List::Solids, List::Solids) => Class::Solid,
            (List::Triggers, List::Triggers) => Class::Trigger,
            _ => Class::Loose,
        };
        let indexes_of = |class: Class| {
            std::iter::once(class as usize)
                .chain((class == Class::Brush).then_some(Class::Solid as usize))
        };
        for index in indexes_of(std::mem::replace(&mut link.class, class)) {
            self.indexes[index].leave(link.positions[index]);
        }
        for index in indexes_of(class) {
            self.indexes[index].join(entity, &mut link.positions[index], bounds);
        }
        let is_misfiled = (link.list, link.proper_list) == (List::Solids, List::Triggers);
        if is_misfiled != self.misfiled.contains(entity) {
            self.misfiled.set(entity, is_misfiled);
            match is_misfiled {
                true => self.misfiled_count += 1,
                false => self.misfiled_count -= 1,
            }
        }
    }
}
