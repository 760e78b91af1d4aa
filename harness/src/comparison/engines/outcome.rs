//! What a player could tell of how a run ended, in terms that no numbering of entities changes.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Vec3};
use qcvm_world::{Event, EventKinds, Settings, World, field, global, text};
use serde::Serialize;

use crate::error::Result;
use crate::excerpt;
use crate::run::{Float, Runner, Script, Setup, with_settings};
use crate::space::place_in_words;

/// Two places that are no further apart than this are the same to a player.
const NEAR: f32 = 8.0;
/// Of the different texts that a game prints.
const MAX_TEXTS: usize = 4096;
const FAILURE: &str = "the error";

/// Something that a player could notice, and that two runs end differently in.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
pub struct Consequence {
    #[serde(skip)]
    topic: Topic,
    /// Such as "player 1's health".
    pub subject: String,
    /// How each run ends.
    pub values: [String; 2],
}

/// What matters most comes first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
enum Topic {
    Run,
    Player,
    Text,
    /// An entity of the level, by its place in the order of spawning.
    Placed(u32),
    Count,
}

enum Fact {
    Text(String),
    Place(Vec3),
}

#[derive(Default)]
pub(super) struct Outcome {
    /// Its tick, and what went wrong.
    pub(super) failure: Option<(u64, String)>,
    facts: BTreeMap<(Topic, String), Fact>,
}

impl Outcome {
    /// Plays a set-up, with `step` added to its seed.
    pub(super) fn of(setup: &Setup, step: u32, script: &Script, ticks: u64) -> Result<Self> {
        let usual = setup.world();
        let settings = Settings {
            seed: usual.settings().seed.wrapping_add(step),
            ..*usual.settings()
        };
        let (mut world, mut input) = (with_settings(&usual, settings)?, script.input());
        let (mut outcome, mut placed) = (Self::default(), BTreeMap::new());
        world.keep_events(EventKinds::STORY);
        let runner = Runner::new(setup.map(), ticks).input(&mut input);
        let played = runner.run_until(&mut world, |world, played| {
            for event in played.events {
                match event {
                    Event::Level(_) => placed = placed_entities(world),
                    Event::Broadcast(said)
                    | Event::Print { text: said, .. }
                    | Event::CenterPrint { text: said, .. }
                        if outcome.facts.len() < MAX_TEXTS =>
                    {
                        let subject = format!("the text `{}`", excerpt::name(said.trim_ascii()));
                        outcome.note(Topic::Text, subject, "printed");
                    }
                    _ => {}
                }
            }
            if let Some(error) = played.error {
                outcome.note(
                    Topic::Run,
                    FAILURE.into(),
                    text::name(error.kind().to_string().as_bytes()),
                );
                outcome.failure = Some((world.current_tick(), error.to_string()));
            }
            false
        });
        match played {
            Ok(()) => outcome.look_at(&world, &placed),
            Err(error) if error.is_game_failure() => {}
            Err(error) => return Err(error),
        }
        Ok(outcome)
    }

    fn note(&mut self, topic: Topic, subject: String, value: impl ToString) {
        self.facts
            .insert((topic, subject), Fact::Text(value.to_string()));
    }

    fn look_at(&mut self, world: &World, placed: &BTreeMap<u32, String>) {
        self.note(
            Topic::Run,
            "the level".into(),
            text::name(world.map_name().as_bytes()),
        );
        for (subject, key) in [
            ("kills", global::KILLED_MONSTERS),
            ("secrets", global::FOUND_SECRETS),
        ] {
            self.note(
                Topic::Player,
                format!("the count of {subject}"),
                Float(world.global(key)),
            );
        }
        for player in world.players() {
            let name = format!("player {}", player.0);
            self.look_at_entity(world, player, Topic::Player, &name);
            let belongings = [
                ("armour", field::ARMOR_VALUE),
                ("items", field::ITEMS),
                ("frags", field::FRAGS),
            ];
            for (what, key) in belongings {
                self.note(
                    Topic::Player,
                    format!("the {what} of {name}"),
                    Float(world.get(player, key)),
                );
            }
        }
        let mut counts = BTreeMap::<_, usize>::new();
        for entity in visible_entities(world) {
            let number = world.serial_number(entity);
            match placed.get(&number) {
                Some(name) => self.look_at_entity(world, entity, Topic::Placed(number), name),
                None => *counts.entry(world.classname(entity)).or_default() += 1,
            }
        }
        for (classname, count) in counts {
            let subject = format!("the number of new `{}`", excerpt::name(classname));
            self.note(Topic::Count, subject, count);
        }
    }

    fn look_at_entity(&mut self, world: &World, entity: Entity, topic: Topic, name: &str) {
        self.note(
            topic,
            format!("the health of {name}"),
            Float(world.get(entity, field::HEALTH)),
        );
        let place = Fact::Place(place_of(world, entity));
        self.facts
            .insert((topic, format!("the place of {name}")), place);
    }

    /// In order. Once a run has failed, nothing but that counts.
    pub(super) fn differences(outcomes: &[Self; 2]) -> Vec<Consequence> {
        let has_failure = outcomes.iter().any(|outcome| outcome.failure.is_some());
        let keys = BTreeSet::from_iter(outcomes.iter().flat_map(|outcome| outcome.facts.keys()));
        let consequence = |key @ (topic, subject): &(Topic, String)| {
            let facts = outcomes.each_ref().map(|outcome| outcome.facts.get(key));
            let is_near = matches!(facts, [Some(Fact::Place(a)), Some(Fact::Place(b))] if (a - b).abs().max_element() <= NEAR);
            let values = facts.map(|fact| match fact {
                None => "none".to_owned(),
                Some(Fact::Text(text)) => text.clone(),
                Some(&Fact::Place(place)) => place_in_words(place),
            });
            let counts = !has_failure || subject == FAILURE;
            (counts && !is_near && values[0] != values[1]).then(|| Consequence {
                topic: *topic,
                subject: subject.clone(),
                values,
            })
        };
        keys.into_iter().filter_map(consequence).collect()
    }
}

/// Those that have a model, apart from the world and the players.
fn visible_entities(world: &World) -> impl Iterator<Item = Entity> {
    world.entities().filter(|&entity| {
        let has_model = world
            .text(world.get(entity, field::MODEL))
            .is_ok_and(|name| !name.is_empty());
        has_model && world.serial_number(entity) != 0
    })
}

/// Names for the entities of a level that has just spawned, by their serial numbers.
fn placed_entities(world: &World) -> BTreeMap<u32, String> {
    let named = |entity| {
        let (classname, place) = (
            excerpt::name(world.classname(entity)),
            place_of(world, entity),
        );
        (
            world.serial_number(entity),
            format!("the {classname} from {}", place_in_words(place)),
        )
    };
    visible_entities(world).map(named).collect()
}

/// A brush entity's origin is only how far it has moved, so it is taken to be at its middle.
fn place_of(world: &World, entity: Entity) -> Vec3 {
    match world.text(world.get(entity, field::MODEL)) {
        Ok([b'*', ..]) => world.centre(entity),
        _ => world.get(entity, field::ORIGIN),
    }
}
