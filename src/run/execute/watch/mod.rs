//! Follows one process's events and says what they amount to, and whether the process ended well.
//! Pure, but for reading the clock.

mod alone;
mod death;
mod shared;

use std::collections::{HashMap, HashSet};
use std::time::{Duration, Instant};

pub use self::death::Death;
use super::faults;
use super::report::{News, Observed, Report};
use super::time_limit::TimeLimit;
use crate::framework::{Ended, Event, GoodExit, Mode, StraySkip};
use crate::model::{Detail, Outcome};
use crate::process::Exit;
use crate::schedule::{AtAFailure, TestId, Unclear};

/// Tests may be repeated on purpose, but must not hold the time limit off for ever.
const MOST_STARTS_EACH: usize = 64;
/// Tests shorter than this pass by too quickly to tell which of them had a child.
const DISTINCT: Duration = Duration::from_millis(10);
/// A process has a tenth of the time that is left in which to show its rate.
const PART_TO_JUDGE_BY: u32 = 10;

pub struct Watch<'a> {
    wanted: HashMap<&'a str, TestId>,
    /// The tests that run only for the wanted ones' sake.
    escort: HashSet<&'a str>,
    mode: Mode,
    at_a_failure: AtAFailure,
    /// It went on from the test that ended last, though that failed.
    follows_a_failure: bool,
    spawned: Instant,
    /// When a test last started or ended. The time limit counts from here.
    pub progressed: Instant,
    /// In place of the time limit, once the test has said that it wants another.
    pub new_limit: Option<TimeLimit>,
    /// How many bytes the process had printed before the events that are now being taken.
    pub earlier_output: u64,
    starts: usize,
    current: Option<Observed>,
    /// The running test has had a child, which the reporter may have broken.
    current_is_doubted: bool,
    /// With the worst that has been said of each.
    ended: HashMap<TestId, Outcome>,
    last_ended: Option<TestId>,
    /// The results that a shared process has gone on from, until they are taken.
    untold: Vec<Observed>,
    told_passes: Vec<TestId>,
    unclear: Unclear,
    /// The failure that stops it, or any result of a test that runs alone.
    result: Option<Observed>,
    outside: Option<FailureOutside>,
    refusal: Option<&'static str>,
    stray_skip: Option<StraySkip>,
    process_error: Option<String>,
    is_interleaved: bool,
    cost_of_sharing: Duration,
    /// The tests that its ranks were in when it ended, if they were not all in one.
    unfinished: Vec<TestId>,
    closed: Option<GoodExit>,
    failure_statuses: Vec<i32>,
    /// These two count every test that it ran, wanted or not.
    some_test_failed: bool,
    some_test_passed: bool,
}

struct FailureOutside {
    detail: Detail,
    is_set_up: bool,
    is_told: bool,
}

impl<'a> Watch<'a> {
    pub fn new(
        wanted: HashMap<&'a str, TestId>,
        escort: HashSet<&'a str>,
        mode: Mode,
        at_a_failure: AtAFailure,
    ) -> Self {
        let now = Instant::now();
        Self {
            wanted,
            escort,
            mode,
            at_a_failure,
            follows_a_failure: false,
            spawned: now,
            progressed: now,
            new_limit: None,
            earlier_output: 0,
            starts: 0,
            current: None,
            current_is_doubted: false,
            ended: HashMap::new(),
            last_ended: None,
            untold: Vec::new(),
            told_passes: Vec::new(),
            unclear: Unclear::default(),
            result: None,
            outside: None,
            refusal: None,
            stray_skip: None,
            process_error: None,
            is_interleaved: false,
            cost_of_sharing: Duration::ZERO,
            unfinished: Vec::new(),
            closed: None,
            failure_statuses: vec![1],
            some_test_failed: false,
            some_test_passed: false,
        }
    }

    /// Whether nothing more that a shared process says may count.
    pub fn is_spoilt(&self) -> bool {
        self.mode == Mode::Shared && (self.result.is_some() || self.is_interleaved)
    }

    pub fn is_shared(&self) -> bool {
        self.mode == Mode::Shared
    }

    pub fn running_test(&self) -> Option<TestId> {
        match self.mode {
            Mode::Alone => self.wanted.values().next().copied(),
            Mode::Shared => self.current.as_ref().map(|current| current.test),
        }
    }

    pub fn is_judged_by_status(&self) -> bool {
        self.closed == Some(GoodExit::AnyStatus)
    }

    /// Whether, at the rate of its tests so far, it would still be running after `time`.
    pub fn will_outlast(&self, time: Duration) -> bool {
        let elapsed = self.spawned.elapsed();
        let part_done = self.ended.len() as f64 / self.wanted.len() as f64;
        part_done > 0.0 && elapsed > time / PART_TO_JUDGE_BY && elapsed > time.mul_f64(part_done)
    }

