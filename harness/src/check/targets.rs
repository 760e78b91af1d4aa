//! The rule that whatever an entity sets off or removes should exist.

use std::cell::LazyCell;
use std::collections::{BTreeMap, BTreeSet};

use qcvm_vm::{Entity, Field, Global, StringId, Type};
use qcvm_world::{EntityBlock, Map, World};

use super::finding::Finding;
use super::hints::Hints;
use super::inspector::Inspector;
use super::keys::{is_foreign_class, is_light};
use crate::run::Mode;

use super::rule::Rule;
use crate::excerpt;

/// Mods add `targetname2` and the like.
pub(super) const NAME_KEY: &str = "targetname";
const TARGET_KEYS: [&str; 2] = ["target", "killtarget"];

pub(super) fn names(block: &EntityBlock) -> impl Iterator<Item = &[u8]> {
    let pairs = block.pairs.iter();
    let naming = pairs.filter(|pair| pair.key.starts_with(NAME_KEY.as_bytes()));
    naming.map(|pair| pair.value.as_slice())
}

/// The entities of the text that have one targetname.
struct Named<'a> {
    /// Those of the first.
    classname: &'a [u8],
    line: usize,
    has_monster: bool,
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
    let naming = program
        .fields()
        .iter()
        .filter(|field| field.kind == Type::String && field.name.starts_with(NAME_KEY));
    for offset in BTreeSet::from_iter(naming.map(|field| field.offset)) {
        answered.extend(world.entities().map(|entity| read(entity, offset)));
    }
    let mut named = BTreeMap::<&[u8], Named<'_>>::new();
    for block in blocks {
        let classname = block.classname();
        for name in names(block) {
            let first = Named {
                classname,
                line: block.line,
                has_monster: false,
            };
            named.entry(name).or_insert(first).has_monster |= classname.starts_with(b"monster_");
        }
    }
    // Editors number their names, so `t12` is no hint for `t13`.
    let stem = |name: &str| name.replace(|letter: char| letter.is_ascii_digit(), "");
    let known: LazyCell<Vec<_>, _> = LazyCell::new(|| {
        named
            .keys()
            .map(|name| excerpt::name(name))
            .map(|name| (stem(&name), name))
            .collect()
    });
    let (labels, mut hints) = (LazyCell::new(|| searched_for(world)), Hints::for_one_mode());
    let mut findings = Vec::new();
    for (&entity, &index) in &inspector.monitor.blocks {
        let block = &blocks[index];
        // A lamp's target only aims it.
        if !world.is_in_use(entity) || is_light(block.classname()) {
            continue;
        }
        for key in TARGET_KEYS {
            let name = (program
                .find_field(key)
                .filter(|field| field.kind == Type::String))
            .map_or(&[][..], |field| read(entity, field.offset));
            if name.is_empty() || block.value(key) != Some(name) || answered.contains(name) {
                continue;
            }
            let shown = excerpt::name(name);
            let problem = match named.get(name) {
                None if labels.contains(&(key, name)) => continue,
                None => {
                    let own = stem(&shown);
                    let unlike = known
                        .iter()
                        .map(|(stem, name)| if *stem == own { "" } else { name });
                    let advice = "give an entity that targetname, or remove the key";
                    let help = hints.help(&shown, unlike, advice);
                    format!("nothing has that targetname{help}")
                }
                // That entity has a finding of its own.
                Some(absent)
                    if world.game().spawn_function(absent.classname).is_none()
                        && !is_foreign_class(absent.classname) =>
                {
                    continue;
                }
                Some(absent) if world.game().spawn_function(absent.classname).is_none() => format!(
                    "the {} of that name (line {}) is only for tools, and the game drops it; target \
                     another entity, or remove the key",
                    excerpt::name(absent.classname),
                    absent.line
                ),
                Some(absent) if is_left_out_on_purpose(block, key, absent, mode) => continue,
                Some(absent) => format!(
                    "the {} of that name (line {}) is not spawned in every mode that this entity \
                     is; compare their spawnflags",
                    excerpt::name(absent.classname),
                    absent.line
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
fn is_left_out_on_purpose(source: &EntityBlock, key: &str, absent: &Named<'_>, mode: Mode) -> bool {
    let is_unseen =
        source.classname().starts_with(b"trigger_") && source.classname() != b"trigger_teleport";
    key == "killtarget" || mode == Mode::Deathmatch && is_unseen || absent.has_monster
}

/// The keys and names of calls such as `find(world, target, "name")`, which make the key a label.
fn searched_for(world: &World) -> BTreeSet<(&'static str, &[u8])> {
    let (vm, program) = (world.vm(), world.game().program());
    let offsets = TARGET_KEYS.map(|key| program.find_field(key).map(|field| field.offset));
    let argument = |index| Global::<u32>::argument(index).offset();
    let mut searches = BTreeSet::new();
    for pair in program.statements().windows(2) {
        let ([field, second, _], [text, third, _]) = (pair[0].operands, pair[1].operands);
        for (key, offset) in TARGET_KEYS.into_iter().zip(offsets) {
            if (second, third) == (argument(1), argument(2))
                && Some(vm.get(Global::at(field))) == offset
            {
                searches.insert((key, vm.get::<u32>(Global::at(text))));
            }
        }
    }
    searches
        .into_iter()
        .filter_map(|(key, string)| Some((key, world.text(StringId(string)).ok()?)))
        .collect()
}
