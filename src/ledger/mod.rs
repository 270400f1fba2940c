//! What the gate found, as a row for each test on each runner and a problem for each other thing.
//!
//! It is pure. It may add a problem of its own, such as a slowdown, and that can only make the verdict
//! worse.

mod absences;
mod account;
mod bill;
mod choice;
mod context;
mod counts;
mod devices;
mod difference;
mod durations;
mod failed;
mod findings;
mod history;
mod job;
mod pasts;
mod precedent;
mod problem;
mod rerun;
mod row;
mod scope;
mod shard;
mod speed;
mod suite;
mod timeline;
mod whole;

pub use bill::Bill;
pub use choice::Choice;
pub use counts::Counts;
pub use difference::Difference;
pub use durations::Doubled;
pub use failed::to_run_again;
pub use findings::{OnRunner, RunnerProfile, ShardRun, Span, Trend, Vanished};
pub use pasts::HistoryFilter;
pub use precedent::Precedent;
pub use problem::{Problem, ProblemKind};
pub use row::Row;
pub use scope::Scope;
pub use whole::{Evidence, Ledger, Workflow};
