//! The ledger of a whole run, and its verdict.

use serde::Serialize;

use super::account::Account;
use super::choice::Choice;
use super::context::Context;
use super::counts::Counts;
use super::difference::Difference;
use super::durations::Doubled;
use super::findings::{OnRunner, RunnerProfile, RunnerSlowdown, ShardRun, Trend, Vanished};
use super::job::{self, JobLedger};
use super::problem::{Problem, ProblemKind};
use super::row::Row;
use super::scope::Scope;
use super::speed;
use super::timeline::wall_time;
use crate::config::{self, DEFAULT_NAME};
use crate::gate;
use crate::journal::{AllSlow, Results, Runtime, Unmeasured};
use crate::model::{History, NodeKind, OUTPUT_FORMAT, Policy, Purpose, Status, Verdict, counted};
use crate::plan::{ExpectedFrom, Plan, RunOrigin};
use crate::resolve::{gap_in_plan, idle_exclusions};

#[derive(Debug, Serialize)]
pub struct Ledger {
    pub format: u32,
    pub name: String,
    /// The plan's id, if there was a plan.
    pub plan: Option<String>,
    pub origin: Option<RunOrigin>,
    #[serde(skip)]
    pub policy: Policy,
    pub verdict: Verdict,
    pub counts: Counts,
    pub wall_time_s: f64,
    pub gpu_time_s: f64,
    /// From the expected results, by sort.
    pub differences: Vec<Difference>,
    #[serde(skip)]
    pub expected: Option<ExpectedFrom>,
    pub problems: Vec<Problem>,
    /// Worth knowing, and of no weight in the verdict.
    pub notes: Vec<String>,
    #[serde(rename = "changes", skip_serializing_if = "Option::is_none")]
    pub choice: Option<Choice>,
    pub shards: Vec<ShardRun>,
    pub profiles: Vec<RunnerProfile>,
    pub slowdowns: Vec<RunnerSlowdown>,
    #[serde(skip)]
    pub all_slow: Vec<OnRunner<AllSlow>>,
    pub unmeasured: Vec<OnRunner<Unmeasured>>,
    pub vanished: Vec<Vanished>,
    pub doubled: Vec<Doubled>,
    pub runtimes: Vec<OnRunner<Runtime>>,
    #[serde(skip)]
    pub trends: Vec<Trend>,
    /// The name of the branch that history is of, if it is known.
    #[serde(skip)]
    pub base_branch: Option<String>,
    #[serde(rename = "tests")]
    pub rows: Vec<Row>,
    /// Those whose cases stand for them in `rows`. History needs their times, to balance shards.
    #[serde(skip)]
    pub commands: Vec<Row>,
}

/// All that a verdict depends on.
#[derive(Clone, Copy)]
pub struct Evidence<'a> {
    pub results: &'a Results,
    pub history: &'a History,
    pub scope: Scope<'a>,
    pub workflow: Workflow<'a>,
}

/// What Actions says of the run.
#[derive(Clone, Copy, Default)]
pub struct Workflow<'a> {
    /// What the check is called, if not by the plan's name.
    pub name: Option<&'a str>,
    /// Of the jobs that the results come from, each with one or more words such as `success`.
    pub job_results: &'a [String],
    /// How the run ended, when another run is publishing for it.
    pub conclusion: Option<&'a str>,
    /// What that run's own gate said.
    pub own_gate: Option<Verdict>,
    pub is_a_rerun: bool,
    /// Such as an artifact that could not be used.
    pub notes: &'a [String],
    pub base_branch: Option<&'a str>,
}

const BAD_RESULTS: [&str; 2] = ["failure", "cancelled"];

impl Ledger {
    /// Of their whole plan, with no history and no word from Actions.
    pub fn of_results(results: &Results) -> Self {
        let history = &History::default();
        Self::new(&Evidence { results, history, scope: Scope::Plan, workflow: Workflow::default() })
    }

