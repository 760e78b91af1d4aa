//! The models and sounds that a level has declared, and the numbers that they go by.

use std::sync::Arc;

use hashbrown::HashMap;
use qcvm_vm::{Entity, StringId};

use crate::collision::Bounds;
use crate::entity::bindings::field::*;
use crate::error::{Error, Result};
use crate::event::Warning;
use crate::level::assets::{Model, ModelFormat, STANDARD_BOX};
use crate::profile::{EngineProfile, Rules};
use crate::text;
use crate::work::steps;
use crate::world::World;

/// The engine numbers the level itself 1.
pub(crate) const LEVEL_MODEL: usize = 1;
/// Sixteen times what engines can open.
const MAX_NAME_BYTES: usize = 1024;
const MAX_MODELS: fn(&EngineProfile) -> usize = |profile| profile.rules.max_models;

/// Names, numbered in the order in which they were first given.
#[derive(Clone, Debug, Default)]
pub(crate) struct NumberedNames {
    pub(crate) in_order: Vec<Arc<[u8]>>,
    numbers: HashMap<Arc<[u8]>, usize>,
}

impl NumberedNames {
    #[inline]
    pub(crate) fn number(&self, name: &[u8]) -> Option<usize> {
        self.numbers.get(name).copied()
    }

    fn push(&mut self, name: &[u8], limit: usize, what: &str) -> Result {
        if self.in_order.len() >= limit {
            return Err(Error::refused(format!(
                "too many {what} are precached: the limit is {limit}"
            )));
        }
        let name: Arc<[u8]> = name.into();
        self.numbers.insert(name.clone(), self.in_order.len());
        self.in_order.push(name);
        Ok(())
    }
}

/// Number 0 of each list is the empty name.
#[derive(Clone, Debug, Default)]
pub(crate) struct Precache {
    pub(crate) model_names: NumberedNames,
    pub(crate) sound_names: NumberedNames,
    /// Each with the string that `setmodel` stores for it.
    models: Vec<(Model, StringId)>,
    /// How many models and how many sounds came after the level had loaded.
    late: [usize; 2],
}

impl Precache {
    /// How many models and sounds there are together.
    pub(crate) fn count(&self) -> usize {
        self.models.len() + self.sound_names.in_order.len()
    }

    #[inline(always)]
    pub(crate) fn model(&self, number: i32) -> Option<&Model> {
        self.models.get(number as usize).map(|(model, _)| model)
    }

    fn add_model(&mut self, name: &[u8], string: StringId, model: Model, limit: usize) -> Result {
        self.model_names.push(name, limit, "models")?;
        self.models.push((model, string));
        Ok(())
    }

    pub(crate) fn model_number_or_none(&self, name: &[u8]) -> i32 {
        self.model_names.number(name).unwrap_or(0) as i32
    }
}

impl World {
    /// Declares a model, and loads its bounds. One that has no file still gets a number.
    pub fn precache_model(&mut self, name: StringId) -> Result {
        let text = self.precachable(name)?;
        if self.level.precache.model_names.number(&text).is_none() {
            let mut model = self.game.assets.model(&text)?;
            self.spend(steps::FILE + model.steps)?;
            self.check_format(&text, model.format)?;
            if model.format == ModelFormat::Mdl && !self.profile.rules.measures_models {
                model.bounds = STANDARD_BOX;
            }
            let limit = self.profile.rules.max_models;
            (Arc::make_mut(&mut self.level.precache).add_model(&text, name, model, limit))
                .map_err(|error| error.with_advice(self.game.limit_advice(MAX_MODELS)))?;
            self.note_precache(0);
        }
        Ok(())
    }

    /// `list` is 0 for models and 1 for sounds.
    fn note_precache(&mut self, list: usize) {
        if !self.level.loading {
            Arc::make_mut(&mut self.level.precache).late[list] += 1;
            if !self.level.spawning_late {
                self.revise_server_info();
            }
        }
    }

    /// Fails if the engine cannot load a file of this format.
    pub(crate) fn check_format(&self, name: &[u8], format: ModelFormat) -> Result {
        let (what, remedy, loads): (_, _, fn(&Rules) -> bool) = match format {
            ModelFormat::LargeMap => ("BSP2", "compile it as BSP29", |it| it.loads_large_maps),
            ModelFormat::Later => ("MD2, MD3 or IQM", "convert it to MDL", |it| {
                it.loads_later_models
            }),
            ModelFormat::Plain | ModelFormat::Mdl => return Ok(()),
        };
        if loads(&self.profile.rules) {
            return Ok(());
        }
        let (name, engine) = (text::name(name), self.profile.name);
        Err(Error::refused(format!(
            "`{name}` is {what}, which the `{engine}` engine cannot load; {remedy}"
        ))
        .with_advice(self.game.engine_advice(|it| loads(&it.rules), "loads it")))
    }

    /// Declares a sound.
    pub fn precache_sound(&mut self, name: StringId) -> Result {
        let text = self.precachable(name)?;
        if self.level.precache.sound_names.number(&text).is_none() {
            let names = &mut Arc::make_mut(&mut self.level.precache).sound_names;
            (names.push(&text, self.profile.rules.max_sounds, "sounds")).map_err(|error| {
                error.with_advice(self.game.limit_advice(|it| it.rules.max_sounds))
            })?;
            self.note_precache(1);
        }
        Ok(())
    }

