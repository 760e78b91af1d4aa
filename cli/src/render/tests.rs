//! Test results for people, for scripts and for CI servers.

use std::io::{self, Write};
use std::time::Duration;

use clap::builder::styling::AnsiColor;
use qcvm_harness::Error;
use qcvm_harness::symbols::ChangedLine;
use qcvm_harness::testing::{Case, SuiteResult, TestFailure, Verdict};
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestSuite};
use serde_json::{Value, json};

use super::{counted, is_coloured};
use crate::failure::Outcome;
use qcvm_harness::disk::shown;

pub struct Results<'a> {
    pub result: &'a SuiteResult,
    pub left_out: usize,
    /// Whether the failures have been told already, so that the text needs only its summary.
    pub is_brief: bool,
    pub elapsed: Duration,
    pub repl_command: &'a dyn Fn(&Case, &TestFailure) -> String,
}

pub fn print_list(cases: &[Case], as_json: bool) -> io::Result<()> {
    let mut output = io::stdout().lock();
    if as_json {
        let tests: Vec<_> = cases.iter().map(|case| json!(case).to_string()).collect();
        return writeln!(output, r#"{{"tests":[{}]}}"#, tests.join(","));
    }
    (cases.iter()).try_for_each(|case| writeln!(output, "{}", case.full_name()))
}

/// Plain enough for any file system and for `playdemo`. The number keeps like names apart.
pub fn demo_name(number: usize, case: &Case) -> String {
    /// Engines keep a path in 64 bytes.
    const LONGEST_NAME: usize = 40;
    let words = (case.name).split(|letter: char| !letter.is_ascii_alphanumeric());
    let words: Vec<&str> = words.filter(|word| !word.is_empty()).collect();
    let mut name = format!("{number}-{}", words.join("-")).to_ascii_lowercase();
    name.truncate(LONGEST_NAME);
    name + ".dem"
}

fn status(passed: bool) -> String {
    let (word, colour) = if passed {
        ("ok", AnsiColor::Green)
    } else {
        ("FAILED", AnsiColor::Red)
    };
    let style = colour.on_default();
    match is_coloured() {
        true => format!("{style}{word}{style:#}"),
        false => word.to_owned(),
    }
}

fn blessed(verdict: &Verdict) -> impl Iterator<Item = String> {
    verdict.blessed.iter().map(|path| shown(path))
}

impl Results<'_> {
    fn explain(&self, case: &Case, failure: &TestFailure) -> String {
        let TestFailure {
            line,
            command,
            message,
            tick,
            events,
            ..
        } = failure;
        let mut text = format!(
            "{}:{line}: in tick {tick}: {command}\n{message}\n",
            case.file
        );
        if !events.is_empty() {
            text += &format!("last events:\n  {}\n", events.join("\n  "));
        }
        text + &format!(
            "to look around at that moment:\n  {}\n",
            (self.repl_command)(case, failure)
        )
    }

    /// As `cargo test` has it. `appendix` goes before the summary.
    pub fn text(&self, quiet: bool, appendix: &str) -> String {
        let (count, failed) = (self.result.verdicts.len(), self.result.failures().count());
        let mut text = match self.is_brief {
            true => String::new(),
            false => format!("running {}\n", counted(count, "test")),
        };
        let statuses = [false, true].map(status);
        for verdict in &self.result.verdicts {
            if !quiet && !self.is_brief {
                let status = &statuses[usize::from(verdict.failure.is_none())];
                text += &format!("test {} ... {status}\n", verdict.case.full_name());
            }
            text.extend(blessed(verdict).map(|path| format!("  wrote {path}\n")));
        }
        if failed > 0 && !self.is_brief {
            text += "\nfailures:\n";
            for (case, failure) in self.result.failures() {
                text += &format!(
                    "\n---- {} ----\n{}",
                    case.full_name(),
                    self.explain(case, failure)
                );
            }
            text += "\nfailures:\n";
            for ((case, _), passing) in self.result.failures().zip(self.result.engines_passing()) {
                let passing = Vec::from_iter(passing.iter().map(|engine| engine.name())).join(", ");
                text += &match passing.is_empty() {
                    true => format!("    {}\n", case.full_name()),
                    false => format!("    {}, though it passes in {passing}\n", case.full_name()),
                };
            }
        }
        text + &format!(
            "{appendix}\ntest result: {}. {} passed; {failed} failed; {} filtered out; finished in {:.2}s\n",
            status(failed == 0),
            count - failed,
            self.left_out,
            self.elapsed.as_secs_f64()
        )
    }

    pub fn json(&self, coverage: Option<Value>, changed: Option<Vec<ChangedLine>>) -> String {
        let test = |verdict: &Verdict| {
            let mut test = json!(verdict.case);
            test["passed"] = verdict.failure.is_none().into();
            test["blessed"] = blessed(verdict).collect();
            test["failure"] = json!(verdict.failure);
            if let Some(failure) = &verdict.failure {
                test["failure"]["repl"] = (self.repl_command)(&verdict.case, failure).into();
            }
            test
        };
        // A tree of all the tests would take ten times the memory of their text.
        let tests: Vec<_> = self
            .result
            .verdicts
            .iter()
            .map(|verdict| test(verdict).to_string())
            .collect();
        format!(
            r#"{{"passed":{},"failed":{},"filtered_out":{},"tests":[{}],"coverage":{},"changed_lines":{}}}"#,
            self.result.verdicts.len() - self.result.failures().count(),
            self.result.failures().count(),
            self.left_out,
            tests.join(","),
            coverage.unwrap_or_default(),
            json!(changed)
        )
    }

    pub fn junit(&self) -> Outcome<String> {
        let mut report = Report::new("qcvm");
        report.set_time(self.elapsed);
        for verdicts in self
            .result
            .verdicts
            .chunk_by(|first, second| first.case.file == second.case.file)
        {
            let mut suite = TestSuite::new(verdicts[0].case.file.as_str());
            suite.set_time(verdicts.iter().map(|verdict| verdict.duration).sum());
            for Verdict {
                case,
                failure,
                duration,
                ..
            } in verdicts
            {
                let status = failure
                    .as_ref()
                    .map_or_else(TestCaseStatus::success, |failure| {
                        let mut status = TestCaseStatus::non_success(NonSuccessKind::Failure);
                        status.set_message(failure.message.lines().next().unwrap_or_default());
                        status.set_description(self.explain(case, failure));
                        status
                    });
                let mut test = TestCase::new(case.name.as_str(), status);
                test.set_classname(case.file.as_str()).set_time(*duration);
                suite.add_test_case(test);
            }
            report.add_test_suite(suite);
        }
        let unwritable = |cause| Error::Usage(format!("cannot write JUnit XML: {cause}"));
        // quick-junit always gives the root a `skipped`, which Jenkins' schema allows only in a suite.
        Ok((report.to_string().map_err(unwritable)?).replacen(" skipped=\"0\"", "", 1))
    }
}