    pub fn new(evidence: &Evidence) -> Self {
        let Evidence { results, workflow, .. } = evidence;
        let mut account = Account::default();
        let mut of_the_gate = Verdict::Incomplete;
        match &results.plan {
            Ok(plan) => (of_the_gate, account) = reconcile(plan, evidence),
            Err(why) => account.problems.push(Problem::new(ProblemKind::NoPlan, why)),
        }
        account.problems.extend(results.planned_apart.iter().map(|runner| planned_apart(runner)));
        account.notes.extend(results.ignored.iter().map(|what| format!("ignored {what}")));
        account.notes.extend_from_slice(workflow.notes);
        if account.verdict(of_the_gate) == Verdict::Passed {
            account.add(workflow.against_a_pass(&account));
        } else if workflow.is_a_rerun && account.has_problem(&[ProblemKind::MissingShard]) {
            account.notes.push(
                "GitHub may not start the jobs that wait for one that was re-run; \
                 if they were skipped, re-run all jobs"
                    .to_owned(),
            );
        }

        account.differences.sort_by_key(|difference| (!difference.is_required, difference.sort));

        let plan = results.plan.as_ref().ok();
        // A plan may have come through an artifact, and its name goes into a check and a comment.
        let planned_name =
            plan.map(|plan| &*plan.name).filter(|name| config::check_name(name).is_ok());
        Self {
            format: OUTPUT_FORMAT,
            name: workflow.name.or(planned_name).unwrap_or(DEFAULT_NAME).to_owned(),
            plan: plan.map(|plan| plan.id.clone()),
            origin: plan.and_then(|plan| plan.origin.clone()),
            policy: plan.map_or(Purpose::Check.policy(), Plan::policy),
            verdict: account.verdict(of_the_gate),
            counts: Counts::of(&account.rows),
            wall_time_s: wall_time(&account.shards),
            gpu_time_s: account.shards.iter().fold(0.0, |total, shard| total + shard.gpu_time_s),
            differences: account.differences,
            expected: plan.and_then(|plan| plan.expected.clone()),
            problems: account.problems,
            notes: account.notes,
            choice: plan.and_then(Choice::of),
            shards: account.shards,
            profiles: account.profiles,
            slowdowns: account.slowdowns,
            all_slow: account.all_slow,
            unmeasured: account.unmeasured,
            vanished: account.vanished,
            doubled: account.doubled,
            runtimes: account.runtimes,
            trends: account.trends,
            base_branch: workflow.base_branch.map(str::to_owned),
            rows: account.rows,
            commands: account.commands,
        }
    }

    /// For an incomplete run, whether running again can help, if that can be said.
    pub fn retry_can_help(&self) -> Option<bool> {
        if self.verdict != Verdict::Incomplete {
            return None;
        }
        let gating = || self.problems.iter().filter(|problem| problem.gating);
        if gating().any(|problem| problem.retry_can_help) {
            return Some(true);
        }
        // A set-up may be a download, and a first job a check of the machine.
        let may_be_passing =
            |problem: &Problem| matches!(problem.kind, ProblemKind::Setup | ProblemKind::HeldBack);
        if gating().any(may_be_passing) { None } else { Some(false) }
    }

    /// Whether no test's failure gates, and running again could mend every problem.
    pub fn calls_for_a_retry(&self) -> bool {
        let mut gating = self.problems.iter().filter(|problem| problem.gating);
        self.retry_can_help() == Some(true) && gating.all(|problem| problem.retry_can_help)
    }

    /// That of the data on which the first of some tests failed, or else the plan's.
    pub fn seed_of_a_failure(&self, plan: &Plan, is_wanted: impl Fn(&Row) -> bool) -> u32 {
        let mut failures = self.rows.iter().filter(|row| row.status.is_failure() && is_wanted(row));
        let offset = failures.find_map(|row| row.failure.as_ref()?.seed_offset);
        plan.seed().wrapping_add(offset.unwrap_or(0))
    }

    /// Whether all that failed is files whose tests never became known.
    pub fn fails_only_for_what_could_not_be_collected(&self) -> bool {
        let failures = self.rows.iter().filter(|row| row.gating && row.status.is_failure());
        let kinds = Vec::from_iter(failures.map(|row| row.kind));
        !kinds.is_empty()
            && kinds.iter().all(|&kind| kind == NodeKind::Container)
            && self.problems.iter().all(|problem| problem.kind.verdict() != Verdict::Failed)
    }
}

/// Returns the gate's verdict too.
fn reconcile(plan: &Plan, evidence: &Evidence) -> (Verdict, Account) {
    let Evidence { results, history, scope, .. } = *evidence;
    let mut contexts = Vec::new();
    for runner in plan.runners() {
        for job in runner.jobs().filter(|job| scope.holds(job)) {
            let is_gating = scope.gates(runner, job);
            contexts.push(Context {
                plan,
                job,
                history,
                only_shard: scope.only_shard(),
                is_gating,
            });
        }
    }
    let journals = &results.journals;
    let checked = Vec::from_iter(contexts.iter().map(|each| job::for_the_gate(each, journals)));
    let jobs = contexts.into_iter().zip(&checked);
    let mut jobs =
        Vec::from_iter(jobs.map(|(context, job)| JobLedger::new(context, job, journals)));
    let verdicts = gate::check(&checked, |place, finding| jobs[place.job].add(place, finding));

    let mut account = Account::default();
    let mut of_jobs = verdicts.of_jobs.into_iter();
    for of_runner in jobs.chunk_by_mut(|a, b| a.context.runner().name == b.context.runner().name) {
        account.add(runner_account(of_runner, &mut of_jobs, scope));
    }
    let judges_the_selection = match evidence.scope {
        Scope::Plan => true,
        Scope::Runner(_) => plan.runners().count() == 1,
        // What a selector names may be in another job, so only a job that ran nothing is suspect.
        Scope::Job { .. } => !account.rows.iter().any(ran),
        Scope::FirstJobs(_) | Scope::Shard(_) => false,
    };
    // A problem that gates may be why nothing ran, and is then the one to tell.
    if judges_the_selection && !account.problems.iter().any(|problem| problem.gating) {
        let listed: Vec<_> = jobs.iter().flat_map(JobLedger::listed).collect();
        let gap = if listed.is_empty() { None } else { gap_in_plan(plan, &listed) };
        account.notes.extend(idle_exclusions(plan, &listed));
        account
            .problems
            .extend(gap.as_ref().map(Problem::of_gap).or_else(|| nothing_ran(&account)));
    }
    (verdicts.of_the_run, account)
}

