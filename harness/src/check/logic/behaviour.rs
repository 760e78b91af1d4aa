//! Trying each entity of a level, to learn what sets it off and what it then does.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Function, StringId};
use qcvm_world::{Solid, World, field};

use super::conventions::{Conventions, texts};
use super::effects::{Effects, Key};
use super::sandbox::{Action, Sandbox, Stopped, think_delay};

/// A counter that wants more uses than this is not known for one.
const MAX_COUNT: u32 = 500;
/// A door that toggles does nothing new until its third use.
const FURTHER_ATTEMPTS: u32 = 2;
/// More than any door asks for.
const MAX_KEYS: usize = 4;

/// What sets an entity off.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) enum Trigger {
    /// The trials did not show it, so the entity may do anything at any time.
    #[default]
    Unknown,
    /// A touch or a shot.
    Player,
    /// The touch of a player who has these keys. Without them it may print `refusal`.
    Keys { keys: Vec<Key>, refusal: Vec<u8> },
    /// Only this many calls of its `use` function.
    Uses(u32),
}

#[derive(Clone, Debug, Default)]
pub(super) struct Behaviour {
    pub(super) trigger: Trigger,
    pub(super) effects: Effects,
    /// It does the same when it is set off again.
    pub(super) repeats: bool,
    /// What it would fire if it had no `killtarget`, and does not.
    pub(super) skips: BTreeSet<Entity>,
}

#[derive(Default)]
pub(super) struct Behaviours {
    pub(super) by_entity: BTreeMap<Entity, Behaviour>,
    /// The game failed in a trial, or a monster could not be killed, so something may have been missed.
    pub(super) has_gaps: bool,
}

/// `None` if that takes more than the budget.
pub(super) fn learn_all(level: &World, conventions: &Conventions) -> Option<Behaviours> {
    let mut sandbox = Sandbox::new(level, conventions);
    let mut learned = Behaviours::default();
    let mut waiting: Vec<_> = (level.entities_after(Entity(level.settings().slot_count() as u32)))
        .filter(|&entity| {
            [field::TOUCH, field::USE].map(|key| level.get(entity, key)) != [Function::NULL; 2]
                || level.get(entity, field::TAKE_DAMAGE) != 0.0
        })
        .collect();
    // A reset takes as long as the level is large, so trials share one while they do not meet.
    while !waiting.is_empty() {
        // An entity that fires what an earlier trial has used up would seem not to.
        let (mut is_first, mut spent_names) = (true, BTreeSet::new());
        for entity in std::mem::take(&mut waiting) {
            let mentions = texts(level, entity, &conventions.texts);
            if !sandbox.is_undisturbed(entity) || mentions.iter().any(|it| spent_names.contains(it))
            {
                waiting.push(entity);
                continue;
            }
            let behaviour = learn(&mut sandbox, entity);
            if sandbox.is_spent() {
                return None;
            }
            let must_reset = (behaviour.as_ref().ok())
                .is_none_or(|it| it.effects.ending.is_some() || sandbox.has_changed_whole_game());
            match behaviour {
                Ok(behaviour) => {
                    let changed = behaviour.effects.removes.iter().chain([&entity]);
                    let gone = changed.filter(|&&it| !sandbox.answers_as_before(it));
                    spent_names.extend(gone.flat_map(|&it| texts(level, it, &conventions.names)));
                    learned.by_entity.insert(entity, behaviour);
                }
                // Earlier trials may be to blame, for instance by filling every entity slot.
                Err(Stopped) if !is_first => waiting.push(entity),
                Err(Stopped) => learned.has_gaps = true,
            }
            sandbox.deselect();
            if must_reset {
                sandbox.reset();
                spent_names.clear();
            }
            is_first = must_reset;
        }
        sandbox.reset();
    }
    learned.has_gaps |= sandbox.has_survivor;
    Some(learned)
}

fn learn(sandbox: &mut Sandbox<'_>, entity: Entity) -> Result<Behaviour, Stopped> {
    sandbox.select(entity);
    let Some((action, mut trigger, effects)) = find_trigger(sandbox, entity)? else {
        return Ok(Behaviour::default());
    };
    let count = if let Trigger::Uses(count) = trigger {
        count
    } else {
        1
    };
    let mut repeats = effects.spawns || effects.fires.values().any(|&times| times > 1);
    if effects.ending.is_none() && !(effects.fires.is_empty() && effects.gives.is_empty()) {
        repeats =
            repeats || repeat(sandbox, action, FURTHER_ATTEMPTS * count, shows_again)?.is_some();
        // A use may bring it back, as when a map gives an item the function that respawns it.
        if action != Action::Use && has_name(sandbox, entity) {
            for step in [Action::Use, action] {
                repeats = repeats || repeat(sandbox, step, 1, shows_again)?.is_some();
            }
        }
    }
    let mut skips = BTreeSet::new();
    if let Some(killtarget) = sandbox.conventions.killtarget
        && sandbox.level.vm().entities().get(entity, killtarget) != StringId::NULL
        && sandbox.level.get(entity, field::TARGET) != StringId::NULL
        && effects.fires.is_empty()
    {
        let held = start_again(sandbox, entity);
        sandbox.held = held;
        (sandbox.world).edit(|vm| vm.entities_mut().set(entity, killtarget, StringId::NULL));
        let without = repeat(sandbox, action, count, Effects::is_any)?;
        skips.extend(without.into_iter().flat_map(|it| it.fires.into_keys()));
    }
    if let Trigger::Keys { keys, .. } = &mut trigger {
        for key in find_keys(sandbox, entity)? {
            // What a player can bring from an earlier level need not be in this one.
            if !sandbox.is_carried_over(key)? {
                keys.push(key);
            }
        }
        if keys.is_empty() {
            trigger = Trigger::Unknown;
        }
    }
    Ok(Behaviour {
        trigger,
        effects,
        repeats,
        skips,
    })
}

