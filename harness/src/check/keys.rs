//! The rules about what entity text says: its classnames, keys and values.

use std::collections::BTreeMap;

use qcvm_builtins::Localisation;
use qcvm_vm::{Body, Program, Type};
use qcvm_world::number::read_float;
use qcvm_world::{EntityBlock, EntityPair, Game, Map, text};

use super::finding::Finding;
use super::hints::Hints;
use super::messages::untranslated;
use super::rule::{Rule, Severity};
use crate::excerpt;
use crate::formats::read_vector;

/// Of one rule and severity in one map. Each is held once for each mode.
const MAX_FINDINGS: usize = 10_000;

/// Read by editors, compilers or renderers, as is any key that starts with an underscore.
const FOREIGN_KEYS: &[&str] = &[
    "alpha",
    "light",
    "lightignore",
    "mapversion",
    "scale",
    "wad",
];
/// The starts of the families of keys that light compilers also take without their underscore.
const FOREIGN_KEY_STARTS: &[&str] = &["dirt", "mincolor", "minlight", "phong", "shadow"];
const FOREIGN_WORLD_KEY_STARTS: &[&str] = &["anglescale", "anglesense", "bounce", "sun"];
const FOREIGN_LIGHT_KEY_STARTS: &[&str] = &["bounce", "project_", "sun", "surface"];
const FOREIGN_WORLD_KEYS: &[&str] = &[
    "dist",
    "fog",
    "gamma",
    "lavaalpha",
    "maxrange",
    "qlsky",
    "range",
    "sky",
    "skybox",
    "skyfog",
    "skyname",
    "slimealpha",
    "sounds",
    "telealpha",
    "wateralpha",
    "worldtype",
];
const FOREIGN_LIGHT_KEYS: &[&str] = &[
    "angle",
    "anglescale",
    "anglesense",
    "color",
    "delay",
    "deviance",
    "falloff",
    "mangle",
    "samples",
    "softangle",
    "style",
    "wait",
];
/// The starts of the classnames that mean something only to editors and compilers.
const FOREIGN_CLASSES: &[&str] = &[
    "_",
    "func_detail",
    "func_group",
    "info_null",
    "misc_external_map",
];

/// Light compilers take every such entity for a lamp.
pub(super) fn is_light(classname: &[u8]) -> bool {
    classname.starts_with(b"light")
}

/// Whether a class means something only to editors and compilers.
pub(super) fn is_foreign_class(classname: &[u8]) -> bool {
    classname == b"light"
        || FOREIGN_CLASSES
            .iter()
            .any(|start| classname.starts_with(start.as_bytes()))
}

/// Where the text puts an entity. For a brush entity, this is its middle.
pub(super) fn block_origin(map: &Map<'_>, block: &EntityBlock) -> Option<[f32; 3]> {
    let given = block.value("origin").map(read_vector);
    let middle = || {
        let number = str::from_utf8(block.value("model")?.strip_prefix(b"*")?).ok()?;
        let geometry = map.geometry().ok()?;
        let model = geometry.models.get(number.parse::<usize>().ok()?)?;
        Some((model.mins + model.maxs) / 2.0 + given.unwrap_or_default())
    };
    let origin = middle().or(given).filter(|origin| origin.is_finite());
    origin.map(|origin| origin.to_array())
}

/// What is wrong with a map's text.
#[derive(Default)]
pub(super) struct Written {
    /// Each with the index of its block.
    pub(super) findings: Vec<(usize, Finding)>,
    counts: BTreeMap<(Rule, Severity), usize>,
}

impl Written {
    fn add(&mut self, index: usize, finding: Finding) -> Option<usize> {
        let count = self
            .counts
            .entry((finding.rule, finding.severity))
            .or_default();
        *count += 1;
        (*count <= MAX_FINDINGS).then(|| {
            self.findings.push((index, finding));
            self.findings.len() - 1
        })
    }

    /// Says so if some were left out.
    pub(super) fn note(&self, map: &str) -> Option<String> {
        let ((rule, _), _) = self
            .counts
            .iter()
            .find(|&(_, &count)| count > MAX_FINDINGS)?;
        Some(format!(
            "{map} passes the limit of {MAX_FINDINGS} findings of {rule}, so the rest are left out"
        ))
    }
}

