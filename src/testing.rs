//! What unit tests share.

use std::path::PathBuf;

use proptest::test_runner::{Config, RngSeed};

/// A file among the real ones from public projects, which are kept outside the repository.
pub fn corpus_path(name: &str) -> PathBuf {
    let root = std::env::var_os("WAVEGATE_CORPUS").expect("WAVEGATE_CORPUS names the corpus");
    PathBuf::from(root).join(name)
}

pub fn corpus(name: &str) -> String {
    std::fs::read_to_string(corpus_path(name)).unwrap()
}

/// The same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
