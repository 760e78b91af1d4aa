//! A running game to try things in: the program of `game.asm` on the level of [`map::level`].
//!
//! Its function `note` prints the netnames of `self` and `other`, as `self/other `.

use std::ops::{Deref, DerefMut};
use std::sync::{Arc, LazyLock};

use qcvm_builtins::{Configuration, Engine};
use qcvm_vm::{Entity, Field, Program, Value, Vec3};
use qcvm_world::{Builtin, Event, Files, Flags, Game, Result, Settings, World, field};

use qcvm_test_support::assembler::Assembler;
use qcvm_test_support::map::{self, Format};

pub const PLAYER: Entity = Entity(1);
pub const WORLDSPAWN: &str = r#"{ "classname" "worldspawn" "netname" "world" }"#;
/// The keys that give an entity a player's box.
pub const BODY: &str = "mins=-16 -16 -24, maxs=16 16 32";

pub fn game_program(source: &str) -> Assembler {
    static BASE: LazyLock<Assembler> = LazyLock::new(|| Assembler::new(qcvm_test_support::GAME));
    let mut assembler = BASE.clone();
    assembler.crc = 5927;
    assembler.add(source);
    assembler
}

/// How to set a stage.
pub struct Plan<'a> {
    /// Added to the program.
    pub source: &'a str,
    /// Entity text that follows the worldspawn.
    pub entities: &'a str,
    pub cvars: &'a [(&'a str, &'a str)],
    /// These hide the maps `first` and `second`.
    pub files: &'a [(&'a str, &'a [u8])],
    /// Added to QuakeSpasm's.
    pub builtins: &'a [Builtin],
    pub players: usize,
    /// By default 8, so that gravity adds exactly 100 units a second in each tick.
    pub rate: f64,
}

impl Default for Plan<'_> {
    fn default() -> Self {
        Self {
            source: "",
            entities: "",
            cvars: &[],
            files: &[],
            builtins: &[],
            players: 1,
            rate: 8.0,
        }
    }
}

impl Plan<'_> {
    /// With no level yet.
    pub fn prepare(&self) -> Stage {
        self.prepare_with(self.search_path())
    }

    /// With an engine's own builtins, and no others.
    pub fn prepare_in(&self, engine: Engine) -> Stage {
        self.prepare_program_in(engine, &game_program(self.source))
    }

    pub fn prepare_program_in(&self, engine: Engine, program: &Assembler) -> Stage {
        let program = Program::load(&program.bytes()).unwrap();
        let game = Configuration::new(engine).build(program, self.search_path());
        self.stage_of(game.unwrap())
    }

    fn search_path(&self) -> Files {
        let level = map::level(Format::Bsp29, &format!("{WORLDSPAWN}\n{}", self.entities));
        let mut files = Files::default();
        files.add_memory(
            "maps",
            ["maps/first.bsp", "maps/second.bsp"].map(|name| (name, &*level)),
        );
        files.add_memory("extras", self.files.iter().copied());
        files
    }

    pub fn prepare_with(&self, files: Files) -> Stage {
        let program = Program::load(&game_program(self.source).bytes()).unwrap();
        let builtins = [qcvm_builtins::QUAKESPASM, self.builtins].concat();
        self.stage_of(Game::new(program, &builtins, files))
    }

    fn stage_of(&self, game: Game) -> Stage {
        let mut settings = Settings::default();
        (settings.players, settings.rate) = (self.players, self.rate);
        let mut world = World::new(Arc::new(game), settings).unwrap();
        for (name, value) in self.cvars {
            world.define_cvar(name, value.as_bytes());
        }
        world.keep_events(qcvm_world::EventKinds::STORY);
        Stage(world)
    }

    /// On the map `first`, at time 1.2, with the events of tick 0 taken.
    pub fn start(&self) -> Stage {
        self.prepare().started()
    }

    pub fn start_in(&self, engine: Engine) -> Stage {
        self.prepare_in(engine).started()
    }
}

pub struct Stage(World);

impl Stage {
    pub fn new(source: &str) -> Self {
        Plan {
            source,
            ..Plan::default()
        }
        .start()
    }

    fn started(mut self) -> Self {
        self.start("first").unwrap();
        self.take_events();
        self
    }

    /// Spawns an entity with keys such as `origin=0 0 8, solid=2`.
    pub fn add(&mut self, keys: &str) -> Entity {
        let entity = self.spawn().unwrap();
        self.change(entity, keys);
        entity
    }

    /// Sets keys, and links the entity.
    pub fn change(&mut self, entity: Entity, keys: &str) {
        for (key, value) in keys.split(", ").map(|pair| pair.split_once('=').unwrap()) {
            assert!(
                self.set_key(entity, key.as_bytes(), value.as_bytes())
                    .unwrap(),
                "{key}"
            );
        }
        let [mins, maxs] = [field::MINS, field::MAXS].map(|key| self.get(entity, key));
        self.set_size(entity, mins, maxs).unwrap();
    }

    /// Spawns a pusher with the slab for its model.
    pub fn add_slab(&mut self, keys: &str) -> Entity {
        let slab = self.add(&format!(
            "solid=4, movetype=7, model=*1, netname=slab, {keys}"
        ));
        let model = self.get(slab, field::MODEL);
        self.set_model(slab, model).unwrap();
        slab
    }

    pub fn play(&mut self, ticks: usize) {
        (0..ticks).for_each(|_| self.tick().unwrap());
    }

    /// Calls a function with arguments parted by commas, and spells its result.
    pub fn try_call(&mut self, name: &str, arguments: &str) -> qcvm_harness::Result<String> {
        let arguments: Vec<_> = arguments.split_terminator(", ").collect();
        self.unwind();
        qcvm_harness::symbols::call(self, name, &arguments).map(Option::unwrap_or_default)
    }

    #[track_caller]
    pub fn invoke(&mut self, name: &str, arguments: &str) -> String {
        self.try_call(name, arguments).unwrap()
    }

    /// Queues console text, and plays the tick that runs it.
    pub fn console(&mut self, text: &str) -> Result {
        self.queue_console_text(text.as_bytes());
        self.tick()
    }

    /// What has gone to the server's console since events were last taken.
    pub fn printed(&mut self) -> String {
        let texts = self
            .take_events()
            .into_iter()
            .filter_map(|event| match event {
                Event::DebugPrint(text) | Event::Console(text) => String::from_utf8(text).ok(),
                _ => None,
            });
        texts.collect()
    }

    /// The sounds started since events were last taken.
    pub fn sounds(&mut self) -> Vec<String> {
        let names = self
            .take_events()
            .into_iter()
            .filter_map(|event| match event {
                Event::Sound { name, .. } => String::from_utf8(name).ok(),
                _ => None,
            });
        names.collect()
    }

    /// A field that the engine has no key for.
    pub fn field_named<T: Value>(&self, entity: Entity, name: &str) -> T {
        let offset = self.vm().program().find_field(name).unwrap().offset;
        self.vm().entities().get(entity, Field::at(offset))
    }

    pub fn origin(&self, entity: Entity) -> Vec3 {
        self.get(entity, field::ORIGIN)
    }

    pub fn velocity(&self, entity: Entity) -> Vec3 {
        self.get(entity, field::VELOCITY)
    }

    pub fn is_on_ground(&self, entity: Entity) -> bool {
        self.get(entity, field::FLAGS).contains(Flags::ON_GROUND)
    }
}

impl Deref for Stage {
    type Target = World;

    fn deref(&self) -> &World {
        &self.0
    }
}

impl DerefMut for Stage {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.0
    }
}
