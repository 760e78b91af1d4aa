//! String buffers: lists of texts, with gaps, that last for one level.

use std::cmp::Ordering;
use std::sync::Arc;

use qcvm_vm::StringId;
use qcvm_world::{Error, Result, World};

use super::{append, bounded_text, give_optional_text, give_place, insert_handle, warn_of_misuse};
use crate::arguments::{Text, integer, optional_integer, text};

const MAX_BUFFERS: usize = 1024;
/// For all buffers together.
const MAX_BYTES: usize = 16 << 20;
/// What each place counts as besides its text, so that gaps are bounded too.
const PLACE_BYTES: usize = 16;

#[derive(Clone, Default)]
struct Buffer {
    /// The last is never a gap.
    texts: Vec<Option<Arc<[u8]>>>,
    text_bytes: usize,
}

/// Snapshots share a buffer until it changes.
#[derive(Clone, Default)]
struct Buffers(Vec<Option<Arc<Buffer>>>);

impl Buffer {
    fn bytes(&self) -> usize {
        self.text_bytes + self.texts.len() * PLACE_BYTES
    }

    fn put(&mut self, index: usize, text: Option<&[u8]>) {
        if index >= self.texts.len() && text.is_some() {
            self.texts.resize(index + 1, None);
        }
        if let Some(place) = self.texts.get_mut(index) {
            self.text_bytes += text.map_or(0, <[u8]>::len);
            self.text_bytes -= place.as_deref().map_or(0, <[u8]>::len);
            *place = text.map(Arc::from);
        }
        self.trim();
    }

    fn trim(&mut self) {
        self.texts.truncate(
            self.texts
                .iter()
                .rposition(Option::is_some)
                .map_or(0, |last| last + 1),
        );
        self.texts.shrink_to(self.texts.len() * 2);
    }
}

/// Works on the buffer that an argument names, if it exists.
fn with_slot<T>(
    world: &mut World,
    index: usize,
    work: impl FnOnce(&mut Arc<Buffer>) -> T,
) -> Option<T> {
    let handle = integer(world, index);
    let result = world.edit(|vm| {
        let Buffers(buffers) = vm.store_mut().get_mut();
        buffers.get_mut(handle as usize)?.as_mut().map(work)
    });
    if result.is_none() {
        warn_of_misuse(world, format_args!("there is no string buffer {handle}"));
    }
    result
}

fn check_room(world: &World, more: usize) -> Result {
    let buffers = world
        .vm()
        .store()
        .get()
        .into_iter()
        .flat_map(|Buffers(all)| all.iter().flatten());
    let (count, bytes) = buffers.fold((0, more), |(count, bytes), buffer| {
        (count + 1, bytes.saturating_add(buffer.bytes()))
    });
    if bytes > MAX_BYTES {
        return Err(Error::refused(format!(
            "string buffers would hold more than {} MiB; free some with buf_del",
            MAX_BYTES >> 20
        )));
    }
    world.spend(count + more)
}

/// Counts the work of going through the first argument's buffer this many times.
fn spend_on_buffer(world: &World, passes: usize) -> Result {
    let buffers = world.vm().store().get();
    let buffer = buffers.and_then(|Buffers(all)| all.get(integer(world, 0) as usize)?.as_ref());
    world.spend(buffer.map_or(0, |buffer| passes * buffer.bytes()))
}

pub(super) fn create(world: &mut World) -> Result {
    if optional_integer(world, 0).is_some() && text(world, 0)? != b"string" {
        return give_place(world, None);
    }
    world.spend(MAX_BUFFERS / 4)?;
    let handle = world.edit(|vm| {
        insert_handle(
            &mut vm.store_mut().get_mut::<Buffers>().0,
            MAX_BUFFERS,
            Arc::default(),
        )
    });
    if handle.is_none() {
        warn_of_misuse(
            world,
            format_args!("all {MAX_BUFFERS} string buffers are in use"),
        );
    }
    give_place(world, handle)
}

pub(super) fn delete(world: &mut World) -> Result {
    let handle = integer(world, 0) as usize;
    if with_slot(world, 0, |_| ()).is_some() {
        world.edit(|vm| vm.store_mut().get_mut::<Buffers>().0[handle] = None);
    }
    Ok(())
}