/// `jobs` are those of one runner, first ones first, and `verdicts` goes on with the gate's for them.
fn runner_account(
    jobs: &mut [JobLedger],
    verdicts: &mut impl Iterator<Item = Verdict>,
    scope: Scope,
) -> Account {
    let mut account = Account::default();
    let mut held_back = None;
    for (job, verdict) in jobs.iter_mut().zip(verdicts) {
        let planned = job.context.job;
        for shard in job.shards.iter_mut().filter(|shard| !planned.first && shard.journal.is_none())
        {
            shard.held_back.clone_from(&held_back);
        }
        let own = job.account(verdict);
        // A first job holds the others back whether or not it is required.
        let went_wrong = verdict != Verdict::Passed || !own.problems.is_empty();
        if planned.first && went_wrong && matches!(scope, Scope::Plan | Scope::Runner(_)) {
            let name = planned.name.as_deref().unwrap_or_default();
            held_back.get_or_insert(format!("the first job {name} did not pass"));
        }
        account.add(own);
    }
    account.problems.extend(held_back.and_then(|why| unstarted_jobs(jobs, &why)));
    account.runtimes.sort();
    account.runtimes.dedup();
    if let Some(found) = speed::profile(jobs.iter().flat_map(|job| &job.shards)) {
        account.profiles.push(OnRunner { runner: jobs[0].context.runner().name.clone(), found });
    }
    account
}

/// One problem for them all.
fn unstarted_jobs(jobs: &[JobLedger], why: &str) -> Option<Problem> {
    let was_held = |job: &&JobLedger| job.shards.iter().any(|shard| shard.held_back.is_some());
    let held = Vec::from_iter(jobs.iter().filter(was_held));
    let context = &held.iter().max_by_key(|job| job.context.is_gating)?.context;
    let jobs = counted(held.len(), "job");
    let message = format!("{}: {jobs} did not start, because {why}", context.runner().name);
    Some(context.problem(ProblemKind::HeldBack, message))
}

fn ran(row: &Row) -> bool {
    row.status.ended_in_a_pass() || row.status.is_failure()
}

/// Trouble on runners that are not required is forgiven only beside some test that did run.
fn nothing_ran(account: &Account) -> Option<Problem> {
    let was_due = |row: &Row| row.status != Status::Excluded;
    let expected_tests = !account.problems.is_empty() || account.rows.iter().any(was_due);
    if !expected_tests || account.rows.iter().any(ran) {
        return None;
    }
    let retry_can_help = account.problems.iter().any(|problem| problem.retry_can_help);
    let problem = Problem::new(ProblemKind::NothingPassed, "no test ran on any runner");
    Some(Problem { retry_can_help, ..problem })
}

fn planned_apart(runner: &str) -> Problem {
    let message = format!(
        "{runner} is in another plan of this run, so its results do not count; \
         plan once for all runners, or give each its own name"
    );
    Problem { retry_can_help: false, ..Problem::new(ProblemKind::NoPlan, message) }
}

impl Workflow<'_> {
    fn against_a_pass(&self, passed: &Account) -> Account {
        let mut account = Account::default();
        let mut results =
            self.job_results.iter().flat_map(|all| all.split(|c| !char::is_alphabetic(c)));
        // In a run that passed, these are of jobs that are not required. GitHub cancels such a job
        // if no machine takes it, or at its time limit, whatever its `continue-on-error`.
        let has_lost_a_job =
            passed.has_problem(&[ProblemKind::MissingShard, ProblemKind::Unfinished]);
        let is_unexplained =
            |result: &&str| *result == "failure" || *result == "cancelled" && !has_lost_a_job;
        if let Some(result) = results.find(is_unexplained) {
            let message = format!(
                "a required job ended in `{result}`, though the results that it left passed"
            );
            account.problems.push(Problem::new(ProblemKind::Job, message));
        } else if let Some(verdict) = self.own_gate.filter(|verdict| *verdict != Verdict::Passed) {
            let message =
                format!("these results pass here, but their run's summary was `{verdict}`");
            let retry_can_help = verdict == Verdict::Incomplete;
            account
                .problems
                .push(Problem { retry_can_help, ..Problem::new(ProblemKind::Job, message) });
        } else if let Some(result) = self.conclusion.filter(|result| BAD_RESULTS.contains(result)) {
            // Only a note, because the job that failed may have nothing to do with these tests.
            account.notes.push(format!("these results passed, but their run ended in {result}"));
        }
        account
    }
}
