//! Turns a game's events into lines that a person can follow.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use qcvm_harness::builtins::Localisation;
use qcvm_harness::vm::Entity;
use qcvm_harness::world::{Event, World, text};

use crate::failure::complain;

/// A broken game can warn on every tick, and the count in the summary says enough about the rest.
const MAX_WARNINGS: usize = 30;
const LONGEST_LINE: usize = 4096;

#[derive(Default)]
pub struct Narrator {
    /// Games print a line in pieces. By who is told: the world stands for everyone.
    unfinished: BTreeMap<Entity, String>,
    /// What each player last had on screen, and when. Games repeat it to keep it there.
    on_screen: BTreeMap<Entity, (String, f64)>,
    warned: BTreeSet<String>,
    /// Read when the game first prints.
    localisation: Option<Localisation>,
}

impl Narrator {
    /// Whether [`Self::tell`] might write anything for this event.
    pub fn cares_about(event: &Event) -> bool {
        use Event::*;
        matches!(
            event,
            Level(_)
                | Broadcast(_)
                | Console(_)
                | DebugPrint(_)
                | Warning(_)
                | Print { .. }
                | CenterPrint { .. }
        )
    }

    /// Writes the game's text to `output`, and warnings to standard error.
    pub fn tell(&mut self, world: &World, event: &Event, output: &mut dyn Write) -> io::Result<()> {
        let developer = || {
            world
                .cvars()
                .value(b"developer")
                .is_some_and(|level| level != 0.0)
        };
        match event {
            Event::Level(map) => {
                self.finish(world, output)?;
                write_line(
                    world,
                    Entity::WORLD,
                    &format!("--- {} ---", text::name(map.as_bytes())),
                    output,
                )
            }
            Event::Broadcast(text) | Event::Console(text) => {
                self.add(world, Entity::WORLD, text, output)
            }
            Event::DebugPrint(text) if developer() => self.add(world, Entity::WORLD, text, output),
            Event::Print { entity, text } => self.add(world, *entity, text, output),
            Event::CenterPrint { entity, text } => {
                self.show_on_screen(world, *entity, text, output)
            }
            Event::Warning(warning) => {
                self.warn(warning.to_string());
                Ok(())
            }
            _ => Ok(()),
        }
    }

    /// Writes any lines that the game has left unfinished.
    pub fn finish(&mut self, world: &World, output: &mut dyn Write) -> io::Result<()> {
        let mut lines = std::mem::take(&mut self.unfinished).into_iter();
        lines.try_for_each(|(listener, line)| write_line(world, listener, &line, output))
    }

    /// Gives each warning once.
    pub fn warn(&mut self, message: String) {
        if self.warned.len() > MAX_WARNINGS || self.warned.contains(&message) {
            return;
        }
        match self.warned.len() {
            MAX_WARNINGS => complain("note", "there are more warnings, which are only counted"),
            _ => complain("warning", &message),
        }
        self.warned.insert(message);
    }

    fn translate(&mut self, world: &World, printed: &[u8]) -> String {
        let load = || {
            Localisation::load(world.game().files()).unwrap_or_else(|error| {
                complain("warning", format!("text keys stay untranslated: {error}"));
                Localisation::default()
            })
        };
        self.localisation
            .get_or_insert_with(load)
            .translate(printed, Some(world))
    }

    fn add(
        &mut self,
        world: &World,
        listener: Entity,
        piece: &[u8],
        output: &mut dyn Write,
    ) -> io::Result<()> {
        // With one player there is only one console, whichever builtin prints on it.
        let listener = if world.settings().slot_count() > 1 {
            listener
        } else {
            Entity::WORLD
        };
        let piece = self.translate(world, piece);
        let line = self.unfinished.entry(listener).or_default();
        for letter in piece.chars() {
            if letter != '\n' {
                line.push(letter);
            }
            if letter == '\n' || line.len() >= LONGEST_LINE {
                write_line(world, listener, &std::mem::take(line), output)?;
            }
        }
        Ok(())
    }

    fn show_on_screen(
        &mut self,
        world: &World,
        player: Entity,
        bytes: &[u8],
        output: &mut dyn Write,
    ) -> io::Result<()> {
        /// How long a client shows such a message.
        const SECONDS_ON_SCREEN: f64 = 2.0;
        let line = self
            .translate(world, bytes)
            .split_whitespace()
            .collect::<Vec<_>>()
            .join(" ");
        let before = self.on_screen.insert(player, (line.clone(), world.time()));
        if before.is_some_and(|(old, time)| {
            old == line && (0.0..=SECONDS_ON_SCREEN).contains(&(world.time() - time))
        }) {
            return Ok(());
        }
        write_line(world, player, &line, output)
    }
}

fn write_line(
    world: &World,
    listener: Entity,
    line: &str,
    output: &mut dyn Write,
) -> io::Result<()> {
    let tick = world.current_tick();
    match listener {
        _ if line.trim().is_empty() => Ok(()),
        Entity(player @ 1..) if world.settings().slot_count() > 1 => {
            writeln!(output, "tick {tick:<6} (player {player}) {line}")
        }
        _ if !world.has_level() => writeln!(output, "{line}"),
        _ => writeln!(output, "tick {tick:<6} {line}"),
    }
}
