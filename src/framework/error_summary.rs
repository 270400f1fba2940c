//! What a wrapper that checks memory says of a process. valgrind and compute-sanitizer exit 0 after
//! errors unless they are told otherwise, and some tests are not judged by their exit status at all.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::Lines;
use super::{Event, Parser};
use crate::model::counted;
use crate::process::Exit;

/// For `VALGRIND_OPTS`, which its arguments can overrule. The second overcomes `-q`.
pub const VALGRIND_OPTIONS: &str = "--error-exitcode=86 --show-error-list=yes";
/// All that tells of errors under `--log-file`.
const VALGRIND_ERRORS: Exit = Exit::Code(86);

/// valgrind begins its lines with `==PID==`, and compute-sanitizer with nine `=`.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let of_errors = r"==(?<pid>\d+)?== ERROR SUMMARY: (?<errors>[\d,]+) error";
    let of_races = r"===== RACECHECK SUMMARY: .*\((?<races>\d+) error";
    Regex::new(&format!("{of_errors}|{of_races}")).expect("a valid pattern")
});

/// Of the first error's stack.
const MOST_FRAMES: usize = 4;

pub struct ErrorSummary {
    inner: Box<dyn Parser>,
    has_valgrind: bool,
    lines: Lines,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    summary: Option<String>,
    /// Its heading and its frames. Until one is found, the last line, which may be that heading.
    first_error: Vec<String>,
    is_first_error_whole: bool,
}

impl ErrorSummary {
    pub fn new(inner: Box<dyn Parser>, has_valgrind: bool) -> Self {
        Self { inner, has_valgrind, lines: Lines::default(), findings: Findings::default() }
    }
}

impl Findings {
    fn line(&mut self, line: &str) {
        if !line.starts_with("==") && !line.contains("SUMMARY") {
            return;
        }
        if self.summary.is_none() {
            self.summary = error_in(line);
        }
        if self.is_first_error_whole {
            return;
        }
        let text = line.split_once("== ").map_or("", |(_, text)| text.trim());
        if text.starts_with("at ") || text.starts_with("by ") {
            self.first_error.push(format!("  {text}"));
            self.is_first_error_whole = self.first_error.len() > MOST_FRAMES;
        } else if self.first_error.len() > 1 {
            self.is_first_error_whole = true;
        } else {
            self.first_error = vec![text.to_owned()];
        }
    }

    fn message(self) -> Option<String> {
        let summary = self.summary?;
        if self.first_error.len() <= 1 {
            return Some(summary);
        }
        Some(format!("{summary}: {}", self.first_error.join("\n")))
    }
}

fn error_in(line: &str) -> Option<String> {
    let summary = SUMMARY.captures(line)?;
    let count = summary.name("errors").or(summary.name("races"))?;
    let count: usize = count.as_str().replace(',', "").parse().ok().filter(|&count| count > 0)?;
    let checker = if summary.name("pid").is_some() { "valgrind" } else { "compute-sanitizer" };
    Some(format!("{checker} reported {}", counted(count, "error")))
}

impl Parser for ErrorSummary {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.inner.output(chunk, events);
        self.lines.feed(chunk, |line| self.findings.line(line));
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.inner.report(chunk, events);
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.inner.finish(exit, events);
        self.lines.finish(|line| self.findings.line(line));
        if self.has_valgrind && exit == Some(&VALGRIND_ERRORS) {
            self.findings.summary.get_or_insert("valgrind reported errors".to_owned());
        }
        events.extend(std::mem::take(&mut self.findings).message().map(Event::ProcessError));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_summary_of_some_errors_counts() {
        for (line, expected) in [
            ("==7== ERROR SUMMARY: 1,200 errors from 1 contexts", "valgrind reported 1200 errors"),
            ("==7== ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 4 from 1)", ""),
            ("========= ERROR SUMMARY: 1 error", "compute-sanitizer reported 1 error"),
            ("========= ERROR SUMMARY: 0 errors", ""),
            (
                "========= RACECHECK SUMMARY: 3 hazards displayed (2 errors, 1 warning)",
                "compute-sanitizer reported 2 errors",
            ),
            ("========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)", ""),
            ("ERROR SUMMARY: 3 errors were expected", ""),
        ] {
            assert_eq!(error_in(line).unwrap_or_default(), expected, "{line}");
        }
    }
}
