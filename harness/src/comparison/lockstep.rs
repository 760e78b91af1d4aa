//! An old build that plays each tick after a new one, and the test that they still agree.
//!
//! The test looks only at what was written in the tick, and makes no text. Comparing two complete
//! traces gives the same answer, and is used to say what differs.

use std::collections::BTreeSet;
use std::sync::Arc;

use qcvm_vm::Entity;
use qcvm_world::{Error, Event, EventKinds, World, text};

use super::difference::{Comparison, Lost, compare_texts};
use super::pairing::{ALL_CVARS, Pairing, Worlds, complete_tracer, whole_state};
use super::ticks::{Header, SLOT};
use crate::error::Result;
use crate::run::{Played, event_line, message_line, play_tick};

/// The events that are compared.
pub(super) const KINDS: EventKinds = EventKinds::STORY.union(EventKinds::MESSAGES);

/// `Old` is a world, or a snapshot of one while it is stored.
#[derive(Clone, Debug)]
pub(crate) struct Lockstep<Old = World> {
    pairing: Arc<Pairing>,
    pub(crate) old: Old,
    /// Of the old build's last tick.
    events: Vec<Event>,
    error: Option<Error>,
    /// Of each side's strings, and then of its cvars, when they were last compared.
    revisions: Option<[[u64; 2]; 2]>,
    share_strings: bool,
    /// While strings are not shared, the entities that have held one that can change.
    holders: BTreeSet<Entity>,
    written: Vec<Entity>,
}

impl<Old> Lockstep<Old> {
    /// The same at the end of a tick, with the old build's world in another form.
    pub(crate) fn with_old<Other>(&self, old: Other) -> Lockstep<Other> {
        Lockstep {
            pairing: self.pairing.clone(),
            old,
            events: Vec::new(),
            error: None,
            revisions: self.revisions,
            share_strings: self.share_strings,
            holders: self.holders.clone(),
            written: Vec::new(),
        }
    }
}

impl Lockstep {
    /// Both worlds have no level yet.
    pub(super) fn new(pairing: Arc<Pairing>, mut old: World, new: &mut World) -> Self {
        old.keep_events(KINDS);
        new.keep_events(KINDS);
        Self {
            pairing,
            old,
            events: Vec::new(),
            error: None,
            revisions: None,
            share_strings: false,
            holders: BTreeSet::new(),
            written: Vec::new(),
        }
    }

    /// The error that ended the old build's last tick, if one did.
    pub(super) fn error(&self) -> Option<&Error> {
        self.error.as_ref()
    }

    /// Plays the tick that the new build has just played, and names something that differs.
    pub(crate) fn follow(
        &mut self,
        map: &str,
        new: &mut World,
        played: Played<'_>,
    ) -> Option<String> {
        self.follow_with(|old| play_tick(old, map, played.commands), new, played)
    }

    /// Like [`Self::follow`], for a tick that has more to it than the players' commands.
    pub(crate) fn follow_with(
        &mut self,
        play: impl FnOnce(&mut World) -> qcvm_world::Result,
        new: &mut World,
        played: Played<'_>,
    ) -> Option<String> {
        self.error = play(&mut self.old).err();
        self.events = self.old.take_events();
        self.written.clear();
        self.old.take_written(&mut self.written);
        new.take_written(&mut self.written);
        let problem = |error: &Error| error.kind().to_string();
        if self.error.as_ref().map(problem) != played.error.map(problem) {
            return Some("error".into());
        } else if self.events != played.events
            && self.lines(&self.events) != self.lines(played.events)
        {
            return Some("event".into());
        } else if (self.events.iter()).any(|event| matches!(event, Event::Level(_))) {
            self.revisions = None;
            self.holders.clear();
        }
        self.unequal_state(new).map(str::to_owned)
    }

    fn lines(&self, events: &[Event]) -> Vec<String> {
        let [events_count, messages_count] =
            ["event", "message"].map(|name| !self.pairing.ignores(name));
        let line = |event: &Event| match event {
            Event::Level(_) => event_line(event),
            _ if !events_count => None,
            _ => event_line(event).or_else(|| message_line(event).filter(|_| messages_count)),
        };
        events.iter().filter_map(line).collect()
    }

    fn unequal_state<'a>(&'a mut self, new: &'a World) -> Option<&'a str> {
        let (pairing, both) = (&*self.pairing, [&self.old, new]);
        let revisions = [
            both.map(|world| world.vm().strings().revision()),
            both.map(|world| world.cvars().revision()),
        ];
        let last = self.revisions.replace(revisions);
        let [have_strings_changed, have_cvars_changed] =
            [0, 1].map(|part| last.is_none_or(|last| last[part] != revisions[part]));
        if have_strings_changed {
            let is_shared = pairing.is_numbered_alike
                && (both[0].vm().strings()).has_made_the_same(both[1].vm().strings());
            match (
                std::mem::replace(&mut self.share_strings, is_shared),
                is_shared,
            ) {
                (true, false) => self.written.extend(new.entities()),
                (false, false) => self.written.extend(&self.holders),
                (_, true) => {}
            }
        }
        let worlds = Worlds {
            both,
            share_strings: self.share_strings,
        };
        self.written.sort();
        self.written.dedup();
        for &entity in &self.written {
            let mut is_volatile = false;
            match both.map(|world| world.is_in_use(entity)) {
                [false, false] => {}
                [true, true] => {
                    if let Some(name) = pairing.unequal_field(worlds, entity, &mut is_volatile) {
                        return Some(name);
                    }
                }
                _ => return Some(SLOT),
            }
            self.holders.extend(is_volatile.then_some(entity));
        }
        let unequal_cvar = || {
            let mut names = both.iter().flat_map(|world| world.cvars().names());
            names.find(|name| {
                let [old, new] = both.map(|world| world.cvars().text(name.as_bytes()));
                old.unwrap_or_default() != new.unwrap_or_default() && !pairing.ignores(name)
            })
        };
        let have_cvars_changed = have_cvars_changed && !pairing.ignores(ALL_CVARS);
        let has_other_draws =
            both[0].random_state() != new.random_state() && !pairing.ignores("rng");
        (pairing.unequal_global(worlds))
            .or_else(|| have_cvars_changed.then(unequal_cvar).flatten())
            .or(has_other_draws.then_some("rng"))
    }

    /// All that differs after the tick that [`Self::follow`] has just played.
    pub(crate) fn compare(&self, new: &World, played: Played<'_>) -> Result<Comparison> {
        let text = |side: usize, world, events, error: Option<&Error>| -> Result<String> {
            let symbols = &self.pairing.symbols[side];
            let mut text = Header::text(symbols, 0, false);
            text += &whole_state(complete_tracer(symbols, None), world, events)?;
            text.extend(error.map(|error| {
                format!(
                    "error {}\n",
                    text::quoted(error.kind().to_string().as_bytes())
                )
            }));
            Ok(text)
        };
        let old = text(0, &self.old, &self.events, self.error.as_ref())?;
        let new = text(1, new, played.events, played.error)?;
        let sides = [(&*old, "A"), (&*new, "B")];
        compare_texts(sides, &self.pairing.ignored, Lost::LeftOut)
    }
}
