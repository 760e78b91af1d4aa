//! What could come next in a line that is being typed.

use super::session::Session;
use crate::excerpt;
use crate::language::manual::{self, MANUAL};
use crate::language::reader::is_in_name;
use crate::run::COMMANDS;

fn owned<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(str::to_owned).collect()
}

impl Session {
    /// Given a line up to the cursor: the byte at which its last word starts, and in order, what
    /// that word could become.
    pub fn complete(&self, line: &str) -> (usize, Vec<String>) {
        let start_of = |within: &dyn Fn(char) -> bool| line.trim_end_matches(within).len();
        let (word, name) = (
            start_of(&|letter| !letter.is_whitespace()),
            start_of(&is_in_name),
        );
        let earlier: Vec<&str> = line[..word].split_whitespace().collect();
        let command = earlier.first().and_then(|first| manual::find(first));
        let functions = || self.symbols.functions().map(|(_, info)| info);
        let (start, mut candidates) = match (command.map(|page| page.name()), earlier.len()) {
            _ if line.matches('"').count() % 2 == 1 => {
                (start_of(&|letter| letter != '"'), self.classnames())
            }
            (Some("break" | "list"), 1) => (
                word,
                owned(functions().flat_map(|info| [&*info.name, &*info.file])),
            ),
            (Some("disasm"), 1) => (word, owned(functions().map(|info| &*info.name))),
            (Some("help"), 1) => (word, owned(manual::topics())),
            (Some("map"), 1) => (word, self.world.game().files().map_names()),
            (Some("set"), 1) => (word, owned(self.world.cvars().names())),
            (Some("player"), _) => (word, owned(COMMANDS.map(|(name, _)| name))),
            (Some("wait"), 1) => (word, owned(["until"])),
            (Some("entities"), 1) => (word, owned(["where"])),
            _ if line[..name].ends_with('.') => (name, owned(self.scope().field_names())),
            (_, 0)
                if MANUAL
                    .iter()
                    .any(|page| page.name().starts_with(&line[word..])) =>
            {
                (word, owned(MANUAL.iter().map(|page| page.name())))
            }
            _ => (name, owned(self.scope().names())),
        };
        candidates.retain(|candidate| {
            candidate.starts_with(&line[start..])
                && !candidate.is_empty()
                && !candidate.contains(char::is_control)
        });
        candidates.sort_unstable();
        candidates.dedup();
        (start, candidates)
    }

    fn classnames(&self) -> Vec<String> {
        // Completing must not spawn the level, since cvars may still be set for it.
        let mut copy = self.is_waiting_to_spawn().then(|| self.clone());
        if let Some(copy) = &mut copy {
            copy.stop_points = Default::default();
            _ = copy.spawn_level(&mut ());
        }
        let world = &copy.as_ref().unwrap_or(self).world;
        world
            .entities()
            .map(|entity| excerpt::name(world.classname(entity)))
            .collect()
    }
}
