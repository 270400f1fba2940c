//! How much work to give one process, so that the workers end together.
//!
//! A batch cannot be taken back, and each costs a start-up. So a process gets its whole share of
//! what is left where that is well known or small, and otherwise half, which leaves room to correct.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use super::lane::Lane;
use super::task::{Pool, Test};
use crate::journal::Attempt;
use crate::model::{Share, Time};

/// For a test of which nothing at all is known.
const BLIND_GUESS: Duration = Duration::from_secs(10);
/// Frameworks give 0 for whatever takes under a millisecond.
const SHORTEST_TEST: Duration = Duration::from_micros(100);
/// A runtime that starts inside the first test is not seen as start-up.
const SHORTEST_STARTUP: Duration = Duration::from_millis(250);
/// A share is halved if it is longer than this many start-ups.
const STARTUPS_IF_KNOWN: f64 = 40.0;
const STARTUPS_IF_GUESSED: f64 = 3.0;
/// Work counts as known if history lacks at most one test in this many.
const UNKNOWN_ONE_IN: usize = 10;
/// However short tests have been, the rest are trusted to be so for only this part of a worker's.
const TRUSTED_PART: f64 = 1.0 / 8.0;

/// Work is begun whole if it should take less than this part of the time to the deadline.
const PART_THAT_FITS: f64 = 0.9;
/// Otherwise a process gets this part, since one that is cut off proves none of its passes.
const PART_BEFORE_THE_DEADLINE: f64 = 0.7;

/// Some tests, by what is known of their durations.
#[derive(Clone, Copy, Default)]
pub struct Work {
    known: Duration,
    timed: usize,
    untimed: usize,
}

impl Work {
    pub fn add(&mut self, usual: Option<Duration>) {
        match usual {
            Some(usual) => {
                self.known += usual.max(SHORTEST_TEST);
                self.timed += 1;
            }
            None => self.untimed += 1,
        }
    }

    /// A test that is reported twice is removed twice, so this stops at nothing.
    pub fn remove(&mut self, usual: Option<Duration>) {
        match usual {
            Some(usual) => {
                self.known = self.known.saturating_sub(usual.max(SHORTEST_TEST));
                self.timed = self.timed.saturating_sub(1);
            }
            None => self.untimed = self.untimed.saturating_sub(1),
        }
    }

    fn mean(self) -> Option<Duration> {
        (self.timed > 0).then(|| self.known.div_f64(self.timed as f64))
    }

    fn is_known(self) -> bool {
        self.untimed * UNKNOWN_ONE_IN <= self.timed
    }
}

pub struct Forecast {
    /// Every test of the shard.
    whole: Work,
    /// What this run has seen of the tests that history lacks.
    observed: Work,
    /// By pool.
    startups: Vec<Duration>,
    /// By pool, whether any of its tests has ended.
    is_tried: Vec<bool>,
    /// By process.
    underway: HashMap<u32, Underway>,
    /// As the journal counts time.
    pub now_s: f64,
    deadline: Option<Duration>,
}

struct Underway {
    lane: Lane,
    /// In devices.
    size: f64,
    left: Work,
    /// When the first of those began, or is expected to.
    since_s: f64,
}

/// The seconds of tests for one process.
#[derive(Clone, Copy)]
pub enum Portion {
    /// Its worker's last, to be filled to the brim.
    Whole(f64),
    /// More will follow, for which the short tests are kept.
    Part(f64),
}

/// Whom a lane's next batch divides the waiting work with.
pub struct WorkerGroup {
    pub waiting: Work,
    /// How many of their batches can run at a time.
    pub places: usize,
    /// What each of them takes, in devices.
    pub size: f64,
    /// They are all the lanes with its ordinary demand, and not just its own.
    pub is_everyone: bool,
}

impl Forecast {
    pub fn new(tests: &[Test], pools: &[Pool], deadline: Option<Duration>) -> Self {
        let mut whole = Work::default();
        for test in tests {
            whole.add(test.usual);
        }
        let startups = pools.iter().map(|pool| pool.startup).collect();
        let (observed, underway) = Default::default();
        let is_tried = vec![false; pools.len()];
        Self { whole, observed, startups, is_tried, underway, now_s: 0.0, deadline }
    }

    pub fn start(&mut self, process: u32, lane: Lane, size: f64, left: Work) {
        let since_s = self.now_s + self.cost_of_a_process(lane);
        self.underway.insert(process, Underway { lane, size, left, since_s });
    }

    pub fn finish(&mut self, process: u32) {
        self.underway.remove(&process);
    }

    pub fn learn(&mut self, attempt: &Attempt, test: &Test) {
        self.is_tried[test.pool] = true;
        if let Some(startup) = attempt.startup_s.map(f64::from).and_then(Time::of_seconds) {
            self.startups[test.pool] = startup;
        }
        if test.usual.is_none() && !attempt.outcome.is_failure() {
            self.observed.add(Time::of_seconds(attempt.duration_s));
        }
        if let Some(underway) = self.underway.get_mut(&attempt.process) {
            underway.since_s = attempt.at_s + attempt.duration_s;
            underway.left.remove(test.usual);
        }
    }

