//! Failures that share a cause, across runners.

use indexmap::{IndexMap, IndexSet};

use super::figures::figure_of;
use super::plain;
use super::sentence::Sentence;
use super::standing::{marks, urgency};
use crate::ledger::{Ledger, Row};
use crate::model::{Cause, Detail, Excuse, Signature, Status};

const LONGEST_IN_A_HEADING: usize = 120;
const MOST_RUNNERS: usize = 12;

pub struct Group<'a> {
    /// The first stands for them all.
    pub rows: Vec<&'a Row>,
    is_among_several_suites: bool,
}

/// What the rows of a group have in common.
#[derive(PartialEq, Eq, Hash)]
enum Likeness<'a> {
    Fault(Cause),
    /// Where it hung, which is no part of a signature.
    Hang(&'a str),
    /// The function, and any last words.
    Crash(&'a str, Signature),
    Clue(Signature),
    Assertion {
        line: u32,
        signature: Signature,
    },
    /// With no assertion or clue in common, two tests that ended alike are unrelated.
    Test {
        name: &'a str,
        signature: Signature,
    },
}

impl<'a> Likeness<'a> {
    fn of(row: &'a Row) -> Self {
        if let Some(fault) = row.cause.filter(|cause| cause.is_fault()) {
            return Self::Fault(fault);
        }
        let mut result = row.result();
        if result.status == Status::Flaky {
            result.status = Status::Failed;
        }
        let signature = result.signature();
        match result.detail {
            Some(Detail { clue: Some(place), .. }) if row.status == Status::TimedOut => {
                Self::Hang(place)
            }
            Some(Detail { crashed_in: Some(place), clue, .. }) => {
                let last_words = Detail { clue: clue.clone(), ..Detail::default() };
                Self::Crash(place, Signature::of(result.status, None, Some(&last_words)))
            }
            Some(Detail { clue: Some(_), .. }) => Self::Clue(signature),
            Some(Detail { location: Some(place), .. }) if result.status == Status::Failed => {
                Self::Assertion { line: place.line, signature }
            }
            // Such as an exception that nothing caught.
            Some(Detail { checks: Some(_), .. }) if row.kind.is_a_case() => Self::Clue(signature),
            _ => Self::Test { name: &row.name, signature },
        }
    }
}

impl<'a> Group<'a> {
    pub fn failures(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger, Status::is_failure)
    }

    pub(super) fn flakes(ledger: &'a Ledger) -> Vec<Self> {
        Self::of(ledger, |status| status == Status::Flaky)
    }

    /// The most urgent first, and of those the largest.
    fn of(ledger: &'a Ledger, is_wanted: fn(Status) -> bool) -> Vec<Self> {
        // That disabled tests fail is no news.
        if ledger.policy.seeks_disabled {
            return Vec::new();
        }
        let mut alike = IndexMap::<(Likeness, bool), Vec<&Row>>::new();
        let is_news = |row: &&Row| is_wanted(row.status) && row.excused != Some(Excuse::Expected);
        for row in ledger.rows.iter().filter(is_news) {
            alike.entry((Likeness::of(row), row.excused.is_some())).or_default().push(row);
        }
        let is_among_several_suites =
            ledger.rows.iter().any(|row| row.suite != ledger.rows[0].suite);
        let mut groups = Vec::new();
        for mut rows in alike.into_values() {
            rows.sort_by_key(|row| urgency(row));
            groups.push(Self { rows, is_among_several_suites });
        }
        groups.sort_by_key(|group| (urgency(group.lead()), std::cmp::Reverse(group.rows.len())));
        groups
    }

    pub fn lead(&self) -> &'a Row {
        self.rows[0]
    }

    /// Each test once, with its rows.
    fn tests(&self) -> Vec<Vec<&'a Row>> {
        let mut tests = IndexMap::<_, Vec<&Row>>::new();
        for &row in &self.rows {
            tests.entry((&row.suite, &row.binary, &row.name, &row.variant)).or_default().push(row);
        }
        tests.into_values().collect()
    }

    /// Such as `5 tests crashed: GPU memory access fault`.
    pub fn heading(&self) -> Sentence {
        let lead = self.lead();
        let tests = self.tests().len();
        let verb = match lead.status {
            Status::Flaky if tests == 1 => "was flaky",
            Status::Flaky => "were flaky",
            status if self.rows.iter().all(|row| row.status == status) => status.as_a_verb(),
            _ => "failed",
        };
        let subject = Sentence::new().words(figure_of(tests, "test")).words(" ");
        let Detail { location, clue, message, crashed_in, .. } = self.detail();
        let first_line = message.as_deref().and_then(|message| message.lines().next());
        let first_line = plain::line(first_line.unwrap_or_default(), LONGEST_IN_A_HEADING);
        let asserted =
            if matches!(lead.status, Status::Failed | Status::Flaky) { location } else { None };

        let heading = if let Some(cause) = self.cause() {
            subject.words(format!("{verb}: {}", cause.describe()))
        } else if let Some(place) = crashed_in {
            let verb =
                if lead.status == Status::Flaky { &format!("{verb}: crashed") } else { verb };
            subject.words(format!("{verb} in ")).foreign(plain::line(&place, LONGEST_IN_A_HEADING))
        } else if let Some(clue) = clue {
            let subject = subject.words(format!("{verb}: "));
            let clue = plain::line(&clue, LONGEST_IN_A_HEADING);
            // Where it hung is told in our own words.
            if clue.starts_with("hung in ") { subject.prose(clue) } else { subject.foreign(clue) }
        } else if let Some(place) = asserted {
            subject.words(format!("{verb} at ")).foreign(format!(
                "{}:{}",
                place.file_name(),
                place.line
            ))
        } else if first_line.starts_with(verb) {
            subject.prose(first_line)
        } else if first_line.is_empty() {
            subject.words(verb)
        } else if first_line.starts_with(char::is_lowercase) {
            // As our own messages do.
            subject.words(format!("{verb}: ")).prose(first_line)
        } else {
            subject.words(format!("{verb}: ")).foreign(first_line)
        };
        let runners = self.rows.iter().map(|row| &row.runner).collect::<IndexSet<_>>().len();
        if runners == 1 { heading } else { heading.words(format!(" ({runners} runners)")) }
    }

    fn cause(&self) -> Option<Cause> {
        self.lead().cause.filter(|&cause| cause != Cause::Unknown)
    }

    /// What tells the cause, as far as the heading does not.
    pub fn evidence(&self) -> Option<String> {
        let Detail { clue, message, .. } = self.detail();
        let has_a_message_of_its_own = matches!(self.lead().status, Status::Failed | Status::Flaky);
        let evidence = match (clue, message) {
            (Some(clue), Some(message)) if message.contains(&clue) => message,
            (Some(clue), Some(message)) if has_a_message_of_its_own => format!("{message}\n{clue}"),
            (clue, message) => clue.or(message)?,
        };
        if self.heading().to_string().contains(&evidence) { None } else { Some(evidence) }
    }

    pub fn detail(&self) -> Detail {
        let row = self.lead();
        let mut detail = row.failure.as_deref().cloned().unwrap_or_default();
        // GoogleTest prints its assertion, so the output is often that and one line of heading.
        if let Some((_, below_heading)) =
            detail.output.as_ref().and_then(|all| all.split_once('\n'))
            && detail.message.as_deref() == Some(below_heading.trim())
        {
            detail.output = None;
        }
        Detail { message: detail.message.or(row.reason.as_deref().map(str::to_owned)), ..detail }
    }

    /// For each test, its name and its runners.
    pub fn occurrences(&self, ledger: &Ledger) -> impl ExactSizeIterator<Item = Sentence> {
        self.tests().into_iter().map(|rows| {
            let mut name = Sentence::new().foreign(rows[0].title());
            if self.is_among_several_suites {
                name = name.words(" of ").foreign(rows[0].suite.as_str());
            }
            name.words(" ").then(on_runners(&rows, ledger))
        })
    }
}

