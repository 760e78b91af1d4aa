//! Targets that read a file and show it, with no play.

use std::fs;

use qcvm_harness::comparison::compare_traces;
use qcvm_harness::formats::{self, DemoSummary, Overview};
use qcvm_harness::{Description, symbols::Symbols};
use qcvm_vm::Program;
use qcvm_world::{DemoReader, Files};

use super::games::sample_with;
use super::{Outcome, seeds};

pub fn program(bytes: &[u8]) -> Outcome {
    Program::load(bytes)?;
    let folder = tempfile::tempdir()?;
    let mut sources = Description::default();
    fs::write(sources.progs.insert(folder.path().join("progs.dat")), bytes)?;
    let symbols = Symbols::new(&sources.load()?);
    for (function, _) in symbols.functions().take(24) {
        symbols.disassemble(function);
    }
    Ok(())
}

pub fn line_numbers(bytes: &[u8]) -> Outcome {
    let mut program = Program::load(seeds::sample_file("progs.dat"))?;
    program.load_lines(bytes)?;
    (0..=program.statements().len()).for_each(|statement| _ = program.line(statement));
    Ok(())
}

pub fn map(bytes: &[u8]) -> Outcome {
    let game = sample_with("maps/sample.bsp", bytes)?;
    let map = game.map(qcvm_sample::MAP)?;
    Overview::of(&map);
    formats::trigger_graph(&map);
    formats::wavefront(&map)?;
    Ok(())
}

pub fn pak(bytes: &[u8]) -> Outcome {
    archive("pak0.pak", bytes)
}

pub fn pk3(bytes: &[u8]) -> Outcome {
    archive("game.pk3", bytes)
}

fn archive(name: &str, bytes: &[u8]) -> Outcome {
    let folder = tempfile::tempdir()?;
    fs::write(folder.path().join(name), bytes)?;
    let mut files = Files::default();
    files.add_folder(folder.path())?;
    for map in files.map_names() {
        files.read(&format!("maps/{map}.bsp"))?;
    }
    files.read(seeds::PACKED[0])?.ok_or("the file has gone")?;
    Ok(())
}

pub fn demo(bytes: &[u8]) -> Outcome {
    let mut summary = DemoSummary::default();
    for message in DemoReader::new(bytes, "demo")? {
        let message = message?;
        summary.add(&message);
        formats::message_json(&message);
    }
    Ok(())
}

/// Two traces, with a form feed between them.
pub fn trace(bytes: &[u8]) -> Outcome {
    let folder = tempfile::tempdir()?;
    let paths = ["first", "second"].map(|name| folder.path().join(name));
    let mut halves = bytes.splitn(2, |&byte| byte == seeds::FORM_FEED);
    for path in &paths {
        fs::write(path, halves.next().unwrap_or(bytes))?;
    }
    let comparison = compare_traces([&paths[0], &paths[1]], &[])?;
    match comparison.divergence {
        Some(divergence) => Err(divergence.describe(["first", "second"]).into()),
        None => Ok(()),
    }
}
