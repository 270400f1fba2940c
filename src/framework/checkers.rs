//! The errors that sanitizers, valgrind, compute-sanitizer and Oclgrind print. Most of them exit 0
//! after an error unless they are told otherwise, and some tests are not judged by their exit
//! status at all.

use std::sync::LazyLock;

use regex::Regex;

use super::lines::Lines;
use super::parser::append;
use super::{Event, Parser};
use crate::model::counted;
use crate::process::Exit;

/// What a wrapper's checker is told to exit with, since under `--log-file` nothing else shows errors.
pub const CHECKER_STATUS: i32 = 86;

/// Every line that can begin a report matches this, in Rust's syntax as in Python's.
pub const MAY_BE_A_REPORT: &str = r"^==|== |Sanitizer|runtime error|^\tKernel: ";

static PREFILTER: LazyLock<Regex> = LazyLock::new(|| regex(MAY_BE_A_REPORT));

/// valgrind begins its lines with `==PID==`, and compute-sanitizer with nine `=`.
static SUMMARY: LazyLock<Regex> = LazyLock::new(|| {
    let of_errors = r"(?<pid>\d)?== ERROR SUMMARY: (?<errors>[\d,]+) error";
    let of_races = r"===== RACECHECK SUMMARY: .*\((?<races>\d+) error";
    regex(&format!("{of_errors}|{of_races}"))
});

/// Lines that are errors whatever follows, each with its checker.
static ERRORS: LazyLock<[(&str, Regex); 4]> = LazyLock::new(|| {
    // An interpreter's `script.lua:3: runtime error` has no column, and is not of a compiled source.
    let place = r":\d+:\d+|\.(c|cc|cpp|cxx|cu|h|hip|hpp):\d+|<unknown>|\+0x[0-9a-f]+\)";
    let of_sanitizer =
        r"(==ERROR|==WARNING|^WARNING|^SUMMARY): (?<name>[A-Z][A-Za-z]+Sanitizer): (?<what>.*)";
    [
        ("UndefinedBehaviorSanitizer", regex(&format!(r"({place}): runtime error: "))),
        ("a sanitizer", regex(of_sanitizer)),
        ("compute-sanitizer", regex(r"^========= Error: ")),
        ("Oclgrind", regex(r"^Oclgrind - OpenCL runtime error detected")),
    ]
});

/// How valgrind's errors begin. Under `-q` no summary counts them.
static VALGRIND_ERROR: LazyLock<Regex> = LazyLock::new(|| {
    regex(concat!(
        r"\d== (Invalid (read|write|free)|Conditional jump|Use of uninitialised|Syscall param",
        r"|Mismatched free|Source and destination overlap|Argument '.*fishy|Jump to the invalid",
        r"|Possible data race|Conflicting (load|store)|.* are (definitely|possibly) lost in)"
    ))
});

/// How compute-sanitizer tells of a kernel's bad access. Every call after it fails too, and buries it.
static BAD_ACCESS: LazyLock<Regex> =
    LazyLock::new(|| regex(r"===== (Invalid|Uninitialized) __\w+__ "));

/// What follows the line with which Oclgrind names a kernel.
const OCLGRIND_PLACES: [&str; 2] = ["\tEntity: ", "\tWork-group: "];

/// Of the first error.
const MOST_FRAMES: usize = 4;
/// How many lines after a sanitizer's heading still describe the error, before its stack.
const LINES_OF_DETAIL: usize = 2;

fn regex(pattern: &str) -> Regex {
    Regex::new(pattern).expect("a valid pattern")
}

/// Adds a `ProcessError` to another parser's events if a checker reported one.
pub struct Checkers {
    inner: Box<dyn Parser>,
    /// The checker that the suite's wrapper starts, if it has been given `CHECKER_STATUS`.
    wrapper: Option<&'static str>,
    lines: Lines,
    findings: Findings,
}

