//! Findings and failures as one line each, for editors, and as annotations for GitHub Actions.

use std::collections::BTreeSet;
use std::env;
use std::io::{self, Write};
use std::path::Path;

use clap::Args;
use qcvm_harness::check::{Finding, Locator, Severity, SourceLine};
use qcvm_harness::disk::path_from;
use qcvm_harness::testing::SuiteResult;
use qcvm_harness::{Error, Setup};

#[derive(Args, Clone, Copy, Default)]
pub struct ProblemFlags {
    /// Gives each finding or failure as `file:line: severity: text`, for an editor
    #[arg(long, conflicts_with = "json")]
    pub one_line: bool,
}

struct Problem {
    place: SourceLine,
    severity: Severity,
    /// A rule, or a test's name.
    title: String,
    text: String,
}

fn is_on_github() -> bool {
    env::var_os("GITHUB_ACTIONS").is_some_and(|value| value == "true")
}

impl Problem {
    fn file_from(&self, folder: &Path) -> String {
        match self.place.file.exists() {
            true => path_from(folder, &self.place.file),
            false => self.place.file.to_string_lossy().into(),
        }
    }

    fn one_line(&self) -> String {
        let parts = self.text.lines().map(str::trim);
        let text = Vec::from_iter(parts.filter(|part| !part.is_empty())).join("; ");
        let (file, line) = (self.file_from(".".as_ref()), self.place.line);
        let whole = format!("{file}:{line}: {}: {text} [{}]", self.severity, self.title);
        whole.replace(char::is_control, " ")
    }

    /// A workflow command, escaped as GitHub's runner unescapes it.
    fn annotation(&self) -> String {
        let message = |text: &str| {
            let escaped = text.replace('%', "%25").replace('\n', "%0A");
            escaped.replace(char::is_control, " ")
        };
        let property = |text: &str| message(text).replace(':', "%3A").replace(',', "%2C");
        let command = match self.severity {
            Severity::Error => "error",
            Severity::Warning => "warning",
            Severity::Note => "notice",
        };
        let repository = env::var_os("GITHUB_WORKSPACE").unwrap_or(".".into());
        format!(
            "::{command} file={},line={},title={}::{}",
            property(&self.file_from(repository.as_ref())),
            self.place.line,
            property(&self.title),
            message(&self.text)
        )
    }
}

impl ProblemFlags {
    /// Annotations go to standard error, which GitHub reads too, so that JSON stays whole.
    fn tell(self, problems: impl Iterator<Item = Problem>) -> io::Result<()> {
        if !self.one_line && !is_on_github() {
            return Ok(());
        }
        for problem in problems {
            if is_on_github() {
                _ = writeln!(io::stderr(), "{}", problem.annotation());
            }
            if self.one_line {
                writeln!(io::stdout(), "{}", problem.one_line())?;
            }
        }
        Ok(())
    }

    /// A fault in QuakeC is given at its statement, with a note at the entity that it happened to.
    pub fn tell_findings(self, setup: &Setup, findings: &[Finding]) -> io::Result<()> {
        let mut locator = Locator::new(setup);
        self.tell(findings.iter().flat_map(|finding| {
            let code = locator.code(finding);
            let entity =
                (code.is_none() || finding.entity_line.is_some()).then(|| locator.entity(finding));
            let places = code.into_iter().chain(entity);
            (places.zip([finding.severity, Severity::Note])).map(|(place, severity)| Problem {
                place,
                severity,
                title: finding.rule.to_string(),
                text: finding.sentence(),
            })
        }))
    }

    pub fn tell_failed_tests(self, setup: &Setup, result: &SuiteResult) -> io::Result<()> {
        let locator = Locator::new(setup);
        self.tell(result.failures().map(|(case, failure)| Problem {
            place: match case.is_function {
                true => locator.in_program(&case.file, failure.line),
                false => SourceLine {
                    file: case.file.clone().into(),
                    line: failure.line,
                },
            },
            severity: Severity::Error,
            title: case.name.clone(),
            text: format!("in tick {}: {}", failure.tick, failure.message),
        }))
    }

    /// Tells of an error that stopped a command, if it lies in lines of files.
    pub fn tell_error(self, error: &Error) -> io::Result<()> {
        match error {
            Error::Line {
                file,
                line,
                problem,
            } => self.tell(problem.lines().take(1).map(|first| Problem {
                place: SourceLine {
                    file: file.into(),
                    line: *line,
                },
                severity: Severity::Error,
                title: "syntax".into(),
                text: first.into(),
            })),
            Error::Compilation { report, folder } => {
                // The compiler reports a mistake in each of its passes.
                let mut seen = BTreeSet::new();
                let lines = report.lines().filter(|line| seen.insert(*line));
                self.tell(lines.filter_map(|line| from_compiler(line, folder)))
            }
            _ => Ok(()),
        }
    }
}

/// Reads a line such as `items.qc:53: error: Unknown value "x".`
fn from_compiler(line: &str, folder: &Path) -> Option<Problem> {
    let (place, rest) = line.trim().split_once(": ")?;
    let (file, number) = place.rsplit_once(':')?;
    let (kind, text) = rest.split_once(": ")?;
    Some(Problem {
        place: SourceLine {
            file: folder.join(file),
            line: number.parse().ok()?,
        },
        severity: match kind.split(' ').next()? {
            "error" => Severity::Error,
            "warning" => Severity::Warning,
            _ => return None,
        },
        title: "compiler".into(),
        text: text.into(),
    })
}
