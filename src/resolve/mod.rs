//! From the plan and what binaries list to one flat list of nodes: each test's shard, and whether it
//! runs.
//!
//! A shard makes the list once and journals it. The schedule, the gate and the report all go by that
//! list, and none selects again. `list` and `explain` ask here what a shard would make of it.

mod cases;
mod gaps;
mod placement;
mod roster;

pub use cases::Case;
pub use gaps::{SuiteList, gap_in_plan, gap_in_suite, idle_exclusions};
pub use roster::Roster;
