//! Why an engine would not find a file that is there.

use std::fmt;

/// What keeps an engine from a file or an archive. It is shown as the cause and its remedy.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Obstacle {
    /// The engine opens no PK3.
    Pk3,
    /// The PAK of this number is missing, which ends the series.
    AfterGap(usize),
    /// The engine opens only PAKs that are numbered.
    Unnumbered,
    /// The file has this name, which differs in its letter case or its slashes.
    Spelling(String),
    /// The text is UTF-16.
    Utf16,
}

impl fmt::Display for Obstacle {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Pk3 => formatter.write_str(
                "this engine opens no PK3; unpack it, or use --engine extended if the game is for FTE",
            ),
            Self::AfterGap(missing) => write!(
                formatter,
                "there is no pak{missing}.pak, and this engine stops at the first missing number; \
                 number the PAKs from 0"
            ),
            Self::Unnumbered => formatter.write_str(
                "this engine opens only pak0.pak, pak1.pak and so on; give it the next number",
            ),
            Self::Spelling(spelled) => write!(
                formatter,
                "it is spelled `{spelled}`, and only loose files on Windows match in another letter \
                 case or with other slashes; spell both alike"
            ),
            Self::Utf16 => formatter.write_str(
                "it is UTF-16 text, which an engine reads only up to its first zero byte; save it \
                 as UTF-8",
            ),
        }
    }
}

/// A file or an archive that the engine cannot use.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Unfindable {
    /// Where it is.
    pub location: String,
    /// Why it is of no use.
    pub obstacle: Obstacle,
}

impl fmt::Display for Unfindable {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(formatter, "{}: {}", self.location, self.obstacle)
    }
}
