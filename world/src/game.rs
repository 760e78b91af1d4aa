//! What stays the same throughout a run: the program, its builtins and its files.

use std::sync::Arc;

use hashbrown::HashMap;
use qcvm_vm::{Body, Entity, Field, Function, FunctionInfo, Global, Program, Pure, Store, Type};

use crate::entity::bindings::Bindings;
use crate::error::Result;
use crate::files::Files;
use crate::level::assets::Assets;
use crate::profile::EngineProfile;
use crate::save::Save;
use crate::world::World;

type Routine = fn(&mut World) -> Result;

/// A function that the engine offers to QuakeC.
#[derive(Clone, Copy, Debug)]
pub struct Builtin {
    /// The number that programs declare it with, or 0 if they can only name it.
    pub number: u32,
    /// The name that programs can declare it with instead, as `#0`.
    pub name: &'static str,
    /// Its type as QuakeC declares it, such as `float(vector v)`.
    pub signature: &'static str,
    /// Reads [`World::argument`]s, and may [`World::set_result`].
    pub run: fn(&mut World) -> Result,
    /// Another number that it has when the function also has its name. Engines disagree on
    /// some numbers.
    also_numbered: Option<u32>,
    pure: Option<Pure>,
}

impl Builtin {
    /// A builtin that programs can declare by number or by name.
    pub const fn new(
        number: u32,
        name: &'static str,
        signature: &'static str,
        run: fn(&mut World) -> Result,
    ) -> Self {
        Self {
            number,
            name,
            signature,
            run,
            also_numbered: None,
            pure: None,
        }
    }

    /// Also answers to another number, for a function that has this builtin's name.
    pub const fn or_named_with(self, number: u32) -> Self {
        Self {
            also_numbered: Some(number),
            ..self
        }
    }

    /// Says that `run` does nothing but apply this function, so that the machine can do so itself.
    pub const fn same_as(self, pure: Pure) -> Self {
        Self {
            pure: Some(pure),
            ..self
        }
    }

    /// The builtin of a table that a declaration means. Of two that fit, the later wins.
    pub fn select<'a>(table: &'a [Self], name: &str, number: u32) -> Option<&'a Self> {
        let named = table.iter().rfind(|builtin| builtin.name == name);
        match named {
            Some(builtin) if builtin.also_numbered == Some(number) => named,
            _ if number == 0 => named,
            _ => table.iter().rfind(|builtin| builtin.number == number),
        }
    }
}

/// A program with its builtins and files, which any number of [`World`]s can share.
#[derive(Debug)]
pub struct Game {
    pub(crate) program: Arc<Program>,
    pub(crate) bindings: Bindings,
    /// By function. They are boxed, since few functions are builtins.
    builtins: Vec<Option<Box<Builtin>>>,
    /// Only what each of those runs, so that the table stays in the cache.
    pub(crate) routines: Vec<Option<Routine>>,
    pub(crate) assets: Assets,
    profile: EngineProfile,
    /// The engines that an error may suggest, best first.
    alternatives: Vec<EngineProfile>,
    /// The global of that name, which is the game's own and not the engine's.
    pub(crate) activator: Option<Global<Entity>>,
    /// What starting on its map goes on from.
    pub(crate) save: Option<Save>,
    configuration: Store,
    pub(crate) explanations: HashMap<Function, String>,
}

impl Game {
    /// Binds a program to builtins, with QuakeSpasm's profile. Of two builtins with one number or
    /// name, the later wins. One that the program declares and `builtins` lacks is an error only if
    /// it is called. `assets` are [`Files`], or the [`Assets`] of another game.
    pub fn new(program: Program, builtins: &[Builtin], assets: impl Into<Assets>) -> Self {
        Self::with_profile(program, EngineProfile::default(), assets, |name, number| {
            Builtin::select(builtins, name, number).copied()
        })
    }

