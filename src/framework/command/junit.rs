//! JUnit XML, as lit, pytest, CTest and GoogleTest write it.
//!
//! The model is our own because the JUnit crates lose what matters here. `junit-parser` drops a
//! case's `status`, and so passes a disabled test; `quick-junit` refuses CTest's root element.

use std::fmt;
use std::io::{ErrorKind, Read};
use std::path::Path;

use serde::Deserialize;

use crate::framework::gtest;
use crate::framework::parser::append;
use crate::framework::printed_failures::PrintedFailures;
use crate::input::{file, text};
use crate::model::{Check, Detail, Location, Outcome, Reason, ReportedCase, Rule};

const LARGEST_MIB: u64 = 256;

/// What lit and CTest say of a test that they meant to run, and call skipped.
const NEVER_STARTED: [&str; 5] = [
    "User interrupt",
    "Unable to find executable",
    "Fixture dependency failed",
    "Required Files Missing",
    "Insufficient resources",
];
/// What lit says of one that its own arguments left out.
const NOT_SELECTED: &str = "Test not selected";

/// Values of a case's `status`, which most writers leave out.
const PASSED: [&str; 6] = ["", "run", "pass", "passed", "success", "ok"];
const FAILED: [&str; 4] = ["fail", "failed", "failure", "error"];

pub enum Unreadable {
    Missing,
    Empty,
    Invalid(String),
}

pub struct Report {
    /// There is at least one.
    pub cases: Vec<ReportedCase>,
    pub is_googletests: bool,
    /// Some case has failed, and the file counts more failures or tests than its cases show.
    pub has_trouble_outside_its_cases: bool,
}

