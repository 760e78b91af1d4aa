//! A run as one self-contained web page. `docs/reports.md` describes the page.
//!
//! ```
//! use qcvm_harness::Description;
//! use qcvm_harness::report::{Pin, Recording, Report, Severity};
//!
//! let setup = Description::default().load()?;
//! let mut world = setup.world();
//! world.start(setup.map())?;
//! let mut recording = Recording::of(&world);
//! recording.pin(Pin::new(Some([0.0, 0.0, 24.0]), Severity::Warning, "look here"));
//! let mut report = Report::new("My levels");
//! report.add(setup.map(), recording);
//! assert!(report.html().contains("look here"));
//! # Ok::<(), qcvm_harness::Error>(())
//! ```

mod comparison;
mod failures;
mod findings;
mod floor_plan;
mod occupants;
mod packing;
mod pin;
mod recording;
mod routes;

use std::collections::BTreeMap;

use serde::Serialize;
use serde_json::{Value, json};

pub use crate::check::Severity;
pub use pin::Pin;
pub use recording::Recording;

const HEAD: &str = concat!(
    include_str!("page/head.html"),
    "<style>\n",
    include_str!("page/style.css"),
    "</style>\n",
    include_str!("page/body.html"),
    "<script type=\"application/json\" id=\"data\">",
);
const TAIL: &str = concat!(
    "</script>\n<script>\n\"use strict\";\n",
    include_str!("page/history.js"),
    include_str!("page/scene.js"),
    include_str!("page/drawing.js"),
    include_str!("page/log.js"),
    include_str!("page/panels.js"),
    include_str!("page/navigation.js"),
    include_str!("page/controls.js"),
    "</script>\n",
);

/// A page of one or more scenes, among which the reader chooses.
#[derive(Debug, Default, Serialize)]
pub struct Report {
    title: String,
    scenes: Vec<Scene>,
    /// How many further scenes there would be.
    left_out: usize,
    /// Each level's floor plan once, however many scenes it is in.
    plans: Vec<String>,
}

/// One run, or A and B.
#[derive(Debug, Serialize)]
struct Scene {
    title: String,
    runs: Vec<Value>,
    pins: Vec<Pin>,
    /// The tick to open at, in place of the first error's.
    start: Option<u64>,
}

impl Report {
    /// A page with no scenes yet.
    pub fn new(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            ..Self::default()
        }
    }

    /// Adds a scene of one run. It opens at the first error, or else at the start.
    pub fn add(&mut self, title: &str, recording: Recording) {
        let (run, pins) = recording.finish(&mut self.plans);
        self.scenes.push(Scene {
            title: title.to_owned(),
            runs: vec![run],
            pins,
            start: None,
        });
    }

    /// Adds a scene of two runs, A and B, one over the other. It opens at the given tick.
    /// The given pins come before the recordings' own. A pin that both have is given once.
    fn add_pair(&mut self, title: &str, recordings: [Recording; 2], tick: u64, mut pins: Vec<Pin>) {
        let [(first, first_pins), (second, second_pins)] =
            recordings.map(|recording| recording.finish(&mut self.plans));
        let key = |pin: &Pin| (pin.tick, pin.text.clone());
        let places = BTreeMap::from_iter(first_pins.iter().map(key).zip(pins.len()..));
        pins.extend(first_pins);
        for pin in second_pins {
            match places.get(&key(&pin)) {
                Some(&place) => pins[place].is_shared = true,
                None => pins.push(Pin { run: 1, ..pin }),
            }
        }
        self.scenes.push(Scene {
            title: title.to_owned(),
            runs: vec![first, second],
            pins,
            start: Some(tick),
        });
    }

    /// Has the menu of scenes end by saying that there are this many more.
    pub fn leave_out(&mut self, count: usize) {
        self.left_out += count;
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let data = json!(self);
        // With no `<`, no text can end the element that holds it, or open a comment there.
        [HEAD, &data.to_string().replace('<', "\\u003c"), TAIL].concat()
    }
}
