//! Telling a slowdown from noise. All values here are costs: greater is slower.

use std::collections::BTreeMap;

/// A suspect is measured this many more times, and the median decides.
pub const REMEASUREMENTS: usize = 5;
/// With a shorter baseline, `slowdown: fail` only warns.
pub const TRUSTED_RUNS: usize = 20;
/// How many deviations beyond the baseline's median lie outside its noise.
const DEVIATIONS: f64 = 2.5;
/// Scales a median absolute deviation to the standard deviation of normal noise.
const MAD_TO_SIGMA: f64 = 1.4826;
/// Fewer unrelated metrics than this can all slow down for one real reason.
const MIN_DRIFT_SUBJECTS: usize = 8;
/// A job must be more than this many times slower to count as drifted.
const MIN_DRIFT: f64 = 1.03;

pub fn median(values: impl IntoIterator<Item = f64>) -> f64 {
    let mut values: Vec<f64> = values.into_iter().collect();
    values.sort_by(f64::total_cmp);
    f64::midpoint(values[(values.len() - 1) / 2], values[values.len() / 2])
}

/// What one metric usually costs.
#[derive(Clone, Copy, Debug)]
pub struct Norm {
    pub usual: f64,
    noise: f64,
    threshold: f64,
}

impl Norm {
    /// `baseline` must not be empty.
    pub fn new(baseline: &[f64], threshold: f64) -> Self {
        let usual = median(baseline.iter().copied());
        let noise = MAD_TO_SIGMA * median(baseline.iter().map(|cost| (cost - usual).abs()));
        Self { usual, noise, threshold }
    }

    /// The noise, as a share of the usual cost.
    pub fn spread(&self) -> f64 {
        self.noise / self.usual
    }

    /// The norm on a machine that is `drift` times slower throughout.
    pub fn drifted(self, drift: f64) -> Self {
        Self { usual: self.usual * drift, noise: self.noise * drift, ..self }
    }

    /// Whether a first measurement is worth repeating. Looser than `confirms`, so that one lucky
    /// sample does not hide a slowdown.
    pub fn suspects(&self, cost: f64) -> bool {
        cost > self.usual * (1.0 + self.threshold)
    }

    fn is_slow(&self, cost: f64) -> bool {
        self.suspects(cost) && cost > self.usual + DEVIATIONS * self.noise
    }

    /// Whether measurements so far leave the median of them all undecided.
    pub fn needs_more(&self, remeasured: &[f64]) -> bool {
        let fast = remeasured.iter().filter(|&&cost| !self.is_slow(cost)).count();
        remeasured.len() < REMEASUREMENTS && fast <= REMEASUREMENTS / 2
    }

    pub fn confirms(&self, remeasured: &[f64]) -> bool {
        remeasured.iter().filter(|&&cost| self.is_slow(cost)).count() > REMEASUREMENTS / 2
    }
}

/// How many times slower the whole job is, if that is the better explanation. Each ratio of cost to
/// usual cost comes with what it measures, so that one kernel in many tests counts once.
pub fn drift<'a>(ratios: impl IntoIterator<Item = (&'a str, f64)>) -> Option<f64> {
    let mut by_subject = BTreeMap::<&str, Vec<f64>>::new();
    for (subject, ratio) in ratios {
        by_subject.entry(subject).or_default().push(ratio);
    }
    if by_subject.len() < MIN_DRIFT_SUBJECTS {
        return None;
    }
    let drift = median(by_subject.into_values().map(median));
    if drift > MIN_DRIFT { Some(drift) } else { None }
}

#[cfg(test)]
mod tests {
    use super::*;

    struct Simulation {
        rng: fastrand::Rng,
    }

    struct Measured {
        norm: Norm,
        first: f64,
    }

    impl Simulation {
        fn new(seed: u64) -> Self {
            Self { rng: fastrand::Rng::with_seed(seed) }
        }

        /// 5% Gaussian noise, with 2% of samples multiplied by 1.5 to 3.
        fn sample(&mut self, cost: f64) -> f64 {
            let radius = (-2.0 * (1.0 - self.rng.f64()).ln()).sqrt();
            let angle = std::f64::consts::TAU * self.rng.f64();
            let gaussian = radius * angle.cos();
            let noisy = cost * (1.0 + 0.05 * gaussian);
            let is_outlier = self.rng.f64() < 0.02;
            let outlier_factor = 1.5 + 1.5 * self.rng.f64();
            if is_outlier { noisy * outlier_factor } else { noisy }
        }

        /// Which of 100 metrics, whose true costs are given, raise an alarm.
        fn run(&mut self, names: &[String], cost: impl Fn(usize) -> f64) -> Vec<usize> {
            let mut metrics = Vec::new();
            for index in 0..names.len() {
                let baseline: [f64; 20] = std::array::from_fn(|_| self.sample(1.0));
                let first = self.sample(cost(index));
                metrics.push(Measured { norm: Norm::new(&baseline, 0.1), first });
            }
            let ratios = metrics.iter().map(|metric| metric.first / metric.norm.usual);
            let drift = drift(names.iter().map(String::as_str).zip(ratios)).unwrap_or(1.0);
            let mut alarms = Vec::new();
            for (index, metric) in metrics.iter().enumerate() {
                let norm = metric.norm.drifted(drift);
                let mut remeasured = Vec::new();
                while norm.suspects(metric.first) && norm.needs_more(&remeasured) {
                    remeasured.push(self.sample(cost(index)));
                }
                if norm.confirms(&remeasured) {
                    alarms.push(index);
                }
            }
            alarms
        }
    }

    fn names() -> Vec<String> {
        (0..100).map(|metric| metric.to_string()).collect()
    }

    #[test]
    #[ignore = "slow"]
    fn at_most_one_unchanged_run_in_a_hundred_raises_an_alarm() {
        let mut simulation = Simulation::new(1);
        let names = names();
        let alarmed = (0..10_000).filter(|_| !simulation.run(&names, |_| 1.0).is_empty()).count();
        println!("{alarmed} of 10000 unchanged runs raised an alarm");
        assert!(alarmed <= 100);
    }

    #[test]
    #[ignore = "slow"]
    fn slowdowns_of_a_quarter_are_caught() {
        let mut simulation = Simulation::new(2);
        let names = names();
        let cost = |metric| if metric == 7 { 1.25 } else { 1.0 };
        let caught = (0..10_000).filter(|_| simulation.run(&names, cost).contains(&7)).count();
        println!("{caught} of 10000 slowdowns were caught");
        assert!(caught >= 9_500);
    }

    #[test]
    fn a_slow_machine_hides_no_slowdown_and_invents_none() {
        let cost = |metric| if metric == 7 { 2.6 } else { 1.3 };
        assert_eq!(Simulation::new(3).run(&names(), cost), [7]);
    }
}
