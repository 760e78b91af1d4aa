//! The rules about what entity text says: its classnames, keys and values.

use std::collections::BTreeMap;

use qcvm_vm::{Body, Program, Type, Vec3};
use qcvm_world::number::read_float;
use qcvm_world::{EntityBlock, EntityPair, Map, text};

use super::finding::Finding;
use super::rule::{Rule, Severity};

/// Read by editors, compilers or renderers, as is any key that starts with an underscore.
const FOREIGN_KEYS: &[&str] = &["alpha", "light", "mapversion", "scale", "wad"];
const FOREIGN_WORLD_KEYS: &[&str] = &[
    "fog",
    "lavaalpha",
    "maxrange",
    "minlight",
    "qlsky",
    "sky",
    "skybox",
    "skyfog",
    "skyname",
    "slimealpha",
    "sounds",
    "sun_mangle",
    "sunlight",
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
    "mangle",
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
pub(super) fn is_light(block: &EntityBlock) -> bool {
    block.classname().starts_with(b"light")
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

fn read_vector(value: &[u8]) -> Vec3 {
    let mut parts = value.split(|&byte| byte == b' ');
    Vec3::from_array([(); 3].map(|()| parts.next().map_or(0.0, read_float)))
}

/// The findings of a map's text, each with the index of its block.
pub(super) fn examine(program: &Program, map: &Map<'_>) -> Vec<(usize, Finding)> {
    let mut findings: Vec<(usize, Finding)> = Vec::new();
    // By classname and key: the finding's place in the list, and how many entities share it.
    let mut unknown = BTreeMap::<(&[u8], &[u8]), (usize, usize)>::new();
    for (index, block) in map.entities().iter().enumerate() {
        // Nobody can say which keys an unknown class should have.
        if program.find_function(block.classname()).is_none() {
            findings.extend(unknown_class(program, map, block).map(|found| (index, found)));
            continue;
        }
        for pair in &block.pairs {
            let key = pair.key.trim_ascii_end();
            let field = program.find_field(if key == b"angle" { b"angles" } else { key });
            let (rule, message) = match field {
                _ if is_foreign(block, key) && (field.is_none() || is_light(block)) => continue,
                _ if key.starts_with(b"_") => continue,
                Some(field) => match misreading(program, pair, field.kind) {
                    Some(message) => (Rule::BadValue, message),
                    None => continue,
                },
                None => {
                    let entry = unknown.entry((block.classname(), key));
                    let (_, count) = entry.or_insert((findings.len(), 0));
                    *count += 1;
                    if *count > 1 {
                        continue;
                    }
                    (Rule::UnknownKey, unknown_key(program, key))
                }
            };
            let mut finding = Finding::in_block(rule, map, block, &text::name(key), message);
            finding.line = Some(pair.line as u32);
            if field.is_some_and(|field| matches!(field.kind, Type::Function | Type::Field)) {
                finding.severity = Severity::Error;
            }
            findings.push((index, finding));
        }
    }
    for (place, count) in unknown.into_values().filter(|&(_, count)| count > 1) {
        findings[place].1.message += &format!(" ({count} entities of this class have it)");
    }
    findings
}

fn is_foreign(block: &EntityBlock, key: &[u8]) -> bool {
    let is_in = |keys: &[&str]| {
        keys.iter()
            .any(|known| known.as_bytes().eq_ignore_ascii_case(key))
    };
    is_in(FOREIGN_KEYS)
        || block.classname() == b"worldspawn" && is_in(FOREIGN_WORLD_KEYS)
        || is_light(block) && is_in(FOREIGN_LIGHT_KEYS)
}

fn unknown_class(program: &Program, map: &Map<'_>, block: &EntityBlock) -> Option<Finding> {
    let classname = text::name(block.classname());
    if FOREIGN_CLASSES
        .iter()
        .any(|start| classname.starts_with(start))
        || classname == "light"
    {
        return None;
    }
    let message = if classname.is_empty() {
        "the entity has no classname, so it is dropped; give it one".into()
    } else {
        let spawners = (program.functions().iter())
            .filter(|info| matches!(info.body, Body::Statements(_)) && info.parameters.is_empty());
        let help = help(
            &classname,
            spawners.map(|info| info.name.as_str()),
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

fn unknown_key(program: &Program, key: &[u8]) -> String {
    let key = text::name(key);
    let fields = program.fields().iter().map(|field| field.name.as_str());
    let help = help(
        &key,
        fields.chain(["angle", "light"]),
        "remove it, or start it with `_` if it is for a tool",
    );
    format!("the game has no field `{key}`, so the key is ignored{help}")
}

/// The end of a message: the likely meaning, or else some advice.
pub(super) fn help<'a>(
    wanted: &str,
    candidates: impl IntoIterator<Item = &'a str>,
    advice: &str,
) -> String {
    match text::near_matches(wanted, candidates).first() {
        Some(name) => format!("; did you mean `{name}`?"),
        None => format!("; {advice}"),
    }
}

/// Says how the engine takes a value, if that cannot be what was meant.
fn misreading(program: &Program, pair: &EntityPair, kind: Type) -> Option<String> {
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
            let help = help(&value, names, "name one that it has");
            format!("the game has no such function, so the level cannot load{help}")
        }
        Type::Field if program.find_field(&pair.value).is_none() => {
            "the game has no such field, so the level cannot load; name one that it has".into()
        }
        _ if value.trim().is_empty() => return None,
        Type::Vector if key != "angle" => {
            let words: Vec<_> = value.trim_end().split(' ').collect();
            // A lone 0 says what it means.
            if words.iter().all(|word| is_number(word)) && words.len() == 3 || words == ["0"] {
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
    Some(format!("`{key}` is \"{value}\", but {problem}"))
}
