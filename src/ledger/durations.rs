//! Tests that take far longer than on the base branch. None of this weighs in the verdict.

use serde::Serialize;

use super::row::Row;
use crate::gate::Judged;
use crate::model::{NodeKind, Status, SuiteHistory};
use crate::profile::slowdown::median;

pub const LEAST_GAIN_S: f64 = 1.0;
/// A test must take this many times its slowest recent pass, to be beyond its usual spread.
const BEYOND_THE_SLOWEST: f64 = 1.25;

#[derive(Debug, Serialize)]
pub struct Doubled {
    pub runner: String,
    pub suite: String,
    pub name: String,
    pub duration_s: f64,
    /// The median of its recent passes, and their range.
    pub usual_s: f64,
    pub fastest_s: f64,
    pub slowest_s: f64,
    pub runs: usize,
}

pub fn doubled(row: &Row, judged: &Judged, history: &SuiteHistory) -> Option<Doubled> {
    let duration_s = row.duration_s.filter(|&seconds| seconds >= LEAST_GAIN_S)?;
    // Variants share one past, and may do very different amounts of work.
    if row.status != Status::Passed || row.variant.is_some() {
        return None;
    }
    let passes = &history.tests.get(&*row.name)?.passes_ms;
    let seconds = |ms: &u32| f64::from(*ms) / 1e3;
    let (fastest_s, slowest_s) = (seconds(passes.iter().min()?), seconds(passes.iter().max()?));
    let usual_s = median(passes.iter().map(seconds));
    // The time of a test that ran alone has its process's start in it.
    let ran_alone = row.kind != NodeKind::CaseOfACommand && judged.tries.last()?.attempt.alone;
    let own_s = if ran_alone { duration_s - history.startup_s } else { duration_s };
    let least_s = (2.0 * usual_s).max(usual_s + LEAST_GAIN_S).max(BEYOND_THE_SLOWEST * slowest_s);
    (own_s >= least_s).then(|| Doubled {
        runner: row.runner.to_string(),
        suite: row.suite.to_string(),
        name: row.title(),
        duration_s,
        usual_s,
        fastest_s,
        slowest_s,
        runs: passes.len(),
    })
}
