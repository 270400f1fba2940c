//! Follows one process's events and says what they amount to, and whether the process ended well.
//! Pure, but for reading the clock.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use humantime::format_duration;

use super::report::{BadExit, Mishap, News, Observed, Report};
use super::schedule::{TestId, Unclear};
use super::time_limit::TimeLimit;
use crate::framework::{Ended, Event, GoodExit, Mode, Remedy, StraySkip};
use crate::journal::Ending;
use crate::model::{Cause, Detail, Outcome};
use crate::process::Exit;

/// Tests may be repeated on purpose, but must not hold the time limit off for ever.
const MOST_STARTS_EACH: usize = 64;
/// Tests shorter than this pass by too quickly to tell which of them had a child.
const DISTINCT: Duration = Duration::from_millis(10);

/// How the process itself came to an end.
pub enum Death {
    Exited(Exit),
    TimedOut(TimeLimit),
    Unstarted(String),
    /// It was killed at its first failure.
    Spoilt,
    /// With the reason for the stop.
    Cancelled(String),
}

pub struct Watch<'a> {
    wanted: HashMap<&'a str, TestId>,
    mode: Mode,
    spawned: Instant,
    /// When a test last started or ended. The time limit counts from here.
    pub progressed: Instant,
    /// In place of the time limit, once the test has said that it wants another.
    pub new_limit: Option<Duration>,
    starts: usize,
    current: Option<Observed>,
    /// The running test has had a child, which the reporter may have broken.
    current_is_doubted: bool,
    /// With the worst that has been said of each.
    ended: HashMap<TestId, Outcome>,
    last_ended: Option<TestId>,
    /// Passes and skips of a shared process, until they are taken.
    untold: Vec<Observed>,
    told_passes: Vec<TestId>,
    unclear: Unclear,
    /// The first failure, or any result of a test that runs alone.
    result: Option<Observed>,
    outside: Option<FailureOutside>,
    refusal: Option<&'static str>,
    stray_skip: Option<StraySkip>,
    objection: Option<String>,
    is_interleaved: bool,
    /// The tests that its ranks were in when it ended, if they were not all in one.
    unfinished: Vec<TestId>,
    closed: Option<GoodExit>,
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
    pub fn new(wanted: HashMap<&'a str, TestId>, mode: Mode) -> Self {
        let now = Instant::now();
        Self {
            wanted,
            mode,
            spawned: now,
            progressed: now,
            new_limit: None,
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
            objection: None,
            is_interleaved: false,
            unfinished: Vec::new(),
            closed: None,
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

    pub fn has_started_a_test(&self) -> bool {
        self.starts > 0
    }

    /// What a shared process has shown since this was last called.
    pub fn take_news(&mut self) -> News {
        let passes = self.untold.iter().filter(|observed| observed.outcome == Outcome::Passed);
        self.told_passes.extend(passes.map(|pass| pass.test));
        let mut news = News { results: std::mem::take(&mut self.untold), failure_outside: None };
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
            Event::Objection(objection) => self.objection = Some(objection),
            Event::Interleaved => self.is_interleaved = true,
            Event::Captured(_) => {}
            Event::SeveralUnfinished(names) => {
                let wanted = names.iter().filter_map(|name| self.wanted.get(&**name));
                self.unfinished = wanted.copied().collect();
            }
            Event::NewLimit(limit) => {
                self.progressed = Instant::now();
                self.new_limit = Some(limit);
            }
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
            Event::Reported(name, ended) => {
                let test = self.wanted.get(&*name).copied();
                let started = self.current.take_if(|current| Some(current.test) == test);
                self.end(started.or(test.map(|test| Observed::new(test, ended.outcome))), ended);
            }
            Event::FailedOutside(detail) => {
                self.outside.get_or_insert(FailureOutside {
                    detail,
                    is_set_up: self.ended.is_empty(),
                    is_told: false,
                });
            }
        }
    }

    fn start(&mut self, name: &str) {
        let test = self.wanted.get(name).copied();
        // Another rank may be in it already.
        if self.current.as_ref().is_none_or(|current| Some(current.test) != test) {
            self.current_is_doubted = false;
            self.current = test.map(|test| Observed::new(test, Outcome::Crashed));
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
        self.some_test_failed |= outcome.is_failure();
        self.some_test_passed |= outcome == Outcome::Passed;
        let Some(started) = started else { return };
        let measured = seconds.and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
        let duration = measured.unwrap_or(started.began.elapsed());
        let observed = Observed { outcome, duration, detail, ..started };
        self.note_progress();
        self.last_ended = Some(observed.test);
        // Ranks, a forked child and a profiler's second pass repeat tests. Only worse is news then.
        if self.ended.get(&observed.test).is_some_and(|&before| before.worse(outcome) == before) {
            return;
        }
        self.ended.insert(observed.test, outcome);
        if outcome.is_failure() || self.mode == Mode::Alone {
            self.result = Some(observed);
        } else if self.current_is_doubted {
            self.set_aside(&observed);
        } else {
            self.untold.push(observed);
        }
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
        is_explained && self.outside.is_none() && self.objection.is_none()
    }

    pub fn conclude(self, death: &Death) -> Report {
        match self.mode {
            Mode::Alone => self.conclude_alone(death),
            Mode::Shared => self.conclude_shared(death),
        }
    }

    fn conclude_alone(mut self, death: &Death) -> Report {
        let test = *self.wanted.values().next().expect("a batch has a test");
        let ended_well = self.ended_well(death);
        let mut last = match (self.result.take(), self.current.take(), death) {
            (Some(failure), ..) if failure.outcome.is_failure() => self.with_set_up(failure),
            (_, _, Death::Cancelled(reason)) => cut_off(test, reason),
            (_, Some(current), _) => cut_short(current, death),
            (Some(result), None, _) if !ended_well => self.with_bad_exit(result, death),
            (Some(result), None, _) => self.with_stray_skip(result),
            (None, None, _) => self.never_started(test, death, ended_well),
        };
        if let Some(objection) =
            self.objection.as_ref().filter(|_| last.detail.before_exit.is_none())
        {
            last.detail.lead_with(objection);
        }
        last.began = self.spawned;
        last.duration = self.spawned.elapsed();
        let ending = match death {
            Death::Cancelled(_) => Ending::Cancelled,
            _ if last.detail.cause == Some(Cause::Exit) => Ending::Badly,
            _ if ended_well => Ending::Well,
            _ => Ending::Early,
        };
        Report { last: Some(last), ..Report::new(ending) }
    }

    /// In a process of its own, a stray is the one test's.
    fn with_stray_skip(&mut self, mut result: Observed) -> Observed {
        if let Some(stray) = self.stray_skip.take().filter(|_| result.outcome == Outcome::Passed) {
            result.outcome = Outcome::Skipped;
            result.detail.message = stray.reason;
        }
        result
    }

    /// No retry may make up for a set-up that failed before it.
    fn with_set_up(&self, mut failure: Observed) -> Observed {
        if let Some(outside) = self.outside.as_ref().filter(|outside| outside.is_set_up) {
            failure.detail.lead_with(&outside.describe());
            failure.detail.cause = Some(Cause::Exit);
        }
        failure
    }

    fn with_bad_exit(&self, mut result: Observed, death: &Death) -> Observed {
        let was_skipped = result.outcome == Outcome::Skipped;
        let mut detail = Detail {
            cause: Some(Cause::Exit),
            before_exit: Some(result.outcome),
            cases: std::mem::take(&mut result.detail.cases),
            ..Detail::default()
        };
        let Some(outside) = &self.outside else {
            let ending = if was_skipped { "was skipped" } else { "passed" };
            detail.message = Some(match &self.objection {
                Some(objection) => format!("{objection}, though the test {ending}"),
                None => format!("the process {} after the test {ending}", death.describe()),
            });
            return Observed { outcome: death.outcome(), detail, ..result };
        };
        detail.message = Some(outside.describe());
        detail.location = outside.detail.location.clone();
        // GoogleTest reports the tests of a failed set-up as skipped. They never ran.
        if was_skipped && outside.is_set_up {
            detail.before_exit = None;
        }
        Observed { outcome: Outcome::Failed, detail, ..result }
    }

    fn never_started(&self, test: TestId, death: &Death, ended_well: bool) -> Observed {
        let outcome = match death {
            Death::Exited(Exit::Code(_)) => Outcome::NotRun,
            _ => death.outcome(),
        };
        let mut observed = Observed::new(test, outcome);
        if self.outside.is_some() {
            return self.with_set_up(Observed { outcome: Outcome::Failed, ..observed });
        }
        observed.detail = Detail::saying(match (self.refusal, death) {
            (Some(refusal), _) => format!("the binary did not run it: {refusal}"),
            (None, Death::Unstarted(why)) => why.clone(),
            (None, _) => format!("the process {} without starting the test", death.describe()),
        });
        if ended_well {
            observed.detail.cause = Some(Cause::PassedOver);
        }
        observed
    }

    fn conclude_shared(mut self, death: &Death) -> Report {
        let mut report = Report::new(Ending::Early);
        let ended_well = self.ended_well(death);
        match (self.result.take(), self.current.take(), death) {
            (Some(failure), ..) => report.last = Some(failure),
            (None, current, Death::Cancelled(reason)) => {
                report.ending = Ending::Cancelled;
                report.last = current.map(|current| cut_off(current.test, reason));
            }
            (None, ..) if self.is_interleaved => {
                self.unclear.for_a_process_each.extend(self.wanted.values());
            }
            (None, ..) if !self.unfinished.is_empty() => {
                self.unclear.for_a_process_each.append(&mut self.unfinished);
                self.unclear.died = true;
                report.mishap = Some(Mishap::Unplaced(death.describe()));
            }
            (None, Some(current), _) => report.last = Some(cut_short(current, death)),
            (None, None, _) if ended_well => {
                report.ending = Ending::Well;
                self.set_aside_unended();
            }
            (None, None, _) if self.ended.is_empty() => {
                self.set_aside_unended();
                self.unclear.died = true;
                if !matches!(death, Death::Unstarted(_)) {
                    report.mishap = Some(Mishap::Unplaced(death.describe()));
                }
            }
            (None, None, _) => {
                report.bad_exit = Some(match self.objection.take() {
                    Some(objection) => BadExit { detail: Detail::saying(objection), after: None },
                    None => {
                        BadExit { detail: Detail::saying(death.describe()), after: self.last_ended }
                    }
                });
            }
        }
        if let Some(outside) = &self.outside {
            report.bad_exit = Some(BadExit { detail: outside.as_detail(), after: None });
        }
        if report.bad_exit.is_some() {
            report.ending = Ending::Badly;
        }
        report.hid_a_skip = self.stray_skip.is_some();
        if self.stray_skip.is_some_and(|stray| stray.remedy == Remedy::SmallerBatches) {
            self.unclear.for_smaller_batches.append(&mut self.told_passes);
        }
        Report { unclear: self.unclear, ..report }
    }

    fn set_aside_unended(&mut self) {
        let unended = self.wanted.values().filter(|test| !self.ended.contains_key(test));
        self.unclear.for_smaller_batches.extend(unended);
    }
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

impl Death {
    fn describe(&self) -> String {
        match self {
            Self::Exited(exit) => exit.to_string(),
            Self::TimedOut(TimeLimit { now, earlier: None }) => {
                format!("timed out after {}", format_duration(*now))
            }
            Self::TimedOut(TimeLimit { now, earlier: Some(earlier) }) => {
                let (earlier, now) = (format_duration(*earlier), format_duration(*now));
                format!("timed out after {earlier}, and again alone after {now}")
            }
            Self::Unstarted(why) => format!("did not start: {why}"),
            Self::Spoilt | Self::Cancelled(_) => "was killed".to_owned(),
        }
    }

    /// For a test that it is held against.
    fn outcome(&self) -> Outcome {
        match self {
            Self::Exited(Exit::Code(_)) => Outcome::Failed,
            Self::Exited(Exit::Crash(_)) => Outcome::Crashed,
            Self::TimedOut(_) => Outcome::TimedOut,
            Self::Unstarted(_) | Self::Spoilt | Self::Cancelled(_) => Outcome::NotRun,
        }
    }
}

fn cut_off(test: TestId, reason: &str) -> Observed {
    let message = format!("it was still running when the run was {reason}");
    let detail = Detail { cause: Some(Cause::Stopped), ..Detail::saying(message) };
    Observed { detail, ..Observed::new(test, Outcome::NotRun) }
}

/// The process ended while the test was running.
fn cut_short(mut current: Observed, death: &Death) -> Observed {
    current.duration = current.began.elapsed();
    if let Death::Exited(exit @ Exit::Code(_)) = death {
        current.detail.lead_with(&format!("{exit} before the test ended"));
        current.outcome = Outcome::Crashed;
    } else {
        current.detail.lead_with(&death.describe());
        current.outcome = death.outcome();
    }
    current
}

#[cfg(test)]
mod tests {
    use super::*;

    /// How a process ends that runs tests with these outcomes, and exits with `status`.
    fn ending(outcomes: &[Outcome], good_exit: GoodExit, status: i32) -> Ending {
        let names = ["a", "b"];
        let mut watch = Watch::new(names.into_iter().zip(0..).collect(), Mode::Shared);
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