#[derive(Default)]
struct Findings {
    /// What is sure, from the first such error.
    error: Option<String>,
    /// From the first summary that counts errors.
    summary: Option<String>,
    has_valgrinds_summary: bool,
    /// Valgrind's or compute-sanitizer's, with its frames.
    first_error: Vec<String>,
    is_in_first_error: bool,
    first_is_a_kernels: bool,
    /// The two lines before this one, the latest last.
    previous: [String; 2],
    /// The reports without their stacks, for a pass expression to expect.
    headings: Option<String>,
    details_to_come: usize,
}

impl Checkers {
    pub fn new(inner: Box<dyn Parser>, wrapper: Option<&'static str>) -> Self {
        Self { inner, wrapper, lines: Lines::default(), findings: Findings::default() }
    }

    fn read_captured(&mut self, events: &[Event]) {
        for event in events {
            if let Event::Captured(text) = event {
                text.lines().for_each(|line| self.findings.line(line));
            }
        }
    }
}

impl Findings {
    fn line(&mut self, line: &str) {
        if self.details_to_come > 0 && !line.trim_start().starts_with('#') {
            self.details_to_come -= 1;
            append(&mut self.headings, line);
        }
        if self.previous[1].starts_with("\tKernel: ") {
            self.after_a_kernel(line);
        }
        if PREFILTER.is_match(line) {
            let line = anstream::adapter::strip_str(line).to_string();
            self.look_for_an_error(&line);
            self.look_for_a_summary(&line);
            self.follow_the_first_error(&line);
        }
        self.previous.swap(0, 1);
        line.clone_into(&mut self.previous[1]);
    }

    fn after_a_kernel(&mut self, line: &str) {
        let heading = &self.previous[0];
        let is_a_race = line == "\t" && heading.contains("data race");
        if is_a_race || OCLGRIND_PLACES.iter().any(|place| line.starts_with(place)) {
            append(&mut self.headings, heading);
            self.error.get_or_insert(format!("Oclgrind reported: {heading}"));
        }
    }

    fn look_for_an_error(&mut self, line: &str) {
        for (checker, pattern) in &*ERRORS {
            let Some(parts) = pattern.captures(line) else { continue };
            append(&mut self.headings, line);
            self.details_to_come = LINES_OF_DETAIL;
            let checker = parts.name("name").map_or(*checker, |name| name.as_str());
            let what = parts.name("what").map_or(line, |what| what.as_str());
            self.error.get_or_insert(format!("{checker} reported: {what}"));
            return;
        }
    }

    fn look_for_a_summary(&mut self, line: &str) {
        let Some(summary) = SUMMARY.captures(line) else { return };
        let is_valgrinds = summary.name("pid").is_some();
        if !is_valgrinds && !line.contains("=====") {
            return;
        }
        self.has_valgrinds_summary |= is_valgrinds;
        let count = summary.name("errors").or(summary.name("races"));
        let count = count.and_then(|count| count.as_str().replace(',', "").parse().ok());
        if let Some(count @ 1..) = count {
            append(&mut self.headings, line);
            let checker = if is_valgrinds { "valgrind" } else { "compute-sanitizer" };
            self.summary.get_or_insert(format!("{checker} reported {}", counted(count, "error")));
        }
    }

    fn follow_the_first_error(&mut self, line: &str) {
        let text = line.split_once("== ").map_or("", |(_, text)| text.trim());
        let is_a_frame = text.starts_with("at ") || text.starts_with("by ");
        self.is_in_first_error &= is_a_frame && self.first_error.len() <= MOST_FRAMES;
        if self.is_in_first_error {
            self.first_error.push(format!("  {text}"));
        } else if VALGRIND_ERROR.is_match(line) || BAD_ACCESS.is_match(line) {
            append(&mut self.headings, line);
            if self.first_error.is_empty() {
                self.first_error.push(text.to_owned());
                self.is_in_first_error = true;
                self.first_is_a_kernels = BAD_ACCESS.is_match(line);
            }
        }
    }

