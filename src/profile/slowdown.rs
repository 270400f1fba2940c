//! Telling a slowdown from noise. All values here are costs: greater is slower.

use std::collections::BTreeMap;

/// A suspect is measured this many more times, and the median decides.
pub const REMEASUREMENTS: usize = 5;
/// With a shorter baseline, `slowdown: fail` only warns.
pub const TRUSTED_RUNS: usize = 20;
/// A baseline takes no more values than this, so that small steps add up against it.
pub const BASELINE_RUNS: usize = 30;
/// A change that no run can confirm by itself is believed after so many runs in a row.
const STREAK: usize = 3;
/// The least such change.
const LEAST_STEP: f64 = 1.1;
/// How many deviations beyond the baseline's median lie outside its noise.
const DEVIATIONS: f64 = 2.5;
/// Scales a median absolute deviation to the standard deviation of normal noise.
const MAD_TO_SIGMA: f64 = 1.4826;
/// Fewer unrelated metrics than this can all slow down for one real reason.
const FEWEST_SUBJECTS: usize = 8;
/// A machine counts as slow beyond this.
const LEAST_SLOWNESS: f64 = 1.03;
/// Noise takes hardly one value in 100,000 as many deviations from the others.
const FAR: f64 = 4.5;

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

    /// The norm on a machine that is `factor` times slower throughout.
    pub fn slowed(self, factor: f64) -> Self {
        Self { usual: self.usual * factor, noise: self.noise * factor, ..self }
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

/// Everything that a shard measured was slow alike.
pub struct SlowMachine {
    pub factor: f64,
    /// Of the factor, as a share.
    noise: f64,
}

impl SlowMachine {
    /// Each cost comes with what it measures, so that one kernel in many tests counts once.
    pub fn find<'a>(costs: impl IntoIterator<Item = (&'a str, f64, Norm)>) -> Option<Self> {
        let mut by_subject = BTreeMap::<&str, Vec<(f64, Norm)>>::new();
        for (subject, cost, norm) in costs {
            by_subject.entry(subject).or_default().push((cost, norm));
        }
        if by_subject.len() < FEWEST_SUBJECTS {
            return None;
        }
        let ratio = |own: &Vec<(f64, Norm)>| median(own.iter().map(|(cost, it)| cost / it.usual));
        let spread = |own: &Vec<(f64, Norm)>| median(own.iter().map(|(_, norm)| norm.spread()));
        let factor = median(by_subject.values().map(ratio));
        let usual_spread = median(by_subject.values().map(spread));
        // One that has kept its speed shows that the machine has.
        let is_slow_too = |own| {
            let room = FAR * spread(own).max(usual_spread) + (LEAST_SLOWNESS - 1.0);
            ratio(own) >= factor * (1.0 - room)
        };
        let noise = usual_spread / (by_subject.len() as f64).sqrt();
        (factor > LEAST_SLOWNESS && by_subject.values().all(is_slow_too))
            .then_some(Self { factor, noise })
    }

    /// Whether it is so slow that it could be hiding a slowdown of all the code.
    pub fn hides_too_much(&self, norm: &Norm) -> bool {
        self.factor > 1.0 + norm.threshold.max(FAR * self.noise)
    }
}

/// What a recorded run has shown of one metric.
#[derive(Clone, Copy)]
pub enum Finding {
    /// It has become slower, and now costs this much.
    Confirmed(f64),
    /// All its shard's metrics were much slower.
    AllWereSlow,
    Nothing,
}

