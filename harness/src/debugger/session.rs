//! A game under the debugger: its state, and what can be asked of it apart from moving.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicBool;

use qcvm_vm::{Definition, Entity};
use qcvm_world::{EventKinds, World};

use super::live::Live;
use super::motion::nothing_is_running;
use super::stop::Stop;
use super::stop_points::{Breakpoint, Site, StopPoints, Watch};
use super::timeline::{Change, History, Moment, Timeline};
use crate::error::{Error, Result};
use crate::excerpt;
use crate::language::command::Action;
use crate::language::place::{Home, Place};
use crate::language::scope::{Scope, Variables};
use crate::language::vocabulary::Vocabulary;
use crate::language::{Expression, Location, Motion, ReplCommand, Value};
use crate::run::Audience;
use crate::run::traced_fields;
use crate::run::{Setup, map_name, read_save};
use crate::symbols::Coverage;
use crate::symbols::Symbols;

/// Each is looked at before every statement.
const MAX_STOP_POINTS: usize = 1000;
/// Of a string in a list of values, since thousands of them can be the same long one.
const LONGEST_LISTED: usize = 1024;

/// A game with its history, breakpoints and named values.
///
/// A clone goes its own way, and costs little more than a clone of the [`World`]. With no
/// breakpoint or watch, ticks are played at full speed.
///
/// ```
/// use qcvm_harness::{Description, ReplCommand, Session};
///
/// let mut session = Session::new(&Description::default().load()?)?;
/// let mut answers = Vec::new();
/// for line in ["map sample", "call hurt(player, 30)", "print player.health"] {
///     if let Some(command) = ReplCommand::parse(line)? {
///         session.execute(&command, &mut answers)?;
///     }
/// }
/// assert_eq!(answers.last().unwrap(), "70");
/// # Ok::<(), qcvm_harness::Error>(())
/// ```
#[derive(Clone, Debug)]
pub struct Session {
    pub(crate) symbols: Arc<Symbols>,
    pub(super) setup: Arc<Setup>,
    pub(super) timeline: Timeline,
    pub(super) world: World,
    pub(super) now: Moment,
    pub(super) failure: Option<qcvm_world::Error>,
    /// The frame in sight, counted from the innermost.
    pub(super) selected: usize,
    pub(crate) variables: Arc<Variables>,
    /// The texts that commands have put into the game.
    pub(super) given_texts: Arc<BTreeSet<Vec<u8>>>,
    /// The settings and cvars that commands have chosen.
    pub(super) chosen: Arc<BTreeSet<String>>,
    pub(super) stop_points: Arc<StopPoints>,
    pub(super) last_stop_point: usize,
    pub(super) interrupt: Option<Arc<AtomicBool>>,
    pub(super) live: Option<Arc<dyn Live>>,
    /// Counts what runs on the way forwards, but not what is replayed.
    pub(crate) coverage: Option<Coverage>,
    /// The map of the game's own saved game, and its file.
    pub(super) resumed: Option<(String, PathBuf)>,
}

impl Session {
    /// One whose level is about to spawn, or with no level if the set-up names none. The players
    /// follow the input file, if there is one.
    pub fn new(setup: &Setup) -> Result<Self> {
        let mut world = setup.world();
        world.keep_events(EventKinds::STORY);
        let history = History {
            script: Arc::new(setup.given_script()),
            ..History::default()
        };
        let save_file = setup.description().load.clone();
        let mut session = Self {
            symbols: Arc::new(Symbols::new(setup)),
            setup: Arc::new(setup.clone()),
            timeline: Timeline::new(Arc::new(world.clone()), history),
            world,
            now: Moment::default(),
            failure: None,
            selected: 0,
            variables: Arc::default(),
            given_texts: Arc::default(),
            chosen: Arc::default(),
            stop_points: Arc::default(),
            last_stop_point: 0,
            interrupt: None,
            live: None,
            coverage: None,
            resumed: save_file.map(|file| (setup.map().to_owned(), file)),
        };
        if setup.names_level() {
            session.start(setup.map())?;
        }
        Ok(session)
    }

    /// Like [`Self::new`], but the sample's player walks until the first `player` or `map` command.
    pub fn demonstrating(setup: &Setup) -> Result<Self> {
        let mut session = Self::new(setup)?;
        if setup.description().input.is_none() {
            let history = session.timeline.branch(session.now);
            (history.script, history.script_yields) = (Arc::new(setup.script().clone()), true);
        }
        Ok(session)
    }

    /// Starts a new game and a new history, keeping cvars, breakpoints and named values.
    ///
    /// The level spawns only when something needs it, so that cvars and breakpoints can be set
    /// first: see [`Self::spawn_level`].
    pub fn start(&mut self, map: &str) -> Result {
        let map = &map_name(map);
        let mut world = (*self.timeline.origin).clone();
        if !world
            .game()
            .files()
            .contains(format!("maps/{map}.bsp").as_bytes())
        {
            // The engine explains best where it looked.
            world.clone().start(map)?;
        }
        let old = &self.timeline.history;
        for change in old
            .changes
            .range(..=self.now)
            .flat_map(|(_, changes)| changes)
        {
            if matches!(change, Change::Cvar(..)) {
                change.apply(&mut world)?;
            }
        }
        let history = History {
            map: Some(map.to_owned()),
            script: if old.script_yields {
                Arc::default()
            } else {
                old.script.clone()
            },
            ..History::default()
        };
        self.timeline = Timeline::new(Arc::new(world.clone()), history);
        (self.world, self.now, self.failure, self.selected) = (world, Moment::default(), None, 0);
        Ok(())
    }