    pub fn has_started_a_test(&self) -> bool {
        self.starts > 0
    }

    /// What a shared process has shown since this was last called.
    pub fn take_news(&mut self) -> News {
        let passes = self.untold.iter().filter(|observed| observed.outcome == Outcome::Passed);
        self.told_passes.extend(passes.map(|pass| pass.test));
        let mut news =
            News { results: std::mem::take(&mut self.untold), failure_outside: None, delay: None };
        if let Some(outside) = &mut self.outside
            && self.mode == Mode::Shared
            && !outside.is_told
        {
            outside.is_told = true;
            news.failure_outside = Some(outside.as_detail());
        }
        news
    }

    /// Some test has had a child since `take_news`, so what they seemed to do does not count.
    pub fn doubt_recent(&mut self) {
        for observed in std::mem::take(&mut self.untold) {
            if observed.outcome.is_failure() {
                // Our reporter may be why, so nothing after it counts.
                self.result = Some(observed);
                break;
            }
            self.set_aside(&observed);
        }
        self.current_is_doubted = self.current.is_some();
    }

    fn set_aside(&mut self, doubted: &Observed) {
        if doubted.duration >= DISTINCT {
            self.unclear.for_a_process_each.push(doubted.test);
        } else {
            self.unclear.for_smaller_batches.push(doubted.test);
        }
    }

    pub fn take(&mut self, event: Event) {
        match event {
            Event::StraySkip(stray) => self.stray_skip = Some(stray),
            _ if self.is_spoilt() || self.refusal.is_some() => {}
            Event::Refused(reason) => self.refusal = Some(reason),
            Event::ProcessError(process_error) => self.process_error = Some(process_error),
            Event::Interleaved => self.is_interleaved = true,
            Event::CostOfSharing(cost) => self.cost_of_sharing = cost,
            Event::Captured(_) => {}
            Event::SeveralUnfinished(names) => {
                let wanted = names.iter().filter_map(|name| self.wanted.get(&**name));
                self.unfinished = wanted.copied().collect();
            }
            Event::NewLimit(limit) => {
                self.progressed = Instant::now();
                self.new_limit = Some(limit.into());
            }
            Event::FailureStatus(status) => self.failure_statuses.push(status),
            Event::Closed(good_exit) => self.closed = Some(good_exit),
            Event::Started(name) => self.start(&name),
            Event::Unfinished(detail) => {
                if let Some(current) = &mut self.current {
                    current.detail = detail;
                }
            }
            Event::Ended(ended) => {
                let current = self.current.take();
                self.end(current, ended);
            }
            Event::Reported(name, ended) if self.escort.contains(&*name) => {
                self.end_in_the_escort(&name, ended);
            }
            Event::Reported(name, ended) => {
                let test = self.wanted.get(&*name).copied();
                let started = self.current.take_if(|current| Some(current.test) == test);
                self.end(started.or(test.map(|test| Observed::new(test, ended.outcome))), ended);
            }
            Event::FailedOutside(detail) => self.fail_outside(detail),
        }
    }

    fn fail_outside(&mut self, detail: Detail) {
        let is_set_up = self.ended.is_empty();
        self.outside.get_or_insert(FailureOutside { detail, is_set_up, is_told: false });
    }

    /// The escort is the wanted tests' set-up and tear-down, and fails as those do.
    fn end_in_the_escort(&mut self, name: &str, Ended { outcome, mut detail, .. }: Ended) {
        self.progressed = Instant::now();
        self.some_test_passed |= outcome == Outcome::Passed;
        if outcome.is_failure() {
            detail
                .lead_with(&format!("{name}, which had to run again in the same process, failed"));
            self.fail_outside(detail);
        }
    }

    fn start(&mut self, name: &str) {
        let test = self.wanted.get(name).copied();
        // Another rank may be in it already.
        if self.current.as_ref().is_none_or(|current| Some(current.test) != test) {
            self.current_is_doubted = false;
            let earlier_output = if self.is_shared() { self.earlier_output } else { 0 };
            self.current = test
                .map(|test| Observed { earlier_output, ..Observed::new(test, Outcome::Crashed) });
        }
        let Some(current) = &mut self.current else { return };
        if self.mode == Mode::Shared && self.starts == 0 {
            current.startup = Some(self.spawned.elapsed());
        }
        self.starts += 1;
        self.note_progress();
    }

    fn note_progress(&mut self) {
        if self.mode == Mode::Shared && self.starts <= MOST_STARTS_EACH * self.wanted.len() {
            self.progressed = Instant::now();
        }
    }

