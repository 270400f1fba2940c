//! Completes the account of whatever went wrong in a process, and makes it fit for the journal.

use super::faults;
use super::listen::Hang;
use super::report::{News, Observed, Report};
use super::reproduce::reproduce;
use super::stacks::python;
use super::watch::Death;
use crate::journal::log_of;
use crate::model::{Check, Detail, Outcome};
use crate::process::{Secrets, Tail};
use crate::run::site::Site;
use crate::run::work::workload::Workload;
use crate::schedule::Batch;

/// How much of a message or of output goes into the journal.
pub const EXCERPT: usize = 4 << 10;
const LONGEST_STACKS: usize = 4 * EXCERPT;
const LONGEST_CLUE: usize = 300;

/// What is known of a process besides its events.
pub struct Aftermath<'a> {
    pub batch: &'a Batch,
    pub death: &'a Death,
    pub tail: &'a Tail,
    pub log: Option<String>,
    pub hang: Option<Hang>,
}

impl Aftermath<'_> {
    pub fn add_to(&self, report: &mut Report, workload: &Workload, site: Site) {
        if let Some(last) = &mut report.last {
            if !last.outcome.went_well() || !last.detail.broken_rules.is_empty() {
                add_reproduction(last, self.batch, workload, site);
                self.add_output(&mut last.detail, last.earlier_output);
            }
            if last.outcome == Outcome::Crashed
                && let Some(frames) = last.detail.output.as_deref().and_then(python::of_a_crash)
            {
                last.detail.stacks = Some(frames.text);
                last.detail.crashed_in = frames.place.map(|place| site.secrets.mask(&place));
            }
            if let Some(hang) = &self.hang
                && last.outcome == Outcome::TimedOut
            {
                last.duration = last.duration.saturating_sub(hang.paused);
                self.add_hang(&mut last.detail, hang, workload);
                if let Some(stacks) = &hang.stacks {
                    workload.remember_stacks(last.test, stacks.clone());
                }
            }
            tidy(&mut last.detail, site);
        }
        if let Some(bad_exit) = &mut report.bad_exit {
            self.add_output(&mut bad_exit.detail, 0);
            if let Some(hang) = &self.hang {
                self.add_hang(&mut bad_exit.detail, hang, workload);
            }
            tidy(&mut bad_exit.detail, site);
        }
    }

    fn add_output(&self, detail: &mut Detail, skipped: u64) {
        if detail.output.is_none() {
            detail.output = self.tail.text_after(skipped);
        }
        if detail.cause.is_none() && detail.broken_rules.is_empty() {
            faults::diagnose(detail);
        }
        detail.log.clone_from(&self.log);
    }

    fn add_hang(&self, detail: &mut Detail, hang: &Hang, workload: &Workload) {
        if let Death::TimedOut(limit) = self.death {
            detail.limit = Some(limit.describe(self.batch.tests[0], workload));
        }
        let Some(stacks) = &hang.stacks else { return };
        detail.stacks = Some(stacks.text.clone());
        if detail.clue.is_none() {
            detail.clue = stacks.place.as_ref().map(|place| format!("hung in {place}"));
        }
    }
}

/// For what is told while its process runs.
pub fn complete_news(news: &mut News, batch: &Batch, workload: &Workload, site: Site) {
    for result in &mut news.results {
        if result.outcome.is_failure() {
            add_reproduction(result, batch, workload, site);
            result.detail.log = Some(log_of(batch.process));
        }
        tidy(&mut result.detail, site);
    }
    if let Some(detail) = &mut news.failure_outside {
        tidy(detail, site);
    }
}

fn add_reproduction(result: &mut Observed, batch: &Batch, workload: &Workload, site: Site) {
    let tests = workload.with_its_bundle(result.test);
    result.detail.reproduce = Some(reproduce(workload, site, &tests, Some(batch)));
    // To a binary that samples its tests, another seed would mean other tests.
    if batch.seed_offset > 0 && workload.binary(result.test).framework.seed().is_none() {
        result.detail.seed_offset = Some(batch.seed_offset);
    }
}

/// Masks before it cuts, so that no part of a secret is left at an edge.
fn tidy(detail: &mut Detail, site: Site) {
    let secrets = site.secrets;
    if let Some(location) = &mut detail.location {
        location.file = secrets.mask(&location.file).into();
    }
    for metric in &mut detail.metrics {
        metric.name = secrets.mask(&metric.name);
    }
    // Masked, they would choose no case. Without them the whole entry runs again.
    if let Some(cases) = &mut detail.inner_skips
        && cases.iter().any(|case| secrets.occur_in(case.as_bytes()))
    {
        cases.clear();
    }
    let mut failed = std::mem::take(&mut detail.failed_checks);
    failed.extend(detail.broken_rules.iter().map(|rule| Check::new(None, "", rule)));
    detail.checks = failed.summarise(|text| secrets.mask(text)).or(detail.checks.take());
    if let Some(earlier) = &mut detail.earlier_failure {
        tidy(earlier, site);
    }
    detail.output.take_if(|output| output.is_empty());
    detail.stacks = detail.stacks.take().map(|stacks| tidy_stacks(&stacks, secrets));
    let Detail { message, output, reproduce, clue, broken_rules, .. } = detail;
    for text in [message, output, reproduce, clue].into_iter().flatten().chain(broken_rules) {
        *text = secrets.mask(text);
    }
    for text in detail.message.iter_mut().chain(&mut detail.broken_rules) {
        keep_start(text, EXCERPT);
    }
    detail.clue.iter_mut().for_each(|clue| keep_start(clue, LONGEST_CLUE));
    if let Some(output) = detail.output.as_mut().filter(|output| output.len() > EXCERPT) {
        output.replace_range(..output.ceil_char_boundary(output.len() - EXCERPT), "…");
    }
    for case in &mut detail.cases {
        case.name = site.names.mask(&case.name);
        tidy(&mut case.detail, site);
    }
}

pub fn tidy_stacks(stacks: &str, secrets: &Secrets) -> String {
    let mut masked = secrets.mask(stacks);
    keep_start(&mut masked, LONGEST_STACKS);
    masked
}

fn keep_start(text: &mut String, bytes: usize) {
    if text.len() > bytes {
        text.replace_range(text.floor_char_boundary(bytes).., "…");
    }
}
