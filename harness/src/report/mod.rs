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
mod packing;
mod pin;
mod recording;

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
    include_str!("page/drawing.js"),
    include_str!("page/panels.js"),
    include_str!("page/controls.js"),
    "</script>\n",
);

/// A page of one or more scenes, among which the reader chooses.
#[derive(Debug)]
pub struct Report {
    title: String,
    scenes: Vec<Value>,
    /// Each level's floor plan once, however many scenes it is in.
    plans: Vec<String>,
}

impl Report {
    /// A page with no scenes yet.
    pub fn new(title: &str) -> Self {
        Self {
            title: title.to_owned(),
            scenes: Vec::new(),
            plans: Vec::new(),
        }
    }

    /// Adds a scene of one run. It opens at the first error, or else at the start.
    pub fn add(&mut self, title: &str, recording: Recording) {
        let run = recording.into_json(&mut self.plans);
        self.scenes.push(json!({ "title": title, "runs": [run] }));
    }

    /// Adds a scene of two runs, A and B, one over the other. It opens at the given tick.
    pub fn add_pair(&mut self, title: &str, recordings: [Recording; 2], tick: u64) {
        let runs = recordings.map(|recording| recording.into_json(&mut self.plans));
        self.scenes
            .push(json!({ "title": title, "runs": runs, "start": tick }));
    }

    /// The whole page.
    pub fn html(&self) -> String {
        let data = json!({ "title": self.title, "scenes": self.scenes, "plans": self.plans });
        // With no `<`, no text can end the element that holds it, or open a comment there.
        [HEAD, &data.to_string().replace('<', "\\u003c"), TAIL].concat()
    }
}
