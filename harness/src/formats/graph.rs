//! What triggers what in a level, for Graphviz.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Write;

use qcvm_world::{EntityBlock, Map, text};

/// Beyond this many receivers of one name, arrows meet in one point, so that the graph grows
/// with the sum of senders and receivers and not with their product.
const MAX_DIRECT_RECEIVERS: usize = 8;

/// The DOT text of a graph in which entity N is the node `eN`. A target that nothing answers to
/// is a red node.
pub fn trigger_graph(map: &Map<'_>) -> String {
    let entities = map.entities();
    let mut receivers: BTreeMap<&[u8], Vec<usize>> = BTreeMap::new();
    let mut senders: BTreeMap<&[u8], Vec<(usize, &[u8])>> = BTreeMap::new();
    let mut involved = BTreeSet::new();
    for (number, block) in entities.iter().enumerate() {
        let pairs = block
            .pairs
            .iter()
            .map(|pair| (&pair.key[..], &pair.value[..]));
        for (key, name) in BTreeMap::from_iter(pairs) {
            // Mods number further keys, as in `target2`, and add such kinds as `pathtarget`.
            let digits = key
                .iter()
                .rev()
                .take_while(|byte| byte.is_ascii_digit())
                .count();
            match &key[..key.len() - digits] {
                _ if name.is_empty() => continue,
                b"targetname" => receivers.entry(name).or_default().push(number),
                stem if stem.ends_with(b"target") && !stem.starts_with(b"_") => {
                    senders.entry(name).or_default().push((number, key));
                }
                _ => continue,
            }
            involved.insert(number);
        }
    }

    let mut dot = format!("digraph \"{}\" {{\n", escaped(map.name().as_bytes()));
    dot.push_str("  rankdir=LR;\n  node [shape=box];\n");
    for number in involved {
        _ = writeln!(dot, "  e{number} [label=\"{}\"];", label(&entities[number]));
    }
    for (group, (name, senders)) in senders.into_iter().enumerate() {
        let receivers = receivers.get(name).into_iter().flatten();
        let mut ends: Vec<String> = receivers.map(|number| format!("e{number}")).collect();
        if !(1..=MAX_DIRECT_RECEIVERS).contains(&ends.len()) {
            let colour = if ends.is_empty() { "red" } else { "black" };
            let name = escaped(name);
            _ = writeln!(
                dot,
                "  n{group} [label=\"{name}\", shape=oval, color={colour}];"
            );
            for end in std::mem::replace(&mut ends, vec![format!("n{group}")]) {
                _ = writeln!(dot, "  n{group} -> {end};");
            }
        }
        for (sender, key) in senders {
            let style = if key.starts_with(b"kill") {
                ", style=dashed"
            } else {
                ""
            };
            for end in &ends {
                _ = writeln!(
                    dot,
                    "  e{sender} -> {end} [label=\"{}\"{style}];",
                    escaped(key)
                );
            }
        }
    }
    dot + "}\n"
}

fn label(block: &EntityBlock) -> String {
    let line = format!("line {}", block.line);
    let parts = [
        Some(block.classname()),
        block.value("targetname"),
        Some(line.as_bytes()),
    ];
    Vec::from_iter(parts.into_iter().flatten().map(escaped)).join("\\n")
}

fn escaped(name: &[u8]) -> String {
    text::name(name)
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('&', "&amp;")
}
