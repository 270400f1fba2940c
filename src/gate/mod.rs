//! The verdict: the worst that any [`Finding`] comes to, where `passed` < `incomplete` < `failed`.
//! Whatever a journal fails to show is a finding too:
//!
//! 1. Every planned shard has a finished journal with no trouble in it, and a job's shards agree on
//!    the list of tests.
//! 2. Every planned entry and every listed test is a node of that list, as far as the suite does not
//!    allow entries to be absent. Every selected node has an attempt that counts, and every attempt
//!    belongs to a selected node.
//! 3. A pass or a skip counts only if its process was seen to end well. A skip also needs a good
//!    probe of its GPUs afterwards, and must not be owed to our sharing or pinning.
//! 4. A failure or a flake is red unless a [`Waiver`] names it. Under `expected`, so is any other
//!    result that differs from its line, and a line whose test is gone.
//!
//! Each event is taken as true: what a framework said, which binaries the shard found and which
//! tests it selected, which attempts are void, and whether our own reporter broke a test. So is the
//! list of jobs, and of a shard's journals only the latest counts. Nothing is read but the values
//! in [`Job`], and a test holds the gate to that.
//!
//! The ledger is told each finding. It cannot change what is returned, and adds the problems that
//! take more than a journal to see, such as a selection that matched nothing.

mod evidence;
mod expected;
mod finding;
mod given;
mod judge;
mod lists;

use std::collections::HashSet;

pub use self::evidence::Evidence;
pub use self::expected::Difference;
pub use self::finding::{Discrepancy, Finding, Place};
pub use self::given::{Entry, Job, Shard, Suite};
pub use self::judge::{Judged, Try, Unconfirmed, Waiver};
pub use self::lists::Absences;
use crate::journal::TroubleKind;
use crate::model::{Disposition, FlakyPolicy, Status, Verdict};

pub struct Verdicts {
    pub of_the_run: Verdict,
    /// Whether or not each is required.
    pub of_jobs: Vec<Verdict>,
}

pub fn check<'a>(jobs: &'a [Job<'a>], mut tell: impl FnMut(Place, Finding<'a>)) -> Verdicts {
    let mut verdicts = Verdicts { of_the_run: Verdict::Passed, of_jobs: Vec::new() };
    for (position, job) in jobs.iter().enumerate() {
        let mut verdict = Verdict::Passed;
        let mut find = |suite, shard, finding: Finding<'a>| {
            verdict = verdict.max(finding.verdict());
            tell(Place { job: position, suite, shard }, finding);
        };
        for shard in 0..job.shards.len() {
            check_shard(job, shard, &mut |suite, finding| find(suite, Some(shard), finding));
        }
        for (at, suite) in job.suites.iter().enumerate() {
            lists::check(job, suite, &mut |shard, finding| find(Some(at), shard, finding));
            for line in expected::gone(job, suite) {
                find(None, None, Finding::Gone(line));
            }
        }
        if job.shards.first().is_some_and(|first| first.id.shard.index == 1) {
            job.lines_of_no_suite.iter().for_each(|line| find(None, None, Finding::Gone(line)));
        }
        verdicts.of_jobs.push(verdict);
        if job.is_required {
            verdicts.of_the_run = verdicts.of_the_run.max(verdict);
        }
    }
    verdicts
}

