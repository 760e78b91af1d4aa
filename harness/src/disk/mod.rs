//! The user's files: reading them within limits, and writing them without losing any.

mod draft;
mod output;
mod outputs;
mod paths;
mod reading;
mod shell;

pub(crate) use draft::Draft;
pub use draft::is_own_output;
pub use output::OutputFile;
pub(crate) use output::is_windows_device;
pub use outputs::{OutputPath, Outputs};
pub use paths::{
    SOURCE_EXTENSIONS, folder_of, has_extension, is_inside, is_source_list, path_from, shown,
};
pub(crate) use paths::{check_named_file, is_hidden};
pub use reading::read_within;
pub(crate) use reading::{MAX_MEBIBYTES, refuse_stream, unpack, unreadable};
pub use shell::{command_line, shell_word};
