//! The shape of the source tree, as `docs/architecture.md` gives it.

use std::fs;
use std::path::{Path, PathBuf};

fn source(folder: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join(folder)
}

fn entries(folder: &Path) -> Vec<PathBuf> {
    let listing = fs::read_dir(folder).unwrap();
    listing.map(|entry| entry.unwrap().path()).collect()
}

fn rust_files(path: &Path) -> Vec<PathBuf> {
    match path.is_dir() {
        true => entries(path).iter().flat_map(|it| rust_files(it)).collect(),
        false => Vec::from_iter(
            path.extension()
                .is_some_and(|it| it == "rs")
                .then(|| path.into()),
        ),
    }
}

#[test]
fn no_folder_of_the_harness_imports_a_later_one() {
    let root = fs::read_to_string(source("harness/src/lib.rs")).unwrap();
    let modules = root
        .lines()
        .filter_map(|line| line.split_once("mod ")?.1.strip_suffix(';'));
    let folders = Vec::from_iter(modules.filter(|name| source("harness/src").join(name).is_dir()));
    assert!(folders.len() >= 10, "{folders:?}");
    let page = fs::read_to_string(source("docs/architecture.md")).unwrap();
    let (_, table) = page.split_once("| Folder |").unwrap();
    let rows = table.lines().take_while(|line| !line.is_empty());
    let listed = rows.filter_map(|row| Some(row.strip_prefix("| `")?.split_once('/')?.0));
    assert_eq!(Vec::from_iter(listed), folders);
    for (index, folder) in folders.iter().enumerate() {
        for file in rust_files(&source("harness/src").join(folder)) {
            let text = fs::read_to_string(&file).unwrap();
            let code = text.lines().filter(|line| !line.trim().starts_with("//"));
            for used in code.flat_map(|line| line.split("crate::").skip(1)) {
                let name = used.split(|it: char| !it.is_alphanumeric()).next().unwrap();
                let is_earlier = folders[..=index].contains(&name);
                assert!(
                    is_earlier || ["error", "excerpt", "space"].contains(&name),
                    "{file:?} uses crate::{used}"
                );
            }
        }
    }
}

#[test]
fn nothing_outside_the_profiles_tests_for_an_engine() {
    let crates = ["vm", "world", "builtins", "harness", "cli"];
    let files = crates.map(|name| rust_files(&source(name).join("src")));
    for file in files.as_slice().concat() {
        let text = fs::read_to_string(&file).unwrap();
        let mut code = text.lines().filter(|line| !line.trim().starts_with("//"));
        let is_profile = file.starts_with(source("builtins/src/profiles"));
        let names = [
            "Engine::Ironwail",
            "\"ironwail\"",
            "== Engine::Extended",
            "== Engine::Id",
        ];
        let found = code.find(|line| names.iter().any(|name| line.contains(name)));
        assert!(is_profile || found.is_none(), "{file:?} has {found:?}");
    }
}