fn check_shard<'a>(
    job: &'a Job<'a>,
    position: usize,
    find: &mut impl FnMut(Option<usize>, Finding<'a>),
) {
    let shard = &job.shards[position];
    let Some(journal) = shard.journal else { return find(None, Finding::MissingShard) };
    if !journal.session.finished || journal.session.stopped.is_some() {
        find(None, Finding::Unfinished);
    }
    for trouble in journal.troubles() {
        find(None, Finding::Trouble(trouble));
    }
    for exit in shard.evidence.bad_exits() {
        find(None, Finding::BadExit(exit));
    }
    if let Some(process) = shard.evidence.bad_end_without_cause {
        find(None, Finding::Discrepancy(Discrepancy::BadEndWithoutCause { process }));
    }

    let attempts = &shard.evidence.attempts;
    let mut tally = Tally { selected: 0, has_a_node: vec![false; attempts.len()] };
    for (at, suite) in job.suites.iter().enumerate() {
        let terms =
            judge::Terms { job, shard, journal, suite, settings: &suite.settings[position] };
        check_nodes(&terms, &mut tally, &mut |finding| find(Some(at), finding));
    }
    let scheduled = journal.session.scheduled;
    if scheduled != Some(tally.selected) {
        find(
            None,
            Finding::Discrepancy(Discrepancy::Count { scheduled, selected: tally.selected }),
        );
    }
    if let Some(stray) = tally.has_a_node.iter().position(|&has_one| !has_one) {
        find(None, Finding::Discrepancy(Discrepancy::StrayAttempt(attempts[stray].key())));
    }
}

struct Tally {
    selected: usize,
    /// For each attempt that counts.
    has_a_node: Vec<bool>,
}

/// Of one suite in one shard.
fn check_nodes<'a>(
    terms: &judge::Terms<'a>,
    tally: &mut Tally,
    find: &mut impl FnMut(Finding<'a>),
) {
    let judge::Terms { job, shard, journal, suite, settings } = *terms;
    let is_planned = |index: &u32| job.shards.iter().any(|it| it.id.shard.index == *index);
    let is_sick = journal.troubles().any(|trouble| trouble.kind == TroubleKind::Machine);
    let mut red_binaries = HashSet::new();
    for (binary, list) in journal.session.lists_of(suite.name) {
        if !list.has_a_node_for_each_test() {
            find(Finding::Discrepancy(Discrepancy::TestsWithoutNodes { binary }));
        }
        let mut resolutions = list.resolved.iter().flat_map(|resolved| &resolved.resolutions);
        if job.is_whole && !resolutions.all(|each| each.shards.iter().all(is_planned)) {
            find(Finding::Discrepancy(Discrepancy::NodesInNoShard { binary }));
        }
        for node in list.nodes().filter(|node| node.is_in_shard(shard.id.shard.index)) {
            match &node.resolution.disposition {
                Disposition::Repeat => {}
                Disposition::Excluded(_) => find(Finding::Excluded(node)),
                Disposition::Refused => find(Finding::Refused(node)),
                Disposition::Runs(_) => {
                    let own = shard.evidence.range_of(node.key());
                    tally.selected += 1;
                    if tally.has_a_node[own.clone()].contains(&true) {
                        find(Finding::Discrepancy(Discrepancy::Twins(node.key())));
                    }
                    tally.has_a_node[own.clone()].fill(true);
                    let (mut judged, cases) = terms.judge(node, &shard.evidence.attempts[own]);
                    let unconfirmed = terms.why_unconfirmed(&judged);
                    // A skip that may be the machine's doing is no result to accept. Either doubt
                    // leaves the run incomplete.
                    let is_doubted =
                        is_sick || unconfirmed.is_some_and(|why| why != Unconfirmed::ProcessEnd);
                    if judged.status == Status::Skipped && is_doubted {
                        judged.difference = None;
                    }
                    if let Some(why) = unconfirmed {
                        find(Finding::Discrepancy(Discrepancy::Unconfirmed(node.key(), why)));
                    }
                    if judged.status != Status::Flaky && judged.verdict() != Verdict::Passed {
                        red_binaries.insert(binary);
                    }
                    find(Finding::Test { node, judged, cases });
                }
            }
        }
    }
    // A test that went wrong explains its binary's death, and is red already.
    for death in shard.evidence.deaths.iter().filter(|death| death.suite == suite.name) {
        if !red_binaries.contains(&*death.binary) {
            let is_waived = settings.flaky == Some(FlakyPolicy::Warn);
            find(Finding::FlakyBinary { death, is_waived });
        }
    }
}
