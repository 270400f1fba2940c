use crate::framework::GoodExit;

/// Version 3 exits with 4 when every test has skipped.
pub const GOOD_EXIT: GoodExit = GoodExit::ZeroOrAllSkipped(4);
