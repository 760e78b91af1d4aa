//! Regression tests for mods: scenarios, golden traces, differences and coverage.
