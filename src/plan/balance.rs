//! Sharing work among shards.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

/// The bin of each weight, heaviest first into the lightest bin. Equal weights go round in turn,
/// so the first bins fill before any later one is used. `loads` is what each holds already.
pub fn pack(weights: &[u64], loads: &[u64]) -> Vec<u32> {
    let mut order: Vec<usize> = (0..weights.len()).collect();
    order.sort_by_key(|&item| Reverse(weights[item]));
    let mut loads: BinaryHeap<_> = loads.iter().copied().zip(0..).map(Reverse).collect();
    let mut chosen = vec![0; weights.len()];
    for item in order {
        let mut lightest = loads.peek_mut().expect("there is at least one shard");
        let Reverse((load, bin)) = &mut *lightest;
        *load += weights[item].max(1);
        chosen[item] = *bin;
    }
    chosen
}

/// The bin of a name that nothing else places. Stored plans rely on this never changing.
pub fn hash(name: &str, bins: u32) -> u32 {
    use sha2::{Digest, Sha256};
    let digest = Sha256::digest(name);
    u32::from_be_bytes([digest[0], digest[1], digest[2], digest[3]]) % bins
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn heavy_tailed_durations_end_within_two_percent_of_the_lower_bound() {
        for seed in 0..20 {
            let mut random = fastrand::Rng::with_seed(seed);
            let pareto = || (50_000.0 / (1.0 - random.f64()).powf(1.0 / 1.1)) as u64;
            let weights: Vec<u64> = std::iter::repeat_with(pareto).take(10_000).collect();
            let mut loads = [0; 8];
            for (weight, bin) in weights.iter().zip(pack(&weights, &[0; 8])) {
                loads[bin as usize] += weight;
            }
            let bound = (weights.iter().sum::<u64>() / 8).max(*weights.iter().max().unwrap());
            assert!(loads.into_iter().max().unwrap() <= bound + bound / 50, "seed {seed}");
        }
    }

    #[test]
    fn the_hash_is_fixed() {
        // SHA-256 of "abc" begins ba7816bf.
        assert_eq!(hash("abc", 256), 0xbf);
    }
}