    /// Declares what late spawn functions did in an earlier load of this level. They stand for
    /// entities of the map, whose spawn functions would have run again.
    pub(crate) fn repeat_late_precaches(&mut self, earlier: &Precache) -> Result {
        let lists = [&earlier.model_names, &earlier.sound_names];
        let precaches = [Self::precache_model, Self::precache_sound];
        self.level.spawning_late = true;
        let mut kinds = lists.into_iter().zip(earlier.late).zip(precaches);
        let repeated = kinds.try_for_each(|((names, late), precache)| {
            let mut names = names.in_order[names.in_order.len() - late..].iter();
            names.try_for_each(|name| {
                let name = self.level.vm.strings_mut().add(name)?;
                precache(self, name)
            })
        });
        self.level.spawning_late = false;
        if earlier.late != [0; 2] {
            self.revise_server_info();
        }
        repeated
    }

    /// Gives an entity a precached model and that model's box, and links it.
    pub fn set_model(&mut self, entity: Entity, name: StringId) -> Result {
        let number = match self.model_number(name) {
            Ok(number) => number,
            Err(error) => self.precache_for_set_model(name, error)?,
        };
        let (model, string) = &self.level.precache.models[number];
        // The engine never works out a collision box for the level itself.
        let bounds = if number == LEVEL_MODEL {
            Bounds::POINT
        } else {
            model.bounds
        };
        self.set(entity, MODEL, *string);
        self.set(entity, MODEL_INDEX, number as f32);
        self.set_size(entity, bounds.min.into(), bounds.max.into())
    }

    #[cold]
    fn precache_for_set_model(&mut self, name: StringId, refusal: Error) -> Result<usize> {
        if !self.profile.rules.precaches_late {
            return Err(refusal);
        }
        self.precache_model(name)?;
        self.warn(|_| Warning::Other(refusal.kind().to_string()));
        self.model_number(name)
    }

    /// Whether this level has declared a model. The empty name always counts.
    pub fn is_model_precached(&self, name: &[u8]) -> bool {
        self.level.precache.model_names.number(name).is_some()
    }

    #[doc(alias = "SV_ModelIndex")]
    pub(crate) fn model_number(&self, name: StringId) -> Result<usize> {
        let name = self.text(name)?;
        self.level.precache.model_names.number(name).ok_or_else(|| {
            Error::refused(format!(
                "model `{}` is not precached; call precache_model in a spawn function",
                text::name(name)
            ))
        })
    }

    /// Starts the lists with the level and its brush models, and returns the level's file name.
    pub(crate) fn precache_level(&mut self) -> Result<StringId> {
        let mut precache = Precache::default();
        precache
            .sound_names
            .push(b"", self.profile.rules.max_sounds, "sounds")?;
        // An empty string that is not the null one: games can tell them apart.
        precache.add_model(
            b"",
            self.level.vm.strings_mut().add(b"")?,
            Model::default(),
            self.profile.rules.max_models,
        )?;
        for (index, model) in self.level.map.models.iter().enumerate() {
            let name = match index {
                0 => format!("maps/{}.bsp", self.level.map.name),
                _ => format!("*{index}"),
            };
            precache
                .add_model(
                    name.as_bytes(),
                    self.level.vm.strings_mut().add(name.as_bytes())?,
                    model.clone(),
                    self.profile.rules.max_models,
                )
                .map_err(|error| error.with_advice(self.game.limit_advice(MAX_MODELS)))?;
        }
        let file_name = precache.models[LEVEL_MODEL].1;
        self.level.precache = Arc::new(precache);
        Ok(file_name)
    }

    /// Most runs have no art at all, so this is said once, and not for each file.
    pub(crate) fn report_missing_files(&mut self) {
        if self.run.missing_files_reported {
            return;
        }
        let precache = self.level.precache.clone();
        let models = precache.model_names.in_order.iter().zip(&precache.models);
        let models: Vec<_> = models
            .filter(|(_, (model, _))| model.missing)
            .map(|(name, _)| name)
            .collect();
        let sounds = precache.sound_names.in_order.iter().skip(1);
        let sounds: Vec<_> = sounds
            .filter(|name| !self.game.assets.has_sound(name))
            .collect();
        if let Some(example) = models.first().or(sounds.first()) {
            self.run.missing_files_reported = true;
            self.warn(|_| Warning::MissingFiles {
                models: models.len(),
                sounds: sounds.len(),
                example: example.to_vec(),
            });
        }
    }

    fn precachable(&self, name: StringId) -> Result<Vec<u8>> {
        let name = self.text(name)?;
        if !(self.level.loading || self.level.spawning_late || self.profile.rules.precaches_late) {
            return Err(Error::refused(format!(
                "`{}` is precached too late: only spawn functions can precache",
                text::name(name)
            ))
            .with_advice(
                self.game
                    .engine_advice(|it| it.rules.precaches_late, "allows it"),
            ));
        }
        if name.first().is_none_or(|&first| first as i8 <= b' ' as i8) {
            return Err(Error::refused(format!(
                "cannot precache {}: that is no file name",
                text::quoted(name)
            )));
        }
        if name.len() > MAX_NAME_BYTES {
            return Err(Error::refused(format!(
                "cannot precache a name of {} bytes: the limit is {MAX_NAME_BYTES}",
                name.len()
            )));
        }
        Ok(name.to_vec())
    }
}
