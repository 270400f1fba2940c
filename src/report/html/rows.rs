//! The ledger's rows, packed so that a hundred thousand make a small page.

use std::borrow::Cow;

use indexmap::IndexSet;
use serde::Serialize;
use serde_with::skip_serializing_none;

use super::prose::Prose;
use super::room::went_wrong;
use super::timeline::rounded;
use crate::ledger::{Ledger, Row};
use crate::model::{Outcome, Status};
use crate::report::group::gpus;
use crate::report::plain;
use crate::report::sentence::Sentence;
use crate::report::standing::{Standing, marks};

/// Bytes of tests' messages and output, so that a run in which everything fails still opens.
const MOST_OUTPUT: usize = 4 << 20;

pub struct Test<'a> {
    /// Positions among the strings.
    texts: [usize; 10],
    /// A position among the pasts.
    past: usize,
    seconds: Option<f32>,
    /// In the manifest.
    line: u32,
    more: Option<More<'a>>,
}

/// As a list, since the names of the fields would double the page.
impl Serialize for Test<'_> {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        (self.texts, self.past, self.seconds, self.line, &self.more).serialize(serializer)
    }
}

#[skip_serializing_none]
#[derive(Default, Serialize)]
struct More<'a> {
    standing: Option<Standing>,
    required: bool,
    /// The position of its group.
    cause: Option<usize>,
    /// In a few words.
    why: Option<String>,
    remarks: Option<Prose>,
    attempts: &'a [Outcome],
    metrics: Vec<String>,
    location: Option<String>,
    message: Option<String>,
    limit: Option<Prose>,
    stacks: Option<String>,
    output: Option<String>,
    log: Option<&'a str>,
    reproduce: Option<&'a str>,
}

/// Names repeat on every runner and the rest on every row, so each is stored once.
#[derive(Default, Serialize)]
pub struct Packer<'a> {
    strings: IndexSet<Cow<'a, str>>,
    pasts: IndexSet<&'a [Status]>,
    #[serde(skip)]
    output_bytes: usize,
}

impl<'a> Packer<'a> {
    pub fn test(&mut self, row: &'a Row, cause: Option<usize>, ledger: &Ledger) -> Test<'a> {
        let texts: [Cow<str>; 10] = [
            if row.variant.is_some() { row.title().into() } else { row.name.as_str().into() },
            row.status.word().into(),
            (*row.runner).into(),
            (*row.suite).into(),
            (*row.group).into(),
            row.binary.as_deref().unwrap_or_default().into(),
            row.job.as_deref().unwrap_or_default().into(),
            row.shard.map(|shard| shard.to_string()).unwrap_or_default().into(),
            row.reason.as_deref().map(plain::block).unwrap_or_default().into(),
            row.manifest.as_ref().map_or("", |location| &location.file).into(),
        ];
        let texts = texts.map(|text| self.strings.insert_full(text).0);
        let past = self.pasts.insert_full(row.recent.as_deref().map_or(&[], Vec::as_slice)).0;
        let line = row.manifest.as_ref().map_or(0, |location| location.line);
        let more = self.more(row, ledger).map(|more| More { cause, ..more });
        Test { texts, past, seconds: row.duration_s.map(rounded), line, more }
    }

    fn more(&mut self, row: &'a Row, ledger: &Ledger) -> Option<More<'a>> {
        let has_more = row.failure.is_some() || row.measured.is_some() || row.quarantine.is_some();
        if !went_wrong(row) && !has_more && row.attempts.len() < 2 {
            return None;
        }
        let remarks = Sentence::joined(marks(row, ledger).into_iter().chain(gpus(row)), "; ");
        let mut more = More {
            standing: went_wrong(row).then(|| Standing::of(row)),
            required: row.is_required,
            why: row.cause.map(|cause| cause.describe().to_owned()),
            remarks: (!remarks.0.is_empty()).then(|| Prose::of(&remarks)),
            attempts: &row.attempts,
            ..More::default()
        };
        for metric in row.measured.iter().flat_map(|measured| &measured.metrics) {
            more.metrics.push(format!("{}: {:.3} {}", metric.name, metric.value, metric.unit));
        }
        if let Some(failure) = &row.failure {
            let place = failure.crashed_in.as_ref().map(|place| format!("in {place}"));
            more.why = more.why.or(place.or(failure.clue.clone()).as_deref().map(plain::block));
            more.location = failure.location.as_ref().map(ToString::to_string);
            more.message = failure.message.as_deref().map(|message| self.output(message));
            more.limit = failure.limit.as_deref().map(Prose::of_words);
            more.stacks = failure.stacks.as_deref().map(|stacks| self.output(stacks));
            more.output = failure.output.as_deref().map(|output| self.output(output));
            more.log = failure.log.as_deref();
            more.reproduce = failure.reproduce.as_deref();
        }
        Some(more)
    }

    fn output(&mut self, text: &str) -> String {
        self.output_bytes += text.len();
        if self.output_bytes > MOST_OUTPUT {
            return "This page has no room for more; see the log.".to_owned();
        }
        plain::block(text)
    }
}
