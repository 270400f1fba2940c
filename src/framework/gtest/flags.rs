//! GoogleTest's flags and variables that choose tests.

pub const FILTER: &str = "--gtest_filter=";

/// Inherited settings that would drop, repeat, reorder or hide tests.
pub const MEDDLING: [&str; 14] = [
    "GTEST_TOTAL_SHARDS",
    "GTEST_SHARD_INDEX",
    "GTEST_FILTER",
    "GTEST_ALSO_RUN_DISABLED_TESTS",
    "GTEST_LIST_TESTS",
    "GTEST_BRIEF",
    "GTEST_FAIL_FAST",
    "GTEST_REPEAT",
    "GTEST_SHUFFLE",
    "GTEST_COLOR",
    "GTEST_PRINT_TIME",
    "GTEST_FLAGFILE",
    "TESTBRIDGE_TEST_ONLY",
    "TESTBRIDGE_TEST_RUNNER_FAIL_FAST",
];