    /// Binds a program to any engine. `choose` gives the builtin that a declaration's name and
    /// number mean.
    pub fn with_profile(
        mut program: Program,
        profile: EngineProfile,
        assets: impl Into<Assets>,
        choose: impl Fn(&str, u32) -> Option<Builtin>,
    ) -> Self {
        for &(name, kind) in profile.added_fields {
            program.add_field(name, kind);
        }
        let bind = |function: &FunctionInfo| match function.body {
            Body::Builtin(number) => choose(&function.name, number).map(Box::new),
            Body::Statements(_) => None,
        };
        let builtins: Vec<_> = program.functions().iter().map(bind).collect();
        for (function, builtin) in (0..).map(Function).zip(&builtins) {
            if let Some(pure) = builtin.as_ref().and_then(|builtin| builtin.pure) {
                program.bind_pure(function, pure);
            }
        }
        if let Some(field) = program.find_field("use") {
            program.mark_calls_through(Field::at(field.offset));
        }
        Self {
            profile,
            alternatives: Vec::new(),
            save: None,
            activator: (program.find_global("activator"))
                .filter(|global| global.kind == Type::Entity)
                .map(|global| Global::at(global.offset)),
            routines: builtins
                .iter()
                .map(|builtin| Some(builtin.as_ref()?.run))
                .collect(),
            builtins,
            bindings: Bindings::new(&mut program),
            program: Arc::new(program),
            assets: assets.into().following(profile.search),
            configuration: Store::default(),
            explanations: HashMap::new(),
        }
    }

    /// The engine that its worlds follow.
    pub fn profile(&self) -> &EngineProfile {
        &self.profile
    }

    /// Its files and loaded levels. Another game that is given a clone shares them.
    pub fn assets(&self) -> &Assets {
        &self.assets
    }

    /// Its assets, to change before the game is shared.
    pub fn assets_mut(&mut self) -> &mut Assets {
        &mut self.assets
    }

    /// Says why a builtin is not bound and what to do about it, for the message if it is called.
    pub fn explain_unbound(&mut self, function: Function, explanation: String) {
        self.explanations.insert(function, explanation);
    }

    /// Has an error name the first of these engines that has what the game needs.
    pub fn suggest_engines(&mut self, alternatives: Vec<EngineProfile>) {
        self.alternatives = alternatives;
    }

    /// Such as "`--engine ironwail` has a higher limit", for the first other engine that `has` it.
    pub fn engine_advice(&self, has: impl Fn(&EngineProfile) -> bool, so: &str) -> Option<String> {
        let other = self.alternatives.iter().find(|other| has(other))?;
        Some(format!("`--engine {}` {so}", other.name))
    }

    /// Advice for a game that has reached one of its engine's limits.
    pub(crate) fn limit_advice<T: Ord>(&self, limit: fn(&EngineProfile) -> T) -> Option<String> {
        self.engine_advice(
            |other| limit(other) > limit(&self.profile),
            "has a higher limit",
        )
    }

    /// The function that spawns the entities of a class.
    pub fn spawn_function(&self, classname: &[u8]) -> Option<Function> {
        let prefixed =
            (self.profile.rules.has_spawn_prefix).then(|| self.prefixed_spawn_function(classname));
        (prefixed.flatten()).or_else(|| self.program.find_function(classname))
    }

    /// Advice for a class whose spawn function only another engine would find.
    pub fn spawn_advice(&self, classname: &[u8]) -> Option<String> {
        let function = self
            .program
            .function(self.prefixed_spawn_function(classname)?)?;
        let so = format!("spawns it with `{}`", function.name);
        self.engine_advice(|other| other.rules.has_spawn_prefix, &so)
    }

    #[cold]
    fn prefixed_spawn_function(&self, classname: &[u8]) -> Option<Function> {
        (self.program).find_function([b"spawnfunc_", classname].concat())
    }

    /// The program.
    pub fn program(&self) -> &Arc<Program> {
        &self.program
    }

    /// The search path.
    pub fn files(&self) -> &Files {
        self.assets.files()
    }

    /// What builtins need to know that stays the same throughout a run.
    pub fn configuration(&self) -> &Store {
        &self.configuration
    }

    /// The configuration of builtins, to fill in before the game is shared.
    pub fn configuration_mut(&mut self) -> &mut Store {
        &mut self.configuration
    }

    /// The builtin that a function of the program is bound to, if any.
    pub fn builtin(&self, function: Function) -> Option<&Builtin> {
        self.builtins.get(function.index())?.as_deref()
    }
}
