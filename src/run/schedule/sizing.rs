//! Which of a lane's tests go into its next process.

use super::facts::Facts;
use super::forecast::{Company, Forecast, Portion, Work};
use super::lane::Lane;
use super::pace::Pace;
use super::queue::{Queue, Queued};
use super::task::{Pool, TestId};

/// So that a share of exactly ten tests holds ten, whatever rounding has done.
const SLACK: f64 = 1.000_001;

pub struct Sizing<'a> {
    pub lane: Lane,
    pub pool: &'a Pool,
    pub pace: Pace,
    /// How many of the lane's batches can run at a time.
    pub places: usize,
    pub queue: &'a Queue,
    pub forecast: &'a Forecast,
    pub facts: &'a Facts<'a>,
}

impl Sizing<'_> {
    /// The longest test, and then the longest of the rest that fit. They are returned in order.
    pub fn batch(&self) -> (Vec<TestId>, Work) {
        let most = self.lane.most.min(self.pace.batch());
        let portion = if most == 1 { Portion::Part(0.0) } else { self.portion() };
        let (Portion::Whole(seconds) | Portion::Part(seconds)) = portion;
        let mut seconds_left = seconds * SLACK;
        let (mut tests, mut work, mut bytes) = (Vec::new(), Work::default(), 0);
        for Queued { test, usual } in self.queue.tests(self.lane) {
            let seconds = self.forecast.seconds(usual);
            if seconds > seconds_left && !tests.is_empty() {
                match portion {
                    Portion::Whole(_) => continue,
                    Portion::Part(_) => break,
                }
            }
            bytes += self.facts.tests[test].test.key.name.len() + 1;
            if bytes > self.pool.room_for_names && !tests.is_empty() {
                break;
            }
            seconds_left -= seconds;
            work.add(usual);
            tests.push(test);
            if tests.len() == most {
                break;
            }
        }
        tests.sort_unstable();
        (tests, work)
    }

    fn portion(&self) -> Portion {
        let is_everyone = self.lane.is_ordinary() && self.pool.own_devices.is_none();
        let waiting =
            if is_everyone { self.queue.ordinary_work() } else { self.queue.work_of(self.lane) };
        let company = Company { waiting, places: self.places, is_everyone };
        self.forecast.portion(
            self.lane,
            &company,
            self.queue.tests(self.lane).map(|queued| queued.usual),
        )
    }
}
