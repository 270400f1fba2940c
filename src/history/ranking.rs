//! The slowest, flakiest and longest broken tests.

use serde::Serialize;

use crate::model::{History, PastTest};

#[derive(Serialize)]
pub struct Rankings<'a> {
    pub slowest: Vec<Ranked<'a>>,
    pub flakiest: Vec<Ranked<'a>>,
    pub longest_broken: Vec<Ranked<'a>>,
}

#[derive(Clone, Serialize)]
pub struct Ranked<'a> {
    pub runner: &'a str,
    pub suite: &'a str,
    pub name: &'a str,
    pub duration_s: Option<f64>,
    pub runs: usize,
    pub flakes: usize,
    pub failing_runs: u32,
    pub failing_since: Option<&'a str>,
}

impl<'a> Rankings<'a> {
    /// With at most `most` tests in each.
    pub fn of(history: &'a History, most: usize) -> Self {
        let tests: Vec<Ranked> = history.tests().iter().map(Ranked::of).collect();
        let rank = |score: fn(&Ranked) -> f64| {
            let mut ranked: Vec<&Ranked> = tests.iter().filter(|test| score(test) > 0.0).collect();
            ranked.sort_by(|a, b| score(b).total_cmp(&score(a)));
            ranked.into_iter().take(most).cloned().collect()
        };
        Self {
            slowest: rank(|test| test.duration_s.unwrap_or_default()),
            flakiest: rank(|test| test.flakes as f64 / test.runs as f64),
            longest_broken: rank(|test| test.failing_runs.into()),
        }
    }
}

impl<'a> Ranked<'a> {
    fn of(&PastTest { runner, suite, name, past }: &PastTest<'a>) -> Self {
        Self {
            runner,
            suite,
            name,
            duration_s: past.duration_s,
            runs: past.recent.len(),
            flakes: past.flakes(),
            failing_runs: past.failing_runs,
            failing_since: past.failing_since.as_deref(),
        }
    }
}
