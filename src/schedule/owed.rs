//! What a test is still owed, given all that is known. These rules are the same whether the facts
//! come from a process that has just ended or from the journal of a run that was stopped.

use super::dependencies::{Dependencies, Fate, Passage};
use super::facts::{AttemptFacts, Facts};
use super::health::Health;
use super::lane::{Lane, Round};
use super::task::{Demand, Devices, Excusal, Isolation, Limits, Pool, TestId};
use crate::journal::attempts::{Tried, decide, decide_strictly, pardon};
use crate::journal::{Doubt, Ending};
use crate::model::{Cause, Outcome, Status};

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Owed {
    Attempt(Lane),
    /// Its process was not seen to end. It must run again, unless the run is red anyway.
    RerunIfGreen(Lane),
    /// The same, even in a red run: what looked like a pass may have been a skip, or have an error
    /// that only the wrapper knew of.
    Rerun(Lane),
    /// It failed in a shared process and passed alone. Whatever comes after it waits, so that the
    /// failure can still be replayed.
    Examination,
    Nothing(Status),
    /// It comes after tests that have not all ended.
    Waiting,
    /// One of them has not ended as it needs.
    Blocked,
    /// It has no result, and running it again could cost more devices.
    Withheld,
}

impl Owed {
    pub fn fate(self) -> Fate {
        match self {
            Self::Nothing(status) if status.ended_in_a_pass() => Fate::Passed,
            Self::Nothing(Status::Skipped) => Fate::Skipped,
            Self::Nothing(_) | Self::Blocked => Fate::Worse,
            _ => Fate::Pending,
        }
    }
}

/// What this session has learnt of a test, and the journal does not hold.
#[derive(Clone, Copy, Default)]
pub struct Hint {
    /// After a process that told nothing usable: the most tests to share one with, itself included.
    pub most: Option<usize>,
    /// The device of that process, if it died.
    pub died_on: Option<usize>,
    pub is_examined: bool,
}

/// All that is known of one test.
pub struct Review<'a> {
    pub test: TestId,
    /// Its attempts that have not been struck out.
    pub counted: Vec<AttemptFacts>,
    pub facts: &'a Facts<'a>,
    pub health: &'a Health,
    pub dependencies: &'a Dependencies,
    pub pool: &'a Pool,
    pub limits: Limits,
    pub hint: Hint,
    /// The run is red for several failures, and none has turned out to be a flake.
    pub has_enough_failures: bool,
}

