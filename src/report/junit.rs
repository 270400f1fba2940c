//! JUnit XML. Whatever keeps the verdict from green is a failure or an error here too.

use std::time::Duration;

use indexmap::IndexMap;
use quick_junit::{NonSuccessKind, Report, TestCase, TestCaseStatus, TestRerun, TestSuite};

use super::plain;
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
    report.add_test_suites(suites.into_values().chain((problems.tests > 0).then_some(problems)));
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
        let location = failure.location.as_ref().map(ToString::to_string);
        let parts = [&location, &failure.message, &failure.reproduce].map(Option::as_deref);
        status.set_description(xml(&parts.into_iter().flatten().collect::<Vec<_>>().join("\n")));
    }
    let mut case = TestCase::new(xml(&row.name), status);
    case.set_classname(xml(&format!("{}.{}", row.runner, row.suite)));
    case.time = row.duration_s.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    case.system_out =
        row.failure.as_ref().and_then(|it| it.output.as_deref()).map(|it| xml(it).into());
    case
}

/// Only characters that XML 1.0 allows.
fn xml(text: &str) -> String {
    plain::block(text).replace(['\u{FFFE}', '\u{FFFF}'], "\u{FFFD}")
}