fn has_name(sandbox: &Sandbox<'_>, entity: Entity) -> bool {
    !texts(sandbox.level, entity, &sandbox.conventions.names).is_empty()
}

fn shows_again(effects: &Effects) -> bool {
    !effects.fires.is_empty() || !effects.gives.is_empty()
}

/// Gives back what the player held.
fn start_again(sandbox: &mut Sandbox<'_>, entity: Entity) -> Vec<Key> {
    let held = std::mem::take(&mut sandbox.held);
    sandbox.reset();
    sandbox.select(entity);
    held
}

/// The effects of the first of some attempts that has the wanted kind.
fn repeat(
    sandbox: &mut Sandbox<'_>,
    action: Action,
    attempts: u32,
    is_wanted: fn(&Effects) -> bool,
) -> Result<Option<Effects>, Stopped> {
    for _ in 0..attempts {
        if !sandbox.allows(action) {
            break;
        }
        let effects = sandbox.try_action(action)?;
        if is_wanted(&effects) {
            return Ok(Some(effects));
        }
    }
    Ok(None)
}

fn every_key(conventions: &Conventions) -> Vec<Key> {
    let fields = 0..conventions.inventory.len();
    fields.flat_map(|field| Key::each(field, -1)).collect()
}

/// Tries the easiest actions first. One that has no effect leaves the entity as it was.
fn find_trigger(
    sandbox: &mut Sandbox<'_>,
    entity: Entity,
) -> Result<Option<(Action, Trigger, Effects)>, Stopped> {
    let level = sandbox.level;
    let is_shootable = sandbox.allows(Action::Shoot);
    if let Some(effects) = repeat(sandbox, Action::Shoot, 1, Effects::is_any)? {
        return Ok(Some((Action::Shoot, Trigger::Player, effects)));
    }
    if sandbox.allows(Action::Touch) {
        let plain = sandbox.try_action(Action::Touch)?;
        if plain.is_any() {
            return Ok(Some((Action::Touch, Trigger::Player, plain)));
        }
        sandbox.held = every_key(sandbox.conventions);
        if let Some(effects) = repeat(sandbox, Action::Touch, 1, Effects::is_any)? {
            let (keys, refusal) = (Vec::new(), plain.message);
            return Ok(Some((
                Action::Touch,
                Trigger::Keys { keys, refusal },
                effects,
            )));
        }
        sandbox.held.clear();
        if let Some(effects) = repeat(sandbox, Action::MonsterTouch, 1, Effects::is_any)? {
            return Ok(Some((Action::MonsterTouch, Trigger::Player, effects)));
        }
    }
    if !has_name(sandbox, entity) {
        return Ok(None);
    }
    // One that can be shot to no effect, or that thinks, may have a way that was not tried.
    let may_act = is_shootable
        || think_delay(level, entity, level.time() as f32).is_some()
            && level.get(entity, field::SOLID) != Solid::BRUSH;
    let fields = |sandbox: &Sandbox<'_>| sandbox.world.vm().entities().words(entity).to_vec();
    let mut earlier = [fields(sandbox), Vec::new()];
    for count in 1..=MAX_COUNT {
        if let Some(effects) = repeat(sandbox, Action::Use, 1, Effects::is_any)? {
            let trigger = match may_act {
                true => Trigger::Unknown,
                false => Trigger::Uses(count),
            };
            return Ok(Some((Action::Use, trigger, effects)));
        }
        // Unlike a counter, a switch comes back to a state that it had.
        let now = fields(sandbox);
        if earlier.contains(&now) {
            break;
        }
        earlier.rotate_right(1);
        earlier[0] = now;
    }
    Ok(None)
}

/// Adds keys until the touch works. The last to be added is needed, and the next round starts with it.
fn find_keys(sandbox: &mut Sandbox<'_>, entity: Entity) -> Result<Vec<Key>, Stopped> {
    let mut needed = Vec::new();
    while needed.len() <= MAX_KEYS {
        start_again(sandbox, entity);
        sandbox.held.clone_from(&needed);
        let (mut others, mut last) = (every_key(sandbox.conventions).into_iter(), None);
        while repeat(sandbox, Action::Touch, 1, Effects::is_any)?.is_none() {
            let Some(key) = others.next() else {
                return Ok(Vec::new());
            };
            sandbox.held.push(key);
            last = Some(key);
        }
        match last {
            Some(key) => needed.push(key),
            None => return Ok(needed),
        }
    }
    Ok(Vec::new())
}
