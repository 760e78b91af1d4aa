//! What a program holds, and where its statements are spent.

mod inventory;
mod profile;

pub use inventory::{BuiltinUse, Inventory};
pub use profile::{FunctionCost, Profile};
