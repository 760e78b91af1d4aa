//! Where a shop has installed Quake. Only messages use this: a run that looked there by itself would
//! depend on the machine.

use std::path::PathBuf;

use qcvm_harness::disk::{shell_word, shown};
use qcvm_harness::world::Files;

const STEAM_APP: u32 = 2310;

/// A sentence for each install, with the option that uses it.
pub fn advice() -> Vec<String> {
    let steam = steam().into_iter().map(|folder| ("Steam", folder));
    let found = steam.chain(gog().into_iter().map(|folder| ("GOG", folder)));
    let sentence = |(shop, folder): (&str, PathBuf)| {
        // Steam has the original at the top, and the re-release in a folder below it.
        let bases = [folder.clone(), folder.join("rerelease")];
        let base = (bases.iter()).find(|base| Files::find_on_disk(base, "id1").is_some())?;
        let base = shell_word(&shown(base));
        Some(format!(
            "to use your {shop} copy of Quake, pass --basedir {base}"
        ))
    };
    found.filter_map(sentence).collect()
}

fn steam() -> Option<PathBuf> {
    steamlocate::locate_all().ok()?.iter().find_map(|steam| {
        let (app, library) = steam.find_app(STEAM_APP).ok()??;
        Some(library.resolve_app_dir(&app))
    })
}

#[cfg(windows)]
fn gog() -> Vec<PathBuf> {
    /// The original and the re-release, which GOG sells as two products.
    const PRODUCTS: [&str; 2] = ["1435828198", "1739637082"];

    let folder = |product: &&str| {
        let key = format!(r"SOFTWARE\Wow6432Node\GOG.com\Games\{product}");
        let key = winreg::HKLM.open_subkey(key).ok()?;
        key.get_value::<String, _>("path").ok().map(PathBuf::from)
    };
    PRODUCTS.iter().filter_map(folder).collect()
}

/// GOG has Quake only for Windows.
#[cfg(not(windows))]
fn gog() -> Vec<PathBuf> {
    Vec::new()
}
