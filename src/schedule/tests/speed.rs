//! How long schedules take by a simulated clock.

use super::needing;
use super::world::{STARTUP_S, Spec, World};
use crate::schedule::Devices;

const GPUS: usize = 8;

/// How many times longer than the bound it takes.
fn over_the_bound(seconds: &[f64], has_history: bool) -> f64 {
    let specs = seconds.iter().map(|&seconds| Spec { seconds, ..Spec::default() });
    let mut world = World::new(specs.collect(), GPUS, GPUS);
    world.has_history = has_history;
    let even = seconds.iter().sum::<f64>() / GPUS as f64 + STARTUP_S;
    world.begin(Vec::new()).run_by_the_clock() / seconds.iter().copied().fold(even, f64::max)
}

fn with_slow_tests(is_slow: impl Fn(usize) -> bool) -> Vec<f64> {
    (0..400).map(|test| if is_slow(test) { 2.0 } else { 0.02 }).collect()
}

fn pareto(seed: u64) -> Vec<f64> {
    let mut random = fastrand::Rng::with_seed(seed);
    (0..400).map(|_| 0.03 / (1.0 - random.f64()).powf(1.0 / 1.2)).collect()
}

#[test]
fn slow_neighbours_and_slow_tests_at_a_stride_are_spread_over_the_gpus() {
    let mut loads: Vec<Vec<f64>> = (0..376)
        .step_by(7)
        .map(|first| with_slow_tests(|test| (first..first + 24).contains(&test)))
        .collect();
    loads.extend([8, 16].map(|stride| with_slow_tests(|test| test % stride == 0)));
    for seconds in loads {
        assert!(over_the_bound(&seconds, true) <= 1.15);
        assert!(over_the_bound(&seconds, false) <= 1.6);
    }
}

#[test]
fn heavy_tailed_durations_end_near_the_bound() {
    assert!((0..40).all(|seed| over_the_bound(&pareto(seed), true) <= 1.05));
    // No order can keep a long test that nobody knows from starting late now and then.
    let late = (0..100).filter(|&seed| over_the_bound(&pareto(seed), false) > 1.6).count();
    assert!(late <= 15, "{late}");
}

#[test]
fn a_test_without_gpus_and_one_beside_a_wide_one_cost_no_time() {
    let timed = |spec| Spec { seconds: 5.0, ..spec };
    let specs = [Devices::Count(3), Devices::Count(3), Devices::ONE, Devices::ONE, Devices::None];
    let specs = specs.map(|devices| Spec { alone: true, ..timed(needing(devices, 0)) });
    let mut world = World::new(specs.into(), 4, 4);
    world.limits.spare_workers = 4;
    assert_eq!(world.begin(Vec::new()).run_by_the_clock(), 2.0 * (5.0 + STARTUP_S));
}
