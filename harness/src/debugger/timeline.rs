//! History: what the user did and when, and the snapshots from which to play it again.

use std::collections::BTreeMap;
use std::path::PathBuf;
use std::sync::Arc;

use qcvm_world::{Command, Result, Save, Snapshot, World};

use super::audit::KeptAudit;
use super::command_log::CommandLog;
use super::live_input::LiveInput;
use super::placement::Placement;
use crate::language::Value;
use crate::language::place::{Call, Place};
use crate::run::{Script, play_tick};

const FIRST_SPACING: u64 = 512;
const MAX_BYTES: usize = 128 << 20;

/// A place in a session's history. Later moments are greater.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct Moment {
    /// How many turns are over. A turn is a tick, the level's spawn, or a call between ticks.
    pub(super) turn: u64,
    /// Which statement of the next turn is about to run, from 1, or 0 before it starts.
    pub(super) statement: u64,
}

impl Moment {
    /// After every statement of a turn that failed.
    pub(super) const FAILED: u64 = u64::MAX;

    pub(super) fn before(turn: u64) -> Self {
        Self { turn, statement: 0 }
    }

    pub(super) fn is_at_rest(self) -> bool {
        self.statement == 0
    }
}

/// Something that the user did, which takes no time. It is repeated on arriving at its moment.
#[derive(Clone, Debug)]
pub(crate) enum Change {
    Write(Place, Value),
    Cvar(String, Vec<u8>),
    Player(usize, Command),
    Spawn(Placement),
    Quickload,
}

impl Change {
    pub(super) fn apply(&self, world: &mut World) -> Result {
        match self {
            Self::Write(place, value) => place.write(world, value)?,
            Self::Cvar(name, value) => world.define_cvar(name, value),
            Self::Player(player, command) => world.command(*player, command.clone())?,
            Self::Spawn(placement) => _ = placement.make(world)?,
            Self::Quickload => world.quickload()?,
        }
        Ok(())
    }
}

/// Everything besides the first world that a run depends on.
#[derive(Clone, Debug, Default)]
pub(super) struct History {
    /// Spawned in the first turn.
    pub(super) map: Option<String>,
    /// Laid over that map, with its file.
    pub(super) save: Option<(Arc<Save>, PathBuf)>,
    pub(super) script: Arc<Script>,
    /// The script is only a demonstration, which ends when the user takes the controls.
    pub(super) script_yields: bool,
    pub(super) first_player_command: Option<Moment>,
    pub(super) live: LiveInput,
    pub(super) changes: BTreeMap<Moment, Vec<Change>>,
    /// Each is made on leaving its moment.
    pub(super) calls: BTreeMap<Moment, Call>,
    /// For each call that is a turn of its own, how many turns before it were not calls.
    pub(super) ticks_before_calls: Vec<u64>,
    pub(super) log: CommandLog,
}

impl History {
    pub(super) fn apply_changes(&self, moment: Moment, world: &mut World) -> Result<bool> {
        let Some(changes) = self.changes.get(&moment) else {
            return Ok(false);
        };
        changes.iter().try_for_each(|change| change.apply(world))?;
        Ok(true)
    }

    pub(super) fn is_call(&self, turn: u64) -> bool {
        self.calls.contains_key(&Moment::before(turn))
    }

    /// Whether the user did anything between two statements of this turn.
    pub(super) fn intrudes_on(&self, turn: u64) -> bool {
        let within = Moment { turn, statement: 1 }..Moment::before(turn + 1);
        self.changes.range(within.clone()).next().is_some()
            || self.calls.range(within).next().is_some()
    }

    pub(super) fn end_of_tick(&self, tick: u64) -> Moment {
        let calls = self
            .ticks_before_calls
            .partition_point(|&ticks| ticks <= tick);
        Moment::before(tick.saturating_add(1 + calls as u64))
    }

    /// The moment must be later than that of any other call.
    pub(super) fn add_call(&mut self, moment: Moment, call: Call) {
        if moment.is_at_rest() {
            self.ticks_before_calls
                .push(moment.turn - self.ticks_before_calls.len() as u64);
        }
        self.calls.insert(moment, call);
    }

