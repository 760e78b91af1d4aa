//! The page of a search for routes: each play, the ground covered, and what was not reached.

use qcvm_world::{Event, EventKinds};

use super::{Pin, Recording, Report, Severity};
use crate::route::{Answer, End, Remark};
use crate::run::{Runner, Setup};

impl Report {
    /// A page with a scene for each answer. Those with no route come first.
    pub fn of_routes(answers: &[(&Setup, Answer)]) -> Self {
        let mut report = Self::new("Routes, in god mode");
        let mut answers = Vec::from_iter(answers);
        answers.sort_by_key(|(_, answer)| answer.is_finished());
        for (setup, answer) in answers {
            let verdict = match answer.end {
                End::NotFound => "route not found",
                End::BrokenExit { .. } => "the next level does not load",
                End::NextLevel { .. } | End::Finale => "finished",
            };
            report.add(&format!("{}: {verdict}", answer.map), replay(setup, answer));
        }
        report
    }
}

/// It stops before the next level, and is given no warnings, which would bury the route's own pins.
fn replay(setup: &Setup, answer: &Answer) -> Recording {
    let (mut world, mut input) = (setup.world(), answer.script.input());
    world.keep_events(EventKinds::STORY);
    let mut recording = Recording::of(&world);
    let pin = |remark: &Remark, severity, before: &str| {
        Pin::new(remark.place, severity, format!("{before}{}", remark.text))
    };
    let mut story = answer.story.iter().peekable();
    let runner = Runner::new(setup.map(), answer.ticks).input(&mut input);
    _ = runner.run_until(&mut world, |world, played| {
        recording.record_without_warnings(world, played.events);
        while let Some(remark) = story.next_if(|it| it.tick <= Some(world.current_tick())) {
            recording.pin(pin(remark, Severity::Note, ""));
        }
        (played.events.iter()).any(|event| matches!(event, Event::LevelEnd { .. }))
    });
    recording.catch_up(&world);
    recording.cover(&answer.ground);
    if let End::BrokenExit { error } = &answer.end {
        recording.pin(Pin::new(None, Severity::Error, error));
    }
    if let Some(obstacle) = &answer.obstacle {
        recording.pin(pin(obstacle, Severity::Error, "likely obstacle: "));
    }
    let surveys = [&answer.secrets, &answer.monsters].into_iter().flatten();
    for remark in answer
        .unreached
        .iter()
        .chain(surveys.flat_map(|it| &it.unreached))
    {
        recording.pin(pin(remark, Severity::Warning, "never reached: "));
    }
    recording
}
