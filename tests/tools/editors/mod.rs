//! What editors, CI servers and other programs are given.

mod answers;
mod problems;
mod watching;
