//! The limits of `docs/limits.md` that bound time and memory: each is reached, and named.

mod sizes;
mod statements;
mod work;
