//! Files. What a game writes stays in the world, so it is part of every snapshot and never touches
//! the disk. Handles close when the level ends.

use std::collections::BTreeMap;
use std::sync::Arc;

use qcvm_world::{Error, Result, World, text as game_text};

use super::{bounded_text, give_optional_text, give_place, insert_handle, joined, warn_of_misuse};
use crate::arguments::{Text, integer};

const MAX_OPEN: usize = 64;
const MAX_WRITTEN: usize = 256;
/// For all written files together, and again for all that are open for reading.
const MAX_BYTES: usize = 16 << 20;
const MAX_NAME_BYTES: usize = 128;
/// The work of looking in every place where a file could be.
const OPENING_STEPS: usize = 1 << 15;

type Contents = Arc<Vec<u8>>;

#[derive(Clone, Default)]
struct Written(BTreeMap<String, Contents>);

#[derive(Clone, Default)]
struct Handles(Vec<Option<Handle>>);

#[derive(Clone)]
enum Handle {
    Reading { contents: Contents, done: usize },
    Writing(Arc<str>),
}

/// The files that a game has written, in order of name, with their contents.
///
/// Each name is safe to join to a folder on any system: it is relative, in lower-case ASCII with
/// `/` between its parts, and no part starts with a dot or names a device. No file has the name of
/// another's folder.
pub fn written_files(world: &World) -> impl Iterator<Item = (&str, &[u8])> {
    let files = world
        .store()
        .get()
        .into_iter()
        .flat_map(|Written(files)| files);
    files.map(|(name, contents)| (name.as_str(), contents.as_slice()))
}

fn safe_name(name: &[u8]) -> Option<String> {
    let name = str::from_utf8(name)
        .ok()?
        .to_ascii_lowercase()
        .replace('\\', "/");
    let is_safe = |part: &str| {
        let stem = part.split('.').next().unwrap_or_default().trim_end();
        let is_device = matches!(stem, "con" | "prn" | "aux" | "nul")
            || matches!(
                stem.as_bytes(),
                [b'c', b'o', b'm', b'0'..=b'9'] | [b'l', b'p', b't', b'0'..=b'9']
            );
        let is_plain = |byte: u8| byte.is_ascii_alphanumeric() || b"_-+.,=@#()[] ".contains(&byte);
        !stem.is_empty() && !is_device && !part.ends_with(['.', ' ']) && part.bytes().all(is_plain)
    };
    (name.len() <= MAX_NAME_BYTES && name.split('/').all(is_safe)).then_some(name)
}

/// Engines keep what games write in `data`, and look there first.
fn contents(world: &World, name: &str) -> Result<Option<Contents>> {
    if let Some(own) = world
        .store()
        .get()
        .and_then(|Written(files)| files.get(name))
    {
        world.spend(own.len())?;
        return Ok(Some(own.clone()));
    }
    let files = world.game().files();
    let found = match files.read(&format!("data/{name}"))? {
        None => files.read(name)?,
        found => found,
    };
    world.spend(found.as_ref().map_or(0, |(bytes, _)| bytes.len()))?;
    Ok(found.map(|(bytes, _)| Arc::new(bytes)))
}

fn handles(world: &World) -> impl Iterator<Item = &Handle> {
    world
        .vm()
        .store()
        .get()
        .into_iter()
        .flat_map(|Handles(all)| all.iter().flatten())
}

fn check_room(world: &World, more: usize) -> Result {
    if more
        + written_files(world)
            .map(|(_, bytes)| bytes.len())
            .sum::<usize>()
        > MAX_BYTES
    {
        return Err(Error::refused(format!(
            "the game has written more than {} MiB to files",
            MAX_BYTES >> 20
        )));
    }
    world.spend(written_files(world).count())
}

/// Why a file cannot be opened, if that deserves a warning.
fn obstacle(world: &World, name: &str, is_writing: bool) -> Option<String> {
    let is_inside = |inner: &str, outer: &str| {
        inner
            .strip_prefix(outer)
            .is_some_and(|rest| rest.starts_with('/'))
    };
    let others = || {
        written_files(world)
            .map(|(other, _)| other)
            .filter(|&other| other != name)
    };
    if handles(world).count() >= MAX_OPEN {
        Some(format!("{MAX_OPEN} files are open already"))
    } else if is_writing && others().count() >= MAX_WRITTEN {
        Some(format!("{MAX_WRITTEN} files have been written already"))
    } else if is_writing && others().any(|other| is_inside(other, name) || is_inside(name, other)) {
        Some("a file and a folder cannot have the same name".into())
    } else {
        None
    }
}

