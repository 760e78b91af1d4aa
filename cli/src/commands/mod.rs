//! One module for each command, with its arguments and what it does, grouped by purpose.

pub mod call;
pub mod check;
pub mod completions;
pub mod debugging;
pub mod formats;
pub mod playtest;
pub mod run;
pub mod testing;
