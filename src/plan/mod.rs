//! The frozen decision: for each runner, what is selected, in which job and shard,
//! and why the rest is not.
//!
//! Everything here is a pure function of its arguments. `journal` stores and reads plans.

mod balance;
mod chooser;
mod dealer;
mod entries;
mod excuses;
mod expected;
mod gaps;
mod matrix;
mod options;
mod planner;
mod stored;
mod ties;
mod weight;

pub use entries::{Entries, PlannedEntry};
pub use expected::ExpectedFrom;
pub use gaps::{Gap, exclusions_of_no_entry, gaps_in_manifests, warn_of_unknown};
pub use matrix::{builder_of, matrix, matrix_of, runners_matrix};
pub use options::{Options, Resharding};
pub use planner::{build, draft, warnings};
pub use stored::{
    Excluded, JobPlan, Plan, PlannedTest, RunOrigin, RunnerJobs, ShardPlan, SuitePlan,
};
pub use ties::check_needs;
