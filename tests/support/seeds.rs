//! Tests of random input. `WAVEGATE_SEEDS=0..5000` tries other seeds than the usual ones.

use std::ops::Range;
use std::panic::{RefUnwindSafe, catch_unwind};
use std::sync::Mutex;

const THREADS: usize = 2;

/// A failure names its seed.
pub fn for_each_seed<T: Send>(
    usual: Range<u64>,
    check: impl Fn(u64) -> T + RefUnwindSafe + Sync,
) -> Vec<T> {
    let (seeds, results) = (Mutex::new(chosen().unwrap_or(usual)), Mutex::new(Vec::new()));
    let next = || seeds.lock().unwrap().next();
    let work = || {
        while let Some(seed) = next() {
            let result =
                catch_unwind(|| check(seed)).unwrap_or_else(|_| panic!("with seed {seed}"));
            results.lock().unwrap().push(result);
        }
    };
    std::thread::scope(|scope| {
        for _ in 0..THREADS {
            scope.spawn(work);
        }
    });
    results.into_inner().unwrap()
}

fn chosen() -> Option<Range<u64>> {
    let range = std::env::var("WAVEGATE_SEEDS").ok()?;
    let (first, end) = range.split_once("..").expect("a range such as 0..5000");
    Some(first.parse().unwrap()..end.parse().unwrap())
}
