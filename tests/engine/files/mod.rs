//! Finding files, and reading sound and damaged ones.

mod damage;
mod models;
mod search;