pub(super) fn examine(game: &Game, texts: &Localisation, map: &Map<'_>) -> Written {
    let program = &**game.program();
    let (mut written, mut hints) = (Written::default(), Hints::default());
    // By classname and key: the finding's place in the list, and how many entities share it.
    let mut unknown = BTreeMap::<(&[u8], &[u8]), (Option<usize>, usize)>::new();
    for (index, block) in map.entities().iter().enumerate() {
        let classname = block.classname();
        if let Some((pair, problem)) = block
            .pairs
            .iter()
            .find_map(|pair| Some((pair, unparsable(game, pair)?)))
        {
            let key = excerpt::name(&pair.key);
            let message = format!("the level cannot load, since {problem}");
            let mut finding = Finding::in_block(Rule::BadValue, map, block, &key, message);
            (finding.severity, finding.line) = (Severity::Error, Some(pair.line as u32));
            written.add(index, finding);
        }
        // Nobody can say which keys an unknown class should have.
        if game.spawn_function(classname).is_none() {
            if let Some(finding) = unknown_class(game, map, block, &mut hints) {
                written.add(index, finding);
            }
            continue;
        }
        // Placing a finding goes through all of the block's keys, so it is done once.
        let mut model = None;
        for pair in &block.pairs {
            let key = pair.key.trim_ascii_end();
            let field = program.find_field(if key == b"angle" { b"angles" } else { key });
            let (rule, message) = match field {
                _ if is_foreign(classname, key) && (field.is_none() || is_light(classname)) => {
                    continue;
                }
                _ if key.starts_with(b"_") => continue,
                Some(field) => match misreading(program, pair, field.kind, &mut hints) {
                    Some(message) => (Rule::BadValue, message),
                    None => match untranslated(texts, &pair.value) {
                        Some(message) => (Rule::Untranslated, message),
                        None => continue,
                    },
                },
                None => match unknown.get_mut(&(classname, key)) {
                    Some((_, count)) => {
                        *count += 1;
                        continue;
                    }
                    None => (Rule::UnknownKey, unknown_key(program, key, &mut hints)),
                },
            };
            let is_fatal =
                field.is_some_and(|field| matches!(field.kind, Type::Function | Type::Field));
            let model =
                model.get_or_insert_with(|| Finding::in_block(rule, map, block, "", String::new()));
            let mut finding = Finding {
                rule,
                message,
                severity: if is_fatal {
                    Severity::Error
                } else {
                    rule.severity()
                },
                line: Some(pair.line as u32),
                ..model.clone()
            };
            finding.set_topic(map, block, &text::name(key));
            if rule == Rule::Untranslated {
                finding.identity.clone_from(&finding.message);
            }
            let place = written.add(index, finding);
            if rule == Rule::UnknownKey {
                unknown.insert((classname, key), (place, 1));
            }
        }
    }
    for (place, count) in unknown.into_values().filter(|&(_, count)| count > 1) {
        if let Some(place) = place {
            written.findings[place].1.message +=
                &format!(" ({count} entities of this class have it)");
        }
    }
    written
}

/// Why the engine's parser stops at a pair, whatever the entity is.
#[doc(alias = "ED_ParseEdict")]
fn unparsable(game: &Game, pair: &EntityPair) -> Option<String> {
    let (profile, key) = (game.profile(), pair.key.trim_ascii_end());
    let (most, shown) = (profile.client.value_bytes, || excerpt::name(key));
    let holds_entity = (game.program().find_field(key)).is_some_and(|it| it.kind == Type::Entity);
    let slots = 0..profile.rules.max_entities as i32;
    Some(if pair.key.len() > most {
        format!(
            "a key has {} bytes, and the limit is {most}; shorten it",
            pair.key.len()
        )
    } else if pair.value.len() > most && key != b"wad" {
        format!(
            "`{}` has {} bytes, and the limit is {most}; shorten it",
            shown(),
            pair.value.len()
        )
    } else if pair.key.starts_with(b"}") || pair.value.starts_with(b"}") {
        format!(
            "`{}` or its value starts with }}, which ends an entity even in quotes; put something before it",
            shown()
        )
    } else if holds_entity && !slots.contains(&(read_float(&pair.value) as i32)) {
        format!(
            "`{}` takes an entity's number, and there is none with this one; remove the key",
            shown()
        )
    } else {
        return None;
    })
}