    /// `started` is `None` for a test that was not wanted.
    fn end(&mut self, started: Option<Observed>, Ended { outcome, seconds, detail }: Ended) {
        // Whatever runs before a test that is alone, it needs, and would have before it again.
        let follows_a_run = self.is_shared() && (self.some_test_failed || self.some_test_passed);
        self.some_test_failed |= outcome.is_failure();
        self.some_test_passed |= outcome == Outcome::Passed;
        let Some(started) = started else { return };
        let measured = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = measured.unwrap_or(started.began.elapsed());
        let observed = Observed { outcome, duration, detail, follows_a_run, ..started };
        self.note_progress();
        self.last_ended = Some(observed.test);
        // Ranks, a forked child and a profiler's second pass repeat tests. Only worse is news then.
        if self.ended.get(&observed.test).is_some_and(|&before| before.worse(outcome) == before) {
            return;
        }
        self.ended.insert(observed.test, outcome);
        self.follows_a_failure = self.goes_on_after(&observed);
        if self.follows_a_failure {
            self.untold.push(observed);
        } else if outcome.is_failure() || self.mode == Mode::Alone {
            self.result = Some(observed);
        } else if self.current_is_doubted {
            self.set_aside(&observed);
        } else {
            self.untold.push(observed);
        }
    }

    /// Not after two failures in a row, since the first may have spoilt the process for good.
    fn goes_on_after(&self, observed: &Observed) -> bool {
        let may_go_on = match self.at_a_failure {
            AtAFailure::Stop => false,
            AtAFailure::GoOn => !self.follows_a_failure,
            AtAFailure::AlwaysGoOn => true,
        };
        self.mode == Mode::Shared
            && may_go_on
            && !self.current_is_doubted
            && is_ordinary_failure(observed)
    }

    /// Whether the framework closed its run, and the exit status is one that the run explains.
    fn ended_well(&self, death: &Death) -> bool {
        let (Some(good_exit), Death::Exited(Exit::Code(code))) = (self.closed, death) else {
            return false;
        };
        let is_explained = match good_exit {
            GoodExit::AnyStatus => true,
            GoodExit::ZeroOrAllSkipped(status) if status == *code && !self.some_test_passed => true,
            GoodExit::Zero | GoodExit::ZeroOrAllSkipped(_) => *code == 0 || self.some_test_failed,
        };
        is_explained && self.outside.is_none() && self.process_error.is_none()
    }

    /// A `main` may tell of a failure in its own way, or something may have gone wrong at exit.
    /// Only a process without that failure can show which.
    fn has_an_odd_status(&self, death: &Death) -> bool {
        let Death::Exited(Exit::Code(code)) = death else { return false };
        self.some_test_failed && *code != 0 && !self.failure_statuses.contains(code)
    }

    pub fn conclude(self, death: &Death) -> Report {
        match self.mode {
            Mode::Alone => self.conclude_alone(death),
            Mode::Shared => self.conclude_shared(death),
        }
    }
}

/// A wrong answer, and no sign of harm to the process or its GPU.
fn is_ordinary_failure(observed: &Observed) -> bool {
    if observed.outcome != Outcome::Failed {
        return false;
    }
    let mut detail = observed.detail.clone();
    faults::diagnose(&mut detail);
    detail.cause.is_none()
}

impl FailureOutside {
    fn as_detail(&self) -> Detail {
        Detail { message: Some(self.describe()), ..self.detail.clone() }
    }

    fn describe(&self) -> String {
        let mut text = "a set-up or tear-down failed outside any test".to_owned();
        if let Some(location) = &self.detail.location {
            text += &format!(", at {location}");
        }
        if let Some(message) = &self.detail.message {
            text += &format!(":\n{message}");
        }
        text
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::journal::Ending;

    /// How a process ends that runs tests with these outcomes, and exits with `status`.
    fn ending(outcomes: &[Outcome], good_exit: GoodExit, status: i32) -> Ending {
        let names = ["a", "b"];
        let mut watch = Watch::new(
            names.into_iter().zip(0..).collect(),
            HashSet::new(),
            Mode::Shared,
            AtAFailure::Stop,
        );
        for (name, &outcome) in names.into_iter().zip(outcomes) {
            watch.take(Event::Started(name.to_owned()));
            watch.take(Event::Ended(Ended { outcome, seconds: None, detail: Detail::default() }));
        }
        watch.take(Event::Closed(good_exit));
        watch.conclude(&Death::Exited(Exit::Code(status))).ending
    }

    #[test]
    fn skips_excuse_only_their_own_exit_status_and_only_if_nothing_passed() {
        use Outcome::{Passed, Skipped};
        let catch2 = GoodExit::ZeroOrAllSkipped(4);
        assert_eq!(ending(&[Skipped, Skipped], catch2, 4), Ending::Well);
        assert_eq!(ending(&[Skipped, Passed], catch2, 0), Ending::Well);
        assert_eq!(ending(&[Skipped, Passed], catch2, 4), Ending::Badly);
        assert_eq!(ending(&[Skipped, Skipped], catch2, 23), Ending::Badly);
        assert_eq!(ending(&[Skipped, Skipped], GoodExit::Zero, 4), Ending::Badly);
    }
}
