//! The lines of GoogleTest's own printer.

use super::assertion;
use crate::framework::Ended;
use crate::framework::parser::{TEXT_LIMIT, append};
use crate::model::{Check, Detail, Location, Outcome};
use crate::process::Tail;

#[derive(Clone, Copy, PartialEq)]
pub enum Banner {
    Run,
    Verdict(Outcome),
    /// Before and after each suite, and the global environments.
    Divider,
    /// Before and after the whole run.
    Frame,
}

const BANNERS: [(&str, Banner); 6] = [
    ("[ RUN      ] ", Banner::Run),
    ("[       OK ] ", Banner::Verdict(Outcome::Passed)),
    ("[  FAILED  ] ", Banner::Verdict(Outcome::Failed)),
    ("[  SKIPPED ] ", Banner::Verdict(Outcome::Skipped)),
    ("[----------] ", Banner::Divider),
    ("[==========] ", Banner::Frame),
];

pub struct BannerLine<'a> {
    /// A test's output, if that lacked its newline.
    pub before: &'a str,
    pub banner: Banner,
    pub rest: &'a str,
}

impl<'a> BannerLine<'a> {
    /// Finds the last banner on a line.
    pub fn parse(line: &'a str) -> Option<Self> {
        for (at, _) in line.rmatch_indices('[') {
            let (before, text) = line.split_at(at);
            for (spelling, banner) in BANNERS {
                if let Some(rest) = text.strip_prefix(spelling) {
                    return Some(Self { before, banner, rest });
                }
            }
        }
        None
    }

    /// Whether it goes on with this test's name, and then perhaps its parameters or time.
    pub fn is_about(&self, test: &str) -> bool {
        let after = self.rest.strip_prefix(test);
        after.is_some_and(|after| after.is_empty() || after.starts_with([' ', ',']))
    }

    pub fn opens_a_run(&self) -> bool {
        self.banner == Banner::Frame && self.rest.starts_with("Running ")
    }

    pub fn closes_a_run(&self) -> bool {
        self.banner == Banner::Frame && self.rest.contains(" ran.")
    }

    pub fn seconds(&self) -> Option<f64> {
        let (_, milliseconds) = self.rest.strip_suffix(" ms)")?.rsplit_once('(')?;
        Some(milliseconds.parse::<f64>().ok()? / 1000.0)
    }
}

/// What is printed during one test.
pub struct TestText {
    messages: Messages,
    pub output: Tail,
}

impl Default for TestText {
    fn default() -> Self {
        Self { messages: Messages::default(), output: Tail::new(TEXT_LIMIT) }
    }
}

impl TestText {
    pub fn line(&mut self, line: &str) {
        self.output.push_line(line);
        self.messages.line(line);
    }

    /// Of a test that went wrong.
    pub fn detail(&self) -> Detail {
        Detail { output: self.output.text(), ..self.messages.detail() }
    }

    pub fn ended(&self, outcome: Outcome, seconds: Option<f64>) -> Ended {
        let detail = match outcome {
            Outcome::Passed => Detail::default(),
            Outcome::Skipped => self.messages.detail(),
            _ => self.detail(),
        };
        Ended { outcome, seconds, detail }
    }
}

/// Collects the failures and skips that are printed in one stretch of output.
#[derive(Default)]
pub struct Messages {
    detail: Detail,
    /// The place and the text so far of the last one, if it is a failure.
    last_failure: Option<(Option<Location>, Option<String>)>,
    has_begun: bool,
    pub has_failure: bool,
}

impl Messages {
    pub fn line(&mut self, line: &str) {
        if let Some(heading) = Heading::parse(line) {
            self.detail.failed_checks.extend(self.last_check());
            self.last_failure = heading.is_failure.then(|| (heading.location.clone(), None));
            self.has_begun = true;
            self.has_failure |= heading.is_failure;
            if self.detail.location.is_none() {
                self.detail.location = heading.location;
            }
            self.add_text(heading.rest);
        } else if self.has_begun {
            self.add_text(line);
        }
    }

    fn add_text(&mut self, line: &str) {
        append(&mut self.detail.message, line);
        if let Some((_, text)) = &mut self.last_failure {
            append(text, line);
        }
    }

    fn last_check(&self) -> Option<Check> {
        let (place, text) = self.last_failure.as_ref()?;
        Some(assertion::check(place.as_ref(), text.as_deref()?))
    }

    pub fn detail(&self) -> Detail {
        let message = self.detail.message.as_deref().map(str::trim).filter(|text| !text.is_empty());
        let mut detail = Detail { message: message.map(str::to_owned), ..self.detail.clone() };
        detail.failed_checks.extend(self.last_check());
        detail
    }
}

/// `file.cpp:12: Failure`, or from MSVC `file.cpp(12): error: …`.
struct Heading<'a> {
    location: Option<Location>,
    is_failure: bool,
    rest: &'a str,
}

impl<'a> Heading<'a> {
    fn parse(line: &'a str) -> Option<Self> {
        let (place, is_failure, rest) = if let Some(place) = line.strip_suffix(": Failure") {
            (place, true, "")
        } else if let Some((place, rest)) = line.split_once(": Skipped") {
            (place, false, rest)
        } else {
            // A kernel compiler's errors look the same, but have a column.
            let (place, rest) = line.split_once(": error: ")?;
            (place, place.ends_with(')') || place == "unknown file", rest)
        };
        let location = Location::parse(place);
        if location.is_none() && !place.ends_with("unknown file") {
            return None;
        }
        Some(Self { location, is_failure, rest })
    }
}
