//! What each entity of a level does and waits for, learned by trying it in a copy of the world.
//!
//! [`Logic::learn`] takes a world that has a level and a player, at any tick, and leaves it as it
//! is. The answers are about the entities that the world has at that moment, whether or not a player
//! can get to them.
//!
//! | Question | Answer |
//! |---|---|
//! | Which entities end the level, and for which map? | [`Logic::exits`] |
//! | Which entities are secrets? | [`Logic::secrets`] |
//! | Which entities does this one set off? | [`Logic::consequences`] |
//! | What does this one wait for? | [`Logic::wait`]. Its answer has the key or the name, and the entities that give or fire it. It displays as "it needs the silver key, which nothing in the level gives" |
//! | How is an entity named to a mapper? | [`Logic::describe`] |
//!
//! No class of entity is known here. A trial touches, shoots or uses an entity and sees what the
//! game does. Where trials show nothing, the answer is the one that blames nobody: an entity that
//! holds another's name in any field is taken to fire it, at any time and any number of times.

mod answers;
mod behaviour;
mod contents;
mod conventions;
mod counts;
mod effects;
mod examination;
mod exits;
mod locks;
mod reach;
mod sandbox;
mod triggers;
mod wait;

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Solid, World, field};

use crate::excerpt;
use crate::run::Runner;
use crate::space::place_in_words;
use behaviour::Behaviour;
use conventions::{Conventions, texts};
pub(super) use counts::Counts;
use effects::Ending;
pub(super) use examination::Examination;
use wait::Need;

/// Games put off placing their items and monsters for up to a second.
pub(super) const SETTLING_SECONDS: f64 = 2.0;
/// How a game tells clients of a finale.
pub(crate) const FINALE_MESSAGE: &str = "write all 31";
/// A level's clock when players join it.
const JOINING_TIME: f64 = 1.2;

pub(super) fn ticks_to_settle(world: &World) -> u64 {
    ((JOINING_TIME + SETTLING_SECONDS - world.time()) * world.settings().rate).round() as u64
}

/// An entity of the level.
#[derive(Clone, Debug)]
struct Node {
    classname: String,
    middle: Vec3,
    is_brush: bool,
    /// Its `netname`, which is what games call an item.
    title: String,
    /// Its targetnames.
    names: Vec<Vec<u8>>,
    /// The targetnames of the level that it holds in other fields.
    mentions: BTreeSet<Vec<u8>>,
    behaviour: Behaviour,
    /// How many times it can be set off at most.
    times: u32,
    /// How many times others can fire it at most.
    uses: u32,
}

/// What was learned of a level's entities.
#[derive(Clone, Debug, Default)]
pub(crate) struct Logic {
    nodes: BTreeMap<Entity, Node>,
    /// The entities that have each targetname, and those that mention it.
    named: BTreeMap<Vec<u8>, Vec<Entity>>,
    mentioning: BTreeMap<Vec<u8>, Vec<Entity>>,
    /// For each entity, those that were seen to move or remove it.
    movers: BTreeMap<Entity, Vec<Entity>>,
    /// Those with a `map` that were not seen to end the level, each with that map.
    untried_exits: BTreeMap<Entity, String>,
    /// Some trial was not conclusive, so a key or an exit that none showed may exist all the same.
    has_gaps: bool,
}

impl Logic {
    /// `None` if the world has no level or no first player, or if the trials pass their budget. A level
    /// that has only just spawned is first left to settle, in a copy.
    pub(crate) fn learn(world: &World) -> Option<Self> {
        let ticks = ticks_to_settle(world);
        if ticks == 0 || !world.has_level() {
            return Self::learn_settled(world, &BTreeSet::new());
        }
        let mut settled = world.clone();
        let runner = Runner::new(world.map_name(), world.current_tick() + ticks);
        runner.run(&mut settled).ok()?;
        (settled.map_name() == world.map_name())
            .then(|| Self::learn_settled(&settled, &BTreeSet::new()))?
    }

    /// `fired` has the names that entities which are now gone may have fired.
    fn learn_settled(world: &World, fired: &BTreeSet<&[u8]>) -> Option<Self> {
        if !world.has_level() || !world.is_present(Entity(1)) {
            return None;
        }
        let program = world.game().program();
        let conventions = Conventions::of(program);
        let mut behaviours = behaviour::learn_all(world, &conventions)?;
        let mut logic = Self {
            has_gaps: behaviours.has_gaps,
            ..Self::default()
        };
        for entity in world.entities() {
            for name in BTreeSet::from_iter(texts(world, entity, &conventions.names)) {
                logic.named.entry(name.to_vec()).or_default().push(entity);
            }
        }
        for entity in world.entities() {
            let behaviour = behaviours.by_entity.remove(&entity).unwrap_or_default();
            let mentions: BTreeSet<_> = (texts(world, entity, &conventions.texts).into_iter())
                .filter(|&text| logic.named.contains_key(text) && text != world.classname(entity))
                .map(<[u8]>::to_vec)
                .collect();
            for name in &mentions {
                (logic.mentioning.entry(name.clone()).or_default()).push(entity);
            }
            for &moved in behaviour.effects.moves.union(&behaviour.effects.removes) {
                logic.movers.entry(moved).or_default().push(entity);
            }
            if let [map] = texts(world, entity, conventions.map.as_slice())[..]
                && behaviour.effects.ending.is_none()
            {
                (logic.untried_exits).insert(entity, String::from_utf8_lossy(map).into());
            }
            let names = texts(world, entity, &conventions.names).into_iter();
            let title = world.text(world.get(entity, field::NET_NAME));
            let node = Node {
                classname: excerpt::name(world.classname(entity)),
                middle: world.centre(entity),
                is_brush: world.get(entity, field::SOLID) == Solid::BRUSH,
                title: excerpt::name(title.unwrap_or_default()),
                names: names.map(<[u8]>::to_vec).collect(),
                mentions,
                behaviour,
                times: 0,
                uses: 0,
            };
            logic.nodes.insert(entity, node);
        }
        let constants = conventions::constant_texts(program);
        logic.find_reach(|name| constants.contains(name), |name| fired.contains(name));
        Some(logic)
    }

    /// The entities that end the level, each with the next map. A finale has none.
    pub(crate) fn exits(&self) -> impl Iterator<Item = (Entity, Option<&str>)> {
        self.nodes.iter().filter_map(|(&entity, node)| {
            Some(match node.behaviour.effects.ending.as_ref()? {
                Ending::Map(map) => (entity, Some(map.as_str())),
                Ending::Finale => (entity, None),
            })
        })
    }

    /// The entities that add to `found_secrets`.
    pub(crate) fn secrets(&self) -> impl Iterator<Item = Entity> {
        let nodes = self.nodes.iter();
        nodes.filter_map(|(&entity, node)| (node.behaviour.effects.secrets > 0.0).then_some(entity))
    }

    /// Such as "the func_button at 64 -32 16". For a brush entity, the place is its middle.
    pub(crate) fn describe(&self, entity: Entity) -> String {
        let Some(node) = self.nodes.get(&entity) else {
            return entity.to_string();
        };
        let place = place_in_words(node.middle);
        match node.classname.as_str() {
            "" => format!("the entity at {place}"),
            classname => format!("the {classname} at {place}"),
        }
    }
}