/// Runners of which the same is to be said share the saying.
fn on_runners(rows: &[&Row], ledger: &Ledger) -> Sentence {
    let marks_of = |row: &Row| Sentence::joined(marks(row, ledger), " · ");
    let mut by_marks = IndexMap::<String, Vec<&Row>>::new();
    for row in rows {
        by_marks.entry(marks_of(row).to_string()).or_default().push(row);
    }
    let mut sentences = Vec::new();
    for (marks, rows) in by_marks {
        let runners = Sentence::some_of(rows.iter().map(|row| whereabouts(row)), MOST_RUNNERS);
        let mut sentence = Sentence::new().words("on ").then(runners);
        if !marks.is_empty() {
            sentence = sentence.words(" · ").then(marks_of(rows[0]));
        }
        sentences.push(sentence);
    }
    Sentence::joined(sentences, "; ")
}

/// Its runner, and its GPUs if it had any.
pub fn whereabouts(row: &Row) -> Sentence {
    let runner = Sentence::new().runner(&row.runner, row.job_id());
    match gpus(row) {
        Some(gpus) => runner.words(" (").then(gpus).words(")"),
        None => runner,
    }
}

pub fn gpus(row: &Row) -> Option<Sentence> {
    match &row.devices[..] {
        [] => None,
        // NVIDIA's ids say what they are.
        [id] if id.starts_with("GPU-") || id.starts_with("MIG-") => Some(Sentence::new().prose(id)),
        [id] => Some(Sentence::new().words("GPU ").prose(id)),
        ids => Some(Sentence::new().words("GPUs ").prose(ids.join(","))),
    }
}