impl Review<'_> {
    pub fn owed(&self) -> Owed {
        let passage = self.dependencies.passage_for(self.test);
        if passage == Passage::Shut && self.counted.iter().all(|attempt| self.is_spent(attempt)) {
            return Owed::Blocked;
        }
        let tried: Vec<Tried> = self.counted.iter().map(|attempt| attempt.tried).collect();
        let decided =
            if self.limits.repeats.is_some() { decide_strictly(&tried) } else { decide(&tried) };
        let status = decided.map_or(Status::NotRun, |decided| decided.status);
        let Some(more) = self.more_work() else {
            let is_unexplained = status == Status::Flaky
                && !self.hint.is_examined
                && self.facts.tests[self.test].test.excusal.is_none()
                && self.facts.unexplained_failure(self.test).is_some();
            return if is_unexplained { Owed::Examination } else { Owed::Nothing(status) };
        };
        if passage == Passage::Undecided {
            return Owed::Waiting;
        }
        if self.health.distrusts(self.facts.tests[self.test].test.key) && !status.is_failure() {
            return Owed::Withheld;
        }
        more
    }

    /// `None` if its status is settled.
    fn more_work(&self) -> Option<Owed> {
        let lane = self.usual_lane();
        let Some(last) = self.counted.iter().rfind(|attempt| !self.is_spent(attempt)) else {
            return Some(Owed::Attempt(lane));
        };
        if self.is_owed_a_repeat(last) {
            return Some(Owed::Attempt(lane));
        }
        let ended_badly = |attempt: &AttemptFacts| attempt.tried.cause == Some(Cause::Exit);
        if self.is_a_culprit() || self.counted.iter().any(ended_badly) {
            return None;
        }
        let is_from_an_earlier_attempt = self.facts.second_attempts_since(last.process) > 0;
        if is_from_an_earlier_attempt && last.tried.outcome.went_well() && self.is_owed_a_pardon() {
            return Some(Owed::Attempt(Lane { is_a_retry: true, ..lane }));
        }
        match last.tried.outcome {
            Outcome::Passed => self.after_pass(last, lane),
            Outcome::Skipped => self.after_skip(last, lane),
            Outcome::NotRun if self.had_too_few_gpus(last, lane) => Some(Owed::Attempt(lane)),
            Outcome::NotRun => None,
            Outcome::Failed | Outcome::Crashed | Outcome::TimedOut => {
                self.after_failure(last, lane)
            }
        }
    }

    /// One that does not start, or harms its GPU, is not asked again.
    fn is_owed_a_repeat(&self, last: &AttemptFacts) -> bool {
        let facts = &self.facts.tests[self.test];
        self.repeats_left() > 0
            && last.tried.outcome != Outcome::NotRun
            && !self.is_a_culprit()
            && !facts.has_hung_a_device
    }

    pub fn repeats_left(&self) -> usize {
        let made = self.counted.iter().filter(|attempt| !self.is_spent(attempt)).count();
        (self.limits.repeats.unwrap_or(0) as usize).saturating_sub(made)
    }

    fn is_a_culprit(&self) -> bool {
        self.facts.processes.is_a_culprit(self.facts.key(self.test))
    }

    /// An attempt that came to nothing is made again when the run is resumed. So is a fixture's,
    /// once what it did has been undone.
    fn is_spent(&self, attempt: &AttemptFacts) -> bool {
        if attempt.process <= self.facts.tests[self.test].undone_up_to {
            return !attempt.tried.outcome.is_failure();
        }
        let is_earlier = attempt.process <= self.facts.last_earlier_process;
        attempt.tried.outcome == Outcome::NotRun
            && (is_earlier || attempt.tried.cause == Some(Cause::Stopped))
    }

    pub fn usual_lane(&self) -> Lane {
        let test = self.facts.tests[self.test].test;
        let outcomes = || self.counted.iter().map(|attempt| attempt.tried.outcome);
        let mut demand = test.demand;
        // Not every test that needs several GPUs is marked, so one that skips is given them all.
        let could_have_more = self.health.has_more_gpus_for(&test, 1);
        if could_have_more && self.counted.iter().any(may_have_lacked_gpus) {
            demand = Demand { devices: Devices::Working, ..demand.to_itself() };
        }
        // If it brings down another device, there must be nothing else to blame.
        let is_suspect = self.health.suspects(test.key);
        // A rate of failure counts a neighbour's faults only where `--jobs` has asked for neighbours.
        let is_repeated = self.limits.repeats.is_some()
            && !self.limits.overlaps_repeats
            && self.health.has_gpus();
        if is_suspect || is_repeated || self.counted.iter().any(may_be_a_neighbours_doing) {
            demand = demand.to_itself();
        }
        let is_in_question = is_suspect || outcomes().any(Outcome::is_failure);
        let lane = Lane {
            demand,
            most: if test.isolation == Isolation::None { usize::MAX } else { 1 },
            joins_bundles: true,
            pool: test.pool,
            round: Round::Usual,
            may_be_excused: test.excusal.is_some(),
            is_in_question,
            is_awaited: self.dependencies.is_awaited(self.test),
            confirms_a_hang: false,
            is_a_retry: false,
            failed_on: self.hint.died_on,
            after_a_probe: is_suspect,
        };
        if test.isolation == Isolation::Alone || is_in_question {
            return lane.at_most(1);
        }
        self.hint.most.map_or(lane, |most| lane.at_most(most))
    }

    /// Whether it left something out with fewer GPUs than its `lane` would give it.
    fn had_too_few_gpus(&self, last: &AttemptFacts, lane: Lane) -> bool {
        let had = self.facts.batches[&last.process].devices.len();
        may_have_lacked_gpus(last)
            && lane.demand.devices == Devices::Working
            && had < self.health.usable(lane.demand.barred).count()
    }

    /// Whether it skipped, wholly or in part, and we or a sick device may be why.
    fn has_a_doubtful_skip(&self, last: &AttemptFacts, lane: Lane) -> bool {
        let test = &self.facts.tests[self.test].test;
        let had = self.facts.batches[&last.process].devices.len();
        // The gate counts only a skip that was made with all the GPUs there were.
        let has_lost_the_others = last.had_fewer_gpus && !self.health.has_more_gpus_for(test, had);
        last.tried.has_a_skip()
            && (last.crowded
                || has_lost_the_others
                || self.had_too_few_gpus(last, lane)
                || self.health.was_left_unvouched(last.process))
    }

    fn after_pass(&self, last: &AttemptFacts, lane: Lane) -> Option<Owed> {
        let passes = self.counted.iter().filter(|attempt| attempt.tried.outcome == Outcome::Passed);
        if passes.count() < self.limits.passes_needed as usize
            || self.has_a_doubtful_skip(last, lane)
        {
            return Some(Owed::Attempt(lane));
        }
        self.for_its_process(last, lane)
    }

    fn after_skip(&self, last: &AttemptFacts, lane: Lane) -> Option<Owed> {
        if self.facts.processes.ending(last.process) == Some(Ending::Badly) {
            // The tests of a failed set-up look skipped too. Alone, the two can be told apart.
            Some(Owed::Attempt(lane.at_most(1)))
        } else if self.has_a_doubtful_skip(last, lane) {
            Some(Owed::Attempt(lane))
        } else if last.skipped_after_a_run {
            // The earlier test may be why it skipped.
            Some(Owed::Attempt(Lane { round: Round::Skips, ..lane }))
        } else {
            self.for_its_process(last, lane)
        }
    }

    /// What a pass or skip is owed for the way that its process ended.
    fn for_its_process(&self, last: &AttemptFacts, lane: Lane) -> Option<Owed> {
        if last.alone {
            return None;
        }
        let is_in_doubt = |why| self.facts.processes.is_in_doubt(last.process, why);
        let may_have_skipped = is_in_doubt(Doubt::LostOutput)
            && last.is_brief
            && last.tried.outcome == Outcome::Passed;
        let proof = Lane { round: Round::ForItsExit, ..lane };
        match self.facts.processes.ending(last.process) {
            Some(Ending::Well) => None,
            Some(Ending::Badly) if is_in_doubt(Doubt::SickDevice) => Some(Owed::Attempt(lane)),
            // The run fails for that, whichever test is found to have caused it.
            Some(Ending::Badly) => None,
            // Others wait for its pass, and must not be followed by another run of it.
            Some(Ending::Early) if lane.is_awaited => Some(Owed::Rerun(proof)),
            Some(Ending::Early) if may_have_skipped || is_in_doubt(Doubt::UnheardWrapper) => {
                Some(Owed::Rerun(proof))
            }
            Some(Ending::Early) => Some(Owed::RerunIfGreen(proof)),
            // The test runs again in a full batch first, where it may yet break another test.
            Some(Ending::Cancelled) | None if self.counted.len() == 1 => Some(Owed::Attempt(lane)),
            // Later batches are halved, or a run that is always stopped after so long would never end.
            Some(Ending::Cancelled) | None => {
                let half = self.facts.batches[&last.process].tests.len().div_ceil(2);
                Some(Owed::Attempt(lane.at_most(half)))
            }
        }
    }

    fn after_failure(&self, last: &AttemptFacts, lane: Lane) -> Option<Owed> {
        // A pass alone is a second chance only if its own runner would run it alone, or it failed so.
        let is_a_retry = self.retries() > 0 && (last.alone || self.pool.is_shared_by_us);
        let mut again = Lane { failed_on: self.only_device_of(last), is_a_retry, ..lane };
        if self.needs_no_confirmation(last) {
            return None;
        }
        if may_be_a_neighbours_doing(last) || self.has_a_doubtful_skip(last, lane) {
            return Some(Owed::Attempt(again));
        }
        if self.facts.tests[self.test].has_hung_a_device {
            return None;
        }
        if !last.alone {
            again.confirms_a_hang = last.tried.outcome == Outcome::TimedOut;
            return Some(Owed::Attempt(again));
        }
        let is_confirmed = |attempt: &&AttemptFacts| {
            attempt.tried.outcome.is_failure()
                && attempt.alone
                && !may_be_a_neighbours_doing(attempt)
        };
        let confirmed = self.counted.iter().filter(is_confirmed).count();
        if confirmed <= self.retries() { Some(Owed::Attempt(again)) } else { None }
    }

    fn needs_no_confirmation(&self, last: &AttemptFacts) -> bool {
        let test = self.facts.tests[self.test].test;
        let went_on = self.facts.processes.ending(last.process) == Some(Ending::Well);
        let is_a_wrong_answer = last.tried.outcome == Outcome::Failed
            && last.tried.cause.is_none()
            && self.retries() == 0;
        match test.excusal {
            Some(Excusal::Expected(_)) => last.is_as_expected && (last.alone || went_on),
            Some(Excusal::Quarantined) => is_a_wrong_answer && went_on,
            Some(Excusal::Perhaps) => false,
            // One more in a red run, in company that its own runner would have given it.
            None => {
                self.has_enough_failures
                    && is_a_wrong_answer
                    && !self.pool.confirms_every_failure
                    && (last.alone || went_on && !self.pool.is_shared_by_us)
                    && (!last.crowded || test.demand.devices == Devices::BySpec)
            }
        }
    }

    /// Those of `--retries`, and one for each second attempt that has begun since it first failed.
    pub fn retries(&self) -> usize {
        let first_failure = self.counted.iter().find(|attempt| attempt.tried.outcome.is_failure());
        let since = |failure: &AttemptFacts| self.facts.second_attempts_since(failure.process);
        self.limits.retries as usize + first_failure.map_or(0, since)
    }

    /// In a second attempt, a flake that fails the run may earn the pardon of a retry. One that broke
    /// in its own runner's company must earn that in a replay.
    fn is_owed_a_pardon(&self) -> bool {
        let tried = Vec::from_iter(self.counted.iter().map(|attempt| attempt.tried));
        let failures = || self.counted.iter().filter(|attempt| attempt.tried.outcome.is_failure());
        self.facts.tests[self.test].test.needs_a_pardon
            && failures().next().is_some()
            && failures().all(|failure| failure.alone || self.pool.is_shared_by_us)
            && self.facts.processes.blame(self.facts.key(self.test)).is_none()
            && pardon(&tried).is_none()
    }

    fn only_device_of(&self, attempt: &AttemptFacts) -> Option<usize> {
        let [id] = &self.facts.batches[&attempt.process].devices[..] else { return None };
        self.health.working().find(|&device| self.health.id(device) == Some(id))
    }
}

/// It skipped, wholly or in part, or its binary no longer had it.
fn may_have_lacked_gpus(attempt: &AttemptFacts) -> bool {
    attempt.tried.has_a_skip() || attempt.tried.cause == Some(Cause::PassedOver)
}

/// A hang or fault takes every process on its GPU with it, and many tests skip when memory is short.
fn may_be_a_neighbours_doing(attempt: &AttemptFacts) -> bool {
    attempt.crowded && (attempt.tried.outcome.is_failure() || attempt.tried.has_a_skip())
}