pub(super) fn size(world: &mut World) -> Result {
    let size = with_slot(world, 0, |buffer| buffer.texts.len());
    give_place(world, size)
}

pub(super) fn copy(world: &mut World) -> Result {
    spend_on_buffer(world, 1)?;
    if let Some(source) = with_slot(world, 0, |buffer| buffer.clone())
        && let Some(replaced) = with_slot(world, 1, |buffer| buffer.bytes())
    {
        check_room(world, source.bytes().saturating_sub(replaced))?;
        with_slot(world, 1, |buffer| *buffer = source);
    }
    Ok(())
}

/// Empty texts go last in either direction, and gaps close.
pub(super) fn sort(world: &mut World) -> Result {
    spend_on_buffer(world, 8)?;
    let compared = usize::try_from(integer(world, 1))
        .ok()
        .filter(|&length| length > 0)
        .unwrap_or(usize::MAX);
    let backward = world.argument::<f32>(2) != 0.0;
    let order = |left: &[u8], right: &[u8]| -> Ordering {
        let forward = left.iter().take(compared).cmp(right.iter().take(compared));
        (left.is_empty().cmp(&right.is_empty())).then(if backward {
            forward.reverse()
        } else {
            forward
        })
    };
    with_slot(world, 0, |buffer| {
        let buffer = Arc::make_mut(buffer);
        buffer.texts.retain(Option::is_some);
        buffer.texts.sort_by(|left, right| {
            order(
                left.as_deref().unwrap_or_default(),
                right.as_deref().unwrap_or_default(),
            )
        });
        buffer.trim();
    });
    Ok(())
}

pub(super) fn implode(world: &mut World) -> Result {
    spend_on_buffer(world, 1)?;
    let glue = bounded_text(world, 1)?;
    let joined = with_slot(world, 0, |buffer| {
        let mut texts = buffer.texts.iter().flatten();
        let mut output = Text::from_slice(texts.next()?);
        for text in texts {
            append(&mut output, &glue);
            append(&mut output, text);
        }
        Some(output)
    });
    give_optional_text(world, joined.flatten().as_deref())
}

pub(super) fn get(world: &mut World) -> Result {
    let index = integer(world, 1) as usize;
    let text = with_slot(world, 0, |buffer| buffer.texts.get(index)?.clone());
    give_optional_text(world, text.flatten().as_deref())
}

/// Stores a text at the place that `choose` picks, and returns that place.
fn store(
    world: &mut World,
    text: &[u8],
    choose: impl FnOnce(&Buffer) -> usize,
) -> Result<Option<usize>> {
    let Some((index, size)) = with_slot(world, 0, |buffer| (choose(buffer), buffer.texts.len()))
    else {
        return Ok(None);
    };
    let new_places = (index + 1).saturating_sub(size);
    check_room(
        world,
        new_places
            .saturating_mul(PLACE_BYTES)
            .saturating_add(text.len()),
    )?;
    with_slot(world, 0, |buffer| {
        Arc::make_mut(buffer).put(index, Some(text))
    });
    Ok(Some(index))
}

pub(super) fn set(world: &mut World) -> Result {
    let text = bounded_text(world, 2)?;
    match usize::try_from(integer(world, 1)) {
        Ok(index) => _ = store(world, &text, |_| index)?,
        Err(_) => warn_of_misuse(world, "the index is negative"),
    }
    Ok(())
}

/// Fills the first gap, unless told to keep order.
pub(super) fn add(world: &mut World) -> Result {
    if world.argument::<StringId>(1) == StringId::NULL {
        warn_of_misuse(world, "the null string cannot be added");
        return give_place(world, None);
    }
    let (text, at_end) = (bounded_text(world, 1)?, integer(world, 2) != 0);
    let index = store(world, &text, |buffer| {
        let gap = (!at_end).then(|| buffer.texts.iter().position(Option::is_none));
        gap.flatten().unwrap_or(buffer.texts.len())
    })?;
    world.spend(index.filter(|_| !at_end).unwrap_or(0) / 4)?;
    give_place(world, index)
}

pub(super) fn free(world: &mut World) -> Result {
    let index = integer(world, 1) as usize;
    with_slot(world, 0, |buffer| Arc::make_mut(buffer).put(index, None));
    Ok(())
}
