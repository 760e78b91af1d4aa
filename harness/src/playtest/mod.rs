//! A seeded bot that plays until it finds failures, and shrinks them.
