//! Collision, physics, players and levels, on the map of `support::map::level`.

mod console;
mod levels;
mod physics;
mod players;
mod pushers;
mod traces;