/// `<testsuites>` or `<testsuite>`, which nest.
#[derive(Default, Deserialize)]
struct Suite {
    #[serde(rename = "@name")]
    name: Option<String>,
    #[serde(rename = "@hostname")]
    host: Option<String>,
    #[serde(rename = "@tests")]
    tests: Option<String>,
    #[serde(rename = "@failures")]
    failures: Option<String>,
    #[serde(rename = "@errors")]
    errors: Option<String>,
    #[serde(default, rename = "testsuite", alias = "testsuites")]
    suites: Vec<Suite>,
    #[serde(default, rename = "testcase")]
    cases: Vec<Case>,
    /// Those that are in no case.
    #[serde(default, rename = "error", alias = "failure")]
    own_errors: Vec<Remark>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Case {
    #[serde(rename = "@classname")]
    class: String,
    #[serde(rename = "@name")]
    name: String,
    #[serde(rename = "@status")]
    status: String,
    /// GoogleTest's.
    #[serde(rename = "@result")]
    result: String,
    #[serde(rename = "@timestamp")]
    timestamp: String,
    #[serde(rename = "@time")]
    time: String,
    #[serde(rename = "@file")]
    file: String,
    #[serde(rename = "@line")]
    line: String,
    failure: Vec<Remark>,
    error: Vec<Remark>,
    skipped: Vec<Remark>,
    /// Surefire's and nextest's attempts before a pass.
    #[serde(rename = "flakyFailure", alias = "flakyError")]
    earlier_failures: Vec<Remark>,
    #[serde(rename = "system-out")]
    stdout: Vec<Remark>,
    #[serde(rename = "system-err")]
    stderr: Vec<Remark>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct Remark {
    #[serde(rename = "@message")]
    message: String,
    #[serde(rename = "$text")]
    text: String,
}

pub fn read(path: &Path) -> Result<Report, Unreadable> {
    // Some runners append one document to another.
    let suites = quick_xml::de::from_str(&text_of(path)?)
        .map_err(|why| Unreadable::Invalid(format!("is cut off or malformed: {why}")))?;
    let root = Suite { suites, ..Suite::default() };
    let mut cases = Vec::new();
    let counts_failures = root.counts_failures();
    let does_not_add_up = root.does_not_add_up();
    let is_googletests = root.all_cases().iter().any(|case| !case.result.is_empty());
    root.add_cases(&mut cases);
    if counts_failures && cases.iter().all(|case| case.outcome.went_well()) {
        return Err(Unreadable::Invalid("counts failures, and has no failed case".to_owned()));
    }
    if cases.is_empty() {
        return Err(Unreadable::Empty);
    }
    let has_a_failure = cases.iter().any(|case| case.outcome.is_failure());
    let has_trouble_outside_its_cases = has_a_failure && does_not_add_up;
    Ok(Report { cases, is_googletests, has_trouble_outside_its_cases })
}

fn text_of(path: &Path) -> Result<String, Unreadable> {
    if path.metadata().is_ok_and(|file| file.len() > LARGEST_MIB << 20) {
        return Err(Unreadable::Invalid(format!("is over the limit of {LARGEST_MIB} MiB")));
    }
    let mut bytes = Vec::new();
    let opened = file::check_regular(path).and_then(|()| text::open(path));
    match opened.and_then(|mut file| file.read_to_end(&mut bytes)) {
        // A test's output in it may be any bytes.
        Ok(_) => Ok(String::from_utf8_lossy(&bytes).into_owned()),
        Err(cause) if cause.kind() == ErrorKind::NotFound => Err(Unreadable::Missing),
        Err(cause) => Err(Unreadable::Invalid(format!("cannot be read: {cause}"))),
    }
}

impl Suite {
    fn counts_failures(&self) -> bool {
        let mut counts = self.failures.iter().chain(&self.errors);
        counts.any(|count| count.parse::<u64>().is_ok_and(|count| count > 0))
            || !self.own_errors.is_empty()
            || self.suites.iter().any(Self::counts_failures)
    }

    fn all_cases(&self) -> Vec<&Case> {
        self.cases.iter().chain(self.suites.iter().flat_map(Self::all_cases)).collect()
    }

    fn does_not_add_up(&self) -> bool {
        let number = |count: &Option<String>| count.as_deref()?.parse::<usize>().ok();
        let cases = self.all_cases();
        let failures = number(&self.failures).unwrap_or(0) + number(&self.errors).unwrap_or(0);
        // pytest counts subtests among its tests, and Catch2, which names this host, assertions.
        let counts_cases =
            self.name.as_deref() != Some("pytest") && self.host.as_deref() != Some("tbd");
        !self.own_errors.is_empty()
            || counts_cases && failures > cases.iter().map(|case| case.failures()).sum()
            || counts_cases && number(&self.tests).is_some_and(|tests| tests > cases.len())
            || self.cases.iter().any(|case| case.name.is_empty() && case.failures() > 0)
            || self.suites.iter().any(Self::does_not_add_up)
    }

    fn add_cases(self, all: &mut Vec<ReportedCase>) {
        let is_pytests = self.name.as_deref() == Some("pytest");
        let first = all.len();
        for mut case in self.cases.iter().map(Case::reported) {
            // pytest-rerunfailures writes each failed attempt as a bare case, before the last one.
            let is_an_attempt = |earlier: &mut ReportedCase| {
                earlier.name == case.name && earlier.outcome == Outcome::Passed
            };
            if is_pytests && all.len() > first && all.pop_if(is_an_attempt).is_some() {
                let failure = Detail::saying("it failed, and pytest ran it again");
                match case.outcome {
                    Outcome::Passed => case.detail.earlier_failure = Some(failure.into()),
                    Outcome::Skipped => (case.outcome, case.detail) = (Outcome::Failed, failure),
                    _ => {}
                }
            }
            all.push(case);
        }
        for suite in self.suites {
            suite.add_cases(all);
        }
    }
}

impl Case {
    fn failures(&self) -> usize {
        let by_status = FAILED.contains(&&*self.status.to_lowercase());
        (self.failure.len() + self.error.len()).max(usize::from(by_status))
    }

    /// CTest repeats a name as its class, and always gives a status.
    fn is_an_entry(&self) -> bool {
        self.class == self.name && !self.status.is_empty()
    }
    fn reported(&self) -> ReportedCase {
        let mut case = ReportedCase {
            name: self.full_name(),
            outcome: Outcome::Skipped,
            duration_s: self
                .time
                .parse()
                .ok()
                .filter(|time: &f64| time.is_finite() && *time >= 0.0),
            excluded: None,
            is_an_entry: self.is_an_entry(),
            detail: Detail::default(),
        };
        let status = &*self.status.to_lowercase();
        let skip_reason = self.skipped.first().map(Remark::summary);
        let is_given = |phrase: &str| skip_reason.is_some_and(|reason| reason.starts_with(phrase));
        if self.failures() > 0 {
            case.outcome = Outcome::Failed;
            case.detail = self.failure();
        } else if status == "disabled" || self.result == "suppressed" {
            case.excluded = Some(Reason::new(Rule::Hidden, None));
        } else if is_given(NOT_SELECTED) {
            case.excluded = Some(Reason::new(Rule::Filter, None));
        } else if let Some(reason) = skip_reason {
            case.detail.message = Some(reason.to_owned()).filter(|reason| !reason.is_empty());
            if NEVER_STARTED.into_iter().any(is_given) {
                case.outcome = Outcome::NotRun;
            }
        } else if self.result == "skipped" || status == "skipped" || self.was_never_timed() {
            case.outcome = Outcome::Skipped;
        } else if PASSED.contains(&status) && !self.name.is_empty() {
            case.outcome = Outcome::Passed;
            if let Some(earlier) = self.earlier_failures.last() {
                case.detail.earlier_failure = Some(Detail::saying(earlier.summary()).into());
            }
        } else {
            // pytest leaves a case without a name when it is told to exit in the middle of a test.
            case.outcome = Outcome::NotRun;
            case.detail = Detail::saying("it has no result");
        }
        case
    }

    /// All that shows that a GoogleTest environment has skipped it.
    fn was_never_timed(&self) -> bool {
        self.result == "completed" && self.timestamp.starts_with("19")
    }

    /// CTest repeats a name as its class.
    fn full_name(&self) -> String {
        if self.name.is_empty() {
            "(unnamed)".to_owned()
        } else if self.class.is_empty() || self.class == self.name {
            self.name.clone()
        } else {
            format!("{}.{}", self.class, self.name)
        }
    }

    fn failure(&self) -> Detail {
        let mut detail = Detail::default();
        for remark in self.failure.iter().chain(&self.error) {
            let mut summary = remark.summary();
            // GoogleTest begins with the place.
            if let Some((first, rest)) = summary.split_once('\n')
                && let Some(place) = Location::parse(first)
                && !first.contains(' ')
            {
                detail.failed_checks.add(gtest::assertion::check(Some(&place), rest));
                detail.location.get_or_insert(place);
                summary = rest;
            } else {
                detail.failed_checks.extend(remark.check());
            }
            if !summary.is_empty() {
                append(&mut detail.message, summary);
            }
        }
        if self.is_an_entry() {
            let mut printed = PrintedFailures::default();
            self.stdout.iter().for_each(|output| printed.feed(output.text.as_bytes()));
            detail.failed_checks = printed.take();
        }
        let all = self.failure.iter().chain(&self.error).chain(&self.stdout).chain(&self.stderr);
        let mut texts: Vec<&str> = all.map(|remark| remark.text.trim()).collect();
        texts.retain(|text| !text.is_empty() && Some(*text) != detail.message.as_deref());
        detail.output = (!texts.is_empty()).then(|| texts.join("\n"));
        detail.message.get_or_insert_with(|| "it failed".to_owned());
        if let Ok(line) = self.line.parse() {
            detail.location.get_or_insert(Location::new(&*self.file, line));
        }
        detail
    }
}

impl Remark {
    /// `None` if it says no more than that something failed.
    fn check(&self) -> Option<Check> {
        // pytest marks the statements of its traceback so.
        let statements = self.text.lines().filter_map(|line| line.strip_prefix(">  "));
        let source = String::from_iter(statements);
        let said = self.message.trim().lines().next().unwrap_or_default();
        if !source.is_empty() && (said.starts_with("assert") || said.starts_with("Assertion")) {
            return Some(Check::new(None, &source, ""));
        }
        let says_nothing = said.is_empty() || FAILED.contains(&&*said.to_lowercase());
        (!says_nothing).then(|| Check::new(None, &source, said))
    }
    /// lit gives no message, and begins its text with the exit status.
    fn summary(&self) -> &str {
        if self.message.trim().is_empty() {
            return self.text.trim().lines().next().unwrap_or_default();
        }
        self.message.trim()
    }
}

impl fmt::Display for Unreadable {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Missing => f.write_str("it wrote no JUnit file"),
            Self::Empty => f.write_str("its JUnit file has no case"),
            Self::Invalid(why) => write!(f, "its JUnit file {why}"),
        }
    }
}