pub(super) fn open(world: &mut World) -> Result {
    const READ: i32 = 0;
    const APPEND: i32 = 1;
    const WRITE: i32 = 2;
    world.spend(OPENING_STEPS)?;
    let (given, mode) = (bounded_text(world, 0)?, integer(world, 1));
    let refuse = |world: &mut World, reason: &str| {
        warn_of_misuse(
            world,
            format_args!("cannot open `{}`: {reason}", game_text::name(&given)),
        );
        give_place(world, None)
    };
    let Some(name) = safe_name(&given) else {
        return refuse(world, "it is not a plain name inside the game's folder");
    };
    if let Some(reason) = obstacle(world, &name, mode != READ) {
        return refuse(world, &reason);
    }
    let handle = match mode {
        READ => {
            let Some(contents) = contents(world, &name)? else {
                return give_place(world, None);
            };
            let held = handles(world).map(|handle| match handle {
                Handle::Reading { contents, .. } => contents.len(),
                Handle::Writing(_) => 0,
            });
            if held.sum::<usize>() + contents.len() > MAX_BYTES {
                return refuse(
                    world,
                    &format!("over {} MiB would be open", MAX_BYTES >> 20),
                );
            }
            Handle::Reading { contents, done: 0 }
        }
        APPEND | WRITE => {
            let kept = if mode == APPEND {
                contents(world, &name)?
            } else {
                None
            };
            let handle = Handle::Writing(name.as_str().into());
            world.store_mut().get_mut::<Written>().0.remove(&name);
            check_room(world, kept.as_ref().map_or(0, |kept| kept.len()))?;
            world
                .store_mut()
                .get_mut::<Written>()
                .0
                .insert(name, kept.unwrap_or_default());
            handle
        }
        _ => return refuse(world, "the mode is not 0 (read), 1 (append) or 2 (write)"),
    };
    let number = world
        .edit(|vm| insert_handle(&mut vm.store_mut().get_mut::<Handles>().0, MAX_OPEN, handle));
    give_place(world, number)
}

/// Works on the handle that the first argument names. `work` says `None` if it is the wrong kind.
fn with_handle<T>(
    world: &mut World,
    state: &str,
    work: impl FnOnce(&mut Option<Handle>) -> Option<T>,
) -> Option<T> {
    let number = integer(world, 0);
    let result = world.edit(|vm| {
        work(
            vm.store_mut()
                .get_mut::<Handles>()
                .0
                .get_mut(number as usize)?,
        )
    });
    if result.is_none() {
        warn_of_misuse(world, format_args!("file {number} is not {state}"));
    }
    result
}

pub(super) fn close(world: &mut World) -> Result {
    with_handle(world, "open", Option::take);
    Ok(())
}

/// Gives the null string at the end of the file.
pub(super) fn read_line(world: &mut World) -> Result {
    let line = with_handle(world, "open for reading", |handle| {
        let Some(Handle::Reading { contents, done }) = handle else {
            return None;
        };
        let rest = contents.get(*done..).unwrap_or_default();
        let length = memchr::memchr2(b'\r', b'\n', rest).unwrap_or(rest.len());
        let line = (!rest.is_empty()).then(|| Text::from_slice(super::cut(&rest[..length])));
        *done = (*done + length + 1 + usize::from(rest[length..].starts_with(b"\r\n")))
            .min(contents.len());
        Some(line)
    });
    give_optional_text(world, line.flatten().as_deref())
}

pub(super) fn write(world: &mut World) -> Result {
    let text = joined(world, 1)?;
    let name = with_handle(world, "open for writing", |handle| match handle {
        Some(Handle::Writing(name)) => Some(name.clone()),
        _ => None,
    });
    if let Some(name) = name {
        check_room(world, text.len())?;
        if let Some(contents) = world.store_mut().get_mut::<Written>().0.get_mut(&*name) {
            Arc::make_mut(contents).extend_from_slice(&text);
        }
    }
    Ok(())
}
