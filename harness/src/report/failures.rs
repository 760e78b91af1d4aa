//! The scene of a failed test.

use qcvm_vm::Entity;

use super::{Pin, Recording, Report, Severity};
use crate::debugger::Session;
use crate::error::Result;
use crate::testing::{Case, TestFailure};

impl Report {
    /// Adds a failed test, given a session that stands where it failed.
    pub fn add_failure(&mut self, failed: &Session, case: &Case, failure: &TestFailure) -> Result {
        let mut recording = Recording::of(failed.first_world());
        failed.replay(&mut recording)?;
        let world = failed.world();
        recording.catch_up(world);
        let scene = failed.failure().and_then(qcvm_world::Error::scene);
        let player = world.players().next().unwrap_or(Entity::WORLD);
        let (file, line, command) = (&case.file, failure.line, &failure.command);
        recording.pin(Pin::on(
            world,
            (scene.map(|scene| scene.own).or(failure.entity)).unwrap_or(player),
            Severity::Error,
            format!("{file}:{line}: {command}\n{}", failure.message),
        ));
        self.add(&case.full_name(), recording);
        Ok(())
    }
}
