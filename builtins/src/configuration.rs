//! Choosing an engine's builtins, changing them, and binding a program to the result.

use std::collections::BTreeMap;

use qcvm_vm::{Body, Function, Program};
use qcvm_world::{Assets, Builtin, Game, text};

use crate::extensions::{Advertised, Extension};
use crate::{ASSERTIONS, Engine, EngineRule, localisation};

/// The name that rebinds a number to a builtin that does nothing and returns zero.
pub const NO_OP: &str = "noop";

/// Why a [`Configuration`] cannot be followed.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[allow(missing_docs, reason = "each message documents its variant")]
pub enum ConfigurationError {
    #[error("there is no engine `{0}`; the engines are quakespasm, ironwail, id and extended")]
    UnknownEngine(String),
    #[error("there is no extension `{name}` to hide{suggestion}")]
    UnknownExtension { name: String, suggestion: String },
    #[error("there is no builtin `{name}` to bind #{number} to{suggestion}")]
    UnknownBuiltin {
        number: u32,
        name: String,
        suggestion: String,
    },
    #[error(
        "`{0}` is not NUMBER=NAME with a number from 1 up, such as `90=tracebox` or `500={NO_OP}`"
    )]
    BadRebinding(String),
}

/// An engine's builtins, with changes.
///
/// ```
/// use qcvm_builtins::{Configuration, Engine};
///
/// let mut configuration = Configuration::new(Engine::Extended);
/// configuration.hidden.push("FRIK_FILE".into());
/// configuration.rebind("500=noop")?;
/// # let program = qcvm_vm::Program::load(qcvm_sample::FILES[0].1)?;
/// let game = configuration.build(program, qcvm_world::Files::default())?;
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Configuration {
    /// Whose builtins to start from.
    pub engine: Engine,
    /// Extensions that `checkextension` denies, and whose builtins are missing.
    pub hidden: Vec<String>,
    /// Numbers that mean another builtin, of any engine, or [`NO_OP`].
    pub rebindings: BTreeMap<u32, String>,
}

impl Configuration {
    /// An engine as it is.
    pub fn new(engine: Engine) -> Self {
        Self {
            engine,
            ..Self::default()
        }
    }

    /// Adds a rebinding written as `NUMBER=NAME`, in place of any other of that number.
    pub fn rebind(&mut self, rebinding: &str) -> Result<(), ConfigurationError> {
        let read = |(number, name): (&str, &str)| {
            let number: u32 = number.trim().trim_start_matches('#').parse().ok()?;
            (number != 0 && !name.trim().is_empty()).then(|| (number, name.trim().to_owned()))
        };
        let (number, name) = (rebinding.split_once('=').and_then(read))
            .ok_or_else(|| ConfigurationError::BadRebinding(shown(rebinding)))?;
        self.rebindings.insert(number, name);
        Ok(())
    }

    /// Checks the names, and binds a program to these builtins and the [`ASSERTIONS`]. The game
    /// has the engine's profile.
    pub fn build(
        &self,
        program: Program,
        assets: impl Into<Assets>,
    ) -> Result<Game, ConfigurationError> {
        self.build_with_rules(program, assets, self.engine, &[])
    }

    /// Like [`Self::build`], but with another engine's side of some rules, which were found
    /// [between](EngineRule::between) this engine and that. Cvars are left to the caller.
    pub fn build_with_rules(
        &self,
        program: Program,
        assets: impl Into<Assets>,
        other: Engine,
        rules: &[&EngineRule],
    ) -> Result<Game, ConfigurationError> {
        let everything = Engine::FULLEST.builtins();
        let table_of = |engine: Engine| -> Result<_, ConfigurationError> {
            Ok(engine.builtins_with(self.visible_extensions(engine)?.into_iter()))
        };
        let (table, mut other_table) = (table_of(self.engine)?, Vec::new());
        let mut profile = self.engine.profile();
        if !rules.is_empty() {
            other_table = table_of(other)?;
            (rules.iter()).for_each(|rule| rule.apply_to_profile(&mut profile, &other.profile()));
        }
        let source = |name: &str, number| match rules.iter().any(|it| it.is_builtin(name, number)) {
            true => (other, &other_table),
            false => (self.engine, &table),
        };
        let rebound = self.rebound(&table, &everything)?;
        let mut game = Game::with_profile(program, profile, assets, |name, number| {
            let (engine, table) = source(name, number);
            (rebound.get(&number).copied())
                .or_else(|| Builtin::select(ASSERTIONS, name, number).copied())
                .or_else(|| engine.select(table, name, number))
        });

        let has_other_answers = rules.iter().any(|rule| rule.is_extension_check());
        let visible = self.visible_extensions(if has_other_answers {
            other
        } else {
            self.engine
        })?;
        let is_intact = |builtin: &Builtin| {
            (rebound.get(&builtin.number)).is_none_or(|other| other.name == builtin.name)
        };
        let whole = visible
            .iter()
            .filter(|extension| extension.builtins.iter().all(is_intact));
        *game.configuration_mut().get_mut() =
            Advertised(whole.map(|extension| extension.name).collect());
        localisation::prepare(&mut game);
        game.suggest_engines(Engine::ALL.iter().map(|engine| engine.profile()).collect());

        let program = game.program().clone();
        for (function, info) in (0..).map(Function).zip(program.functions()).skip(1) {
            if let (Body::Builtin(number), None) = (info.body, game.builtin(function)) {
                let meant = Engine::FULLEST.select(&everything, &info.name, number);
                let (engine, _) = source(&info.name, number);
                game.explain_unbound(function, explanation(engine, number, meant));
            }
        }
        Ok(game)
    }