    /// Adds to a list the input for a turn, which is this tick.
    pub(super) fn commands_of(&self, turn: u64, tick: u64, commands: &mut Vec<(usize, Command)>) {
        let is_taken_over =
            (self.first_player_command).is_some_and(|first| first <= Moment::before(turn));
        if !(self.script_yields && is_taken_over) {
            commands.extend(self.script.commands_of(tick));
        }
        self.live.commands_of(tick, commands);
    }

    /// Plays a turn, and gives its result if it is a call.
    pub(super) fn play(&self, turn: u64, world: &mut World) -> Result<Option<Value>> {
        let start = Moment::before(turn);
        if let Some(call) = self.calls.get(&start) {
            return call.make(world).map(Some);
        }
        let mut commands = Vec::new();
        self.commands_of(turn, world.current_tick() + 1, &mut commands);
        match (&self.save, turn) {
            (Some((save, _)), 0) => world.start_from_save(save)?,
            _ => play_tick(world, self.map.as_deref().unwrap_or_default(), &commands)?,
        }
        Ok(None)
    }
}

#[derive(Clone, Debug)]
pub(super) struct Timeline {
    pub(super) history: Arc<History>,
    /// As it was before anything at all.
    pub(super) origin: Arc<World>,
    /// By turn, each from before the changes at the start of that turn.
    snapshots: BTreeMap<u64, Arc<Snapshot>>,
    /// Likewise: the turn that was last sought, where the next step will most likely be.
    pub(super) recent: Option<(u64, Arc<Snapshot>)>,
    spacing: u64,
    pub(super) audit: KeptAudit,
}

impl Timeline {
    pub(super) fn new(origin: Arc<World>, history: History) -> Self {
        Self {
            history: Arc::new(history),
            origin,
            snapshots: BTreeMap::new(),
            recent: None,
            spacing: FIRST_SPACING,
            audit: KeptAudit::default(),
        }
    }

    /// Keeps a snapshot if one is due. When they grow too big, every other one goes.
    pub(super) fn offer(&mut self, turn: u64, world: &World) {
        if !turn.is_multiple_of(self.spacing) || self.snapshots.contains_key(&turn) {
            return;
        }
        self.snapshots.insert(turn, Arc::new(world.snapshot()));
        while self.snapshots.len() > 1 && self.bytes() > MAX_BYTES {
            self.spacing *= 2;
            self.snapshots
                .retain(|turn, _| turn.is_multiple_of(self.spacing));
        }
    }

    pub(super) fn bytes(&self) -> usize {
        let snapshots = || self.snapshots.values().map(|snapshot| &**snapshot);
        snapshots().map(Snapshot::bytes).sum::<usize>() + Snapshot::level_bytes(snapshots())
    }

    /// The latest snapshot that is no later than a turn. With none, it is the origin.
    pub(super) fn nearest(&self, turn: u64) -> (u64, Option<&Snapshot>) {
        let kept = self.snapshots.range(..=turn).next_back();
        let recent = self.recent.as_ref().map(|(turn, it)| (turn, it));
        let candidates = kept
            .into_iter()
            .chain(recent.filter(|(recent, _)| **recent <= turn));
        let latest = candidates.max_by_key(|(turn, _)| **turn);
        latest.map_or((0, None), |(turn, snapshot)| (*turn, Some(snapshot)))
    }

    /// Drops everything after a moment, and gives the history to add to.
    pub(super) fn branch(&mut self, now: Moment) -> &mut History {
        self.snapshots.split_off(&(now.turn + 1));
        self.recent.take_if(|(turn, _)| *turn > now.turn);
        self.audit.forget_after(now.turn);
        let history = Arc::make_mut(&mut self.history);
        history.changes.split_off(&Moment {
            statement: now.statement.saturating_add(1),
            ..now
        });
        for _ in history
            .calls
            .split_off(&now)
            .keys()
            .filter(|moment| moment.is_at_rest())
        {
            history.ticks_before_calls.pop();
        }
        history.first_player_command.take_if(|first| *first > now);
        let turns_begun = now.turn + u64::from(!now.is_at_rest());
        let tick = turns_begun.checked_sub(1 + history.ticks_before_calls.len() as u64);
        history.live.forget_after(tick.unwrap_or(0));
        history.log.forget_after(now, tick);
        history
    }
}
