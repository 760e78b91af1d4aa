//! Asking the server what it has, making cvars, and calling functions by name.

use qcvm_vm::{Entity, Function};
use qcvm_world::{Error, Event, Result, World, field, global, text as game_text};

use super::{Advertised, bounded_text, give_text, joined, warn_of_misuse};
use crate::arguments::{Text, entity, give, give_truth, text};

/// The cvars that FTE shows in a server's information.
const SERVER_KEYS: &str = "coop deathmatch fraglimit hostname samelevel skill teamplay timelimit";
const STEPS_FOR_ALL_COMMANDS: usize = 512;
const MAX_CVARS: usize = 1024;
const MAX_CVAR_NAME_BYTES: usize = 128;

pub(crate) fn check_extension(world: &mut World, matches: fn(&[u8], &[u8]) -> bool) -> Result {
    let wanted = text(world, 0)?;
    let mut names = world
        .game()
        .configuration()
        .get()
        .into_iter()
        .flat_map(|Advertised(names)| names);
    let found = names.any(|name| matches(name.as_bytes(), wanted));
    give_truth(world, found)
}

fn cvar_text<'a>(world: &'a World, name: &[u8]) -> Result<Option<&'a [u8]>> {
    world.spend(world.cvars().names().count())?;
    Ok(world.cvars().text(name))
}

/// 1 for a command, 2 for an alias, 3 for a cvar, and otherwise 0.
pub(crate) fn check_command(world: &mut World) -> Result {
    let name = text(world, 0)?;
    let kinds = [
        world.game().profile().has_command(name),
        world.has_alias(name),
        cvar_text(world, name)?.is_some(),
    ];
    world.spend(STEPS_FOR_ALL_COMMANDS)?;
    let kind = kinds.iter().position(|&is_one| is_one);
    give(world, kind.map_or(0.0, |kind| kind as f32 + 1.0))
}

/// What a server says of itself, or of a player. Any other key is empty.
pub(super) fn info_key(world: &mut World) -> Result {
    let (entity, key) = (entity(world, 0)?, text(world, 1)?);
    let is_player = world.is_present(entity);
    let value = match (entity == Entity::WORLD, key) {
        (true, b"map") => world.map_name().as_bytes(),
        (true, b"modelname") => world.text(world.get(entity, field::MODEL))?,
        (true, _) if SERVER_KEYS.split(' ').any(|known| known.as_bytes() == key) => {
            cvar_text(world, key)?.unwrap_or_default()
        }
        (false, b"name") if is_player => world.text(world.get(entity, field::NET_NAME))?,
        (false, b"ping") if is_player => b"0",
        _ => b"",
    };
    give_text(world, &Text::from_slice(super::cut(value)))
}

pub(super) fn cvar_string(world: &mut World) -> Result {
    let value = Text::from_slice(super::cut(
        cvar_text(world, text(world, 0)?)?.unwrap_or_default(),
    ));
    give_text(world, &value)
}

/// Sets the cvar that the arguments give, making it if need be, and says whether it could.
fn define(world: &mut World) -> Result<bool> {
    let (name, value) = (bounded_text(world, 0)?, bounded_text(world, 1)?);
    if world.set_cvar(&name, &value) {
        return Ok(true);
    }
    let is_plain =
        (1..=MAX_CVAR_NAME_BYTES).contains(&name.len()) && name.iter().all(u8::is_ascii_graphic);
    if !is_plain {
        warn_of_misuse(
            world,
            format_args!("{} cannot be a cvar's name", game_text::quoted(&name)),
        );
        return Ok(false);
    }
    if world.cvars().names().count() >= MAX_CVARS {
        return Err(Error::refused(format!(
            "cannot make the cvar `{}`: there are {MAX_CVARS} already",
            game_text::name(&name)
        )));
    }
    world.define_cvar(&String::from_utf8_lossy(&name), &value);
    Ok(true)
}

pub(super) fn set_cvar(world: &mut World) -> Result {
    define(world).map(drop)
}

pub(super) fn register_cvar(world: &mut World) -> Result {
    let is_new = cvar_text(world, text(world, 0)?)?.is_none() && define(world)?;
    give_truth(world, is_new)
}

pub(super) fn print(world: &mut World) -> Result {
    let text = joined(world, 0)?;
    world.emit(|_| Event::Console(text.to_vec()));
    Ok(())
}

/// Stats are copied to a client's status bar, and scripted players have none.
pub(super) fn register_stat(_: &mut World) -> Result {
    Ok(())
}

fn named_function(world: &World, index: usize) -> Result<Option<Function>> {
    let found = world.vm().program().find_function(text(world, index)?);
    Ok(found.filter(|&function| function != Function::NULL))
}

pub(super) fn is_function(world: &mut World) -> Result {
    give_truth(world, named_function(world, 0)?.is_some())
}

/// The name comes last, so the arguments before it are already in place.
pub(super) fn call_function(world: &mut World) -> Result {
    let last = (world.vm().argument_count().checked_sub(1))
        .ok_or_else(|| Error::refused("callfunction needs the name of a function"))?;
    let Some(function) = named_function(world, last)? else {
        let name = game_text::name(text(world, last)?);
        warn_of_misuse(world, format_args!("there is no function `{name}`"));
        return Ok(());
    };
    world.edit(|vm| vm.set_argument_count(last));
    world.call(function)
}

/// Runs a command as if a player had typed it. What a player says is printed to all.
pub(super) fn client_command(world: &mut World) -> Result {
    let (player, line) = (entity(world, 0)?, bounded_text(world, 1)?);
    let mut words = game_text::tokens(&line);
    if world.is_present(player)
        && words
            .next()
            .is_some_and(|verb| verb.eq_ignore_ascii_case(b"say"))
    {
        let name = world.text(world.get(player, field::NET_NAME))?;
        let said = Vec::from_iter(words).join(&b' ');
        world.broadcast(&[b"\x01", name, b": ", &said, b"\n"].concat());
        return Ok(());
    }
    let own = world.global(global::SELF);
    run_for_player(world, player)?;
    world.set_global(global::SELF, own);
    Ok(())
}

/// Runs the command that the arguments give, with the entity that any cheat acts on.
pub(super) fn run_for_player(world: &mut World, subject: Entity) -> Result {
    let (sender, line) = (entity(world, 0)?, bounded_text(world, 1)?);
    if !world.is_present(sender) {
        warn_of_misuse(world, format_args!("{sender} is not a player"));
    } else if !world.run_client_command(sender, subject, &line)? {
        let verb = game_text::name(game_text::tokens(&line).next().unwrap_or_default());
        warn_of_misuse(world, format_args!("the server ignored `{verb}`"));
    }
    Ok(())
}
