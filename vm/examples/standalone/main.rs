//! A host with no Quake in it: the machine alone, with sixteen builtins of its own, numbered as in
//! gmqcc's executor.
//!
//! `cargo run -p qcvm-vm --example standalone -- [PROGS [-float N | -vector "X Y Z" | -string TEXT]...]`
//!
//! It calls `main` with those arguments. With no PROGS it runs `greeting.qc`.

use std::error::Error;
use std::io::{self, Write};
use std::sync::Arc;

use qcvm_vm::{
    Body, Entity, Exit, Global, Limits, Program, StringId, Temporaries, Value, Vec3, Vm,
};

type Outcome<T = ()> = Result<T, Box<dyn Error>>;

/// The machine never calls its host, so the host's state is simply its own.
struct Host {
    vm: Vm,
    removed: Vec<Entity>,
}

fn main() -> Outcome {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let bytes = match arguments.first() {
        Some(path) => std::fs::read(path)?,
        None => include_bytes!("greeting.dat").to_vec(),
    };
    let program = Arc::new(Program::load(&bytes)?);
    let mut limits = Limits::default();
    (limits.call_depth, limits.local_words, limits.temporaries) =
        (1024, 1 << 16, Temporaries::Packed);
    let mut host = Host {
        vm: Vm::new(program.clone(), limits),
        removed: Vec::new(),
    };

    for (index, pair) in arguments.get(1..).unwrap_or_default().chunks(2).enumerate() {
        match pair {
            [kind, text] if kind == "-string" => {
                let string = host.vm.strings_mut().add(text.as_bytes())?;
                host.vm.set(Global::argument(index), string);
            }
            [kind, text] if kind == "-float" || kind == "-vector" => {
                host.vm.set(Global::argument(index), numbers(text))
            }
            _ => return Err("expected -float N, -vector \"X Y Z\" or -string TEXT".into()),
        }
    }
    host.vm.enter(
        program
            .find_function("main")
            .ok_or("the program has no `main`")?,
    )?;
    while let Exit::Builtin(function) = host.vm.run()? {
        if let Some(Body::Builtin(number)) = program.function(function).map(|info| info.body) {
            host.call_builtin(number)?;
        }
    }
    Ok(())
}

impl Host {
    fn call_builtin(&mut self, number: u32) -> Outcome {
        let (float, vector): (f32, Vec3) = (self.argument(0), self.argument(0));
        let length = vector.dot(vector).sqrt();
        match number {
            1 => io::stdout().write_all(&self.joined()?)?,
            2 => self.give_text(six_digits(float)),
            3 => {
                let entity = self
                    .removed
                    .pop()
                    .map_or_else(|| self.vm.entities_mut().push(), Ok)?;
                self.vm.entities_mut().clear(entity);
                self.give(entity);
            }
            4 => self
                .removed
                .push(self.vm.entities().check(self.argument(0))?),
            5 => self.give_text(format!("'{}'", vector.to_array().map(six_digits).join(" "))),
            6 => return Err(String::from_utf8_lossy(&self.joined()?).into()),
            7 => self.give(length),
            8 => self.give_text(self.argument::<Entity>(0).0.to_string()),
            9 | 16 => self.give(numbers(&String::from_utf8_lossy(self.text(0)?))),
            10 => self.give_text(self.joined()?),
            11 => self.give(self.text(0)?.cmp(self.text(1)?) as i32 as f32),
            12 => self.give(if length == 0.0 {
                Vec3::ZERO
            } else {
                vector / length
            }),
            13 => self.give(float.sqrt()),
            14 => self.give(float.floor()),
            15 => self.give(float.powf(self.argument(1))),
            _ => return Err(format!("there is no builtin #{number}").into()),
        }
        Ok(())
    }

    fn argument<T: Value>(&self, index: usize) -> T {
        self.vm.get(Global::argument(index))
    }

    fn text(&self, index: usize) -> Outcome<&[u8]> {
        Ok(self.vm.strings().get(self.argument::<StringId>(index))?)
    }

    fn joined(&self) -> Outcome<Vec<u8>> {
        let pieces: Outcome<Vec<_>> = (0..self.vm.argument_count())
            .map(|index| self.text(index))
            .collect();
        Ok(pieces?.concat())
    }

    fn give<T: Value>(&mut self, value: T) {
        self.vm.set(Global::RESULT, value);
    }

    fn give_text(&mut self, text: impl AsRef<[u8]>) {
        let string = self.vm.strings_mut().add_temporary(text.as_ref());
        self.give(string);
    }
}

/// Up to three numbers, which may be in single quotes.
fn numbers(text: &str) -> Vec3 {
    let mut parts = text.split([' ', '\'']).filter(|part| !part.is_empty());
    Vec3::from_array([(); 3].map(|()| {
        parts
            .next()
            .and_then(|part| part.parse().ok())
            .unwrap_or(0.0)
    }))
}

/// As C's `%g` writes it.
fn six_digits(value: f32) -> String {
    let scientific = format!("{value:.5e}");
    let Some((digits, Ok(exponent))) = scientific
        .split_once('e')
        .map(|(digits, power)| (digits, power.parse::<i32>()))
    else {
        return scientific.to_lowercase();
    };
    match exponent {
        -4..6 => scientific.parse::<f64>().unwrap_or_default().to_string(),
        _ => format!(
            "{}e{exponent:+03}",
            digits.trim_end_matches('0').trim_end_matches('.')
        ),
    }
}