    /// Like [`Self::start`], on the map of a saved game and from its state.
    pub(crate) fn start_from_save(&mut self, path: &Path) -> Result {
        let save = read_save(path)?;
        self.start(save.map())?;
        self.timeline.branch(self.now).save = Some((Arc::new(save), path.to_owned()));
        Ok(())
    }

    /// Has motions stop at the next statement once this flag is raised, and lower it again.
    pub fn set_interrupt(&mut self, flag: Arc<AtomicBool>) {
        self.interrupt = Some(flag);
    }

    /// Spawns the level if it is waiting to, stopping at any breakpoint. Commands do this for
    /// themselves; call it before [`Self::evaluate`], [`Self::assign`] or [`Self::call`].
    pub fn spawn_level(&mut self, audience: &mut dyn Audience) -> Result<Stop> {
        match self.is_waiting_to_spawn() {
            true => self.go(Motion::Ticks(0), audience),
            false => Ok(Stop::default()),
        }
    }

    pub(crate) fn is_waiting_to_spawn(&self) -> bool {
        self.now == Moment::default() && self.timeline.history.map.is_some()
    }

    /// The game as it is now. [`World::backtrace`] says what is running.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// What it was made from, with the program of the latest [`Self::reload`].
    pub fn setup(&self) -> &Setup {
        &self.setup
    }

    /// The program's names and source.
    pub fn symbols(&self) -> &Symbols {
        &self.symbols
    }

    /// Where in its history the session is.
    pub fn now(&self) -> Moment {
        self.now
    }

    /// The error that the game has stopped on, if it has.
    pub fn failure(&self) -> Option<&qcvm_world::Error> {
        self.failure.as_ref()
    }

    /// Roughly how much memory the history takes. Its snapshots are thinned out to stay under
    /// 128 MiB, and the commands of a live game may take up to 256 MiB more.
    pub fn history_bytes(&self) -> usize {
        self.timeline.bytes() + self.timeline.history.live.bytes()
    }

    /// Chooses whose locals expressions see, counting QuakeC frames from the innermost, 0.
    pub fn select_frame(&mut self, number: usize) -> Result {
        let outermost = self
            .world
            .vm()
            .depth()
            .checked_sub(1)
            .ok_or_else(nothing_is_running)?;
        if number > outermost {
            return Err(Error::Usage(format!(
                "there is no frame {number}; they go from 0 to {outermost}"
            )));
        }
        self.selected = number;
        Ok(())
    }

    pub(super) fn selected_depth(&self) -> Option<usize> {
        self.world.vm().depth().checked_sub(1 + self.selected)
    }

