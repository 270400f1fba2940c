//! The lines that stand for a whole ledger. Jobs that are not required stay out of their counts.

use super::differences;
use super::figures::{figure, figure_of, seconds};
use super::standing::{Standing, base_branch};
use crate::ledger::{Bill, Counts, Ledger, Row};
use crate::model::{Excuse, Rule, Status, Verdict};

const FAILURES: [Status; 3] = [Status::Failed, Status::Crashed, Status::TimedOut];
/// Where less GPU time than this went is of no interest.
const LEAST_BILL_S: f64 = 60.0;

/// Such as `failed: 32 new failures, 1 already failing on main, 12 flaky`. A run in which no test
/// fails the gate gives its passes too.
pub fn verdict_line(ledger: &Ledger) -> String {
    let all = by_status(ledger);
    let differences = ledger.differences.iter().filter(|difference| difference.is_required);
    let mut counts = differences::counts(differences.clone());
    counts.extend(failures(ledger));
    counts.extend(count(all.get(Status::NotRun), "did not run"));
    let failing_flakes =
        required(ledger).filter(|row| row.is_a_failing_flake && !row.is_unexpected).count();
    counts.extend(count(failing_flakes, "flaky"));
    let is_explained_by_tests = differences.count() + failing_flakes > 0
        || required(ledger).any(|row| row.gating && is_bad(row));
    if ledger.verdict != Verdict::Passed && !is_explained_by_tests {
        let problems = ledger.problems.iter().filter(|problem| problem.gating).count();
        counts.push(figure_of(problems, "problem"));
    }
    if !has_gating_failures(ledger) {
        counts.extend(uneventful(ledger, &all));
    }
    let words = if failing_flakes > 0 { "flaky and accepted" } else { "flaky" };
    counts.extend(count(all.get(Status::Flaky) - failing_flakes, words));
    counts.extend(vanished(ledger));
    counts.extend(excused(ledger));
    format!("{}: {}{}", ledger.verdict, counts.join(", "), remark(ledger))
}

/// The counts that the verdict line has left out, and what the run cost.
pub fn cost_line(ledger: &Ledger) -> String {
    if ledger.shards.iter().all(|shard| shard.started.is_none()) {
        return "No shard has results.".to_owned();
    }
    let mut line = String::new();
    if has_gating_failures(ledger) {
        line = uneventful(ledger, &by_status(ledger)).join(", ") + " · ";
    }
    let gpu_time =
        if ledger.gpu_time_s > 0.0 { seconds(ledger.gpu_time_s) } else { "no".to_owned() };
    line += &format!("{} wall time, {gpu_time} GPU time", seconds(ledger.wall_time_s));
    let bill: Bill = ledger.shards.iter().map(|shard| shard.bill).sum();
    if bill.total_s() >= LEAST_BILL_S {
        let parts = [
            ("tests", bill.tests_s),
            ("start-up", bill.startup_s),
            ("set-up", bill.setup_s),
            ("running again", bill.again_s),
            ("idle", bill.idle_s),
        ];
        let percent = |(what, part_s)| format!("{what} {:.0}%", 100.0 * part_s / bill.total_s());
        let parts = parts.map(percent).join(", ");
        line += &format!(" · GPUs were held for {}: {parts}", seconds(bill.total_s()));
    }
    line
}

fn required(ledger: &Ledger) -> impl Iterator<Item = &Row> + Clone {
    ledger.rows.iter().filter(|row| row.is_required)
}

fn is_as_expected(row: &Row) -> bool {
    row.excused == Some(Excuse::Expected)
}

/// Of the rows that the line counts by their statuses.
fn by_status(ledger: &Ledger) -> Counts {
    Counts::of(required(ledger).filter(|row| !is_as_expected(row) && !row.is_unexpected))
}

fn is_bad(row: &Row) -> bool {
    row.status.is_failure() || row.status == Status::NotRun
}

fn has_gating_failures(ledger: &Ledger) -> bool {
    ledger.rows.iter().any(|row| row.gating && row.status.is_failure())
}

fn count(count: usize, words: &str) -> Option<String> {
    (count > 0).then(|| format!("{} {words}", figure(count)))
}

fn standing_as(ledger: &Ledger, standing: Standing) -> impl Iterator<Item = &Row> {
    required(ledger).filter(move |row| {
        row.status.is_failure() && !row.is_unexpected && Standing::of(row) == standing
    })
}

fn failures(ledger: &Ledger) -> Vec<String> {
    let mut counts = Vec::new();
    for (standing, noun) in
        [(Standing::New, "new failure"), (Standing::KnownFlake, "failing known flake")]
    {
        match standing_as(ledger, standing).count() {
            0 => {}
            some => counts.push(figure_of(some, noun)),
        }
    }
    let without_history = Counts::of(standing_as(ledger, Standing::Unknown));
    counts.extend(
        FAILURES
            .iter()
            .filter_map(|&status| count(without_history.get(status), status.as_a_verb())),
    );
    let on_base = format!("already failing on {}", base_branch(ledger));
    counts.extend(count(standing_as(ledger, Standing::OnBase).count(), &on_base));
    counts
}

fn vanished(ledger: &Ledger) -> Option<String> {
    let is_required = |runner: &str| {
        ledger.shards.iter().any(|shard| shard.required && shard.id.runner == runner)
    };
    let tests = ledger.vanished.iter().filter(|test| is_required(&test.runner));
    count(tests.count(), &format!("vanished since {}", base_branch(ledger)))
}

fn excused(ledger: &Ledger) -> Vec<String> {
    let known = format!("excused as already failing on {}", base_branch(ledger));
    let counts = [
        count(required(ledger).filter(|row| is_as_expected(row)).count(), "as expected"),
        count(standing_as(ledger, Standing::Known).count(), &known),
        count(standing_as(ledger, Standing::Quarantined).count(), "excused by quarantine"),
    ];
    counts.into_iter().flatten().collect()
}

fn uneventful(ledger: &Ledger, all: &Counts) -> Vec<String> {
    let mut counts = vec![format!("{} passed", figure(all.get(Status::Passed)))];
    for status in [Status::Skipped, Status::Absent, Status::Excluded] {
        counts.extend(count(all.get(status), status.word()));
    }
    if ledger.rows.iter().all(|row| !row.is_required) && !ledger.rows.is_empty() {
        counts = vec!["no runner is required".to_owned()];
    }
    counts
}

/// Explains a verdict that the counts alone would not.
fn remark(ledger: &Ledger) -> String {
    let mut remarks = Vec::new();
    let lacked_gpus = required(ledger).filter(|row| row.rule == Some(Rule::Gpus)).count();
    remarks.extend(count(lacked_gpus, "left out for lack of GPUs"));
    if ledger.policy.seeks_disabled {
        remarks.push("an audit of disabled tests".to_owned());
    } else if ledger.verdict == Verdict::Passed {
        if ledger.choice.as_ref().is_some_and(|choice| choice.selected.is_empty()) {
            remarks.push("the change affects no suite of these runners".to_owned());
        }
        let has_trouble = |row: &Row| !row.is_required && is_bad(row) && !is_as_expected(row);
        if ledger.rows.iter().any(has_trouble) || !ledger.problems.is_empty() {
            remarks.push("trouble only on runners that are not required".to_owned());
        }
    }
    if remarks.is_empty() { String::new() } else { format!(" ({})", remarks.join("; ")) }
}
