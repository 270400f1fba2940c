//! JUnit XML. Whatever keeps the verdict from green is a failure or an error here too.

use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::{plain, whereabouts};
use crate::error::{Error, Result};
use crate::ledger::{Ledger, Row};
use crate::model::Status;

pub fn render(ledger: &Ledger) -> Result<String> {
    let mut suites = IndexMap::<_, TestSuite>::new();
    for row in ledger.rows.iter().filter(|row| row.status != Status::Excluded) {
        let new = || TestSuite::new(xml(&format!("{}.{}", row.runner, row.suite)));
        suites.entry((&row.runner, &row.suite)).or_insert_with(new).add_test_case(case(row));
    }
    let mut problems = TestSuite::new("wavegate.problems");
    for problem in &ledger.problems {
        let mut status = trouble(problem.gating, NonSuccessKind::Error);
        status.set_message(xml(&problem.message));
        problems.add_test_case(TestCase::new(xml(&problem.message), status));
    }
    let mut report = Report::new(xml(&ledger.name));
    report.add_test_suites(suites.into_values());
    if problems.tests > 0 {
        report.add_test_suite(problems);
    }
    let text = report.to_string().map_err(|cause| Error::infrastructure(cause.to_string()))?;
    Ok(plain::defuse(&text))
}

fn trouble(gating: bool, kind: NonSuccessKind) -> TestCaseStatus {
    if gating { TestCaseStatus::non_success(kind) } else { TestCaseStatus::skipped() }
}

fn case(row: &Row) -> TestCase {
    let reason = xml(row.reason.as_deref().unwrap_or_default());
    let mut status = match row.status {
        Status::Passed | Status::Flaky => TestCaseStatus::success(),
        Status::Skipped | Status::Absent | Status::Excluded => TestCaseStatus::skipped(),
        Status::Failed => trouble(row.gating, NonSuccessKind::Failure),
        Status::Crashed | Status::TimedOut | Status::NotRun => {
            trouble(row.gating, NonSuccessKind::Error)
        }
    };
    if row.status == Status::Flaky {
        let mut rerun = TestRerun::new(NonSuccessKind::Failure);
        rerun.set_message(reason.clone());
        status.add_rerun(rerun);
    }
    status.set_type(row.status.word()).set_message(reason);
    if let Some(failure) = &row.failure {
        let mut lines = Vec::from_iter(failure.location.as_ref().map(ToString::to_string));
        lines.extend(failure.message.clone());
        if !row.devices.is_empty() {
            lines.push(format!("on {}", whereabouts(row)));
        }
        lines.extend(failure.reproduce.clone());
        status.set_description(xml(&lines.join("\n")));
    }
    let mut case = TestCase::new(xml(&row.title()), status);
    case.set_classname(xml(&format!("{}.{}", row.runner, row.suite)));
    case.time = row.duration_s.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    if let Some(output) = row.failure.as_ref().and_then(|failure| failure.output.as_ref()) {
        case.set_system_out(xml(output));
    }
    case
}

/// Only characters that XML 1.0 allows.
fn xml(text: &str) -> String {
    plain::block(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