    pub fn startup(&self, pool: usize) -> Duration {
        self.startups[pool]
    }

    /// The seconds that a test is expected to take.
    pub fn seconds(&self, usual: Option<Duration>) -> f64 {
        let expected = usual.or_else(|| self.observed.mean()).or_else(|| self.whole.mean());
        expected.unwrap_or(BLIND_GUESS).max(SHORTEST_TEST).as_secs_f64()
    }

    /// For a lane's next process. `usual_times` are those of the lane's tests.
    pub fn portion(
        &self,
        lane: Lane,
        workers: &WorkerGroup,
        usual_times: impl Iterator<Item = Option<Duration>>,
    ) -> Portion {
        if workers.places <= 1 {
            return Portion::Whole(f64::INFINITY);
        }
        let startup = self.cost_of_a_process(lane);
        let busy = self.busy(lane, workers);
        let free = workers.places.saturating_sub(busy.len()).max(1);
        let Level { seconds: level, places } =
            Level::of(self.seconds_of(workers.waiting), free, busy);
        if workers.waiting.is_known() {
            if level > STARTUPS_IF_KNOWN * startup {
                return Portion::Part(level / 2.0);
            }
            return Portion::Whole(
                level.max(longest_place(usual_times.flatten().collect(), places)),
            );
        }
        // Tests of a special need are few, and a second round would cost as much as the first.
        if !workers.is_everyone {
            return Portion::Whole(level);
        }
        if level > STARTUPS_IF_GUESSED * startup {
            return Portion::Part(level / 2.0);
        }
        let trusted = self.seconds_of(self.whole) / workers.places as f64 * TRUSTED_PART;
        let worth_a_process = if free == 1 { startup.min(trusted) } else { 0.0 };
        Portion::Whole(level.max(worth_a_process))
    }

    /// Makes a portion of a lane's `waiting` work small enough to end before the deadline.
    pub fn in_time(&self, portion: Portion, lane: Lane, waiting: Work) -> Portion {
        let (Portion::Whole(seconds) | Portion::Part(seconds)) = portion;
        // Tests that one process would have run are not parted on a guess.
        if self.is_a_guess(lane, waiting)
            || self.ends_in_time(lane, seconds.min(self.seconds_of(waiting)))
        {
            return portion;
        }
        Portion::Part(self.seconds_left(lane) * PART_BEFORE_THE_DEADLINE)
    }

    /// The time to the deadline, for work that nothing is known of.
    pub fn time_for_a_trial(&self, lane: Lane, work: Work) -> Option<Duration> {
        let deadline = self.deadline.filter(|_| self.is_a_guess(lane, work))?;
        Some(deadline.saturating_sub(Duration::from_secs_f64(self.now_s)))
    }

    fn is_a_guess(&self, lane: Lane, work: Work) -> bool {
        !work.is_known() && !self.is_tried[lane.pool]
    }

    pub fn ends_in_time(&self, lane: Lane, seconds: f64) -> bool {
        seconds <= self.seconds_left(lane) * PART_THAT_FITS
    }

    /// For the tests of a process that starts now.
    fn seconds_left(&self, lane: Lane) -> f64 {
        let deadline_s = self.deadline.map_or(f64::INFINITY, |deadline| deadline.as_secs_f64());
        deadline_s - self.now_s - self.startup(lane.pool).as_secs_f64()
    }

    pub fn cost_of_a_process(&self, lane: Lane) -> f64 {
        self.startups[lane.pool].max(SHORTEST_STARTUP).as_secs_f64()
    }

    fn seconds_of(&self, work: Work) -> f64 {
        work.known.as_secs_f64() + work.untimed as f64 * self.seconds(None)
    }

    /// For each of the group's places that is taken, the seconds until it is free.
    fn busy(&self, lane: Lane, workers: &WorkerGroup) -> Vec<f64> {
        let mut busy = Vec::new();
        for underway in self.underway.values() {
            let places = if workers.is_everyone {
                (underway.size / workers.size.max(Share::ONE_PERCENT.fraction())).round() as usize
            } else {
                usize::from(underway.lane.demand == lane.demand)
            };
            let end_s = underway.since_s + self.seconds_of(underway.left);
            busy.extend(std::iter::repeat_n((end_s - self.now_s).max(0.0), places));
        }
        busy
    }
}

/// When some work would be done if it could be divided at will, and among how many places.
struct Level {
    seconds: f64,
    places: usize,
}

impl Level {
    /// The free `places` begin at once, and each `busy` one when its seconds have passed.
    fn of(mut work: f64, mut places: usize, mut busy: Vec<f64>) -> Self {
        busy.sort_by(f64::total_cmp);
        for left in busy {
            if work / places as f64 <= left {
                break;
            }
            work += left;
            places += 1;
        }
        Self { seconds: work / places as f64, places }
    }
}

/// Tests cannot be cut: of 25 long ones in 8 places, some place gets 4.
fn longest_place(mut times: Vec<Duration>, places: usize) -> f64 {
    times.sort_by_key(|&time| Reverse(time));
    let rounds = times.into_iter().step_by(places).zip(1..);
    rounds.map(|(shortest, count)| shortest.as_secs_f64() * f64::from(count)).fold(0.0, f64::max)
}
