//! Live players with no network and no clock.

use std::ops::ControlFlow;
use std::sync::Mutex;

use qcvm_harness::live::{Live, Turn};
use qcvm_harness::{Audience, Reason};
use qcvm_world::{Command, World};

/// The commands for the next new tick.
#[derive(Debug, Default)]
pub struct Players(Mutex<Vec<(usize, Command)>>);

impl Players {
    pub fn give(&self, commands: Vec<(usize, Command)>) {
        *self.0.lock().unwrap() = commands;
    }
}

impl Live for Players {
    fn begin_turn(
        &self,
        _: &mut World,
        turn: Turn,
        _: &dyn Fn() -> bool,
        _: &mut dyn Audience,
    ) -> ControlFlow<qcvm_harness::Result<Reason>, Vec<(usize, Command)>> {
        ControlFlow::Continue(match turn {
            Turn::New => std::mem::take(&mut self.0.lock().unwrap()),
            _ => Vec::new(),
        })
    }

    fn end_turn(&self, _: &mut World, _: Turn, _: bool) {}
}
