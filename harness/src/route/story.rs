//! Putting a search into a mapper's words.

use std::collections::BTreeSet;

use qcvm_vm::Entity;

use super::answer::{Remark, Survey};
use super::archive::Trail;
use super::findings::Findings;
use super::level::{Change, Goal};
use super::player::{Act, Deed};
use super::space::place_in_words;
use super::start::Start;

pub(super) struct Describer<'a> {
    pub(super) start: &'a Start,
    pub(super) findings: &'a Findings,
}

impl Describer<'_> {
    /// A remark about an entity, whose name comes between two texts.
    pub(super) fn remark(&self, before: &str, entity: Entity, after: &str) -> Remark {
        let text = format!("{before}{}{after}", self.start.logic.describe(entity));
        Remark::new(text, self.start.logic.place(entity))
    }

    fn is_exit(&self, entity: Entity) -> bool {
        self.start.logic.exits().any(|(exit, _)| exit == entity)
    }

    /// The named movers that an entity sets off, at once or in the end. A door's own trigger needs no
    /// name for it, and is not worth a word.
    fn worked_by(&self, entity: Entity) -> Vec<Entity> {
        let seen = self.start.logic.consequences(entity);
        let is_worked = |mover: &Entity| {
            *mover != entity && seen.contains(mover) && self.start.logic.is_named(*mover)
        };
        self.start.level.movers().filter(is_worked).collect()
    }

    /// A button is told of whatever it does, and anything else only if it clears the way.
    fn is_worth_telling(&self, entity: Entity, trail: &Trail) -> bool {
        let is_mover = self.start.level.movers().any(|mover| mover == entity);
        is_mover && self.start.logic.fires_any(entity) && !self.start.logic.is_named(entity)
            || self
                .worked_by(entity)
                .iter()
                .any(|mover| trail.relied_on.contains(mover))
    }

    fn has_teleporter_in(&self, trail: &Trail, tick: u64) -> bool {
        (trail.deeds.iter())
            .any(|deed| deed.tick == tick && self.start.logic.teleports(deed.entity))
    }

    pub(super) fn story(&self, trail: &Trail) -> Vec<Remark> {
        let (mut story, mut last) = (Vec::new(), None);
        for &Deed { tick, entity, act } in &trail.deeds {
            let remark = match (act, self.start.logic.key_given_by(entity)) {
                _ if self.is_exit(entity) => self.remark("leaves by ", entity, ""),
                // Other triggers may have been touched in the same tick.
                (Act::CarriedTo(_), _)
                    if !self.start.logic.teleports(entity)
                        && self.has_teleporter_in(trail, tick) =>
                {
                    continue;
                }
                (Act::CarriedTo(end), _) => self.remark(
                    "goes through ",
                    entity,
                    &format!(" to {}", place_in_words(end)),
                ),
                (Act::Touched, Some(key)) if self.start.level.is_touchable(entity) => {
                    self.remark(&format!("takes {key}, "), entity, "")
                }
                (Act::Shot, _)
                    if trail.relied_on.contains(&entity)
                        || self.is_worth_telling(entity, trail) =>
                {
                    self.remark("shoots ", entity, "")
                }
                (Act::Touched, _)
                    if self.start.level.is_touchable(entity)
                        && self.is_worth_telling(entity, trail) =>
                {
                    self.remark("touches ", entity, "")
                }
                _ => continue,
            };
            if last.replace(entity) != Some(entity) {
                let tick = Some(tick);
                story.push(Remark { tick, ..remark });
            }
        }
        story
    }

    fn is_met(&self, entity: Entity) -> bool {
        self.findings.met.contains(&entity)
    }

    /// Exits come first, and then keys.
    pub(super) fn unreached(&self) -> Vec<Remark> {
        let goals = self
            .start
            .level
            .first_goals
            .iter()
            .copied()
            .filter_map(Goal::entity);
        let rank = |entity: Entity| match self.start.logic.key_given_by(entity) {
            _ if self.is_met(entity) || self.findings.changes.contains(&Change::Spent(entity)) => {
                None
            }
            _ if self.is_exit(entity) => Some((0, entity)),
            Some(_) => Some((1, entity)),
            None => (!self.worked_by(entity).is_empty()).then_some((2, entity)),
        };
        let ranked = BTreeSet::from_iter(goals.filter_map(rank)).into_iter();
        ranked
            .map(|(_, entity)| self.remark("", entity, ""))
            .collect()
    }

    fn survey(
        &self,
        entities: impl Iterator<Item = Entity>,
        is_reached: impl Fn(Entity) -> bool,
    ) -> Survey {
        let mut survey = Survey::default();
        for entity in entities {
            let list = match is_reached(entity) {
                true => &mut survey.reached,
                false => &mut survey.unreached,
            };
            list.push(self.remark("", entity, ""));
        }
        survey
    }

    pub(super) fn secrets(&self) -> Survey {
        self.survey(self.start.logic.secrets(), |it| {
            self.findings.secrets.contains(&it)
        })
    }

    pub(super) fn monsters(&self) -> Survey {
        self.survey(self.start.logic.monsters(), |it| self.is_met(it))
    }
}