    pub(crate) fn scope(&self) -> Scope<'_> {
        Scope {
            world: &self.world,
            symbols: &self.symbols,
            variables: &self.variables,
            depth: self.selected_depth(),
            subject: None,
        }
    }

    pub(crate) fn vocabulary(&self) -> Vocabulary<'_> {
        let first = self.first_map().filter(|&map| map != self.world.map_name());
        let first = first.and_then(|map| self.world.game().map(map).ok());
        Vocabulary {
            scope: self.scope(),
            maps: self.world.map().into_iter().chain(first).collect(),
            given: &self.given_texts,
        }
    }

    /// Fails if an expression names anything that the game does not have.
    pub(crate) fn check_expression(&self, expression: &Expression) -> Result {
        self.scope().check_names(expression, &[])?;
        self.vocabulary().check(expression)
    }

    pub(super) fn give_texts<'a>(&mut self, values: impl IntoIterator<Item = &'a Value>) {
        for value in values {
            if let Value::String(text) = value {
                Arc::make_mut(&mut self.given_texts)
                    .insert(excerpt::start_of(text, LONGEST_LISTED));
            }
        }
    }

    /// The value of an expression in the selected frame. The game does not change.
    pub fn evaluate(&self, expression: &Expression) -> Result<Value> {
        self.scope().evaluate(expression)
    }

    /// The selected frame's parameters and locals.
    pub fn locals(&self) -> Vec<(String, Value)> {
        let read = |(name, place): (&str, Place)| (name.to_owned(), place.read(&self.world));
        self.scope().locals().map(read).collect()
    }

    /// The globals that are not constants. Here and in [`Self::fields`], a string is cut at 1 KiB.
    pub fn globals(&self) -> Vec<(String, Value)> {
        self.read_all(Home::Globals, self.symbols.variables())
    }

    /// An entity's fields, without the components of vectors.
    pub fn fields(&self, entity: Entity) -> Vec<(String, Value)> {
        self.read_all(Home::Entity(entity), &traced_fields(self.symbols.program()))
    }

    fn read_all<'a>(
        &self,
        home: Home,
        definitions: impl IntoIterator<Item = &'a Definition>,
    ) -> Vec<(String, Value)> {
        let read = |known: &Definition| {
            let value = match Place::new(home, known.offset, known.kind).read(&self.world) {
                Value::String(text) => Value::String(excerpt::start_of(&text, LONGEST_LISTED)),
                other => other,
            };
            (known.name.clone(), value)
        };
        definitions.into_iter().map(read).collect()
    }

    /// Changes the game now and in every replay, and drops later history.
    pub(crate) fn change(&mut self, change: Change, audience: &mut dyn Audience) -> Result {
        self.leave_failure()?;
        change.apply(&mut self.world)?;
        self.remember(change, audience);
        Ok(())
    }

    /// Has every replay repeat a change that has just been made.
    pub(super) fn remember(&mut self, change: Change, audience: &mut dyn Audience) {
        let events = self.world.take_events();
        audience.events(&self.world, &events);
        let history = self.timeline.branch(self.now);
        if matches!(change, Change::Player(..)) {
            history.first_player_command.get_or_insert(self.now);
        }
        history.changes.entry(self.now).or_default().push(change);
    }

    /// Sets a local, a global or a field, now and in every replay. Later history is dropped.
    pub fn assign(&mut self, target: &Expression, source: &Expression) -> Result<Value> {
        self.leave_failure()?;
        let refusal = |problem: &str| target.mistake(&target.root.span, problem);
        let place = self.scope().place(target)?.ok_or_else(|| {
            refusal("only a local, a global or a field can be assigned to; `let` names a value")
        })?;
        if place.is_hidden(&self.world) {
            return Err(refusal(
                "a deeper call has put this local aside; `finish` that call first",
            ));
        }
        let value = self.scope().operand(source)?.converted_to(place.kind);
        if value.kind() != place.kind {
            let problem = format!(
                "`{target}` has type {}, but this has type {}",
                place.kind,
                value.kind()
            );
            return Err(source.mistake(&source.root.span, problem));
        }
        self.change(Change::Write(place, value.clone()), &mut ())?;
        self.give_texts([&value]);
        let action = Action::Assign(target.clone(), source.clone());
        self.log(
            &ReplCommand::new(action, &format!("{target} = {source}")),
            self.tick(),
        );
        Ok(value)
    }

    /// Sets a breakpoint, and gives its number, and its line if that is known.
    pub fn add_breakpoint(
        &mut self,
        location: &Location,
        condition: Option<Expression>,
    ) -> Result<(usize, Option<u32>)> {
        let site = Site::find(&self.symbols, location)?;
        let (function, statement) = site.first();
        // A builtin's callers have locals of their own, so there any name might do.
        if let (Some(condition), Some(_)) = (&condition, statement) {
            let locals = self
                .symbols
                .locals(function)
                .iter()
                .map(|local| local.name.as_str());
            let names: Vec<&str> = locals.collect();
            Scope {
                depth: None,
                ..self.scope()
            }
            .check_names(condition, &names)?;
        }
        self.number_stop_point()?;
        let breakpoints = &mut Arc::make_mut(&mut self.stop_points).breakpoints;
        breakpoints.insert(
            self.last_stop_point,
            Breakpoint {
                location: location.clone(),
                site,
                condition,
            },
        );
        Ok((
            self.last_stop_point,
            statement.and_then(|statement| self.symbols.line(function, statement)),
        ))
    }

    /// Sets a watch, and gives its number. A local, a global or a field is found once, now; any
    /// other expression is evaluated before every statement, with no locals in sight.
    pub fn add_watch(&mut self, expression: Expression) -> Result<usize> {
        let place = self.scope().place(&expression)?;
        if place.is_none() {
            Scope {
                depth: None,
                ..self.scope()
            }
            .evaluate(&expression)?;
        }
        self.number_stop_point()?;
        let watches = &mut Arc::make_mut(&mut self.stop_points).watches;
        watches.insert(self.last_stop_point, Watch { expression, place });
        Ok(self.last_stop_point)
    }

    fn number_stop_point(&mut self) -> Result {
        if self.stop_points.breakpoints.len() + self.stop_points.watches.len() >= MAX_STOP_POINTS {
            return Err(Error::Usage(format!(
                "that passes the limit of {MAX_STOP_POINTS} breakpoints and watches; `delete` some"
            )));
        }
        self.last_stop_point += 1;
        Ok(())
    }

    /// Removes a breakpoint or a watch.
    pub fn delete(&mut self, number: usize) -> Result {
        let stop_points = Arc::make_mut(&mut self.stop_points);
        if stop_points.breakpoints.remove(&number).is_none()
            && stop_points.watches.remove(&number).is_none()
        {
            return Err(Error::Usage(format!(
                "there is no breakpoint or watch {number}; `break` lists them"
            )));
        }
        Ok(())
    }
}
