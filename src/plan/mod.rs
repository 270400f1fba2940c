//! The frozen decision: for each runner, what is selected, in which job and shard,
//! and why the rest is not.
//!
//! Everything here is a pure function of its arguments. `journal` stores and reads plans.

mod balance;
mod cases;
mod chooser;
mod dealer;
mod excuses;
mod fixtures;
mod gaps;
mod matrix;
mod options;
mod planner;
mod roster;
mod stored;
mod ties;
mod weight;

pub use cases::Case;
pub use fixtures::TreeTies;
pub use gaps::{
    Gap, SuiteListings, exclusions_of_no_entry, gap_in_plan, gap_in_suite, gaps_in_manifests,
    idle_exclusions,
};
pub use matrix::{matrix, matrix_of, runners_matrix};
pub use options::{Options, Resharding};
pub use planner::{build, draft, warnings};
pub use roster::{Roster, Standing};
pub use stored::{
    Excluded, JobPlan, Plan, PlannedTest, RunOrigin, RunnerPlan, ShardPlan, SuitePlan,
};
pub use ties::check_needs;