    fn message(&self) -> Option<String> {
        let first = self.first_error.join("\n");
        match &self.summary {
            Some(summary) if !first.is_empty() => Some(format!("{summary}: {first}")),
            Some(summary) => Some(summary.clone()),
            None if self.first_is_a_kernels => Some(format!("compute-sanitizer reported: {first}")),
            // A summary of no errors overrules a leak that was shown and not counted.
            None if !first.is_empty() && !self.has_valgrinds_summary => {
                Some(format!("valgrind reported: {first}"))
            }
            None => self.error.clone(),
        }
    }
}

impl Parser for Checkers {
    fn output(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.output(chunk, events);
        self.lines.feed(chunk, |line| self.findings.line(line));
        self.read_captured(&events[known..]);
    }

    fn report(&mut self, chunk: &[u8], events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.report(chunk, events);
        self.read_captured(&events[known..]);
    }

    fn finish(&mut self, exit: Option<&Exit>, events: &mut Vec<Event>) {
        let known = events.len();
        self.inner.finish(exit, events);
        self.lines.finish(|line| self.findings.line(line));
        self.read_captured(&events[known..]);

        let mut message = self.findings.message();
        if let Some(checker) = self.wrapper
            && exit == Some(&Exit::Code(CHECKER_STATUS))
        {
            message.get_or_insert(format!("{checker} reported errors"));
        }
        if !self.inner.expects(self.findings.headings.as_deref().unwrap_or_default()) {
            events.extend(message.map(Event::ProcessError));
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn errors_are_told_from_what_only_looks_like_them() {
        let valgrinds = "==7== Invalid write of size 4\n==7==    at 0x1: main (t.c:2)\n==7== \n";
        let uncounted = "==7== 4 bytes in 1 blocks are possibly lost in loss record 1 of 1\n\
                         ==7== ERROR SUMMARY: 0 errors from 0 contexts (suppressed: 4 from 1)";
        for (output, expected) in [
            ("==7== ERROR SUMMARY: 1,200 errors from 1 contexts", "valgrind reported 1200 errors"),
            (valgrinds, "valgrind reported: Invalid write of size 4\n  at 0x1: main (t.c:2)"),
            (uncounted, ""),
            ("========= ERROR SUMMARY: 1 error", "compute-sanitizer reported 1 error"),
            ("========= ERROR SUMMARY: 0 errors", ""),
            (
                "========= Invalid __global__ write of size 4 bytes\n=========     at square(int *)+0x60\n\
                 ========= \n========= ERROR SUMMARY: 3 errors",
                "compute-sanitizer reported 3 errors: Invalid __global__ write of size 4 bytes\n  \
                 at square(int *)+0x60",
            ),
            (
                "========= RACECHECK SUMMARY: 3 hazards displayed (2 errors, 1 warning)",
                "compute-sanitizer reported 2 errors",
            ),
            ("========= RACECHECK SUMMARY: 1 hazard displayed (0 errors, 1 warning)", ""),
            (
                "========= Error: process didn't terminate successfully",
                "compute-sanitizer reported: ========= Error: process didn't terminate successfully",
            ),
            ("ERROR SUMMARY: 3 errors were expected", ""),
            (
                "\x1b[1mt.c:1:5:\x1b[1m\x1b[31m runtime error: \x1b[0mshift",
                "UndefinedBehaviorSanitizer reported: t.c:1:5: runtime error: shift",
            ),
            ("caught a runtime error: as expected", ""),
            ("==9==ERROR: LeakSanitizer: detected leaks", "LeakSanitizer reported: detected leaks"),
            ("WARNING: ThreadSanitizer: data race", "ThreadSanitizer reported: data race"),
            ("==9==WARNING: AddressSanitizer failed to allocate 0x10 bytes", ""),
            (
                "Invalid read\n\tKernel: k\n\tEntity: Global(1,0,0)",
                "Oclgrind reported: Invalid read",
            ),
            ("Write-write data race\n\tKernel: k\n\t", "Oclgrind reported: Write-write data race"),
            ("Timing\n\tKernel: k\n\tTime: 3 ms", ""),
        ] {
            let mut findings = Findings::default();
            output.lines().for_each(|line| findings.line(line));
            assert_eq!(findings.message().unwrap_or_default(), expected, "{output}");
        }
    }
}
