//! Config files: console text from a file, and which of its commands only a client has.

use crate::error::Result;
use crate::text;
use crate::work::steps;
use crate::world::{RunState, World};

const CLIENT_PREFIXES: [&str; 20] = [
    "+", "-", "_", "bgm", "cfg_", "chase_", "cl_", "con_", "gl_", "gyro_", "in_", "joy", "m_",
    "menu_", "r_", "scr_", "snd", "ui_", "v_", "vid_",
];
const CLIENT_NAMES: &str = "alwaysrun ambient_fade ambient_level bf bind cd centerview clear color \
    contrast crosshair fog fov fov_adapt freelook gamma impulse loadas8bit lookspring lookstrafe \
    music name nosound play playdemo playvol sensitivity showpause showram showturtle sizedown \
    sizeup sky startdemos stuffcmds toggleconsole togglemenu unbind unbindall viewsize volume \
    zoom_fov zoom_speed";

/// Whether a command or cvar is about keys, sound or the screen.
pub(crate) fn is_for_clients(name: &[u8]) -> bool {
    (CLIENT_PREFIXES.iter()).any(|prefix| name.starts_with(prefix.as_bytes()))
        || CLIENT_NAMES
            .split(' ')
            .any(|known| known.as_bytes() == name)
}

/// How far the console has got through a user's config, which lies at the front of its queue.
#[derive(Clone, Debug, Default)]
pub(crate) struct Cursor {
    /// Bytes that aliases and `exec` have put ahead of the config's own.
    nested: usize,
    own: usize,
    lines_ended: usize,
    /// That of the command that is running, unless the command is not the config's.
    line: Option<usize>,
}

impl Cursor {
    pub(crate) fn insert(&mut self, bytes: usize) {
        self.nested += bytes;
    }

    /// Moves past a command and the byte that ends it.
    pub(crate) fn pass(&mut self, command: &[u8]) {
        if self.nested > 0 {
            self.nested = self.nested.saturating_sub(command.len());
            return;
        }
        self.line = (self.own > 0).then_some(self.lines_ended + 1);
        self.own = self.own.saturating_sub(command.len());
        self.lines_ended += usize::from(command.ends_with(b"\n"));
    }

    /// Whether the command that is running is the config's, or one that the config led to.
    pub(crate) fn is_in_config(&self) -> bool {
        self.line.is_some()
    }

    /// Whether some of the config has yet to run.
    pub(crate) fn has_config_left(&self) -> bool {
        self.own > 0
    }

    /// The end of a message about the command that is running.
    pub(crate) fn place(&self) -> String {
        (self.line).map_or_else(String::new, |line| format!(" on line {line} of the config"))
    }
}

impl RunState {
    /// The cvar that the running command means by a name.
    pub(crate) fn cvar_meant(&self, name: &[u8]) -> Vec<u8> {
        match self.console.cursor.line {
            Some(_) if self.cvars.value(name).is_none() => Some(name.to_ascii_lowercase())
                .filter(|lower| self.cvars.value(lower).is_some())
                .unwrap_or_else(|| name.to_vec()),
            _ => name.to_vec(),
        }
    }
}

impl World {
    /// Runs the contents of a config file now, ahead of any queued text. What follows a `wait`
    /// runs in the next tick. Unlike a game, the file may name cvars in any letter case.
    pub fn run_config(&mut self, contents: &[u8]) -> Result {
        let contents = text::with_line_feeds(text::from_editor(contents));
        self.run.console.insert_text(&contents)?;
        self.run.console.cursor = Cursor {
            own: contents.len() + 1,
            ..Cursor::default()
        };
        self.metered(Self::run_console)
    }

    #[doc(alias = "Cmd_Exec_f")]
    pub(crate) fn queue_config_file(&mut self, name: &[u8]) -> Result {
        self.spend(steps::FILE)?;
        match self.game.files().find(name)? {
            Some(found) => self
                .run
                .console
                .insert_text(&text::from_editor(&found.bytes))?,
            None => self.warn(|world| {
                crate::Warning::Other(format!(
                    "cannot exec `{}`{}: there is no such file",
                    text::name(name),
                    world.run.console.cursor.place()
                ))
            }),
        }
        Ok(())
    }
}