    fn visible_extensions(
        &self,
        engine: Engine,
    ) -> Result<Vec<&'static Extension>, ConfigurationError> {
        let all = || Engine::ALL.iter().flat_map(|engine| engine.extensions());
        let names = || all().map(|extension| extension.name);
        let is_unknown = |name: &&String| !names().any(|known| known.eq_ignore_ascii_case(name));
        if let Some(name) = self.hidden.iter().find(is_unknown) {
            return Err(ConfigurationError::UnknownExtension {
                name: shown(name),
                suggestion: text::suggestion(name, names()),
            });
        }
        let is_visible = |extension: &&Extension| {
            !(self.hidden.iter()).any(|name| name.eq_ignore_ascii_case(extension.name))
        };
        Ok(engine.extensions().iter().filter(is_visible).collect())
    }

    /// The engine's own builtin of a name is preferred, since engines differ in some.
    fn rebound(
        &self,
        table: &[Builtin],
        everything: &[Builtin],
    ) -> Result<BTreeMap<u32, Builtin>, ConfigurationError> {
        let no_op = Builtin::new(0, NO_OP, "float(...)", |world| {
            world.set_result(qcvm_vm::Vec3::ZERO);
            Ok(())
        });
        let candidates = || {
            (table.iter().rev())
                .chain(everything.iter().rev())
                .chain([&no_op])
        };
        let resolve = |(&number, name): (&u32, &String)| {
            if number == 0 {
                return Err(ConfigurationError::BadRebinding(format!(
                    "0={}",
                    shown(name)
                )));
            }
            let found = candidates().find(|builtin| builtin.name.eq_ignore_ascii_case(name));
            found.map(|&builtin| (number, builtin)).ok_or_else(|| {
                ConfigurationError::UnknownBuiltin {
                    number,
                    name: shown(name),
                    suggestion: text::suggestion(name, candidates().map(|builtin| builtin.name)),
                }
            })
        };
        self.rebindings.iter().map(resolve).collect()
    }
}

/// `meant` is what the extended engine would have bound, with nothing hidden.
fn explanation(engine: Engine, number: u32, meant: Option<Builtin>) -> String {
    let lack = format!("{} does not implement it", engine.title());
    let is_fullest = engine == Engine::FULLEST;
    let owners = engine.extensions().iter().filter(|extension| {
        (extension.builtins.iter()).any(|own| meant.is_some_and(|it| it.name == own.name))
    });
    let owners = Vec::from_iter(owners.map(|extension| extension.name));
    match meant {
        Some(_) if !owners.is_empty() => {
            format!(
                "it is part of {}, which `--without` hides",
                owners.join(" and ")
            )
        }
        Some(builtin) => format!(
            "{lack}; {} for `{}`",
            Engine::those_with(&builtin, number),
            builtin.name
        ),
        None if number == 0 && is_fullest => lack,
        None if number == 0 => format!("{lack}, nor does `--engine extended`"),
        None if is_fullest => {
            format!("{lack}; `--builtin {number}={NO_OP}` skips it")
        }
        None => {
            format!("{lack}, nor does `--engine extended`; `--builtin {number}={NO_OP}` skips it")
        }
    }
}

fn shown(name: &str) -> String {
    text::name(name.as_bytes())
}
