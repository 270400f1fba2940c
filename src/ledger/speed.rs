//! Profiles, slowdowns and measurements that have gone missing, and the `slowdown` policy.

use super::account::Account;
use super::context::Context;
use super::findings::OnRunner;
use super::problem::ProblemKind;
use super::shard::ShardEvidence;
use crate::journal::{AllSlow, Slowdown, Unmeasured};
use crate::model::{Metric, SlowdownPolicy};
use crate::profile::Summary;
use crate::profile::slowdown::TRUSTED_RUNS;

pub fn account(context: &Context, shards: &[ShardEvidence]) -> Account {
    let runner = &context.runner().name;
    let mut account = Account::default();
    for shard in shards {
        let Some(journal) = shard.journal else { continue };
        let weigh = |suite, kind, what, runs| weigh(context, shard, suite, kind, what, runs);
        for slowdown in &journal.facts.slowdowns {
            let Slowdown { suite, name, change, baseline_runs, .. } = slowdown;
            let what = format!("{name} is {:.0}% slower on {runner}", change * 100.0);
            account.add(weigh(suite, ProblemKind::Slowdown, what, *baseline_runs));
            account.slowdowns.push(OnRunner { runner: runner.clone(), found: slowdown.clone() });
        }
        for slow in journal.facts.all_slow.values() {
            let AllSlow { suite, change, baseline_runs } = slow;
            let what = format!(
                "{}: all that was measured is {:.0}% slower, so either the machine or the code is",
                context.label(suite),
                change * 100.0
            );
            account.add(weigh(suite, ProblemKind::Machine, what, *baseline_runs));
            account.all_slow.push(OnRunner { runner: runner.clone(), found: slow.clone() });
        }
        for unmeasured in &journal.facts.unmeasured {
            let Unmeasured { suite, name, metric, baseline_runs } = unmeasured;
            let what = match metric.as_str() {
                Metric::PRINTED => format!("{name} gave no measurement on {runner}"),
                other => format!("{name} gave no measurement of {other} on {runner}"),
            };
            account.add(weigh(suite, ProblemKind::Slowdown, what, *baseline_runs));
            account.unmeasured.push(OnRunner { runner: runner.clone(), found: unmeasured.clone() });
        }
    }
    account
}

pub fn profile<'s, 'a: 's>(shards: impl Iterator<Item = &'s ShardEvidence<'a>>) -> Option<Summary> {
    let mut total: Option<Summary> = None;
    for attempts in shards.flat_map(|shard| shard.evidence.by_test()) {
        // Of a test that ran more than once, only the last profile counts.
        if let Some(last) = attempts.iter().rev().find_map(|attempt| attempt.profile.as_deref()) {
            total.get_or_insert_default().absorb(last);
        }
    }
    total
}

fn weigh(
    context: &Context,
    shard: &ShardEvidence,
    suite: &str,
    kind: ProblemKind,
    what: String,
    baseline_runs: usize,
) -> Account {
    let suite = context.job.suite(suite);
    let policy =
        suite.and_then(|suite| suite.settings_for(context.runner(), shard.cards()).slowdown);
    let mut account = Account::default();
    match policy.unwrap_or_default() {
        SlowdownPolicy::Warn => {}
        SlowdownPolicy::Fail if baseline_runs >= TRUSTED_RUNS => {
            account.problems.push(context.problem(kind, what));
        }
        SlowdownPolicy::Fail => account.notes.push(format!(
            "{what}; `slowdown: fail` only warns until the baseline has {TRUSTED_RUNS} runs, \
             and it has {baseline_runs}"
        )),
    }
    account
}
