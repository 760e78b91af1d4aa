//! Tests of the engine profiles and the extension builtins.

mod darkplaces;
mod files;
mod ironwail;
mod limits;
mod localisation;
mod profiles;
mod world;

use std::sync::Arc;

use qcvm_builtins::{Configuration, Engine};
use qcvm_test_support::assembler;
use qcvm_vm::{Global, Program, Value};
use qcvm_world::{Event, Files, Result, Settings, World};

/// A world with the sample's level and these other files in its search path, and no level yet.
fn prepare(configuration: &Configuration, program: &[u8], extras: &[(&str, &[u8])]) -> World {
    let mut files = Files::default();
    files.add_memory("files", qcvm_sample::FILES.iter().chain(extras).copied());
    let game = configuration
        .build(Program::load(program).unwrap(), files)
        .unwrap();
    let mut world = World::new(Arc::new(game), Settings::default()).unwrap();
    world.keep_events(qcvm_world::EventKinds::STORY);
    world
}

/// Calls builtins directly, in a level with one player.
#[derive(Clone)]
struct Bench(World);

impl Bench {
    /// `builtins` is a list of `NAME=NUMBER`, or of bare names for `#0`.
    fn with(configuration: &Configuration, builtins: &str, files: &[(&str, &[u8])]) -> Self {
        let mut program = assembler::Assembler::new(qcvm_test_support::GAME);
        program.crc = 5927;
        for builtin in builtins.split_whitespace() {
            let number = if builtin.contains('=') { "" } else { "=0" };
            program.add(&format!("builtin {builtin}{number}"));
        }
        let mut world = prepare(configuration, &program.bytes(), files);
        world.start(qcvm_sample::MAP).unwrap();
        world.take_events();
        Self(world)
    }

    fn new(builtins: &str) -> Self {
        Self::with(&Configuration::new(Engine::Extended), builtins, &[])
    }

    /// An argument is a number, three with commas, `#` and an entity's number, or else a text.
    fn call(&mut self, name: &str, arguments: &[&str]) -> Result {
        self.0.unwind();
        self.0.edit(|vm| {
            vm.set_argument_count(arguments.len());
            for (index, text) in arguments.iter().enumerate() {
                let numbers: Option<Vec<f32>> =
                    text.split(',').map(|part| part.parse().ok()).collect();
                match (numbers, text.strip_prefix('#')) {
                    (Some(mut numbers), _) => {
                        numbers.resize(3, 0.0);
                        vm.set(Global::argument(index), qcvm_vm::Vec3::from_slice(&numbers));
                    }
                    (_, Some(entity)) => {
                        vm.set(Global::argument(index), entity.parse::<u32>().unwrap())
                    }
                    _ => {
                        let string = vm.strings_mut().add(text.as_bytes()).unwrap();
                        vm.set(Global::argument(index), string);
                    }
                }
            }
        });
        self.0
            .call(self.0.vm().program().find_function(name).unwrap())
    }

    #[track_caller]
    fn value<T: Value>(&mut self, name: &str, arguments: &[&str]) -> T {
        self.call(name, arguments).unwrap();
        self.0.vm().get(Global::RESULT)
    }

    #[track_caller]
    fn float(&mut self, name: &str, arguments: &[&str]) -> f32 {
        self.value(name, arguments)
    }

    #[track_caller]
    fn text(&mut self, name: &str, arguments: &[&str]) -> String {
        let string = self.value(name, arguments);
        String::from_utf8_lossy(self.0.text(string).unwrap()).into_owned()
    }

    #[track_caller]
    fn fails(&mut self, name: &str, arguments: &[&str], words: &str) {
        let error = self.call(name, arguments).unwrap_err();
        assert!(
            error.is_game_failure() && error.to_string().contains(words),
            "{error}"
        );
    }

    /// Checks the warnings since events were last taken.
    #[track_caller]
    fn warned(&mut self, words: &str) {
        let events = self.0.take_events();
        let fits = |event: &Event| matches!(event, Event::Warning(warning) if warning.to_string().contains(words));
        assert!(events.iter().any(fits), "{events:?}");
    }
}
