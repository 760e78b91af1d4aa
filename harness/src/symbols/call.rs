//! Calling one function by name, with arguments given as text.

use qcvm_vm::{Entity, Global, Type, Value, Vec3};
use qcvm_world::{World, text};

use crate::error::{Error, Result};
use crate::run::Spelled;
use crate::symbols::layout::Layout;
use crate::symbols::no_function;
use crate::symbols::signature::{parameter_types, result_type};

/// Calls a function or a builtin, and returns its result as traces spell it, if it has one.
///
/// Each argument is read as its parameter's type: `1.5`, `1 2 3`, `#0`, the name of a function or
/// a field, or any text for a string.
pub fn call(world: &mut World, name: &str, arguments: &[&str]) -> Result<Option<String>> {
    let game = world.game().clone();
    let program = game.program();
    let shown = text::name(name.as_bytes());
    let function = program
        .find_function(name)
        .ok_or_else(|| no_function(program, name))?;
    let layout = Layout::new(program);
    let parameters = parameter_types(&game, &layout, function);
    if arguments.len() != parameters.len() {
        let kinds: Vec<String> = parameters
            .iter()
            .map(|kind| kind.map_or("value".into(), |kind| kind.to_string()))
            .collect();
        return Err(Error::Usage(format!(
            "`{shown}({})` takes {} arguments, but {} were given",
            kinds.join(", "),
            parameters.len(),
            arguments.len()
        )));
    }
    for (index, (&argument, kind)) in arguments.iter().zip(parameters).enumerate() {
        let kind = kind.unwrap_or_else(|| likely_type(argument));
        let value = parse(world, kind, argument)?.ok_or_else(|| {
            let (number, argument) = (index + 1, text::name(argument.as_bytes()));
            Error::Usage(format!(
                "argument {number} of `{shown}` must be {}, not `{argument}`",
                example(kind)
            ))
        })?;
        world.edit(|vm| vm.set(Global::argument(index), value));
    }
    world.edit(|vm| vm.set_argument_count(arguments.len()));
    world.call(function)?;

    let mut words = [0; 3];
    world.vm().get(Global::<Vec3>::RESULT).to_words(&mut words);
    let kind = result_type(&game, &layout, function);
    Ok((kind != Type::Void).then(|| {
        Spelled {
            vm: world.vm(),
            kind,
            words: &words,
        }
        .to_string()
    }))
}

fn likely_type(argument: &str) -> Type {
    match argument.parse::<f32>() {
        Ok(_) => Type::Float,
        Err(_) if argument.starts_with('#') => Type::Entity,
        Err(_) => Type::String,
    }
}

fn example(kind: Type) -> &'static str {
    match kind {
        Type::Vector => "a vector, such as '1 2 3' in quotes",
        Type::Entity => "an entity: `world` or '#0'",
        Type::Function => "the name of a function",
        Type::Field => "the name of a field",
        _ => "a number",
    }
}

/// The three words of an argument.
fn parse(world: &mut World, kind: Type, argument: &str) -> Result<Option<Vec3>> {
    let program = world.game().program().clone();
    let word = match kind {
        Type::Vector => {
            let parts = argument
                .trim_matches('\'')
                .split_whitespace()
                .map(|part| part.parse().ok());
            let numbers: Option<Vec<f32>> = parts.collect();
            return Ok(numbers
                .and_then(|numbers| numbers.try_into().ok())
                .map(Vec3::from_array));
        }
        Type::String => Some(
            world
                .edit(|vm| vm.strings_mut().add(argument.as_bytes()))
                .map_err(qcvm_world::Error::from)?
                .0,
        ),
        Type::Entity if argument == "world" => Some(Entity::WORLD.0),
        Type::Entity => argument
            .trim_start_matches('#')
            .parse()
            .ok()
            .filter(|&slot| world.is_in_use(Entity(slot))),
        Type::Function => program.find_function(argument).map(|function| function.0),
        Type::Field => program
            .find_field(argument.trim_start_matches('.'))
            .map(|field| field.offset),
        _ => argument.parse().ok().map(f32::to_bits),
    };
    Ok(word.map(|word| Vec3::from_words(&[word, 0, 0])))
}
