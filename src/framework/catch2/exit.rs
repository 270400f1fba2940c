use crate::framework::GoodExit;

/// The status of version 3 when every test has skipped.
pub const ALL_SKIPPED: i32 = 4;
pub const GOOD_EXIT: GoodExit = GoodExit::ZeroOrAllSkipped(ALL_SKIPPED);
