//! Which of a lane's tests go into its next process.

use std::collections::HashSet;

use super::facts::Facts;
use super::forecast::{Forecast, Portion, Work, WorkerGroup};
use super::lane::Lane;
use super::pace::Pace;
use super::queue::{Queue, Queued};
use super::task::{Bundle, Pool, TestId};

/// So that a share of exactly ten tests holds ten, whatever rounding has done.
const SLACK: f64 = 1.000_001;
/// How far past its worker's share a batch may go to keep a set-up's tests together.
const OVERSHOOT: f64 = 1.25;

pub struct Sizing<'a> {
    pub lane: Lane,
    pub pool: &'a Pool,
    pub bundles: &'a [Bundle],
    pub pace: Pace,
    /// How many of the lane's batches can run at a time.
    pub places: usize,
    /// What each of them takes, in devices.
    pub size: f64,
    pub queue: &'a Queue,
    pub forecast: &'a Forecast,
    pub facts: &'a Facts<'a>,
}

impl Sizing<'_> {
    /// The longest test, and then the longest of the rest that fit. They are returned in order.
    pub fn batch(&self) -> (Vec<TestId>, Work) {
        let most = self.lane.most.min(self.pace.batch());
        let portion = if most == 1 { Portion::Part(0.0) } else { self.portion() };
        let (Portion::Whole(planned) | Portion::Part(planned)) = portion;
        let mut seconds_left = planned * SLACK;
        let mut tests: Vec<TestId> = Vec::new();
        let mut work = Work::default();
        let mut bytes = 0;
        let mut picks = 0;
        // Once a set-up's tests must be divided, they are picked like any others.
        let mut divided = None;
        let mut taken_bundles = HashSet::new();
        for Queued { test, usual } in self.queue.tests(self.lane) {
            let bundle = self.facts.tests[test].test.bundle;
            if bundle.is_some_and(|bundle| taken_bundles.contains(&bundle)) {
                continue;
            }
            if tests.last().is_some_and(|&last| !self.may_follow(last, test)) {
                break;
            }
            let seconds = self.forecast.seconds(usual);
            if let Some(&last) = tests.last()
                && seconds > seconds_left
            {
                let set_up = self.facts.tests[test].test.set_up;
                let mut rest = None;
                if set_up.is_some() && set_up != divided {
                    if set_up != self.facts.tests[last].test.set_up {
                        break;
                    }
                    rest = self.rest_of_its_set_up(test, portion);
                    divided = set_up;
                }
                match (rest, portion) {
                    (Some(rest), _) => seconds_left = rest * SLACK,
                    (None, Portion::Whole(_)) => continue,
                    (None, Portion::Part(_)) => break,
                }
            }
            bytes += self.facts.tests[test].test.key.name.len() + 1;
            if bytes > self.pool.room_for_names && !tests.is_empty() {
                break;
            }
            seconds_left -= seconds;
            work.add(usual);
            tests.push(test);
            if let Some(bundle) = bundle
                && self.lane.joins_bundles
            {
                taken_bundles.insert(bundle);
                for &mate in &self.bundles[bundle].tests {
                    if mate != test && self.queue.has(self.lane, mate) {
                        let usual = self.facts.tests[mate].test.usual;
                        seconds_left -= self.forecast.seconds(usual);
                        work.add(usual);
                        tests.push(mate);
                    }
                }
            }
            picks += 1;
            if picks == most {
                break;
            }
        }
        tests.sort_unstable();
        (tests, work)
    }

    /// The seconds of the waiting tests that share a set-up with `first`. `None` if they are so many
    /// that another process had better make it again.
    fn rest_of_its_set_up(&self, first: TestId, portion: Portion) -> Option<f64> {
        let set_up_of = |test: TestId| self.facts.tests[test].test.set_up;
        let (planned, workers_share) = match portion {
            Portion::Whole(seconds) => (seconds, seconds),
            Portion::Part(seconds) => (seconds, 2.0 * seconds),
        };
        let most = workers_share * OVERSHOOT + self.forecast.cost_of_a_process(self.lane) - planned;
        let mut rest = 0.0;
        for Queued { test, usual } in self.queue.tests_from(self.lane, first) {
            if set_up_of(test) != set_up_of(first) {
                break;
            }
            rest += self.forecast.seconds(usual);
            if rest > most {
                return None;
            }
        }
        self.forecast.ends_in_time(self.lane, planned + rest).then_some(rest)
    }

    /// Our sharing must not change the order of tests that run one at a time. A process runs its
    /// tests in the binary's order, and no other test can come between them.
    fn may_follow(&self, earlier: TestId, later: TestId) -> bool {
        if !self.queue.keeps_order() || !self.pool.is_shared_by_us {
            return true;
        }
        let mut between = self.queue.between(earlier, later);
        earlier < later && between.all(|test| self.facts.tests[test].was_attempted())
    }

    fn portion(&self) -> Portion {
        let is_everyone = self.lane.is_ordinary() && self.pool.own_devices.is_none();
        let waiting = if is_everyone {
            self.queue.work_with(self.lane.demand)
        } else {
            self.queue.work_of(self.lane)
        };
        let workers = WorkerGroup { waiting, places: self.places, size: self.size, is_everyone };
        let usual_times = self.queue.tests(self.lane).map(|queued| queued.usual);
        let portion = self.forecast.portion(self.lane, &workers, usual_times);
        self.forecast.in_time(portion, self.lane, self.queue.work_of(self.lane))
    }
}
