//! Every way in which a stranger's bytes get in. The fuzzer and the property tests share these.

mod games;
mod packets;
mod readers;
mod seeds;

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

pub struct Target {
    pub name: &'static str,
    /// Sound inputs, to start from.
    pub seeds: fn() -> Vec<Vec<u8>>,
    run: fn(&[u8]) -> Outcome,
}

impl Target {
    const fn new(
        name: &'static str,
        seeds: fn() -> Vec<Vec<u8>>,
        run: fn(&[u8]) -> Outcome,
    ) -> Self {
        Self { name, seeds, run }
    }

    /// Uses the input, and words any refusal, which must be fit for a terminal.
    pub fn try_on(&self, bytes: &[u8]) -> Result<(), String> {
        (self.run)(bytes).map_err(|error| {
            let message = error.to_string();
            let is_control = |letter: char| letter.is_control() && !"\n\t".contains(letter);
            assert!(
                !message.is_empty() && !message.contains(is_control),
                "{message:?}"
            );
            message
        })
    }
}

pub static TARGETS: [&Target; 18] = [
    &Target::new("progs", seeds::programs, readers::program),
    &Target::new("lno", seeds::line_numbers, readers::line_numbers),
    &Target::new("bsp", seeds::maps, readers::map),
    &Target::new("entities", seeds::entity_texts, games::entity_text),
    &Target::new("mdl", seeds::meshes, games::model),
    &Target::new("spr", seeds::sprites, games::model),
    &Target::new("pak", seeds::paks, readers::pak),
    &Target::new("pk3", seeds::pk3s, readers::pk3),
    &Target::new("demo", seeds::demos, readers::demo),
    &Target::new("save", seeds::saves, games::save),
    &Target::new("config", seeds::configs, games::config),
    &Target::new("input", seeds::inputs, games::input),
    &Target::new("trace", seeds::traces, readers::trace),
    &Target::new("scenario", seeds::scenarios, games::scenario),
    &Target::new("expression", seeds::expressions, games::expression),
    &Target::new("run_progs", seeds::programs, games::program),
    &Target::new("run_map", seeds::maps, games::map),
    &Target::new("packets", packets::seeds, packets::receive),
];
