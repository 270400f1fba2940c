//! Whether this machine is so much slower than history that it cannot finish in time.

use std::time::Duration;

/// Shorter tests say more of chance than of the machine.
const SHORTEST_TELLING: Duration = Duration::from_millis(100);
const FEWEST_TESTS: usize = 8;
/// Less than this is ordinary noise, or a slowdown in the code.
const LEAST_FACTOR: f64 = 2.0;

/// For each test that has passed on this machine, its time over its usual time.
#[derive(Default)]
pub struct Slowness {
    factors: Vec<f64>,
    /// How many there were at the last look.
    seen: usize,
}

impl Slowness {
    pub fn learn(&mut self, took_s: f64, usual: Option<Duration>) {
        if let Some(usual) = usual.filter(|&usual| usual >= SHORTEST_TELLING) {
            self.factors.push(took_s / usual.as_secs_f64());
        }
    }

    /// How many times slower three tests in four have been, if that is much. It answers only each
    /// time that the tests have doubled in number.
    pub fn new_factor(&mut self) -> Option<f64> {
        if self.factors.len() < FEWEST_TESTS.max(2 * self.seen) {
            return None;
        }
        self.seen = self.factors.len();
        self.factors.sort_by(f64::total_cmp);
        Some(self.factors[self.seen / 4]).filter(|&factor| factor >= LEAST_FACTOR)
    }
}
