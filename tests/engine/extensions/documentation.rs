//! The table at the end of `docs/builtins.md` is made from the builtins themselves.

use std::{env, fs};

use qcvm_builtins::{ASSERTIONS, EXTENSIONS, Engine};
use qcvm_world::Builtin;

const PAGE: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/docs/builtins.md");
const MARK: &str =
    "<!-- The rest is generated: UPDATE_DOCS=1 cargo test --test engine documentation -->\n";

fn table(title: &str, last_column: &str, mut rows: Vec<(&Builtin, &str)>) -> String {
    rows.sort_by_key(|(builtin, _)| (builtin.number == 0, builtin.number));
    let row = |(builtin, note): &(&Builtin, &str)| {
        format!(
            "| {} | `{}` | `{}` | {note} |\n",
            builtin.number, builtin.name, builtin.signature
        )
    };
    let rows: String = rows.iter().map(row).collect();
    format!("\n## {title}\n\n| # | Name | Type | {last_column} |\n|---|---|---|---|\n{rows}")
}

fn tables() -> String {
    let [id, quakespasm, extended] =
        [Engine::Id, Engine::QuakeSpasm, Engine::Extended].map(Engine::builtins);
    let has =
        |table: &[Builtin], builtin: &Builtin| table.iter().any(|other| other.name == builtin.name);
    let plain = quakespasm.iter().map(|builtin| match has(&id, builtin) {
        true => (builtin, "all"),
        false => (builtin, "not `id`"),
    });
    let added = extended
        .iter()
        .filter(|builtin| !has(&quakespasm, builtin))
        .map(|builtin| {
            let owner = EXTENSIONS
                .iter()
                .find(|extension| has(extension.builtins, builtin));
            (builtin, owner.map_or("", |extension| extension.name))
        });
    let assertions = ASSERTIONS.iter().map(|builtin| (builtin, "all"));
    table("Standard builtins", "Engines", plain.collect())
        + &table("Extension builtins", "Extension", added.collect())
        + &table("Builtins for tests", "Engines", assertions.collect())
}

#[test]
fn the_page_is_current() {
    let page = fs::read_to_string(PAGE).unwrap().replace("\r\n", "\n");
    let (prose, _) = page.split_once(MARK).unwrap();
    let current = [prose, MARK, &tables()].concat();
    if env::var_os("UPDATE_DOCS").is_some() {
        return fs::write(PAGE, current).unwrap();
    }
    assert!(page == current, "docs/builtins.md is stale. {MARK}");
}
