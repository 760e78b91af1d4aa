//! The rule that whatever an entity sets off or removes should exist.

use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Field, Global, StringId, Type};
use qcvm_world::{EntityBlock, Map, World, text};

use super::finding::Finding;
use super::inspector::Inspector;
use super::keys::{help, is_light};
use super::mode::Mode;
use super::rule::Rule;

/// Mods add `targetname2` and the like.
const NAME_KEY: &str = "targetname";

fn names(block: &EntityBlock) -> impl Iterator<Item = &[u8]> {
    let pairs = block.pairs.iter();
    let naming = pairs.filter(|pair| pair.key.starts_with(NAME_KEY.as_bytes()));
    naming.map(|pair| pair.value.as_slice())
}

/// Looks at a level that has just spawned.
pub(super) fn examine(
    world: &World,
    map: &Map<'_>,
    mode: Mode,
    inspector: &Inspector,
) -> Vec<Finding> {
    let (program, blocks) = (world.game().program(), map.entities());
    let read = |entity: Entity, offset: u32| {
        let string = world.vm().entities().get(entity, Field::at(offset));
        world.text(string).unwrap_or_default()
    };
    // An entity that its own spawn function removed or renamed is the game's business.
    let spawned = inspector.spawned.iter().map(|&index| &blocks[index]);
    let mut answered: BTreeSet<&[u8]> = spawned.flat_map(names).collect();
    for field in program.fields() {
        if field.kind == Type::String && field.name.starts_with(NAME_KEY) {
            answered.extend(world.entities().map(|entity| read(entity, field.offset)));
        }
    }
    let mut bearers = BTreeMap::<&[u8], Vec<&EntityBlock>>::new();
    for block in blocks {
        names(block).for_each(|name| bearers.entry(name).or_default().push(block));
    }

    let mut findings = Vec::new();
    for (&entity, &index) in &inspector.monitor.blocks {
        let block = &blocks[index];
        // A lamp's target only aims it.
        if !world.is_in_use(entity) || is_light(block) {
            continue;
        }
        for key in ["target", "killtarget"] {
            let name = (program
                .find_field(key)
                .filter(|field| field.kind == Type::String))
            .map_or(&[][..], |field| read(entity, field.offset));
            if name.is_empty() || block.value(key) != Some(name) || answered.contains(name) {
                continue;
            }
            let shown = text::name(name);
            let problem = match bearers.get(name) {
                None if is_searched_for(world, key, name) => continue,
                None => {
                    let known: Vec<_> = bearers.keys().map(|name| text::name(name)).collect();
                    // Editors number their names, so `t12` is no hint for `t13`.
                    let stem =
                        |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
                    let unlike = known.iter().filter(|name| stem(name) != stem(&shown));
                    let advice = "give an entity that targetname, or remove the key";
                    let help = help(&shown, unlike.map(String::as_str), advice);
                    format!("nothing has that targetname{help}")
                }
                Some(absent) if is_left_out_on_purpose(block, key, absent, mode) => continue,
                Some(absent) => format!(
                    "the {} of that name (line {}) is not spawned in every mode that this entity \
                     is; compare their spawnflags",
                    text::name(absent[0].classname()),
                    absent[0].line
                ),
            };
            let message = format!("`{key}` is \"{shown}\", but {problem}");
            let mut finding = Finding::in_block(Rule::DanglingTarget, map, block, key, message);
            finding.entity = Some(entity);
            findings.push(finding);
        }
    }
    findings
}

/// Maps vary by leaving out monsters, and open up for deathmatch by leaving out doors, whose
/// unseen triggers stay. Nor is anything lost by not removing what is not there.
fn is_left_out_on_purpose(
    source: &EntityBlock,
    key: &str,
    absent: &[&EntityBlock],
    mode: Mode,
) -> bool {
    let is_unseen =
        source.classname().starts_with(b"trigger_") && source.classname() != b"trigger_teleport";
    key == "killtarget"
        || mode == Mode::Deathmatch && is_unseen
        || absent
            .iter()
            .any(|block| block.classname().starts_with(b"monster_"))
}

/// Whether the game has a call such as `find(world, target, "name")`, which makes the key a label.
fn is_searched_for(world: &World, key: &str, name: &[u8]) -> bool {
    let (vm, program) = (world.vm(), world.game().program());
    let offset = program.find_field(key).map(|field| field.offset);
    let argument = |index| Global::<u32>::argument(index).offset();
    program.statements().windows(2).any(|pair| {
        let ([field, second, _], [text, third, _]) = (pair[0].operands, pair[1].operands);
        (second, third) == (argument(1), argument(2))
            && Some(vm.get::<u32>(Global::at(field))) == offset
            && world
                .text(vm.get::<StringId>(Global::at(text)))
                .is_ok_and(|text| text == name)
    })
}
