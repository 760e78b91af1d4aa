//! Config files: console text from a file, and which of its commands only a client has.

use crate::error::Result;
use crate::text;
use crate::world::World;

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

impl World {
    /// Runs the contents of a config file now, ahead of any queued text. What follows a `wait`
    /// runs in the next tick.
    pub fn run_config(&mut self, contents: &[u8]) -> Result {
        self.insert_console_text(&text::from_editor(contents))?;
        self.run_console()
    }

    #[doc(alias = "Cmd_Exec_f")]
    pub(crate) fn queue_config_file(&mut self, name: &[u8]) -> Result {
        match self.game.files().find(name)? {
            Some(found) => self.insert_console_text(&text::from_editor(&found.bytes))?,
            None => self.warn(|_| {
                crate::Warning::Other(format!(
                    "cannot exec `{}`: there is no such file",
                    text::name(name)
                ))
            }),
        }
        Ok(())
    }
}