/// `kept` is a baseline, followed by the latest values that it had no room for. After a change the
/// old values are scaled, so that it still has its runs and their noise.
pub fn record(kept: &mut Vec<f64>, cost: f64, finding: Finding) {
    let scale = |old: &mut [f64], usual: f64| {
        let factor = usual / median(old.iter().copied());
        old.iter_mut().for_each(|cost| *cost *= factor);
    };
    if let Finding::Confirmed(confirmed) = finding
        && !kept.is_empty()
    {
        kept.truncate(BASELINE_RUNS);
        return scale(kept, confirmed);
    }
    kept.push(cost);
    let before_the_streak = kept.len().saturating_sub(STREAK);
    let (old, latest) = kept.split_at_mut(before_the_streak);
    if old.len() >= STREAK {
        let norm = Norm::new(old, LEAST_STEP - 1.0);
        let is_fast = |&cost: &f64| {
            cost * LEAST_STEP < norm.usual && cost < norm.usual - DEVIATIONS * norm.noise
        };
        let stays_slow =
            matches!(finding, Finding::AllWereSlow) && latest.iter().all(|&it| norm.suspects(it));
        if stays_slow || latest.iter().all(is_fast) {
            scale(old, median(latest.iter().copied()));
        }
    }
    if kept.len() == BASELINE_RUNS + STREAK {
        kept.remove(BASELINE_RUNS);
    }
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

        fn baseline(&mut self) -> Vec<f64> {
            (0..TRUSTED_RUNS).map(|_| self.sample(1.0)).collect()
        }

        /// Which metrics raise an alarm, given their true costs.
        fn run(&mut self, names: &[String], cost: impl Fn(usize) -> f64) -> Vec<usize> {
            let baselines = Vec::from_iter(names.iter().map(|_| self.baseline()));
            self.run_against(&baselines, names, cost)
        }

        /// A machine that hides too much raises an alarm for each.
        fn run_against(
            &mut self,
            baselines: &[Vec<f64>],
            names: &[String],
            cost: impl Fn(usize) -> f64,
        ) -> Vec<usize> {
            let mut metrics = Vec::new();
            for (index, kept) in baselines.iter().enumerate() {
                let norm = Norm::new(&kept[..kept.len().min(BASELINE_RUNS)], 0.1);
                metrics.push(Measured { norm, first: self.sample(cost(index)) });
            }
            let costs = names.iter().zip(&metrics).map(|(name, it)| (&**name, it.first, it.norm));
            let machine = SlowMachine::find(costs);
            if machine.as_ref().is_some_and(|machine| machine.hides_too_much(&metrics[0].norm)) {
                return (0..names.len()).collect();
            }
            let factor = machine.map_or(1.0, |machine| machine.factor);
            let mut alarms = Vec::new();
            for (index, metric) in metrics.iter().enumerate() {
                let norm = metric.norm.slowed(factor);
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
    #[ignore = "slow"]
    fn a_machine_that_is_a_little_slow_raises_no_more_alarms() {
        let mut simulation = Simulation::new(3);
        let names = names();
        let alarmed = (0..10_000).filter(|_| !simulation.run(&names, |_| 1.06).is_empty()).count();
        println!("{alarmed} of 10000 runs on a machine that was 6% slow raised an alarm");
        assert!(alarmed <= 100);
    }

    #[test]
    #[ignore = "slow"]
    fn small_steps_add_up() {
        let mut simulation = Simulation::new(4);
        let names = &names()[..8];
        let mut first_alarm = || {
            let mut baselines = Vec::from_iter(names.iter().map(|_| simulation.baseline()));
            (1..100).find(|&commit| {
                let cost = |metric| if metric == 7 { 1.005_f64.powi(commit) } else { 1.0 };
                let is_caught = simulation.run_against(&baselines, names, cost).contains(&7);
                for (metric, kept) in baselines.iter_mut().enumerate() {
                    record(kept, simulation.sample(cost(metric)), Finding::Nothing);
                }
                is_caught
            })
        };
        let commits = Vec::from_iter((0..1_000).map(|_| f64::from(first_alarm().unwrap())));
        println!("steps of 0.5% were caught after a median of {} commits", median(commits));
    }

    #[test]
    fn a_machine_is_slow_only_if_nothing_has_kept_its_speed() {
        let names = &names()[..8];
        let alarms = |slow| Simulation::new(5).run(names, |it| if it < slow { 10.0 } else { 1.0 });
        assert_eq!(alarms(5), [0, 1, 2, 3, 4]);
        assert_eq!(alarms(8).len(), 8);
    }

    #[test]
    fn a_baseline_moves_only_with_a_change_that_is_confirmed() {
        let usual_after = |runs: &[(f64, Finding)]| {
            let mut kept = vec![100.0; BASELINE_RUNS];
            runs.iter().for_each(|&(cost, finding)| record(&mut kept, cost, finding));
            assert!(kept.len() < BASELINE_RUNS + STREAK);
            median(kept[..BASELINE_RUNS].iter().copied()).round() as u32
        };
        assert_eq!(usual_after(&[(130.0, Finding::Nothing); 99]), 100);
        assert_eq!(usual_after(&[(140.0, Finding::Confirmed(130.0)); 2]), 130);
        assert_eq!(usual_after(&[(50.0, Finding::Nothing); 2]), 100);
        assert_eq!(usual_after(&[(50.0, Finding::Nothing); 3]), 50);
        assert_eq!(usual_after(&[(200.0, Finding::AllWereSlow); 2]), 100);
        assert_eq!(usual_after(&[(200.0, Finding::AllWereSlow); 3]), 200);
    }
}
