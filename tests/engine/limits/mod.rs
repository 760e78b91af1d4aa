//! The limits that bound time and memory: each is reached, and named.

mod sizes;
mod statements;
mod work;
