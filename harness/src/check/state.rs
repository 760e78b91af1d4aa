//! The rules about fields that a world puts up with, and on which a real engine stops.

use qcvm_vm::{Entity, truncate};
use qcvm_world::{Error, Event, FieldKey, Solid, World, field};

use super::finding::Finding;
use super::monitor::Monitor;
use super::rule::{Rule, Severity};
use crate::excerpt;

const PLAYER_MODEL: &str = "progs/player.mdl";

impl Monitor {
    /// Looks at the entities as a tick has left them.
    pub(super) fn check_state(&mut self, world: &World, events: &[Event]) {
        let players = 1..=world.settings().slot_count();
        if events.iter().any(|event| matches!(event, Event::Level(_))) {
            self.check_level_start(world);
        }
        let clients = (world.game().profile().client.is_strict).then(|| world.most_clients());
        for entity in world.entities() {
            if players.contains(&entity.index()) {
                self.check_model(
                    world,
                    entity,
                    field::WEAPON_MODEL,
                    "weaponmodel",
                    "when it is sent",
                );
            }
            if [Solid::BRUSH, Solid::TRIGGER].contains(&world.get(entity, field::SOLID))
                && let Some(fault) = world.solidity_fault(entity)
                && self.is_first_fault(world, entity, "solid")
            {
                self.add(self.about_solidity(world, entity, &fault));
            }
            let colors = truncate(world.get(entity, field::COLOR_MAP)) as u8;
            if let Some(clients) = clients.filter(|&clients| usize::from(colors) > clients)
                && world.get(entity, field::MODEL_INDEX) != 0.0
                && world
                    .text(world.get(entity, field::MODEL))
                    .is_ok_and(|name| !name.is_empty())
                && entity != Entity::WORLD
                && self.is_first_fault(world, entity, "colormap")
            {
                let message = format!(
                    "`.colormap` is {colors}, and the last player is {clients}, so a client stops \
                     when it sees the entity; use 0, or a player's number"
                );
                let mut finding = self.about(Rule::BadEntity, world, entity, message);
                finding.identity = format!("{:?} colormap", finding.classname);
                self.add(finding);
            }
        }
    }

    #[doc(alias = "SV_CreateBaseline")]
    fn check_level_start(&mut self, world: &World) {
        if !world.is_model_precached(PLAYER_MODEL.as_bytes()) {
            let message = format!(
                "`{PLAYER_MODEL}` is not precached, and the engine stops on a level without it; \
                 call precache_model in worldspawn"
            );
            let mut finding = Finding::new(Rule::NotPrecached, world.map_name(), message);
            (finding.severity, finding.tick) = (Severity::Error, Some(world.current_tick()));
            self.add(finding);
        }
        // A save has replaced the entities that the engine looked at.
        if world.game().resumed_save().is_some() && world.current_tick() == 0 {
            return;
        }
        for entity in world.entities_after(Entity(world.settings().slot_count() as u32)) {
            if world.get(entity, field::MODEL_INDEX) != 0.0 {
                self.check_model(
                    world,
                    entity,
                    field::MODEL,
                    "model",
                    "once the level has loaded",
                );
            }
        }
    }

    fn check_model(
        &mut self,
        world: &World,
        entity: Entity,
        key: FieldKey<qcvm_vm::StringId>,
        field: &str,
        when: &str,
    ) {
        let name = world.text(world.get(entity, key)).unwrap_or_default();
        if !world.is_model_precached(name) {
            let name = excerpt::name(name);
            let message = format!(
                "`.{field}` is `{name}`, which is not precached, so the engine stops {when}; call \
                 precache_model in a spawn function"
            );
            let mut finding = self.about(Rule::NotPrecached, world, entity, message);
            (finding.severity, finding.identity) = (Severity::Error, name);
            self.add(finding);
        }
    }

    fn is_first_fault(&mut self, world: &World, entity: Entity, field: &'static str) -> bool {
        self.faulty_fields
            .insert((entity, world.serial_number(entity), field))
    }

    /// It is the same finding whether or not anything has come near the entity yet.
    pub(super) fn about_solidity(&self, world: &World, entity: Entity, fault: &Error) -> Finding {
        let advice = match world.get(entity, field::SOLID) {
            Solid::BRUSH => {
                "; SOLID_BSP needs a brush model and MOVETYPE_PUSH, and SOLID_BBOX neither"
            }
            _ => "",
        };
        let message = format!(
            "the engine stops when anything comes near: {}{advice}",
            fault.kind()
        );
        let mut finding = self.about(Rule::BadEntity, world, entity, message);
        finding.identity = format!("{:?} solid", finding.classname);
        finding
    }
}
