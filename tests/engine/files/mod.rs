//! Finding files, and reading sound and damaged ones.

mod damage;
mod demos;
mod models;
mod saves;
mod search;
