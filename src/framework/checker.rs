//! What a wrapper that checks memory says of a process. valgrind and compute-sanitizer exit 0 after
//! errors unless they are told otherwise, and some tests are not judged by their exit status at all.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::Lines;
use super::{Event, Parser};
use crate::model::counted;
use crate::process::Exit;

/// valgrind begins its lines with `==PID==`, and compute-sanitizer with nine `=`.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let of_errors = r"==(?<pid>\d+)?== ERROR SUMMARY: (?<errors>[\d,]+) error";
    let of_races = r"===== RACECHECK SUMMARY: .*\((?<races>\d+) error";
    Regex::new(&format!("{of_errors}|{of_races}")).expect("a valid pattern")
});

pub struct Checked {
    inner: Box<dyn Parser>,
    lines: Lines,
    objection: Option<String>,
}

impl Checked {
    pub fn new(inner: Box<dyn Parser>) -> Self {
        Self { inner, lines: Lines::default(), objection: None }
    }
}

fn objection_in(line: &str) -> Option<String> {
    let summary = SUMMARY.captures(line)?;
    let count = summary.name("errors").or(summary.name("races"))?;
    let count: usize = count.as_str().replace(',', "").parse().ok().filter(|&count| count > 0)?;
    let checker = if summary.name("pid").is_some() { "valgrind" } else { "compute-sanitizer" };
    Some(format!("{checker} reported {}", counted(count, "error")))
}

impl Parser for Checked {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.inner.output(chunk, events);
        self.lines.feed(chunk, |line| {
            if self.objection.is_none() {
                self.objection = objection_in(line);
            }
        });
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        self.inner.report(chunk, events);
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        self.inner.finish(exit, events);
        events.extend(self.objection.take().map(Event::Objection));
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_summary_of_some_errors_objects() {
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
            assert_eq!(objection_in(line).unwrap_or_default(), expected, "{line}");
        }
    }
}