/// Whether a key is for editors, compilers or renderers.
pub(super) fn is_foreign(classname: &[u8], key: &[u8]) -> bool {
    let is_in = |keys: &[&str]| {
        keys.iter()
            .any(|known| known.as_bytes().eq_ignore_ascii_case(key))
    };
    let starts_in = |starts: &[&str]| starts.iter().any(|start| key.starts_with(start.as_bytes()));
    is_in(FOREIGN_KEYS)
        || starts_in(FOREIGN_KEY_STARTS)
        || classname == b"worldspawn"
            && (is_in(FOREIGN_WORLD_KEYS) || starts_in(FOREIGN_WORLD_KEY_STARTS))
        || is_light(classname) && (is_in(FOREIGN_LIGHT_KEYS) || starts_in(FOREIGN_LIGHT_KEY_STARTS))
}

fn unknown_class(
    game: &Game,
    map: &Map<'_>,
    block: &EntityBlock,
    hints: &mut Hints,
) -> Option<Finding> {
    let classname = excerpt::name(block.classname());
    if is_foreign_class(block.classname()) {
        return None;
    }
    let message = if classname.is_empty() {
        "the entity has no classname, so it is dropped; give it one".into()
    } else if let Some(advice) = game.spawn_advice(block.classname()) {
        format!("the game has no spawn function `{classname}`, so the entity is dropped; {advice}")
    } else {
        // A function that cannot spawn is an empty name, which costs a look and matches nothing.
        let spawners = game
            .program()
            .functions()
            .iter()
            .map(|info| match info.body {
                Body::Statements(_) if info.parameters.is_empty() => info.name.as_str(),
                _ => "",
            });
        let help = hints.help(
            &classname,
            spawners,
            "remove it, or check with the mod that the map was made for",
        );
        format!("the game has no spawn function `{classname}`, so the entity is dropped{help}")
    };
    Some(Finding::in_block(
        Rule::NoSpawnFunction,
        map,
        block,
        "",
        message,
    ))
}

fn unknown_key(program: &Program, key: &[u8], hints: &mut Hints) -> String {
    let key = excerpt::name(key);
    let fields = program.fields().iter().map(|field| field.name.as_str());
    let help = hints.help(
        &key,
        fields.chain(["angle", "light"]),
        "remove it, or start it with `_` if it is for a tool",
    );
    format!("the game has no field `{key}`, so the key is ignored{help}")
}

/// Says how the engine takes a value, if that cannot be what was meant.
fn misreading(
    program: &Program,
    pair: &EntityPair,
    kind: Type,
    hints: &mut Hints,
) -> Option<String> {
    let (key, value) = (
        text::name(pair.key.trim_ascii_end()),
        text::name(&pair.value),
    );
    let is_number = |word: &str| {
        word.parse().is_ok_and(f32::is_finite)
            || (word.strip_prefix("0x")).is_some_and(|hex| u32::from_str_radix(hex, 16).is_ok())
    };
    let problem = match kind {
        Type::Function if program.find_function(&pair.value).is_none() => {
            let names = program.functions().iter().map(|info| info.name.as_str());
            let help = hints.help(&value, names, "name one that it has");
            format!("the game has no such function, so the level cannot load{help}")
        }
        Type::Field if program.find_field(&pair.value).is_none() => {
            "the game has no such field, so the level cannot load; name one that it has".into()
        }
        _ if value.trim().is_empty() => return None,
        Type::Vector if key != "angle" => {
            let words: Vec<_> = value.trim_end().split(' ').collect();
            // A lone 0 says what it means, and so do a pitch and a yaw with no roll.
            let is_whole =
                words.len() == 3 || words.len() == 2 && matches!(&*key, "mangle" | "angles");
            if words.iter().all(|word| is_number(word)) && is_whole || words == ["0"] {
                return None;
            }
            let [x, y, z] = read_vector(&pair.value).to_array();
            let parts: Vec<_> = (value.split([' ', ',', ';', '(', ')', '\'']))
                .filter(|part| !part.is_empty())
                .collect();
            let help = match parts.len() == 3 && parts.iter().all(|part| is_number(part)) {
                true => format!("did you mean \"{}\"?", parts.join(" ")),
                false => "write three numbers with one space between them".into(),
            };
            format!("it is read as {x} {y} {z}; {help}")
        }
        Type::Float | Type::Vector | Type::Entity if !is_number(value.trim()) => {
            let help = match value.trim().replace(',', ".") {
                decimal if is_number(&decimal) => format!("did you mean \"{decimal}\"?"),
                _ => "write one number".into(),
            };
            format!("it is read as {}; {help}", read_float(&pair.value))
        }
        _ => return None,
    };
    let value = excerpt::name(value.as_bytes());
    Some(format!("`{key}` is \"{value}\", but {problem}"))
}
